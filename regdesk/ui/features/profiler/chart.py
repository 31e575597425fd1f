"""One predictor's curve, which is also the slider for its value."""

import math
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from regdesk.analyses.marginal.margin_plots import number_axis
from regdesk.analyses.predicting.profile import Curve, number_span
from regdesk.engine.arrays import Floats
from regdesk.models.predictors import Predictor
from regdesk.results.plots import Axis, Band, Ink, Intervals, Layer, Line, Plot
from regdesk.ui.plots.axes import paint_grid_lines
from regdesk.ui.plots.lettering import plot_font
from regdesk.ui.plots.painting import LayerPainter
from regdesk.ui.plots.ticks import Ticks, ticks_for
from regdesk.ui.plots.viewport import Range, Viewport
from regdesk.ui.widgets.theme import theme, tinted

_Key = Qt.Key
_ARROWS = {_Key.Key_Left: -1, _Key.Key_Down: -1, _Key.Key_Right: 1, _Key.Key_Up: 1}
_LINE = 16
_DENSITY_HEIGHT = 14
_FEWEST_PIXELS_FOR_A_NAME = 24


class ProfileChart(QWidget):
    """Draws the last curve that it was given, and its handle at the latest value."""

    moved = Signal(float)

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        self.predictor, self.value = predictor, predictor.typical
        self.curve: Curve | None = None
        self.prediction = math.nan
        self.y_range: Range = (0.0, 1.0)
        self.shows_chance = False
        self._dragged_span: Range | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def _place_of(self, value: float) -> float:
        """Levels stand at 0, 1, 2..."""
        predictor = self.predictor
        return float(np.searchsorted(predictor.levels, value)) if predictor.is_categorical else value

    def _span(self) -> Range:
        if self.predictor.is_categorical:
            return -0.5, len(self.predictor.levels) - 0.5
        # The axis must hold still under the pointer.
        return self._dragged_span or number_span(self.predictor, self.value)

    def _y_ticks(self) -> Ticks:
        room, metrics = self.height() - _LINE, QFontMetricsF(plot_font())
        ticks = ticks_for(Axis(), self.y_range, room, metrics, upright=True)
        if self.shows_chance:
            return [(value, f"{100 * value:.6g}%") for value, _ in ticks if 0 <= value <= 1]
        return ticks

    def view(self) -> Viewport:
        metrics = QFontMetricsF(plot_font())
        beside = max((metrics.horizontalAdvance(text) for _, text in self._y_ticks()), default=0) + 6
        area = QRectF(self.rect()).adjusted(min(beside, self.width() / 3), 3, -3, -_LINE - 1)
        return Viewport(area, self._span(), self.y_range)

    def _fine_step(self) -> float:
        """A power of ten, so that dragging gives values that are easy to read."""
        low, high = number_span(self.predictor, self.predictor.typical)
        return 10.0 ** math.floor(math.log10((high - low) / 100))

    def _move_to(self, place: float) -> None:
        low, high = self._span()
        if self.predictor.is_categorical:
            self.moved.emit(self.predictor.levels[round(min(max(place, 0), high - 0.5))])
            return
        step = self._fine_step()
        steps = min(max(round(place / step), math.ceil(low / step)), math.floor(high / step))
        self.moved.emit(float(f"{steps * step:.15g}"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._dragged_span = self._span()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_span:
            self._move_to(self.view().data_at(event.position())[0])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_span = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        predictor, key = self.predictor, _Key(event.key())
        if key in (_Key.Key_Home, _Key.Key_End):
            self.moved.emit(predictor.low if key == _Key.Key_Home else predictor.high)
        elif key in _ARROWS:
            step = 1.0
            if not predictor.is_categorical:
                step = self._fine_step()
                if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                    step *= 10 if predictor.high - predictor.low > 200 * step else 5
            self._move_to(self._place_of(self.value) + _ARROWS[key] * step)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        view, colours = self.view(), theme.colours
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.3)
            painter.fillRect(view.rect, QColor(colours.paper))
            painter.setFont(plot_font())
            ticks = self._x_ticks(view), self._y_ticks()
            plot = Plot("", Axis(), Axis(), tuple(self._layers()))
            paint_grid_lines(painter, plot, view, ticks, colours)
            self._paint_support(painter, view)
            LayerPainter(painter, plot, view, colours, self.devicePixelRatio()).paint()
            self._paint_axes(painter, view, *ticks)
            self._paint_handle(painter, view)

    def _places(self, curve: Curve) -> Floats:
        return np.arange(float(len(curve.x))) if self.predictor.is_categorical else curve.x

    def _layers(self) -> Iterator[Layer]:
        if self.curve is None:
            return
        x, (fit, *ends) = self._places(self.curve), self.curve.lines
        if self.predictor.is_categorical:
            for index, place in enumerate(x.tolist() if ends[2:] else ()):
                box = np.array([place - 0.22, place + 0.22])
                yield Band(box, np.full(2, ends[2][index]), np.full(2, ends[3][index]), Ink.GUIDE)
            yield Intervals(x, fit, ends[0], ends[1], upright=True)
        else:
            if ends[2:]:
                yield Band(x, ends[2], ends[3], Ink.GUIDE)
            yield from [Band(x, ends[0], ends[1], Ink.DATA)] * 2
            yield Line(x, fit, Ink.DATA)

    def _x_ticks(self, view: Viewport) -> Ticks:
        predictor, width = self.predictor, view.rect.width()
        if not predictor.is_categorical:
            # A full-sized plot's spacing would often leave a single tick here.
            metrics = QFontMetricsF(plot_font())
            ticks = ticks_for(number_axis(predictor), view.x, 1.3 * width, metrics, upright=False)
            return ticks[:: 1 + (sum(metrics.horizontalAdvance(text) + 8 for _, text in ticks) > width)]
        if width < _FEWEST_PIXELS_FOR_A_NAME * len(predictor.levels):
            return []
        return [(place, predictor.text(level)) for place, level in enumerate(predictor.levels.tolist())]

    def _paint_support(self, painter: QPainter, view: Viewport) -> None:
        """Hatching where the data run out, and along the bottom where they lie."""
        if (curve := self.curve) is None:
            return
        area, faint, x = view.rect, theme.colours.faint, view.page_x(self._places(curve))
        edges = np.concatenate([[area.left()], (x[1:] + x[:-1]) / 2, [area.right()]])
        hatching = QBrush(tinted(faint, 0.4), Qt.BrushStyle.BDiagPattern)
        changes = np.flatnonzero(np.diff(curve.beyond, prepend=False, append=False))
        for left, right in edges[changes].reshape(-1, 2).tolist():
            painter.fillRect(QRectF(left, area.top(), right - left, area.height()) & area, hatching)
        bins = view.page_x(
            np.linspace(self.predictor.low, self.predictor.high, len(curve.density) + 1)
        ).tolist()
        for index, height in enumerate(np.ceil(_DENSITY_HEIGHT * curve.density).tolist()):
            bar = QRectF(bins[index], area.bottom() - height, bins[index + 1] - bins[index], height)
            painter.fillRect(bar, tinted(faint, 0.5))

    def _paint_axes(self, painter: QPainter, view: Viewport, across: Ticks, up: Ticks) -> None:
        area, colours, align = view.rect, theme.colours, Qt.AlignmentFlag
        painter.setPen(
            QPen(QColor(colours.accent), 2) if self.hasFocus() else QPen(tinted(colours.faint, 0.7))
        )
        painter.drawRect(area)
        painter.setPen(colours.text)
        room = area.width() / max(len(across), 1) - 2 if self.predictor.is_categorical else area.width()
        for value, text in across:
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room))
            width = painter.fontMetrics().horizontalAdvance(shown) + 2
            left = min(view.page_x(float(value)) - width / 2, self.width() - width)
            painter.drawText(QRectF(left, area.bottom() + 1, width, _LINE), align.AlignCenter, shown)
        for value, text in up:
            top = max(view.page_y(float(value)) - _LINE / 2, -2)
            painter.drawText(
                QRectF(0, top, area.left() - 4, _LINE), align.AlignRight | align.AlignVCenter, text
            )

    def _paint_handle(self, painter: QPainter, view: Viewport) -> None:
        area, ink = view.rect, QColor(theme.colours.fit)
        x, y = view.page_x(self._place_of(self.value)), view.page_y(self.prediction)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(ink, 2))
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        if area.top() <= y <= area.bottom():
            painter.setBrush(QColor(theme.colours.paper))
            painter.drawEllipse(QPointF(x, y), 5, 5)
