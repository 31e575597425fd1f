"""Whether a row's numbers are the sums, means or other statistics of a run of rows."""

from collections.abc import Iterator
from dataclasses import field
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import codes_of
from regdesk.data.cells.numbers import numbers_in
from regdesk.data.readers.summary_words import Statistic
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.quantiles import quantiles
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

Cells: TypeAlias = "Floats | pa.DictionaryArray"
"""A column before it has a type: plain numbers, or else text."""

CONVINCING = 3
"""So many digits seldom agree by chance."""
_GLANCE, _MANY_VALUES = 100, 10_000
_STATISTICS = 13
_MOST_COLUMNS, _MOST_PLACES, _LONGEST_GROUP = 24, 10, 50_000


@dataclass
class Numbers:
    """A table's columns of numbers, each read only once it is needed."""

    cells: dict[int, Cells]
    positions: tuple[int, ...]
    decimal: str
    _read: dict[int, Floats | None] = field(default_factory=dict)
    _sums: dict[int, tuple[float, int]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Floats]:
        return (column for _, column in self.items())

    def items(self) -> Iterator[tuple[int, Floats]]:
        """Each position and column, cheapest first. Column 0, often a row number, comes last."""
        for at in sorted(self.positions[:_MOST_COLUMNS], key=lambda at: (at == 0, self._cost(at))):
            if at not in self._read:
                checkpoint()
                self._read[at] = self._numbers(self.cells[at])
            if (column := self._read[at]) is not None:
                yield at, column

    def sum_of(self, at: int, column: Floats) -> tuple[float, int]:
        """The sum and the count of a column's values, cached."""
        if at not in self._sums:
            present = column[~np.isnan(column)] if np.isnan(total := column.sum()) else column
            self._sums[at] = float(total if present is column else present.sum()), len(present)
        return self._sums[at]

    def _numbers(self, cells: Cells) -> Floats | None:
        """The cells as numbers; None for a column of dates or times."""
        if isinstance(cells, np.ndarray):
            return cells
        if np.isnan(numbers_in(cells.dictionary[:20], self.decimal)).all():
            return None
        return numbers_in(cells.dictionary, self.decimal)[codes_of(cells)]

    @cached_property
    def are_slow(self) -> bool:
        """Whether some are long columns of text, such as prices, which cost more to read than to add up."""
        long: list[Any] = [
            self.cells[at] for at in self.positions[:_MOST_COLUMNS] if self._cost(at) > _MANY_VALUES
        ]
        return any(text.strip("-.0123456789") for cells in long for text in cells.dictionary[:5].to_pylist())

    def end_unusually(self) -> bool:
        """Whether a first or last value is larger, or has more decimals, than those near it."""
        for at in self.positions[:_MOST_COLUMNS]:
            ends: list[Any] = [self.cells[at][:_GLANCE], self.cells[at][-_GLANCE:]]
            if not isinstance(ends[0], np.ndarray):
                ends = [numbers_in(end.dictionary_decode(), self.decimal) for end in ends]
            sizes = np.abs(np.nan_to_num(np.concatenate(ends)))
            outer, inner = np.append(sizes[:1], sizes[-8:]), sizes[1:-8]
            if len(inner) and (
                outer.max() > 1.5 * np.quantile(inner, 0.9) or places_of(outer).max() > places_of(inner).max()
            ):
                return True
        return False

    def _cost(self, at: int) -> int:
        cells = self.cells[at]
        return 0 if isinstance(cells, np.ndarray) else len(cells.dictionary)


def places_of(values: Floats) -> Ints:
    """How many decimal places each needs."""
    places = np.full(len(values), _MOST_PLACES)
    for count in reversed(range(_MOST_PLACES)):
        places[~(np.abs(values.round(count) - values) > 1e-13 * np.abs(values))] = count
    return places


def _digits(values: Floats, without_end_zeros: Mask | bool = False) -> Ints:
    """The significant digits of each. A round mean, such as 200, agrees by chance as often as 2 does."""
    size = np.floor(np.log10(np.where(np.abs(values) > 0, np.abs(values), 1))).astype(int)
    zeros = (values[:, None] % 10.0 ** np.arange(1, 7) == 0).sum(axis=1)
    digits: Ints = np.maximum(size + 1 + places_of(values) - zeros * without_end_zeros, 1)
    return digits


