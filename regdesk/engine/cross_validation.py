"""Errors in predicting rows that were held out of a fit, found without refitting."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel, inner_products, total
from regdesk.engine.cholesky import invert_triangle
from regdesk.support.progress import checkpoint

MODULUS = 67_108_859
"""A prime whose square is exact in doubles, and modulo which cubing is one-to-one."""
STRIDE = 41_475_557
_MOST_INFLATION = 1e10
_PIECE_ROWS = 256


def shuffled(row_count: int, seed: int) -> Ints:
    """By arithmetic that R can repeat exactly."""
    steps = (np.arange(1, row_count + 1, dtype=np.int64) * STRIDE + seed) % MODULUS
    return np.argsort(steps * steps % MODULUS * steps % MODULUS)


def folds(row_count: int, count: int, seed: int) -> list[Ints]:
    """Rows dealt into folds of nearly equal size."""
    order = shuffled(row_count, seed)
    return [np.sort(order[fold::count]) for fold in range(min(count, row_count))]


def held_out_squares(fold: Basis, residuals: Floats) -> float:
    """The weighted sum of a fold's squared errors when only the other rows are fitted.

    `fold` and `residuals` are its rows of the whole fit's basis and weighted residuals.
    NaN where the other rows leave some coefficient undetermined.
    """
    solve = _among_rows if fold.row_count < fold.fit.rank else _among_coefficients
    return solve(fold, residuals)


def _among_rows(fold: Basis, residuals: Floats) -> float:
    """The errors are (I - H)⁻¹ times the residuals, where H is the fold's part of the hat matrix."""
    count = fold.row_count
    pieces = [slice(start, min(start + _PIECE_ROWS, count)) for start in range(0, count, _PIECE_ROWS)]
    block = np.hstack(list(in_parallel(fold.block, pieces)))
    errors = _solve_complement(block.T @ block, residuals)
    return float(errors @ errors)


def _among_coefficients(fold: Basis, residuals: Floats) -> float:
    def of_block(rows: slice) -> Floats:
        block = np.vstack([fold.block(rows), residuals[rows]])
        return inner_products(block, block)

    products = total(in_parallel(of_block, fold.blocks))
    own, pull = products[:-1, :-1], products[:-1, -1]
    shift = _solve_complement(own, pull)
    return float(products[-1, -1] + 2 * shift @ pull + shift @ own @ shift)


def _solve_complement(products: Floats, side: Floats) -> Floats:
    """(I - products)⁻¹ times `side`; NaN where that is singular."""
    checkpoint()
    try:
        root = np.linalg.cholesky(np.eye(len(side)) - products)
    except np.linalg.LinAlgError:
        return np.full(len(side), np.nan)
    inverse = invert_triangle(np.asarray(root, np.float64).T)
    if np.square(inverse).sum() > _MOST_INFLATION:
        return np.full(len(side), np.nan)
    return inverse @ (side @ inverse)
