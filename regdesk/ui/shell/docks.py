"""The panes around the data grid: where they start, and remembering where the user put them."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QDockWidget,
    QMainWindow,
    QTabWidget,
    QWidget,
)

from regdesk.support.records import dataclass
from regdesk.ui.widgets.theme import icon

_Area = Qt.DockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_GAP = 8
_LEFT_WIDTH = 178
_OUTPUT_WIDTH = 630
_FLOATING_PLOT = QSize(680, 500)
_FLOAT_BUTTON, _CLOSE_BUTTON = "qt_dockwidget_floatbutton", "qt_dockwidget_closebutton"


class Place(Enum):
    LEFT = auto()
    RIGHT = auto()
    UNDER_OUTPUT = auto()
    PLOTS = auto()


@dataclass(frozen=True)
class _Entry:
    dock: QDockWidget
    place: Place
    order: int
    shown_at_first: bool


class _Dock(QDockWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt's own buttons are lost in the dark, and it puts them back, with no signal, at each new
        layout.
        """
        for name, picture in ((_FLOAT_BUTTON, icon("pane-float")), (_CLOSE_BUTTON, icon("pane-close"))):
            button = self.findChild(QAbstractButton, name, Qt.FindChildOption.FindDirectChildrenOnly)
            if button and button.icon().cacheKey() != picture.cacheKey():
                button.setIcon(picture)
        super().paintEvent(event)


