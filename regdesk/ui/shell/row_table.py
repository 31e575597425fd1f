"""A result's table of data rows: sortable, and tied to the one selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent

from regdesk.engine.arrays import Ints
from regdesk.report.cells import is_textual
from regdesk.results.result import Field, ResultTable, Role
from regdesk.results.wording import number
from regdesk.ui.shell.linked_rows import LinkedRowsModel, LinkedRowsView
from regdesk.ui.shell.session import Session
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import paint_hint
from regdesk.ui.widgets.item_views import ALIGN_NUMBER, ALIGNMENT, DISPLAY

_NOTHING = "Run Analyse ▸ Check the model ▸ Unusual rows,\nand click “Sort these rows” below its table."


class _ResultRows(LinkedRowsModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.fields: list[Field] = []

    def show_rows(self, rows: Ints, fields: Sequence[Field]) -> None:
        self.beginResetModel()
        self.fields = [field for field in fields if field.heading and field.key != "row"]
        self.set_rows(rows, len(self.fields))
        self.endResetModel()

    def sorted_order(self, column: int, descending: bool) -> Ints:
        field = self.fields[column]
        if is_textual(field):
            return np.argsort(np.asarray(field.values, dtype=str), kind="stable")[:: -1 if descending else 1]
        return np.argsort(np.asarray(field.values, dtype=float) * (-1 if descending else 1), kind="stable")

    def heading(self, column: int, role: int) -> Any:
        return self.fields[column].printed if role == DISPLAY else None

    def cell(self, line: int, column: int, role: int) -> Any:
        field = self.fields[column]
        if role == ALIGNMENT and not is_textual(field):
            return ALIGN_NUMBER
        if role != DISPLAY:
            return None
        value = field.values[line]
        if is_textual(field):
            return str(value)
        return "NA" if np.isnan(value) else f"{value:.0f}" if field.role is Role.COUNT else number(value)


class RowTable(LinkedRowsView):
    def __init__(self, bench: Workbench) -> None:
        self._rows = _ResultRows(bench.session)
        super().__init__(bench, self._rows, "Rows of the result")
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._rows.fields:
            paint_hint(self, _NOTHING)

    def show_table(self, table: ResultTable | None) -> None:
        self.setEnabled(True)
        if table is None or table.rows is None:
            self._rows.show_rows(np.empty(0, dtype=np.intp), ())
        else:
            self._rows.show_rows(table.rows, table.shown)
        for index, field in enumerate(self._rows.fields):
            widest = max(self.fontMetrics().horizontalAdvance(text) for text in (field.printed, "−0.0000"))
            self.setColumnWidth(index, 110 if is_textual(field) else widest + 20)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
