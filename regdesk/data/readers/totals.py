"""Rows that sum up other rows. They stay in the table, and are set aside only on two kinds of evidence.

The arithmetic must agree, and a label, or the lack of one, must say the same. Either alone is a question.
"""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import codes_of
from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.arithmetic import (
    CONVINCING,
    Cells,
    Numbers,
    close_groups,
    running_subtotals,
    unlabelled,
    weigh,
)
from regdesk.data.readers.questions import Answer
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Profile, Row, columns_with, filled, quoted
from regdesk.data.readers.summary_words import PLAIN, STEMS, Statistic, statistic_named
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.support.phrases import row_numbers

_MOST_SUMMARIES, _TOP_ROWS = 8, 100_000
_LABEL_COLUMNS, _MOST_LABELS, _SHOWN_COLUMNS = 6, 100_000, 200
_REASONS: dict[int, str] = {Statistic.SUM: "Total", Statistic.MEAN: "Mean"}


def set_totals_aside(cells: dict[int, Cells], apart: int, profile: Profile, reading: Reading) -> None:
    """`apart` is how many of the last rows follow an empty one."""
    if reading.options.exclude_totals == "none":
        return
    valued = tuple(at for at in cells if at in profile.value_columns)
    search = _Search(cells, profile, Numbers(cells, valued, reading.options.decimal or "."))
    with np.errstate(all="ignore"):
        search.by_labels()
        if apart or search.doubtful or not search.numbers.are_slow or search.numbers.end_unusually():
            search.by_numbers(apart)
    doubtful = sorted(search.doubtful.keys() - search.sure.keys())
    if doubtful and reading.options.exclude_totals is None:
        one, example = len(doubtful) == 1, quoted(search.row(doubtful[0]))
        reading.ask(
            f"{row_numbers(doubtful).capitalize()} of the data ({example}{'' if one else ' and so on'}) may "
            f"sum up other rows. What {'is it' if one else 'are they'}?",
            Answer("A total or other summary, to exclude from every result", {"exclude_totals": "all"}),
            Answer("Ordinary data, to use like any other row", {"exclude_totals": "sure"}),
        )
    found = search.sure
    if reading.options.exclude_totals == "all":
        found = search.doubtful | search.sure
    elif doubtful:
        reading.notices.append(f"Kept {row_numbers(doubtful)} in use, which may sum up other rows.")
    if found:
        reading.set_aside = {row: _REASONS.get(found[row], "Summary") for row in sorted(found)}
        rows = list(reading.set_aside)
        reading.notices.insert(
            0,
            f"Excluded {row_numbers(rows)} ({quoted(search.row(rows[0]))}{' and so on' * (len(rows) > 1)}), "
            f"which {'sum' if len(rows) > 1 else 'sums'} up other rows.",
        )


