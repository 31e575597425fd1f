"""The form for filters. Its choices write a condition, which can also be typed."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QListWidgetItem

from regdesk.data.column import Column, Kind
from regdesk.project.document import Document, Filter
from regdesk.project.edits import expressions
from regdesk.project.edits.rows import with_every_row, with_filters
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.edit_form import EditForm, choice, fields, line, offer_variables, tick_state
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import STRETCH, HintedList, button, column, holding, label, row
from regdesk.ui.widgets.tick_list import TickList

_MOST_LISTED = 1000


def _filtered(document: Document, filters: list[Filter], keep_exclusions: bool) -> Document:
    return with_filters(document if keep_exclusions else with_every_row(document), filters)


class FilterForm(EditForm):
    def __init__(self, editor: DataEditor) -> None:
        super().__init__(editor, "Filter rows", "Filters and excluded rows")
        self._document = document = editor.session.document
        self._problem = ""
        self.variable, self.test = choice("Variable"), choice("Test")
        self.value, self.second = line("Value"), line("Upper value", hint="and")
        self.levels = TickList("Values")
        self.condition = line("Condition", hint="Your choices appear here. You can also type.")
        self.filters = HintedList("Filters", "")
        self.filters.setFixedHeight(90)
        for each in document.filters:
            self._list(each)
        actions = column(button("C&hange", self._change), button("&Remove", self._remove), STRETCH)
        heading = label("A row must also pass every ticked filter:")
        self._earlier = holding(column(heading, row(self.filters, actions)))
        self.by_hand = QCheckBox(
            f"&Leave out the {counted(len(document.excluded_ids), 'row')} that you excluded"
        )
        self.by_hand.setChecked(True)
        self.outline = label(wrap=True, bold=True)
        another = button("&Add another condition", self._add)
        self.set_body(
            column(
                label("Keep the rows where"),
                row(self.variable, self.test, self.value, self.second),
                self.levels,
                fields(("&Condition", self.condition)),
                row(another, STRETCH),
                self._earlier,
                self.by_hand,
                self.outline,
                STRETCH,
                spacing=8,
            )
        )
        self.setMinimumWidth(600)
        self.by_hand.setVisible(bool(document.excluded_ids))
        offer_variables(self.variable, self.table.columns, editor.grid.current_name)
        self.variable.currentIndexChanged.connect(self._offer_tests)
        for signal in (
            self.test.currentIndexChanged,
            self.value.textEdited,
            self.second.textEdited,
            self.levels.changed,
        ):
            signal.connect(self._write)
        self.condition.textEdited.connect(self._follow_typing)
        self.filters.itemChanged.connect(self._count)
        self.filters.itemDoubleClicked.connect(self._change)
        self.by_hand.toggled.connect(self._count)
        self._offer_tests()

    @property
    def _column(self) -> Column:
        return self.table[self.variable.currentText()]

    def _list(self, each: Filter) -> None:
        item = QListWidgetItem(each.expression)
        item.setCheckState(tick_state(each.active))
        self.filters.addItem(item)

    def _offer_tests(self) -> None:
        variable = self._column
        levels = variable.levels if len(variable.levels) <= _MOST_LISTED else ()
        self.levels.set_choices([(level, level) for level in levels], ())
        self.value.clear()
        self.second.clear()
        hints = {Kind.DATE: "2024-03-31", Kind.DURATION: f"{variable.time_unit}, or 1:30:00"}
        self.value.setPlaceholderText(hints.get(variable.kind, "value"))
        self.test.blockSignals(True)
        self.test.clear()
        self.test.addItems(expressions.tests_for(variable))
        self.test.blockSignals(False)
        self._write()

    def _write(self) -> None:
        variable, test = self._column, self.test.currentText()
        needs_value = test not in (expressions.KNOWN, expressions.UNKNOWN)
        by_ticking = needs_value and 0 < len(variable.levels) <= _MOST_LISTED
        self.levels.setVisible(by_ticking)
        self.value.setVisible(needs_value and not by_ticking)
        self.second.setVisible(test == expressions.BETWEEN)
        typed = [self.value.text(), self.second.text()][: 1 + (test == expressions.BETWEEN)]
        values = self.levels.ticked() if by_ticking else [text.strip() for text in typed]
        self._problem, text = "", ""
        try:
            if any(values) or not needs_value:
                text = expressions.condition(variable, test, values)
        except UserError as error:
            self._problem = str(error)
        self.condition.setText(text)
        self._count()

    def _follow_typing(self) -> None:
        self._problem = ""
        self._count()

    def _chosen(self) -> list[Filter]:
        items = map(self.filters.item, range(self.filters.count()))
        listed = [Filter(item.text(), item.checkState() == tick_state(True)) for item in items]
        return listed + [Filter(text) for text in [self.condition.text().strip()] if text]

    def _count(self) -> None:
        def show(document: Document) -> None:
            table = document.table
            kept = table.row_count - table.excluded_count
            self.outline.setText(
                self._problem or f"This keeps {kept:,} of {counted(table.row_count, 'row')}."
            )

        self._earlier.setVisible(self.filters.count() > 0)
        work = partial(_filtered, self._document, self._chosen(), self.by_hand.isChecked())
        self.preview(work, show, lambda error: self.outline.setText(str(error)))

    def _add(self) -> None:
        if not (text := self.condition.text().strip()):
            self.error.say(self._problem or "Finish this condition first.")
            return
        self._list(Filter(text))
        self._offer_tests()
        self.variable.setFocus()

    def _take_current(self) -> str:
        return self.filters.takeItem(max(self.filters.currentRow(), 0)).text()

    def _change(self) -> None:
        text = self._take_current()
        if pending := self.condition.text().strip():
            self._list(Filter(pending))
        self.condition.setText(text)
        self.condition.setFocus()
        self._follow_typing()

    def _remove(self) -> None:
        self._take_current()
        self._count()

    def submit(self) -> None:
        if self._problem:
            self.error.say(self._problem)
        else:
            self.apply(
                "Filter rows",
                partial(_filtered, filters=self._chosen(), keep_exclusions=self.by_hand.isChecked()),
            )
