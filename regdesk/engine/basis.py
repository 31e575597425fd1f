"""The weighted rows of a fitted design, in the coordinates where their columns are orthonormal."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import RowSource, row_blocks
from regdesk.engine.least_squares import Fit
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Basis:
    """The Q of a QR factorisation, made a block at a time."""

    design: RowSource
    fit: Fit
    weights: Floats | None

    @property
    def row_count(self) -> int:
        return self.design.row_count

    @property
    def blocks(self) -> list[slice]:
        return row_blocks(self.row_count, self.design.width)

    def weighted(self, values: Floats, rows: slice) -> Floats:
        return values if self.weights is None else values * np.sqrt(self.weights[rows])

    def block(self, rows: slice) -> Floats:
        """One line for each estimable coefficient."""
        return self.weighted(self.fit.orthonormal_rows(self.design, rows), rows)
