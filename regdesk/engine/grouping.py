"""How alike the residuals of one group are, and what that does to standard errors."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from regdesk.engine.arrays import Floats, Ints, distinct_values, sums_by
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import sums_by_group
from regdesk.engine.correlation import correlation
from regdesk.engine.distributions import chi_squared_p_value, f_p_value, t_p_value
from regdesk.support.records import dataclass

_FEWEST_DF = 0.9
_ONLY_ROUNDING = 1e-20
_FEWEST_IN_BAND, _MOST_BANDS = 4, 12


@dataclass(frozen=True, eq=False)
class Likeness:
    """Arrays have an entry for each combination examined."""

    level_p_value: float
    """That the groups have the same level, by an approximate F test."""
    pairs_p_value: float
    """The same by a weaker test, which holds however unequal and skewed the rows' residuals are."""
    level_factors: Floats
    """What each classical standard error would be multiplied by if each group had a random level."""
    score_p_values: Floats
    """That rows of one group pull on the combination independently. This also sees slopes that differ."""
    clustered_factors: Floats
    """The clustered standard error over the classical one."""
    within: float
    """The share of the residual sum of squares that lies within the groups."""
    within_df: float
    holds_a_predictor: bool
    """Some predictor is constant within every group, as a treatment is within an animal."""


def likeness(
    basis: Basis, block: Callable[[slice], Floats], groups: Ints, codes: Floats | None, directions: Floats
) -> Likeness | None:
    """None where the model leaves nothing within the groups.

    `groups` numbers each row's group from 0, without gaps. `codes` has each group's own number, if it has
    one: a smooth trend in that is a missing predictor, and is taken out first. `directions` are the
    combinations, as columns of length 1 in orthonormal coordinates. `block` is `basis.block`, or its cache.
    """
    fit, roots = basis.fit, basis.weighted(np.ones(basis.row_count), slice(None))
    residuals = roots * fit.residuals / math.sqrt(fit.rss)
    sizes = np.bincount(groups, roots * roots).astype(np.float64)
    own = sums_by_group(lambda rows: block(rows) * roots[rows], groups, basis.blocks)
    constant = np.linalg.eigvalsh(own.T @ (own / sizes[:, None])) > 1 - 1e-9
    holds_a_predictor = np.count_nonzero(constant) > 1
    sums, df, trend = own, basis.row_count - fit.rank, np.zeros(len(sizes))
    if codes is not None and not holds_a_predictor:
        curves = _trends(codes, sizes, own)
        sums = np.hstack([own, sizes[:, None] * curves - own @ (own.T @ curves)])
        df, trend = df - curves.shape[1], curves @ (np.bincount(groups, roots * residuals) @ curves)
        pull = own.T @ trend
        residuals = residuals - roots * trend[groups]
        residuals += np.concatenate([pull @ block(rows) for rows in basis.blocks])

    shares = sums.T @ (sums / sizes[:, None])
    df_between, rss = len(sizes) - float(shares.trace()), float(residuals @ residuals)
    between = float(np.square(np.bincount(groups, roots * residuals)) @ (1 / sizes))
    within, within_df = max(rss - between, 1e-16), df - df_between
    if within_df < _FEWEST_DF or rss < 1e-12:
        return None
    tau2, sigma2, p_value = 0.0, rss / df, 1.0
    if df_between >= _FEWEST_DF:
        # E[between] = df_between σ² + c τ², and E[rss] = df σ² + d τ².
        d = float(sizes.sum() - np.square(sums).sum())
        c = d - float(np.square(sums).sum() - (sums.T @ sums * shares).sum())
        tau2 = max((between * df - rss * df_between) / (c * df - d * df_between), 0.0)
        sigma2 = max((rss - d * tau2) / df, 0.0)
        p_value = float(f_p_value(between / df_between / (within / within_df), df_between, within_df))
    p_values, clustered = _scores(basis, lambda rows: directions.T @ block(rows) * residuals[rows], groups)
    return Likeness(
        p_value,
        float(_scores(basis, lambda rows: roots[None, rows] * residuals[rows], groups)[0][0]),
        np.sqrt((sigma2 + tau2 * np.square(own @ directions).sum(axis=0)) / (rss / df)),
        p_values,
        np.sqrt(clustered / (rss / (basis.row_count - 1))),
        within,
        within_df,
        bool(holds_a_predictor),
    )


def cells_p_value(groups: Likeness, cells: Likeness) -> float:
    """That cells within the groups, such as a worker at each machine, differ no more than the model says."""
    df = groups.within_df - cells.within_df
    if df < _FEWEST_DF:
        return 1.0
    statistic = max(groups.within - cells.within, 0) / df / (cells.within / cells.within_df)
    return float(f_p_value(statistic, df, cells.within_df))


def likeness_apart_from(
    residuals: Floats, groups: Ints, occasions: Iterable[Ints], alike: Likeness, df: float
) -> tuple[float, float]:
    """The p-value that the groups have one level, and the correlation of two rows of a group.

    Each occasion's mean is taken out first: a curve that the model misses swamps the groups' differences.
    """
    between_df, within_df = df - alike.within_df, alike.within_df
    for codes in occasions:
        residuals = residuals - (np.bincount(codes, residuals) / np.bincount(codes))[codes]
        within_df -= int(codes.max())
    return _one_way(residuals, groups, between_df, within_df)


