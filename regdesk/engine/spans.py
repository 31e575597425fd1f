"""How some columns lie within the space of a fit to the same rows."""

from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel, inner_products, total

Blocks = Callable[[slice], Floats]
"""Gives a run of rows, weighted as the basis is, with one line for each column."""

_NEGLIGIBLE_SHARE = 1e-6


def coordinates_in(basis: Basis, columns: Blocks) -> Floats:
    """For each of `columns`, a column of the coordinates of its projection."""
    return total(in_parallel(lambda rows: inner_products(basis.block(rows), columns(rows)), basis.blocks))


def spans(basis: Basis, columns: Blocks) -> bool:
    """Whether every one of `columns` is a combination of the basis, but for rounding."""
    coordinates = coordinates_in(basis, columns)

    def of_block(rows: slice) -> Floats:
        squares: Floats = np.square(columns(rows) - coordinates.T @ basis.block(rows)).sum(axis=1)
        return squares

    outside = total(in_parallel(of_block, basis.blocks))
    return bool((outside <= _NEGLIGIBLE_SHARE**2 * np.square(coordinates).sum(axis=0)).all())
