"""Rubin's rules, with the small-sample degrees of freedom that mice uses."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import normal_quantile

_LEAST_SHARE = 1e-4


def barnard_rubin_df(share: Floats, count: int, complete_df: float) -> Floats:
    """`share` is λ: the part of an estimate's variance that lies between the `count` imputations."""
    share = np.maximum(share, _LEAST_SHARE)
    observed = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
    return np.asarray(1 / (share**2 / (count - 1) + 1 / observed))


def missing_information(share: Floats, df: Floats) -> Floats:
    return np.asarray(share + (1 - share) * 2 / (df + 3))


def d1_df(increase: float, tested: int, count: int, complete_df: float) -> float:
    """Reiter's denominator df for D1. `increase` is the mean relative increase in variance.

    His expansion fails with very few imputations or rows, where Barnard and Rubin's df take its place.
    """
    t = tested * (count - 1)
    a = increase * t / (t - 2) if t > 4 else math.inf
    observed = (complete_df + 1) / (complete_df + 3) * complete_df
    c1, c2 = observed - 2 * (1 + a), observed - 4 * (1 + a)
    if not c2 > 0:
        return float(barnard_rubin_df(np.array(increase / (1 + increase)), count, complete_df))
    rest = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
    rest += 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
    return 4 + 1 / (1 / c2 + a**2 * rest / (t - 4))


def whitened(estimates: Floats, roots: Floats) -> tuple[Floats, Floats]:
    """A root of the mean covariance within imputations, and the total covariance where that is the identity.

    Each imputation has a line of `estimates`, and a root of their covariance. No root is ever squared.
    """
    count = len(estimates)
    root = np.asarray(np.linalg.qr(np.hstack(list(roots)).T, mode="r")).T / math.sqrt(count)
    departures = np.linalg.solve(root, (estimates - estimates.mean(axis=0)).T)
    return root, np.eye(len(root)) + departures @ departures.T * (1 + 1 / count) / (count - 1)


def given_zero(estimates: Floats, roots: Floats, kept: list[int], zeroed: list[int]) -> tuple[Floats, Floats]:
    """Each imputation's estimates and roots of the `kept` coefficients, were the `zeroed` ones left out."""
    if not zeroed:
        return estimates[:, kept], roots[:, kept]
    space, triangle = np.linalg.qr(roots[:, zeroed].mT)
    overlap = roots[:, kept] @ space
    moves = overlap @ np.linalg.solve(triangle.mT, estimates[:, zeroed, None])
    return estimates[:, kept] - moves[..., 0], roots[:, kept] - overlap @ space.mT


def pooled_r_squared(shares: Floats, rows: int, level: float) -> tuple[float, float, float]:
    """Harel's: R is pooled as Fisher's z. Gives R² and its interval, which stops at zero."""
    z = np.arctanh(np.sqrt(shares.clip(0, 1 - 1e-15)))
    variance = (1 / (rows - 3) if rows > 3 else math.inf) + (1 + 1 / len(z)) * z.var(ddof=1)
    margin = normal_quantile((1 + level) / 2) * math.sqrt(variance)
    estimate, low, high = np.tanh(np.maximum(z.mean() + np.array([0, -margin, margin]), 0)) ** 2
    return float(estimate), float(low), float(high)
