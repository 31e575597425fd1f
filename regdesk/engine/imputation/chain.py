"""Chained equations that agree with the user's model (Bartlett, Seaman, White and Carpenter, 2015).

A predictor's gap is drawn in proportion to p(predictor | other predictors) × p(outcome | predictors) ×
p(helpers | predictors, outcome). The middle factor is the model itself, so its interactions and curves hold
among the imputed rows too. A category is drawn exactly. A number is chosen by importance weights from fresh
candidates and its present value, which leaves that distribution unchanged however few the candidates are.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.imputation.draws import (
    category_objective,
    choose,
    linear_draw,
    linear_fit,
    log_chances,
    peak,
)
from regdesk.engine.imputation.outcome import Outcome
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_FEWEST_SWEEPS_BETWEEN, _MOST_SWEEPS_BETWEEN, _WARMING_ROUNDS = 5, 12, 6
_FEWEST_CANDIDATES, _MOST_CANDIDATES, _CHEAP_CANDIDATES = 6, 40, 2000


@dataclass(frozen=True, eq=False)
class Predictor:
    values: Floats
    """NaN for a gap. Categories are numbered from 0."""
    levels: int
    """0 for a number."""
    lines: Sequence[int]
    """Those of the design that depend on it. The last is always the offset."""
    lines_at: Callable[[Callable[[int], Floats]], Floats]
    """What those lines are, given any predictor's values by its position. NaN where they are undefined."""
    is_plain: bool
    """It has no interaction or curve, so a linear regression proposes good candidates."""


def dummies(values: Floats, levels: int) -> Floats:
    """A line for each category but the first, or the numbers themselves. Gaps stay."""
    if not levels:
        return values[None]
    return np.where(np.isnan(values), np.nan, values == np.arange(1, levels).reshape(-1, *[1] * values.ndim))


def filled_at_random(random: np.random.Generator, values: Floats) -> Floats:
    gaps, filled = np.isnan(values), values.copy()
    filled[gaps] = random.choice(values[~gaps], int(gaps.sum()))
    return filled


