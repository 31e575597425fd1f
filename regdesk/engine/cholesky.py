"""Cholesky factorisation in twofold precision that passes over columns determined by earlier ones."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.twofold import Twofold, cross_products
from regdesk.support.progress import checkpoint

# A column is aliased when what earlier columns leave of it is this small beside its spread...
_NEGLIGIBLE_SHARE = 1e-9
# ...or could be the rounding of values that were written with 15 digits.
_ROUNDING = 1e-14
_SUSPECT_SHARE = 1e-4
_PANEL = 48


def factorise(products: Twofold, magnitudes: Floats) -> tuple[Twofold, list[int]]:
    """Factorise the cross-products of [design, outcome] in place, in column order as R does.

    `magnitudes` are the columns' norms before centring. Returns the factor's rows for the columns
    kept, and which those are.
    """
    width = len(magnitudes) - 1
    spreads = np.sqrt(products.high.diagonal())
    kept: list[int] = []
    for start in range(0, width, _PANEL):
        checkpoint(start / width)
        stop = min(start + _PANEL, width)
        for column in range(start, stop):
            if _is_aliased(products.high, column, kept, spreads[column], magnitudes):
                products[column] = Twofold.of(np.zeros(width + 1))
                continue
            kept.append(column)
            row = products[column, column:] / products[column, column].sqrt()
            products[column, column:] = row
            below = np.s_[column + 1 : stop, column + 1 :]
            products[below] -= row[1 : stop - column, None] * row[None, 1:]
        panel = products[start:stop, stop:]
        products[stop:, stop:] -= cross_products(Twofold(panel.high.T, panel.low.T))
    return Twofold(np.triu(products.high)[kept], np.triu(products.low)[kept]), kept


def _is_aliased(factor: Floats, column: int, kept: list[int], spread: float, magnitudes: Floats) -> bool:
    left_over = np.sqrt(max(factor[column, column], 0.0))
    if left_over <= max(_NEGLIGIBLE_SHARE * spread, _ROUNDING * magnitudes[column]):
        return True
    if left_over > _SUSPECT_SHARE * spread:
        return False
    # A small difference of large columns (end - start) inherits their rounding.
    multiples = np.linalg.solve(np.triu(factor[np.ix_(kept, kept)]), factor[kept, column])
    return bool(left_over <= _ROUNDING * (np.abs(multiples) @ magnitudes[kept]))


def back_substitute(triangle: Twofold, right_side: Twofold) -> Twofold:
    solution = Twofold(right_side.high.copy(), right_side.low.copy())
    for row in reversed(range(len(solution.high))):
        solution[row] = solution[row] / triangle[row, row]
        solution[:row] -= triangle[:row, row] * solution[row]
    return solution


def invert_triangle(upper: Floats) -> Floats:
    """By halves, since numpy's general inverse does eight times the work on a triangle."""
    size = len(upper)
    if size <= 2 * _PANEL:
        return np.asarray(np.linalg.inv(upper), dtype=np.float64)
    checkpoint()
    top, bottom = slice(0, size // 2), slice(size // 2, size)
    inverse = np.zeros_like(upper)
    inverse[top, top] = invert_triangle(upper[top, top])
    inverse[bottom, bottom] = invert_triangle(upper[bottom, bottom])
    corner = inverse[top, top] @ upper[top, bottom]
    checkpoint()
    inverse[top, bottom] = -corner @ inverse[bottom, bottom]
    return inverse


def invert_positive(matrix: Floats) -> float:
    """Inverts a positive definite matrix in place, and returns its log determinant.

    By halves, which is as quick as LAPACK's routine, and unlike scipy's call of that lets other threads run.
    """
    size = len(matrix)
    if size <= _PANEL:
        lower = np.asarray(np.linalg.cholesky(matrix), np.float64)
        inverse = invert_triangle(lower.T)
        matrix[:] = inverse @ inverse.T
        return 2 * float(np.log(lower.diagonal()).sum())
    checkpoint()
    top, bottom = slice(0, size // 2), slice(size // 2, size)
    log_determinant = invert_positive(matrix[top, top])
    multiples = matrix[top, top] @ matrix[top, bottom]
    matrix[bottom, bottom] -= matrix[bottom, top] @ multiples
    log_determinant += invert_positive(matrix[bottom, bottom])
    matrix[top, bottom] = corner = -multiples @ matrix[bottom, bottom]
    matrix[bottom, top] = corner.T
    matrix[top, top] -= corner @ multiples.T
    return log_determinant