@dataclass
class _Search:
    cells: dict[int, Cells]
    profile: Profile
    numbers: Numbers
    sure: dict[int, int] = field(default_factory=dict)
    """By a row's position, the Statistic that it holds."""
    doubtful: dict[int, int] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.cells[0])

    def row(self, at: int) -> Row:
        def cell(cells: Cells) -> object:
            if isinstance(cells, np.ndarray):
                return "" if np.isnan(cells[at]) else float(cells[at])
            return cells[at].as_py().strip()

        return [cell(cells) for cells in islice(self.cells.values(), _SHOWN_COLUMNS)]

    def by_labels(self) -> None:
        rows, named, labels = self._labelled()
        # A lone Max is one of the cases that a total adds up.
        wanted = np.isin(named, PLAIN) | np.isin(rows - 1, rows) | np.isin(rows + 1, rows)
        wanted |= rows == self.count - 1
        rows, named, labels = rows[wanted], named[wanted], labels[wanted]
        if not len(rows) or len(rows) == self.count:
            return
        digits, fits = weigh(self.numbers, rows, named, _runs(rows, self.count))
        # “Average” beside “Good” is a rating: it comes anywhere, and fits only now and then.
        closes = np.diff(rows, prepend=-1) > 2
        regular = (_share(labels, closes) == 1) & (_share(labels, _at_end(rows, self.count)) > 0)
        wanted = regular | (_share(labels, fits) > 0.7) | (np.bincount(labels)[labels] == 1)
        wanted |= _share(labels, _at_end(rows, self.count) & (digits >= CONVINCING)) >= 0.5
        if not wanted.all():
            rows, named = rows[wanted], named[wanted]
            if not len(rows):
                return
            digits, fits = weigh(self.numbers, rows, named, _runs(rows, self.count))
        self._judge(rows, named, digits, fits)

    def _labelled(self) -> tuple[Ints, Ints, Ints]:
        """The rows with a word such as Total, the Statistic that each names, and a number for its label."""
        found: dict[int, tuple[int, int]] = {}
        columns = [at for at in self.cells if at < 3 or at not in self.profile.value_columns]
        for at in reversed(columns[:_LABEL_COLUMNS]):
            if isinstance(cells := self.cells[at], np.ndarray):
                continue
            named, codes = _statistics_of(cells), codes_of(cells)
            # A label that keeps following itself names a group.
            top = codes[:_TOP_ROWS]
            named[np.bincount(top[1:], top[1:] == top[:-1], len(named)) > 2] = Statistic.NONE
            if named.any():
                rows = np.flatnonzero(named[codes])
                pairs = zip(
                    named[codes[rows]].tolist(), (codes[rows] + at * self.count).tolist(), strict=True
                )
                found.update(zip(rows.tolist(), pairs, strict=True))
        rows = np.array(sorted(found), dtype=int)
        named, labels = np.array([found[row] for row in rows.tolist()], dtype=int).reshape(-1, 2).T
        return rows, named, np.unique(labels, return_inverse=True)[1]

    def _judge(self, rows: Ints, named: Ints, digits: Ints, fits: Mask) -> None:
        plain, agrees, at_end = np.isin(named, PLAIN), digits > 0, _at_end(rows, self.count)
        # Rows that follow one another, such as Mean and SD, vouch for each other.
        block = np.cumsum(np.diff(rows, prepend=-2) > 1) - 1
        backed = (_share(block, agrees & plain) > 0) | (np.bincount(block, agrees)[block] > 1)
        lone = len(rows) == 1 and not at_end[0] and rows[0] > 0
        # A group of one row is its own total, which shows nothing unless other groups have theirs.
        sure = fits & (backed | plain) & (digits[backed].sum() >= (CONVINCING if lone else 1))
        if not fits[plain].all():
            # Among many such labels, a few small numbers agree by chance.
            sure &= np.bincount(block, digits)[block] >= CONVINCING
        outer = plain & (at_end | ((rows == 0) & (named == Statistic.SUM)))
        subtotalled = (sure & ~at_end & (rows > 0)).any() or (outer & ~sure).any()
        doubtful = backed | (digits >= CONVINCING) | (_share(block, outer) > 0) | (plain & subtotalled)
        self.sure = dict(zip(rows[sure].tolist(), named[sure].tolist(), strict=True))
        self.doubtful = dict(zip(rows[doubtful].tolist(), named[doubtful].tolist(), strict=True))

    def by_numbers(self, apart: int) -> None:
        """Rows with no label, or with one that is not among the known words."""
        last = range(max(self.count - _MOST_SUMMARIES, 2), self.count)
        if len(self.sure) <= len(last):
            known = self.doubtful | self.sure
            stop = next(row + 1 for row in reversed(range(-1, self.count)) if row not in known)
            rows = running_subtotals(self.numbers, stop)
            if not all(map(self._is_like_a_case, rows[:5])):
                self.doubtful |= dict.fromkeys(rows, Statistic.SUM)
            for row in range(max(stop - 2, 0), stop):
                self.doubtful |= dict.fromkeys(self._closing_like(row, stop), Statistic.NONE)
        for row in last:
            self._try(row, list(range(row + 1, self.count)), apart == self.count - row)
        if self.count > 3:
            self._try(0, [], False)
        # What follows a total, or stands apart and has gaps, is often somebody's working.
        after = max((row + 1 for row in self.sure | self.doubtful if row in last), default=self.count)
        sparse = self.count - apart in last and all(
            filled(self.row(row)) < self.profile.filled for row in range(self.count - apart, self.count)
        )
        below = range(min(after, self.count - apart) if sparse else after, self.count)
        if not any(map(self._is_like_a_case, below)):
            self.doubtful = dict.fromkeys(below, Statistic.NONE) | self.doubtful

    def _try(self, row: int, below: list[int], apart: bool) -> None:
        if row in self.sure:
            return
        left_out = list({*self.sure, *self.doubtful, *below} - {row})
        for statistic in PLAIN if row else PLAIN[:1]:
            digits, odd = unlabelled(self.numbers, row, left_out, statistic is Statistic.MEAN)
            if not digits or any(map(self._is_like_a_case, [row, *below])):
                continue
            cells = self.row(row)
            labels = [at for at in range(self.profile.span) if at not in self.profile.value_columns]
            bare = bool(labels) and not columns_with(cells, Sort.WORD) and bool(row)
            if odd and digits >= CONVINCING and (apart or (bare and statistic is Statistic.SUM)):
                self.sure[row] = statistic
            elif (odd or apart or bare) and (digits >= CONVINCING or ((digits > 1 or apart) and not below)):
                self.doubtful.setdefault(row, statistic)

    def _is_like_a_case(self, at: int) -> bool:
        """By its first cell, as P7 is beside P6."""
        return self.profile.has_label_like(self.row(at), 0)

    def _closing_like(self, row: int, stop: int) -> list[int]:
        """The rows with this one's label, or its lack of one, if each sums up the group above it."""
        if isinstance(labels := self.cells[0], np.ndarray):
            return []
        codes = codes_of(labels)
        rows = np.flatnonzero(codes == codes[row])
        spaced = len(rows) > 1 and np.diff(rows, prepend=-1).min() > 2
        return [*rows.tolist(), *range(row + 1, stop)] if spaced and close_groups(self.numbers, rows) else []


