"""R's `loess` for one predictor: local quadratics at a few vertices, joined by cubics."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.quantiles import quantiles

SPAN = 0.75
_CELL = 0.2
_FEWEST_POINTS = 8
_MOST_EXACT_POINTS = 20_000
_BINS = 8192


def loess_curve(x: Floats, y: Floats, count: int = 200) -> tuple[Floats, Floats]:
    """The smooth at `count` even steps across x. Empty where there is too little to smooth."""
    if not np.isfinite(x.sum() + y.sum()):
        known = np.isfinite(x) & np.isfinite(y)
        x, y = x[known], y[known]
    if len(x) < _FEWEST_POINTS or np.ptp(x) <= 1e-12 * abs(x[0]):
        return np.empty(0), np.empty(0)
    x, y, counts = (x, y, np.ones(len(x))) if len(x) <= _MOST_EXACT_POINTS else _binned(x, y)
    order = np.argsort(x)
    x, y, counts = x[order], y[order], counts[order]
    margin = 0.005 * (x[-1] - x[0])
    cuts = _cuts(x, np.cumsum(counts), 0, len(x), int(counts.sum() * SPAN * _CELL))
    vertices = np.array([x[0] - margin, *cuts, x[-1] + margin])
    heights, slopes = np.array([_local_fit(x, y, counts, vertex) for vertex in vertices]).T
    at = np.linspace(x[0], x[-1], count)
    left = np.searchsorted(vertices, at) - 1
    width = np.diff(vertices)[left]
    u = (at - vertices[left]) / width
    from_left = (1 - u) ** 2 * ((1 + 2 * u) * heights[left] + u * width * slopes[left])
    return at, from_left + u**2 * ((3 - 2 * u) * heights[left + 1] + (u - 1) * width * slopes[left + 1])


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


def _cuts(x: Floats, running: Floats, start: int, stop: int, most: int) -> list[float]:
    """Halve the points again and again until each cell holds at most `most`. Ties stay together."""
    before = running[start - 1] if start else 0
    held = running[stop - 1] - before
    changes = start + np.flatnonzero(np.diff(x[start:stop]))
    if held <= most or not len(changes):
        return []
    # Of two equally near places, R takes the later.
    last = int(changes[np.abs(running[changes] - before - (held + 1) // 2 - 0.25).argmin()])
    cut = float(x[last])
    return [*_cuts(x, running, start, last + 1, most), cut, *_cuts(x, running, last + 1, stop, most)]


def _local_fit(x: Floats, y: Floats, counts: Floats, vertex: float) -> tuple[float, float]:
    """Height and slope at the vertex of the tricube-weighted quadratic through its neighbours."""
    distances = np.abs(x - vertex)
    nearest = np.argsort(distances, kind="stable")
    radius = distances[nearest[np.searchsorted(np.cumsum(counts[nearest]), int(counts.sum() * SPAN + 1e-5))]]
    # Where ties leave nothing strictly inside, reach just far enough to take them in.
    if radius <= distances.min() * (1 + 1e-9):
        radius += 1e-3 * (x[-1] - x[0])
    inside = distances < radius
    u = (x[inside] - vertex) / radius
    roots = np.sqrt(counts[inside] * (1 - np.abs(u) ** 3) ** 3)
    degree = min(2, int(np.count_nonzero(np.diff(u) > 1e-6)))
    solution = np.linalg.lstsq(np.vander(u, degree + 1, increasing=True) * roots[:, None], y[inside] * roots)[
        0
    ]
    return solution[0], solution[1] / radius if degree else 0.0
