"""Ordinal variables: levels in an order, each with a score, in use as groups or as numbers."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_SPELT = 5
_MOST_CODES = 100


def as_ordinal(column: Column) -> Column:
    """A text column as ordered groups, in the order of its levels, with the scores of `scores_of`."""
    labels = dict(zip(scores_of(column), column.levels, strict=True))
    used = set(column.levels)
    unused = {code: text for code, text in column.value_labels.items() if text not in used}
    return replace(column, kind=Kind.ORDINAL, value_labels=dict(sorted({**unused, **labels}.items())))


def scores_of(column: Column) -> list[float]:
    """For each level its code in `value_labels`, or the number that it is. Others follow the highest."""
    coded = {level: code for code, level in reversed(list(column.value_labels.items()))}
    scores, taken = [], set(column.value_labels)
    for level in column.levels:
        score = coded.get(level, number_or_nan(level))
        scores.append(score if level in coded or (math.isfinite(score) and score not in taken) else None)
        taken.add(score)
    missing = set(column.missing_levels)
    valid = [
        s for s, level in zip(scores, column.levels, strict=True) if s is not None and level not in missing
    ]
    later = (max(valid, default=0.0) + step for step in itertools.count(1))
    free = (score for score in later if score not in taken)
    return [next(free) if score is None else score for score in scores]


def is_score(column: Column) -> bool:
    """Numbers, or answers such as “Agree” that have numbers behind them."""
    if column.kind is Kind.ORDINAL:
        return True
    if column.kind is not Kind.CATEGORICAL or not 0 < len(column.value_labels) <= _MOST_CODES:
        return column.used_as is Kind.NUMERIC
    return set(column.value_labels.values()) >= set(column.levels).difference(column.missing_levels)


def number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def with_scores(column: Column, scores: Sequence[float]) -> Column:
    """One for each level of ordered groups. Those of the levels that count must rise or fall throughout."""
    if list(scores) == scores_of(column):
        return column
    valid = [
        score
        for score, level in zip(scores, column.levels, strict=True)
        if level not in column.missing_levels
    ]
    if len(set(scores)) < len(scores):
        raise UserError("Two levels have the same score. Give each its own, or merge them.")
    if valid not in (sorted(valid), sorted(valid, reverse=True)):
        raise UserError("The scores must follow the order of the levels. Change a score, or move its level.")
    return replace(column, value_labels=dict(zip(scores, column.levels, strict=True)))


def answers_text(column: Column) -> str:
    """The order in brief, and what has no place in it."""
    if column.is_text:
        missing = list(column.missing_levels)
        answers = [level for level in column.levels if level not in missing]
    else:
        missing = [text for code, text in column.value_labels.items() if code in column.missing_codes]
        answers = [text for _, text in sorted(column.value_labels.items()) if text not in missing]
    order = " < ".join(answers if len(answers) <= _MOST_SPELT else [*answers[:2], "…", answers[-1]])
    return order + (f"; {listed([f'“{text}”' for text in missing])} counted as missing" if missing else "")


def scored(column: Column) -> Column:
    """An ordinal variable in use as numbers, however it was used before."""
    if column.as_scores:
        return column
    scores = dict(zip(column.levels, scores_of(column), strict=True))
    return replace(
        as_ordinal(column),
        as_scores=True,
        values=np.array([*scores.values(), np.nan])[column.values],
        levels=(),
        missing_codes=tuple(scores[level] for level in column.missing_levels if level in scores),
        missing_levels=(),
    )
