"""Ordinal variables: levels in an order, each with a score, in use as groups or as numbers."""

import math
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind


def as_ordinal(column: Column) -> Column:
    """A text column as ordered groups, in the order of its levels.

    Codes in `value_labels` become the scores. Otherwise levels that are numbers score themselves, and
    others score 1, 2, 3 and so on.
    """
    coded = {level: code for code, level in reversed(list(column.value_labels.items()))}
    scores = [coded.get(level, _number(level)) for level in column.levels]
    if all(map(math.isfinite, scores)) and len(set(scores)) == len(scores):
        labels = {**column.value_labels, **dict(zip(scores, column.levels, strict=True))}
    else:
        labels = {float(score): level for score, level in enumerate(column.levels, start=1)}
    return replace(column, kind=Kind.ORDINAL, value_labels=labels)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def scores_of(column: Column) -> list[float]:
    """One for each level of an ordinal variable that is in use as groups."""
    coded = {level: code for code, level in reversed(list(as_ordinal(column).value_labels.items()))}
    return [coded[level] for level in column.levels]


def scored(column: Column) -> Column:
    """An ordinal variable in use as numbers, however it was used before."""
    if column.as_scores:
        return column
    column, scores = as_ordinal(column), scores_of(column)
    by_level = dict(zip(column.levels, scores, strict=True))
    return replace(
        column,
        as_scores=True,
        values=np.array([*scores, np.nan])[column.values],
        levels=(),
        missing_codes=tuple(by_level[level] for level in column.missing_levels if level in by_level),
        missing_levels=(),
        renamed_levels=(),
        edited=column.edited or bool(column.renamed_levels),
    )