class Docks(QMainWindow):
    def __init__(self, centre: QWidget) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self._centre = centre
        self.setCentralWidget(centre)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setTabPosition(_Area.RightDockWidgetArea, QTabWidget.TabPosition.North)
        self._entries: list[_Entry] = []
        self._put_away: list[QDockWidget] | None = None

    def add(
        self, name: str, title: str, widget: QWidget, place: Place, order: int, shown: bool = True
    ) -> QDockWidget:
        """`name` identifies it in saved layouts. Docks of the right side, and of the plots, share tabs."""
        dock = _Dock(title, self)
        dock.setObjectName(name)
        dock.setWidget(widget)
        self._entries.append(_Entry(dock, place, order, shown))
        if float_button := dock.findChild(QAbstractButton, _FLOAT_BUTTON):
            float_button.clicked.connect(lambda: self._lift(dock, place))
        self._entries.sort(key=lambda entry: entry.order)
        return dock

    def _lift(self, dock: QDockWidget, place: Place) -> None:
        """Qt floats a dock exactly where it was, which looks as if nothing had happened."""
        if dock.isFloating():
            if place is Place.PLOTS:
                dock.resize(dock.size().expandedTo(_FLOATING_PLOT))
            dock.move(self.mapToGlobal(self.rect().center()) - dock.rect().center())

    def all(self) -> list[QDockWidget]:
        return [entry.dock for entry in self._entries]

    def __getitem__(self, name: str) -> QDockWidget:
        return {dock.objectName(): dock for dock in self.all()}[name]

    def reveal(self, name: str) -> None:
        dock = self[name]
        opening = dock.isHidden()
        dock.show()
        dock.raise_()
        if opening and dock in self._docks_at(Place.UNDER_OUTPUT):
            self.resizeDocks([dock], [self.height() * 45 // 100], _DOWN)

    def put_plots_away(self, away: bool) -> None:
        """Hide the plot docks while there is no model, or show them again."""
        if away and self._put_away is None:
            plots = (e.dock for e in self._entries if e.place is Place.PLOTS and e.shown_at_first)
            self._put_away = [dock for dock in plots if not dock.isHidden()]
            for dock in self._put_away:
                dock.hide()
        elif not away and self._put_away is not None:
            docks, self._put_away = self._put_away, None
            self._show_together(docks)

    def _show_together(self, docks: list[QDockWidget]) -> None:
        """Laid out one at a time, the first tiles would take the room of the rest."""
        if docks and (layout := self.layout()) is not None:
            layout.setEnabled(False)
            for dock in docks:
                dock.show()
            layout.setEnabled(True)
            layout.activate()
            docks[0].raise_()

    def focus_next_pane(self) -> None:
        panes = [self._centre, *(dock for dock in self.all() if not dock.visibleRegion().isEmpty())]
        focused = self.focusWidget()
        here = next(
            (
                i
                for i, pane in enumerate(panes)
                if focused and (pane is focused or pane.isAncestorOf(focused))
            ),
            -1,
        )
        pane = panes[(here + 1) % len(panes)]
        areas = [area for area in pane.findChildren(QAbstractScrollArea) if area.isVisible()]
        (pane if isinstance(pane, QAbstractScrollArea) or not areas else areas[0]).setFocus()

    def _docks_at(self, place: Place) -> list[QDockWidget]:
        return [entry.dock for entry in self._entries if entry.place is place]

    @contextmanager
    def _keeping_sides(self) -> Iterator[None]:
        """Left to itself, Qt makes room for the plots by narrowing the output."""
        sides = (_Area.LeftDockWidgetArea, _Area.RightDockWidgetArea)
        widths = {
            entry.dock: entry.dock.width()
            for entry in self._entries
            if entry.place is not Place.PLOTS
            and self.dockWidgetArea(entry.dock) in sides
            and not (entry.dock.isFloating() or entry.dock.visibleRegion().isEmpty())
        }
        yield
        self.resizeDocks(list(widths), list(widths.values()), _ACROSS)

    def _gather(self, place: Place, area: Qt.DockWidgetArea) -> list[QDockWidget]:
        docks = self._docks_at(place)
        for dock in docks:
            dock.setFloating(False)
            self.removeDockWidget(dock)
        for dock in docks:
            self.addDockWidget(area, dock)
        return docks

    def _tab(self, place: Place, area: Qt.DockWidgetArea) -> None:
        first, *others = self._gather(place, area)
        for dock in others:
            self.tabifyDockWidget(first, dock)
        self._show_defaults(place)
        first.raise_()

    def _show_defaults(self, place: Place) -> list[QDockWidget]:
        entries = [entry for entry in self._entries if entry.place is place]
        for entry in entries:
            entry.dock.setVisible(entry.shown_at_first)
        return [entry.dock for entry in entries if entry.shown_at_first]

    def tab_plots(self) -> None:
        with self._keeping_sides():
            self._tab(Place.PLOTS, _Area.BottomDockWidgetArea)
        self.resizeDocks(self._show_defaults(Place.PLOTS)[:1], [self.height() * 57 // 100], _DOWN)

    def tile_plots(self) -> None:
        with self._keeping_sides():
            self._tile()

    def _tile(self) -> None:
        """In two rows: residuals and leverage have the wider tiles. Hidden docks share the first."""
        docks = self._gather(Place.PLOTS, _Area.BottomDockWidgetArea)
        tiles = self._show_defaults(Place.PLOTS)
        upper, lower = [tiles[0], tiles[-1]], tiles[1:-1]
        self.splitDockWidget(upper[0], lower[0], _DOWN)
        for line in (upper, lower):
            for left, right in itertools.pairwise(line):
                self.splitDockWidget(left, right, _ACROSS)
        for dock in docks:
            if dock not in tiles:
                self.tabifyDockWidget(upper[0], dock)
        self.resizeDocks([upper[0], lower[0]], [self.height() * 41 // 100] * 2, _DOWN)
        centre = self._centre.width()
        for line in (upper, lower):
            self.resizeDocks(line, [centre // len(line) - _GAP] * len(line), _ACROSS)

    def reset(self) -> None:
        self._arrange("")

    def _arrange_as_at_first(self) -> None:
        self._gather(Place.LEFT, _Area.LeftDockWidgetArea)
        left = self._show_defaults(Place.LEFT)
        self._tab(Place.RIGHT, _Area.RightDockWidgetArea)
        self._gather(Place.UNDER_OUTPUT, _Area.RightDockWidgetArea)
        self._show_defaults(Place.UNDER_OUTPUT)
        self.tab_plots()
        right = self._show_defaults(Place.RIGHT)[0]
        self.resizeDocks([left[0], right], [_LEFT_WIDTH, min(_OUTPUT_WIDTH, self.width() // 2)], _ACROSS)
        self.resizeDocks(left, [self.height() * share // 100 for share in (60, 40)], _DOWN)

    def layout_text(self) -> str:
        """Qt's state, then the names of the plots that it takes for closed but are only put away."""
        names = (dock.objectName() for dock in self._put_away or ())
        return " ".join([self.saveState().toBase64().toStdString(), *names])

    def restore_layout(self, text: str) -> None:
        """Falls back on the first layout where the text is empty or damaged."""
        if text != self.layout_text():
            self._arrange(text)

    def _arrange(self, text: str) -> None:
        away, (state, *names) = self._put_away is not None, text.split(" ")
        saved = QByteArray.fromBase64(state.encode())
        # Arranging is slow, but panes that a layout does not name must have some place.
        are_placed = all(self.dockWidgetArea(dock) != _Area.NoDockWidgetArea for dock in self.all())
        if not (state and are_placed and self.restoreState(saved)):
            self._arrange_as_at_first()
            if state:
                self.restoreState(saved)
        self._put_away = [dock for dock in self.all() if dock.objectName() in names]
        self.put_plots_away(False)
        self.put_plots_away(away)