def _share(groups: Ints, truths: Mask) -> Floats:
    """For each member, how much of its group is true."""
    shares: Floats = (np.bincount(groups, truths) / np.bincount(groups))[groups]
    return shares


def _at_end(rows: Ints, count: int) -> Mask:
    at_end: Mask = count - rows == len(rows) - np.arange(len(rows))
    return at_end


def _runs(rows: Ints, count: int) -> list[tuple[Ints, Ints]]:
    """The cases that each row may sum up: its group above or below, a group of groups, or all of them."""
    cases, place = count - len(rows), rows - np.arange(len(rows))
    edges = np.unique([0, *place, cases])
    at = np.searchsorted(edges, place)
    # A region's total follows that of its last town.
    second = np.diff(place, prepend=-1) == 0
    outer = np.unique([0, *place[second]])
    top, bottom = place == 0, rows >= count - _MOST_SUMMARIES
    return [
        (edges[np.maximum(at - 1, 0)], place),
        (place, edges[np.minimum(at + 1, len(edges) - 1)]),
        (np.where(second, outer[np.maximum(np.searchsorted(outer, place) - 1, 0)], place), place),
        (np.where(top | bottom, 0, place), np.where(top, cases, place)),
    ]


def _statistics_of(cells: pa.DictionaryArray) -> Ints:
    """The Statistic that each distinct text names. Without a word for a sum or mean, only the ends count."""
    texts = cells.dictionary
    named = np.zeros(len(texts), dtype=np.int8)
    if len(texts) <= _MOST_LABELS:
        letters = texts.buffers()[2].to_pybytes().translate(None, b"0123456789.,-")
        words = letters.decode(errors="ignore").casefold()
        if any(stem in words for stem in STEMS):
            return np.array([statistic_named(text) for text in texts.to_pylist()], dtype=np.int8)
    for code in {*codes_of(cells[:1]).tolist(), *codes_of(cells[-_MOST_SUMMARIES:]).tolist()}:
        named[code] = statistic_named(texts[code].as_py())
    return named
