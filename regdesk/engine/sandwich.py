"""The covariance of the estimates when errors have unequal variance or come in clusters.

Results are in the fit's orthonormal coordinates, where the classical answer is σ² times the identity.
`scores` are weight × residual.
"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import (
    RowSource,
    in_parallel,
    inner_products,
    row_blocks,
    sums_by_group,
    total,
)
from regdesk.engine.least_squares import Fit


def heteroskedastic(design: RowSource, fit: Fit, scores: Floats) -> Floats:
    def of_block(rows: slice) -> Floats:
        block = fit.orthonormal_rows(design, rows) * scores[rows]
        return inner_products(block, block)

    return total(in_parallel(of_block, row_blocks(design.row_count, design.width)))


def clustered(design: RowSource, fit: Fit, scores: Floats, clusters: Ints) -> Floats:
    """`clusters` numbers each row's cluster from 0, without gaps. Scaled by G/(G - 1)."""
    blocks = row_blocks(design.row_count, design.width)
    sums = sums_by_group(lambda rows: fit.orthonormal_rows(design, rows) * scores[rows], clusters, blocks)
    count = len(sums)
    return sums.T @ sums * (count / (count - 1))


def jackknife_move(unit: Basis, most: float) -> Floats:
    """How far the estimates move, to first order, without one cluster: (I - Q′Q)⁻¹Q′e over its rows.

    Its share of the information in any direction counts as at most `most`.
    """

    def of_block(rows: slice) -> Floats:
        block = np.vstack([unit.block(rows), unit.weighted(unit.fit.residuals[rows], rows)])
        return inner_products(block[:-1], block)

    products = total(map(of_block, unit.blocks))
    shares, directions = np.linalg.eigh(products[:, :-1])
    return np.asarray(directions @ (products[:, -1] @ directions / (1 - np.minimum(shares, most))))


def unmeasured_directions(unit: Basis, least: float) -> Floats:
    """Columns for the directions in which one cluster holds at least this share of the information.

    The fit all but passes through the cluster there, so its residuals cannot show how far it might have been.
    """
    if unit.row_count < unit.fit.rank:
        directions, sizes, _ = np.linalg.svd(unit.block(slice(0, unit.row_count)), full_matrices=False)
        return np.asarray(directions[:, sizes**2 >= least], np.float64)
    products = total(inner_products(block, block) for block in map(unit.block, unit.blocks))
    shares, directions = np.linalg.eigh(products)
    return np.asarray(directions[:, shares >= least], np.float64)
