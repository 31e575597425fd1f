"""The part of a plot that is in view, and where it lies on the page."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from regdesk.engine.arrays import Floats, Ints
from regdesk.results.plots import Axis, Band, Bars, Heat, Intervals, Layer, Line, Plot, Points, Rule

V = TypeVar("V", float, Floats)
Range = tuple[float, float]

_FARTHEST = 1e300
"""Beyond this, or within its inverse, the arithmetic of an axis overflows."""


@dataclass(frozen=True)
class Viewport:
    """Everything is painted in page coordinates: Qt loses lines drawn in data coordinates far from zero."""

    rect: QRectF
    x: Range
    y: Range
    """The values at the bottom and at the top."""

    def page_x(self, x: V) -> V:
        return (x - self.x[0]) * (self.rect.width() / (self.x[1] - self.x[0])) + self.rect.left()

    def page_y(self, y: V) -> V:
        return (y - self.y[1]) * (self.rect.height() / (self.y[0] - self.y[1])) + self.rect.top()

    def data_at(self, point: QPointF) -> tuple[float, float]:
        across = (point.x() - self.rect.left()) / self.rect.width()
        up = (self.rect.bottom() - point.y()) / self.rect.height()
        return self.x[0] + across * (self.x[1] - self.x[0]), self.y[0] + up * (self.y[1] - self.y[0])


def points_within(x: Floats, y: Floats, across: Range, up: Range) -> Ints:
    return np.flatnonzero((x >= min(across)) & (x <= max(across)) & (y >= min(up)) & (y <= max(up)))


def whole_view(plot: Plot) -> tuple[Range, Range]:
    """The x and y ranges that show everything."""
    reaches = [_reach(layer) for layer in plot.layers]
    x = _padded(plot.x, [values for across, _ in reaches for values in across])
    y = _padded(plot.y, [values for _, up in reaches for values in up])
    if any(isinstance(layer, Bars) for layer in plot.layers) and not any(
        isinstance(layer, Points) for layer in plot.layers
    ):
        y = (0.0, y[1])
    return x, (y[1], y[0]) if plot.y.categories else y


def _reach(layer: Layer) -> tuple[list[Floats], list[Floats]]:
    match layer:
        case Points(x, y) | Line(x, y):
            return [x], [y]
        case Band(x, low, high):
            return [x], [low, high]
        case Bars(left, right, heights):
            return [left, right], [heights, np.zeros(1)]
        case Intervals(places, estimates, low, high, upright):
            return ([places], [estimates, low, high]) if upright else ([estimates, low, high], [places])
        case Rule(x, y, slope):
            return [np.array([x])] if np.isinf(slope) else [], [np.array([y])] if slope == 0 else []
        case Heat(values):
            return [np.array([0.0, values.shape[1] - 1])], [np.array([0.0, values.shape[0] - 1])]


def _ends(values: Floats) -> list[float]:
    if not len(values):
        return []
    ends = [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
    return ends if np.isfinite(ends).all() else _ends(values[np.isfinite(values)])


def _padded(axis: Axis, arrays: list[Floats]) -> Range:
    if axis.categories:
        return -0.5, len(axis.categories) - 0.5
    ends = [end for values in arrays for end in _ends(values)] or [0.0]
    low, high = (max(-_FARTHEST, min(end, _FARTHEST)) for end in (min(ends), max(ends)))
    margin = 0.05 * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1.0
    margin = max(margin, 1 / _FARTHEST)
    return low - margin, high + margin
