"""Tables of data rows: sorted by a permutation, numbered as the data is, and showing the selection.

Nothing here takes time for each row in Python, so a million rows cost what a screenful does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QPoint,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QWidget

from regdesk.engine.arrays import Ints
from regdesk.ui.shell.commands import SELECTION_MENU
from regdesk.ui.shell.session import Session
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import one_time_menu
from regdesk.ui.widgets.item_views import (
    ALIGN_NUMBER,
    ALIGNMENT,
    BACKGROUND,
    DISPLAY,
    ROOT,
    Index,
    selected_ranges,
)
from regdesk.ui.widgets.theme import theme

_HORIZONTAL = Qt.Orientation.Horizontal


def popup(parent: QWidget, fill: Callable[[QMenu], object], at: QPoint) -> None:
    menu = one_time_menu(parent)
    fill(menu)
    menu.popup(at)


class LinkedRowsModel(QAbstractTableModel):
    """A subclass gives `cell`, `heading` and `sorted_order`. A line is an index into its own columns."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.set_rows(np.empty(0, dtype=np.intp), 0)

    def set_rows(self, rows: Ints, column_count: int, order: Ints | None = None) -> None:
        """Call during a reset. `rows` gives each line's position in the data."""
        self.session.tasks.drop(self)
        self._rows, self._column_count, self.order = rows, column_count, order
        self.shown_rows = rows if order is None else rows[order]
        """The position in the data of each row of the view."""

    def cell(self, line: int, column: int, role: int) -> Any:
        raise NotImplementedError

    def heading(self, column: int, role: int) -> Any:
        raise NotImplementedError

    def sorted_order(self, column: int, descending: bool) -> Ints:
        """Runs off the GUI thread."""
        raise NotImplementedError

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._column_count

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        row = index.row()
        if row < 0:
            return None
        selection = self.session.selection
        if role == BACKGROUND and selection is not None and selection.take(self.shown_rows[row], mode="clip"):
            return QColor(theme.colours.selected_row)
        return self.cell(row if self.order is None else int(self.order[row]), index.column(), role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == _HORIZONTAL:
            return self.heading(section, role) if 0 <= section < self._column_count else None
        if role == DISPLAY and 0 <= section < len(self._rows):
            return str(self.shown_rows[section] + 1)
        return ALIGN_NUMBER if role == ALIGNMENT else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """A negative column restores the data's own order."""
        descending = order == Qt.SortOrder.DescendingOrder
        if 0 <= column < self._column_count:
            self.session.tasks.start(
                self, "Sorting", lambda: self.sorted_order(column, descending), self._reorder, patience=0.05
            )
        else:
            self._reorder(None)

    def _reorder(self, order: Ints | None) -> None:
        self.set_rows(self._rows, self._column_count, order)
        self.announce_contents()

    def announce_contents(self) -> None:
        """Cheaper than a reset, which makes the headers rebuild a section for every row."""
        if rows := self.rowCount():
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, max(self.columnCount() - 1, 0)))


class _Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, view: QTableView) -> None:
        super().__init__(orientation, view)
        self.setSectionsClickable(True)
        self.setHighlightSections(True)

    def sizeHint(self) -> QSize:
        """Qt's own asks the model about 200 sections after every edit, which stalls a wide table."""
        return self.sectionSizeFromContents(0) if self.count() else QSize(0, 0)


class LinkedRowsView(QTableView):
    def __init__(self, bench: Workbench, rows: LinkedRowsModel, name: str) -> None:
        super().__init__(wordWrap=False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.bench, self._model = bench, rows
        self._following = False
        self.setAccessibleName(name)
        self.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_Header(Qt.Orientation.Vertical, self))
        self.setModel(rows)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that shares the view's selection asks about every row each time it is painted.
            header.setSelectionModel(QItemSelectionModel(rows, header))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(10)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.horizontalHeader().sortIndicatorChanged.connect(self.drop_own_selection)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        rows.headerDataChanged.connect(self.verticalHeader().viewport().update)
        rows.modelReset.connect(self.fit_row_numbers)
        bench.session.selection_changed.connect(self._follow_selection)

    def fit_row_numbers(self) -> None:
        digits = len(str(self.bench.session.table.row_count))
        width = self.fontMetrics().horizontalAdvance("0" * max(digits, 2)) + 14
        self.verticalHeader().setFixedWidth(width + self.room_for_row_labels())
        self.updateGeometries()

    def room_for_row_labels(self) -> int:
        return 0

    def _share_selection(self) -> None:
        if not self._following:
            shown = self._model.shown_rows
            pieces = [shown[part.top() : part.bottom() + 1] for part in selected_ranges(self)]
            self.bench.session.select(np.concatenate(pieces) if pieces else None, self)

    def drop_own_selection(self) -> None:
        """The shared one stays, and is painted from its mask."""
        self._following = True
        self.clearSelection()
        self._following = False
        self.viewport().update()

    def _follow_selection(self, origin: object) -> None:
        if origin is self:
            self.viewport().update()
            return
        self.drop_own_selection()
        selection, shown = self.bench.session.selection, self._model.shown_rows
        if selection is None or not len(shown) or not self.isVisible():
            return
        top, bar = max(self.rowAt(0), 0), self.verticalScrollBar()
        if not selection.take(shown[top : top + bar.pageStep()], mode="clip").any():
            chosen = selection.take(shown, mode="clip")
            if chosen.any():
                bar.setValue(int(chosen.argmax()) - bar.pageStep() // 2)

    def fill_menu(self, menu: QMenu) -> None:
        menu.addActions(self.bench.commands.menu(SELECTION_MENU).actions())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        popup(self, self.fill_menu, event.globalPos())
