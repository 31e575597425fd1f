"""A curve with its data: residuals, Jacobians, and the best values of its linear parameters.

The solvers move *points*, which hold the logarithm of each parameter that must be positive. The last axis of
an array of points runs over the parameters, and that of the data over the rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.expression import Expression, evaluate, linear_parameters
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_VALUES_AT_ONCE = 400_000
_ROUNDING = 1e-14
_DEPENDENT = 1e-22
"""The share of a column's squared length below which the earlier columns account for it."""


@dataclass(frozen=True, eq=False)
class Shape:
    """A curve, and what its parameters may be."""

    curve: Expression
    positive: Mask
    low: Floats
    high: Floats
    """The bounds, as points."""
    linear: Mask
    keeps_sign: Mask
    """Where the other sign makes it another curve."""

    @staticmethod
    def of(curve: Expression, positive: Mask, low: Floats, high: Floats, keeps_sign: Mask) -> Shape:
        linear = np.zeros(len(positive), dtype=bool)
        linear[linear_parameters(curve, np.flatnonzero(~positive).tolist())] = True
        with np.errstate(divide="ignore"):
            low, high = (np.where(positive, np.log(np.maximum(end, 0)), end) for end in (low, high))
        return Shape(curve, positive, low, high, linear, keeps_sign)

    @property
    def size(self) -> int:
        return len(self.positive)

    @cached_property
    def bounded(self) -> Mask:
        return np.asarray(np.isfinite(self.low) | np.isfinite(self.high))

    def values(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(points, out=points.copy(), where=self.positive)

    def points(self, values: Floats) -> Floats:
        """Moved within the bounds."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.clip(np.log(values, out=values.copy(), where=self.positive), self.low, self.high)

    def evaluated(self, points: Floats, variables: Floats, wanted: Sequence[int]) -> tuple[Floats, Floats]:
        """The curve, and a line for its derivative in each wanted coordinate of the points."""
        values = self.values(points)
        parameters = [values[..., index, None] for index in range(self.size)]
        with np.errstate(all="ignore"):
            heights, partials = evaluate(self.curve, parameters, variables, wanted)
            extent = np.broadcast(parameters[0], variables[0]).shape
            lines = np.empty((*extent[:-1], len(wanted), extent[-1]))
            for line, index in enumerate(wanted):
                partial = partials.get(index, 0.0)
                lines[..., line, :] = partial * parameters[index] if self.positive[index] else partial
        return heights if np.shape(heights) == extent else np.broadcast_to(heights, extent), lines


@dataclass(frozen=True, eq=False)
class Problem:
    """The data have one line, which every point is fitted to, or a line for each point."""

    shape: Shape
    variables: Floats
    """With a first axis for the variables."""
    outcome: Floats
    roots: Floats | None
    """Of the weights. A row of weight zero pads a short line."""

    @property
    def row_count(self) -> int:
        return int(self.outcome.shape[-1])

    @property
    def rounding(self) -> Floats:
        """For each line, the length of residuals that could be no more than the rounding of its outcome."""
        return _ROUNDING * np.sqrt(sum_of_squares(self.outcome * (1.0 if self.roots is None else self.roots)))

    @property
    def total_squares(self) -> Floats:
        """For each line, about its mean."""
        roots = np.ones_like(self.outcome) if self.roots is None else self.roots
        means = np.average(self.outcome, axis=1, weights=roots**2, keepdims=True)
        return sum_of_squares((self.outcome - means) * roots)

    def lines(self, chosen: Ints | Mask | slice) -> Problem:
        return self if len(self.outcome) == 1 else self._indexed((chosen,))

    def rows(self, chosen: Ints) -> Problem:
        return self._indexed((slice(None), chosen))

    def for_each_candidate(self) -> Problem:
        """For points that have a further axis, of candidates for each line."""
        return self._indexed((slice(None), None))

    def _indexed(self, index: tuple[Ints | Mask | slice | None, ...]) -> Problem:
        roots = None if self.roots is None else self.roots[index]
        variables = self.variables[(slice(None), *index)]
        return replace(self, variables=variables, outcome=self.outcome[index], roots=roots)

    def batches(self, count: int, copies: int = 1) -> Iterator[slice]:
        """Runs of `count` points, few enough for their Jacobians to stay in the cache."""
        length = max(1, _MOST_VALUES_AT_ONCE // (copies * self.row_count * (self.shape.size + 1)))
        for first in range(0, count, length):
            checkpoint()
            yield slice(first, first + length)

    def linearised(self, points: Floats, wanted: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """The weighted residuals, and the transposed Jacobian."""
        wanted = range(self.shape.size) if wanted is None else wanted
        heights, jacobian = self.shape.evaluated(points, self.variables, wanted)
        residuals = self.outcome - heights
        if self.roots is not None:
            residuals *= self.roots
            jacobian *= self.roots[..., None, :]
        return residuals, jacobian

    def projected(self, points: Floats, solved: Mask) -> tuple[Floats, Floats]:
        """With the best values of the linear parameters that `solved` marks, and the residuals there."""
        wanted = np.flatnonzero(solved.reshape(-1, self.shape.size).any(axis=0))
        points = np.where(solved, 0.0, points)
        residuals, basis = self.linearised(points, wanted.tolist())
        if not solved[..., wanted].all():
            basis *= solved[..., wanted, None]
        points[..., wanted] += _least_squares(basis, residuals)
        return points, residuals


def sum_of_squares(residuals: Floats) -> Floats:
    """Infinite where the curve is undefined."""
    total = np.einsum("...i,...i->...", residuals, residuals)
    return np.where(np.isnan(total), np.inf, total)


def _least_squares(basis: Floats, residuals: Floats) -> Floats:
    """By modified Gram–Schmidt, which overwrites both. LAPACK is slow on thousands of tiny problems."""
    count = basis.shape[-2]
    lengths = np.einsum("...ki,...ki->...k", basis, basis)
    solution, triangle = np.zeros(lengths.shape), []
    for k in range(count):
        column, later = basis[..., k, :], basis[..., k + 1 :, :]
        length = np.einsum("...i,...i->...", column, column) if k else lengths[..., 0]
        inverse = np.where(length > _DEPENDENT * lengths[..., k], 1 / length, 0.0)
        solution[..., k] = np.einsum("...i,...i->...", column, residuals) * inverse
        residuals -= solution[..., k, None] * column
        triangle.append(np.einsum("...ki,...i->...k", later, column) * inverse[..., None])
        later -= triangle[k][..., None] * column[..., None, :]
    for k in reversed(range(count - 1)):
        solution[..., k] -= (triangle[k] * solution[..., k + 1 :]).sum(axis=-1)
    return solution
