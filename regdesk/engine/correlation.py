"""Means, standard deviations and correlations of columns that may have gaps (NaN)."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import Columns, in_parallel, inner_products, read_block, row_blocks, total

_MOST_CANCELLATION = 1e3


def mean_and_sd(values: Floats) -> tuple[float, float]:
    """Of at least one value, none missing. A constant gets exactly its value and 0."""
    departures = values - values[0]
    shift = float(departures.mean())
    departures -= shift
    # Squares of very large or very small values would overflow or vanish.
    unit = float(max(departures.max(), -departures.min())) or 1.0
    departures /= unit
    variance = departures @ departures / (len(values) - 1) if len(values) > 1 else math.nan
    return float(values[0]) + shift, unit * math.sqrt(variance)


def weighted_mean_and_sd(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """The variance is n/(n - 1) times the weighted mean square, so equal weights change nothing."""
    mean, deviation = mean_and_sd(values)
    if weights is None or not deviation > 0:
        return mean, deviation
    scores = (values - mean) / deviation
    shift = float(np.average(scores, weights=weights))
    variance = np.average((scores - shift) ** 2, weights=weights) * len(values) / (len(values) - 1)
    return mean + shift * deviation, deviation * math.sqrt(variance)


def correlation(x: Floats, y: Floats) -> float:
    """Pearson's, with nothing missing. NaN where either does not vary."""
    if len(x) < 2:
        return math.nan
    (x_mean, x_sd), (y_mean, y_sd) = mean_and_sd(x), mean_and_sd(y)
    if not (x_sd and y_sd):
        return math.nan
    return float(np.clip(((x - x_mean) / x_sd) @ ((y - y_mean) / y_sd) / (len(x) - 1), -1, 1))


def pearson(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The correlation of each pair over the rows that have both, and how many rows those are."""
    centres, units = np.array(list(in_parallel(_centre_and_unit, columns))).T[:, :, None]
    source = Columns(columns)

    def of_block(rows: slice) -> Floats:
        block = read_block(source, rows, centres[:, 0])
        block /= units
        gaps = np.isnan(block)
        if not gaps.any():
            products = inner_products(block, block)
            margins = (block.shape[1], block.sum(axis=1)[:, None], products.diagonal()[:, None])
            return np.array(np.broadcast_arrays(products, *margins))
        block[gaps] = 0
        known = 1.0 - gaps
        pairs = (block, block), (known, known), (block, known), (np.square(block), known)
        return np.array([inner_products(*pair) for pair in pairs])

    blocks = row_blocks(source.row_count, source.width)
    products, counts, sums, squares = total(in_parallel(of_block, blocks))
    means = sums / np.maximum(counts, 1)
    spreads = squares - sums * means
    # A pair's rows can lie far from the column's centre, or all hold one value.
    doubtful = spreads * _MOST_CANCELLATION <= squares
    roots = np.sqrt(np.where(doubtful, np.nan, spreads))
    matrix = np.clip((products - sums * means.T) / (roots * roots.T), -1, 1)

    def directly(pair: Ints) -> None:
        x, y = (columns[index] for index in pair)
        both = ~(np.isnan(x) | np.isnan(y))
        matrix[pair, pair[::-1]] = correlation(x[both], y[both])

    varies = (doubtful & (squares > 0)) & (squares.T > 0) & (counts > 1)
    list(in_parallel(directly, list(np.argwhere(np.triu(varies | varies.T)))))
    np.fill_diagonal(matrix, np.round(matrix.diagonal()))
    return matrix, counts


def _centre_and_unit(column: Floats) -> tuple[float, float]:
    known = column[~np.isnan(column)]
    mean, deviation = mean_and_sd(known) if len(known) else (0.0, 0.0)
    return mean, deviation if deviation > 0 else 1.0


def spearman(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """As `pearson`, of ranks. Each pair is ranked within the rows that have both."""
    places = list(in_parallel(_places, columns))
    # Gaps take the lowest ranks, which shifts the rest alike and so changes no correlation.
    matrix, counts = pearson([np.where(column < 0, np.nan, _ranks(column + 1)) for column in places])

    def rank_again(pair: tuple[int, int]) -> None:
        both = (places[pair[0]] >= 0) & (places[pair[1]] >= 0)
        matrix[pair] = matrix[pair[::-1]] = correlation(*(_ranks(places[index][both]) for index in pair))

    pairs = itertools.combinations(range(len(columns)), 2)
    list(
        in_parallel(rank_again, [(i, j) for i, j in pairs if counts[i, j] < max(counts[i, i], counts[j, j])])
    )
    return matrix, counts


def _places(column: Floats) -> Ints:
    """Each value's position among the distinct values, or -1 for a gap."""
    known = ~np.isnan(column)
    places = np.full(len(column), -1, dtype=np.int32)
    places[known] = np.unique(column[known], return_inverse=True)[1]
    return places


def _ranks(places: Ints) -> Floats:
    """Ties share the mean of their ranks."""
    ties = np.bincount(places)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[places])
