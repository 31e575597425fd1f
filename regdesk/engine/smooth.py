"""R's `loess(surface = "direct")` for one predictor, worked out only where there are points.

Between the points a local quadratic is free to swing far from all of them, so straight lines span gaps.
"""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.quantiles import quantiles

SPAN = 0.75
_KNOTS = 20
_FEWEST_POINTS = 8
_MOST_EXACT_POINTS = 20_000
_BINS = 8192


def loess_curve(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Some values of x, in order, and the smooth at each. Empty where there is too little to smooth."""
    if not np.isfinite(x.sum() + y.sum()):
        known = np.isfinite(x) & np.isfinite(y)
        x, y = x[known], y[known]
    if len(x) < _FEWEST_POINTS or np.ptp(x) <= 1e-12 * abs(x[0]):
        return np.empty(0), np.empty(0)
    x, y, counts = (x, y, np.ones(len(x))) if len(x) <= _MOST_EXACT_POINTS else _binned(x, y)
    order = np.argsort(x)
    x, y, counts = x[order], y[order], counts[order]
    knots = _knots(x, counts)
    return knots, np.array([_local_fit(x, y, counts, knot) for knot in knots])


def _binned(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Means of narrow bins, with their counts. The far tails stay as single points."""
    low, high = quantiles(x[:: len(x) // _MOST_EXACT_POINTS], [0.001, 0.999])
    places = (x - low) * ((_BINS - 1) / ((high - low) or np.ptp(x)))
    tails = np.flatnonzero((x < low) | (x > high))
    places[tails] = _BINS
    bins = places.astype(np.intp)
    counts = np.bincount(bins)[:_BINS]
    filled = np.flatnonzero(counts)
    means = [
        np.append(np.bincount(bins, values)[filled] / counts[filled], values[tails]) for values in (x, y)
    ]
    return means[0], means[1], np.append(counts[filled], np.ones(len(tails)))


def _knots(x: Floats, counts: Floats) -> Floats:
    """Values that x takes: all of a few, else some spread evenly along the axis and some among the points."""
    distinct = np.unique(x)
    if len(distinct) <= 2 * _KNOTS:
        return distinct
    along = np.searchsorted(x, np.linspace(x[0], x[-1], _KNOTS))
    among = np.searchsorted(np.cumsum(counts), np.linspace(1, counts.sum(), _KNOTS))
    # A step that falls in a gap takes the points on both sides of it.
    before_gaps = along[1:][x[along[1:]] - x[along[1:] - 1] > (x[-1] - x[0]) / (4 * _KNOTS)] - 1
    return np.unique(x[np.concatenate([along, among, before_gaps])])


def _local_fit(x: Floats, y: Floats, counts: Floats, knot: float) -> float:
    """The height of the tricube-weighted quadratic through the knot's neighbours, kept within their range."""
    distances = np.abs(x - knot)
    nearest = np.argsort(distances, kind="stable")
    radius = distances[nearest[np.searchsorted(np.cumsum(counts[nearest]), int(counts.sum() * SPAN + 1e-5))]]
    # Where ties leave nothing strictly inside, reach just far enough to take them in.
    radius = radius or distances[distances > 0].min()
    inside = distances < radius
    u, y = (x[inside] - knot) / radius, y[inside]
    closeness = 1 - np.abs(u * u * u)
    roots = np.sqrt(counts[inside] * closeness) * closeness
    degree = min(2, int(np.count_nonzero(np.diff(u) > 1e-6)))
    powers = np.array([roots, roots * u, roots * u * u][: degree + 1])
    height = np.linalg.lstsq(powers @ powers.T, powers @ (y * roots))[0][0]
    return float(np.clip(height, y.min(), y.max()))
