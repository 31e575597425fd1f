"""Crossed groupings: the largest is eliminated group by group, and the rest by one dense factorisation."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, inner_products, row_blocks
from regdesk.engine.cholesky import invert_positive
from regdesk.engine.mixed.system import (
    Effects,
    Solved,
    System,
    as_rows,
    conditional_covariance,
    inner,
    product,
    quadratic_forms,
    triangles,
    whitened,
)
from regdesk.support.records import dataclass

_DENSE_ENOUGH = 0.05


class Crossed:
    """The effects of the rest are numbered through, and a cell is a pair of one and a group of the first."""

    def __init__(self, first: Effects, rest: Sequence[Effects]) -> None:
        self.first, self.rest = first, rest
        edges = np.cumsum([0, *(each.width * each.count for each in rest)]).tolist()
        self.spans, self.size = list(itertools.starmap(slice, itertools.pairwise(edges))), edges[-1]
        self.columns = np.vstack([each.columns for each in rest])
        self.places = np.array(
            [
                span.start + line * each.count + each.groups
                for each, span in zip(rest, self.spans, strict=True)
                for line in range(each.width)
            ]
        )
        keys = first.groups.astype(np.int64) * self.size + self.places
        cells, row_cells = np.unique(keys.ravel(), return_inverse=True)
        self.row_cells = row_cells.reshape(keys.shape)
        self.cell_groups, self.cell_places = np.divmod(cells, self.size)
        self.starts = np.searchsorted(self.cell_groups, np.arange(first.count + 1))

    def matrix(self, values: Floats) -> Any:
        """Groups by effects, from a value for each cell. Sparse, unless that would save little room."""
        shape = self.first.count, self.size
        if len(values) < _DENSE_ENOUGH * shape[0] * shape[1]:
            from scipy.sparse import csr_array

            return csr_array((values, self.cell_places, self.starts), shape)
        dense = np.zeros(shape)
        dense[self.cell_groups, self.cell_places] = values
        return dense

    def system(self, others: Floats, root_weights: Floats | None) -> System:
        first, weights = self.first, 1.0 if root_weights is None else root_weights
        lines, columns = np.vstack([first.columns * weights, others]), self.columns * weights
        rows = triangles(lines, first.groups, first.count, first.width)
        bases, residuals = lines[: first.width], lines[first.width :]
        links = np.array(
            [np.bincount(self.row_cells.ravel(), (columns * basis).ravel()) for basis in bases], float
        )
        own = np.zeros(self.size**2)
        for (places, column), (across, other) in itertools.product(
            zip(self.places, columns, strict=True), repeat=2
        ):
            np.add.at(own, places * self.size + across, column * other)
        with_others = [np.bincount(self.places.ravel(), (columns * each).ravel()) for each in residuals]
        identity = np.broadcast_to(np.eye(first.width)[:, :, None], (first.width, first.width, first.count))
        reduced = _Reduced(
            self,
            np.hstack([rows, identity]),
            links,
            [self.matrix(each) for each in links],
            own.reshape(self.size, -1),
            np.array(with_others, float).T,
            inner_products(residuals, residuals),
        )
        return reduced.solve

    def turned(self, factors: Sequence[Floats], matrix: Floats) -> Floats:
        """The rest's block-diagonal matrix of these factors, times `matrix`."""
        result = np.empty(matrix.shape)
        for factor, span in zip(factors, self.spans, strict=True):
            if len(factor) == 1:
                np.multiply(matrix[span], factor[0, 0], out=result[span])
            else:
                result[span] = (factor @ matrix[span].reshape(len(factor), -1)).reshape(-1, matrix.shape[1])
        return result

    def by_group(self, matrix: Floats) -> Iterator[Floats]:
        """Its rows for each of the rest, as width × columns × groups."""
        for each, span in zip(self.rest, self.spans, strict=True):
            yield matrix[span].reshape(each.width, each.count, -1).swapaxes(1, 2)


