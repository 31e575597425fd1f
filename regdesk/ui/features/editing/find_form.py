"""Find and replace. It stays open beside the grid."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox
from shiboken6 import isValid

from regdesk.data.edits.search import Query, next_match
from regdesk.project.document import Document
from regdesk.project.edits.cells import replacement_in, with_all_replaced, with_cells_entered
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.edit_form import choice, fields, line
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import STRETCH, button, column, label, row
from regdesk.ui.widgets.dialogs import Form


class FindForm(Form):
    def __init__(self, editor: DataEditor) -> None:
        super().__init__(editor.bench.window, "Find and replace", "Find and replace")
        self._editor, self._grid = editor, editor.grid
        self._names: list[str] = []
        self._found: tuple[Query, tuple[int, int]] | None = None
        self.wanted, self.replacement = line("Find"), line("Replace with", hint="Nothing")
        self.where = choice("Look in")
        self.whole, self.case = QCheckBox("W&hole cell only"), QCheckBox("Match &case")
        self.outline = label(wrap=True)
        self.ok.setText("Find &next")
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Close")
        self.set_body(
            column(
                fields(("&Find", self.wanted), ("Replace &with", self.replacement), ("&Look in", self.where)),
                row(
                    self.whole,
                    self.case,
                    STRETCH,
                    button("&Replace", self._replace),
                    button("Replace &all", self._replace_all),
                ),
                self.outline,
            )
        )
        self._offer_variables()
        editor.session.changed.connect(self._offer_variables)

    def _offer_variables(self) -> None:
        self._found = None
        if self._names != (names := self._grid.table.names):
            chosen, self._names = self._variable, names
            self.where.clear()
            self.where.addItems(["All variables", *names])
            self.where.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)

    @property
    def _variable(self) -> str | None:
        return self.where.currentText() if self.where.currentIndex() > 0 else None

    def _query(self) -> Query | None:
        text = self.wanted.text()
        self.error.say("" if text else "Type what to find.")
        convention = self._editor.convention
        return (
            Query(text, self.whole.isChecked(), self.case.isChecked(), self._variable, convention)
            if text
            else None
        )

    def _refuse(self, error: UserError) -> None:
        if isValid(self):
            self.error.say(str(error))

    def submit(self) -> None:
        """Find the next match."""
        if not isValid(self) or not (query := self._query()):
            return
        current = self._grid.currentIndex()
        is_selected = self._grid.selectionModel().hasSelection()
        after = current.row(), current.column() - (not is_selected)

        def show(answer: tuple[tuple[int, int] | None, int]) -> None:
            cell, count = answer
            self.outline.setText(f"Found in {counted(count, 'cell')}." if count else "Not found.")
            if cell:
                self._grid.go_to(*cell)
                self._found = query, cell

        work = partial(next_match, self._grid.table, query, self._grid.rows.shown_rows, after)
        failed = partial(self._editor.settle, self.submit, self._refuse)
        self._editor.session.tasks.start(self, "Finding", work, show, failed, owner=self, patience=0.05)

    def _replace(self) -> None:
        """The match on show, if there is one; then find the next."""
        query, current = self._query(), self._grid.currentIndex()
        if query is None or self._found != (query, (current.row(), current.column())):
            self.submit()
            return
        position, place = int(self._grid.rows.shown_rows[current.row()]), current.column()
        text = replacement_in(self._grid.table.columns[place], position, query, self.replacement.text())
        self._found = None

        def change(document: Document) -> Document:
            return with_cells_entered(
                document, np.array([position]), place, [[text]], self._editor.convention
            )

        self._editor.apply("Replace", change, self.submit, self._refuse)

    def _replace_all(self) -> None:
        if not (query := self._query()):
            return
        replacement, count = self.replacement.text(), 0

        def change(document: Document) -> Document:
            nonlocal count
            changed, count = with_all_replaced(
                document, replace(query, convention=self._editor.convention), replacement
            )
            return changed

        def done() -> None:
            if isValid(self):
                self.outline.setText(f"Replaced in {counted(count, 'cell')}." if count else "Not found.")

        self._editor.apply("Replace all", change, done, self._refuse)
