"""The power of the F test that some of a linear model's predictors add nothing."""

import bisect

import numpy as np

from regdesk.engine.distributions import f_critical
from regdesk.engine.r_squared import r_squared_cdf
from regdesk.engine.special import special
from regdesk.support.records import dataclass

MOST_CASES = 10_000_000


@dataclass(frozen=True)
class PlannedTest:
    predictors: int
    tested: int
    f_squared: float
    alpha: float

    @property
    def fewest(self) -> int:
        """The cases that leave one residual df."""
        return self.predictors + 2

    def residual_df(self, n: int) -> int:
        return n - self.predictors - 1

    def noncentrality(self, n: int) -> float:
        """Cohen's f²(u + v + 1), which is f²n less f² for each predictor that is not tested."""
        return self.f_squared * (self.tested + self.residual_df(n) + 1)

    def critical(self, n: int) -> float:
        return f_critical(self.alpha, self.tested, self.residual_df(n))

    def power(self, n: int) -> float:
        """For predictors whose values are fixed."""
        missed = special().ncfdtr(self.tested, self.residual_df(n), self.noncentrality(n), self.critical(n))
        # scipy gives NaN where the chance of a miss underflows.
        return 1 - float(np.nan_to_num(missed))

    def power_if_sampled(self, n: int) -> float:
        """For predictors drawn at random, jointly normal with the outcome: from the partial R²."""
        odds, df = self.critical(n) * self.tested / self.residual_df(n), self.residual_df(n)
        true = self.f_squared / (1 + self.f_squared)
        return 1 - r_squared_cdf(odds / (1 + odds), true, self.tested + df + 1, self.tested)

    def cases_for(self, power: float, sampled: bool = False) -> int:
        """The fewest that reach this power. Above MOST_CASES where that many do not."""
        power_of, most = self.power_if_sampled if sampled else self.power, self.fewest
        while most < MOST_CASES and power_of(most) < power:
            most = min(2 * most, MOST_CASES)
        return bisect.bisect_left(range(most + 1), power, lo=self.fewest, key=power_of)