def likeness_of_sides(residuals: Floats, fitted: Floats, groups: Ints) -> tuple[float, float]:
    """As `likeness_apart_from`, for a curve whose scatter may change along it.

    Each residual is measured against those of like fitted values, so that the noisy end does not decide.
    """
    heights = distinct_values(fitted)[1]
    count = max(min(int(heights.max()) + 1, len(fitted) // _FEWEST_IN_BAND, _MOST_BANDS), 1)
    bands = heights * count // (int(heights.max()) + 1)
    sizes = np.bincount(bands)
    centred = residuals - (np.bincount(bands, residuals) / sizes)[bands]
    scores = centred / np.sqrt(np.maximum(np.bincount(bands, centred**2) / sizes, 1e-300))[bands]
    between_df = int(groups.max())
    return _one_way(scores, groups, between_df, len(fitted) - count - between_df)


def _one_way(residuals: Floats, groups: Ints, between_df: float, within_df: float) -> tuple[float, float]:
    sizes = np.bincount(groups)
    between = float(np.square(np.bincount(groups, residuals)) @ (1 / sizes))
    within = float(residuals @ residuals) - between
    if min(between_df, within_df) < _FEWEST_DF or within <= 0:
        return 1.0, 0.0
    ratio = between / between_df / (within / within_df)
    return float(f_p_value(ratio, between_df, within_df)), (ratio - 1) / (ratio - 1 + float(sizes.mean()))


def lie_in_runs(groups: Ints) -> bool:
    """Whether each group's rows follow one another, with few exceptions."""
    return bool(np.count_nonzero(np.diff(groups)) < 1.1 * np.count_nonzero(np.bincount(groups)))


def shared_level_p_value(values: Floats, labels: Ints, sets: Ints) -> float:
    """Of the F test of the labels on the means of their cells, each measured from the mean of its set."""
    width = int(sets.max()) + 1
    cells, owners = np.unique(labels * width + sets, return_inverse=True)
    of_label, of_set = np.divmod(cells, width)

    def means_by(groups: Ints, each: Floats) -> Floats:
        return np.asarray(sums_by(groups, each) / np.maximum(np.bincount(groups), 1))

    means = means_by(owners, values)
    means -= means_by(of_set, means)[of_set]
    levels, df = means_by(of_label, means)[of_label], len(np.unique(of_label)) - 1
    left, left_df = float(np.square(means - levels).sum()), len(cells) - width - df
    if min(df, left_df) < 1 or left <= _ONLY_ROUNDING * float(values @ values):
        return 1.0
    return float(f_p_value(float(levels @ levels) / df / (left / left_df), df, left_df))


def follows(codes: Floats, means: Floats) -> bool:
    """Whether groups' means rise or fall with their numbers, as with a measurement and not with a label."""
    r = correlation(*(np.argsort(np.argsort(each)).astype(np.float64) for each in (codes, means)))
    return t_p_value(r * math.sqrt((len(codes) - 2) / max(1 - r * r, 1e-16)), len(codes) - 2) < 0.01


def _trends(codes: Floats, sizes: Floats, own: Floats) -> Floats:
    """A line, a parabola and the ranks, by group, scaled so that their residuals are orthonormal."""
    lines = np.array([codes / np.abs(codes).max(), np.argsort(np.argsort(codes))], dtype=np.float64)
    lines = (lines - lines.mean(axis=1, keepdims=True)) / lines.std(axis=1, keepdims=True)
    curves = np.vstack([lines, lines[0] ** 2 - 1]).T
    lengths, turns = np.linalg.eigh(curves.T @ (sizes[:, None] * curves - own @ (own.T @ curves)))
    new = lengths > 1e-6 * sizes.sum()
    return np.asarray(curves @ turns[:, new] / np.sqrt(lengths[new]))


def _scores(basis: Basis, scores: Callable[[slice], Floats], groups: Ints) -> tuple[Floats, Floats]:
    """P-values and clustered variances. For independent rows, squared group sums add up to the squares."""

    def powers(rows: slice) -> Floats:
        first = scores(rows)
        squares = first * first
        return np.vstack([first, squares, squares * squares])

    first, second, fourth = np.split(sums_by_group(powers, groups, basis.blocks), 3, axis=1)
    together, apart = np.square(first).sum(axis=0), np.fmax(second.sum(axis=0), 1e-300)
    df = 1 / np.fmax((np.square(second) - fourth).sum(axis=0) / np.fmax(apart**2, 1e-300), 1e-12)
    return chi_squared_p_value(together / apart * df, df), together * len(first) / (len(first) - 1)


def may_matter(residuals: Floats, pulls: Floats, groups: Ints) -> bool:
    """A quick look at the group sums of the weighted residuals, and of those times the fitted values."""
    for values in (residuals, pulls):
        sums = np.bincount(groups, values)
        if sums @ sums > max(1.3, 1 + 2 / math.sqrt(len(sums))) * (values @ values):
            return True
    return False
