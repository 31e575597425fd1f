"""The part of a plot that is in view, and where it lies on the page."""

import math
from dataclasses import field
from enum import Enum, auto
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from regdesk.engine.arrays import Floats, Ints
from regdesk.results.plots import (
    Arrows,
    Axis,
    Band,
    Bars,
    Boxes,
    Heat,
    Intervals,
    Layer,
    Line,
    Plot,
    Points,
    Rule,
    Texts,
)
from regdesk.support.records import dataclass

V = TypeVar("V", float, Floats)
Range = tuple[float, float]

MOST_TICKS = 200
_FARTHEST = 1e300
"""Beyond this, or within its inverse, the arithmetic of an axis overflows."""


class Part(Enum):
    """What the user can point at in a figure, to change it."""

    LOOK = auto()
    TITLE = auto()
    X = auto()
    Y = auto()
    SERIES = auto()
    LEGEND = auto()
    EXTRAS = auto()


@dataclass(frozen=True)
class Scale:
    """Turns values into positions along an axis."""

    logarithmic: bool = False
    zero: float = -math.inf
    """The position given to zero on a logarithmic axis."""
    gap: float = -math.inf
    """The position of the break between zero and the rest."""
    marked: Range | None = None
    """The positions between which there are ticks, if not throughout."""

    def position(self, values: V) -> V:
        if not self.logarithmic:
            return values
        with np.errstate(divide="ignore"):
            positions = np.where(values == 0, self.zero, np.log10(np.maximum(values, 0)))
        return positions if isinstance(values, np.ndarray) else float(positions)

    def value(self, position: float) -> float:
        if not self.logarithmic:
            return position
        return 0.0 if position < self.gap else float(10.0 ** min(position, 308))


LINEAR = Scale()


@dataclass(frozen=True)
class Viewport:
    """Everything is painted in page coordinates: Qt loses lines drawn in data coordinates far from zero."""

    rect: QRectF
    x: Range
    y: Range
    """The positions at the bottom and at the top."""
    x_scale: Scale = LINEAR
    y_scale: Scale = LINEAR
    regions: tuple[tuple[QRectF, Part], ...] = field(default=(), compare=False)
    """Where its titles, axes and legend were drawn."""

    def across(self, position: V) -> V:
        return (position - self.x[0]) * (self.rect.width() / (self.x[1] - self.x[0])) + self.rect.left()

    def down(self, position: V) -> V:
        return (position - self.y[1]) * (self.rect.height() / (self.y[0] - self.y[1])) + self.rect.top()

    def page_x(self, x: V) -> V:
        return self.across(self.x_scale.position(x))

    def page_y(self, y: V) -> V:
        return self.down(self.y_scale.position(y))

    def position_at(self, point: QPointF) -> tuple[float, float]:
        across = (point.x() - self.rect.left()) / self.rect.width()
        up = (self.rect.bottom() - point.y()) / self.rect.height()
        return self.x[0] + across * (self.x[1] - self.x[0]), self.y[0] + up * (self.y[1] - self.y[0])

    def data_at(self, point: QPointF) -> tuple[float, float]:
        x, y = self.position_at(point)
        return self.x_scale.value(x), self.y_scale.value(y)

    def points_in(self, x: Floats, y: Floats, box: QRectF) -> Ints:
        (left, top), (right, bottom) = self.position_at(box.topLeft()), self.position_at(box.bottomRight())
        return points_within(self.x_scale.position(x), self.y_scale.position(y), (left, right), (bottom, top))


def points_within(x: Floats, y: Floats, across: Range, up: Range) -> Ints:
    return np.flatnonzero((x >= min(across)) & (x <= max(across)) & (y >= min(up)) & (y <= max(up)))


def whole_view(plot: Plot, rect: QRectF) -> Viewport:
    """The view that shows everything, but for ends of the axes that the user has set."""
    (x_scale, x), (y_scale, y) = (_extent(plot, upright) for upright in (False, True))
    kinds = {type(layer) for layer in plot.layers}
    if Bars in kinds and Points not in kinds and not y_scale.logarithmic:
        y = (0.0, y[1])
    x, y = _as_set(plot.x, x_scale, x), _as_set(plot.y, y_scale, y)
    return Viewport(rect, x, (y[1], y[0]) if plot.y.categories else y, x_scale, y_scale)


