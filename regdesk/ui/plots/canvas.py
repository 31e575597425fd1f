"""The interactive plot: painted like any figure, with pyqtgraph for zooming and panning."""

from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from regdesk.engine.arrays import Mask
from regdesk.results.plots import Plot, message_plot
from regdesk.ui.plots.figure import paint_data, paint_frame
from regdesk.ui.plots.layout import for_screen, lay_out, zoomed
from regdesk.ui.plots.painting import LayerPainter
from regdesk.ui.plots.parts import Picked, part_at, regions_of
from regdesk.ui.plots.picking import has_rows
from regdesk.ui.plots.ticks import Ticks
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import theme, tinted

_DRAG_START = 4
_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class _Area(pg.ViewBox):  # type: ignore[misc]
    """Keeps the layers as a picture, so that hovering and brushing repaint only what lies on top."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.plot = message_plot("")
        self.panel = lay_out(self.plot, QRectF(0, 0, 100, 100)).panels[0]
        """As it is zoomed, in the coordinates of the whole canvas."""
        self.selection: Mask | None = None
        self.box: QRectF | None = None
        self.stale_message = ""
        self._pictures: dict[bool, tuple[object, QImage]] = {}

    @property
    def ticks(self) -> tuple[Ticks, Ticks]:
        return self.panel.axes.x.ticks, self.panel.axes.y.ticks

    def viewport(self) -> Viewport:
        (left, right), (low, high) = self.viewRange()
        y = (high, low) if self.yInverted() else (low, high)
        return replace(self.panel.view, rect=QRectF(QPointF(), self.size()), x=(left, right), y=y)

    def paint(self, painter: QPainter, *_: object) -> None:
        view = self.viewport()
        if view.rect.isEmpty():
            return
        painter.drawImage(0, 0, self._picture(view, painter.device().devicePixelRatio(), None))
        if self.selection is not None:
            painter.drawImage(0, 0, self._picture(view, painter.device().devicePixelRatio(), self.selection))
        if self.box is not None:
            painter.setPen(QPen(QColor(theme.colours.accent), 1))
            painter.setBrush(tinted(theme.colours.accent, 0.1))
            painter.drawRect(self.box.intersected(view.rect))
        if self.stale_message:
            painter.fillRect(view.rect, tinted(theme.colours.paper, 0.75))
            painter.setPen(theme.colours.text)
            painter.drawText(view.rect, Qt.AlignmentFlag.AlignCenter, self.stale_message)

    def _picture(self, view: Viewport, scale: float, selection: Mask | None) -> QImage:
        # The mask is held so that its id cannot pass to another.
        key = (self.plot, self.panel.face, view, scale, theme.colours, id(selection), [selection])
        on_top = selection is not None
        if on_top not in self._pictures or self._pictures[on_top][0] != key:
            image = QImage((view.rect.size() * scale).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(scale)
            image.fill(0)
            with QPainter(image) as painter:
                painter.translate(-self.panel.view.rect.topLeft())
                if selection is None:
                    paint_data(painter, self.panel, theme.colours, scale)
                else:
                    LayerPainter(painter, self.plot, self.panel.view, theme.colours, scale).paint_selection(
                        selection
                    )
            self._pictures[on_top] = key, image
        return self._pictures[on_top][1]


class _Frame(pg.GraphicsWidget):  # type: ignore[misc]
    """The axes and the legend, over the area."""

    def __init__(self, area: _Area) -> None:
        super().__init__()
        self._area = area
        area.setParentItem(self)
        area.setFlag(QGraphicsItem.GraphicsItemFlag.ItemStacksBehindParent)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setOpacity(0.3 if self._area.stale_message else 1)
        paint_frame(painter, self._area.panel, theme.colours)


class PlotCanvas(pg.GraphicsView):  # type: ignore[misc]
    """Positions in its signals are in the viewport's page coordinates; the flag is Ctrl or Shift."""

    hovered = Signal(QPointF)
    clicked = Signal(QPointF, bool)
    brush_started = Signal(bool)
    brushed = Signal(QRectF)
    menu_requested = Signal()
    double_clicked = Signal(Picked)

    def __init__(self) -> None:
        super().__init__()
        self.area = _Area()
        self._whole = self.area.panel
        self._frame = _Frame(self.area)
        self.setCentralItem(self._frame)
        self._pressed: QPointF | None = None
        self._last = QPointF()
        self._dragging = False
        self.setMinimumSize(120, 90)
        self.area.sigRangeChanged.connect(self._follow_zoom)
        self._frame.geometryChanged.connect(self._refit)
        theme.changed.connect(self._apply_theme)
        self._apply_theme()

    def show_plot(self, plot: Plot) -> None:
        self.area.plot, self.area.stale_message = plot, ""
        self._lay_out()
        self.area.invertY(bool(plot.y.categories))
        self.reset_zoom()

    def show_stale(self, message: str) -> None:
        self.area.stale_message = message
        self._frame.update()

    def _lay_out(self) -> None:
        plot, rect = self.area.plot, QRectF(QPointF(), self._frame.size().expandedTo(self.minimumSize()))
        styling = replace(plot.styling, look=for_screen(plot.styling.look, rect.width()))
        (self._whole,) = lay_out(replace(plot, styling=styling), rect, titled=False).panels

    def _is_zoomed(self) -> bool:
        view, whole = self.area.viewport(), self._whole.view
        return (view.x, view.y) != (whole.x, whole.y)

    def _refit(self) -> None:
        was_zoomed = self._is_zoomed()
        self._lay_out()
        if was_zoomed:
            self._follow_zoom()
        else:
            self.reset_zoom()

    def reset_zoom(self) -> None:
        x, y = sorted(self._whole.view.x), sorted(self._whole.view.y)
        # The last plot's limits, or these on its range, could squeeze a range of another size to nothing.
        self.area.setLimits(minXRange=None, minYRange=None, maxXRange=None, maxYRange=None)
        self.area.setRange(xRange=x, yRange=y, padding=0)
        # Zooming stops before the digits run out, and before the data is lost from sight.
        closest = [max(1e-7 * (high - low), 1e-13 * abs(high)) for low, high in (x, y)]
        self.area.setLimits(
            minXRange=closest[0],
            minYRange=closest[1],
            maxXRange=50 * (x[1] - x[0]),
            maxYRange=50 * (y[1] - y[0]),
        )
        self._follow_zoom()

    def zoom(self, factor: float) -> None:
        self.area.scaleBy((1 / factor, 1 / factor))

    def _apply_theme(self) -> None:
        self.setBackground(theme.colours.paper)

    def _follow_zoom(self, *_: Any) -> None:
        whole, view = self._whole, self.area.viewport()
        ranges = replace(whole.view, x=view.x, y=view.y, y_scale=replace(whole.view.y_scale, marked=None))
        self.area.panel = zoomed(whole, ranges) if self._is_zoomed() else whole
        self.area.setGeometry(self.area.panel.view.rect)
        self._frame.update()

    def _on_page(self, event: QMouseEvent) -> QPointF:
        point: QPointF = self.area.mapFromScene(self.mapToScene(event.position().toPoint()))
        return point

    def viewportEvent(self, event: QEvent) -> bool:
        """When the pointer rests, Qt shows the scene's empty tooltip, which would wipe the row's name."""
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = self._on_page(event)
        self._dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = self._on_page(event)
        if self._pressed is None:
            self.hovered.emit(at)
            return
        brushing = event.buttons() & Qt.MouseButton.LeftButton and has_rows(self.area.plot)
        if not self._dragging and (at - self._pressed).manhattanLength() > _DRAG_START:
            self._dragging = True
            self.brush_started.emit(bool(event.modifiers() & _ADDING))
        if self._dragging and brushing:
            self.area.box = QRectF(self._pressed, at).normalized()
            self.brushed.emit(self.area.box)
        elif self._dragging:
            self._pan(at - self._last)
        self._last = at

    def _pan(self, step: QPointF) -> None:
        view = self.area.viewport()
        (x0, y0), (x1, y1) = view.position_at(QPointF()), view.position_at(step)
        self.area.translateBy(x=x0 - x1, y=y0 - y1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_click = self._pressed is not None and not self._dragging
        self._pressed = self.area.box = None
        self.area.update()
        if was_click and event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit()
        elif was_click:
            self.clicked.emit(self._on_page(event), bool(event.modifiers() & _ADDING))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        panel = self.area.panel
        if event.button() == Qt.MouseButton.LeftButton:
            view = replace(panel.view, regions=regions_of(panel))
            self.double_clicked.emit(
                part_at([(panel.plot, view)], self.mapToScene(event.position().toPoint()))
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _ARROWS.get(Qt.Key(event.key())):
            self._pan(QPointF(*step) * 30)
        elif event.text() in ("+", "=", "-"):
            self.zoom(1 / 1.4 if event.text() == "-" else 1.4)
        elif event.key() == Qt.Key.Key_Home:
            self.reset_zoom()
        else:
            event.ignore()