def _usual_places(column: Floats) -> int:
    return int(places_of(column[:50]).max(initial=0))


def weigh(numbers: Numbers, rows: Ints, named: Ints, runs: list[tuple[Ints, Ints]]) -> tuple[Ints, Mask]:
    """For each row, how many digits agree with its statistic of some run, and whether some run fits at all.

    `named` holds each row's Statistic. A run's start and stop count only the other rows.
    """
    digits, misses = np.zeros((2, len(runs), len(rows)), dtype=int)
    for column in numbers:
        values, others = column[rows], np.delete(column, rows)
        places = np.maximum(places_of(values), min(_usual_places(others), 1))
        for at, (starts, stops) in enumerate(runs):
            held = np.flatnonzero((starts < stops) & ~np.isnan(values))
            fits, telling = _compare(
                values[held], places[held], named[held], others, starts[held], stops[held]
            )
            digits[at, held] += _digits(values[held], named[held] != Statistic.SUM) * (fits & telling)
            misses[at, held] += ~fits
    # A total's row may hold a rate too, which is no sum.
    sound = (misses == 0) | (digits >= CONVINCING + misses - 1)
    sound &= np.array([starts < stops for starts, stops in runs])
    return (digits * sound).max(axis=0), sound.any(axis=0)


def _compare(
    values: Floats, places: Ints, named: Ints, others: Floats, starts: Ints, stops: Ints
) -> tuple[Mask, Mask]:
    """Which values fit, and which fits would be a surprise in an ordinary row."""
    if not len(values):
        return np.zeros(0, bool), np.zeros(0, bool)
    edges, padded = np.column_stack([starts, stops]).ravel(), np.append(others, np.nan)
    present = ~np.isnan(padded)
    count = np.add.reduceat(present, edges, dtype=int)[::2]
    total = np.add.reduceat(np.where(present, padded, 0), edges)[::2]
    low, high = np.fmin.reduceat(padded, edges)[::2], np.fmax.reduceat(padded, edges)[::2]
    mean, median, sd = total / count, *np.full((2, len(values)), np.nan)
    for at in np.flatnonzero(np.isin(named, (Statistic.MEDIAN, Statistic.SD, Statistic.SE)) & (count > 1))[
        :2000
    ]:
        run = others[starts[at] : stops[at]]
        median[at], sd[at] = np.nanmedian(run), np.nanstd(run, ddof=1)
    expected = np.choose(named, [np.nan, total, mean, median, sd, sd / np.sqrt(count), low, high, count])
    rounding, summed = 0.51 * 10.0**-places, named == Statistic.SUM
    # The parts of a total were rounded too, unless they are counts.
    fits = np.abs(values - expected) <= rounding * np.where(summed & (places > 0), np.sqrt(count), 1)
    averaged = summed & ~fits & (np.abs(values - mean) <= rounding)
    miss = np.abs(values - np.where(averaged, mean, expected))
    exact = miss <= 1e-9 * np.abs(values)
    varied = np.where(summed & ~averaged, (values != high) & (values != low), low < high)
    return fits | averaged | exact, (count > 1) & varied & (exact | (_digits(values) >= CONVINCING))


def unlabelled(numbers: Numbers, row: int, left_out: list[int], mean: bool) -> tuple[int, bool]:
    """How many digits show a row to hold the sums, or the means, of all rows but it and those left out.

    Also whether any of its numbers would be odd in a case: unlike the others, or with more decimal places.
    """
    digits, odd, misses = 0, False, 0
    for at, column in numbers.items():
        if np.isnan(value := column[row]):
            continue
        total, count = numbers.sum_of(at, column)
        out = column[[row, *left_out]]
        total, count = total - np.nansum(out), count - int(np.count_nonzero(~np.isnan(out)))
        expected = total / count if mean and count else total
        fits = count > 1 and abs(value - expected) <= (0.051 if mean else 0) + 1e-9 * abs(value)
        if fits:
            others, places = np.delete(column, [row, *left_out]), int(places_of(out[:1])[0])
            finer = mean and places > _usual_places(others)
            fits = abs(value - expected) <= 0.51 * 10.0**-places * finer + 1e-9 * abs(value)
        if not fits:
            # Among sums may stand a rate, or the row's own number.
            misses += 1
            if mean or misses > 2 or (not digits and numbers.are_slow):
                return 0, False
        elif value and (not mean or np.nanmin(others) < np.nanmax(others)):
            digits += int(_digits(out[:1])[0])
            odd = odd or (finer if mean else value not in others)
    return (digits, odd) if not misses or digits >= CONVINCING + misses else (0, False)


