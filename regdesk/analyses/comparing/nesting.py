"""Whether one model is a special case of another, and the test between them.

The models have the same outcome, weights and rows.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import ratio
from regdesk.engine.basis import Basis
from regdesk.engine.least_squares import least_squares
from regdesk.engine.spans import coordinates_in, spans
from regdesk.formula.schema import Term
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups, RandomPart
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


def offset_labels(model: Model) -> set[str]:
    return {model.schema.variables[index].label for index in model.schema.formula.offsets}


def only_adds_columns(small: Model, large: Model) -> bool:
    """The plain kind of nesting, which shows in the formulas."""
    return (
        offset_labels(small) == offset_labels(large)
        and small.schema.intercept <= large.schema.intercept
        and _codings(small) <= _codings(large)
    )


def _codings(model: Model) -> set[tuple[object, ...]]:
    variables = model.schema.variables
    return {
        (
            term.label,
            term.every_level,
            *((variables[i].reference, variables[i].coding) for i in term.variables),
        )
        for term in model.schema.terms
    }


def added_terms(small: Model, large: Model) -> list[Term]:
    known = {term.label for term in small.schema.terms}
    return [term for term in large.schema.terms if term.label not in known]


def is_nested(small: HasSubmodels, large: HasSubmodels) -> bool:
    """Whether the large one can give every set of fitted values that the small one can."""
    if small.link_scale != large.link_scale or small.kind.name not in (large.kind.name, large.extends_kind):
        return False
    if not all(any(_holds(outer, part) for outer in random_parts(large)) for part in random_parts(small)):
        return False
    if only_adds_columns(small, large):
        return True
    if small.rank > large.rank or not spans(outer := _basis(large), _basis(small).block):
        return False
    shift = outer.weighted(np.zeros(large.n) + small.design.offset() - large.design.offset(), slice(None))
    return spans(outer, lambda rows: shift[None, rows])


def random_parts(model: HasSubmodels) -> Sequence[RandomPart]:
    return model.parts if isinstance(model, HasGroups) else ()


def _holds(outer: RandomPart, part: RandomPart) -> bool:
    groups = outer.grouping
    is_same = groups.count == part.grouping.count and groups.lies_within(part.grouping)
    return is_same and set(part.columns.names) <= set(outer.columns.names)


def _basis(model: HasSubmodels) -> Basis:
    """Weighted alike for every model of a comparison, which working weights are not."""
    if isinstance(model, LinearModel):
        return model.basis()
    return Basis(
        model.design, least_squares(model.design, model.frame.observed, None, model.schema.intercept), None
    )


@dataclass(frozen=True, eq=False)
class ModelStep:
    """From a model to a larger one in which it is nested."""

    small: HasSubmodels
    large: HasSubmodels

    @property
    def df(self) -> int:
        return self.large.parameter_count - self.small.parameter_count

    @property
    def is_at_boundary(self) -> bool:
        return self.small.kind is not self.large.kind

    @property
    def changes_groups(self) -> bool:
        return False

    @property
    def is_plain(self) -> bool:
        """Its test needs only the two deviances or likelihoods."""
        return not (self.is_at_boundary or self.large.is_robust or self.large.spec.firth)

    @cached_property
    def squares(self) -> float:
        return self.large.test_against(self.small).gain

    @property
    def error_increase(self) -> float:
        return float(ratio(np.array(self.squares), np.array(self.large.deviance)))

    def f_test(self, error_from: HasSubmodels) -> HypothesisTest:
        return replace(self.large.test_against(self.small, error_from), df2=error_from.test_df)

    @cached_property
    def test(self) -> HypothesisTest:
        """With the larger model's own kind of standard errors."""
        small, large = self.small, self.large
        if self.is_plain or not self.df:
            return self.f_test(large)
        if isinstance(small, LinearModel) and isinstance(large, LinearModel):
            return _wald_test(small, large)
        if self.is_at_boundary and not (small.is_robust or large.is_robust):
            gain = max(2 * (large.log_likelihood - small.log_likelihood), 0.0)
            return HypothesisTest(gain, self.df, gain=gain, at_boundary=True)
        if (
            self.is_at_boundary
            or not only_adds_columns(small, large)
            or small.schema.intercept < large.schema.intercept
        ):
            return HypothesisTest(math.nan, self.df, large.test_df)
        return large.term_test(added_terms(small, large))


def _wald_test(small: LinearModel, large: LinearModel) -> HypothesisTest:
    """Also where the smaller model's columns are not among the larger one's."""
    shared = coordinates_in(large.basis(), small.basis().block)
    added = np.linalg.qr(shared, mode="complete").Q[:, small.rank :]
    moved = small.weighted_residuals - large.weighted_residuals
    return large.covariance.wald_test(
        added, coordinates_in(large.basis(), lambda rows: moved[None, rows])[:, 0] @ added
    )
