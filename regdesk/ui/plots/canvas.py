"""The interactive plot. pyqtgraph supplies the axes, zooming and panning; the layers are painted by us."""

import html
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QKeyEvent, QMouseEvent, QPainter, QPen

from regdesk.engine.arrays import Mask
from regdesk.results.plots import Plot, message_plot
from regdesk.ui.plots.figure import paint_grid_lines
from regdesk.ui.plots.painting import LayerPainter, plot_font
from regdesk.ui.plots.picking import has_rows
from regdesk.ui.plots.ticks import Ticks, ticks_for
from regdesk.ui.plots.viewport import Viewport, whole_view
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
        self.whole = whole_view(self.plot, QRectF())
        self.ticks: tuple[Ticks, Ticks] = ([], [])
        self.selection: Mask | None = None
        self.box: QRectF | None = None
        self.stale_message = ""
        self._pictures: dict[bool, tuple[object, QImage]] = {}

    def viewport(self) -> Viewport:
        (left, right), (low, high) = self.viewRange()
        return replace(
            self.whole, rect=self.rect(), x=(left, right), y=(high, low) if self.yInverted() else (low, high)
        )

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
        key = (self.plot, view, scale, theme.colours, id(selection), [selection])
        on_top = selection is not None
        if on_top not in self._pictures or self._pictures[on_top][0] != key:
            image = QImage((view.rect.size() * scale).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(scale)
            image.fill(0)
            with QPainter(image) as painter:
                layers = LayerPainter(painter, view, theme.colours, scale)
                if selection is None:
                    paint_grid_lines(painter, self.plot, view, self.ticks, theme.colours)
                    layers.paint(self.plot)
                else:
                    layers.paint_selection(self.plot, selection)
            self._pictures[on_top] = key, image
        return self._pictures[on_top][1]


class PlotCanvas(pg.GraphicsView):  # type: ignore[misc]
    """Positions in its signals are in the viewport's page coordinates; the flag is Ctrl or Shift."""

    hovered = Signal(QPointF)
    clicked = Signal(QPointF, bool)
    brush_started = Signal(bool)
    brushed = Signal(QRectF)
    menu_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.area = _Area()
        self._axes = pg.AxisItem("bottom", maxTickLength=4), pg.AxisItem("left", maxTickLength=4)
        frame = pg.GraphicsLayout()
        frame.setContentsMargins(2, 4, 12, 2)
        frame.setSpacing(0)
        frame.addItem(self._axes[1], 0, 0)
        frame.addItem(self.area, 0, 1)
        frame.addItem(self._axes[0], 1, 1)
        self.setCentralItem(frame)
        for axis in self._axes:
            axis.linkToView(self.area)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=plot_font(), hideOverlappingLabels=False)
            axis.label.setFont(plot_font(12))
        self._pressed: QPointF | None = None
        self._last = QPointF()
        self._dragging = False
        self.setMinimumSize(120, 90)
        self.area.sigRangeChanged.connect(self._place_ticks)
        self.area.sigResized.connect(self._place_ticks)
        theme.changed.connect(self._apply_theme)
        self._apply_theme()

    def show_plot(self, plot: Plot) -> None:
        self.area.plot, self.area.stale_message = plot, ""
        self.area.invertY(bool(plot.y.categories))
        self._apply_theme()
        self.reset_zoom()

    def reset_zoom(self) -> None:
        self.area.whole = whole_view(self.area.plot, QRectF())
        x, y = sorted(self.area.whole.x), sorted(self.area.whole.y)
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
        self._place_ticks()

    def zoom(self, factor: float) -> None:
        self.area.scaleBy((1 / factor, 1 / factor))

    def _apply_theme(self) -> None:
        colours, plot = theme.colours, self.area.plot
        self.setBackground(colours.paper)
        for item, axis in zip(self._axes, (plot.x, plot.y), strict=True):
            item.setPen(colours.faint)
            item.setTextPen(colours.text)
            item.setLabel(html.escape(axis.label), color=colours.text)
            item.setVisible(not plot.message and not plot.diagram)

    def _place_ticks(self, *_: Any) -> None:
        view, plot, metrics = self.area.viewport(), self.area.plot, QFontMetricsF(plot_font())
        across = ticks_for(plot.x, view.x, view.rect.width(), metrics, upright=False, scale=view.x_scale)
        up = ticks_for(plot.y, view.y, view.rect.height(), metrics, upright=True, scale=view.y_scale)
        self.area.ticks = ([], []) if plot.message or plot.diagram else (across, up)
        each = view.rect.width() / len(across) - 3 if across and plot.x.categories else 150
        for item, ticks, room in zip(self._axes, (across, up), (each, 130), strict=True):
            item.setTicks(
                [[(at, metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)) for at, text in ticks]]
            )
        widest = min(max((metrics.horizontalAdvance(text) for _, text in up), default=0), 130)
        self._axes[1].setWidth(max(widest, 22) + (32 if plot.y.label else 12))
        self._axes[0].setHeight(42 if plot.x.label else 24)
        self.area.update()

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
        self.reset_zoom()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _ARROWS.get(Qt.Key(event.key())):
            self._pan(QPointF(*step) * 30)
        elif event.text() in ("+", "=", "-"):
            self.zoom(1 / 1.4 if event.text() == "-" else 1.4)
        elif event.key() == Qt.Key.Key_Home:
            self.reset_zoom()
        else:
            event.ignore()
