"""The data grid: moving about in it and typing. The editing feature turns its signals into edits."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu

from regdesk.data.edits.shape import filled, is_unnamed
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, Mask
from regdesk.ui.features.grid.fields import TABS, CellDelegate, Key, NameField
from regdesk.ui.features.grid.model import GridModel, extends, shown_text
from regdesk.ui.shell.linked_rows import LinkedRowsView, popup
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import ENTER
from regdesk.ui.widgets.item_views import selected_ranges
from regdesk.ui.widgets.variables import VariableList

_COLUMNS_MEASURED = 60
_Move = QAbstractItemView.CursorAction
_Select = QItemSelectionModel.SelectionFlag
_CONTROL = Qt.KeyboardModifier.ControlModifier
_ARROWS = (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right)


def _leap(held: Mask, start: int, forwards: bool) -> int:
    """As a spreadsheet does: to the end of this run of values, else to the next value, else to the edge."""
    ahead = held[start + 1 :] if forwards else held[:start][::-1]
    if not len(ahead):
        return start
    in_run = start < len(held) and held[start] and ahead[0]
    stops = np.flatnonzero(~ahead if in_run else ahead)
    steps = int(stops[0]) + (not in_run) if len(stops) else len(ahead)
    return start + steps if forwards else min(start, len(held)) - steps


class DataGrid(LinkedRowsView):
    """A line is a row of the view, which may be sorted or spare."""

    name_typed = Signal(int, str)
    clear_requested = Signal()
    cell_menu_opened = Signal(QMenu)
    heading_menu_opened = Signal(QMenu)

    def __init__(self, bench: Workbench) -> None:
        self.rows = GridModel(bench.session)
        super().__init__(bench, self.rows, "Data")
        self.setMinimumHeight(70)
        self.setProperty("help_topic", "Typing in data")
        self.setTabKeyNavigation(True)
        self._delegate = CellDelegate(self)
        self._delegate.left_by.connect(self.keyPressEvent)
        self.setItemDelegate(self._delegate)
        self._tabbed_from: int | None = None
        self._has_wrapped = self._is_leaping = False
        self._widths: dict[str, int] = {}
        header = self.horizontalHeader()
        self.name_field = NameField(header)
        self.name_field.ended.connect(self._end_naming)
        header.sectionResized.connect(self.name_field.cover_heading)
        header.sortIndicatorChanged.connect(self._name_if_spare)
        self._sorted_by = (-1, Qt.SortOrder.AscendingOrder)
        for each in (header, self.verticalHeader()):
            each.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_heading_menu)
        self.verticalHeader().customContextMenuRequested.connect(self._show_row_menu)
        self.rows.modelReset.connect(self._start_afresh)
        self.rows.followed.connect(self._follow_table)

    @property
    def table(self) -> Table:
        return self.rows.table

    def room_for_row_labels(self) -> int:
        """For the reasons why rows were excluded on import."""
        reasons = set(self.table.set_aside.values())
        return max((self.fontMetrics().horizontalAdvance(f"{reason}  ") for reason in reasons), default=0)

    def _start_afresh(self) -> None:
        self._close_name_field()
        self.sort_by(-1)
        self._widths.clear()
        self._fit_columns()
        self.selectionModel().setCurrentIndex(self.rows.index(0, 0), _Select.NoUpdate)
        self.scrollTo(self.currentIndex())

    def _follow_table(self, before: Table) -> None:
        names, (place, order) = self.table.names, self._sorted_by
        self.fit_row_numbers()
        if names != before.names:
            self._widths |= {
                name: self.columnWidth(i) for i, name in enumerate(before.names[:_COLUMNS_MEASURED])
            }
            self._fit_columns()
            if 0 <= place < len(before.columns) and before.names[place] in self.table:
                place = names.index(before.names[place])
            elif len(names) != len(before.columns):
                place = -1
        rows_moved = not extends(self.table, before)
        if rows_moved or len(names) < len(before.columns):
            self.drop_own_selection()
        if place != self._sorted_by[0] or (place >= 0 and (rows_moved or self.rows.order is None)):
            self.sortByColumn(place, order)

    def _fit_columns(self) -> None:
        """From the heading and a few rows: measuring every cell would take time with the table."""
        table, width_of = self.table, self.fontMetrics().horizontalAdvance
        sample = range(0, table.row_count, max(1, table.row_count // 15))
        for index, column in enumerate(table.columns[:_COLUMNS_MEASURED]):
            if column.name not in self._widths:
                cells = max((width_of(shown_text(column, row)) for row in sample), default=0)
                least = 96 if column.automatic_kind else 70
                self._widths[column.name] = min(max(cells + 18, width_of(column.name) + 50, least), 220)
            self.setColumnWidth(index, self._widths[column.name])

    def sort_by(self, place: int, descending: bool = False) -> None:
        """A negative place restores the data's own order."""
        self.sortByColumn(place, Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder)

    def _name_if_spare(self, place: int, order: Qt.SortOrder) -> None:
        """A click on a heading sorts, unless there is nothing to sort."""
        if place >= len(self.table.columns) or (place >= 0 and not self.table.row_count):
            self.sortByColumn(*self._sorted_by)
            self.begin_naming(min(place, len(self.table.columns)))
        else:
            self._sorted_by = place, order

    def go_to(self, line: int, place: int) -> None:
        index = self.rows.index(min(line, self.rows.rowCount() - 1), min(place, self.rows.columnCount() - 1))
        self.selectionModel().setCurrentIndex(index, _Select.ClearAndSelect)

    def show_column(self, name: str) -> None:
        """Scroll to the variable, and make it the one that the Data menu acts on."""
        self._make_current(self.table.names.index(name))
        self.scrollTo(self.currentIndex())

    def _make_current(self, place: int) -> None:
        self.drop_own_selection()
        self.selectionModel().setCurrentIndex(self.rows.index(max(self.rowAt(0), 0), place), _Select.NoUpdate)

    @property
    def cursor_cell(self) -> tuple[int, int]:
        """Its line and column."""
        return max(self.currentIndex().row(), 0), max(self.currentIndex().column(), 0)

    @property
    def current_name(self) -> str | None:
        _, place = self.cursor_cell
        return self.table.columns[place].name if place < len(self.table.columns) else None

    def blocks(self) -> list[tuple[range, range]]:
        """The lines and columns of each part of the selection, or else of the current cell."""
        line, place = self.cursor_cell
        return [
            (range(part.top(), part.bottom() + 1), range(part.left(), part.right() + 1))
            for part in selected_ranges(self)
        ] or [(range(line, line + 1), range(place, place + 1))]

    def selected_cells(self) -> list[tuple[Ints, range]]:
        """Row positions and columns, leaving out what is spare."""
        found = [
            (
                self.rows.shown_rows[lines.start : lines.stop],
                range(len(self.table.columns))[places.start : places.stop],
            )
            for lines, places in self.blocks()
        ]
        return [(rows, places) for rows, places in found if len(rows) and places]

    def selected_names(self) -> list[str]:
        names = self.table.names
        return list(
            dict.fromkeys(n for _, places in self.blocks() for n in names[places.start : places.stop])
        )

    def finish_typing(self) -> None:
        """Commit the cell or name being typed. Opening a menu does not, as the focus stays put."""
        if self.name_field.position >= 0:
            self._end_naming(Key.Key_Return)
        elif (field := self.indexWidget(self.currentIndex())) is not None:
            self.commitData(field)
            self.closeEditor(field, self._delegate.EndEditHint.NoHint)

    def close_gap(self) -> None:
        """What is entered far below the data goes right below it, so that no blank rows come between."""
        line, place = self.cursor_cell
        near = min(line, self.table.row_count), min(place, len(self.table.columns))
        if near != (line, place) and not self.bench.session.is_editing:
            self.go_to(*near)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, has_wrapped, self._has_wrapped = event.key(), self._has_wrapped, False
        line, place = self.cursor_cell
        if key in TABS and not event.modifiers() & _CONTROL:
            self._tab(line, place, backwards=key == Key.Key_Backtab)
        elif key in ENTER:
            if not has_wrapped:
                step = -1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
                self.go_to(max(line + step, 0), place if self._tabbed_from is None else self._tabbed_from)
            self._tabbed_from = None
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self.clear_requested.emit()
        elif key in _ARROWS and event.modifiers() & _CONTROL:
            # With Ctrl, Qt would move the cursor and leave the selection behind.
            self._tabbed_from, self._is_leaping = None, True
            super().keyPressEvent(QKeyEvent(event.type(), key, event.modifiers() & ~_CONTROL))
            self._is_leaping = False
        elif key == Key.Key_Space:
            # Never typed over the cell, which would blank it unnoticed.
            if event.modifiers() == _CONTROL:
                self.selectColumn(place)
            elif event.modifiers() == Qt.KeyboardModifier.ShiftModifier:
                self.selectRow(line)
        else:
            if (event.text() and event.text().isprintable()) or key == Key.Key_F2:
                self._delegate.overtyping = key != Key.Key_F2
                self.close_gap()
            elif key != Key.Key_Shift:
                self._tabbed_from = None
            super().keyPressEvent(event)

    def _tab(self, line: int, place: int, backwards: bool) -> None:
        """After the last named column that can be typed in, Tab begins the next row."""
        columns = self.table.columns
        start = place if self._tabbed_from is None else self._tabbed_from
        ahead = next((p for p in range(place + 1, len(columns)) if not columns[p].expression), None)
        if backwards:
            self.go_to(line, max(place - 1, 0))
        elif ahead is not None or place >= len(columns) or (line == 0 and is_unnamed(columns[place])):
            self._tabbed_from = start
            self.go_to(line, place + 1 if ahead is None else ahead)
        else:
            self.go_to(line + 1, start)
            self._tabbed_from, self._has_wrapped = None, True

    def moveCursor(self, action: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """End stops at the last of the data."""
        if self._is_leaping:
            return self.rows.index(*self._leap_from_cursor(action))
        index = super().moveCursor(action, modifiers)
        if action != _Move.MoveEnd:
            return index
        line = max(self.table.row_count - 1, 0) if modifiers & _CONTROL else index.row()
        return self.rows.index(line, max(len(self.table.columns) - 1, 0))

    def _leap_from_cursor(self, action: _Move) -> tuple[int, int]:
        (line, place), columns, shown = self.cursor_cell, self.table.columns, self.rows.shown_rows
        if action in (_Move.MoveUp, _Move.MoveDown):
            held = filled(columns[place], shown) if place < len(columns) else np.zeros(len(shown), bool)
            return _leap(held, line, action == _Move.MoveDown), place
        held = np.array([line < len(shown) and bool(each.text(int(shown[line]))) for each in columns], bool)
        return line, _leap(held, place, action == _Move.MoveRight)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._tabbed_from, self._has_wrapped = None, False
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.indexAt(event.position().toPoint()).isValid():
            self._delegate.overtyping = False
            self.close_gap()
            self.edit(self.currentIndex(), self.EditTrigger.DoubleClicked, event)

    def begin_naming(self, place: int) -> None:
        if self.name_field.position < 0:
            self._tabbed_from = place
        self._make_current(place)
        self.name_field.begin(
            place, self.table.columns[place].name if place < len(self.table.columns) else ""
        )

    def _end_naming(self, key: int) -> None:
        place, text = self.name_field.position, self.name_field.text()
        if key == Key.Key_Paste:
            self._close_name_field()
            self.setFocus()
            self.bench.pane_commands[self]["paste"]()
            return
        if key != Key.Key_Escape and text.strip():
            self.name_typed.emit(place, text)
        is_refused = text.strip() in self.table and self.table.names.index(text.strip()) != place
        if key and key != Key.Key_Escape and is_refused:
            self.name_field.selectAll()
        elif key == Key.Key_Backtab or (key == Key.Key_Tab and text.strip()):
            self.begin_naming(
                max(place - 1, 0) if key == Key.Key_Backtab else min(place + 1, self.rows.columnCount() - 1)
            )
        else:
            start = self._tabbed_from or 0
            self._close_name_field()
            if key:
                self.setFocus()
                self._make_current(start)

    def _close_name_field(self) -> None:
        self.name_field.position, self._tabbed_from = -1, None
        self.name_field.hide()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.name_field.cover_heading()

    def fill_menu(self, menu: QMenu) -> None:
        self.cell_menu_opened.emit(menu)
        super().fill_menu(menu)

    def _show_row_menu(self, at: QPoint) -> None:
        line = self.verticalHeader().logicalIndexAt(at)
        if line >= 0 and not any(line in lines for lines, _ in self.blocks()):
            self.selectRow(line)
        popup(self, self.fill_menu, self.verticalHeader().mapToGlobal(at))

    def _show_heading_menu(self, at: QPoint) -> None:
        if (place := self.horizontalHeader().logicalIndexAt(at)) >= 0:
            if not any(place in places for _, places in self.blocks()):
                self._make_current(place)
            elif place != self.cursor_cell[1]:
                self.selectionModel().setCurrentIndex(
                    self.rows.index(self.cursor_cell[0], place), _Select.NoUpdate
                )
            popup(self, self.heading_menu_opened.emit, self.horizontalHeader().mapToGlobal(at))


def selected_variables(grid: DataGrid, variables: VariableList) -> list[str]:
    """The variables that commands act on: those selected in the grid, or else in the list."""
    listed = [] if grid.selectionModel().hasSelection() else variables.selected_names()
    return listed if grid.current_name in listed else grid.selected_names()
