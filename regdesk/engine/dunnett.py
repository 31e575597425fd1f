"""The largest of several correlated |t| statistics, behind Dunnett's comparisons with a control.

Where each correlation is a product λᵢλⱼ, as it is for independent groups of any sizes, the tail is a double
integral, found by quadrature. Covariates and robust errors move the correlations away from that form. The
nearest such tail is then corrected by a ratio of two averages over the same fixed directions.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import chi_squared_p_value, f_p_value, t_critical, t_p_value
from regdesk.engine.resampling import random_stream
from regdesk.engine.special import special
from regdesk.engine.studentised_range import log_scale_density
from regdesk.support.progress import checkpoint

_FARTHEST = 16.0
_DEGREE = 96
_MOST_ROUNDS = 200
_MOST_LOADING = 0.9999
_BATCHES, _DIRECTIONS, _BINS = 16, 2**14, 2**11


class LargestT:
    def __init__(self, correlations: Floats) -> None:
        self._count = len(correlations)
        loadings = _loadings(correlations)
        nearest = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
        self._log_factor = Chebyshev.interpolate(_log_factors, _DEGREE, [0, _FARTHEST], (loadings,))
        is_exact = np.abs(nearest - correlations).max() < 1e-9
        self._reaches = None if is_exact else (_reaches(correlations), _reaches(nearest))

    def p_value(self, statistic: float, df: float) -> float:
        """The chance that any of them is as far from zero."""
        size = abs(statistic)
        if not 0 < (alone := t_p_value(size, df)) < 1:
            return float(alone)
        factor = self._factor(size, df) * self._correction(size, df)
        return min(alone * min(max(factor, 1), self._count), 1.0)

    def critical(self, level: float, df: float) -> float:
        found = t_critical(1 - (1 - level) / self._count, df)
        # The adjusted p is a slowly changing multiple of the plain one, so a few rounds settle it.
        for _ in range(_MOST_ROUNDS):
            multiple = self.p_value(found, df) / t_p_value(found, df)
            last, found = found, t_critical(1 - (1 - level) / multiple, df)
            if abs(found - last) < 1e-11 * found:
                break
        return found

    def _factor(self, size: float, df: float) -> float:
        """By which the tail of one statistic grows: the normal factor, averaged over s/σ given that tail."""
        if df > 1e10:
            return math.exp(self._log_factor(min(size, _FARTHEST)))
        steps = np.arange(-36 / df - 7 / math.sqrt(df), 7 / math.sqrt(df), min(0.35 / math.sqrt(df), 0.03))
        nodes = steps - math.log1p(size**2 / df) / 2
        bounds = size * np.exp(nodes)
        logs = log_scale_density(nodes, df) + special().log_ndtr(-bounds)
        factors = np.exp(self._log_factor(np.minimum(bounds, _FARTHEST)))
        return float(np.average(factors, weights=np.exp(logs - logs.max())))

    def _correction(self, size: float, df: float) -> float:
        if self._reaches is None:
            return 1.0
        count = self._count
        tail: Callable[[Floats], Floats] = (
            (lambda squares: chi_squared_p_value(squares, count))
            if math.isinf(df)
            else (lambda squares: f_p_value(squares / count, count, df))
        )
        # Further out, a few of the directions would decide the ratio.
        held = min(size, t_critical(1 - 1e-4, df))
        own, nearest = (tail((held / reaches) ** 2).mean() for reaches in self._reaches)
        return float(own / nearest)


def _loadings(correlations: Floats) -> Floats:
    """λᵢ² = rᵢⱼrᵢₖ/rⱼₖ, by least squares over the pairs j, k. Turning a statistic's sign changes no tail."""
    sizes = np.abs(correlations - np.eye(len(correlations)))
    others = np.square(sizes).sum() - 2 * np.square(sizes).sum(axis=1)
    squares = np.divide(np.diag(sizes @ sizes @ sizes), others, out=sizes.max(axis=1), where=others > 1e-12)
    return np.asarray(np.sqrt(squares).clip(max=_MOST_LOADING) * np.where(correlations[0] < 0, -1, 1))


def _log_factors(bounds: Floats, loadings: Floats) -> Floats:
    """P(any |Zᵢ| > bound) over P(|Z| > bound). Given their common factor, the Zᵢ are independent."""
    own, ndtr = np.sqrt(1 - loadings**2), special().ndtr
    step = min(0.25, own.min() / 4)
    common = np.arange(step / 2, _FARTHEST + 9, step)
    inside = np.zeros((len(bounds), len(common)))
    for loading, spread in zip(loadings, own, strict=True):
        checkpoint()
        outside = sum(ndtr((side * loading * common - bounds[:, None]) / spread) for side in (1, -1))
        inside += np.log1p(-np.minimum(outside, 1 - 1e-16))
    halves = -np.expm1(inside) @ np.exp(-(common**2) / 2) * step / math.sqrt(2 * math.pi)
    return np.asarray(np.log(halves / ndtr(-bounds)))


def _reaches(correlations: Floats) -> Floats:
    """The largest statistic along each direction of unit length, as the means of equal bins of them."""
    sizes, axes = np.linalg.eigh(correlations)
    root, reaches = axes * np.sqrt(sizes.clip(0)) @ axes.T, []
    for batch in range(_BATCHES):
        checkpoint()
        directions = random_stream(0, batch).standard_normal((len(root), _DIRECTIONS))
        reaches.append(np.abs(root @ directions).max(axis=0) / np.linalg.norm(directions, axis=0))
    return np.asarray(np.sort(np.concatenate(reaches)).reshape(_BINS, -1).mean(axis=1))