class Chain:
    def __init__(
        self,
        random: np.random.Generator,
        predictors: Sequence[Predictor],
        start: Sequence[Floats],
        design: Floats,
        outcome: Outcome,
        helpers: Sequence[Floats],
    ) -> None:
        """`design` is of the predictors at `start`, with the offset as its last line."""
        self._random, self._predictors, self._outcome = random, predictors, outcome
        self._values, self._design = [each.copy() for each in start], design.copy()
        self._gaps = [np.flatnonzero(np.isnan(each.values)) for each in predictors]
        self._outcome_gaps = np.flatnonzero(np.isnan(outcome.values))
        self._helper_gaps = [np.flatnonzero(np.isnan(each)) for each in helpers]
        # Without helpers an imputed outcome tells nothing, and to rely on it would only slow the chain.
        self._informs = ~np.isnan(outcome.values) | bool(helpers)
        self._row_count = count = len(outcome.values)
        outcome.values = filled_at_random(random, outcome.values)

        # One standardised matrix serves every regression: the constant, predictors, outcome and helpers.
        coded = [dummies(values, each.levels) for values, each in zip(start, predictors, strict=True)]
        ends = np.cumsum([1, *map(len, coded)])
        self._places = [np.arange(ends[index], ends[index + 1]) for index in range(len(coded))]
        self._outcome_place = int(ends[-1])
        lines = np.vstack(
            [np.ones(count), *coded, outcome.values, *(filled_at_random(random, each) for each in helpers)]
        )
        self._centres, self._units = lines.mean(axis=1), np.where(np.ptp(lines, axis=1), lines.std(axis=1), 1)
        self._centres[0] = 0
        self._lines = (lines - self._centres[:, None]) / self._units[:, None]
        self._products = self._lines @ self._lines.T
        self._to_basis = np.linalg.inv(np.linalg.qr(design[:-1].T, mode="r")).T * math.sqrt(count)
        self._slopes = np.append(np.zeros(len(design) - 1), 1.0)
        self._helper_errors = np.zeros((len(helpers), len(lines)))
        """Times the lines, it gives each helper's standardised residual."""
        self._category_peaks: dict[int, Floats] = {}

    def imputations(self, count: int) -> Iterator[list[Floats]]:
        """Each has what fills the gaps of every predictor, and then those of the outcome."""
        gaps = [*self._gaps, self._outcome_gaps if self._helper_gaps else ()]
        known = 1 - max(map(len, gaps)) / self._row_count
        between = min(max(_FEWEST_SWEEPS_BETWEEN, math.ceil(2 / known)), _MOST_SWEEPS_BETWEEN)
        # Under a curve or an interaction the rows that say most are the extreme ones, which move slowly.
        between *= 1 if all(each.is_plain for each in self._predictors) else 2
        for done in range(-_WARMING_ROUNDS, count):
            for _ in range(between):
                checkpoint((done + _WARMING_ROUNDS) / (count + _WARMING_ROUNDS))
                with np.errstate(all="ignore"):
                    self._sweep()
            if done >= 0:
                filled = [values[rows] for values, rows in zip(self._values, self._gaps, strict=True)]
                yield [*filled, self._outcome.values[self._outcome_gaps]]

    def _sweep(self) -> None:
        self._draw_helpers()
        rows = np.flatnonzero(self._informs)
        design = self._design if len(rows) == self._row_count else self._design.take(rows, axis=1)
        slopes = self._outcome.draw_slopes(self._random, self._to_basis @ design[:-1], design[-1], rows)
        self._slopes[:-1] = slopes @ self._to_basis
        for index, gaps in enumerate(self._gaps):
            if len(gaps) and len(self._places[index]):
                checkpoint()
                self._draw_predictor(index, gaps)
        if len(self._outcome_gaps):
            self._draw_outcome(self._outcome_gaps)

    def _standardised(self, places: Ints, coded: Floats) -> Floats:
        return np.asarray(((coded.T - self._centres[places]) / self._units[places]).T)

    def _store(self, places: Ints, rows: Ints, lines: Floats) -> None:
        self._lines[places[:, None], rows] = lines
        self._products[places] = self._lines[places] @ self._lines.T
        self._products[:, places] = self._products[places].T

    def _draw_helpers(self) -> None:
        random, count = self._random, self._row_count
        for place, gaps in enumerate(self._helper_gaps, start=self._outcome_place + 1):
            if len(gaps):
                given = np.delete(np.arange(len(self._lines)), place)
                slopes, sigma = linear_draw(random, self._products, place, given, count)
                drawn = slopes @ self._lines[given[:, None], gaps] + sigma * random.standard_normal(len(gaps))
                self._store(np.array([place]), gaps, drawn)
        for place, errors in enumerate(self._helper_errors, start=self._outcome_place + 1):
            slopes, sigma = linear_draw(random, self._products, place, np.arange(place), count)
            errors[: place + 1] = np.append(-slopes, 1) / sigma

    def _helper_evidence(self, places: Ints, present: Floats, candidates: Floats) -> Floats | float:
        """The helpers' log likelihood for the lines `present`, with `candidates` put at `places`."""
        if not len(self._helper_errors):
            return 0.0
        own, moves = self._helper_errors[:, places], candidates - present[places][:, None]
        pulls = (own.T @ self._helper_errors @ present)[:, None] + np.tensordot(own.T @ own / 2, moves, 1)
        return np.asarray(-(moves * pulls).sum(axis=0))

    def _candidate_count(self, gaps: Ints, is_plain: bool) -> int:
        fewest = _FEWEST_CANDIDATES * (1 if is_plain else 3)
        return min(max(fewest, _CHEAP_CANDIDATES // len(gaps)), _MOST_CANDIDATES)

    def _draw_predictor(self, index: int, gaps: Ints) -> None:
        predictor, places, present = (
            self._predictors[index],
            self._places[index],
            self._lines.take(gaps, axis=1),
        )
        propose = self._categories if predictor.levels else self._numbers
        candidates, log_weights = propose(index, present, np.delete(np.arange(self._outcome_place), places))

        def values_of(other: int) -> Floats:
            return (
                candidates.ravel() if other == index else np.tile(self._values[other][gaps], len(candidates))
            )

        lines, design = list(predictor.lines), self._design.take(gaps, axis=1)
        moved = predictor.lines_at(values_of)
        rest = self._slopes @ design - self._slopes[lines] @ design[lines]
        eta = (self._slopes[lines] @ moved).reshape(candidates.shape) + rest
        # Multiplying keeps the NaN of a candidate at which the formula is undefined.
        log_weights += self._outcome.log_likelihoods(gaps, eta) * self._informs[gaps]
        coded = self._standardised(places, dummies(candidates, predictor.levels))
        log_weights += self._helper_evidence(places, present, coded)
        chosen = choose(self._random, log_weights) * len(gaps) + np.arange(len(gaps))
        self._values[index][gaps] = candidates.ravel()[chosen]
        self._design[np.array(lines)[:, None], gaps] = moved[:, chosen]
        self._store(places, gaps, coded.reshape(len(places), -1)[:, chosen])

    def _categories(self, index: int, present: Floats, given: Ints) -> tuple[Floats, Floats]:
        """Every category, the present one first, with its log chance given the other predictors."""
        levels, codes = self._predictors[index].levels, self._values[index].astype(np.intp)
        start = self._category_peaks.get(index, np.zeros((levels - 1) * len(given)))
        best, root = peak(category_objective(self._lines[given], codes, levels), start)
        self._category_peaks[index] = best
        logs = log_chances(best + root @ self._random.standard_normal(len(best)), present[given])
        candidates = (codes[self._gaps[index]] + np.arange(levels)[:, None]) % levels
        return candidates.astype(np.float64), np.take_along_axis(logs, candidates, axis=0)

    def _numbers(self, index: int, present: Floats, given: Ints) -> tuple[Floats, Floats]:
        """The present value and fresh ones, with the log of their density over that of their proposal."""
        gaps, place, count = self._gaps[index], int(self._places[index][0]), self._row_count
        slopes, sigma = linear_draw(self._random, self._products, place, given, count)
        expected, others = slopes @ present[given], np.delete(np.arange(len(present)), place)
        slopes, squares, _ = linear_fit(self._products, place, others, count)
        centres = np.where(self._informs[gaps], slopes @ present[others], expected)
        widths = np.where(self._informs[gaps], math.sqrt(squares / count), sigma)
        # Student's t on 2 df, whose long tails reach the values that a curve may call for.
        shape = self._candidate_count(gaps, self._predictors[index].is_plain), len(gaps)
        shares = self._random.uniform(-1, 1, shape)
        steps = shares / np.sqrt(1 - shares**2)
        steps[0] = (present[place] - centres) / widths
        standard = centres + widths * steps
        candidates = self._centres[place] + self._units[place] * standard
        candidates[0] = self._values[index][gaps]
        return candidates, 1.5 * np.log1p(steps**2) - np.square((standard - expected) / sigma) / 2

    def _draw_outcome(self, gaps: Ints) -> None:
        outcome, places = self._outcome, np.array([self._outcome_place])
        count = self._candidate_count(gaps, is_plain=False) if len(self._helper_errors) else 1
        eta = np.tile(self._slopes @ self._design[:, gaps], (count, 1))
        drawn = outcome.draw_values(self._random, eta, outcome.weights[gaps])
        if count > 1:
            drawn[0] = outcome.values[gaps]
            coded = self._standardised(places, drawn[None])
            evidence = np.asarray(self._helper_evidence(places, self._lines[:, gaps], coded))
            drawn = np.take_along_axis(drawn, choose(self._random, evidence)[None], axis=0)
        outcome.values[gaps] = drawn[0]
        self._store(places, gaps, self._standardised(places, drawn))
