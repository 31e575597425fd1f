"""A model fitted by least squares."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine import influence
from regdesk.engine.added_columns import places_of
from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.least_squares import least_squares
from regdesk.formula.frame import Frame
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.models.estimates import Estimates
from regdesk.models.factored import solved
from regdesk.models.model import ModelKind
from regdesk.models.projection import ProjectionModel
from regdesk.models.scatter import HasScatter
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.sharing import cached_property


class LinearModel(ProjectionModel, HasScatter):
    """It has σ, sums of squares, and sub-models that need no further pass over the rows."""

    @classmethod
    def of(cls, kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> Self:
        schema = frame.design.schema
        outcome = frame.observed - frame.design.offset() if schema.formula.offsets else frame.observed
        frame, fit = solved(
            frame,
            table,
            lambda design: least_squares(design, outcome, frame.weights, schema.intercept),
            lambda fit, recoding: fit.recoded(recoding, schema.intercept),
        )
        return cls(kind, spec, table, frame, fit)

    @property
    def working_weights(self) -> Floats | None:
        return self.frame.weights

    @property
    def jackknifes_clusters(self) -> bool:
        return False

    @property
    def _cluster_correction(self) -> float:
        return (self.n - 1) / self.df

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def deviance(self) -> float:
        return self.fit.rss

    @cached_property
    def ess(self) -> float:
        """About the mean where there is an intercept, else about zero. An offset explains nothing."""
        return float((self.fit.effects[int(self.schema.intercept) :] ** 2).sum())

    @property
    def tss(self) -> float:
        return self.ess + self.fit.rss

    @property
    def r_squared(self) -> float:
        return self.ess / self.tss if self.tss else math.nan

    @cached_property
    def centred_r_squared(self) -> float:
        return self.r_squared if self.schema.intercept else self._share_explained()

    @property
    def adjusted_r_squared(self) -> float:
        if not (self.df and self.tss):
            return math.nan
        return 1 - self.fit.rss / self.tss * (self.n - self.schema.intercept) / self.df

    @property
    def log_likelihood(self) -> float:
        if not self.fit.rss:
            return math.inf
        return (
            self.frame.sum_of_log_weights - self.n * (math.log(2 * math.pi * self.fit.rss / self.n) + 1)
        ) / 2

    @property
    def parameter_count(self) -> int:
        return self.rank + 1

    @cached_property
    def fitted(self) -> Floats:
        return self.frame.observed - self.fit.residuals

    @property
    def residuals(self) -> Floats:
        return self.fit.residuals

    @property
    def standardised_residuals(self) -> Floats:
        return self.standardised_pearson

    @cached_property
    def studentised_residuals(self) -> Floats:
        return influence.studentised(self.standardised_pearson, self.df)

    @property
    def deletion_residuals(self) -> Floats:
        return self.studentised_residuals

    @cached_property
    def is_perfect(self) -> bool:
        """The residuals are no larger than the rounding of the outcome."""
        outcome = self.weighted(self.frame.observed)
        return self.fit.rss <= 1e-30 * float(outcome @ outcome)

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        return {"": self.linear_predictor(block)}

    @cached_property
    def overall_test(self) -> HypothesisTest:
        first = int(self.schema.intercept)
        return self.covariance.test_along(np.eye(self.rank)[:, first:], self.fit.effects[first:])

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        return self.wald_term_test(terms, ignored)

    def sequential_tests(self) -> list[HypothesisTest]:
        """Always with classical errors."""
        effects = (self.fit.effects[places_of(self.fit, term.columns)] for term in self.schema.terms)
        return [self._f_test(float(each @ each), len(each)) for each in effects]

    def test_against(self, smaller: Self, scale_from: Self | None = None) -> HypothesisTest:
        """Subtracting the residuals, not their sums of squares, keeps the digits of a small gain."""
        moved, count = smaller.weighted_residuals - self.weighted_residuals, self.rank - smaller.rank
        return (scale_from or self)._f_test(float(moved @ moved) if count else 0.0, count)

    def _f_test(self, gain: float, count: int) -> HypothesisTest:
        return HypothesisTest(
            float(ratio(np.array(gain), np.array(count * self.dispersion))), count, self.df, gain
        )
