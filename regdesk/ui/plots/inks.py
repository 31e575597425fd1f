"""The colour, symbol and line of each series. Groups differ in all three, so that colour is never needed."""

from dataclasses import replace
from functools import cache
from typing import get_args

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from regdesk.results.figure_style import Dash, FigureLook, SeriesStyle, Symbol
from regdesk.results.plots import Colour, Ink, Line, Plot
from regdesk.ui.plots.lettering import UNITS_PER_POINT
from regdesk.ui.widgets.theme import DARK, Colours, tinted

SYMBOLS: tuple[Symbol, ...] = get_args(Symbol)
DASHES: dict[Dash, list[float]] = {
    "solid": [],
    "dashed": [4, 2],
    "dotted": [1, 1.5],
    "dash-dot": [5, 1.5, 1, 1.5],
    "long dash": [9, 2.5],
    "dash-dot-dot": [5, 1.5, 1, 1.5, 1, 1.5],
    "short dash": [2, 3],
}
_CORNERS = {
    "triangle": ((0, -1.3), (1.2, 0.8), (-1.2, 0.8)),
    "square": ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    "diamond": ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)),
}
_HATCHES = ((), (45,), (-45,), (45, -45), (0,), (90,), (0, 90))
_UNSTYLED = SeriesStyle()


def colours_for(look: FigureLook, colours: Colours) -> Colours:
    return _greyed(colours) if look.grey else colours


@cache
def _greyed(colours: Colours) -> Colours:
    def grey(level: int) -> str:
        return "#" + f"{255 - level if colours is DARK else level:02x}" * 3

    black, dark, middle = grey(0), grey(70), grey(120)
    return replace(
        colours, text=black, faint=middle, line=grey(215), accent=dark, fit=black, alert=black,
        groups=(black, middle, dark, grey(150)),
    )  # fmt: skip


class Inks:
    def __init__(self, plot: Plot, colours: Colours) -> None:
        self._plot, self.look = plot, plot.styling.look
        self.colours = colours_for(self.look, colours)
        lines = {(each.colour, each.dashed) for each in plot.layers if isinstance(each, Line)}
        self.dashes_are_taken = any(
            {(group, True), (group, False)} <= lines for group in range(len(plot.legend))
        )
        """Dashes already mean something else, so the groups' lines carry symbols instead."""

    def _own(self, colour: Colour) -> SeriesStyle:
        return self._plot.styling.series.get(colour, _UNSTYLED)

    def _group(self, colour: Colour) -> int:
        return colour if isinstance(colour, int) and self._plot.legend else 0

    def colour(self, colour: Colour) -> QColor:
        colours = self.colours
        if own := self._own(colour).colour:
            chosen = QColor(own)
            return QColor(*[round(255 * _luma(chosen))] * 3) if self.look.grey else chosen
        if isinstance(colour, int):
            return QColor(colours.groups[colour % len(colours.groups)])
        roles = {
            Ink.DATA: colours.accent,
            Ink.FIT: colours.fit,
            Ink.GUIDE: colours.faint,
            Ink.ALERT: colours.alert,
        }
        return QColor(roles[colour])

    def symbol(self, colour: Colour) -> Symbol:
        usual = (
            "cross" if colour is Ink.ALERT and self.look.grey else SYMBOLS[self._group(colour) % len(SYMBOLS)]
        )
        return self._own(colour).symbol or usual

    def radius(self, colour: Colour) -> float:
        return (self._own(colour).symbol_size or self.look.symbol_size) * UNITS_PER_POINT / 2

    def dash(self, colour: Colour) -> Dash:
        usual = "solid" if self.dashes_are_taken else list(DASHES)[self._group(colour) % len(DASHES)]
        return self._own(colour).dash or usual

    def pen(self, colour: Colour, weight: float = 1, dash: Dash = "solid") -> QPen:
        """`weight` is a share of the usual width of a line."""
        own = self._own(colour).line_width
        width = (
            own if own and colour is Ink.GUIDE else weight * (own or self.look.line_width)
        ) * UNITS_PER_POINT
        pen = QPen(self.colour(colour), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin)
        if DASHES[dash]:
            pen.setDashPattern(DASHES[dash])
        return pen

    def line_pen(self, colour: Colour, dashed: bool = False) -> QPen:
        """A dashed line stays apart from the plain ones of its series, whatever those are given."""
        if not dashed or (isinstance(colour, int) and self._plot.legend and not self.dashes_are_taken):
            return self.pen(colour, 0.4 if colour is Ink.GUIDE else 1, self.dash(colour))
        own = self._own(colour).dash
        if colour is Ink.GUIDE:
            return self.pen(colour, 0.5, own or "dashed")
        return self.pen(colour, 0.65, "dotted" if own == "dashed" else "dashed")

    def paint_symbols(
        self, painter: QPainter, places: list[QPointF], colour: Colour, radius: float, opacity: float = 1
    ) -> None:
        symbol, ink = self.symbol(colour), self.colour(colour)
        hollow = symbol == "cross" or symbol.startswith("open")
        painter.setPen(QPen(ink, max(radius / 3, 0.7)) if hollow else Qt.PenStyle.NoPen)
        painter.setBrush(Qt.BrushStyle.NoBrush if hollow else tinted(ink, opacity))
        shape = _shape(symbol.removeprefix("open "), radius * (0.9 if hollow else 1))
        for place in places:
            painter.drawPath(shape.translated(place))

    def paint_fill(self, painter: QPainter, box: QRectF, colour: Colour, opacity: float) -> None:
        painter.fillRect(box, tinted(self.colour(colour), opacity))
        hatch(painter, box, self.pen(colour, 0.4), self._group(colour))


def hatch(painter: QPainter, box: QRectF, pen: QPen, pattern: int) -> None:
    """With lines, since Qt's own patterns are in the device's pixels and vanish in print."""
    if not (angles := _HATCHES[pattern % len(_HATCHES)]):
        return
    painter.save()
    painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
    box = painter.clipBoundingRect()
    painter.setPen(pen)
    reach = QLineF(box.center(), box.topLeft()).length()
    for angle in angles:
        turned = QTransform().translate(box.center().x(), box.center().y()).rotate(angle)
        steps = range(-int(reach / 5), int(reach / 5) + 1)
        painter.drawLines([turned.map(QLineF(-reach, 5 * step, reach, 5 * step)) for step in steps])
    painter.restore()


def _luma(colour: QColor) -> float:
    return 0.299 * colour.redF() + 0.587 * colour.greenF() + 0.114 * colour.blueF()


def _shape(name: str, radius: float) -> QPainterPath:
    path = QPainterPath()
    if name == "circle":
        path.addEllipse(QPointF(), radius, radius)
    elif name == "cross":
        for side in (-radius, radius):
            path.moveTo(-radius, side)
            path.lineTo(radius, -side)
    else:
        path.addPolygon(QPolygonF([QPointF(x, y) * radius for x, y in _CORNERS[name]]))
        path.closeSubpath()
    return path
