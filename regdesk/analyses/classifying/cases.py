"""A yes/no model's cases with their predicted chances, as fitted or held out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine import cross_validation
from regdesk.engine.arrays import Floats, Ints, sums_by
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.roc import Ranking
from regdesk.formula.deparse import r_value
from regdesk.formula.design import design_block
from regdesk.models.events import HasEvents
from regdesk.results.result import Note
from regdesk.support.errors import UserError
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

MENU = "Analyse/Yes or no outcomes"
_DECIMALS = 9
"""Chances that agree to here are tied, so that rounding never ranks them or takes one past a cut-off."""
_MOST_TRIALS_DEALT = 5_000_000


@dataclass(frozen=True, eq=False)
class Cases:
    """Each entry is a row of the model, or one of a row's trials."""

    model: HasEvents
    places: Ints
    """Among the model's rows."""
    chances: Floats
    events: Floats
    others: Floats
    """Weighted counts."""
    units: Ints | None
    """The cluster or row to which each belongs, where those, and not the cases, are independent."""

    @staticmethod
    def of(model: HasEvents) -> Cases:
        weights, places = 1.0 if model.frame.weights is None else model.frame.weights, np.arange(model.n)
        counts = np.array([model.frame.observed, 1 - model.frame.observed]) * weights
        are_whole = bool((np.abs(counts - np.rint(counts)) < 1e-7).all())
        events, others = np.rint(counts) if are_whole else counts
        units = None if are_whole and model.cases_are_independent else places
        if model.clusters is not None:
            # In order of appearance, which no locale or naming of the clusters changes.
            firsts = np.unique(model.clusters, return_index=True)[1]
            units = np.argsort(np.argsort(firsts))[model.clusters]
        return Cases(model, places, np.round(model.fitted, _DECIMALS), events, others, units)

    def ranking(self) -> Ranking:
        return Ranking.of(self.chances, self.events, self.others)

    @property
    def sizes(self) -> Floats:
        return self.events + self.others

    @property
    def unit_argument(self) -> list[str]:
        """For our R functions."""
        if self.units is None:
            return []
        return [
            f"cluster = {r_value(self.model.spec.cluster)}" if self.model.spec.cluster else "by_row = TRUE"
        ]

    @property
    def unit_name(self) -> str:
        """Plural: what is dealt into folds."""
        if self.model.spec.cluster:
            return f"whole clusters of {self.model.spec.cluster}"
        return "cases" if self.units is None and self.sizes.sum() <= _MOST_TRIALS_DEALT else "whole rows"

    def notes(self) -> Iterator[Note]:
        if self.model.spec.weights:
            yield Note(f"Each row counts as much as its weight, {self.model.spec.weights}.")
        elif (self.sizes != 1).any():
            yield Note(f"Each trial counts as a case: {self.sizes.sum():,.0f} in {self.model.n:,} rows.")
        if self.model.spec.chosen_by:
            yield Note(
                "The predictors were chosen on these same data, so every figure here is too optimistic."
            )

    def _singly(self) -> Cases:
        """With an entry for each case, so that a row's trials can go to different folds."""
        if self.units is not None or not len(self.places) < self.sizes.sum() <= _MOST_TRIALS_DEALT:
            return self
        runs = np.column_stack([self.events, self.others]).ravel().astype(np.intp)
        places, is_other = np.divmod(np.repeat(np.arange(len(runs)), runs), 2)
        return Cases(self.model, places, self.chances[places], 1.0 - is_other, 1.0 * is_other, None)

    def _dealt(self, count: int, seed: int) -> Ints:
        """Each entry's fold. Those with mostly events are dealt last, so each fold gets its share."""
        units = np.arange(len(self.places)) if self.units is None else self.units
        events, others = sums_by(units, self.events), sums_by(units, self.others)
        order = cross_validation.shuffled(len(events), seed)
        order = order[np.argsort((events > others)[order], kind="stable")]
        folds = np.empty(len(order), dtype=np.intp)
        folds[order] = np.arange(len(order)) % count
        return folds[units]

    def held_out(self, count: int, seed: int) -> tuple[Cases, int]:
        """With each chance from a fit to the other folds, and how many folds there were."""
        cases, model = self._singly(), self.model
        folds, chances = cases._dealt(count, seed), np.empty(len(cases.places))
        count = int(folds.max()) + 1
        for fold in range(count):
            with portion(fold / count, (fold + 1) / count):
                out = folds == fold
                kept = (sums_by(cases.places, each * ~out) for each in (cases.events, cases.others))
                rows, places = np.unique(cases.places[out], return_inverse=True)
                chances[out] = _chances_at(model.with_counts(*kept), model.rows[rows])[places]
        if np.isnan(chances).any():
            raise UserError("Some cases cannot be predicted from the others, as those of a rare category.")
        return replace(cases, chances=np.round(chances, _DECIMALS)), count


def _chances_at(model: HasEvents, rows: Ints) -> Floats:
    design, defined = replace(model.design, rows=rows, whole=False), np.ones(len(rows), dtype=bool)

    def of_block(block: slice) -> Floats:
        return model.predict(design_block(design, defined, block))[""].values

    return np.concatenate(list(in_parallel(of_block, row_blocks(len(rows), design.width))))
