"""The forms that stack, unstack and summarise."""

from collections.abc import Collection, Iterable

from PySide6.QtWidgets import QGridLayout

from regdesk.data.column import Column, Kind
from regdesk.data.edits.shape import free_name
from regdesk.data.reshaping.numbered_names import longest_series, numbers_in, stem_of
from regdesk.data.reshaping.recipes import STATISTICS, Stack, Summarise, Unstack
from regdesk.ui.features.editing.edit_form import choice, fields, line
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.reshaping.step_form import StepForm
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import label
from regdesk.ui.widgets.tick_list import TickList

_SHORT_LIST = 110


def _ticks(form: StepForm, name: str, columns: Iterable[Column], ticked: Collection[str] = ()) -> TickList:
    ticks = TickList(name, [(column.name, column.name) for column in columns], ticked)
    ticks.changed.connect(form.refresh)
    return ticks


def _shortened(*lists: TickList) -> None:
    """So that two fit a small screen."""
    for each in lists:
        each.list.setFixedHeight(min(each.list.maximumHeight(), _SHORT_LIST))


class StackForm(StepForm):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, Stack)
        selected = bench.pane(DataGrid).selected_names()
        ticked = selected if len(selected) > 1 else longest_series(self.table.names)
        self.columns = _ticks(self, "Columns to stack", self.table.columns, ticked)
        self.names_to, self.values_to = line("Their names go in"), line("Their values go in")
        self.numbered = self.tick_box("Keep only the &number in each name", True)
        self.number_rows = self.tick_box(
            "Say which &row each value came from", self.table.label_column is None
        )
        for field in (self.names_to, self.values_to):
            field.textChanged.connect(self.refresh)
        names = fields(("Their n&ames go in", self.names_to), ("Their &values go in", self.values_to))
        self.set_choices(
            label("Columns to stack", bold=True), self.columns, names, self.numbered, self.number_rows
        )

    def _suggest(self) -> None:
        """Names that apply while the fields are empty."""
        ticked = self.columns.ticked()
        is_series, others = bool(numbers_in(ticked)), set(self.table.names).difference(ticked)
        self.numbered.setEnabled(is_series)
        names_to = free_name((is_series and stem_of(ticked[0])) or "name", others)
        self.names_to.setPlaceholderText(names_to)
        self.values_to.setPlaceholderText(free_name("value", {*others, names_to}))

    def recipe(self) -> Stack:
        self._suggest()
        names = [each.text().strip() or each.placeholderText() for each in (self.names_to, self.values_to)]
        return Stack(
            tuple(self.columns.ticked()),
            names[0],
            names[1],
            self.numbered.isEnabled() and self.numbered.isChecked(),
            free_name("row", {*self.table.names, *names}) if self.number_rows.isChecked() else "",
        )


class UnstackForm(StepForm):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, Unstack)
        names = self.table.names
        self.keys = _ticks(self, "A row for each", self.table.columns, names[:1])
        self.names_from = choice("A column for each", names)
        self.names_from.setCurrentIndex(max(len(names) - 2, 0))
        self.names_from.currentIndexChanged.connect(self.refresh)
        self.values = _ticks(self, "Values to spread out", self.table.columns, names[-1:])
        _shortened(self.keys, self.values)
        self.set_choices(
            *(label("A row for each", bold=True), self.keys),
            *(label("A column for each", bold=True), self.names_from),
            *(label("Values to spread out", bold=True), self.values),
        )

    def recipe(self) -> Unstack:
        return Unstack(tuple(self.keys.ticked()), self.names_from.currentText(), tuple(self.values.ticked()))


class SummariseForm(StepForm):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, Summarise)
        self.keys = _ticks(self, "A row for each", self.table.columns)
        numeric = (column for column in self.table.columns if column.used_as is Kind.NUMERIC)
        self.variables = _ticks(self, "Variables to summarise", numeric)
        self.statistics = {
            key: self.tick_box(words.capitalize(), key == "mean")
            for key, words in STATISTICS.items()
            if key != "n"
        }
        boxes = QGridLayout()
        boxes.setVerticalSpacing(2)
        for place, box in enumerate(self.statistics.values()):
            boxes.addWidget(box, place % 3, place // 3)
        _shortened(self.keys, self.variables)
        self.set_choices(
            *(label("A row for each", bold=True), self.keys),
            *(label("Variables to summarise", bold=True), self.variables, boxes),
        )

    def recipe(self) -> Summarise:
        statistics = tuple(key for key, box in self.statistics.items() if box.isChecked())
        return Summarise(tuple(self.keys.ticked()), tuple(self.variables.ticked()), statistics)
