"""A generalised linear model, fitted until rounding is all that is left."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import RowSource, for_each
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.glm.coordinates import coordinates_of, is_ill_conditioned, sample_step
from regdesk.engine.glm.families import Binomial, Family, Poisson
from regdesk.engine.glm.likelihood import Likelihood, State, cholesky_factor
from regdesk.engine.glm.links import LOGIT
from regdesk.engine.glm.newton import MOST_STEPS, NotConverged, Step, newton_steps
from regdesk.engine.glm.separation import refuse_separation
from regdesk.engine.least_squares import Fit
from regdesk.support.records import dataclass

_CONVERGED = 2e-13
_ROUNDING_FLOOR = 1e-10
"""Steps this small that have stopped shrinking are rounding."""
_NEAR = 1e-3
_USUAL_STEPS = 12
_MOST_TURNS = 3
_SUSPECT_ERROR = 1e3
"""A standard error of η so large that only rounding may have ended the steps."""
_LEAST_WEIGHT = 1e-300


@dataclass(frozen=True, eq=False)
class GlmFit:
    working: Fit
    """The least-squares fit of the working problem at the estimates. Its `root_covariance` is from the
    expected information at dispersion 1, its `rss` is Pearson's χ², and it predicts η less the offset."""
    working_weights: Floats
    """With the prior weights in them."""
    eta: Floats
    """With the offset in it."""
    row_deviances: Floats
    deviance: float
    penalty: float
    """What Firth's method adds to the deviance, -log|X'WX|; otherwise 0."""
    steps: int
    likelihood: Likelihood
    point: Floats
    """The estimates in the likelihood's coordinates."""

    @property
    def family(self) -> Family:
        return self.likelihood.family


def fit_glm(
    design: RowSource,
    outcome: Floats,
    family: Family,
    *,
    intercept: bool,
    weights: Floats | None = None,
    offset: Floats | None = None,
    firth: bool = False,
    start: Floats | None = None,
) -> GlmFit:
    """Raises `Separated` or `NotConverged` rather than return anything but the peak.

    Weights are positive, and the outcome is possible in the family. `start` holds coefficients.
    """
    assert not firth or family in (Binomial(LOGIT), Poisson())
    coordinates = coordinates_of(design, intercept)
    likelihood = Likelihood(coordinates, family, outcome, weights, offset, firth)
    return maximise(likelihood, None if start is None else coordinates.point_of(start))


def maximise(likelihood: Likelihood, start: Floats | None = None) -> GlmFit:
    state = _first_state(likelihood, start)
    steps, previous, turns = newton_steps(likelihood, state), math.inf, 0
    may_be_separated = not likelihood.firth
    for count in range(1, MOST_STEPS + 1):
        step = next(steps, None)
        converged = step is not None and step.size <= (
            _ROUNDING_FLOOR if step.size > previous / 1.1 else _CONVERGED
        )
        if may_be_separated and (
            step is None or count == _USUAL_STEPS or (converged and _is_vague(likelihood, step))
        ):
            refuse_separation(likelihood.coordinates, likelihood.family.edges(likelihood.outcome))
            may_be_separated = False
        if step is None:
            break
        previous = step.size
        if step.size < _NEAR and turns < _MOST_TURNS and (turned := _turned(likelihood, step)):
            (likelihood, point), previous, turns = turned, math.inf, turns + 1
            steps = newton_steps(likelihood, likelihood.at(point))
        elif converged:
            return _finished(likelihood, step, count)
        elif likelihood.firth and count >= _USUAL_STEPS and not likelihood.is_hard:
            likelihood, previous = replace(likelihood, is_hard=True), math.inf
            steps = newton_steps(likelihood, likelihood.at(step.state.point))
    raise NotConverged


def _first_state(likelihood: Likelihood, start: Floats | None) -> State:
    if start is None and (step := sample_step(likelihood.coordinates.design)) > 1:
        sample = likelihood.sampled(step)
        steps = islice(newton_steps(sample, _first_state(sample, None)), _USUAL_STEPS)
        start = next((each.state.point + each.move for each in steps if each.size < 10 * _NEAR), None)
    if start is not None and math.isfinite((state := likelihood.at(start)).objective):
        return state
    state = likelihood.at(likelihood.first_point())
    return state if math.isfinite(state.objective) else likelihood.at(likelihood.level_point())


def _is_vague(likelihood: Likelihood, step: Step) -> bool:
    typical_weight = 1.0 if likelihood.weights is None else float(likelihood.weights.mean())
    error = np.linalg.norm(likelihood.coordinates.reach @ step.inverse) * math.sqrt(typical_weight)
    return bool(error > _SUSPECT_ERROR)


def _turned(likelihood: Likelihood, step: Step) -> tuple[Likelihood, Floats] | None:
    """Better coordinates and the next point in them, where the weights have made the columns collinear."""
    factor = cholesky_factor(step.state.curvature)
    if factor is None or not is_ill_conditioned(factor, step.inverse):
        return None
    coordinates = likelihood.coordinates.turned(factor, invert_triangle(factor))
    return replace(likelihood, coordinates=coordinates), factor @ (step.state.point + step.move)


def _finished(likelihood: Likelihood, step: Step, count: int) -> GlmFit:
    state, point = step.state, step.state.point + step.move
    if state.information is None:
        state = likelihood.at(point, expected=True)
    if state.information is None or (factor := cholesky_factor(state.information)) is None:
        raise NotConverged
    eta, residuals, weights, deviances = for_each(
        np.concatenate, list(zip(*state.rows, strict=True)), len(likelihood.outcome)
    )
    np.maximum(weights, _LEAST_WEIGHT, out=weights)
    residuals /= weights
    working = likelihood.coordinates.fit_at(point, factor, residuals, weights)
    penalty = (
        -2 * float(np.log(np.abs(working.factor[:, working.kept].diagonal())).sum())
        if likelihood.firth
        else 0.0
    )
    return GlmFit(
        working,
        weights,
        eta,
        np.maximum(deviances, 0, out=deviances),
        max(state.deviance, 0.0),
        penalty,
        count,
        likelihood,
        point,
    )
