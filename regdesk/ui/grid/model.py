"""The table as Qt's item model."""

from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from regdesk.data.column import Column, Kind
from regdesk.data.sorting import sorted_order
from regdesk.engine.arrays import Ints
from regdesk.ui.linked_rows import (
    ALIGN_NUMBER,
    ALIGNMENT,
    DECORATION,
    DISPLAY,
    FOREGROUND,
    TOOLTIP,
    LinkedRowsModel,
)
from regdesk.ui.session import Session
from regdesk.ui.theme import icon, theme
from regdesk.ui.variables import describe_column
from regdesk.ui.widgets import tooltip

_MOST_DECIMALS = 4


@lru_cache(maxsize=64)
def _decimals(column: Column) -> int:
    """The fewest that show a sample of the column exactly, up to a limit."""
    sample = column.values[:: max(1, len(column) // 200)]
    sample = sample[np.abs(sample) < 1e15]
    return next((d for d in range(_MOST_DECIMALS) if (sample.round(d) == sample).all()), _MOST_DECIMALS)


def shown_text(column: Column, row: int) -> str:
    """Numbers line up on the point, unless that would hide a value's leading digits."""
    if column.kind is Kind.NUMERIC and abs(value := float(column.values[row])) < 1e15:
        decimals = _decimals(column)
        if round(value, decimals) == value or (decimals == _MOST_DECIMALS and abs(value) >= 0.01):
            return f"{value + 0.0:.{decimals}f}"
        return f"{value:.4g}" if abs(value) < 1 else column.text(row)
    return column.text(row) or "NA"


def _is_missing(column: Column, row: int) -> bool:
    value = column.data[row]
    return bool(value < 0 if column.is_text else value != value)


class GridModel(LinkedRowsModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = session.table
        session.changed.connect(self._follow)

    def _follow(self) -> None:
        before, table = self.table, self.session.table
        if table is before:
            return
        if table.row_ids is before.row_ids and len(table.columns) == len(before.columns):
            self.table = table
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(table.columns) - 1)
            self.announce_contents()
            return
        self.beginResetModel()
        self.table = table
        self.set_rows(np.arange(table.row_count), len(table.columns))
        self.endResetModel()

    def sorted_order(self, column: int, descending: bool) -> Ints:
        return sorted_order(self.table.columns[column], descending)

    def heading(self, column: int, role: int) -> Any:
        variable = self.table.columns[column]
        if role == DISPLAY:
            return variable.name
        if role == DECORATION:
            return icon(variable.kind.value)
        return tooltip(f"{describe_column(variable)}\nClick to sort.") if role == TOOLTIP else None

    def cell(self, line: int, column: int, role: int) -> Any:
        variable = self.table.columns[column]
        if role == DISPLAY:
            return shown_text(variable, line)
        if role == ALIGNMENT:
            return None if variable.is_text else ALIGN_NUMBER
        if role == FOREGROUND and _is_missing(variable, line):
            return QColor(theme.colours.alert if line in variable.stray_text else theme.colours.faint)
        if role == TOOLTIP:
            return tooltip(
                f"{variable.text(line)} (missing)".strip()
                if _is_missing(variable, line)
                else variable.text(line)
            )
        return None
