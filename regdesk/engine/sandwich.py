"""The spread of the estimates when errors have unequal variance or come in clusters.

Results are in the fit's orthonormal coordinates, where the classical answer is σ² times the identity.
`scores` are weight × residual.
"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import RowSource, in_parallel, inner_products, read_block, row_blocks, total
from regdesk.engine.least_squares import Fit


def heteroskedastic(design: RowSource, fit: Fit, scores: Floats) -> Floats:
    def of_block(rows: slice) -> Floats:
        block = fit.orthonormal(read_block(design, rows)) * scores[rows]
        return inner_products(block, block)

    return total(in_parallel(of_block, row_blocks(design.row_count, design.width)))


def clustered(design: RowSource, fit: Fit, scores: Floats, clusters: Ints) -> Floats:
    """`clusters` numbers each row's cluster from 0, without gaps. Scaled as `vcovCL` does for `lm`."""

    def of_block(rows: slice) -> tuple[Ints, Floats]:
        order = np.argsort(clusters[rows], kind="stable")
        present, starts = np.unique(clusters[rows][order], return_index=True)
        block = fit.orthonormal(read_block(design, rows)) * scores[rows]
        return present, np.add.reduceat(block[:, order], starts, axis=1).T

    count, n = int(clusters.max()) + 1, design.row_count
    sums = np.zeros((count, fit.rank))
    for present, part in in_parallel(of_block, row_blocks(n, design.width)):
        sums[present] += part
    return sums.T @ sums * (count / (count - 1) * (n - 1) / (n - fit.rank))
