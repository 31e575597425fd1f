"""How far a sample is from normal."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.resampling import Units, resampled_sums

SHAPIRO_WILK_SIZES = range(3, 5001)


def _powers(values: Floats) -> Floats:
    squares = values * values
    return np.array([values, squares, squares * values, squares * squares])


def _standardised(values: Floats) -> Floats:
    centred: Floats = values - values.mean()
    # The squares of huge values would overflow.
    centred /= np.abs(centred).max() or 1.0
    return centred / (math.sqrt(centred @ centred / len(values)) or 1.0)


def _shape(moments: Floats) -> Floats:
    """From the means of the first four powers of standardised values. NaN where they do not vary."""
    mean, second, third, fourth = moments
    variance = np.where(second - mean**2 > 1e-10 * second, second - mean**2, np.nan)
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
    return np.array([skewness, kurtosis])


def skewness_and_kurtosis(values: Floats) -> Floats:
    """By moments, so that a normal distribution has 0 and 3."""
    return _shape(_powers(_standardised(values)).mean(axis=1))


def resampled_shapes(values: Floats, reps: int, seed: int) -> Floats:
    """A line of skewnesses and one of kurtoses, leaving out resamples of a single value."""
    scaled = _standardised(values)
    batches = resampled_sums(Units(len(values)), lambda t: t.sums(_powers(scaled[t.rows])), 4, reps, seed)
    shapes = _shape(np.concatenate(list(batches)).T / len(values))
    return shapes[:, ~np.isnan(shapes[0])]


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value by Royston's (1995) approximations. Past 5,000 values only W is known."""
    n = len(values)
    ordered = np.sort(_standardised(values))
    gaps = (ordered[::-1] - ordered)[: n // 2]
    w = min(float(_royston_weights(n) @ gaps) ** 2 / n, 1.0)
    return w, _royston_p_value(w, n) if n in SHAPIRO_WILK_SIZES else math.nan


def _royston_weights(n: int) -> Floats:
    """For the upper half of the ordered values, largest first."""
    if n == 3:
        return np.array([math.sqrt(0.5)])
    scores = -normal_quantile((np.arange(1.0, n // 2 + 1) - 0.375) / (n + 0.25))
    corrections = (
        (-2.706056, 4.434685, -2.07119, -0.147981, 0.221157, 0),
        (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0),
    )[: 2 if n > 5 else 1]
    ends = scores[: len(corrections)] / math.sqrt(2 * scores @ scores)
    ends += [np.polyval(terms, n**-0.5) for terms in corrections]
    rest = scores[len(ends) :]
    return np.concatenate([ends, rest * math.sqrt((0.5 - ends @ ends) / (rest @ rest))])


def _royston_p_value(w: float, n: int) -> float:
    if n == 3:
        return max(0.0, 6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3))
    if w == 1:
        return 1.0
    y = math.log(1 - w)
    if n <= 11:
        y = -math.log(max(0.459 * n - 2.273 - y, 1e-300))
        mean = np.polyval((-6.714e-4, 0.025054, -0.39978, 0.544), n)
        log_sd = np.polyval((-0.0020322, 0.062767, -0.77857, 1.3822), n)
    else:
        mean = np.polyval((0.0038915, -0.083751, -0.31082, -1.5861), math.log(n))
        log_sd = np.polyval((0.0030302, -0.082676, -0.4803), math.log(n))
    return math.erfc((y - mean) / math.exp(log_sd) / math.sqrt(2)) / 2
