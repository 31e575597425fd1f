"""Numbers among a questionnaire's answers that look like codes for no answer, as 99 and -9 do."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, number_text
from regdesk.data.ordinal import scored, scores_of
from regdesk.engine.arrays import Floats
from regdesk.support.phrases import listed

_CODE = re.compile(r"-\d+|8|9|9+[6-9]|66+|77+|88+")
_MOST_ANSWERS = 1000


def distinct_answers(column: Column) -> Floats:
    answers = scored(column) if column.is_text else column
    return np.unique(answers.data[~answers.missing()])


def likely_codes(items: Sequence[Column]) -> list[float]:
    """Those that are spelt as codes usually are, and that a gap parts from the other answers."""
    values = np.unique(np.concatenate([distinct_answers(item) for item in items]))
    if len(values) > _MOST_ANSWERS:
        return []
    plain = values[[not _CODE.fullmatch(number_text(value)) for value in values.tolist()]]
    if len(plain) < 2:
        return []
    widest_step = max(1.5, 1.5 * float(np.median(np.diff(plain))), float(np.ptp(plain)) / 10)
    runs = np.cumsum(np.diff(values, prepend=values[0]) > widest_step)
    first, last = runs[np.searchsorted(values, plain[[0, -1]])]
    return list(values[(runs < first) | (runs > last)].tolist())


def codes_text(codes: Sequence[float]) -> str:
    verb = "looks like a code" if len(codes) == 1 else "look like codes"
    return (
        f"{listed(list(map(number_text, codes)))} {verb} for a missing answer, but would count as answered."
    )


def with_codes_declared(column: Column, codes: Collection[float]) -> Column:
    if not column.is_text:
        return replace(column, missing_codes=tuple(dict.fromkeys([*column.missing_codes, *codes])))
    levels = [level for level, score in zip(column.levels, scores_of(column), strict=True) if score in codes]
    return replace(column, missing_levels=tuple(dict.fromkeys([*column.missing_levels, *levels])))
