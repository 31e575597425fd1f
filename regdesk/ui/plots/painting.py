"""Painting a plot's layers. The docks, the output's pictures and every export all use this."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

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
    Layer,
    Line,
    Plot,
    Points,
    Rule,
    Texts,
)
from regdesk.ui.plots.annotations import paint_names
from regdesk.ui.plots.density import PixelGrid
from regdesk.ui.plots.diagram import paint_arrows, paint_texts
from regdesk.ui.plots.inks import Inks, hatch
from regdesk.ui.plots.lettering import Face, Label
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import Colours, tinted

_MOST_DRAWN_SINGLY = 1200
_MOST_WITH_SYMBOLS = 4000
"""Groups are told apart by their symbols, so these are kept for longer."""
_MOST_STYLED_GROUPS = 72
_FAR = 1e5
_OPACITY = 0.66


class LayerPainter:
    def __init__(
        self,
        painter: QPainter,
        plot: Plot,
        view: Viewport,
        colours: Colours,
        scale: float,
        face: Face | None = None,
    ) -> None:
        """`scale` is device pixels to a unit of the page, for clouds of points painted as pictures."""
        self.painter, self.plot, self.view, self.scale = painter, plot, view, scale
        self.inks = Inks(plot, colours)
        self.colours, self.face = self.inks.colours, face or Face.of(self.inks.look)
        self._rule_labels: list[QRectF] = []

    def paint(self) -> None:
        for layer in self.plot.layers:
            # A symbol on the very edge is drawn whole.
            self._begin(self.face.gap if isinstance(layer, Points) else 0)
            self._layer(layer)
            self.painter.restore()
        self._begin()
        self.painter.setPen(self.colours.text)
        paint_names(self.painter, self.plot, self.view, self.face, self._rule_labels)
        self.painter.setPen(self.colours.faint)
        if self.plot.message:
            area = self.view.rect
            Label(self.face.set(self.plot.message, area.width() - 16), area.center(), (0.5, 0.5)).paint(
                self.painter
            )
        self.painter.restore()

    def _layer(self, layer: Layer) -> None:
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
                for bar in self._bars(layer, layer.heights):
                    self.inks.paint_fill(self.painter, bar, layer.colour, 0.55)
            case Intervals():
                self._intervals(layer)
            case Heat():
                self._heat(layer)
            case Boxes():
                self._boxes(layer)
            case Texts():
                paint_texts(self.painter, layer, self.view, self.face, self.colours)
            case Arrows():
                paint_arrows(self.painter, layer, self.plot, self.view, self.face, self.colours)

    def paint_selection(self, selection: Mask) -> None:
        """Selected points are larger and outlined as well as coloured."""
        self._begin()
        colour = QColor(self.colours.selected)
        for layer in self.plot.layers:
            if not isinstance(layer, Points | Bars) or layer.rows is None:
                continue
            chosen = np.flatnonzero(selection.take(layer.rows, mode="clip"))
            if isinstance(layer, Points):
                self.painter.setPen(QPen(QColor(self.colours.text), 1))
                self.painter.setBrush(colour)
                radius = self._radius(layer.colour) + 1
                for point in self._cloud(layer.x[chosen], layer.y[chosen], colour, 0.85, _MOST_DRAWN_SINGLY):
                    self.painter.drawEllipse(point, radius, radius)
            elif layer.values is not None:
                counts = bar_counts(layer, layer.values[chosen])
                for bar in self._bars(layer, counts * (layer.heights.sum() / len(layer.values))):
                    self.painter.fillRect(bar, colour)
        self.painter.restore()

    def _begin(self, beyond: float = 0) -> None:
        self.painter.save()
        self.painter.setClipRect(self.view.rect + QMarginsF(*[beyond] * 4), Qt.ClipOperation.IntersectClip)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _on_page(self, x: Floats, y: Floats) -> list[QPointF]:
        return _points(self.view.page_x(x), self.view.page_y(y))

    def _in_view(self, x: Floats, y: Floats) -> list[QPointF]:
        seen = self.view.points_in(x, y, self.view.rect + QMarginsF(0.01, 0.01, 0.01, 0.01))
        return self._on_page(x[seen], y[seen])

    def _radius(self, colour: Colour) -> float:
        """Smaller in a small panel."""
        return self.inks.radius(colour) * min(1, max(0.5, self.view.rect.width() / 210))

    def _points(self, layer: Points) -> None:
        x, y, inks = layer.x, layer.y, self.inks
        if layer.groups is not None:
            groups = layer.groups % _MOST_STYLED_GROUPS
            many = (
                len(x) > _MOST_WITH_SYMBOLS
                and len(self.view.points_in(x, y, self.view.rect)) > _MOST_WITH_SYMBOLS
            )
            for group in np.flatnonzero(np.bincount(groups)).tolist():
                members = np.flatnonzero(groups == group)
                self._symbols(x[members], y[members], group, 0 if many else _MOST_WITH_SYMBOLS)
        elif layer.sizes is None or len(x) > _MOST_DRAWN_SINGLY:
            self._symbols(x, y, layer.colour, _MOST_DRAWN_SINGLY)
        if layer.sizes is not None:
            large = _largest(layer.sizes) if len(x) > _MOST_DRAWN_SINGLY else np.arange(len(x))
            large = large[self.view.points_in(x[large], y[large], self.view.rect)]
            radii = np.sqrt(5 + 85 * layer.sizes[large]) * inks.radius(layer.colour) / 3
            for place, radius in zip(self._on_page(x[large], y[large]), radii.tolist(), strict=True):
                inks.paint_symbols(self.painter, [place], layer.colour, radius, _OPACITY)

    def _symbols(self, x: Floats, y: Floats, colour: Colour, most: int) -> None:
        places = self._cloud(x, y, self.inks.colour(colour), 0.4, most)
        self.inks.paint_symbols(self.painter, places, colour, self._radius(colour), _OPACITY)

    def _cloud(self, x: Floats, y: Floats, colour: QColor, faintest: float, most: int) -> list[QPointF]:
        """Paints more than `most` points as a picture. Fewer are returned, to be drawn singly."""
        if len(x) > most:
            grid = PixelGrid(self.view, self.scale)
            counts = grid.counts(grid.cells(x, y))
            if counts.sum() > most:
                self.painter.drawImage(self.view.rect, grid.picture(counts, colour, faintest))
                return []
        return self._in_view(x, y)

    def _line(self, layer: Line) -> None:
        self.painter.setPen(self.inks.line_pen(layer.colour, layer.dashed))
        for across, (down,) in page_runs(self.view, layer.x, layer.y):
            self.painter.drawPolyline(_points(across, down))
        if self.inks.dashes_are_taken and isinstance(layer.colour, int) and not layer.dashed:
            some = slice(None, None, 1 + len(layer.x) // 8)
            places = self._in_view(layer.x[some], layer.y[some])
            self.inks.paint_symbols(self.painter, places, layer.colour, self._radius(layer.colour))

    def _rule(self, layer: Rule) -> None:
        across, down = rule_path(self.view, layer)
        if np.isnan(across).any() or np.isnan(down).any():
            return
        self.painter.setPen(self.inks.line_pen(layer.colour, dashed=layer.colour is Ink.GUIDE))
        path = _points(across, down)
        start, end = path[0], path[-1]
        self.painter.drawPolyline(path)
        self.painter.setPen(self.inks.colour(layer.colour))
        if layer.sets:
            self.painter.setBrush(self.inks.colour(layer.colour))
            middle = (start + end) / 2
            for side in (-1, 1):
                corners = (QPointF(side * 4, -5), QPointF(side * 4, 5), QPointF(side * 10, 0))
                self.painter.drawPolygon(QPolygonF([middle + corner for corner in corners]))
        area, gap = self.view.rect, self.face.gap
        if layer.label and (area + QMarginsF(1, 1, 1, 1)).contains(end):
            text = self.face.set(layer.label, area.width() - 2 * gap)
            width = text.size.width() + gap
            left = end.x() + gap if end.x() + width < area.right() else max(end.x() - width, area.left())
            label = Label(text, QPointF(left, max(end.y() - text.size.height() - 1, area.top())))
            self.painter.fillRect(label.box, tinted(self.colours.paper, 0.7))
            label.paint(self.painter)
            self._rule_labels.append(label.box)

    def _band(self, layer: Band) -> None:
        for across, (lower, upper) in page_runs(self.view, layer.x, layer.low, layer.high):
            edges = _points(across, lower), _points(across, upper)
            if self.plot.styling.extras.bands == "outlined":
                self.painter.setPen(self.inks.pen(layer.colour, 0.5, "dotted"))
                for edge in edges:
                    self.painter.drawPolyline(edge)
            else:
                self.painter.setPen(Qt.PenStyle.NoPen)
                self.painter.setBrush(tinted(self.inks.colour(layer.colour), 0.16))
                self.painter.drawPolygon(QPolygonF(edges[0] + edges[1][::-1]))

    def _bars(self, layer: Bars, heights: Floats) -> list[QRectF]:
        drawn, bars = np.flatnonzero(np.abs(heights) > 0), []
        bases = self._on_page(layer.left[drawn], np.zeros(len(drawn)))
        for base, top in zip(bases, self._on_page(layer.right[drawn], heights[drawn]), strict=True):
            bar = QRectF(base, top).normalized()
            # A bar of one row among a million must still show.
            bar.setTop(min(bar.top(), bar.bottom() - 1.5))
            bars.append(bar.adjusted(0.5, 0, -0.5, 0) if bar.width() > 3 else bar)
        return bars

    def _intervals(self, layer: Intervals) -> None:
        def along(values: Floats, known: Mask) -> list[QPointF]:
            pair = layer.places[known], values[known]
            return self._on_page(*(pair if layer.upright else pair[::-1]))

        drawn, radius = self.plot.styling.extras.error_bars, 1.2 * self._radius(layer.colour)
        self.painter.setPen(self.inks.pen(layer.colour, 0.8))
        bounded = ~np.isnan(layer.low) & ~np.isnan(layer.high) & (drawn != "none")
        cap = QPointF(radius, 0) if layer.upright else QPointF(0, radius)
        for low, high in zip(along(layer.low, bounded), along(layer.high, bounded), strict=True):
            caps = [QLineF(end - cap, end + cap) for end in (low, high) if drawn == "capped"]
            self.painter.drawLines([QLineF(low, high), *caps])
        self.inks.paint_symbols(
            self.painter, along(layer.estimates, np.isfinite(layer.estimates)), layer.colour, radius
        )

    def _boxes(self, layer: Boxes) -> None:
        levels = np.array(
            [layer.low, layer.lower_quartiles, layer.medians, layer.upper_quartiles, layer.high]
        )
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for place, values in zip(layer.places.tolist(), levels.T, strict=True):
            if np.isnan(values).any():
                continue
            left, middle, right = (
                self._on_page(np.full(5, place + side * layer.width / 2), values) for side in (-1, 0, 1)
            )
            box = QRectF(left[1], right[3]).normalized()
            self.inks.paint_fill(self.painter, box, layer.colour, 0.2)
            self.painter.setPen(self.inks.pen(layer.colour, 0.6))
            self.painter.drawRect(box)
            self.painter.drawLines([QLineF(middle[0], middle[1]), QLineF(middle[3], middle[4])])
            self.painter.setPen(self.inks.pen(layer.colour, 1.2))
            self.painter.drawLine(left[2], right[2])

    def _heat(self, layer: Heat) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        lefts = self.view.page_x(np.arange(layer.values.shape[1] + 1) - 0.5).tolist()
        tops = self.view.page_y(np.arange(layer.values.shape[0] + 1) - 0.5).tolist()
        width, height = lefts[1] - lefts[0], tops[1] - tops[0]
        gap = 0.5 if width > 8 else 0
        face = Face(self.face.family, min(self.face.size, width / 3.6, height / 1.2))
        positive, negative = self.inks.colour(Ink.DATA), self.inks.colour(Ink.FIT)
        for i, values in enumerate(np.nan_to_num(layer.values).clip(-1, 1).tolist()):
            for j, value in enumerate(values):
                cell = QRectF(lefts[j], tops[i], width, height).adjusted(gap, gap, -gap, -gap)
                ink = positive if value > 0 or self.inks.look.grey else negative
                self.painter.fillRect(cell, tinted(ink, 0.62 * abs(value)))
                if value < 0 and self.inks.look.grey:
                    hatch(self.painter, cell, QPen(QColor(self.colours.paper), 1), 1)
                if face.size >= 6.5 and (text := layer.texts.get((i, j))):
                    self.painter.setPen(self.colours.text)
                    Label(face.set(text), cell.center(), (0.5, 0.5)).paint(self.painter)


def has_cloud(plot: Plot) -> bool:
    """Whether it has so many points that they are painted as a picture."""
    return any(isinstance(layer, Points) and len(layer.x) > _MOST_WITH_SYMBOLS for layer in plot.layers)


def bar_edges(layer: Bars) -> Floats:
    """Where each bar's values begin, and where the last one's end, allowing for rounding as the bars did."""
    return np.append(layer.left, layer.right[-1]) - 1e-9 * float(layer.right[0] - layer.left[0])


def bar_counts(layer: Bars, values: Floats) -> Floats:
    places = np.searchsorted(bar_edges(layer), values, side="right")
    return np.bincount(places, minlength=len(layer.left) + 2)[1:-1].astype(np.float64)


def _largest(sizes: Floats) -> Ints:
    large = np.flatnonzero(sizes > 0.2)
    return large.take(np.argsort(sizes[large])[-60:])


def _points(across: Floats, down: Floats) -> list[QPointF]:
    return list(map(QPointF, *(np.clip(v, -_FAR, _FAR).tolist() for v in (across, down))))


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
