"""A fit's terms as a few rows of numbers, on which any subset of them can be fitted in place of the data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import Columns
from regdesk.engine.least_squares import Fit, least_squares

NEGLIGIBLE = 1e-7
"""The share of a column that may be left by others which determine it."""


@dataclass(frozen=True, eq=False)
class TermSpace:
    """The intercept, where there is one, is in every subset and is already taken out."""

    lines: Floats
    """One for each column, of length 1, or 0 where the column does not vary."""
    outcome: Floats
    owners: Ints
    """Each line's term. A term's lines are adjacent."""
    inside: Mask
    """[i, j]: term j is an interaction that holds term i, and so may be in a model only with it."""
    aliased: bool

    @staticmethod
    def of(fit: Fit, widths: Sequence[int], inside: Mask) -> TermSpace:
        first = len(fit.coefficients) - sum(widths)
        lines = np.zeros((sum(widths), fit.rank - first + 1))
        lines[:, :-1] = fit.factor[first:, first:-1].T
        lengths = np.linalg.norm(lines, axis=1)
        if first:
            lengths[lengths <= 1e-14 * np.abs(fit.centres[1:-1]) * fit.factor[0, 0]] = 0
        lines /= np.where(lengths, lengths, np.inf)[:, None]
        outcome = np.append(fit.effects[first:], math.sqrt(fit.rss))
        owners = np.repeat(np.arange(len(widths)), widths)
        return TermSpace(lines, outcome, owners, inside, fit.rank < len(fit.coefficients))

    @property
    def count(self) -> int:
        return len(self.inside)

    @property
    def total(self) -> float:
        return float(self.outcome @ self.outcome)

    def columns_of(self, terms: Iterable[int]) -> Ints:
        """Term by term, in the order given."""
        starts = np.searchsorted(self.owners, np.arange(self.count + 1)).tolist()
        return np.array([line for term in terms for line in range(starts[term], starts[term + 1])], np.intp)

    def fit(self, terms: Iterable[int]) -> tuple[Fit, Ints]:
        """With the term of each of its columns."""
        columns = self.columns_of(terms)
        return least_squares(Columns(list(self.lines[columns])), self.outcome, None, False), self.owners[
            columns
        ]


class Growing:
    """A model that starts with no terms and gains them."""

    def __init__(self, space: TermSpace) -> None:
        self._lines, self._outcome, self._owners = space.lines.copy(), space.outcome.copy(), space.owners
        self._least = NEGLIGIBLE if space.aliased else 0.0
        self.rss, self.rank = space.total, 0

    def _directions(self, term: int) -> Floats:
        _, sizes, directions = np.linalg.svd(self._lines[self._owners == term], full_matrices=False)
        return np.asarray(directions[sizes > self._least], np.float64)

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
        """The change in RSS and in rank from moving each of these terms alone."""
        first = np.searchsorted(self._owners, terms)
        lengths = np.einsum("ij,ij->i", self._lines, self._lines)[first]
        ranks = (lengths > self._least**2).astype(np.intp)
        squares = (self._lines @ self._outcome)[first] ** 2 / np.where(ranks, lengths, np.inf)
        for place in np.flatnonzero(np.bincount(self._owners)[terms] > 1):
            effects = self._directions(terms[place]) @ self._outcome
            squares[place], ranks[place] = effects @ effects, len(effects)
        return -squares, ranks

    def move(self, term: int) -> None:
        directions, others = self._directions(term), self._owners != term
        self._lines, self._owners = _without(self._lines[others], directions), self._owners[others]
        self._outcome = _without(self._outcome, directions)
        self.rss, self.rank = float(self._outcome @ self._outcome), self.rank + len(directions)


class Shrinking:
    """A model that starts with every term and loses them.

    A kept column's dual is the one direction that no other kept column reaches. Aliased columns are spares:
    they may still reach it once that column is gone.
    """

    def __init__(self, space: TermSpace) -> None:
        self._space = space
        self._start(list(range(space.count)))

    def _start(self, terms: list[int]) -> None:
        fit, owners = self._space.fit(terms)
        spare = np.isnan(fit.coefficients)
        self._terms, self._effects = terms, fit.effects
        self._duals, self._owners = fit.inverse_factor, owners[fit.kept]
        self._spares, self._spare_owners = fit.factor[:, :-1].T[spare], owners[spare]
        self.rss, self.rank = fit.rss, fit.rank

    def _directions(self, term: int) -> Floats:
        """Those that only this term reaches."""
        directions = np.linalg.qr(self._duals[self._owners == term].T).Q.T
        reach = directions @ self._spares[self._spare_owners != term].T
        if not reach.size:
            return np.asarray(directions, np.float64)
        turn, sizes, _ = np.linalg.svd(reach)
        return np.asarray(turn[:, np.count_nonzero(sizes > NEGLIGIBLE) :].T @ directions, np.float64)

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
        """The change in RSS and in rank from moving each of these terms alone."""
        count = self._space.count
        lengths = np.einsum("ij,ij->i", self._duals, self._duals)
        squares = np.bincount(self._owners, (self._duals @ self._effects) ** 2 / lengths, count)[terms]
        ranks = np.bincount(self._owners, minlength=count)[terms]
        reached = np.square(self._duals @ self._spares.T).sum(axis=1) > NEGLIGIBLE**2 * lengths
        for place in np.flatnonzero((ranks > 1) | np.isin(terms, self._owners[reached])):
            effects = self._directions(terms[place]) @ self._effects
            squares[place], ranks[place] = effects @ effects, len(effects)
        return np.asarray(squares, np.float64), -ranks

    def move(self, term: int) -> None:
        directions, others = self._directions(term), self._owners != term
        self._terms.remove(term)
        if len(directions) < np.count_nonzero(~others):
            self._start(self._terms)
            return
        self.rss += float(np.square(directions @ self._effects).sum())
        self.rank -= len(directions)
        self._duals, self._owners = _without(self._duals[others], directions), self._owners[others]
        self._effects = _without(self._effects, directions)
        spare = self._spare_owners != term
        self._spares, self._spare_owners = self._spares[spare], self._spare_owners[spare]


def _without(lines: Floats, directions: Floats) -> Floats:
    return lines - (lines @ directions.T) @ directions
