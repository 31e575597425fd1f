"""The one reweighting loop: Newton's steps, halved until they lower the deviance."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.glm.likelihood import Likelihood, State, cholesky_factor
from regdesk.engine.glm.links import INVERSE
from regdesk.support.errors import UserError

MOST_STEPS = 200
_MOST_HALVINGS = 60
_UNRESOLVED_STEP = 1e-6
"""The deviance changes by the square of a step, so rounding hides the gain of one smaller than this."""


class NotConverged(UserError):
    def __init__(self) -> None:
        super().__init__(
            "The fit did not converge, so there are no estimates to show. "
            "Look for extreme values, or try fewer predictors or another link."
        )


class Step(NamedTuple):
    """A point on the way, and where Newton's method would go from it."""

    state: State
    move: Floats
    size: float
    """About how far the move shifts η, or its relative change. Infinite where the curvature is singular."""
    inverse: Floats
    """Times its transpose, the inverse of the curvature."""


def newton_steps(likelihood: Likelihood, state: State, fixed: Floats | None = None) -> Iterator[Step]:
    """Ends if no step helps; otherwise the caller decides when to. No step changes `fixed` @ point."""
    while math.isfinite(state.objective) and (step := _step_from(likelihood, state, fixed)):
        yield step
        for halvings in range(_MOST_HALVINGS):
            trial = likelihood.at(state.point + step.move / 2**halvings)
            if math.isfinite(trial.objective) and (
                trial.objective <= state.objective
                or step.size < _UNRESOLVED_STEP
                or (not likelihood.firth and trial.gradient @ step.move >= 0)
            ):
                break
        else:
            return
        state = trial


def _step_from(likelihood: Likelihood, state: State, fixed: Floats | None) -> Step | None:
    reach = likelihood.coordinates.reach
    factor = regular = cholesky_factor(state.curvature)
    if factor is None:
        # Some rows' weights have vanished. A ridge leads back to where they count.
        products = reach.T @ reach
        ridge = 1e-8 * max((state.curvature.diagonal() / products.diagonal()).max(), 1.0)
        factor = cholesky_factor(state.curvature + ridge * products)
    if factor is None:
        return None
    with np.errstate(all="ignore"):
        inverse = invert_triangle(factor)
        pull = state.gradient @ inverse
        if fixed is not None:
            normals = np.linalg.qr(np.atleast_2d(fixed @ inverse).T).Q
            pull -= normals @ (pull @ normals)
        move = inverse @ pull
        # Under the inverse link η has the outcome's unit, so only relative changes mean anything.
        scale = float(np.linalg.norm(reach @ state.point)) + (likelihood.family.link is not INVERSE)
        shift = float(np.linalg.norm(reach @ move))
        if not math.isfinite(shift):
            return None
        longest = 10 * scale
        if shift > longest > 0:
            move *= longest / shift
        size = shift / scale if scale else shift
        # One wild value can dwarf the η of all other rows, so the move is also measured in standard errors.
        errors = float(np.linalg.norm(pull)) / math.sqrt(
            max(state.deviance, 0) + _total_weight(likelihood, state)
        )
    return Step(state, move, math.inf if regular is None else max(size, errors), inverse)


def _total_weight(likelihood: Likelihood, state: State) -> float:
    if likelihood.family.link is INVERSE:
        return len(likelihood.outcome) if likelihood.weights is None else float(likelihood.weights.sum())
    return sum(float(rows.weights.sum()) for rows in state.rows) + 1e-300
