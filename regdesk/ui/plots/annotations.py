"""Text inside a plot, placed where it hides least: the names of points, and the legend."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from regdesk.engine.arrays import Floats
from regdesk.results.plots import Bars, Boxes, Intervals, Layer, Line, Plot, Points
from regdesk.ui.plots.viewport import Viewport, points_within

_MOST_LEGEND_LINES = 12
_MOST_MARKS = 2000
_CLEARANCE = QMarginsF(5, 3, 5, 3)
_ALONG = np.linspace(0, 1, 12)[:, None]


def paint_names(painter: QPainter, plot: Plot, view: Viewport) -> None:
    metrics, taken = QFontMetricsF(painter.font()), list[QRectF]()
    named = [layer for layer in plot.layers if isinstance(layer, Points) and layer.names]
    if not named:
        return
    covered = _marks_under(plot, view)
    for layer in named:
        for index, name in layer.names.items():
            x, y = view.page_x(float(layer.x[index])), view.page_y(float(layer.y[index]))
            width, height = metrics.horizontalAdvance(name) + 2, metrics.height()
            offsets = (
                (10, -height / 2),
                (-10 - width, -height / 2),
                (-width / 2, -height - 7),
                (-width / 2, 7),
            )
            boxes = (QRectF(x + dx, y + dy, width, height) for dx, dy in offsets)
            free = [box for box in boxes if view.rect.contains(box) and not any(map(box.intersects, taken))]
            if free:
                taken.append(min(free, key=lambda box: covered(box + _CLEARANCE)))
                painter.drawText(taken[-1], Qt.AlignmentFlag.AlignCenter, name)


def paint_legend(
    painter: QPainter, plot: Plot, view: Viewport, paper: QColor, ink: Callable[[int], QColor]
) -> None:
    metrics, names = QFontMetricsF(painter.font()), plot.legend[:_MOST_LEGEND_LINES]
    lines = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, view.rect.width() / 2) for name in names]
    if len(plot.legend) > len(names):
        lines.append(f"and {len(plot.legend) - len(names)} more")
    lines += plot.caption
    step = metrics.height() + 1
    box = _emptiest_corner(plot, view, max(map(metrics.horizontalAdvance, lines)) + 24, step * len(lines) + 4)
    painter.fillRect(box, paper)
    for index, line in enumerate(lines):
        top = box.top() + 2 + index * step
        if index < len(names):
            painter.fillRect(QRectF(box.left() + 4, top + step / 2 - 5, 10, 10), ink(index))
        painter.drawText(QPointF(box.left() + 19, top + metrics.ascent()), line)


def _emptiest_corner(plot: Plot, view: Viewport, width: float, height: float) -> QRectF:
    inner = view.rect.adjusted(6, 4, -6 - width, -4 - height)
    corners = (inner.topLeft(), inner.topRight(), inner.bottomRight(), inner.bottomLeft())
    return min((QRectF(at.x(), at.y(), width, height) for at in corners), key=_marks_under(plot, view))


def _marks_under(plot: Plot, view: Viewport) -> Callable[[QRectF], int]:
    marks = [(view.page_x(x), view.page_y(y)) for x, y in map(_marks, plot.layers)]

    def covered(box: QRectF) -> int:
        return sum(
            len(points_within(x, y, (box.left(), box.right()), (box.top(), box.bottom()))) for x, y in marks
        )

    return covered


def _marks(layer: Layer) -> tuple[Floats, Floats]:
    """A sample of the positions at which the layer draws."""
    match layer:
        case Points(x, y):
            return x[:: 1 + len(x) // _MOST_MARKS], y[:: 1 + len(x) // _MOST_MARKS]
        case Line(x, y):
            return _between(x[:-1], x[1:]), _between(y[:-1], y[1:])
        case Bars(left, right, heights):
            return _between(left, right), _between(0 * heights, heights)
        case Boxes(places, low, _, _, _, high):
            return _between(places, places), _between(low, high)
        case Intervals(places, _, low, high, upright):
            pair = _between(places, places), _between(low, high)
            return pair if upright else (pair[1], pair[0])
    return np.empty(0), np.empty(0)


def _between(starts: Floats, ends: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.ravel(starts + _ALONG * (ends - starts))
