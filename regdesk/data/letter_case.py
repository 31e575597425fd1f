"""Settling whether levels that differ only in letter case are one level."""

from dataclasses import replace

import numpy as np

from regdesk.data.column import NO_LEVEL, Column
from regdesk.data.table import Table


def settle_case(table: Table, column_name: str, merge: bool) -> Table:
    column = table[column_name]
    return table.with_column(merge_case(column) if merge else replace(column, keep_case=True))


def merge_case(column: Column) -> Column:
    """Each group of spellings takes its commonest one, and that one's place in the level order."""
    counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
    commonest: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable").tolist():
        commonest.setdefault(column.levels[code].casefold(), column.levels[code])
    if len(commonest) == len(column.levels):
        return column
    levels = tuple(level for level in column.levels if commonest[level.casefold()] == level)
    positions = {level.casefold(): code for code, level in enumerate(levels)}
    recoded = np.array([*(positions[level.casefold()] for level in column.levels), NO_LEVEL], dtype=np.int32)
    return replace(
        column,
        values=recoded[column.values],
        levels=levels,
        value_labels={
            code: commonest.get(text.casefold(), text) for code, text in column.value_labels.items()
        },
        missing_levels=tuple({commonest.get(text.casefold(), text): 0 for text in column.missing_levels}),
    )
