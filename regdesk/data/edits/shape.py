"""Adding and removing rows and columns."""

import itertools
import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.data.column import NO_LEVEL, Column, Kind, level_counts
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, Mask
from regdesk.support.progress import checkpoint


def gaps_for(column: Column, count: int) -> NDArray[Any]:
    return np.full(count, NO_LEVEL if column.is_text else np.nan, dtype=column.values.dtype)


def on_rows_or_blank(column: Column, rows: Ints) -> Column:
    """The given row positions, with a gap for each that is -1."""
    gaps = rows < 0
    if not gaps.any():
        return column.take(rows)
    return replace(column, values=np.append(column.values, gaps_for(column, 1))).take(rows)


def filled(column: Column, rows: Ints | slice = slice(None)) -> Mask:
    """Which of the rows hold anything at all, be it stray text or a missing code."""
    values = column.values[rows]
    held: Mask = values != NO_LEVEL if column.is_text else ~np.isnan(values)
    if column.stray_text:
        held |= np.isin(np.arange(len(column))[rows], list(column.stray_text))
    return held


def free_name(stem: str, taken: Container[str]) -> str:
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def is_unnamed(column: Column) -> bool:
    return column.automatic_kind and bool(re.fullmatch("var[0-9]+", column.name))


def with_blank_columns(table: Table, position: int, count: int) -> Table:
    names = (name for number in itertools.count(position + 1) if (name := f"var{number}") not in table)
    gaps = np.full(table.row_count, np.nan)
    blanks = (
        Column(name, Kind.NUMERIC, gaps, automatic_kind=True) for name in itertools.islice(names, count)
    )
    return replace(table, columns=(*table.columns[:position], *blanks, *table.columns[position:]))


def with_blank_rows(table: Table, position: int, count: int) -> Table:
    def lengthened(column: Column) -> Column:
        checkpoint()
        gaps = gaps_for(column, count)
        values = np.concatenate([column.values[:position], gaps, column.values[position:]])
        stray = {row + count * (row >= position): text for row, text in column.stray_text.items()}
        return replace(column, values=values, stray_text=stray, edited=True)

    ids = table.row_ids.max(initial=-1) + 1 + np.arange(count)
    row_ids = np.concatenate([table.row_ids[:position], ids, table.row_ids[position:]])
    return replace(table, columns=tuple(map(lengthened, table.columns)), row_ids=row_ids, excluded=None)


def with_only_rows(table: Table, rows: Ints) -> Table:
    def shortened(column: Column) -> Column:
        checkpoint()
        return without_emptied_levels(replace(column.take(rows), edited=True), column)

    return replace(
        table, columns=tuple(map(shortened, table.columns)), row_ids=table.row_ids[rows], excluded=None
    )


def without_emptied_levels(column: Column, before: Column) -> Column:
    """A level goes when its last cell does, unless a code stands for it. `before` has no other levels."""
    if not column.is_text:
        return column
    emptied = level_counts(column) == 0
    emptied[: len(before.levels)] &= level_counts(before) > 0
    coded = set(column.value_labels.values())
    emptied[[code for code in np.flatnonzero(emptied).tolist() if column.levels[code] in coded]] = False
    if not emptied.any():
        return column
    codes = np.append(np.cumsum(~emptied) - 1, NO_LEVEL).astype(np.int32)
    levels = tuple(itertools.compress(column.levels, (~emptied).tolist()))
    return replace(column, values=codes[column.values], levels=levels)
