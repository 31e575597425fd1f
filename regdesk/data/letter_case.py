"""Settling whether levels that differ only in letter case are one level."""

from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, level_counts, relabelled
from regdesk.data.table import Table


def settle_case(table: Table, column_name: str, merge: bool) -> Table:
    column = table[column_name]
    return table.with_column(with_case_merged(column) if merge else replace(column, keep_case=True))


def with_case_merged(column: Column) -> Column:
    """Each group of spellings takes its commonest one, and that one's place in the level order."""
    counts = level_counts(column)
    commonest: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable").tolist():
        commonest.setdefault(column.levels[code].casefold(), column.levels[code])
    if len(commonest) == len(column.levels):
        return column
    levels = tuple(level for level in column.levels if commonest[level.casefold()] == level)
    spellings = (commonest[level.casefold()] for level in column.levels)
    return replace(
        column,
        values=relabelled(column.values, spellings, levels),
        levels=levels,
        value_labels={
            code: commonest.get(text.casefold(), text) for code, text in column.value_labels.items()
        },
        missing_levels=tuple(
            dict.fromkeys(commonest.get(text.casefold(), text) for text in column.missing_levels)
        ),
    )
