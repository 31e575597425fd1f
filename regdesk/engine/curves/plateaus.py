"""The levels at which a curve flattens out, and whether the data get there."""

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves.problem import Problem, Shape

_RUNAWAY = 1e6
_FAR = np.array([1e20, 1e40])
_NEAR = 0.25
"""A height within this share of the whole rise from a plateau is on it."""
_FEWEST_ROWS = 3
_LEAST_FOLD = 2.5
"""More than one step of a twofold series, and less than one of a threefold."""


def plateaus(shape: Shape, points: Floats, x: Floats, at_zero_too: bool) -> Floats:
    """For each parameter that sets a level at which the curve flattens out, that level. Otherwise NaN."""
    found = np.full(points.shape, np.nan)
    for multiples in (_FAR, 1 / _FAR)[: 1 + at_zero_too]:
        with np.errstate(invalid="ignore", over="ignore"):
            far = np.abs(x).max() * multiples[None, None]
            heights, slopes = shape.evaluated(points, far, range(shape.size))
            is_flat = np.abs(np.diff(heights)) <= 1e-3 * np.abs(points[:, shape.linear]).sum(1, keepdims=True)
            found = np.where(
                is_flat & shape.linear & (np.abs(slopes[..., 1] - 1) < 1e-3), heights[:, 1:], found
            )
    return found


def runaways(problem: Problem, levels: Floats) -> Mask:
    """Plateaus so far off that only rounding stopped the search."""
    outcome = problem.outcome
    return np.asarray(np.abs(levels) > _RUNAWAY * np.abs(outcome).max(axis=1, keepdims=True))


def unseen_plateaus(problem: Problem, points: Floats, levels: Floats, are_doses: bool) -> Mask:
    """Those of a sigmoid that have neither three rows, at two values of x, nor two doses well apart.

    A curve whose steepness is free can bend to meet one low point, and so make a plateau of it.
    """
    shape, x = problem.shape, problem.variables[0]
    heights = shape.evaluated(points, problem.variables, ())[0]
    steps = np.diff(np.take_along_axis(heights, np.argsort(x, axis=1), axis=1))
    is_monotone = np.abs(steps).sum(axis=1) <= (1 + 1e-9) * np.ptp(heights, axis=1)
    is_sigmoid = is_monotone & (shape.linear.sum() <= 2 <= (~shape.linear).sum())
    rises = np.fmax(heights.max(axis=1)[:, None], levels) - np.fmin(heights.min(axis=1)[:, None], levels)
    is_on = np.abs(heights[:, None] - levels[..., None]) < _NEAR * rises[..., None]
    if problem.roots is not None:
        is_on &= problem.roots[:, None] > 0
    first, last = np.where(is_on, x[:, None], np.inf).min(2), np.where(is_on, x[:, None], -np.inf).max(2)
    is_seen = (last > first) & (
        (is_on.sum(axis=2) >= _FEWEST_ROWS) | (are_doses & (last > _LEAST_FOLD * first))
    )
    return np.asarray(np.isfinite(levels) & is_sigmoid[:, None] & ~is_seen)
