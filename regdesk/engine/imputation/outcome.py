"""The user's own model, as the equation for the outcome. It says which imputed predictors are plausible."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.glm.families import Binomial, Family, Gamma, NegativeBinomial, Poisson
from regdesk.engine.imputation.draws import linear_draw, peak

_WEAK_PRECISION = 0.01
_LARGEST_THETA = 1e6
_LARGEST_MEAN = 1e12


class Outcome(ABC):
    """`values` has NaN for a gap. A `basis` is the design's lines, made roughly orthonormal per row."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values.copy(), weights
        self.dispersion = 1.0

    @abstractmethod
    def draw_slopes(self, random: np.random.Generator, basis: Floats, offset: Floats, rows: Ints) -> Floats:
        """From these rows, which `basis` and `offset` already are of. It draws the dispersion too."""

    @abstractmethod
    def deviances(self, values: Floats, eta: Floats) -> Floats: ...

    @abstractmethod
    def draw_values(self, random: np.random.Generator, eta: Floats, weights: Floats) -> Floats: ...

    def log_likelihoods(self, rows: Ints, eta: Floats) -> Floats:
        """Less what does not depend on η, which has a line for each candidate."""
        values = np.broadcast_to(self.values[rows], eta.shape)
        return self.deviances(values, eta) * (self.weights[rows] / (-2 * self.dispersion))


class NormalOutcome(Outcome):
    def draw_slopes(self, random: np.random.Generator, basis: Floats, offset: Floats, rows: Ints) -> Floats:
        roots = np.sqrt(self.weights[rows] / self.weights.mean())
        lines, outcome = basis * roots, (self.values[rows] - offset) * roots
        # Working from the residuals keeps the digits of an outcome that is far from zero.
        products = lines @ lines.T
        start = np.linalg.lstsq(products, lines @ outcome, rcond=None)[0]
        residuals = outcome - start @ lines
        unit = float(residuals.std()) or 1.0
        lines = np.vstack([lines, residuals / unit])
        moves, sigma = linear_draw(random, lines @ lines.T, len(basis), np.arange(len(basis)), len(rows))
        self.dispersion = (sigma * unit) ** 2 * float(self.weights.mean())
        return np.asarray(start + moves * unit)

    def deviances(self, values: Floats, eta: Floats) -> Floats:
        return np.square(values - eta)

    def draw_values(self, random: np.random.Generator, eta: Floats, weights: Floats) -> Floats:
        return eta + np.sqrt(self.dispersion / weights) * random.standard_normal(eta.shape)


class GeneralisedOutcome(Outcome):
    """Its slopes are drawn from the normal approximation to their posterior."""

    def __init__(self, values: Floats, weights: Floats, family: Family, has_dispersion: bool) -> None:
        super().__init__(values, weights)
        self._family, self._has_dispersion = family, has_dispersion
        self._peak: Floats | None = None

    def draw_slopes(self, random: np.random.Generator, basis: Floats, offset: Floats, rows: Ints) -> Floats:
        family, link, values, weights = self._family, self._family.link, self.values[rows], self.weights[rows]
        mean = np.average(values, weights=weights, keepdims=True)
        level = link.predictor(mean)
        flat = np.asarray(np.linalg.solve(basis @ basis.T, basis @ (level - offset)), np.float64)
        information = float((link.slope(level) ** 2 / family.variance(mean))[0] * weights.mean())
        precision = _WEAK_PRECISION * min(1.0, information)

        def objective(slopes: Floats) -> tuple[float, Floats, Floats]:
            eta, away = slopes @ basis + offset, slopes - flat
            means, rises = link.mean(eta), link.slope(eta)
            ratios = weights * rises / np.maximum(family.variance(means), 1e-300)
            loss = (weights @ self.deviances(values, eta) + precision * away @ away) / 2
            hessian = (basis * (ratios * rises)) @ basis.T + precision * np.eye(len(basis))
            return float(loss), basis @ (ratios * (means - values)) + precision * away, hessian

        is_usable = self._peak is not None and objective(self._peak)[0] < objective(flat)[0]
        self._peak, root = peak(objective, self._peak if is_usable and self._peak is not None else flat)
        self._draw_spread(random, values, link.mean(self._peak @ basis + offset), weights, len(basis))
        return self._peak + math.sqrt(self.dispersion) * (root @ random.standard_normal(len(basis)))

    def _draw_spread(
        self, random: np.random.Generator, values: Floats, means: Floats, weights: Floats, rank: int
    ) -> None:
        family, squares = self._family, np.square(values - means)
        inflation = len(values) / random.chisquare(len(values) - rank)
        if self._has_dispersion:
            self.dispersion = (
                max(float(np.mean(weights * squares / family.variance(means))), 1e-12) * inflation
            )
        elif isinstance(family, NegativeBinomial):
            # One step towards the moment estimate of θ. The sweeps repeat it.
            shares = weights / (1 + means / family.theta) ** 2
            excess = float(shares @ (squares * inflation - means) / (shares @ means**2))
            self._family = replace(family, theta=1 / max(excess, 1 / _LARGEST_THETA))

    def deviances(self, values: Floats, eta: Floats) -> Floats:
        return self._family.unit_deviance(values.ravel(), eta.ravel()).reshape(eta.shape)

    def draw_values(self, random: np.random.Generator, eta: Floats, weights: Floats) -> Floats:
        family = self._family
        means = np.abs(family.link.mean(eta)).clip(1e-300, _LARGEST_MEAN)
        if isinstance(family, Gamma):
            return np.maximum(family.draw(random, means, weights / self.dispersion), 1e-300)
        if isinstance(family, Poisson) and self.dispersion > 1:
            means = random.gamma(means / (self.dispersion - 1), self.dispersion - 1)
        elif isinstance(family, Poisson):
            return self.dispersion * family.draw(random, (means / self.dispersion).clip(0, _LARGEST_MEAN))
        if isinstance(family, Binomial):
            return (random.random(means.shape) < means).astype(np.float64)
        return family.draw(random, means)
