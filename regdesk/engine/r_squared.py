"""The exact distribution of R² where predictors and outcome are jointly normal, and its interval."""

import math
from collections.abc import Callable

import numpy as np

_CLOSEST_TO_ONE = 1e-13
_PRECISION = 1e-12


def r_squared_cdf(observed: float, true: float, n: int, predictors: int) -> float:
    """P(R² ≤ observed) in samples of n: beta probabilities, mixed with negative binomial weights."""
    from scipy.special import betainc, betaln, xlogy

    size = (n - 1) / 2
    mean, deviation = size * true / (1 - true), math.sqrt(size * true) / (1 - true)
    first, last = max(0, math.floor(mean - 10 * deviation)), mean + 10 * deviation + 30 / (1 - true)
    # There can be billions of terms, but they change smoothly, so evenly spaced ones stand for all.
    # In small samples the weights rise abruptly from the first term, and need closer spacing.
    stride = max(1, math.floor(deviation / (5 if size >= 15 else 300)))
    terms = np.arange(first + (stride - 1) / 2, last, stride)
    logs = xlogy(terms, true) - np.log(size + terms) - betaln(size, terms + 1)
    weights = np.exp(logs - logs.max())
    explained, left = predictors / 2 + terms, (n - predictors - 1) / 2
    below = betainc(explained, left, observed)
    # With a shape in the billions, scipy now and then gives NaN far out in a tail.
    below = np.where(np.isnan(below), observed > explained / (explained + left), below)
    return float(weights @ below / weights.sum())


def r_squared_interval(observed: float, n: int, predictors: int, level: float) -> tuple[float, float]:
    """The true values under which `observed` lies at each tail. An end that would be negative is 0."""

    def end(probability: float) -> float:
        # The search is over log(1 - true), which tells 0.9999 from 0.99999.
        def excess(log_rest: float) -> float:
            return r_squared_cdf(observed, -math.expm1(log_rest), n, predictors) - probability

        if observed <= 0 or excess(0.0) <= 0:
            return 0.0
        farthest = math.log(max((1 - observed) * 1e-9, _CLOSEST_TO_ONE))
        return 1.0 if excess(farthest) >= 0 else -math.expm1(_root(excess, farthest, 0.0))

    return end((1 + level) / 2), end((1 - level) / 2)


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """By Ridders' method. Importing scipy.optimize would take far longer than the whole analysis."""
    below, above = rising(low), rising(high)
    while high - low > _PRECISION:
        middle = (low + high) / 2
        halfway = rising(middle)
        guess = middle - (middle - low) * halfway / math.sqrt(halfway**2 - below * above)
        if abs(found := rising(guess)) < _PRECISION:
            return guess
        for place, value in ((middle, halfway), (guess, found)):
            if value < 0 and place > low:
                low, below = place, value
            elif value >= 0 and place < high:
                high, above = place, value
    return low
