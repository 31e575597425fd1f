"""The table as Qt's item model, with spare rows and columns to type into. Those are no part of the data."""

from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont

from regdesk.data.column import Column, Kind
from regdesk.data.sorting import sorted_order
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.ui.shell.linked_rows import LinkedRowsModel
from regdesk.ui.shell.session import Session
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
from regdesk.ui.widgets.theme import icon, theme
from regdesk.ui.widgets.variables import describe_column

_MOST_DECIMALS = 4
_EDIT = Qt.ItemDataRole.EditRole.value
_FONT = Qt.ItemDataRole.FontRole.value
_NO_FLAGS = Qt.ItemFlag.NoItemFlags
_CELL_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable
_HORIZONTAL = Qt.Orientation.Horizontal
# More than one, so that quick typing can run ahead of the edits that it starts.
_SPARE = 3
_LEAST_ROWS, _LEAST_COLUMNS = 25, 6


@lru_cache(maxsize=64)
def _decimals(column: Column) -> int:
    """The fewest decimals that show a sample of the column exactly, up to a limit."""
    sample = column.values[:: max(1, len(column) // 200)]
    sample = sample[np.abs(sample) < 1e15]
    return next((d for d in range(_MOST_DECIMALS) if (sample.round(d) == sample).all()), _MOST_DECIMALS)


def shown_text(column: Column, row: int) -> str:
    """Numbers line up on the point, unless that would hide a value's leading digits."""
    if (column.kind is Kind.NUMERIC or column.as_scores) and abs(value := float(column.values[row])) < 1e15:
        if value in column.value_labels:
            label, code = column.value_labels[value], column.text(row)
            return label if label.split(" ")[0] == code else f"{label} ({code})"
        decimals = _decimals(column)
        if round(value, decimals) == value or (decimals == _MOST_DECIMALS and abs(value) >= 0.01):
            return f"{value + 0.0:.{decimals}f}"
        return f"{value:.4g}" if abs(value) < 1 else column.text(row)
    return column.text(row) or "NA"


def is_missing(column: Column, row: int) -> bool:
    value = column.data[row]
    return bool(value < 0 if column.is_text else value != value)


def row_heading(table: Table, row: int) -> str:
    return f"{table.reason_excluded(row)}  {row + 1}".lstrip()


def extends(table: Table, before: Table) -> bool:
    """Whether the rows of `before` are still in their places."""
    ids = table.row_ids
    return ids is before.row_ids or np.array_equal(ids[: before.row_count], before.row_ids)


def positions(shown: Ints, top: int, count: int) -> Ints:
    """Where in the data some lines of the view are, or would be once typed in."""
    return np.concatenate([shown[top : top + count], np.arange(max(top, len(shown)), top + count)])


def _carried_order(order: Ints, before: Table, table: Table) -> Ints:
    """The rows that remain keep their order, and new ones come last."""
    if table.row_ids is before.row_ids:
        return order
    by_id = np.full(max(table.row_ids.max(initial=0), before.row_ids.max(initial=0)) + 1, -1)
    by_id[table.row_ids] = np.arange(table.row_count)
    kept = by_id[before.row_ids[order]]
    kept = kept[kept >= 0]
    is_new = np.ones(table.row_count, dtype=bool)
    is_new[kept] = False
    return np.concatenate([kept, np.flatnonzero(is_new)])


class GridModel(LinkedRowsModel):
    """Rows stay where they are while a sorted table is edited, as in a spreadsheet."""

    typed = Signal(int, int, str)
    """A line of the view, a column, and the text typed there."""
    followed = Signal(Table)
    """The model shows a new table. With the one before."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table, self._history = session.table, session.history
        self._height, self._width = self._size()
        self._struck, self._slanted = QFont(), QFont()
        self._struck.setStrikeOut(True)
        self._slanted.setItalic(True)
        session.changed.connect(self._follow)
        session.opened.connect(self._start_afresh)

    def _size(self) -> tuple[int, int]:
        rows, columns = self.table.row_count, len(self.table.columns)
        return max(rows + _SPARE, _LEAST_ROWS), max(columns + _SPARE, _LEAST_COLUMNS)

    def _start_afresh(self) -> None:
        self.beginResetModel()
        self.table, self._history = self.session.table, self.session.history
        self._height, self._width = self._size()
        self.set_rows(np.arange(self.table.row_count), len(self.table.columns))
        self.endResetModel()

    def _follow(self) -> None:
        """Update without a model reset, which would close the cell being typed in and lose the place."""
        before, table = self.table, self.session.table
        if table is before or self.session.history is not self._history:
            return
        self.table = table
        if table.row_ids is not before.row_ids or len(table.columns) != len(before.columns):
            order = None if self.order is None else _carried_order(self.order, before, table)
            self.set_rows(np.arange(table.row_count), len(table.columns), order)
            self._resize(*self._size())
        self.headerDataChanged.emit(_HORIZONTAL, 0, self._width - 1)
        self.announce_contents()
        self.followed.emit(before)

    def _resize(self, height: int, width: int) -> None:
        if height != self._height:
            grows = height > self._height
            first, stop = sorted((height, self._height))
            (self.beginInsertRows if grows else self.beginRemoveRows)(ROOT, first, stop - 1)
            self._height = height
            (self.endInsertRows if grows else self.endRemoveRows)()
        if width != self._width:
            grows = width > self._width
            first, stop = sorted((width, self._width))
            (self.beginInsertColumns if grows else self.beginRemoveColumns)(ROOT, first, stop - 1)
            self._width = width
            (self.endInsertColumns if grows else self.endRemoveColumns)()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._height

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._width

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _CELL_FLAGS if index.isValid() else _NO_FLAGS

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if index.row() < len(self.shown_rows) and index.column() < self._column_count:
            return super().data(index, role)
        return None

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if not index.isValid() or role != _EDIT:
            return False
        self.typed.emit(index.row(), index.column(), str(value))
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == _HORIZONTAL and section == self._column_count:
            hints = {DISPLAY: "New", DECORATION: icon("add"), TOOLTIP: "Click to name a new variable."}
            return hints.get(role)
        if orientation != _HORIZONTAL and role == DISPLAY and section == len(self.shown_rows):
            return "+"
        if orientation != _HORIZONTAL and role == DISPLAY and 0 <= section < len(self.shown_rows):
            return row_heading(self.table, int(self.shown_rows[section]))
        return super().headerData(section, orientation, role)

    def sorted_order(self, column: int, descending: bool) -> Ints:
        return sorted_order(self.table.columns[column], descending)

    def heading(self, column: int, role: int) -> Any:
        variable = self.table.columns[column]
        if role == DISPLAY:
            return variable.name
        if role == DECORATION:
            return icon(variable.kind.value)
        if role == _FONT and variable.expression:
            return self._slanted
        if role == TOOLTIP:
            return tooltip(f"{describe_column(variable)}\nClick to sort, right-click for more.")
        return None

    def cell(self, line: int, column: int, role: int) -> Any:
        variable, excluded = self.table.columns[column], self.table.excluded
        is_out = excluded is not None and excluded[line]
        if role == DISPLAY:
            return shown_text(variable, line)
        if role == ALIGNMENT:
            return None if variable.is_text else ALIGN_NUMBER
        if role == FOREGROUND and (is_out or is_missing(variable, line)):
            return QColor(theme.colours.alert if line in variable.stray_text else theme.colours.faint)
        if role == BACKGROUND and (is_out or variable.expression):
            return QColor(theme.colours.window if is_out else theme.colours.reading)
        if role == _FONT and (is_out or (is_missing(variable, line) and variable.text(line))):
            return self._slanted if line in variable.stray_text and not is_out else self._struck
        if role == _EDIT:
            return variable.text(line)
        if role == TOOLTIP:
            missing = " (counts as missing)" if is_missing(variable, line) else ""
            text = variable.text(line) + missing if variable.text(line) else "Missing"
            why = ", because it sums up other rows" * bool(self.table.reason_excluded(line))
            return tooltip(text + f"\nThis row is left out of every analysis{why}." * bool(is_out))
        return None
