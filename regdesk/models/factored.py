"""What follows from a triangular factor of a model's information."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.added_columns import added_space, places_of, variance_inflations
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.least_squares import Fit, OutOfRange, Recoding
from regdesk.formula.design import Design, recentred
from regdesk.formula.frame import Frame
from regdesk.formula.restrictions import Restrictions
from regdesk.formula.schema import Term
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates
from regdesk.models.interfaces import HasTerms, added_test
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

T = TypeVar("T")

_TOLERANCE, _ROUNDING = 1e-7, 1e-13
_MOST_COLUMNS_EXAMINED = 200


def solved(
    frame: Frame, table: Table, solve: Callable[[Design], T], recode: Callable[[T, Recoding], T | None]
) -> tuple[Frame, T]:
    """Solves the frame's design, with any variable that is far from zero measured from its centre."""
    design = frame.design.uncentred()
    try:
        if (centred := recentred(design, table)) and (solution := recode(solve(centred[0]), centred[1])):
            return replace(frame, design=centred[0]), solution
        return replace(frame, design=design), solve(design)
    except OutOfRange as error:
        name = (*design.schema.names, design.schema.variables[0].label)[error.column]
        raise UserError(f"The values of {name} are too large or too small to fit. Change its unit.") from None


def linear_predictor(fit: Fit, intercept: bool, covariance: Covariance, block: Floats) -> Estimates:
    """x′b plus the offset. `block` is as `design_block` gives, or is an average or a difference of such."""
    # In a difference the intercept has cancelled, and with it the centres.
    ones = block[0] if intercept else np.zeros(block.shape[1])
    centred = block[:-1] - fit.centres[:-1, None] * ones
    coordinates = fit.inverse_factor.T @ centred[fit.kept]
    predictions = fit.effects @ coordinates + fit.centres[-1] * ones + block[-1]
    aliased = np.flatnonzero(np.isnan(fit.coefficients))
    relations = fit.factor[:, aliased].T
    sizes = np.outer(np.linalg.norm(relations, axis=1), np.linalg.norm(coordinates, axis=0))
    allowances = _TOLERANCE * sizes + _ROUNDING * np.abs(block[aliased])
    return Estimates(
        covariance, coordinates, predictions, centred[aliased] - relations @ coordinates, allowances
    )


@dataclass(frozen=True, eq=False)
class FactoredModel(HasTerms):
    fit: Fit

    @property
    def coefficients(self) -> Floats:
        return self.fit.coefficients

    @property
    def root_covariance(self) -> Floats:
        return self.fit.root_covariance

    def linear_predictor(self, block: Floats) -> Estimates:
        return linear_predictor(self.fit, self.schema.intercept, self.covariance, block)

    def determining_columns(self, column: int) -> Ints:
        return self.fit.determining_columns(column)

    @cached_property
    def least_own_share(self) -> float:
        if not 0 < self.rank <= _MOST_COLUMNS_EXAMINED:
            return 1.0
        triangle = np.linalg.qr(np.linalg.inv(self.root_covariance)).R
        return float((np.abs(triangle.diagonal()) / np.hypot.reduce(triangle, axis=0)).min())

    def variance_inflations(self, terms: Sequence[Term]) -> Floats:
        return variance_inflations(self.fit, [term.columns for term in terms], self.schema.intercept)

    def wald_test(self, restrictions: Restrictions) -> HypothesisTest:
        zeroed = restrictions.zeroed
        if not (self.fit.recoding and zeroed and min(zeroed) >= self.schema.intercept):
            return super().wald_test(restrictions)
        # The raw powers of a variable far from zero are too nearly parallel to test as they are.
        space = self.fit.duals(places_of(self.fit, zeroed))
        return self.covariance.wald_test(space, self.fit.effects @ space)

    def wald_term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """For least squares with classical errors, this is the F test of the two nested models."""
        columns, others = ([column for term in each for column in term.columns] for each in (terms, ignored))

        def along(space: Floats) -> HypothesisTest:
            return self.covariance.test_along(space, self.fit.effects @ space)

        if not (self.is_robust and others):
            return along(added_space(self.fit, columns, others))
        test = added_test(
            along(added_space(self.fit, [*columns, *others])), along(added_space(self.fit, others))
        )
        return replace(test, gain=along(added_space(self.fit, columns, others)).gain)
