"""The negative binomial's θ by maximum likelihood, in turns with the coefficients, as in `MASS::glm.nb`."""

import math
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.glm.families import NegativeBinomial
from regdesk.engine.glm.fitting import GlmFit, maximise
from regdesk.engine.glm.links import LOG
from regdesk.engine.glm.newton import MOST_STEPS, NotConverged
from regdesk.engine.special import special
from regdesk.support.errors import UserError

_CONVERGED = 1e-12
_ROUNDING_FLOOR = 1e-8
_LARGEST_RATIO = 1e7
"""Of θ to the largest mean. Beyond it the variance is Poisson's in every digit shown."""
_SERIES_FROM = 50.0


class NotOverdispersed(UserError):
    def __init__(self) -> None:
        super().__init__("The counts vary no more than a Poisson model expects, so θ would be infinite.")


def with_theta(poisson: GlmFit) -> tuple[GlmFit, float]:
    """The negative binomial fit of the same model, and the standard error of its θ at the fitted means."""
    fit, theta = _first_fit(poisson)
    counts = _Counts(poisson)
    largest = _LARGEST_RATIO * LOG.mean(poisson.eta).max()
    low, high, position = -math.inf, math.inf, math.log(theta)
    last: tuple[float, float] | None = None
    for rounds in range(1, MOST_STEPS + 1):
        score, information = counts.derivatives(theta, LOG.mean(fit.eta))
        slope, curvature = theta * score, theta**2 * information - theta * score
        # The secant also follows the coefficients as they move with θ.
        if last is not None and abs(position - last[0]) > _ROUNDING_FLOOR:
            curvature = (last[1] - slope) / (position - last[0])
        change = slope / curvature if curvature > 0 else math.copysign(2, slope)
        if abs(change) < _CONVERGED or high - low < _CONVERGED:
            return replace(fit, steps=rounds), 1 / math.sqrt(information) if information > 0 else math.nan
        low, high = (position, high) if slope > 0 else (low, position)
        last, position = (position, slope), position + min(max(change, -2), 2)
        if not low < position < high:
            position = (low + high) / 2
        if (theta := math.exp(position)) > largest:
            raise NotOverdispersed
        fit = _at_theta(fit, theta)
    raise NotConverged


def _at_theta(fit: GlmFit, theta: float) -> GlmFit:
    return maximise(replace(fit.likelihood, family=NegativeBinomial(theta)), fit.point)


def _first_fit(poisson: GlmFit) -> tuple[GlmFit, float]:
    outcome, weights, mean = poisson.likelihood.outcome, poisson.likelihood.weights, LOG.mean(poisson.eta)
    excess = np.average(np.square(outcome - mean) - outcome, weights=weights)
    if excess > 0:
        theta = float(np.clip(np.average(np.square(mean), weights=weights) / excess, 0.01, 1000))
        return _at_theta(poisson, theta), theta

    def height(fit: GlmFit) -> float:
        return float(np.average(fit.family.log_density(outcome, fit.eta), weights=weights))

    # A few large counts that the fit passes through can hide a higher peak at a small θ.
    for theta in (0.3, 1.0, 3.0, 10.0, 30.0):
        if height(fit := _at_theta(poisson, theta)) > height(poisson):
            return fit, theta
    raise NotOverdispersed


def _digamma_less_log(values: Floats) -> tuple[Floats, Floats]:
    """ψ(x) - log x and its derivative, by series where subtracting would lose the digits."""
    r = 1 / np.maximum(values, _SERIES_FROM)
    series = -r / 2 - r**2 / 12 + r**4 / 120 - r**6 / 252 + r**8 / 240
    series_slope = r**2 / 2 + r**3 / 6 - r**5 / 30 + r**7 / 42 - r**9 / 30
    small = values < _SERIES_FROM
    return (
        np.where(small, special().digamma(values) - np.log(values), series),
        np.where(small, special().polygamma(1, values) - 1 / values, series_slope),
    )


class _Counts:
    def __init__(self, fit: GlmFit) -> None:
        self.outcome, weights = fit.likelihood.outcome, fit.likelihood.weights
        self.weights = np.ones(len(self.outcome)) if weights is None else weights
        self.distinct, places = np.unique(self.outcome, return_inverse=True)
        self.totals = np.bincount(places, self.weights)

    def derivatives(self, theta: float, mean: Floats) -> tuple[float, float]:
        """The score and the observed information for θ, with the means held."""
        gaps, slopes = _digamma_less_log(theta + np.append(self.distinct, 0.0))
        departures = (self.outcome - mean) / (theta + mean)
        logs = np.where(
            departures > -0.5,
            np.log1p(np.maximum(departures, -0.5)),
            np.log((theta + self.outcome) / (theta + mean)),
        )
        score = self.totals @ (gaps[:-1] - gaps[-1]) + self.weights @ (logs - departures)
        bend = self.totals @ (slopes[:-1] - slopes[-1]) + self.weights @ (
            departures**2 / (theta + self.outcome)
        )
        return float(score), -float(bend)