def _as_set(axis: Axis, scale: Scale, whole: Range) -> Range:
    """An end that makes no sense, as after the data have changed, is passed over."""
    least = 0 if scale.logarithmic else -_FARTHEST
    low, high = (
        scale.position(end) if end is not None and least < end < _FARTHEST and not axis.categories else usual
        for end, usual in zip((axis.style.low, axis.style.high), whole, strict=True)
    )
    return (low, high) if high - low > max(1e-12 * abs(high), 1 / _FARTHEST) else whole


def range_fault(plot: Plot) -> str:
    """Why the ends or ticks that are set for an axis would be passed over. Empty if none would."""
    for name, upright, axis in (("x", False, plot.x), ("y", True, plot.y)):
        ends = [end for end in (axis.style.low, axis.style.high) if end is not None]
        if axis.logarithmic and (min(ends, default=0) < 0 or axis.style.high == 0):
            return f"The {name} axis is logarithmic, so its ends must be above zero."
        scale, whole = _extent(plot, upright) if ends or axis.style.step else (LINEAR, (0.0, 1.0))
        low, high = shown = _as_set(axis, scale, whole)
        if shown is whole and ends:
            return f"The {name} axis must run from a lower value to a higher one."
        if (
            axis.style.step
            and not (axis.logarithmic or axis.style.ticks)
            and (high - low) / axis.style.step >= MOST_TICKS
        ):
            return f"The {name} axis would have more than {MOST_TICKS} ticks. Set them further apart."
    return ""


def unseen_points(plot: Plot, view: Viewport) -> int:
    """How many points and estimates a set range or a logarithmic scale leaves out."""
    axes = plot.x, plot.y
    if not any(axis.logarithmic or (axis.style.low, axis.style.high) != (None, None) for axis in axes):
        return 0
    places = [
        (x[0], y[0])
        for x, y in (_reach(each) for each in plot.layers if isinstance(each, Points | Intervals))
    ]
    return sum(
        int((np.isfinite(x) & np.isfinite(y)).sum())
        - len(points_within(view.x_scale.position(x), view.y_scale.position(y), view.x, view.y))
        for x, y in places
    )


def _extent(plot: Plot, upright: bool) -> tuple[Scale, Range]:
    axis = plot.y if upright else plot.x
    if axis.categories:
        return LINEAR, (-0.5, len(axis.categories) - 0.5)
    arrays = [values for layer in plot.layers for values in _reach(layer)[upright]]
    if not axis.logarithmic:
        return LINEAR, _padded(_ends(arrays))
    low, high = _padded(_ends([np.log10(values[values > 0]) for values in arrays]))
    marks = (Points, Intervals) if upright else (Points, Intervals, Line)
    placed = (_reach(layer)[upright][0] for layer in plot.layers if isinstance(layer, marks))
    if (axis.style.low or 0) > 0 or not any((values == 0).any() for values in placed):
        return Scale(True), (low, high)
    step = 0.07 * (high - low)
    return Scale(True, low - 1.4 * step, low - 0.4 * step), (low - 2.2 * step, high)


def _reach(layer: Layer) -> tuple[list[Floats], list[Floats]]:
    match layer:
        case Points(x, y) | Line(x, y) | Texts(x, y):
            return [x], [y]
        case Band(x, low, high):
            return [x], [low, high]
        case Bars(left, right, heights):
            return [left, right], [heights, np.zeros(1)]
        case Intervals(places, estimates, low, high, upright):
            return ([places], [estimates, low, high]) if upright else ([estimates, low, high], [places])
        case Boxes(places, low, _, _, _, high, width):
            return [places, places - width / 2, places + width / 2], [low, high]
        case Arrows(from_x, from_y, to_x, to_y):
            return [from_x, to_x], [from_y, to_y]
        case Rule(x, y, slope):
            return [np.array([x])] if np.isinf(slope) else [], [np.array([y])] if slope == 0 else []
        case Heat(values):
            return [np.array([0.0, values.shape[1] - 1])], [np.array([0.0, values.shape[0] - 1])]


def _ends(arrays: list[Floats]) -> Range:
    def ends(values: Floats) -> list[float]:
        if not len(values):
            return []
        both = [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
        return both if np.isfinite(both).all() else ends(values[np.isfinite(values)])

    found = [end for values in arrays for end in ends(values)] or [0.0]
    low, high = (max(-_FARTHEST, min(end, _FARTHEST)) for end in (min(found), max(found)))
    return low, high


def _padded(ends: Range) -> Range:
    low, high = ends
    margin = 0.05 * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1.0
    margin = max(margin, 1 / _FARTHEST)
    return low - margin, high + margin
