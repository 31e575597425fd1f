"""From one model to a larger one, where that has groups."""

import math

from regdesk.analyses.comparing.nesting import ModelStep, added_terms, only_adds_columns, random_parts
from regdesk.formula.restrictions import zero_restrictions
from regdesk.models.interfaces import HasSubmodels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_ONLY_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class GroupStep(ModelStep):
    likelihoods: tuple[HasSubmodels, HasSubmodels]
    """The same two, fitted so that their likelihoods can be compared."""

    @property
    def added_variances(self) -> int:
        small, large = (
            sum(len(part.factor) for part in random_parts(each)) for each in (self.small, self.large)
        )
        return large - small

    @property
    def changes_groups(self) -> bool:
        return self.df > self.large.rank - self.small.rank

    @property
    def is_at_boundary(self) -> bool:
        """With several variances at once there is no simple mixture, and plain χ² errs on the safe side."""
        return self.added_variances == 1

    @cached_property
    def ratio_test(self) -> HypothesisTest:
        small, large = self.likelihoods
        gain = 2 * (large.log_likelihood - small.log_likelihood)
        gain = gain if gain > _ONLY_ROUNDING else 0.0
        return HypothesisTest(
            gain if self.df else math.nan, self.df, gain=gain, at_boundary=self.is_at_boundary
        )

    @property
    def only_adds_terms(self) -> bool:
        small, large = self.small, self.large
        return (
            self.df > 0
            and not self.changes_groups
            and only_adds_columns(small, large)
            and small.schema.intercept == large.schema.intercept
        )

    @property
    def has_f(self) -> bool:
        return self.test.is_f

    @cached_property
    def test(self) -> HypothesisTest:
        """F where there is one, since with few groups a likelihood ratio is too hopeful."""
        large = self.large
        if not (large.covariance.has_own_df and self.only_adds_terms):
            return self.ratio_test
        added = {column for term in added_terms(self.small, large) for column in term.columns}
        wald = large.wald_test(zero_restrictions(large.names, sorted(added & {*large.estimable.tolist()})))
        return wald if wald.is_f else self.ratio_test
