"""The variable editor: name, label, type, unit, levels, scores and missing codes."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from regdesk.data.cells.answers import has_unknown_order
from regdesk.data.column import SECONDS_IN, Column, Kind, Unit, level_counts, number_text
from regdesk.data.edits.kinds import as_groups, missing_codes_text
from regdesk.data.ordinal import scores_of
from regdesk.formula.frame import describe_rows
from regdesk.project.edits.variables import Level, Settings, drafted, with_settings
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.compute_form import ComputeForm
from regdesk.ui.features.editing.edit_form import (
    EditForm,
    choice,
    fields,
    fixed_item,
    item_at,
    line,
    small_table,
    tick_state,
)
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import STRETCH, button, column, holding, label, row
from regdesk.ui.widgets.theme import icon

MOST_LEVELS = 1000
_KINDS = {
    Kind.NUMERIC: "Numeric: amounts and measurements",
    Kind.CATEGORICAL: "Categorical: groups",
    Kind.ORDINAL: "Ordinal: answers or grades in an order",
    Kind.IDENTIFIER: "Identifier: names the rows",
    Kind.DATE: "Date",
    Kind.DURATION: "Duration: time elapsed, such as 1:30:00",
}
_USES = ("Groups: each level is compared with the first", "Numbers: one slope along the scores")
_OLD, _COUNT, _NEW, _SCORE, _MISSING = range(5)


class VariableForm(EditForm):
    def __init__(self, editor: DataEditor, name: str) -> None:
        super().__init__(editor, "Variable settings", "Variable settings")
        self._column = variable = self.table[name]
        self._draft = variable
        editor.convention = replace(editor.convention, clock=None, midnight=None)
        self.name, self.label = (
            line("Name", name),
            line("Label", variable.label, "Its name in tables and figures"),
        )
        self.given_unit = line(
            "Unit", variable.given_unit, replace(variable, given_unit="").unit or "Such as mg"
        )
        self.kind = choice("Type")
        for kind, text in _KINDS.items():
            self.kind.addItem(icon(kind.value), text)
        self.kind.setCurrentText(_KINDS[variable.kind])
        self.kind.setEnabled(not variable.expression)
        self.use, self.unit = choice("Use as"), choice("Counted in")
        self.use.addItems(_USES)
        self.use.setCurrentIndex(variable.as_scores)
        self.unit.addItems([unit.capitalize() for unit in SECONDS_IN])
        self.unit.setCurrentIndex(-1)
        self.missing_codes = line("Missing codes", hint="For example: -99, 900 to 999, 0 or less")
        self._fields = fields(
            ("&Name", self.name),
            ("&Label", self.label),
            ("Unit &of measure", self.given_unit),
            ("&Type", self.kind),
            ("Use &as", self.use),
            ("Counted &in", self.unit),
            ("Missing &codes", self.missing_codes),
        )
        self.levels = small_table("Levels", ["Level", "Rows", "New name", "Score", "Missing"])
        self.levels.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        for narrow in (_COUNT, _SCORE, _MISSING):
            self.levels.horizontalHeader().setSectionResizeMode(
                narrow, QHeaderView.ResizeMode.ResizeToContents
            )
        buttons = column(
            button("Move &up", partial(self._move, -1)),
            button("Move &down", partial(self._move, 1)),
            button("&Merge", self._merge, "Give the selected levels one name"),
            STRETCH,
        )
        advice = (
            "Double-click a name to change it. Levels with one name are merged. Models compare with the "
            "first."
        )
        self._levels_part = holding(column(row(self.levels, buttons), label(advice, wrap=True, faint=True)))
        self.remark = label(wrap=True, faint=True)
        body = column(self._fields, self._levels_part, self.remark)
        if variable.expression:
            body.addLayout(row(button("Change &how it is computed…", self._recompute), STRETCH))
        self.set_body(body)
        self.setMinimumWidth(560)
        self._show(as_groups(variable) if variable.as_scores else variable)
        self.kind.currentIndexChanged.connect(self._convert)
        self.unit.currentIndexChanged.connect(self._convert)
        self.name.selectAll()

    def _recompute(self) -> None:
        self.reject()
        ComputeForm.open_for(self.editor, self._column.name)

    def _chosen_kind(self) -> Kind:
        return list(_KINDS)[self.kind.currentIndex()]

    def _chosen_unit(self) -> Unit | None:
        return list(SECONDS_IN)[self.unit.currentIndex()] if self.unit.currentIndex() >= 0 else None

    def _convert(self) -> None:
        def refuse(error: UserError) -> None:
            self.error.say(str(error))

        unit = self._chosen_unit() or self.editor.convention.duration_unit
        self.editor.convention = replace(self.editor.convention, duration_unit=None)
        work = partial(
            drafted, self.table, self._column.name, self._chosen_kind(), unit, self.editor.convention
        )
        self.preview(work, self._show, partial(self.editor.settle, self._convert, refuse))

    def _show(self, draft: Column) -> None:
        self._draft = draft
        is_ordinal = draft.kind is Kind.ORDINAL
        listed = (
            draft.used_as is Kind.CATEGORICAL and len(draft.levels) <= MOST_LEVELS and not draft.expression
        )
        self.levels.setRowCount(len(draft.levels) if listed else 0)
        scores = list(map(number_text, scores_of(draft))) if listed and is_ordinal else None
        for place, count in enumerate(level_counts(draft).tolist() if listed else ()):
            level, tick = draft.levels[place], fixed_item("")
            tick.setFlags(tick.flags() | Qt.ItemFlag.ItemIsUserCheckable)
            tick.setCheckState(tick_state(level in draft.missing_levels))
            name, score = QTableWidgetItem(level), QTableWidgetItem(scores[place] if scores else "")
            for at, item in enumerate((fixed_item(level), fixed_item(f"{count:,}"), name, score, tick)):
                self.levels.setItem(place, at, item)
        self.levels.setColumnHidden(_SCORE, not is_ordinal)
        self._levels_part.setVisible(listed)
        self._fields.setRowVisible(self.given_unit, draft.kind is Kind.NUMERIC)
        self._fields.setRowVisible(self.use, is_ordinal)
        self._fields.setRowVisible(self.unit, draft.kind is Kind.DURATION)
        if draft.kind is Kind.DURATION:
            with QSignalBlocker(self.unit):
                self.unit.setCurrentIndex(list(SECONDS_IN).index(draft.time_unit))
        self._fields.setRowVisible(self.missing_codes, not draft.is_text)
        self.missing_codes.setText(missing_codes_text(draft))
        self.remark.setText(_remark(draft, self._column))
        self.remark.setVisible(bool(self.remark.text()))
        self.adjustSize()

    def _move(self, step: int) -> None:
        here = self.levels.currentRow()
        self.error.say("First click the level that you want to move." if here < 0 else "")
        if here < 0 or not 0 <= here + step < self.levels.rowCount():
            return
        # The scores stay where they are, so that they still follow the order.
        for at in (_OLD, _COUNT, _NEW, _MISSING):
            one, other = self.levels.takeItem(here, at), self.levels.takeItem(here + step, at)
            self.levels.setItem(here, at, other)
            self.levels.setItem(here + step, at, one)
        self.levels.setCurrentCell(here + step, _NEW)

    def _merge(self) -> None:
        names = [
            item_at(self.levels, at, _NEW) for at in sorted({i.row() for i in self.levels.selectedIndexes()})
        ]
        self.error.say("" if len(names) > 1 else "Select two or more levels first: hold Ctrl and click them.")
        for item in names[1:]:
            item.setText(names[0].text())

    def submit(self) -> None:
        self.ok.setFocus()
        kind, name = self._chosen_kind(), self._column.name
        levels = tuple(
            Level(
                item_at(self.levels, at, _OLD).text(),
                item_at(self.levels, at, _NEW).text(),
                item_at(self.levels, at, _MISSING).checkState() == tick_state(True),
                item_at(self.levels, at, _SCORE).text(),
            )
            for at in range(self.levels.rowCount() if kind is self._draft.kind else 0)
        )
        codes = self.missing_codes.text() if kind is self._draft.kind else None
        settings = Settings(
            self.name.text(),
            self.label.text(),
            kind,
            levels,
            codes,
            self._chosen_unit(),
            bool(self.use.currentIndex()),
            self.given_unit.text() if kind is Kind.NUMERIC else "",
        )
        self.apply(
            f"Change {name}", lambda document: with_settings(document, name, settings, self.editor.convention)
        )


def _remark(draft: Column, before: Column) -> str:
    if draft.expression:
        return f"Computed as {draft.expression[:200]}"
    if draft.kind is before.kind is Kind.DURATION and draft.time_unit != before.time_unit:
        return (
            f"Models, predictions and computed variables will count {draft.time_unit}. Filters keep their "
            "rows."
        )
    if draft.stray_text:
        rows = np.sort(np.fromiter(draft.stray_text, np.intp))
        return f"Text such as “{draft.stray_text[rows[0]]}” counts as missing in {describe_rows(rows)}."
    if len(draft.levels) <= MOST_LEVELS and has_unknown_order(draft):
        return "This order is only alphabetical. Check it, and move each level to its place."
    if draft.used_as is Kind.CATEGORICAL and len(draft.levels) > MOST_LEVELS:
        return f"With {counted(len(draft.levels), 'level')}, there are too many to list. Use Edit ▸ Replace."
    return ""
