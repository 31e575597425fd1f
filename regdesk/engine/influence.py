"""How much each row pulls on a fit. Residuals here are already multiplied by √weight."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import RowSource, in_parallel, row_blocks
from regdesk.engine.least_squares import Fit

_NEARLY_ONE = 1 - 1e-10


def leverage(design: RowSource, fit: Fit, weights: Floats | None) -> Floats:
    def of_block(rows: slice) -> Floats:
        coordinates = fit.orthonormal_rows(design, rows)
        squares: Floats = np.einsum("ij,ij->j", coordinates, coordinates)
        return squares

    hat = np.concatenate(list(in_parallel(of_block, row_blocks(design.row_count, design.width))))
    if weights is not None:
        hat *= weights
    hat[hat > _NEARLY_ONE] = 1.0
    return hat


def free_share(hat: Floats) -> Floats:
    """1 - leverage; NaN where the row fixes its own fitted value, so that nothing is defined."""
    share = 1 - hat
    share[share == 0] = np.nan
    return share


def standardised(residuals: Floats, hat: Floats, sigma: float) -> Floats:
    return residuals / ((sigma or np.nan) * np.sqrt(free_share(hat)))


def studentised(standardised_residuals: Floats, residual_df: int) -> Floats:
    others = residual_df - standardised_residuals**2
    defined = (others > 1e-12 * residual_df) & (residual_df > 1)
    return standardised_residuals * np.sqrt((residual_df - 1) / np.where(defined, others, np.nan))


def cooks_distance(standardised_residuals: Floats, hat: Floats, rank: int) -> Floats:
    return standardised_residuals**2 * hat / (free_share(hat) * (rank or np.nan))


def dffits(studentised_residuals: Floats, hat: Floats) -> Floats:
    return studentised_residuals * np.sqrt(hat / free_share(hat))


def dfbetas(basis: Basis, studentised_residuals: Floats, hat: Floats) -> Floats:
    """A line for each estimable coefficient: how many standard errors each row of `basis` moves it."""
    root = basis.fit.root_covariance
    directions = root / np.linalg.norm(root, axis=1, keepdims=True)
    pulls = studentised_residuals / np.sqrt(free_share(hat))
    moves = np.empty((basis.fit.rank, basis.row_count))

    def of_block(rows: slice) -> None:
        moves[:, rows] = directions @ basis.block(rows) * pulls[rows]

    list(in_parallel(of_block, basis.blocks))
    return moves
