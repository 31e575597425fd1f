"""A fit's terms as a few rows of numbers, on which any subset of them can be fitted in place of the data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import Columns
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.support.records import dataclass


def lower_terms(fit: Fit, widths: Sequence[int]) -> Mask:
    """[i, j]: the fit's recoding mixes term i into term j."""
    mixed = np.zeros((len(widths), len(widths)), dtype=bool)
    if fit.recoding:
        owners = np.repeat(np.arange(len(widths)), widths)
        lower, higher = np.nonzero(fit.recoding.forward[-len(owners) :, -len(owners) :])
        mixed[owners[lower], owners[higher]] = True
        np.fill_diagonal(mixed, False)
    return mixed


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
        """A recoded fit keeps its own columns where `inside` holds each power to the ones below it."""
        first = len(fit.coefficients) - sum(widths)
        lines = np.zeros((sum(widths), fit.rank - first + 1))
        owners = np.repeat(np.arange(len(widths)), widths)
        whole = (inside | ~lower_terms(fit, widths)).all()
        lines[:, :-1] = (fit.factor[:, :-1] if whole else fit.reported_factor)[first:, first:].T
        lengths = np.linalg.norm(lines, axis=1)
        if first:
            lengths[lengths <= 1e-14 * np.abs(fit.centres[1:-1]) * fit.factor[0, 0]] = 0
        lines /= np.where(lengths, lengths, np.inf)[:, None]
        outcome = np.append(fit.effects[first:], math.sqrt(fit.rss))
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
