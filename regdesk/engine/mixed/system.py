"""What a likelihood needs of V = W⁻¹ + ZΛΛ′Z′, and the algebra of many small matrices that gives it.

An array of small matrices has the group as its last axis. `others` are the columns that have no random
effects: those of the design, then the outcome.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from regdesk.engine.arrays import Floats, Ints, sums_by
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_ONLY_ROUNDING = 1e-26


@dataclass(frozen=True, eq=False)
class Effects:
    """Some columns whose coefficients differ from group to group."""

    groups: Ints
    """For each row, from 0. Every group has a row."""
    count: int
    columns: Floats
    """A line for each."""

    @property
    def width(self) -> int:
        return len(self.columns)

    def totals(self, values: Floats) -> Floats:
        return sums_by(self.groups, values, self.count)

    def on_rows(self, coefficients: Floats) -> Floats:
        """Zb, given a line of b for each column."""
        return np.asarray(np.einsum("kn,kn->n", self.columns, coefficients.take(self.groups, axis=1)))


@dataclass(frozen=True, eq=False)
class Solved:
    """Lists have an entry for each `Effects`."""

    log_determinant: float
    """Of I + Λ′Z′WZΛ."""
    products: Floats
    """others′ V⁻¹ others."""
    scores: list[Floats]
    """Z′V⁻¹ others, by group."""
    information: list[Floats]
    """The diagonal blocks of Z′V⁻¹ZΛ, summed: half the slope of the log determinant in Λ."""
    covariances: Callable[[], list[Floats]]
    """Of each group's effects, given the data and β, at a residual variance of 1."""
    row_variances: Callable[[], Floats]
    """The same of each row's Zb."""


class Layout(Protocol):
    """How the groupings lie to one another, which no weight changes."""

    def system(self, others: Floats, root_weights: Floats | None) -> "System":
        """`others` has a line for each, already weighted."""


System = Callable[[Sequence[Floats]], Solved]
"""From the Λ of each `Effects`."""


def product(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ikg,kjg->ijg", first, second))


def inner(first: Floats, second: Floats) -> Floats:
    """The first transposed, times the second."""
    return np.asarray(np.einsum("kig,kjg->ijg", first, second))


def outer(first: Floats, second: Floats) -> Floats:
    """The first, times the second transposed."""
    return np.asarray(np.einsum("ikg,jkg->ijg", first, second))


def times(matrix: Floats, batch: Floats) -> Floats:
    """One matrix, times each of many."""
    return (matrix @ batch.reshape(len(batch), -1)).reshape(len(matrix), *batch.shape[1:])


def as_rows(batch: Floats) -> Floats:
    """Each row of each matrix as a row of data, with a line for each column."""
    return batch.swapaxes(0, 1).reshape(batch.shape[1], -1)


def triangles(lines: Floats, groups: Ints, count: int, width: int) -> Floats:
    """The first `width` rows of R in a QR factorisation of each group's rows, by modified Gram-Schmidt.

    The first `width` of `lines` become Q, and the rest become their residuals. Sums of squares taken from
    these need no subtraction, so they keep their digits however much the groups differ.
    """
    # Fresh arrays would cost as much as the arithmetic. With `clip`, `take` writes straight into this one.
    found, spare = np.zeros((width, len(lines), count)), np.empty(len(groups))
    for own in range(width):
        line = lines[own]
        squares = np.bincount(groups, np.square(line, out=spare), count)
        is_real = squares > _ONLY_ROUNDING * np.square(found[:own, own]).sum(axis=0)
        found[own, own] = lengths = np.sqrt(squares * is_real)
        line *= (is_real / np.where(is_real, lengths, 1)).take(groups, out=spare, mode="clip")
        for later in range(own + 1, len(lines)):
            checkpoint()
            found[own, later] = np.bincount(groups, np.multiply(line, lines[later], out=spare), count)
            lines[later] -= np.multiply(
                found[own, later].take(groups, out=spare, mode="clip"), line, out=spare
            )
    return found


def whitened(rows: Floats, factor: Floats) -> tuple[Floats, float]:
    """L⁻¹ times each group's `triangles`, and log |LL′|, where LL′ = I + RΛΛ′R′ is their covariance."""
    width = len(factor)
    spread = np.einsum("ikg,kj->ijg", rows[:, :width], factor)
    covariance, rows, log_determinant = outer(spread, spread), rows.copy(), 0.0
    for own in range(width):
        pivot, later = covariance[own, own], slice(own + 1, width)
        log_determinant += float(np.log1p(pivot).sum())
        scale = 1 / np.sqrt(1 + pivot)
        rows[own] *= scale
        below = covariance[later, own] * scale
        rows[later] -= below[:, None] * rows[own]
        covariance[later, later] -= below[:, None] * below
    return rows, log_determinant


def conditional_covariance(factor: Floats, information: Floats) -> Floats:
    """Ψ - ΨMΨ, where Ψ = ΛΛ′ and M is each group's block of Z′V⁻¹Z."""
    prior = factor @ factor.T
    return prior[:, :, None] - times(prior, times(prior, information).swapaxes(0, 1))


def quadratic_forms(batch: Floats, groups: Ints, lines: Floats) -> Floats:
    """For each row, z′Az with its own group's A."""
    parts = (
        line * np.einsum("kn,kn->n", each.take(groups, axis=1), lines)
        for line, each in zip(lines, batch, strict=True)
    )
    return sum(parts, np.zeros(len(groups)))


def parents_of(inner_groups: Ints, count: int, outer_groups: Ints) -> Ints | None:
    """The outer group that holds each inner one. None unless the inner are nested in the outer."""
    parents = np.empty(count, outer_groups.dtype)
    parents[inner_groups] = outer_groups
    return parents if np.array_equal(parents.take(inner_groups), outer_groups) else None
