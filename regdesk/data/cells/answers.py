"""Labels as ordered answers: the words of a known scale, or numbered ones such as “1 - Not at all”."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan

from regdesk.data.cells.answer_scales import (
    Scale,
    answer_key,
    are_whole_grades,
    has_known_words,
    is_no_answer,
    scale_of,
)
from regdesk.data.column import Column, Kind, level_order, relabelled
from regdesk.data.letter_case import with_case_merged
from regdesk.data.ordinal import as_ordinal, number_or_nan

MOST_ANSWERS = 30
_FEWEST_ANSWERS = 3
_HIGHEST_POINT = 10
_NO_ANSWER_CODE = 99.0
_BARE = re.compile(r"[-+]?[0-9]{1,3}")
_NUMBERED = re.compile(rf"(?P<score>{_BARE.pattern})(?: [-–—] ?| ?= ?|[-–—.:)] | \()(?P<words>[^\W\d].*?)\)?")


def is_numbered(text: str) -> bool:
    return bool(_NUMBERED.fullmatch(text))


def as_answers(column: Column, insisted: bool = False) -> Column | None:
    """The text column as ordinal, where its labels show their order. Laxer where the user insists."""
    if not 0 < len(column.levels) <= MOST_ANSWERS:
        return None
    if odd := off_the_scale(column):
        if not insisted:
            return None
        column = replace(column, missing_levels=(*column.missing_levels, *odd))
    if any(map(is_numbered, column.levels)):
        return _numbered(_with_one_spelling_a_number(column), insisted)
    answers = _answers(column)
    if not insisted and len(set(map(answer_key, answers))) < _FEWEST_ANSWERS:
        return None
    scale = scale_of(answers, with_grades=insisted or are_whole_grades(column.levels))
    return _on_scale(column, scale) if scale else None


def off_the_scale(column: Column) -> list[str]:
    """The one or two labels, such as a slip of typing, that keep the others from being a known scale."""
    answers = _answers(column) if len(column.levels) <= MOST_ANSWERS else []
    if any(map(is_numbered, answers)):
        return _past_the_end(_by_number(answers))
    known = list(filter(has_known_words, answers))
    is_close = len(known) > _FEWEST_ANSWERS and 0 < len(answers) - len(known) <= 2
    return [level for level in answers if level not in known] if is_close and scale_of(known) else []


def _by_number(levels: Sequence[str]) -> dict[float, str]:
    matches = ((level, _NUMBERED.fullmatch(level)) for level in levels)
    return {
        float(match["score"] if match else level): level
        for level, match in matches
        if match or _BARE.fullmatch(level)
    }


def _past_the_end(labels: Mapping[float, str]) -> list[str]:
    """Numbered answers beyond a scale's worded end: a 9 after 1 to 5, or a 6 after “4” and “5 - Very”."""
    points = sorted(labels)
    for at in range(max(_FEWEST_ANSWERS, len(points) - 3), len(points)):
        before, end, beyond = points[at - 2 : at + 1]
        follows_worded_end = (
            not is_numbered(labels[before]) and beyond == end + 1 and is_numbered(labels[beyond])
        )
        is_code = beyond > end + 1 == points[0] + at and beyond >= 7 and points[-1] <= 9
        if is_numbered(labels[end]) and (follows_worded_end or is_code):
            return [labels[point] for point in points[at:]]
    return []


def has_unknown_order(column: Column) -> bool:
    """Whether ordered groups are merely in alphabetical order: no scale and no numbers say what it is."""
    levels = tuple(level for level in column.levels if level not in column.missing_levels)
    if column.kind is not Kind.ORDINAL or len(levels) < 2 or levels != level_order(levels):
        return False
    return any(isnan(number_or_nan(level)) for level in levels) and not as_answers(column, insisted=True)


def ordered(column: Column) -> Column:
    """Any text column as ordinal: by its own codes, by what its labels mean, or else as its levels stand."""
    return (None if column.value_labels else as_answers(column, insisted=True)) or as_ordinal(column)


def on_shared_scales(columns: Sequence[Column], chosen: Sequence[str]) -> list[Column]:
    """Questions with one set of answers score alike, even where nobody gave some answer to one of them.

    `chosen` names the columns whose type the user gave.
    """
    shared: list[set[str]] = []
    for column in columns:
        if column.kind is Kind.ORDINAL and scale_of(answers := _answers(column)):
            if known := next((known for known in shared if scale_of(known.union(answers))), None):
                known.update(answers)
            else:
                shared.append(set(answers))

    def placed(column: Column) -> Column:
        is_open = column.kind is Kind.ORDINAL or (column.is_text and column.name not in chosen)
        if not is_open or len(column.levels) > MOST_ANSWERS or not (answers := _answers(column)):
            return column
        scale = next(filter(None, (scale_of(known.union(answers)) for known in shared)), None)
        return (_on_scale(column, scale) if scale else None) or column

    return list(map(placed, columns)) if shared else list(columns)


def _answers(column: Column) -> list[str]:
    return [
        level for level in column.levels if level not in column.missing_levels and not _is_declined(level)
    ]


def _with_one_spelling_a_number(column: Column) -> Column:
    """“1 - Never”, “1 – never” and a bare 1 are one answer."""
    spellings: dict[tuple[int, str], str] = {}
    merged = {}
    for level in column.levels:
        if match := _NUMBERED.fullmatch(level):
            merged[level] = spellings.setdefault((int(match["score"]), answer_key(match["words"])), level)
    worded = {str(score): level for (score, _), level in spellings.items()}
    labels = [merged.get(level) or worded.get(level, level) for level in column.levels]
    levels = tuple(dict.fromkeys(labels))
    return replace(column, values=relabelled(column.values, labels, levels), levels=levels)


def _numbered(column: Column, insisted: bool) -> Column | None:
    labels, answers = _by_number(column.levels), _answers(column)
    points = [score for score, level in labels.items() if level in answers]
    is_scale = len(points) >= _FEWEST_ANSWERS and max(map(abs, points)) <= _HIGHEST_POINT
    if not (insisted or is_scale) or len(points) < len(answers):
        return None
    return _labelled(column, labels)


def _is_declined(level: str) -> bool:
    return is_no_answer(match["words"] if (match := _NUMBERED.fullmatch(level)) else level)


def _on_scale(column: Column, scale: Scale) -> Column | None:
    column = with_case_merged(column)
    answers = _answers(column)
    spelt = {answer_key(level): level for level in answers}
    if len(spelt) < len(answers):
        return None
    points = enumerate(scale, start=1)
    return _labelled(
        column, {float(at): spelt.get(answer_key(each), each.capitalize()) for at, each in points}
    )


def _labelled(column: Column, scored: Mapping[float, str]) -> Column:
    """Levels with no score, such as “Don't know”, come last and are declared missing."""
    unscored = [level for level in column.levels if level not in scored.values()]
    first = max(_NO_ANSWER_CODE - len(unscored), *scored) + 1
    labels = dict(sorted(scored.items())) | {first + at: level for at, level in enumerate(unscored)}
    levels = tuple(level for level in labels.values() if level in column.levels)
    return replace(
        column,
        kind=Kind.ORDINAL,
        values=relabelled(column.values, column.levels, levels),
        levels=levels,
        value_labels=labels,
        missing_levels=tuple(each for each in levels if each in column.missing_levels or _is_declined(each)),
    )
