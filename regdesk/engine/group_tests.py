"""Tests of whether independent groups differ, in their means or in their counts."""

import math
from typing import Literal

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.distributions import chi_squared_p_value, f_p_value, t_p_value
from regdesk.engine.special import special
from regdesk.support.records import dataclass

Method = Literal["welch.t", "welch.f", "chi.squared", "fisher"]

_NEGLIGIBLE = 1e-100
"""A ratio of standard deviations."""


@dataclass(frozen=True)
class GroupTest:
    method: Method
    effect: float
    """Cohen's d for a t test, eta squared for an F test, and Cramér's V for counts."""
    p_value: float = math.nan
    statistic: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    is_rough: bool = False
    """Over a fifth of the expected counts are under 5."""


def welch_test(counts: Floats, means: Floats, deviations: Floats) -> GroupTest | None:
    """None where a group is too small, or varies too little, to have a standard error."""
    k = len(counts)
    if k < 2 or counts.min() < 2:
        return None
    if not (deviations.max() if k == 2 else deviations.min()) > _NEGLIGIBLE * deviations.max():
        return None
    means, variances = (means - means[0]) / deviations.max(), (deviations / deviations.max()) ** 2
    errors = variances / counts
    if k == 2:
        t, df = -means[1] / math.sqrt(errors.sum()), errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
        return GroupTest("welch.t", -means[1] / math.sqrt(variances.mean()), t_p_value(t, df), t, df)
    weights = 1 / errors
    shares = weights / weights.sum()
    unevenness = ((1 - shares) ** 2 / (counts - 1)).sum() / (k**2 - 1)
    f = weights @ (means - shares @ means) ** 2 / ((k - 1) * (1 + 2 * (k - 2) * unevenness))
    between, df = counts @ (means - np.average(means, weights=counts)) ** 2, 1 / (3 * unevenness)
    eta_squared = between / (between + (counts - 1) @ variances)
    return GroupTest("welch.f", eta_squared, f_p_value(f, k - 1, df), f, k - 1, df)


def independence_test(counts: Ints) -> GroupTest | None:
    """Pearson's, or Fisher's for a small 2 × 2 table. None where the counts are too few for either."""
    observed = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))].astype(np.float64)
    if min(observed.shape) < 2:
        return None
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    statistic = float(((observed - expected) ** 2 / expected).sum())
    v = math.sqrt(statistic / observed.sum() / (min(observed.shape) - 1))
    if observed.size == 4 and expected.min() < 5:
        return GroupTest("fisher", v, _fisher_p_value(observed))
    if expected.min() < 1:
        return None
    df, is_rough = (observed.shape[0] - 1) * (observed.shape[1] - 1), bool(np.mean(expected < 5) > 0.2)
    return GroupTest("chi.squared", v, chi_squared_p_value(statistic, df), statistic, df, is_rough=is_rough)


def _fisher_p_value(observed: Floats) -> float:
    """The chance of a table, with these margins, that is no likelier than this one."""
    (a, b), (c, d) = observed
    shifts = np.arange(-min(a, d), min(b, c) + 1)
    logs = -special().gammaln(np.array([a + shifts, b - shifts, c - shifts, d + shifts]) + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return float(chances[chances <= chances[shifts == 0] * (1 + 1e-7)].sum() / chances.sum())
