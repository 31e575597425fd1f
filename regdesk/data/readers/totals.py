"""Rows that sum up other rows. They stay in the table, and are set aside only on two kinds of evidence.

The arithmetic must agree, and a label, or the lack of one, must say the same. Either alone is a question.
"""

from dataclasses import field
from itertools import islice, product

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import codes_of
from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.arithmetic import (
    CONVINCING,
    Cells,
    Numbers,
    agreement,
    running_subtotals,
    unlabelled,
    weigh,
)
from regdesk.data.readers.questions import Answer
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.rows import Profile, Row, columns_with, filled, quoted
from regdesk.data.readers.summary_words import PLAIN, STEMS, Statistic, statistic_named
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.support.phrases import row_numbers
from regdesk.support.records import dataclass

_MOST_SUMMARIES, _MOST_UNKNOWN, _MOST_GROUPS, _TOP_ROWS = 8, 3, 2000, 100_000
_LABEL_COLUMNS, _MOST_LABELS, _SHOWN_COLUMNS = 6, 100_000, 200
_REASONS: dict[int, str] = {Statistic.SUM: "Total", Statistic.MEAN: "Mean"}


def set_totals_aside(cells: dict[int, Cells], apart: int, profile: Profile, reading: FileReading) -> None:
    """Excludes or asks about summary rows. The last `apart` rows follow an empty one."""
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
        one = len(doubtful) == 1
        examples = " to ".join(quoted(search.row(at)) for at in sorted({doubtful[0], doubtful[-1]}))
        answers = [
            Answer("A total or other summary, to exclude from every result", {"exclude_totals": "all"}),
            Answer("Ordinary data, to use like any other row", {"exclude_totals": "sure"}),
        ]
        reading.ask(
            f"{row_numbers(doubtful).capitalize()} of the data ({examples}) may "
            f"sum up other rows. What {'is it' if one else 'are they'}?",
            *(answers[::-1] if search.likelier_cases.issuperset(doubtful) else answers),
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
    likelier_cases: set[int] = field(default_factory=set)
    """Doubtful rows that are more probably data."""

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
        if (kept := fits | _at_end(rows, self.count)).any() and not kept.all():
            # Total Corn Flakes is a case if the mean at the foot includes it.
            closing = weigh(self.numbers, rows[kept], named[kept], _runs(rows[kept], self.count))
            if closing[0].max() >= CONVINCING > digits.max():
                rows, named, labels, (digits, fits) = rows[kept], named[kept], labels[kept], closing
        if unknown := self._unknown_summaries(rows, named, fits):
            self._judge_with(unknown, dict(zip(rows.tolist(), named.tolist(), strict=True)))
            return
        # “Average” beside “Good” is a rating: it comes anywhere, and fits only now and then.
        closes = np.diff(rows, prepend=-1) > 2
        regular = (_share(labels, closes) == 1) & (_share(labels, _at_end(rows, self.count)) > 0)
        wanted = regular | (_share(labels, fits) > 0.7) | (np.bincount(labels)[labels] == 1)
        wanted |= _share(labels, _at_end(rows, self.count) & (digits >= CONVINCING)) >= 0.5
        wanted |= _share(labels, digits >= 2 * CONVINCING) > 0
        if not wanted.all():
            rows, named = rows[wanted], named[wanted]
            if not len(rows):
                return
            digits, fits = weigh(self.numbers, rows, named, _runs(rows, self.count))
        self._judge(rows, named, digits, fits)

    def _unknown_summaries(self, rows: Ints, named: Ints, fits: Mask) -> set[int]:
        """Rows with an unknown label, such as CV, that adjoin a group's total or mean and are no cases."""
        plain = np.flatnonzero(np.isin(named, PLAIN) & (rows > 1))
        plain = plain[np.diff(rows[plain], prepend=-3) > 2]
        firsts, failures = rows[plain], 0
        found: set[int] = set()
        # A group adds up only without them.
        trims = sorted(product(range(_MOST_SUMMARIES), range(_MOST_UNKNOWN + 1)), key=sum)
        for at in np.flatnonzero(~fits[plain])[:_MOST_GROUPS].tolist():
            start, row = int(firsts[at - 1]) + 1 if at else 0, int(firsts[at])
            for top, bottom in trims:
                cases = slice(start + top, max(row - bottom, 0))
                if (at or not top) and agreement(self.numbers, row, cases)[:2].max() > CONVINCING:
                    found.update(range(start, cases.start), range(cases.stop, row))
                    if at == len(firsts) - 1 and self.count - row - 1 <= top:
                        found.update(range(row + 1, self.count))
                    break
            else:
                if (failures := failures + 1) > _MOST_UNKNOWN:
                    break
        if (
            len(firsts) > 1
            and (found or fits[plain].any())
            and not isinstance(labels := self.cells[0], np.ndarray)
        ):
            # Their label comes at the same distance below every such row, and nowhere else.
            codes = codes_of(labels)
            for step in range(1, min(_MOST_SUMMARIES, self.count - firsts[-1], np.diff(firsts).min() - 2)):
                if not np.array_equal(np.flatnonzero(codes == codes[firsts[0] + step]), firsts + step):
                    break
                found.update((firsts + step).tolist())
        return found.difference(rows.tolist())

    def _judge_with(self, unknown: set[int], known: dict[int, int]) -> None:
        """Each unknown row is compared with every statistic of the cases above it."""
        rows = np.array(sorted(unknown.union(known)))
        named = np.array([known.get(row, Statistic.NONE) for row in rows.tolist()])
        digits, fits = weigh(self.numbers, rows, named, _runs(rows, self.count))
        gaps = np.diff(rows, prepend=-1) - 1
        first = np.maximum.accumulate(np.arange(len(rows)) * (gaps > 0))
        for at in np.flatnonzero(named == Statistic.NONE)[:_MOST_GROUPS]:
            stop = rows[first[at]]
            agreed = agreement(self.numbers, rows[at], slice(stop - gaps[first[at]], stop)).max()
            fits[at] = agreed >= CONVINCING
        self._judge(rows, named, digits, fits)
        self.doubtful = dict.fromkeys(unknown, Statistic.NONE) | self.doubtful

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
        if lone and digits[0] < CONVINCING and filled(self.row(self.count - 1)) >= self.profile.filled:
            self.likelier_cases.add(int(rows[0]))
        self.sure = dict(zip(rows[sure].tolist(), named[sure].tolist(), strict=True))
        self.doubtful = dict(zip(rows[doubtful].tolist(), named[doubtful].tolist(), strict=True))

    def by_numbers(self, apart: int) -> None:
        """Finds summary rows by arithmetic alone, where the label is absent or unknown."""
        last = range(max(self.count - _MOST_SUMMARIES, 2), self.count)
        if len(self.sure) <= len(last):
            known = self.doubtful | self.sure
            stop = next(row + 1 for row in reversed(range(-1, self.count)) if row not in known)
            rows = running_subtotals(self.numbers, stop)
            if not all(map(self._is_like_a_case, rows[:5])):
                self.doubtful |= dict.fromkeys(rows, Statistic.SUM)
            for row in range(max(stop - 2, 0), stop):
                self.doubtful = (
                    dict.fromkeys(self._group_summaries(row, stop), Statistic.NONE) | self.doubtful
                )
            self._try_any_statistic(stop)
        for row in last:
            self._try(row, list(range(row + 1, self.count)), apart == self.count - row)
        if self.count > 3:
            self._try(0, [], False)
        # What follows a total, or stands apart and has gaps, is often somebody's working.
        summaries = (self.sure | self.doubtful).keys() - self.likelier_cases
        after = max((row + 1 for row in summaries if row in last), default=self.count)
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
                if row == 2 and not (bare or apart):
                    # The third of 10, 20, 30 is the sum of the others.
                    self.likelier_cases.add(row)

    def _is_like_a_case(self, at: int) -> bool:
        """Whether the row's first cell is a label like other rows', as P7 is like P6."""
        return self.profile.has_label_like(self.row(at), 0)

    def _try_any_statistic(self, stop: int) -> None:
        """Marks as doubtful the last rows before `stop` that hold any statistic of those above."""
        for row in reversed(range(max(stop - _MOST_UNKNOWN, 3), stop)):
            cells, above = self.row(row), self.row(row - 1)
            worded = bool(columns_with(cells, Sort.WORD))
            if self._is_like_a_case(row) or (row < stop - 1 and not worded):
                return
            # A label of its own, below labels that recur, is evidence too.
            needed = CONVINCING + 2 * (not worded or not self.profile.recurs(above, 0))
            if agreement(self.numbers, row, slice(row)).max() >= needed:
                self.doubtful = dict.fromkeys(range(row, stop), Statistic.NONE) | self.doubtful

    def _group_summaries(self, last: int, stop: int) -> list[int]:
        """The last rows of every group, if they hold one statistic of the rest.

        Groups end at each row that has the label of the row `last`, or else wherever the label changes.
        """
        labels = self.cells[0]
        codes = (labels if isinstance(labels, np.ndarray) else codes_of(labels))[: last + 1]
        for ends in (codes == codes[last], np.append(codes[1:] != codes[:-1], True)):
            if not 1 < np.count_nonzero(ends) <= len(ends) / 3:
                continue
            stops = np.flatnonzero(ends) + 1
            starts = np.append(0, stops[:-1])
            for size in range(min(_MOST_UNKNOWN, (stops - starts).min() - 2), 0, -1):
                groups = list(map(slice, starts[:20].tolist(), (stops[:20] - size).tolist()))
                if self._end_in_one_statistic(groups):
                    return [*(stops[:, None] - 1 - np.arange(size)).ravel().tolist(), *range(last + 1, stop)]
        return []

    def _end_in_one_statistic(self, groups: list[slice]) -> bool:
        digits: Floats = np.zeros(1)
        seen: list[Row] = []
        for cases in groups:
            agreed, row = agreement(self.numbers, cases.stop, cases), self.row(cases.stop)
            # A row that only repeats an earlier one is no further evidence.
            digits = np.add(digits, np.minimum(agreed, 0) if row in seen else agreed)
            seen.append(row)
            if digits.max() < 0:
                return False
        return bool(digits.max() > CONVINCING)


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
