"""Profile intervals: how far each parameter can go, the others following, before the fit is clearly worse."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.problem import Problem, sum_of_squares
from regdesk.engine.curves.solution import Solutions
from regdesk.engine.distributions import t_critical

_QUICK_STEPS = 10
_MOST_TRIES = 60
_FARTHEST_LOG = 25.0
_FARTHEST_MULTIPLE = 1e5
"""Of a parameter's size and Wald margin together. An interval that reaches so far has no end."""


def critical_values(fits: Solutions, level: float) -> Floats:
    """Each fit's quantile of t, or NaN where nothing shows its error."""
    return np.asarray(t_critical(level, np.where((fits.df > 0) & ~fits.exact, fits.df, np.nan)))


def quick_profile_ends(
    problem: Problem,
    fits: Solutions,
    critical: Floats,
    wanted: Mask,
    precision: float,
    awkward: Mask | bool = False,
) -> Floats:
    """`profile_ends`, for many. Most are found by leaping to the end of the Wald interval, linearising the
    curve there, and leaping again, as Venzon and Moolgavkar do. The rest are walked to, as are
    those of the `awkward` fits.
    """
    ends = np.full((len(wanted), 2, problem.shape.size), np.nan)
    wanted = wanted & ~fits.lost & np.isfinite(critical)[:, None]
    fit, side, own = np.nonzero(
        np.stack([wanted & ~np.asarray(fits.lost.any(axis=1) | awkward)[:, None]] * 2, axis=1)
    )
    with np.errstate(all="ignore"):
        allowed = critical**2 * fits.squares / fits.df
        covariances = (fits.roots @ fits.roots.swapaxes(1, 2))[fit, own]
        reach = (2 * side - 1) * np.sqrt(allowed[fit] / covariances[np.arange(len(fit)), own])
        starts = fits.points[fit] + covariances * reach[:, None]
        for run in problem.batches(len(fit)):
            lines = fit[run]
            ends[lines, side[run], own[run]] = _leaps(
                problem.lines(lines),
                starts[run],
                own[run],
                2 * side[run] - 1,
                fits.points[lines, own[run]],
                (fits.squares + allowed)[lines],
                precision,
            )
    if (left := wanted & np.isnan(ends).any(axis=1)).any():
        ends = np.where(left[:, None], profile_ends(problem, fits, critical, left, precision), ends)
    return ends


def _leaps(
    problem: Problem,
    points: Floats,
    own: Ints,
    signs: Ints,
    centres: Floats,
    limits: Floats,
    precision: float,
) -> Floats:
    """Each point's own coordinate where its sum of squares meets its limit, or NaN."""
    shape, ends, going = problem.shape, np.full(len(points), np.nan), np.arange(len(points))
    identity = np.eye(shape.size)
    for _ in range(_QUICK_STEPS):
        going = going[((points[going] > shape.low) & (points[going] < shape.high)).all(axis=1)]
        if not len(going):
            break
        residuals, jacobian = problem.lines(going).linearised(points[going])
        products, place = jacobian @ jacobian.swapaxes(1, 2), (np.arange(len(going)), own[going])
        units = 1 / np.sqrt(np.einsum("bkk->bk", products))
        scaled = np.nan_to_num(products * units[:, :, None] * units[:, None], posinf=0, neginf=0)
        gradient = np.einsum("bki,bi->bk", jacobian, residuals)
        sides = np.stack([gradient, identity[own[going]]], axis=2) * units[..., None]
        solved = np.linalg.solve(scaled + 1e-12 * identity, sides) * units[..., None]
        inward, along = solved[..., 0], solved[..., 1]
        room = limits[going] - sum_of_squares(residuals) + (inward * gradient).sum(axis=1)
        step = inward + along * (signs[going] * np.sqrt(np.maximum(room, 0) / along[place]))[:, None]
        points[going] += step
        distance = signs[going] * (points[going, own[going]] - centres[going])
        # The whole step must be slight, and not only its own part.
        moved = np.einsum("bi,bij,bj->b", step, products, step)
        met = (np.abs(step[place]) < precision * distance) & (moved < precision * room)
        ends[going[met]] = points[going[met], own[going[met]]]
        going = going[~met]
    return ends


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
