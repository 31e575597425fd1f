"""Typing, clearing, cutting, copying and pasting in the grid."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from regdesk.data.cells import split_range
from regdesk.data.table import Table
from regdesk.data.texts import delimited_lines
from regdesk.data.writers.sheets import inert
from regdesk.engine.arrays import Ints
from regdesk.project.document import Document
from regdesk.project.edits import cells as edits
from regdesk.support.errors import UserError
from regdesk.ui.features.editing.compute_form import ComputeForm, reopen
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.grid.model import extends, positions

MOST_CELLS = 5_000_000
_COPY = "copy cells"


def _check_unmoved(table: Table, seen: Table) -> None:
    """Refuse a queued edit if rows or columns have moved since it was asked for."""
    places = {name: place for place, name in enumerate(table.names)}
    moved = any(places.get(name, place) != place for place, name in enumerate(seen.names))
    if moved or len(places) < len(seen.columns) or not extends(table, seen):
        raise UserError(
            "Rows or columns moved while that was being entered, so it was left out. Enter it again."
        )


def _check_size(cell_count: int, advice: str) -> None:
    if cell_count > MOST_CELLS:
        raise UserError(f"That is {cell_count:,} cells, and the clipboard takes {MOST_CELLS:,}. {advice}")


class CellCommands:
    def __init__(self, editor: DataEditor) -> None:
        self._editor, self._grid, self._session = editor, editor.grid, editor.session
        self._paste_when_copied = False

    def _apply(self, name: str, change: Callable[[Document], Document], seen: Table | None = None) -> None:
        seen = seen or self._grid.table

        def checked(document: Document) -> Document:
            _check_unmoved(document.table, seen)
            return change(document)

        self._editor.apply(name, checked, failed=self._refuse)

    def _refuse(self, error: UserError) -> None:
        offers = {}
        if isinstance(error, edits.Computed):
            name = error.name
            offers["Change how it is computed…"] = lambda: reopen(self._editor, name)
        if isinstance(error, edits.WouldOverwrite):
            expression = error.expression
            offers["Compute a new variable…"] = lambda: ComputeForm(
                self._editor, expression=expression
            ).open()
        self._editor.bench.window.banner.warn(str(error), offers)

    def type(self, line: int, place: int, text: str) -> None:
        rows = positions(self._grid.rows.shown_rows, line, 1)

        def change(document: Document) -> Document:
            if text.startswith("="):
                return edits.with_formula_entered(document, rows, place, text, self._editor.convention)
            return edits.with_cells_entered(document, rows, place, [[text]], self._editor.convention)

        self._apply(f"Typing in row {rows[0] + 1}", change)

    def fill_down(self) -> None:
        """From the top row of the selection or, where that is all of it, from the row above."""
        grid, ranges = self._grid, []
        for lines, places in grid.blocks():
            top = lines.start - (len(lines) == 1)
            # A whole column ends with the data, not with the spare rows.
            stop = grid.table.row_count if lines.stop == grid.rows.rowCount() else lines.stop
            columns = range(len(grid.table.columns))[places.start : places.stop]
            if columns and 0 <= top < min(stop - 1, grid.table.row_count):
                ranges.append((positions(grid.rows.shown_rows, top, stop - top), columns))
        if ranges:
            self._apply("Fill down", partial(edits.with_cells_filled, ranges=ranges))
        else:
            self._editor.inform("To fill down, select a cell and those below it that are to get its value.")

    def name(self, place: int, text: str) -> None:
        self._apply(f"Name {text.strip()}", lambda document: edits.with_column_named(document, place, text))

    def clear(self) -> None:
        if ranges := self._grid.selected_cells():
            self._apply("Clear cells", partial(edits.with_cells_cleared, ranges=ranges))

    def _ranges(self) -> list[tuple[Ints, range]]:
        """The selected cells. Rows selected in a plot count with all their columns."""
        selection, shown = self._session.selection, self._grid.rows.shown_rows
        if selection is None or self._grid.selectionModel().hasSelection():
            return self._grid.selected_cells()
        return [(shown[selection[shown]], range(len(self._grid.table.columns)))]

    def copy(self, headings: bool = False, cut: bool = False) -> None:
        table, shown, ranges = self._grid.table, self._grid.rows.shown_rows, self._ranges()
        if not ranges:
            return

        def work() -> bytes:
            chosen = np.zeros(table.row_count, dtype=bool)
            for rows, _ in ranges:
                chosen[rows] = True
            columns = [table.columns[place] for place in sorted({p for _, places in ranges for p in places})]
            _check_size(int(np.count_nonzero(chosen)) * len(columns), "Use File ▸ Export data instead.")
            return b"".join(delimited_lines(columns, shown[chosen[shown]], "\t", inert, headings))

        def done(text: bytes) -> None:
            copied = QMimeData()
            copied.setData("text/plain", text)
            QGuiApplication.clipboard().setMimeData(copied)
            if cut:
                self._apply("Cut", partial(edits.with_cells_cleared, ranges=ranges), seen=table)
            if self._paste_when_copied:
                self.paste()

        self._paste_when_copied = False
        self._session.tasks.start(_COPY, "Copying", work, done, patience=0.05)

    def paste(self) -> None:
        self._paste_when_copied = _COPY in self._session.tasks.running
        if self._paste_when_copied or not (text := QGuiApplication.clipboard().text()):
            return
        (lines, places), table, shown = self._grid.blocks()[-1], self._grid.table, self._grid.rows.shown_rows
        if not table.columns and "\n" in text.strip() and re.search(r"[\t0-9]", text):
            # A whole table may have titles and totals, as a file may.
            self._editor.bench.commands["open-pasted"].trigger()
            return
        top, left = min(lines.start, table.row_count), min(places.start, len(table.columns))

        def change(document: Document) -> Document:
            _check_size(text.count("\t") + text.count("\n"), "Save the data as a file and open that instead.")
            cells = list(zip(*split_range(text), strict=True))
            height = len(cells[0])
            if height == len(cells) == 1:
                # One value fills the selection, as far as the data goes.
                height = max(min(lines.stop, table.row_count) - top, 1)
                cells *= max(min(places.stop, len(table.columns)) - left, 1)
            rows = positions(shown, top, height)
            if top == 0 and left == len(document.table.columns):
                return edits.with_columns_pasted(document, rows, cells, self._editor.convention)
            return edits.with_rows_pasted(document, rows, left, cells, self._editor.convention)

        self._apply("Paste", change)
