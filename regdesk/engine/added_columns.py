"""What a group of columns adds to a fit, and shares with the others, from the fit's small matrices.

Spaces are given by orthonormal columns, in the fit's orthonormal coordinates.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import Columns, RowSource, cancellable, in_parallel, row_blocks
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.support.progress import checkpoint

NEGLIGIBLE = 1e-7
"""The share of a column that may be left by others which determine it."""


def places_of(fit: Fit, columns: Sequence[int]) -> Ints:
    """Where those of the columns that have estimates lie among the kept ones."""
    return np.flatnonzero(np.isin(fit.kept, columns))


def unreached(duals: Floats, spares: Floats) -> Floats:
    """The space that is lost with some kept columns, given a column of `duals` for each.

    A column's dual is the direction that no other kept column reaches. `spares` are the aliased columns that
    stay, which may take the place of one that goes. Kept and aliased columns are taken at length 1.
    """
    if duals.size and spares.size:
        turned, sizes, _ = np.linalg.svd(duals.T @ spares)
        duals = duals @ turned[:, np.count_nonzero(sizes > NEGLIGIBLE) :]
    return np.asarray(np.linalg.qr(duals).Q, dtype=np.float64)


def _lost_without(fit: Fit, columns: Sequence[int]) -> Floats:
    """The part of the fit's space that the other columns cannot reach."""
    places, aliased = places_of(fit, columns), np.flatnonzero(np.isnan(fit.coefficients))
    duals = fit.duals(places) * np.linalg.norm(fit.factor[:, fit.kept[places]], axis=0)
    spares = fit.factor[:, np.setdiff1d(aliased, columns) if len(aliased) else aliased]
    return unreached(duals, spares / np.fmax(np.linalg.norm(spares, axis=0), 1e-300))


def added_space(fit: Fit, columns: Sequence[int], ignored: Sequence[int] = ()) -> Floats:
    """What the columns add to a model of all the others but `ignored`."""
    both = _lost_without(fit, [*columns, *ignored])
    if not ignored:
        return both
    overlap = both.T @ _lost_without(fit, ignored)
    return both @ np.asarray(np.linalg.qr(overlap, mode="complete")[0][:, overlap.shape[1] :], np.float64)


def variance_inflations(fit: Fit, groups: Sequence[Sequence[int]], intercept: bool) -> Floats:
    """Fox and Monette's generalised VIF of each group of kept columns, given the other groups.

    For a group of one column it is 1/(1 - R²).
    """
    chosen = fit.reported_factor[int(intercept) :, [column for group in groups for column in group]]
    factor = cancellable(lambda: _triangle(chosen))
    inverse = invert_triangle(factor)
    edges = np.cumsum([0, *map(len, groups)])
    logs = [
        sum(np.log(np.abs(_triangle(side[:, start:stop]).diagonal())).sum() for side in (factor, inverse.T))
        for start, stop in itertools.pairwise(edges)
    ]
    with np.errstate(over="ignore"):
        return np.exp(2 * np.array(logs, dtype=np.float64))


def _triangle(columns: Floats) -> Floats:
    checkpoint()
    return np.asarray(np.linalg.qr(columns, mode="r"), dtype=np.float64)


def slopes_alone(fit: Fit, columns: Sequence[int]) -> Floats:
    """Their coefficients in a model of only these columns and the intercept, which the fit must have."""
    centred = [fit.reported_factor[1:, column] for column in columns]
    if len(centred) > 1:
        return least_squares(Columns(centred), fit.effects[1:], None, intercept=False).coefficients
    squares = centred[0] @ centred[0]
    return np.array([centred[0] @ fit.effects[1:] / squares if squares else np.nan])


def unexplained_parts(design: RowSource, fit: Fit, columns: Sequence[int]) -> Floats:
    """For each of these kept columns, a line of its residuals from a regression on all the others."""
    directions = fit.root_covariance[np.searchsorted(fit.kept, columns)]
    multiples = directions / np.square(directions).sum(axis=1, keepdims=True) @ fit.inverse_factor.T
    parts = np.empty((len(columns), design.row_count))

    def fill(rows: slice) -> None:
        parts[:, rows] = multiples @ fit.centred_rows(design, rows)

    list(in_parallel(fill, row_blocks(design.row_count, design.width)))
    return parts