@dataclass(frozen=True, eq=False)
class _Reduced:
    """What is left of the rows. T is the rest's columns in the first grouping's orthonormal bases."""

    layout: Crossed
    rows: Floats
    """`triangles`, with an identity matrix after them."""
    links: Floats
    """T, by cell, for each basis."""
    matrices: list[Any]
    own: Floats
    """Z′WZ of the rest."""
    with_others: Floats
    within: Floats

    def solve(self, factors: Sequence[Floats]) -> Solved:
        layout, width, (factor, *later) = self.layout, self.layout.first.width, factors
        rows, log_determinant = whitened(self.rows, factor)
        triangle, others, whitener = rows[:, :width], rows[:, width:-width], rows[:, -width:]
        passed_on = as_rows(others)
        remainder = self.own - self._squared(np.eye(width)[:, :, None] - inner(whitener, whitener))
        right = self.with_others + sum(
            matrix.T @ each.T for matrix, each in zip(self.matrices, inner(whitener, others), strict=True)
        )
        scale = partial(layout.turned, [each.T for each in later])
        half_scaled = scale(remainder)
        inverse = scale(half_scaled.T)
        inverse[np.diag_indices(layout.size)] += 1
        of_rest = invert_positive(inverse)
        covariance = layout.turned(later, layout.turned(later, inverse).T)
        units, unscale = inverse @ scale(right), partial(layout.turned, later)
        # One step of refinement, for groups that differ far more than rows do.
        means = unscale(units + inverse @ (scale(right - remainder @ unscale(units)) - units))

        spread = self._spread(covariance)
        explained = np.add.reduceat(spread[:, None] * self.links, layout.starts[:-1], axis=2)
        lifted = inner(whitener, triangle)
        alone = inner(triangle, triangle)
        block = alone - inner(lifted, product(explained, lifted))
        moved = np.array([(matrix @ means).T for matrix in self.matrices])
        information = [block.sum(axis=2) @ factor]
        for each, span in zip(layout.rest, layout.spans, strict=True):
            shape = layout.size, each.width, each.count
            pair = (matrix[:, span].reshape(shape) for matrix in (half_scaled, inverse))
            information.append(np.einsum("qig,qjg->ij", *pair))

        def covariances() -> list[Floats]:
            of_rest = zip(layout.by_group(covariance), layout.rest, layout.spans, strict=True)
            blocks = (
                lines[:, span].reshape(each.width, each.width, each.count, -1)
                for lines, each, span in of_rest
            )
            return [conditional_covariance(factor, block), *(np.einsum("ijgg->ijg", each) for each in blocks)]

        def row_variances() -> Floats:
            first, given_rest = layout.first, conditional_covariance(factor, alone)
            pulls = np.einsum(
                "ikn,kn->in",
                product(self.rows[:, :width], given_rest).take(first.groups, axis=2),
                first.columns,
            )
            total = quadratic_forms(given_rest, first.groups, first.columns)
            total += quadratic_forms(explained, first.groups, pulls)
            for places, cells, column in zip(layout.places, layout.row_cells, layout.columns, strict=True):
                total -= 2 * column * (spread.take(cells, axis=1) * pulls).sum(axis=0)
                total += column * (covariance[places, layout.places] * layout.columns).sum(axis=0)
            return total

        return Solved(
            log_determinant + of_rest,
            self.within + inner_products(passed_on, passed_on) - right.T @ means,
            [inner(triangle, others) - inner(lifted, moved), *layout.by_group(right - remainder @ means)],
            information,
            covariances,
            row_variances,
        )

    def _squared(self, weights: Floats) -> Floats:
        """T′ weights T, with a small matrix of weights for each group."""
        layout = self.layout
        weighted = np.einsum("ijc,jc->ic", weights.take(layout.cell_groups, axis=2), self.links)
        total: Any = sum(
            matrix.T @ layout.matrix(each) for matrix, each in zip(self.matrices, weighted, strict=True)
        )
        return total if isinstance(total, np.ndarray) else total.toarray()

    def _spread(self, covariance: Floats) -> Floats:
        """T times it, at the cells."""
        layout = self.layout

        def of_block(groups: slice) -> Floats:
            cells = slice(layout.starts[groups.start], layout.starts[groups.stop])
            at = layout.cell_groups[cells] - groups.start, layout.cell_places[cells]
            return np.array([(matrix[groups] @ covariance)[at] for matrix in self.matrices])

        return np.hstack(list(in_parallel(of_block, row_blocks(layout.first.count, layout.size))))
