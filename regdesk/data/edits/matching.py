"""Which row of a changed file is which row of the table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Ints
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

NO_ROW = -1
_ODD = np.uint64(0x9E3779B97F4A7C15)
_SHARE_OF_SAME_STUDY = 0.7
Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Matches:
    old_rows: Ints
    """For each new row, or NO_ROW."""
    guessed: Ints
    """The old rows that were matched by their place alone."""


def matching_rows(old: Sequence[Column], new: Sequence[Column], old_count: int, new_count: int) -> Matches:
    """Pairs old and new rows by all their cells, else by identifier, else by position after a pair."""
    old_rows, is_free = np.full(new_count, NO_ROW), np.ones(old_count, dtype=bool)
    naming = [place for place, column in enumerate(old) if column.kind is Kind.IDENTIFIER]
    for places in filter(None, (range(len(old)), naming)):
        free, unmatched = np.flatnonzero(is_free), np.flatnonzero(old_rows == NO_ROW)
        keys = _keys([old[p] for p in places], free), _keys([new[p] for p in places], unmatched)
        _, were, are = np.intersect1d(*keys, return_indices=True)
        old_rows[unmatched[are]], is_free[free[were]] = free[were], False
    rows = np.arange(new_count)
    anchors = np.maximum.accumulate(np.where(old_rows != NO_ROW, rows, NO_ROW))
    guesses = np.append(old_rows, NO_ROW)[anchors] + rows - anchors
    open_rows = np.flatnonzero((old_rows == NO_ROW) & (guesses < old_count))
    open_rows = open_rows[is_free[guesses[open_rows]]]
    guessed, firsts = np.unique(guesses[open_rows], return_index=True)
    old_rows[open_rows[firsts]] = guessed
    return Matches(old_rows, guessed)


def continued_rows(old: Sequence[Column], new: Sequence[Column], old_count: int, new_count: int) -> Matches:
    """For another file, where a like row may be another case.

    So it must begin with all the old rows, or else most rows must be found whole, and once only, in both.
    """
    old_rows, rows = np.full(new_count, NO_ROW), np.arange(old_count)
    if not old:
        return Matches(old_rows, rows[:0])
    before, after = _hashes(old, rows), _hashes(new, np.arange(new_count))
    if np.array_equal(before, after[:old_count]):
        old_rows[rows] = rows
    else:
        (old_keys, were), (new_keys, are) = _lone(before), _lone(after)
        _, ours, theirs = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
        if len(ours) > max(1, _SHARE_OF_SAME_STUDY * min(old_count, new_count)):
            old_rows[are[theirs]] = were[ours]
    return Matches(old_rows, rows[:0])


def _mixed(keys: Keys, more: Keys) -> Keys:
    product = (keys ^ more) * _ODD
    return np.asarray((product ^ (product >> np.uint64(32))) * _ODD)


def _lone(keys: Keys) -> tuple[Keys, Ints]:
    """Those that occur once, with their rows."""
    distinct, rows, counts = np.unique(keys, return_index=True, return_counts=True)
    return distinct[counts == 1], rows[counts == 1]


def _hashes(columns: Sequence[Column], rows: Ints) -> Keys:
    keys = np.zeros(len(rows), dtype=np.uint64)
    for column in columns:
        checkpoint()
        values = column.values[rows]
        if column.is_text:
            cells = np.array([*map(hash, column.levels), 0], dtype=np.int64)[values]
        else:
            cells = np.where(np.isnan(values), np.inf, values + 0.0)
        keys = _mixed(keys, cells.view(np.uint64))
    return keys


def _keys(columns: Sequence[Column], rows: Ints) -> Keys:
    """A hash of each row's cells, and of how many rows just like it came before."""
    keys = _hashes(columns, rows)
    order = np.argsort(keys, kind="stable")
    repeats = np.empty(len(rows), dtype=np.uint64)
    repeats[order] = np.arange(len(rows)) - np.searchsorted(keys[order], keys[order])
    return _mixed(keys, repeats)
