"""The variable editor: name, label, type, unit, levels, scores and missing codes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from regdesk.data.cells.answers import has_unknown_order
from regdesk.data.column import SECONDS_IN, Column, Kind, Unit
from regdesk.data.edits.kinds import as_groups
from regdesk.formula.frame import describe_rows
from regdesk.project.derived import names_in
from regdesk.project.document import Document
from regdesk.project.edits.several import MOST_LEVELS, Pooled, SharedSettings, pooled, with_shared_settings
from regdesk.project.edits.variables import Level, Settings, drafted, with_settings
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.ui.features.editing.compute_form import reopen
from regdesk.ui.features.editing.edit_form import (
    EditForm,
    choice,
    fields,
    fixed_item,
    item_at,
    line,
    small_table,
    tick_item,
    tick_state,
)
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import STRETCH, button, column, holding, label, row
from regdesk.ui.widgets.theme import icon

_KINDS = {
    Kind.NUMERIC: "Numeric: amounts and measurements",
    Kind.CATEGORICAL: "Categorical: groups",
    Kind.ORDINAL: "Ordinal: answers or grades in an order",
    Kind.IDENTIFIER: "Identifier: names the rows",
    Kind.DATE: "Date",
    Kind.DURATION: "Duration: time elapsed, such as 1:30:00",
}
_USES = ("Groups: each level is compared with the first", "Numbers: one slope along the scores")
_AS_THEY_ARE = "They differ, and stay as they are"
_CODES_HINT = "For example: -99, 900 to 999, 0 or less"
_OLD, _COUNT, _NEW, _SCORE, _MISSING = range(5)


class VariableForm(EditForm):
    def __init__(self, editor: DataEditor, names: Sequence[str]) -> None:
        """Several variables are edited as if they were one."""
        self._is_several = len(names) > 1
        title = f"Settings of {counted(len(names), 'variable')}" if self._is_several else "Variable settings"
        super().__init__(editor, title, "Variable settings")
        self._columns = [self.table[name] for name in names]
        variable, name = self._columns[0], names[0]
        editor.convention = replace(editor.convention, clock=None, midnight=None)
        self.name = line("Name", name)
        self.label = line("Label", variable.label, "Its name in tables and figures")
        self.given_unit = line(
            "Unit", variable.given_unit, replace(variable, given_unit="").unit or "Such as mg"
        )
        self.kind = choice("Type")
        for kind, text in _KINDS.items():
            self.kind.addItem(icon(kind.value), text)
        kinds = {each.kind for each in self._columns}
        self.kind.setCurrentIndex(list(_KINDS).index(variable.kind) if len(kinds) == 1 else -1)
        self.kind.setEnabled(not all(each.expression for each in self._columns))
        self.use, self.unit = choice("Use as"), choice("Counted in")
        self.use.addItems(_USES)
        uses = {each.as_scores for each in self._columns}
        self.use.setCurrentIndex(variable.as_scores if len(uses) == 1 else -1)
        for box in (self.kind, self.use):
            box.setPlaceholderText(_AS_THEY_ARE)
        self.unit.addItems([unit.capitalize() for unit in SECONDS_IN])
        self.unit.setCurrentIndex(-1)
        self.missing_codes = line("Missing codes")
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
        self.same_order = QCheckBox("Their orders or scores differ: &give them all these")
        body = column(self._fields, self._levels_part, self.same_order, self.remark)
        if self._is_several:
            body.insertWidget(0, label(listed(names, 12), wrap=True, bold=True))
            self._fields.setRowVisible(self.name, False)
            self._fields.setRowVisible(self.label, False)
        elif variable.expression:
            body.addLayout(row(button("Change &how it is computed…", self._recompute), STRETCH))
        self.set_body(body)
        self.setMinimumWidth(560)
        self._drafted_kind = self._chosen_kind()
        self._show(pooled([as_groups(each) if each.as_scores else each for each in self._columns]))
        self.levels.itemChanged.connect(self._follow_scores)
        self.kind.currentIndexChanged.connect(self._convert)
        self.unit.currentIndexChanged.connect(self._convert)
        self.name.selectAll()

    def _recompute(self) -> None:
        self.reject()
        reopen(self.editor, self._columns[0].name)

    def _chosen_kind(self) -> Kind | None:
        return list(_KINDS)[self.kind.currentIndex()] if self.kind.currentIndex() >= 0 else None

    def _chosen_unit(self) -> Unit | None:
        return list(SECONDS_IN)[self.unit.currentIndex()] if self.unit.currentIndex() >= 0 else None

    def _convert(self) -> None:
        def refuse(error: UserError) -> None:
            self.error.say(str(error))

        unit = self._chosen_unit() or self.editor.convention.duration_unit
        self.editor.convention = replace(self.editor.convention, duration_unit=None)
        kind, convention = self._chosen_kind(), self.editor.convention

        def draft(variable: Column) -> Column:
            wanted = variable.kind if variable.expression else kind or variable.kind
            return drafted(self.table, variable.name, wanted, unit, convention)

        def show(drafts: Pooled) -> None:
            self._drafted_kind = kind
            self._show(drafts)

        failed = partial(self.editor.settle, self._convert, refuse)
        self.preview(lambda: pooled(list(map(draft, self._columns))), show, failed)

    def _show(self, found: Pooled) -> None:
        self._pooled, drafts = found, found.drafts
        kinds = {draft.kind for draft in drafts}
        with QSignalBlocker(self.levels):
            self.levels.setRowCount(len(found.levels))
            for place, level in enumerate(found.levels):
                name, score = QTableWidgetItem(level.new), QTableWidgetItem(level.score or "")
                count, tick = fixed_item(f"{found.counts[level.old]:,}"), tick_item(level.is_missing)
                for at, item in enumerate((fixed_item(level.old), count, name, score, tick)):
                    self.levels.setItem(place, at, item)
        self.levels.setColumnHidden(_SCORE, all(level.score is None for level in found.levels))
        self._levels_part.setVisible(bool(found.levels))
        self.same_order.setVisible(found.disagree)
        # Scores that a variable brought with it may differ on purpose.
        self.same_order.setChecked(
            not found.disagree
            or (kinds == {Kind.ORDINAL} and not any(each.value_labels for each in self._columns))
        )
        self._fields.setRowVisible(self.given_unit, kinds == {Kind.NUMERIC} and not self._is_several)
        self._fields.setRowVisible(self.use, Kind.ORDINAL in kinds)
        self._fields.setRowVisible(self.unit, kinds == {Kind.DURATION})
        if kinds == {Kind.DURATION} and len({draft.time_unit for draft in drafts}) == 1:
            with QSignalBlocker(self.unit):
                self.unit.setCurrentIndex(list(SECONDS_IN).index(drafts[0].time_unit))
        self._fields.setRowVisible(self.missing_codes, not all(draft.is_text for draft in drafts))
        self.missing_codes.setText(found.missing_codes or "")
        self.missing_codes.setPlaceholderText(_AS_THEY_ARE if found.missing_codes is None else _CODES_HINT)
        remarks = ((d.name, _remark(d, before)) for d, before in zip(drafts, self._columns, strict=True))
        self.remark.setText(
            next((f"{name}: " * self._is_several + text for name, text in remarks if text), "")
        )
        self.remark.setVisible(bool(self.remark.text()))
        self.adjustSize()

    def _follow_scores(self, item: QTableWidgetItem) -> None:
        if item.column() == _SCORE:
            self.same_order.setChecked(True)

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
        self.same_order.setChecked(True)

    def _merge(self) -> None:
        names = [
            item_at(self.levels, at, _NEW) for at in sorted({i.row() for i in self.levels.selectedIndexes()})
        ]
        self.error.say("" if len(names) > 1 else "Select two or more levels first: hold Ctrl and click them.")
        for item in names[1:]:
            item.setText(names[0].text())

    def _level(self, at: int) -> Level:
        old, new, score, tick = (item_at(self.levels, at, place) for place in (_OLD, _NEW, _SCORE, _MISSING))
        is_missing = None if tick.checkState() == tick_state(None) else tick.checkState() == tick_state(True)
        return Level(
            old.text(), new.text(), is_missing, None if self.levels.isColumnHidden(_SCORE) else score.text()
        )

    def submit(self) -> None:
        self.ok.setFocus()
        kind, names = self._chosen_kind(), [each.name for each in self._columns]
        is_drafted, codes = kind is self._drafted_kind, self.missing_codes.text()
        settings = Settings(
            self.name.text(),
            self.label.text(),
            kind or self._columns[0].kind,
            tuple(map(self._level, range(self.levels.rowCount() if is_drafted else 0))),
            codes if is_drafted and (codes or self._pooled.missing_codes is not None) else None,
            self._chosen_unit(),
            self.use.currentIndex() == 1,
            self.given_unit.text() if kind is Kind.NUMERIC else "",
        )
        as_scores = None if self.use.currentIndex() < 0 else settings.as_scores
        shared = SharedSettings(settings, kind, as_scores, self.same_order.isChecked())

        def change(document: Document) -> Document:
            if len(names) > 1:
                return with_shared_settings(document, names, shared, self.editor.convention)
            return with_settings(document, names[0], settings, self.editor.convention)

        self.apply(f"Change {listed(names, 2)}", change)


class OrderForm(VariableForm):
    """Over another form: only the levels of a variable, which becomes ordinal."""

    def __init__(self, parent: QWidget, editor: DataEditor, name: str) -> None:
        super().__init__(editor, [name])
        self.setParent(parent, self.windowFlags())
        self.setWindowTitle(f"The order of {name}")
        self._fields.insertRow(0, label("Put the lowest level at the top, and the highest last.", bold=True))
        if self.kind.isEnabled():
            self.kind.setCurrentIndex(list(_KINDS).index(Kind.ORDINAL))

    def _show(self, found: Pooled) -> None:
        super()._show(found)
        for field in (self.name, self.label, self.kind, self.use):
            self._fields.setRowVisible(field, False)


def _remark(draft: Column, before: Column) -> str:
    if draft.expression:
        short = len(draft.expression) <= 80
        return (
            f"Computed as {draft.expression}"
            if short
            else f"Computed from {listed(names_in(draft.expression))}."
        )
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
