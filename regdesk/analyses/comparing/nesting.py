"""Whether one model is a special case of another, and the test between them.

The models have the same outcome, weights and rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from regdesk.engine.arrays import ratio
from regdesk.engine.spans import coordinates_in, spans
from regdesk.models.linear.model import LinearModel
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.sharing import cached_property


def offset_labels(model: LinearModel) -> set[str]:
    return {model.schema.variables[index].label for index in model.schema.formula.offsets}


def only_adds_columns(small: LinearModel, large: LinearModel) -> bool:
    """The plain kind of nesting, which shows in the formulas."""
    return (
        offset_labels(small) == offset_labels(large)
        and small.schema.intercept <= large.schema.intercept
        and _codings(small) <= _codings(large)
    )


def _codings(model: LinearModel) -> set[tuple[object, ...]]:
    variables = model.schema.variables
    return {
        (
            term.label,
            term.every_level,
            *((variables[i].reference, variables[i].coding) for i in term.variables),
        )
        for term in model.schema.terms
    }


def is_nested(small: LinearModel, large: LinearModel) -> bool:
    """Whether the large one can give every set of fitted values that the small one can."""
    if only_adds_columns(small, large):
        return True
    if small.rank > large.rank or not spans(large.basis(), small.basis().block):
        return False
    shift = large.weighted(np.zeros(large.n) + small.design.offset() - large.design.offset())
    return spans(large.basis(), lambda rows: shift[None, rows])


@dataclass(frozen=True, eq=False)
class ModelStep:
    """From a model to a larger one in which it is nested."""

    small: LinearModel
    large: LinearModel

    @property
    def df(self) -> int:
        return self.small.df - self.large.df

    @cached_property
    def squares(self) -> float:
        return self.large.test_against(self.small).gain

    @property
    def error_increase(self) -> float:
        return float(ratio(np.array(self.squares), np.array(self.large.fit.rss)))

    def f_test(self, error_from: LinearModel) -> HypothesisTest:
        return replace(self.large.test_against(self.small, error_from), df2=error_from.test_df)

    @cached_property
    def test(self) -> HypothesisTest:
        """With the larger model's own kind of standard errors."""
        small, large = self.small, self.large
        if not (large.is_robust and self.df):
            return self.f_test(large)
        shared = coordinates_in(large.basis(), small.basis().block)
        added = np.linalg.qr(shared, mode="complete").Q[:, small.rank :]
        moved = small.weighted_residuals - large.weighted_residuals
        return large.covariance.wald_test(
            added, coordinates_in(large.basis(), lambda rows: moved[None, rows])[:, 0] @ added
        )
