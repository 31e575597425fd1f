"""Auxiliary regressions that look for what a fit has missed: curvature and changing variance."""

import math
from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import Columns, RowSource, in_parallel, inner_products, read_block, total
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class _Widened:
    """A row source: ones if asked for, the fit's estimable columns, then any others."""

    basis: Basis
    ones: bool = False
    others: RowSource | None = None

    @property
    def row_count(self) -> int:
        return self.basis.row_count

    @property
    def width(self) -> int:
        return self.ones + self.basis.fit.rank + (self.others.width if self.others else 0)

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        design, kept, first = self.basis.design, self.basis.fit.kept, int(self.ones)
        own = slice(first, first + len(kept))
        out[:first] = 1.0 - centres[:first, None]
        if len(kept) == design.width:
            design.fill(rows, centres[own], out[own])
        else:
            out[own] = read_block(design, rows)[kept] - centres[own, None]
        if self.others:
            self.others.fill(rows, centres[own.stop :], out[own.stop :])


def variance_fit(basis: Basis, squares: Floats, intercept: bool) -> Fit:
    """Squared residuals on the predictors, unweighted, and with an intercept whether or not they had one."""
    return least_squares(_Widened(basis, ones=not intercept), squares, None, intercept=True)


def sequential_gains(basis: Basis, others: RowSource, intercept: bool) -> Floats:
    """The share of the residual sum of squares that each new column explains after those before it.

    NaN for a column that those already determine.
    """
    fit = basis.fit
    wider = least_squares(_Widened(basis, others=others), fit.residuals, basis.weights, intercept)
    gains = np.full(fit.rank + others.width, np.nan)
    gains[wider.kept] = wider.effects**2 / fit.rss
    return gains[fit.rank :]


def powers_gain(basis: Basis, fitted: Floats, intercept: bool) -> tuple[float, int]:
    """The share of the residual sum of squares that fitted² and fitted³ explain, and their df."""
    scaled = fitted / np.abs(fitted).max()
    gains = sequential_gains(basis, Columns([scaled * scaled, scaled * scaled * scaled]), intercept)
    return float(np.nansum(gains)), int(np.count_nonzero(~np.isnan(gains)))


def single_gains(basis: Basis, columns: Callable[[slice], Floats]) -> Floats:
    """The share of the residual sum of squares that each new column would explain if added alone.

    NaN for a column that the design already holds.
    """

    def of_block(rows: slice) -> Floats:
        new = basis.weighted(columns(rows), rows)
        known = np.vstack([basis.block(rows), basis.weighted(basis.fit.residuals[rows], rows)])
        return np.vstack([inner_products(known, new), np.einsum("ij,ij->i", new, new)])

    sums = total(in_parallel(of_block, basis.blocks))
    left_over = sums[-1] - np.square(sums[:-2]).sum(axis=0)
    shares: Floats = sums[-2] ** 2 / np.where(left_over > 1e-9 * sums[-1], left_over, math.nan)
    return np.minimum(shares / basis.fit.rss, 1)
