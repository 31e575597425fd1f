"""The data grid."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from regdesk.ui.grid.model import GridModel, shown_text
from regdesk.ui.linked_rows import LinkedRowsView

if TYPE_CHECKING:
    from regdesk.ui.workbench import Workbench

_COLUMNS_MEASURED = 60


class DataGrid(LinkedRowsView):
    def __init__(self, bench: Workbench) -> None:
        self.rows = GridModel(bench.session)
        super().__init__(bench, self.rows, "Data")
        self.setMinimumHeight(70)
        self.rows.modelReset.connect(self._fit_columns)

    def _fit_columns(self) -> None:
        """From the heading and a few rows: measuring every cell would take time with the table."""
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        table, width_of = self.rows.table, self.fontMetrics().horizontalAdvance
        sample = range(0, table.row_count, max(1, table.row_count // 15))
        for index, column in enumerate(table.columns[:_COLUMNS_MEASURED]):
            cells = max((width_of(shown_text(column, row)) for row in sample), default=0)
            self.setColumnWidth(index, min(max(cells + 18, width_of(column.name) + 50, 70), 220))

    def show_column(self, name: str) -> None:
        header = self.horizontalHeader()
        self.horizontalScrollBar().setValue(header.sectionPosition(self.rows.table.names.index(name)))
