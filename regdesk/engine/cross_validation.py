"""Errors in predicting rows that were held out of a fit, found without refitting."""

import math

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.cholesky import invert_triangle

MODULUS = 67_108_859
"""A prime whose square is exact in doubles, and modulo which cubing is one-to-one."""
STRIDE = 41_475_557
_MOST_INFLATION = 1e10


def folds(row_count: int, count: int, seed: int) -> list[Ints]:
    """Rows dealt into folds of nearly equal size, shuffled by arithmetic that R can repeat exactly."""
    steps = (np.arange(1, row_count + 1, dtype=np.int64) * STRIDE + seed) % MODULUS
    order = np.argsort(steps * steps % MODULUS * steps % MODULUS)
    return [np.sort(order[fold::count]) for fold in range(min(count, row_count))]


def held_out_squares(fold: Basis, residuals: Floats) -> float:
    """The weighted sum of a fold's squared errors when only the other rows are fitted.

    `fold` and `residuals` are its rows of the whole fit's basis and weighted residuals.
    NaN where the other rows leave some coefficient undetermined.
    """

    def of_block(rows: slice) -> Floats:
        block = np.vstack([fold.block(rows), residuals[rows]])
        return block @ block.T

    products = total(in_parallel(of_block, fold.blocks))
    own, pull = products[:-1, :-1], products[:-1, -1]
    try:
        inverse = invert_triangle(np.asarray(np.linalg.cholesky(np.eye(len(own)) - own), np.float64).T)
    except np.linalg.LinAlgError:
        return math.nan
    if np.square(inverse).sum() > _MOST_INFLATION:
        return math.nan
    shift = inverse @ (pull @ inverse)
    return float(products[-1, -1] + 2 * shift @ pull + shift @ own @ shift)
