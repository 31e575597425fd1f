"""A test: a distribution, a statistic and its degrees of freedom."""

import math

from regdesk.engine.distributions import chi_squared_p_value, f_p_value
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class HypothesisTest:
    """F on `df1` and `df2`, or χ² on `df1` where `df2` is infinite. An undefined statistic is NaN."""

    statistic: float
    df1: int
    df2: float = math.inf
    gain: float = math.nan
    """The fall in deviance from the smaller model to the larger: for least squares, a sum of squares."""
    at_boundary: bool = False
    """The null puts one parameter at the end of its range, so χ² has `df1` or one fewer, equally often."""

    @staticmethod
    def of_chi_squared(value: float, df1: int, df2: float, gain: float = math.nan) -> "HypothesisTest":
        """With a finite `df2` the scale was estimated, and the test is F = χ²/df1."""
        return HypothesisTest(value if math.isinf(df2) else value / (df1 or math.nan), df1, df2, gain)

    @property
    def is_f(self) -> bool:
        return math.isfinite(self.df2)

    @property
    def chi_squared(self) -> float:
        return self.statistic * self.df1 if self.is_f else self.statistic

    @property
    def symbol(self) -> str:
        """As R heads its column."""
        return "F" if self.is_f else "Chisq"

    @property
    def p_value(self) -> float:
        if self.is_f:
            return float(f_p_value(self.statistic, self.df1, self.df2))
        p_value = float(chi_squared_p_value(self.statistic, self.df1))
        if not self.at_boundary:
            return p_value
        fewer = chi_squared_p_value(self.statistic, self.df1 - 1) if self.df1 > 1 else self.statistic <= 0
        return (p_value + float(fewer)) / 2
