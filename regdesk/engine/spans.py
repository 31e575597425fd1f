"""How the columns of one design lie within those of another, on the same rows."""

from dataclasses import dataclass

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import RowSource, in_parallel, read_block, row_blocks, total
from regdesk.engine.least_squares import Fit

_NEGLIGIBLE_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class Orthonormal:
    """A row source: a fit's design in its orthonormal coordinates, unweighted."""

    design: RowSource
    fit: Fit

    @property
    def row_count(self) -> int:
        return self.design.row_count

    @property
    def width(self) -> int:
        return self.fit.rank

    def fill(self, rows: slice, out: Floats) -> None:
        out[:] = self.fit.orthonormal(read_block(self.design, rows))


def coordinates_in(basis: Orthonormal, columns: RowSource, weights: Floats | None) -> Floats:
    """For each of `columns`, a column of the coordinates of its projection."""

    def of_block(rows: slice) -> Floats:
        block = read_block(columns, rows)
        return read_block(basis, rows) @ (block if weights is None else block * weights[rows]).T

    return total(in_parallel(of_block, row_blocks(basis.row_count, basis.width + columns.width)))


def spans(basis: Orthonormal, columns: RowSource, weights: Floats | None) -> bool:
    """Whether every one of `columns` is a combination of the basis, but for rounding."""
    coordinates = coordinates_in(basis, columns, weights)

    def of_block(rows: slice) -> Floats:
        squares = np.square(read_block(columns, rows) - coordinates.T @ read_block(basis, rows))
        return np.asarray(squares.sum(axis=1) if weights is None else squares @ weights[rows])

    outside = total(in_parallel(of_block, row_blocks(basis.row_count, basis.width + columns.width)))
    return bool((outside <= _NEGLIGIBLE_SHARE**2 * np.square(coordinates).sum(axis=0)).all())
