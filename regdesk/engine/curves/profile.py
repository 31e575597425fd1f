"""Profile intervals: how far each parameter can go, the others following, before the fit is clearly worse."""

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.problem import Problem
from regdesk.engine.curves.solution import Solutions
from regdesk.engine.distributions import t_critical

_NARROW = 0.3
"""A Wald margin below this share of its parameter needs no profile to show that the interval ends."""
_GOOD_DISTANCE = 2.5
_MOST_TRIES = 60
_FARTHEST_LOG = 25.0
_FARTHEST_MULTIPLE = 1e5
"""Of a parameter's size and Wald margin together. An interval that reaches so far has no end."""


def undetermined(problem: Problem, fits: Solutions) -> Mask:
    """The parameters of each fit that are lost, or whose 95% profile interval lacks an end."""
    critical = t_critical(0.95, np.where((fits.df > 0) & ~fits.exact, fits.df, np.nan))
    sizes = _sizes(problem, fits)
    doubtful = (critical[:, None] * fits.errors > _NARROW * sizes) & ~fits.lost
    found = fits.lost | _are_endless(problem, fits, critical, doubtful & ~problem.shape.linear)
    # While the others stay within limits, so does a parameter that the curve is linear in.
    doubtful &= problem.shape.linear & found.any(axis=1, keepdims=True)
    return np.asarray(found | _are_endless(problem, fits, critical, doubtful))


def _sizes(problem: Problem, fits: Solutions) -> Floats:
    return np.where(problem.shape.positive, 1.0, np.abs(fits.points))


def _are_endless(problem: Problem, fits: Solutions, critical: Floats, wanted: Mask) -> Mask:
    """Most are settled by one rough fit at a good distance beyond each end of the Wald interval."""
    (fit, own), size = np.nonzero(wanted), problem.shape.size
    if not len(fit):
        return wanted
    fit, own, sign = np.tile(fit, 2), np.tile(own, 2), np.repeat([-1, 1], len(fit))
    starts, held = fits.points[fit], own[:, None] == np.arange(size)
    starts[held] += sign * np.minimum(_GOOD_DISTANCE * critical[fit] * fits.errors[fit, own], 1e100)
    starts = np.clip(starts, problem.shape.low, problem.shape.high)
    squares = descend(problem.lines(fit), starts, 6, 1e-2, held=held)[1]
    near = ~(squares > fits.squares[fit] * (1 + 1.5 * critical[fit] ** 2 / fits.df[fit])) | np.isinf(squares)
    # After a leap, the rough fit may be far from the best one there.
    near |= critical[fit] * fits.errors[fit, own] > _sizes(problem, fits)[fit, own]
    unsettled = np.zeros_like(wanted)
    unsettled[fit[near], own[near]] = True
    if not near.any():
        return unsettled
    return np.asarray(np.isinf(profile_ends(problem, fits, critical, unsettled, 0.03)).any(axis=1))


def profile_ends(
    problem: Problem,
    fits: Solutions,
    critical: Floats,
    wanted: Mask | bool = True,
    precision: float = 1e-8,
) -> Floats:
    """As points, by fit, side and parameter: infinite where there is no end, and NaN where none was found.

    `critical` is each fit's quantile of t, and `wanted` marks the parameters to profile.
    """
    shape, extent = problem.shape, (len(fits.points), 2, problem.shape.size)
    fit, side, own = (each.ravel() for each in np.indices(extent))
    sign, centre = 2.0 * side - 1, fits.points[fit, own]
    with np.errstate(all="ignore"):
        margin = (critical[:, None] * fits.errors)[fit, own]
        allowed = (critical**2 * fits.squares / fits.df)[fit]
        limit = np.where(side, shape.high[own], shape.low[own])
        endless = np.where(shape.positive[own], _FARTHEST_LOG, _FARTHEST_MULTIPLE * (np.abs(centre) + margin))
        farthest = np.minimum(endless, np.abs(limit - centre))
        covariances = (fits.roots @ fits.roots.swapaxes(1, 2))[fit, own]
        # How the others follow, for each unit of distance.
        trend = sign[:, None] * covariances / covariances[np.arange(len(own)), own, None]
        trend = np.where(fits.lost[fit] | ~np.isfinite(trend), 0.0, trend)

        inside, near, far = fits.points[fit], np.zeros(len(fit)), np.full(len(fit), np.inf)
        # Each height is the profile's t over the critical one, less 1.
        last, last_height = near.copy(), np.full(len(fit), -1.0)
        cautious = np.where(shape.positive[own], np.minimum(margin, 1.0), margin)
        distance, ends = np.minimum(cautious, farthest), np.full(len(fit), np.nan)
        going = np.flatnonzero(np.isfinite(margin) & (allowed > 0) & (wanted & ~fits.lost)[fit, own])
        for _ in range(_MOST_TRIES):
            if not len(going):
                break
            at, held = distance[going], own[going, None] == np.arange(shape.size)
            followed = inside[going] + trend[going] * (at - near[going])[:, None]
            starts = np.stack([np.clip(followed, shape.low, shape.high), inside[going]])
            starts[:, held] = centre[going] + sign[going] * at
            lines, both = problem.lines(np.tile(fit[going], 2)), np.tile(held, (2, 1))
            found, squares = descend(lines, starts.reshape(-1, shape.size), 40, precision / 100, held=both)
            best = np.arange(len(going)) + len(going) * squares.reshape(2, -1).argmin(axis=0)
            height = np.sqrt(np.maximum(squares[best] - fits.squares[fit[going]], 0) / allowed[going]) - 1

            within, beyond = going[height < 0], going[height >= 0]
            moved = found[best][height < 0]
            trend[within] = np.nan_to_num((moved - inside[within]) / (distance - near)[within, None])
            inside[within], near[within] = moved, distance[within]
            far[beyond] = distance[beyond]

            secant = at - height * (at - last[going]) / (height - last_height[going])
            low, high = near[going], far[going]
            outward = np.where(secant > at, np.minimum(secant, 4 * at), 4 * at)
            inward = np.where((secant > low) & (secant < high), secant, (low + high) / 2)
            last[going], last_height[going] = at, height
            distance[going] = np.minimum(np.where(np.isinf(high), outward, inward), farthest[going])

            met = (np.abs(height) < precision) | (high - low < precision * low)
            ends[going[met]] = (centre + sign * last)[going[met]]
            unending = ~met & (low >= farthest[going])
            ends[going[unending]] = limit[going[unending]]
            going = going[~met & ~unending]
    return ends.reshape(extent)
