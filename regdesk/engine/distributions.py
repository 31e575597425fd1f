"""Tail areas and quantiles."""

from typing import TypeVar, cast

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.special import special

Values = TypeVar("Values", float, Floats)


def t_p_value(statistic: Values, df: float | Floats) -> Values:
    """Two-sided."""
    return cast(Values, 2 * special().stdtr(df, -np.abs(statistic)))


def t_critical(level: float, df: Values) -> Values:
    """The multiple of a standard error that gives an interval of this confidence level."""
    if not isinstance(df, np.ndarray):
        return -float(special().stdtrit(df, (1 - level) / 2))
    # Most models have one df for all their estimates, and a quantile is slow to find.
    distinct, places = np.unique(df, return_inverse=True)
    return cast(Values, -special().stdtrit(distinct, (1 - level) / 2)[places])


def f_p_value(statistic: Values, df1: float | Floats, df2: float | Floats) -> Values:
    return cast(Values, special().fdtrc(df1, df2, statistic))


def f_critical(alpha: float, df1: float, df2: float) -> float:
    """The F that has this area to its right."""
    return float(special().fdtri(df1, df2, 1 - alpha))


def f_density(values: Floats, df1: float, df2: float) -> Floats:
    """At positive values."""
    odds = values * df1 / df2
    logs = df1 / 2 * np.log(odds) - (df1 + df2) / 2 * np.log1p(odds) - special().betaln(df1 / 2, df2 / 2)
    return cast(Floats, np.exp(logs) / values)


def chi_squared_p_value(statistic: Values, df: float | Floats) -> Values:
    return cast(Values, special().chdtrc(df, statistic))


def normal_quantile(probability: Values) -> Values:
    return cast(Values, special().ndtri(probability))
