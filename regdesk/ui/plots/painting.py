"""Painting a plot's layers. The docks, the output's pictures and every export all use this."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.results.plots import (
    Arrows,
    Band,
    Bars,
    Boxes,
    Colour,
    Heat,
    Ink,
    Intervals,
    Line,
    Plot,
    Points,
    Rule,
    Texts,
)
from regdesk.ui.plots.annotations import paint_legend, paint_names
from regdesk.ui.plots.density import PixelGrid
from regdesk.ui.plots.diagram import paint_arrows, paint_texts
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import Colours, tinted

_MOST_DRAWN_SINGLY = 1200
_FAR = 1e5
_CENTRE = Qt.AlignmentFlag.AlignCenter


def plot_font(pixels: int = 11, bold: bool = False) -> QFont:
    """Sized in pixels, so that text scales with the painter on any device."""
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


@dataclass(frozen=True)
class LayerPainter:
    painter: QPainter
    view: Viewport
    colours: Colours
    scale: float
    """Device pixels to a unit of the page, for clouds of points painted as pictures."""

    def paint(self, plot: Plot) -> None:
        self._begin()
        for layer in plot.layers:
            match layer:
                case Points():
                    self._points(layer)
                case Line():
                    self._line(layer)
                case Rule():
                    self._rule(layer)
                case Band():
                    self._band(layer)
                case Bars():
                    self._bars(layer, layer.heights, tinted(self._ink(layer.colour), 0.55))
                case Intervals():
                    self._intervals(layer)
                case Heat():
                    self._heat(layer)
                case Boxes():
                    self._boxes(layer)
                case Texts():
                    paint_texts(self.painter, layer, self.view, *self._text_and_paper)
                case Arrows():
                    paint_arrows(self.painter, layer, plot, self.view, *self._text_and_paper)
        self._breaks()
        self.painter.setFont(plot_font())
        self.painter.setPen(self.colours.text)
        paint_names(self.painter, plot, self.view)
        if plot.legend or plot.caption:
            paint_legend(self.painter, plot, self.view, tinted(self.colours.paper, 0.75), self._ink)
        self.painter.setPen(self.colours.faint)
        self.painter.drawText(
            self.view.rect.adjusted(12, 0, -12, 0), _CENTRE | Qt.TextFlag.TextWordWrap, plot.message
        )
        self.painter.restore()

    def paint_selection(self, plot: Plot, selection: Mask) -> None:
        """Selected points are larger and outlined as well as coloured."""
        self._begin()
        colour = QColor(self.colours.selected)
        for layer in plot.layers:
            if not isinstance(layer, Points | Bars) or layer.rows is None:
                continue
            chosen = np.flatnonzero(selection.take(layer.rows, mode="clip"))
            if isinstance(layer, Points):
                self._cloud(layer.x[chosen], layer.y[chosen], colour, outlined=True)
            elif layer.values is not None:
                counts = bar_counts(layer, layer.values[chosen])
                self._bars(layer, counts * (layer.heights.sum() / len(layer.values)), colour)
        self.painter.restore()

    @property
    def _text_and_paper(self) -> tuple[QColor, QColor]:
        return QColor(self.colours.text), QColor(self.colours.paper)

    def _breaks(self) -> None:
        view = self.view
        self.painter.setPen(self.colours.text)
        for at in (
            QPointF(view.across(view.x_scale.gap), view.rect.bottom()),
            QPointF(view.rect.left(), view.down(view.y_scale.gap)),
        ):
            if view.rect.contains(at):
                for shift in (QPointF(-2, -2), QPointF(2, 2)):
                    self.painter.drawLine(at + shift + QPointF(-5, 5), at + shift + QPointF(5, -5))

    def _boxes(self, layer: Boxes) -> None:
        self._stroke(layer.colour, 1.3)
        self.painter.setBrush(tinted(self._ink(layer.colour), 0.2))
        levels = np.array(
            [layer.low, layer.lower_quartiles, layer.medians, layer.upper_quartiles, layer.high]
        )
        for place, values in zip(layer.places.tolist(), levels.T, strict=True):
            if np.isnan(values).any():
                continue
            left, middle, right = (
                self._on_page(np.full(5, place + side * layer.width / 2), values) for side in (-1, 0, 1)
            )
            self.painter.drawRect(QRectF(left[1], right[3]).normalized())
            self.painter.drawLines(
                [QLineF(left[2], right[2]), QLineF(middle[0], middle[1]), QLineF(middle[3], middle[4])]
            )

    def _begin(self) -> None:
        self.painter.save()
        self.painter.setClipRect(self.view.rect, Qt.ClipOperation.IntersectClip)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.painter.setFont(plot_font())

    def _ink(self, colour: Colour) -> QColor:
        colours = self.colours
        if isinstance(colour, Ink):
            roles = {
                Ink.DATA: colours.accent,
                Ink.FIT: colours.fit,
                Ink.GUIDE: colours.faint,
                Ink.ALERT: colours.alert,
            }
            return QColor(roles[colour])
        return QColor(colours.groups[colour % len(colours.groups)])

    def _on_page(self, x: Floats, y: Floats) -> list[QPointF]:
        across, down = (np.clip(v, -_FAR, _FAR).tolist() for v in (self.view.page_x(x), self.view.page_y(y)))
        return [QPointF(a, d) for a, d in zip(across, down, strict=True)]

    def _points(self, layer: Points) -> None:
        dense = len(layer.x) > _MOST_DRAWN_SINGLY
        if layer.groups is not None:
            shades = layer.groups % len(self.colours.groups)
            for shade in np.flatnonzero(np.bincount(shades)).tolist():
                members = np.flatnonzero(shades == shade)
                self._cloud(layer.x[members], layer.y[members], self._ink(shade), dense=dense)
        elif dense or layer.sizes is None:
            self._cloud(layer.x, layer.y, self._ink(layer.colour))
        if layer.sizes is not None:
            large = _largest(layer.sizes) if dense else np.arange(len(layer.x))
            self._discs(
                layer.x[large], layer.y[large], np.sqrt(5 + 85 * layer.sizes[large]), self._ink(layer.colour)
            )

    def _cloud(
        self, x: Floats, y: Floats, colour: QColor, outlined: bool = False, dense: bool = False
    ) -> None:
        if dense or len(x) > _MOST_DRAWN_SINGLY:
            grid = PixelGrid(self.view, self.scale)
            counts = grid.counts(grid.cells(x, y))
            if dense or counts.sum() > _MOST_DRAWN_SINGLY:
                self.painter.drawImage(
                    self.view.rect, grid.picture(counts, colour, 0.85 if outlined else 0.4)
                )
                return
            in_view = self.view.points_in(x, y, self.view.rect)
            x, y = x[in_view], y[in_view]
        radius = min(3.0, max(1.5, self.view.rect.width() / 70)) + outlined
        self._discs(x, y, np.full(len(x), radius), colour, outlined)

    def _discs(self, x: Floats, y: Floats, radii: Floats, colour: QColor, outlined: bool = False) -> None:
        known = np.isfinite(x) & np.isfinite(y)
        self.painter.setPen(QPen(QColor(self.colours.text), 1) if outlined else Qt.PenStyle.NoPen)
        self.painter.setBrush(colour if outlined else tinted(colour, 0.62))
        for point, radius in zip(self._on_page(x[known], y[known]), radii[known].tolist(), strict=True):
            self.painter.drawEllipse(point, radius, radius)

    def _stroke(self, colour: Colour, width: float, dashed: bool = False) -> None:
        self.painter.setPen(
            QPen(self._ink(colour), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        )

    def _line(self, layer: Line) -> None:
        self._stroke(layer.colour, 1.3 if layer.dashed else 2, layer.dashed)
        for across, (down,) in page_runs(self.view, layer.x, layer.y):
            self.painter.drawPolyline(_polygon(across, down))

    def _rule(self, layer: Rule) -> None:
        across, down = rule_path(self.view, layer)
        if np.isnan(across + down).any():
            return
        is_guide = layer.colour is Ink.GUIDE
        self._stroke(layer.colour, 1 if is_guide else 1.8, is_guide)
        path = _polygon(across, down)
        start, end = path.first(), path.last()
        self.painter.drawPolyline(path)
        if layer.sets:
            self.painter.setBrush(self._ink(layer.colour))
            middle = (start + end) / 2
            for side in (-1, 1):
                corners = (QPointF(side * 4, -5), QPointF(side * 4, 5), QPointF(side * 10, 0))
                self.painter.drawPolygon(QPolygonF([middle + corner for corner in corners]))
        width = QFontMetricsF(self.painter.font()).horizontalAdvance(layer.label) + 4
        left = end.x() + 4 if end.x() + width < self.view.rect.right() else end.x() - width
        self.painter.drawText(QPointF(left, max(end.y() - 4, self.view.rect.top() + 12)), layer.label)

    def _band(self, layer: Band) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(tinted(self._ink(layer.colour), 0.16))
        for across, (lower, upper) in page_runs(self.view, layer.x, layer.low, layer.high):
            self.painter.drawPolygon(_polygon(np.append(across, across[::-1]), np.append(lower, upper[::-1])))

    def _bars(self, layer: Bars, heights: Floats, colour: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(colour)
        drawn = np.flatnonzero(np.abs(heights) > 0)
        bases = self._on_page(layer.left[drawn], np.zeros(len(drawn)))
        for base, top in zip(bases, self._on_page(layer.right[drawn], heights[drawn]), strict=True):
            bar = QRectF(base, top).normalized()
            # A bar of one row among a million must still show.
            bar.setTop(min(bar.top(), bar.bottom() - 1.5))
            self.painter.drawRect(bar.adjusted(0.5, 0, -0.5, 0) if bar.width() > 3 else bar)

    def _intervals(self, layer: Intervals) -> None:
        def along(values: Floats, known: Mask) -> list[QPointF]:
            pair = layer.places[known], values[known]
            return self._on_page(*(pair if layer.upright else pair[::-1]))

        self._stroke(layer.colour, 1.8)
        bounded = ~np.isnan(layer.low + layer.high)
        for low, high in zip(along(layer.low, bounded), along(layer.high, bounded), strict=True):
            self.painter.drawLine(QLineF(low, high))
        self.painter.setBrush(self._ink(layer.colour))
        for point in along(layer.estimates, np.isfinite(layer.estimates)):
            self.painter.drawEllipse(point, 3, 3)

    def _heat(self, layer: Heat) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        lefts = self.view.page_x(np.arange(layer.values.shape[1] + 1) - 0.5).tolist()
        tops = self.view.page_y(np.arange(layer.values.shape[0] + 1) - 0.5).tolist()
        width, height = lefts[1] - lefts[0], tops[1] - tops[0]
        gap = 0.5 if width > 8 else 0
        self.painter.setFont(plot_font(11 if width > 52 else 9))
        self.painter.setPen(self.colours.text)
        positive, negative = self._ink(Ink.DATA), self._ink(Ink.FIT)
        for i, values in enumerate(np.nan_to_num(layer.values).clip(-1, 1).tolist()):
            for j, value in enumerate(values):
                cell = QRectF(lefts[j], tops[i], width, height).adjusted(gap, gap, -gap, -gap)
                self.painter.fillRect(cell, tinted(positive if value > 0 else negative, 0.62 * abs(value)))
                if width > 30 and height > 10:
                    self.painter.drawText(cell, _CENTRE, layer.texts.get((i, j), ""))


def bar_edges(layer: Bars) -> Floats:
    """Where each bar's values begin, and where the last one's end, allowing for rounding as the bars did."""
    return np.append(layer.left, layer.right[-1]) - 1e-9 * float(layer.right[0] - layer.left[0])


def bar_counts(layer: Bars, values: Floats) -> Floats:
    places = np.searchsorted(bar_edges(layer), values, side="right")
    return np.bincount(places, minlength=len(layer.left) + 2)[1:-1].astype(np.float64)


def _largest(sizes: Floats) -> Ints:
    large = np.flatnonzero(sizes > 0.2)
    return large.take(np.argsort(sizes[large])[-60:])


def _polygon(across: Floats, down: Floats) -> QPolygonF:
    return QPolygonF(list(map(QPointF, *(np.clip(v, -_FAR, _FAR).tolist() for v in (across, down)))))


def rule_path(view: Viewport, layer: Rule) -> tuple[Floats, Floats]:
    """On the page. A sloping line bends on a logarithmic axis."""
    if math.isinf(layer.slope):
        return view.page_x(np.full(2, layer.x)), view.down(np.array(view.y))
    bends = layer.slope != 0 and (view.x_scale.logarithmic or view.y_scale.logarithmic)
    positions = np.linspace(*view.x, 200 if bends else 2)
    x = np.array([view.x_scale.value(position) for position in positions.tolist()])
    return view.across(positions), view.page_y(layer.y + layer.slope * (x - layer.x))


def page_runs(view: Viewport, x: Floats, *heights: Floats) -> list[tuple[Floats, list[Floats]]]:
    """The unbroken stretches of a line or band, on the page. None crosses the break in an axis."""
    scale = view.x_scale
    known = x + sum(heights)
    runs = []
    if scale.logarithmic:
        for index in np.flatnonzero((x == 0) & np.isfinite(known + scale.zero))[:1]:
            stroke = view.across(scale.zero + np.array([-0.6, 0.6]) * (scale.gap - scale.zero))
            runs.append((stroke, [view.page_y(each[[index, index]]) for each in heights]))
        known = np.where(x > 0, known, np.nan)
    return runs + [
        (view.page_x(x[run]), [view.page_y(each[run]) for each in heights]) for run in _unbroken_runs(known)
    ]


def _unbroken_runs(values: Floats) -> list[Ints]:
    known = np.flatnonzero(np.isfinite(values))
    return [run for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(run) > 1]
