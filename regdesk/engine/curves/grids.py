"""Candidate values for a curve's nonlinear parameters, spread over the scales that its data can show.

Data have a line for each fit, and so has each grid.
"""

import math

import numpy as np

from regdesk.engine.arrays import Floats

_MOST_FREQUENCIES = 3000


def _between(low: Floats, high: Floats, count: int) -> Floats:
    return low[:, None] + (high - low)[:, None] * np.linspace(0, 1, count)


def _logarithmic(low: Floats, high: Floats, count: int) -> Floats:
    return np.exp(_between(np.log(low), np.log(high), count))


def span(x: Floats) -> Floats:
    return np.asarray(np.ptp(x, axis=1))


def _least_above(x: Floats, floor: Floats | float) -> Floats:
    return np.asarray(np.where(x > floor, x - floor, np.inf).min(axis=1))


def doses(x: Floats, count: int, beyond: float = 2.0) -> Floats:
    return _logarithmic(_least_above(x, 0) / beyond, x.max(axis=1) * beyond, count)


def rates(x: Floats, count: int) -> Floats:
    return _logarithmic(0.1 / span(x), 3 / _least_above(x, x.min(axis=1, keepdims=True)), count)


def signed_rates(x: Floats, count: int) -> Floats:
    sizes = _logarithmic(0.2 / span(x), 60 / span(x), count)
    return np.hstack([sizes, -sizes])


def widths(x: Floats, count: int) -> Floats:
    return _logarithmic(span(x) / 100, span(x), count)


def places(x: Floats, count: int, beyond: float = 0.0) -> Floats:
    """Half are evenly spaced, and half follow the data."""
    low, high = x.min(axis=1) - beyond * span(x), x.max(axis=1) + beyond * span(x)
    shares = np.linspace(0, 1, count // 2 + 2)[1:-1]
    return np.hstack([_between(low, high, count // 2 + 2)[:, 1:-1], np.quantile(x, shares, axis=1).T])


def direction(x: Floats, y: Floats) -> Floats:
    """1 where y rises with x on the whole, and else -1."""
    ordered = np.take_along_axis(y, np.argsort(x, axis=1), axis=1)
    return np.where(ordered @ np.linspace(-1, 1, x.shape[1]) < 0, -1.0, 1.0)[:, None]


def periods(x: Floats) -> Floats:
    """Down to twice the usual gap between values of x. Any shorter cycle has a longer alias."""
    gaps = np.diff(np.sort(x, axis=1), axis=1)
    cycles = np.nan_to_num(span(x) / np.nanmedian(np.where(gaps > 0, gaps, np.nan), axis=1) / 2, nan=1)
    count = min(math.ceil(6 * cycles.max()) + 6, _MOST_FREQUENCIES)
    return span(x)[:, None] / _between(np.full(len(x), 0.15), cycles * 0.99, count)


def crossed(**grids: Floats) -> dict[str, Floats]:
    """Every combination."""
    picks = np.indices([grid.shape[-1] for grid in grids.values()]).reshape(len(grids), -1)
    return {name: grid[..., pick] for (name, grid), pick in zip(grids.items(), picks, strict=True)}
