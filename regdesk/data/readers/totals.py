"""Rows of sums and means that would pass for cases. A long table is judged as a short one is."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import codes_of, texts_of
from regdesk.data.cells.numbers import numbers_in
from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import Heading
from regdesk.data.readers.layout import TOTAL
from regdesk.data.readers.options import area_of
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Profile, Row, filled, first_text, sort_at, text_of
from regdesk.engine.arrays import Floats, Mask
from regdesk.phrases import counted
from regdesk.progress import checkpoint

Cells: TypeAlias = "Floats | pa.DictionaryArray"
"""A column before it has a type: plain numbers, or else text."""

END_ROWS = 25
_SUBTOTALS = (" Total", " Sum", " Result", " Average", " Ergebnis", " Summe", " Mittelwert")
_GROUP_COLUMNS = 3
_MOST_SUMMARIES, _FEWEST_CASES = 5, 3


def find_cases(
    cells: Callable[[int], Cells], top: Grid, bottom: Grid, heading: Heading, reading: Reading
) -> Mask:
    """Which rows are no totals. `cells` gives a column; `top` and `bottom` are its first and last lines."""
    cases = np.ones(len(cells(0)), dtype=bool)
    for column in range(min(_GROUP_COLUMNS, heading.body.width)):
        _drop_subtotals(cells(column), cases)
    if not cases.all():
        reading.notices.append(f"Left out {counted(int(np.count_nonzero(~cases)), 'row')} of subtotals.")
    if area_of(reading.options.range).rows.stop or not len(cases):
        return cases
    data = _Data(cells, cases, heading.layout.profile)
    first, last = (heading.body.afresh().tidy(end) for end in (top, bottom))
    if first.rows and data.starts_with_total(first[:END_ROWS]):
        first[:1].note_left_out("a total above the data", reading.notices)
        cases[0] = False
    empty = {number for number, row in zip(bottom.numbers, bottom.rows, strict=True) if not filled(row)}
    if count := data.summaries_at_end(last, empty):
        last[-count:].note_left_out("which sums up the data", reading.notices)
        cases[-count:] = False
    return cases


def _drop_subtotals(cells: Cells, cases: Mask) -> None:
    """A spreadsheet's Subtotals command puts “North Total” below the last row of North."""
    if isinstance(cells, np.ndarray) or not len(cells):
        return
    letters = cells.dictionary.buffers()[2].to_pybytes()
    if b" " not in letters or not any(ending.encode() in letters for ending in _SUBTOTALS):
        return
    texts, codes = [text.strip() for text in cells.dictionary.to_pylist()], codes_of(cells)
    labels = np.array(texts, dtype=object)
    groups = np.array([text.rpartition(" ")[0] if text.endswith(_SUBTOTALS) else None for text in texts])
    cases[1:] &= groups[codes[1:]] != labels[codes[:-1]]


@dataclass(frozen=True)
class _Data:
    cells: Callable[[int], Cells]
    cases: Mask
    profile: Profile
    _read: dict[tuple[int, str], Floats] = field(default_factory=dict)

    def starts_with_total(self, top: Grid) -> bool:
        row, *below = top.rows
        if len(self.cases) < _FEWEST_CASES:
            return False
        if TOTAL.fullmatch(first_text(row)):
            # Where Total comes again, it is one of the groups.
            labels = self.cells(next(at for at, cell in enumerate(row) if cell != ""))
            return not isinstance(labels, np.ndarray) and (codes := codes_of(labels))[0] not in codes[1:]
        # Among a few whole numbers, a first case is often their mean by chance. So only sums count here.
        matches = self._sums_up(row, False, slice(1, None), below, or_mean=False)
        return matches and not self._has_usual_label(row)

    def summaries_at_end(self, bottom: Grid, empty_lines: set[int]) -> int:
        """How many rows there are from one of sums or means on, with any spreads and counts below it."""
        found = 0
        for count in range(1, min(_MOST_SUMMARIES, len(bottom.rows)) + 1):
            row, apart = bottom.rows[-count], bottom.numbers[-count] - 1 in empty_lines
            if self._sums_up(row, apart, slice(-count), list(bottom.rows[:-count]), or_mean=True):
                if any(map(self._has_usual_label, bottom.rows[-count:])):
                    break
                found = count
        return found

    def _has_usual_label(self, row: Row) -> bool:
        return any(self.profile.recurs(row, column) for column in range(len(row)))

    def _sums_up(self, row: Row, apart: bool, others: slice, neighbours: list[Row], or_mean: bool) -> bool:
        """Whether each of the row's numbers is the sum, or else the mean, of the `others` in its column."""
        # One number, or a row that starts like all the others, could match by chance.
        if not apart and 0 in self.profile.value_columns[:1] and sort_at(row, 0) is Sort.VALUE:
            return False
        columns = [column for column in self.profile.value_columns if sort_at(row, column) is Sort.VALUE]
        if len(columns) < (1 if apart else 2):
            return False
        is_new = False
        # Nearly every row fails at its first number, and plain digits are the quickest to add up.
        for column in sorted(columns, key=lambda at: bool(text_of(row[at]).strip("-.0123456789"))):
            checkpoint()
            texts = [text_of(each[column]) for each in (row, *neighbours)]
            decimal = "," if re.search(r",(?!\d{3}\b)", "\n".join(texts)) else "."
            value = numbers_in(texts_of(texts[:1]), decimal)[0]
            if np.isnan(value):
                return False
            values = self._numbers(column, decimal)[others]
            values = values[self.cases[others] & (np.abs(values) < 1e300)]
            places = [len(re.sub(rf"^[^{decimal}]*|\D", "", text)) for text in texts]
            if not _is_summary(value, values, places, or_mean):
                return False
            # On a scale from 1 to 5, a last 3 is no mean.
            is_new = is_new or value not in values
        return is_new

    def _numbers(self, column: int, decimal: str) -> Floats:
        cells = self.cells(column)
        if isinstance(cells, np.ndarray):
            return cells
        if (column, decimal) not in self._read:
            self._read[column, decimal] = numbers_in(cells.dictionary, decimal)[codes_of(cells)]
        return self._read[column, decimal]


def _is_summary(value: float, others: Floats, places: list[int], or_mean: bool) -> bool:
    """`places` are the decimal places of the value, and then of its neighbours."""
    if len(others) < _FEWEST_CASES:
        return False
    total = others.sum()
    miss = min(abs(value - total), abs(value - total / len(others)) if or_mean else np.inf)
    if miss <= 1e-9 * abs(value):
        return bool(np.ptp(others))
    # A rounded mean counts only where it has more places than the data, or it could be one more case.
    own = places[0]
    if miss > 0.51 * 10.0**-own or own <= max(places[1:], default=0):
        return False
    return bool(np.ptp(others) and (others.round(own - 1) == others).all())
