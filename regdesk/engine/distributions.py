"""Tail areas and quantiles. scipy is imported on first use, as it is slow to load."""

from typing import Any, TypeVar, cast

import numpy as np

from regdesk.engine.arrays import Floats

Values = TypeVar("Values", float, Floats)


def _special() -> Any:
    import scipy.special

    return scipy.special


def t_p_value(statistic: Values, df: float | Floats) -> Values:
    """Two-sided."""
    return cast(Values, 2 * _special().stdtr(df, -np.abs(statistic)))


def t_critical(level: float, df: float) -> float:
    """The multiple of a standard error that gives an interval of this confidence level."""
    return -float(_special().stdtrit(df, (1 - level) / 2))


def f_p_value(statistic: Values, df1: float | Floats, df2: float) -> Values:
    return cast(Values, _special().fdtrc(df1, df2, statistic))


def chi_squared_p_value(statistic: Values, df: float | Floats) -> Values:
    return cast(Values, _special().chdtrc(df, statistic))


def normal_quantile(probability: Values) -> Values:
    return cast(Values, _special().ndtri(probability))
