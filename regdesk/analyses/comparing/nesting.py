"""Whether one model is a special case of another, and the test between them.

The models have the same outcome, weights and rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdesk.engine.spans import coordinates_in, spans
from regdesk.models.model import FTest, Model, ratio
from regdesk.models.parts import basis_of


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


def is_nested(small: Model, large: Model) -> bool:
    """Whether the large one can give every set of fitted values that the small one can."""
    if only_adds_columns(small, large):
        return True
    if small.fit.rank > large.fit.rank or not spans(basis_of(large), basis_of(small).block):
        return False
    shift = large.weighted(np.zeros(large.n) + small.design.offset() - large.design.offset())
    return spans(basis_of(large), lambda rows: shift[None, rows])


@dataclass(frozen=True, eq=False)
class ModelStep:
    """From a model to a larger one in which it is nested."""

    small: Model
    large: Model

    @property
    def df(self) -> int:
        return self.small.df - self.large.df

    @cached_property
    def squares(self) -> float:
        """The fall in RSS. Subtracting the residuals, not their sums, keeps the digits of a small one."""
        moved = self.small.weighted_residuals - self.large.weighted_residuals
        return float(moved @ moved) if self.df else 0.0

    @property
    def error_increase(self) -> float:
        return float(ratio(np.array(self.squares), np.array(self.large.fit.rss)))

    def f_test(self, error_from: Model) -> FTest:
        statistic = ratio(np.array(self.squares), np.array(self.df * error_from.sigma**2))
        return FTest(float(statistic), self.df, error_from.test_df)

    @cached_property
    def test(self) -> FTest:
        """With the larger model's own kind of standard errors."""
        small, large = self.small, self.large
        if not (large.is_robust and self.df):
            return self.f_test(large)
        shared = coordinates_in(basis_of(large), basis_of(small).block)
        added = np.linalg.qr(shared, mode="complete").Q[:, small.fit.rank :]
        moved = small.weighted_residuals - large.weighted_residuals
        return large.wald_test(
            added, coordinates_in(basis_of(large), lambda rows: moved[None, rows])[:, 0] @ added
        )
