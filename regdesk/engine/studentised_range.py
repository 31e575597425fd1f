"""The studentised range, behind Tukey's comparisons, for many statistics at once.

Its upper tail is the tail of the range of normal values, averaged over the estimate of σ. The first is
tabulated once for each number of groups, in logarithms, so that tiny p-values keep their digits.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.polynomial import chebyshev

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.distributions import t_critical, t_p_value

_WIDEST = 50.0
"""The tail beyond this range is below 1e-260, and counts as zero."""
_PIECE = 0.25
_DEGREE = 8
_DF_NODES = 16
_NEGLIGIBLE = 36.0
"""How far a log density falls before it cannot matter."""


def tukey_p_values(t_values: Floats, groups: int, df: Floats) -> Floats:
    """For differences between pairs among `groups` means, each divided by its standard error."""
    return t_p_value(t_values, df) if groups <= 2 else at_each_df(partial(_p_values, t_values, groups), df)


def tukey_critical(level: float, groups: int, df: Floats) -> Floats:
    """The multiple of a standard error that gives all the pairs' intervals this confidence together."""
    return t_critical(level, df) if groups <= 2 else at_each_df(partial(_critical, level, groups), df)


def at_each_df(at: Callable[[float], Floats | float], df: Floats) -> Floats:
    """`at` gives positive values for one df. Where the df are many, it is interpolated in logarithms."""
    found, known = np.full(len(df), np.nan), ~np.isnan(df)
    if len(distinct := np.unique(df[known])) <= _DF_NODES:
        for each in distinct.tolist():
            found = np.where(df == each, at(each), found)
        return found
    centre, half = np.log(distinct[-1] * distinct[0]) / 2, np.log(distinct[-1] / distinct[0]) / 2
    places = chebyshev.chebpts1(_DF_NODES)
    logs = [np.log(np.maximum(at(math.exp(centre + half * place)), 1e-300)) for place in places]
    series = np.linalg.solve(chebyshev.chebvander(places, _DF_NODES - 1), np.array(logs))
    wanted = np.clip((np.log(df) - centre) / (half or 1), -1, 1)
    return np.asarray(np.exp(chebyshev.chebval(wanted, series, tensor=False)))


def _p_values(t_values: Floats, groups: int, df: float) -> Floats:
    if not df:
        return t_p_value(t_values, df)
    ranges = math.sqrt(2) * np.abs(t_values)
    p_values = np.where(np.isinf(ranges), 0.0, np.nan)
    finite = np.isfinite(ranges)
    if finite.any():
        p_values[finite] = _upper_tail(ranges[finite], groups, df)
    return p_values


def _critical(level: float, groups: int, df: float) -> float:
    low = t_critical(level, df)
    if not df:
        return low
    high = t_critical(1 - (1 - level) / math.comb(groups, 2), df)
    for _ in range(12):
        tried = np.geomspace(low, high, 17)
        past = int(np.count_nonzero(_p_values(tried[1:-1], groups, df) > 1 - level))
        low, high = float(tried[past]), float(tried[past + 1])
    return low


def _upper_tail(ranges: Floats, groups: int, df: float) -> Floats:
    """By the trapezoid rule in log(s/σ), which converges geometrically on so smooth a bell."""
    if math.isinf(df):
        return np.minimum(np.exp(_looked_up(_tabulated(groups), ranges)), 1.0)
    step = min(0.35 / math.sqrt(df), 0.03)
    steps = step * np.arange(-round((_NEGLIGIBLE / df + 6 / math.sqrt(df)) / step), 20 + 2 / step / df**0.5)
    steps = steps[log_scale_density(steps, df) > -2 * _NEGLIGIBLE]
    whole = np.exp(log_scale_density(steps, df)).sum()
    pieces = _tabulated(groups)

    def of_block(rows: slice) -> Floats:
        squares = np.clip(ranges[rows], 1e-100, 1e100) ** 2
        # A large statistic comes mostly from a small s, so each gets nodes around its own peak.
        peaks = np.clip(4 * math.log(math.comb(groups, 2)) / squares, df / (df + squares / 2), 1)
        nodes = np.log(peaks)[:, None] / 2 + steps
        tails = _looked_up(pieces, np.sqrt(squares)[:, None] * np.exp(nodes))
        sums: Floats = np.exp(log_scale_density(nodes, df) + tails).sum(axis=1)
        return sums

    sums = np.concatenate(list(in_parallel(of_block, row_blocks(len(ranges), len(steps)))))
    tail: Floats = np.minimum(sums / whole, 1.0)
    return tail


def log_scale_density(logs: Floats, df: float) -> Floats:
    """Of log(s/σ), less its value at the mode."""
    density: Floats = df * (logs - np.expm1(2 * logs) / 2)
    return density


@lru_cache(maxsize=8)
def _tabulated(groups: int) -> Floats:
    """A column of polynomial coefficients, highest power first, for each piece of the log tail."""
    places = np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))
    widths = (np.arange(_WIDEST / _PIECE) + (places[:, None] + 1) / 2) * _PIECE
    return np.asarray(np.linalg.solve(np.vander(places), np.log(_range_tail(widths, groups))), np.float64)


def _looked_up(pieces: Floats, widths: Floats) -> Floats:
    scaled = np.minimum(widths, _WIDEST - 1e-9) / _PIECE
    piece = scaled.astype(np.intp)
    place, logs = 2 * (scaled - piece) - 1, np.zeros_like(widths)
    for coefficients in pieces:
        logs *= place
        logs += coefficients.take(piece)
    return np.where(widths < _WIDEST, logs, -np.inf)


def _range_tail(widths: Floats, groups: int) -> Floats:
    """The chance that some other normal value lies more than the width below the largest."""
    from scipy.special import ndtr

    step = 0.1
    largest = widths[..., None] / 2 + np.arange(-7.5, 9, step)
    below = ndtr(largest)
    far_below = np.minimum(ndtr(largest - widths[..., None]) / below, 1 - 1e-16)
    density = groups * np.exp(-(largest**2) / 2) / math.sqrt(2 * math.pi) * below ** (groups - 1)
    tail: Floats = step * (density * -np.expm1((groups - 1) * np.log1p(-far_below))).sum(axis=-1)
    return tail
