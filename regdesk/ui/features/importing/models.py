"""The first rows, as they were read and as they stand in the file."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from regdesk.data.readers.options import column_letters
from regdesk.data.readers.reading import FileReading
from regdesk.data.table import Table
from regdesk.ui.features.grid.model import is_missing, row_heading, shown_text
from regdesk.ui.widgets.basics import tooltip
from regdesk.ui.widgets.item_views import (
    ALIGN_NUMBER,
    ALIGNMENT,
    BACKGROUND,
    DECORATION,
    DISPLAY,
    FOREGROUND,
    ROOT,
    TOOLTIP,
    Index,
)
from regdesk.ui.widgets.theme import icon, theme, tinted
from regdesk.ui.widgets.variables import describe_column

_MOST_ROWS = 1000


class _FirstRows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._rows = self._columns = 0

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._columns


class AsRead(_FirstRows):
    table = Table.of([])

    def show_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table, self._rows, self._columns = table, min(table.row_count, _MOST_ROWS), len(table.columns)
        self.endResetModel()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return row_heading(self.table, section) if role == DISPLAY and 0 <= section < self._rows else None
        if not 0 <= section < self._columns:
            return None
        column = self.table.columns[section]
        if role == DECORATION:
            return icon(column.kind.value)
        if role == ALIGNMENT and not column.is_text:
            return ALIGN_NUMBER
        return (
            column.name if role == DISPLAY else tooltip(describe_column(column)) if role == TOOLTIP else None
        )

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        column, row = self.table.columns[index.column()], index.row()
        if role == DISPLAY:
            return shown_text(column, row)
        if self.table.reason_excluded(row) and role in (FOREGROUND, BACKGROUND):
            return QColor(theme.colours.faint if role == FOREGROUND else theme.colours.window)
        if role == FOREGROUND and is_missing(column, row):
            return QColor(theme.colours.alert if row in column.stray_text else theme.colours.faint)
        return ALIGN_NUMBER if role == ALIGNMENT and not column.is_text else None


class AsInFile(_FirstRows):
    def show_reading(self, reading: FileReading) -> None:
        self.beginResetModel()
        self._top, first = reading.top, reading.options.header or 0
        self._header = range(first - 1, first - 1 + (reading.options.header_rows or 1)) if first else range(0)
        self._rows, self._columns = len(self._top), max(map(len, self._top), default=0)
        self.endResetModel()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role != DISPLAY:
            return None
        return section + 1 if orientation is Qt.Orientation.Vertical else column_letters(section)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        cells = self._top[index.row()]
        if role == BACKGROUND and index.row() in self._header:
            return tinted(theme.colours.accent, 0.2)
        if role not in (DISPLAY, TOOLTIP) or index.column() >= len(cells):
            return None
        return cells[index.column()] if role == DISPLAY else tooltip(cells[index.column()][:500])
