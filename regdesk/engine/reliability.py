"""How consistently the items of a scale measure one thing, from their covariances."""

import math
from collections.abc import Iterable

import numpy as np

from regdesk.engine.arrays import Floats, Mask, ratio
from regdesk.engine.distributions import t_critical
from regdesk.engine.special import special
from regdesk.support.progress import checkpoint

_LEAST_UNIQUENESS = 0.005
"""As in R's `factanal`."""
_NOTHING = 1e-10
"""A variance that is this small a share of its parts' is rounding noise."""


def _unless_nothing(variance: Floats, of_parts: Floats) -> Floats:
    return np.where(variance > _NOTHING * of_parts, variance, np.nan)


def _alpha(count: int, item_variances: Floats, total_variance: Floats) -> Floats:
    share = ratio(item_variances, _unless_nothing(total_variance, item_variances))
    return (1 - share) * (count / (count - 1) if count > 1 else math.nan)


def alpha(covariance: Floats) -> float:
    """Cronbach's. NaN where the sum of the items does not vary."""
    return float(_alpha(len(covariance), covariance.trace(), covariance.sum()))


def feldt_interval(estimate: float, n: int, count: int, level: float) -> tuple[float, float]:
    """For alpha, of `count` normally distributed items."""
    tails = np.array([1 + level, 1 - level]) / 2
    low, high = 1 - (1 - estimate) * special().fdtri(n - 1, (n - 1) * (count - 1), tails)
    return float(low), float(high)


def alpha_interval(estimate: float, centred: Iterable[Floats], level: float) -> tuple[float, float]:
    """Feldt's, widened where the delta method for log(1 - alpha) asks for more, as for skewed items."""
    count, squares, sums = 0, np.zeros(()), np.zeros(())
    for item in centred:
        count, squares, sums = count + 1, squares + item**2, sums + item
    low, high = feldt_interval(estimate, len(sums), count, level)
    if not estimate < 1 - _NOTHING:
        return low, high
    total = np.mean(sums**2)
    influence = (squares - squares.mean() * sums**2 / total) / total * count / (count - 1) / (1 - estimate)
    reach = math.exp(t_critical(level, len(sums) - 1) * influence.std(ddof=1) / math.sqrt(len(sums)))
    return min(low, 1 - (1 - estimate) * reach), max(high, 1 - (1 - estimate) / reach)


def without_each(covariance: Floats) -> tuple[Floats, Floats]:
    """Each item's correlation with the sum of the others, and the alpha of those."""
    own, others = covariance.diagonal(), 1 - np.eye(len(covariance))
    spread = others @ covariance
    rest, parts = (spread * others).sum(axis=1), others @ own
    correlations = ratio(spread.diagonal(), np.sqrt(own * _unless_nothing(rest, parts)))
    return np.clip(correlations, -1, 1), _alpha(len(own) - 1, parts, rest)


def _components(covariance: Floats) -> tuple[Floats, Floats, Floats]:
    """The correlations, their eigenvalues from the largest, and the eigenvectors as rows."""
    deviations = np.sqrt(covariance.diagonal())
    correlations = covariance / np.outer(deviations, deviations)
    values, vectors = np.linalg.eigh(correlations)
    return correlations, values[::-1], vectors.T[::-1]


def running_backwards(covariance: Floats) -> Mask:
    """The items on the smaller side of the first principal component, if turning them raises alpha."""
    first = _components(covariance)[2][0]
    first = np.where(np.abs(first) > _NOTHING, np.sign(first), 0)
    backwards: Mask = first * (first.sum() or first[first != 0][0]) < 0
    signs = np.where(backwards, -1.0, 1.0)
    return backwards & bool(signs @ covariance @ signs > covariance.sum())


def omega(covariance: Floats) -> float:
    """McDonald's, from one factor fitted by maximum likelihood. NaN where that has no proper solution."""
    from scipy.optimize import minimize

    correlations, values, vectors = _components(covariance)
    if len(values) < 3 or values[-1] < 1e-8:
        return math.nan

    def factor(uniqueness: Floats) -> tuple[float, Floats]:
        roots = np.sqrt(uniqueness)
        sizes, directions = np.linalg.eigh(correlations / np.outer(roots, roots))
        size = max(float(sizes[-1]), 1)
        return size, roots * directions[:, -1] * math.sqrt(size - 1)

    def misfit(uniqueness: Floats) -> tuple[float, Floats]:
        checkpoint()
        size, loadings = factor(uniqueness)
        value = math.log(size) - size + float((1 / uniqueness + np.log(uniqueness)).sum())
        return value, (loadings**2 + uniqueness - 1) / uniqueness**2

    # Items that measure several things give a local optimum for each.
    starts = 1 - 0.8 * values[:3, None] * vectors[:3] ** 2
    bounds = [(_LEAST_UNIQUENESS, 1.0)] * len(values)
    fits = (minimize(misfit, s, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-13) for s in starts)
    uniqueness = min(fits, key=lambda fit: fit.fun).x
    if uniqueness.min() <= _LEAST_UNIQUENESS:
        return math.nan
    variances = covariance.diagonal()
    common = float(factor(uniqueness)[1] @ np.sqrt(variances)) ** 2
    return common / (common + float(uniqueness @ variances))
