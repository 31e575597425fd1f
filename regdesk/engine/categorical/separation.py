"""Separation, as for a logistic model: each row gives several margins, and none may be negative."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.categorical.likelihood import Likelihood
from regdesk.engine.glm import separation
from regdesk.engine.glm.coordinates import coordinates_of
from regdesk.support.records import dataclass


class Separated(separation.Separated):
    """`columns` may hold the intercept."""

    def __init__(self, ruled_out: Mask, columns: Ints) -> None:
        super().__init__(np.asarray(ruled_out.any(axis=0)), columns)
        self.ruled_out = ruled_out
        """By category and row: where the fitted probability goes to zero."""


@dataclass(frozen=True, eq=False)
class _Margins:
    """A row source: every row's first margin, then every row's second, and so on."""

    likelihood: Likelihood

    @property
    def row_count(self) -> int:
        return len(self.likelihood.codes) * self.likelihood.margin_count

    @property
    def width(self) -> int:
        return self.likelihood.size

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        likelihood, basis = self.likelihood, self.likelihood.basis
        count, wanted, done = len(likelihood.codes), range(rows.start, rows.stop, rows.step or 1), 0
        while done < len(wanted):
            margin, first = divmod(wanted[done], count)
            own = slice(first, min(count, rows.stop - margin * count), wanted.step)
            columns = basis.centred_rows(likelihood.design, own)
            out[:, done : done + columns.shape[1]] = likelihood.margin(margin, columns, likelihood.codes[own])
            done += columns.shape[1]
        out -= centres[:, None]


def refuse_separation(likelihood: Likelihood) -> None:
    margins = _Margins(likelihood)
    try:
        separation.refuse_separation(coordinates_of(margins, intercept=False), np.ones(margins.row_count))
    except separation.Separated as found:
        endless = found.rows.reshape(likelihood.margin_count, -1)
        raise Separated(likelihood.ruled_out(endless), np.unique(likelihood.columns[found.columns])) from None
