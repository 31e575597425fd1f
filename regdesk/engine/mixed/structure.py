"""The random part of a model: its terms, how their groupings lie, and the coordinates of a search."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.mixed.crossed import Crossed
from regdesk.engine.mixed.nested import Nested
from regdesk.engine.mixed.system import Effects, Layout, Solved, System, parents_of
from regdesk.support.errors import UserError

MOST_CROSSED = 4000
_SLOW_SIZE = 200
_ZERO = 1e-4
"""An effect this small beside the error of a group's own mean is at the boundary."""


class Structure:
    """A vector of `parameters` holds each term's Λ, row by row, and then any that are free."""

    def __init__(self, terms: Sequence[Effects]) -> None:
        """Terms with one grouping share its array of groups. Their columns are about orthonormal."""
        self.terms = terms
        edges = np.cumsum([0, *(term.width**2 for term in terms)]).tolist()
        self._spans, self.size = list(itertools.starmap(slice, itertools.pairwise(edges))), edges[-1]
        shared: dict[int, list[int]] = {}
        for place, term in enumerate(terms):
            shared.setdefault(id(term.groups), []).append(place)
        self._members = sorted(shared.values(), key=lambda members: -terms[members[0]].count)
        tiers = [self._tier(members) for members in self._members]
        parents = [parents_of(a.groups, a.count, b.groups) for a, b in itertools.pairwise(tiers)]
        self.is_nested = all(each is not None for each in parents)
        self._layout: Layout
        if self.is_nested:
            self._layout = Nested(tiers, [each for each in parents if each is not None])
            self.dense_size = 0
            return
        order = sorted(range(len(tiers)), key=lambda place: -tiers[place].count * tiers[place].width)
        self._members, (first, *rest) = [self._members[at] for at in order], [tiers[at] for at in order]
        self.dense_size = sum(each.count * each.width for each in rest)
        if self.dense_size > MOST_CROSSED:
            raise UserError(
                f"The groupings are crossed, and all but the largest have {self.dense_size:,} levels and "
                f"slopes together. The limit is {MOST_CROSSED:,}. Use fewer groups, or let fewer slopes "
                "differ."
            )
        self._layout = Crossed(first, rest)

    @property
    def is_slow(self) -> bool:
        """Enough to be worth solving on several cores."""
        return self.dense_size > _SLOW_SIZE

    def _tier(self, members: Sequence[int]) -> Effects:
        first, *others = (self.terms[member] for member in members)
        return (
            replace(first, columns=np.vstack([each.columns for each in (first, *others)]))
            if others
            else first
        )

    def system(self, others: Floats, weights: Floats | None) -> System:
        """`others` are not yet weighted. It takes and gives a list with an entry for each term."""
        roots = None if weights is None else np.sqrt(weights)
        solve = self._layout.system(others if roots is None else others * roots, roots)

        def of_terms(factors: Sequence[Floats]) -> Solved:
            solved = solve([block_diagonal([factors[at] for at in members]) for members in self._members])
            return replace(
                solved,
                scores=self._parted(solved.scores, lambda array, own: array[own]),
                information=self._parted(solved.information, lambda array, own: array[own, own]),
                covariances=lambda: self._parted(solved.covariances(), lambda array, own: array[own, own]),
            )

        return of_terms

    def _parted(self, of_tiers: Sequence[Floats], part: Callable[[Floats, slice], Floats]) -> list[Floats]:
        found = {}
        for members, array in zip(self._members, of_tiers, strict=True):
            start = 0
            for member in members:
                found[member] = part(array, slice(start, start := start + self.terms[member].width))
        return [found[place] for place in range(len(self.terms))]

    def factors(self, parameters: Floats) -> list[Floats]:
        pairs = zip(self.terms, self._spans, strict=True)
        return [parameters[span].reshape(term.width, term.width) for term, span in pairs]

    def on_rows(self, effects: Sequence[Floats]) -> Floats:
        """Zb."""
        parts = (term.on_rows(each) for term, each in zip(self.terms, effects, strict=True))
        return sum(parts, np.zeros(()))

    def chart(self, parameters: Floats, weight: float, snap: bool = False) -> tuple[Floats, Floats]:
        """The same model with each Λ on its principal axes, and a column for each way to move from there.

        A step of 1 is about the size of an effect or of its error, whichever is larger, with `weight` as a
        row's. In these coordinates a zero variance is an ordinary minimum, which Newton's method reaches.
        """
        turned, bases = parameters.copy(), []
        for term, factor, span in zip(self.terms, self.factors(parameters), self._spans, strict=True):
            axes, sizes = (np.ones((1, 1)), factor[0]) if term.width == 1 else np.linalg.svd(factor)[:2]
            error = math.sqrt(term.count / len(term.groups) / weight)
            turned[span] = (axes * np.where(snap & (np.abs(sizes) < _ZERO * error), 0, sizes)).ravel()
            lower = np.tril(np.ones((term.width, term.width), bool)).ravel()
            bases.append(np.kron(axes * np.hypot(sizes, error), np.eye(term.width))[:, lower])
        return turned, block_diagonal([*bases, np.eye(len(parameters) - self.size)])


def packed(factors: Sequence[Floats], *free: Floats) -> Floats:
    return np.concatenate([each.ravel() for each in (*factors, *free)])


def block_diagonal(blocks: Sequence[Floats]) -> Floats:
    if len(blocks) == 1:
        return blocks[0]
    whole, row, column = np.zeros(np.sum([block.shape for block in blocks], axis=0)), 0, 0
    for block in blocks:
        whole[row : (row := row + block.shape[0]), column : (column := column + block.shape[1])] = block
    return whole


def rescaled(factor: Floats, expected: Floats, seen: Floats) -> Floats:
    """MacKay's step: towards the Λ at which the effects' squares are as expected. Both are in units of Λ."""
    sizes, axes = np.linalg.eigh((expected + expected.T) / 2)
    root = axes / np.sqrt(np.maximum(sizes, 1e-12)) @ axes.T
    ratios, axes = np.linalg.eigh(root @ seen @ root)
    return np.asarray(factor @ axes * np.sqrt(np.clip(ratios, 0.01, 1e8)))
