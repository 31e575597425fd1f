"""The passes over the rows that give the deviance and its derivatives at a point."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, inner_products, total
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.glm.coordinates import Coordinates
from regdesk.engine.glm.families import Family, RowTerms
from regdesk.engine.glm.links import LOGIT
from regdesk.support.records import dataclass

_CHEAP_FIRTH_WORK, _MOST_FIRTH_WORK = 2e7, 2e10
"""Rows × columns³, the cost of the penalty's exact curvature. An approximate one takes more steps."""


class RowValues(NamedTuple):
    eta: Floats
    score: Floats
    weights: Floats
    deviance: Floats


@dataclass(frozen=True, eq=False)
class State:
    point: Floats
    deviance: float
    """Not finite where the point gives some row an impossible mean."""
    gradient: Floats
    """Of the log-likelihood, with any penalty."""
    curvature: Floats
    """Minus its second derivatives."""
    information: Floats | None
    """X'WX with the expected weights, if the pass gave it."""
    rows: list[RowValues]
    """For each block."""
    penalty: float = 0.0
    """Firth's, on the scale of the deviance: -log|X'WX|."""

    @property
    def objective(self) -> float:
        return self.deviance + self.penalty


def cholesky_factor(products: Floats) -> Floats | None:
    """Upper triangular. None unless the matrix is positive definite."""
    try:
        factor = np.asarray(np.linalg.cholesky(products), np.float64).T
    except np.linalg.LinAlgError:
        return None
    return factor if np.isfinite(factor).all() else None


def _weighted_products(block: Floats, weights: Floats) -> Floats:
    """Uses up a block that may be written to."""
    scaled = np.multiply(block, np.sqrt(weights), out=block if block.flags.writeable else None)
    return inner_products(scaled, scaled)


@dataclass(frozen=True, eq=False)
class Likelihood:
    coordinates: Coordinates
    family: Family
    outcome: Floats
    weights: Floats | None
    offset: Floats | None
    firth: bool
    is_hard: bool = False
    """The usual number of steps was not enough, so Firth's exact curvature is worth more work."""

    def sampled(self, step: int) -> "Likelihood":
        weights, offset = (None if each is None else each[::step] for each in (self.weights, self.offset))
        outcome = self.outcome[::step].copy()
        return Likelihood(self.coordinates.sampled(step), self.family, outcome, weights, offset, self.firth)

    def _terms(self, rows: slice, eta: Floats) -> RowTerms:
        terms = self.family.terms(self.outcome[rows], eta)
        if self.weights is None:
            return terms
        deviance, score, expected, observed = (each * self.weights[rows] for each in terms)
        return RowTerms(deviance, score, expected, expected if terms.observed is terms.expected else observed)

    def at(self, point: Floats, expected: bool = False) -> State:
        """With `expected`, the curvature is the expected information in place of the observed."""

        def of_block(rows: slice) -> tuple[float, Floats, Floats, bool, RowValues]:
            with np.errstate(all="ignore"):
                block = self.coordinates.block(rows)
                eta = np.dot(point, block)
                if self.offset is not None:
                    eta += self.offset[rows]
                terms = self._terms(rows, eta)
                gradient = inner_products(block, terms.score)
                weights = terms.expected if expected else terms.observed
                values = RowValues(eta, terms.score, terms.expected, terms.deviance)
                products = _weighted_products(block, weights)
                return terms.deviance.sum(), gradient, products, weights is terms.expected, values

        deviance, gradient, curvature, values = 0.0, np.zeros(len(point)), np.zeros((len(point),) * 2), []
        with np.errstate(all="ignore"):
            for part in in_parallel(of_block, self.coordinates.blocks):
                deviance += float(part[0])
                gradient += part[1]
                curvature += part[2]
                values.append(part[4])
            state = State(point, deviance, gradient, curvature, curvature if part[3] else None, values)
            return self._penalised(state) if self.firth else state

    def _penalised(self, state: State) -> State:
        """Adds ½ log|X'WX| to a logistic or Poisson log-likelihood."""
        factor = cholesky_factor(state.curvature)
        if factor is None:
            return replace(state, penalty=np.inf)
        inverse, rank = invert_triangle(factor), len(factor)
        exact = len(self.outcome) * rank**3 <= (_MOST_FIRTH_WORK if self.is_hard else _CHEAP_FIRTH_WORK)

        def of_block(piece: tuple[slice, RowValues]) -> Floats:
            block, (eta, _, weights, _) = self.coordinates.block(piece[0]), piece[1]
            unit = inverse.T @ block
            leverage = weights * np.square(unit).sum(axis=0)
            # A weight's first and second derivatives in η over itself, and what the penalty about adds to it.
            tilt, bend, added = np.ones(1), np.ones(1), np.full(1, 0.5)
            if self.family.link is LOGIT:
                tilt, bend, added = -np.tanh(eta / 2), 1 - 6 * LOGIT.slope(eta), LOGIT.slope(eta)
            # The last columns hold the derivatives of X'WX, in coordinates where it is the identity.
            lines = [block @ (leverage * tilt / 2), (block * (leverage * added)) @ block.T]
            if exact:
                lines.append((block * (leverage * bend)) @ block.T)
                lines += [(block * (weights * tilt * line)) @ unit.T for line in unit]
            return np.column_stack(lines)

        sums = total(in_parallel(of_block, list(zip(self.coordinates.blocks, state.rows, strict=True))))
        added, second, changes = np.split(sums[:, 1:], [rank, 2 * rank], axis=1)
        curvature = state.curvature + (changes @ changes.T - second) / 2 if exact else None
        if curvature is None or cholesky_factor(curvature) is None:
            curvature = state.curvature + added
        penalty = -2 * float(np.log(factor.diagonal()).sum())
        return replace(state, gradient=state.gradient + sums[:, 0], curvature=curvature, penalty=penalty)

    def first_point(self) -> Floats:
        """One step of reweighted least squares from the outcome itself, which is how R starts."""

        def of_block(rows: slice) -> Floats:
            prior = 1.0 if self.weights is None else self.weights[rows]
            eta = self.family.link.predictor(self.family.first_means(self.outcome[rows], prior))
            block, weights = self.coordinates.block(rows), self._terms(rows, eta).expected
            target = block @ (weights * (eta if self.offset is None else eta - self.offset[rows]))
            return np.column_stack([_weighted_products(block, weights), target])

        sums = total(in_parallel(of_block, self.coordinates.blocks))
        if (factor := cholesky_factor(sums[:, :-1])) is None:
            return self.level_point()
        inverse = invert_triangle(factor)
        return np.asarray(inverse @ (sums[:, -1] @ inverse))

    def level_point(self) -> Floats:
        """The intercept alone, near the mean of the outcome."""
        coefficients = np.zeros(self.coordinates.design.width)
        if self.coordinates.intercept:
            mean = np.average(self.outcome, weights=self.weights, keepdims=True)
            coefficients[:1] = self.family.link.predictor(self.family.first_means(mean, len(self.outcome)))
            coefficients[0] -= 0.0 if self.offset is None else self.offset.mean()
        return self.coordinates.point_of(coefficients)