def running_subtotals(numbers: Numbers, stop: int) -> list[int]:
    """The rows that each add up those since the one before, if they go on like that until `stop`."""
    columns = islice(numbers, 1 if numbers.are_slow else 3)
    return next(filter(None, (_subtotals_from(column[:stop], numbers) for column in columns)), [])


def _subtotals_from(first: Floats, numbers: Numbers) -> list[int]:
    found: list[int] = []
    start, reach = 0, _LONGEST_GROUP
    while len(first) - start > 1:
        run = np.nan_to_num(first[start : start + reach])
        hits = start + 2 + np.flatnonzero(_same(run[2:], np.cumsum(run)[1:-1]) & (run[2:] != 0))
        sums = (
            row
            for row in hits[:5].tolist()
            if all(np.isnan(each[row]) or _same(each[row], np.nansum(each[start:row])) for each in numbers)
        )
        if (row := next(sums, None)) is None:
            return []
        found.append(row)
        start, reach = row + 1, min(_LONGEST_GROUP, 200 + 20 * (row - start))
    return found + list(range(start, len(first))) if len(found) > 1 else []


def agreement(numbers: Numbers, row: int, cases: slice) -> Floats:
    """For each of `_statistics`, how many digits of the row agree with it; -inf where the row differs."""
    digits, misses = np.zeros((2, _STATISTICS))
    for column in numbers:
        value, run = column[row : row + 1], column[cases]
        run = run[~np.isnan(run)] if np.isnan(run.sum()) else run
        if np.isnan(value[0]) or len(run) < 2 or (same := np.count_nonzero(run == value)) == len(run):
            continue
        places = max(int(places_of(value)[0]), min(_usual_places(run), 1))
        rounding = np.full(_STATISTICS, 0.51 * 10.0**-places)
        # The parts of a total were rounded too, unless they are counts.
        rounding[0] *= np.sqrt(len(run)) if places else 1
        fits = np.abs(_statistics(run, value[0]) - value) <= rounding
        # A value that several cases have shows nothing.
        digits += fits * (same < 2) * _digits(value, np.arange(_STATISTICS) > 0)
        misses += ~fits
        # Among sums may stand a rate.
        if misses[1:].all() and (misses[0] > 1 or value[0] < run.max()):
            return np.full(_STATISTICS, -np.inf)
    misses[0] -= misses[0] == 1 and digits[0] >= CONVINCING
    return np.where(misses > 0, -np.inf, digits)


def _statistics(run: Floats, value: float) -> Floats:
    """The sum, the mean, and then whatever else people write under a column."""
    count, mean, sd = len(run), run.mean(), run.std(ddof=1)
    centres = []
    for centre_of in (_median, _geometric_mean):
        # These are slow, so of a long run they are exact only where a sample puts them near the value.
        centre = centre_of(run[:: count // _MANY_VALUES + 1])
        centres.append(centre_of(run) if count >= _MANY_VALUES and abs(centre - value) < sd / 10 else centre)
    se = sd / np.sqrt(count)
    spreads = [sd, sd * np.sqrt(1 - 1 / count), sd**2, se, 1.96 * se, sd / mean, 100 * sd / mean, np.ptp(run)]
    return np.array([mean * count, mean, *centres, *spreads, _t_quantile(count - 1) * se])


def _median(run: Floats) -> float:
    return float(quantiles(run, [0.5])[0])


def _geometric_mean(run: Floats) -> float:
    logs = np.log(run[run > 0])
    return float(np.exp(logs.sum() / np.float64(len(logs))))


def _t_quantile(df: int) -> float:
    """At 0.975. Fisher's expansion spares opening a file the loading of SciPy."""
    if df < 5:
        return (12.7062, 4.30265, 3.18245, 2.77645)[df - 1]
    return float(np.polyval([0.73, 1.5895, 2.55585, 2.8225, 2.37227, 1.959964], 1 / df))


def _same(values: Floats, sums: Floats | float) -> Mask:
    return np.abs(values - sums) <= 1e-9 * np.abs(values)
