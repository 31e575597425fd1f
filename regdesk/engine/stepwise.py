"""Adding or dropping a model's terms one at a time."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from regdesk.engine.added_columns import NEGLIGIBLE, unreached
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.submodels import TermSpace
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

Score = Callable[[Floats, Ints], Floats]
"""From misfit (the RSS, or -2 log-likelihood) and rank; lower is better."""


class Walk(Protocol):
    """A model that gains or loses terms."""

    misfit: float
    rank: int

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
        """The change in misfit and in rank from moving each of these terms alone."""

    def move(self, term: int) -> None: ...


@dataclass(frozen=True)
class Stage:
    term: int | None
    """The term that was moved to reach it; None at the start."""
    misfit: float
    rank: int


def stepwise(model: Walk, inside: Mask, score: Score, forward: bool) -> Iterator[Stage]:
    """Move the best term while that improves the score, by the rules of R's `step`."""
    blocks = inside if forward else inside.T
    waiting, blockers = np.ones(len(inside), dtype=bool), blocks.sum(axis=0)
    yield Stage(None, model.misfit, model.rank)
    while len(free := np.flatnonzero(waiting & (blockers == 0))):
        checkpoint(1 - float(waiting.mean()))
        misfits, ranks = model.changes(free)
        if not forward and not ranks.all():
            term = int(free[ranks == 0][-1])
        else:
            best = int(score(model.misfit + np.append(0, misfits), model.rank + np.append(0, ranks)).argmin())
            if not best:
                return
            term = int(free[best - 1])
        model.move(term)
        waiting[term] = False
        blockers -= blocks[term]
        yield Stage(term, model.misfit, model.rank)


class Growing:
    """A least-squares fit that starts with no terms and gains them."""

    def __init__(self, space: TermSpace) -> None:
        self._lines, self._outcome, self._owners = space.lines.copy(), space.outcome.copy(), space.owners
        self._least = NEGLIGIBLE if space.aliased else 0.0
        self.misfit, self.rank = space.total, 0

    def _directions(self, term: int) -> Floats:
        _, sizes, directions = np.linalg.svd(self._lines[self._owners == term], full_matrices=False)
        return np.asarray(directions[sizes > self._least], np.float64)

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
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
        self.misfit, self.rank = float(self._outcome @ self._outcome), self.rank + len(directions)


class Shrinking:
    """A least-squares fit that loses its terms one by one. Duals and spares are as for `unreached`."""

    def __init__(self, space: TermSpace) -> None:
        self._space = space
        self._start(list(range(space.count)))

    def _start(self, terms: list[int]) -> None:
        fit, owners = self._space.fit(terms)
        spare = np.isnan(fit.coefficients)
        self._terms, self._effects = terms, fit.effects
        self._duals, self._owners = fit.inverse_factor, owners[fit.kept]
        self._spares, self._spare_owners = fit.factor[:, :-1].T[spare], owners[spare]
        self.misfit, self.rank = fit.rss, fit.rank

    def _directions(self, term: int) -> Floats:
        """Those that only this term reaches."""
        return unreached(self._duals[self._owners == term].T, self._spares[self._spare_owners != term].T).T

    def changes(self, terms: Ints) -> tuple[Floats, Ints]:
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
        self.misfit += float(np.square(directions @ self._effects).sum())
        self.rank -= len(directions)
        self._duals, self._owners = _without(self._duals[others], directions), self._owners[others]
        self._effects = _without(self._effects, directions)
        spare = self._spare_owners != term
        self._spares, self._spare_owners = self._spares[spare], self._spare_owners[spare]


def _without(lines: Floats, directions: Floats) -> Floats:
    return lines - (lines @ directions.T) @ directions
