"""Profile-likelihood intervals, penalised for Firth's fit: the roots themselves, not an interpolation."""

import math
from itertools import islice

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, inner_products, total
from regdesk.engine.glm.fitting import GlmFit
from regdesk.engine.glm.likelihood import Likelihood, State
from regdesk.engine.glm.newton import MOST_STEPS, Step, newton_steps
from regdesk.engine.least_squares import Fit
from regdesk.support.progress import portion

_CLOSE = 1e-5
"""In standard errors. What is left after a correction this small is about its square."""
_MOST_TRIALS = 60


def profile_limits(fit: GlmFit, reported: Fit, rise: float) -> Floats:
    """A (lower, upper) row for each column: where the deviance, refitting the rest, is higher by `rise`.

    `reported` is `fit.working`, or that recoded. NaN for an aliased column, or a limit that cannot be found.
    """
    limits = np.full((len(reported.coefficients), 2), np.nan)
    if not (rise > 0 and math.isfinite(rise)):
        return limits
    peak, lines = fit.likelihood.at(fit.point), _lines(fit, reported)
    for place, (column, line) in enumerate(zip(reported.kept, lines, strict=True)):
        with portion(place / len(lines), (place + 1) / len(lines)):
            below, above = (_distance(fit.likelihood, peak, side * line, rise) for side in (-1, 1))
            limits[column] = reported.coefficients[column] + np.array([-below, above])
    return limits


def penalised_rise(fit: GlmFit, smaller: GlmFit) -> float:
    """How much the deviance grows within a nested model, while the penalty stays that of the whole one."""
    likelihood, inner = fit.likelihood, smaller.likelihood.coordinates
    peak, offset = likelihood.at(fit.point), likelihood.offset
    inverse = next(newton_steps(likelihood, peak)).inverse

    def of_block(rows: slice) -> Floats:
        unit = inverse.T @ likelihood.coordinates.block(rows)
        eta = smaller.eta[rows] - (0.0 if offset is None else offset[rows])
        return inner_products(unit, np.vstack([unit, eta, inner.unheld_block(rows)]))

    sums = total(in_parallel(of_block, likelihood.coordinates.blocks))
    # The smaller model's η, and then its columns, as points of this one.
    points = np.linalg.solve(sums[:, : len(inverse)], sums[:, len(inverse) :])
    across = np.linalg.qr(points[:, 1:], mode="complete").Q[:, inner.rank :]
    step = _held_at(likelihood, inverse @ points[:, 0], np.linalg.solve(inverse.T, across).T, 1e-14)
    return math.nan if step is None else max(step.state.objective - peak.objective, 0.0)


def _lines(fit: GlmFit, reported: Fit) -> Floats:
    """The kept coefficients are lines @ point."""
    coordinates = fit.likelihood.coordinates
    lines = np.eye(coordinates.rank) if coordinates.turn is None else coordinates.turn.copy()
    lines[:1] -= coordinates.centres[coordinates.kept] @ lines
    if reported.recoding is None:
        return lines
    return np.asarray(reported.recoding.backward[np.ix_(reported.kept, reported.kept)] @ lines)


def _tangent(step: Step, line: Floats) -> Floats:
    """How the best point moves for each unit of `line` @ point."""
    normal = line @ step.inverse
    return np.asarray(step.inverse @ normal / (normal @ normal))


def _held_at(likelihood: Likelihood, point: Floats, line: Floats, gain: float) -> Step | None:
    """From `point`, with `line` @ point held, until the deviance has no more than `gain` left to lose."""
    steps = islice(newton_steps(likelihood, likelihood.at(point), line), MOST_STEPS)
    return next(
        (step for step in steps if step.state.gradient @ step.move <= gain or step.size < 1e-13), None
    )


def _distance(likelihood: Likelihood, peak: State, line: Floats, rise: float) -> float:
    """How far `line` @ point can grow. Newton's method on the root of the rise, kept inside a bracket."""
    origin = next(newton_steps(likelihood, peak))
    error = math.sqrt(rise) * float(np.linalg.norm(line @ origin.inverse))
    inside, outside, reached, distance = 0.0, math.inf, 0.0, error
    for _ in range(_MOST_TRIALS):
        start = origin.state.point + origin.move + _tangent(origin, line) * (distance - reached)
        step = _held_at(likelihood, start, line, (1e-6 if likelihood.firth else 1e-4) * rise)
        if step is None:
            distance = (reached + distance) / 2
            continue
        left = float(step.state.gradient @ step.move)
        risen = max(step.state.objective - left - peak.objective, 0.0)
        slope = -2 * float(step.state.gradient @ _tangent(step, line))
        change = 2 * (math.sqrt(rise * risen) - risen) / slope if slope > 0 and risen else math.inf
        if abs(change) < _CLOSE * min(error, distance) and left < 1e-8 * rise:
            return distance + change
        # A penalised likelihood can have several ridges, and a long jump may land on a low one. So the
        # search goes on from inside the interval, and forgets an outer bound that it is about to pass.
        if not likelihood.firth or risen < rise or abs(change) < 0.01 * distance:
            origin, reached = step, distance
        if abs(risen - rise) > 10 * abs(left):
            inside, outside = (distance, outside) if risen < rise else (inside, distance)
        if likelihood.firth and risen < rise and distance + change / 2 > outside:
            outside = math.inf
        farthest = (2 if likelihood.firth else 4) * distance
        if inside <= distance + change <= min(outside, farthest):
            distance += change
        else:
            distance = min((inside + outside) / 2, farthest)
    return math.nan
