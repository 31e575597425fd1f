"""The names of a few points, each placed where it hides least."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF
from PySide6.QtGui import QPainter

from regdesk.engine.arrays import Floats
from regdesk.results.plots import Layer, Line, Plot, Points
from regdesk.ui.plots.lettering import Face, Label
from regdesk.ui.plots.viewport import Viewport

_MOST_MARKS = 2000
_CLEARANCE = QMarginsF(5, 3, 5, 3)
_ALONG = np.linspace(0, 1, 12)[:, None]
_SIDES = (((0.8, 0), (0, 0.5)), ((-0.8, 0), (1, 0.5)), ((0, -0.6), (0.5, 1)), ((0, 0.6), (0.5, 0)))


def paint_names(
    painter: QPainter, plot: Plot, view: Viewport, face: Face, lettered: Sequence[QRectF]
) -> None:
    """They keep clear of the `lettered` boxes, and of each other."""
    named = [layer for layer in plot.layers if isinstance(layer, Points) and layer.names]
    if not (named and plot.styling.extras.point_names):
        return
    marks, taken = list(map(_marks, plot.layers)), list(lettered)

    def covered(label: Label) -> int:
        return sum(len(view.points_in(x, y, label.box + _CLEARANCE)) for x, y in marks)

    for layer in named:
        for index, name in layer.names.items():
            at = QPointF(view.page_x(float(layer.x[index])), view.page_y(float(layer.y[index])))
            labels = (
                Label(face.set(name), at + QPointF(*step) * face.size, anchor) for step, anchor in _SIDES
            )
            free = [
                each
                for each in labels
                if view.rect.contains(each.box) and not any(map(each.box.intersects, taken))
            ]
            if free:
                best = min(free, key=covered)
                best.paint(painter)
                taken.append(best.box)


def _marks(layer: Layer) -> tuple[Floats, Floats]:
    """A sample of the positions at which the layer draws."""
    match layer:
        case Points(x, y):
            return x[:: 1 + len(x) // _MOST_MARKS], y[:: 1 + len(x) // _MOST_MARKS]
        case Line(x, y):
            return _along(x), _along(y)
    return np.empty(0), np.empty(0)


def _along(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.ravel(values[:-1] + _ALONG * np.diff(values))
