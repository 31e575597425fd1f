"""Ordering, renaming and merging the levels of a text column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from regdesk.data.cells.answers import as_answers
from regdesk.data.column import Column, level_order, relabelled
from regdesk.data.ordinal import scores_of

_MOST_SORTED = 20_000


def with_level_order(column: Column, order: Iterable[str]) -> Column:
    """Levels that `order` leaves out come last."""
    known = set(column.levels)
    levels = tuple(dict.fromkeys([*(level for level in order if level in known), *column.levels]))
    return column if levels == column.levels else _recoded(column, {}, levels)


def in_order_of(column: Column, earlier: tuple[str, ...]) -> Column:
    """Alphabetical if the `earlier` levels were; otherwise in their order, with newcomers last."""
    alphabetical = len(column.levels) <= _MOST_SORTED and level_order(earlier) == earlier
    if not alphabetical and column.levels[: len(earlier)] == earlier:
        return column
    return with_level_order(column, level_order(column.levels) if alphabetical else earlier)


def with_newcomers_placed(column: Column, earlier: tuple[str, ...]) -> Column:
    """Sorts new levels of an ordinal column in by score, or by the scale that they belong to."""
    if set(column.levels) <= set(earlier):
        return column
    if not column.value_labels and (answers := as_answers(column, insisted=True)):
        return with_level_order(column, answers.levels)
    scores = dict(zip(column.levels, scores_of(column), strict=True))
    before = [scores[level] for level in earlier if level in scores and level not in column.missing_levels]
    falling = len(before) > 1 and before[0] > before[-1]
    return with_level_order(column, sorted(scores, key=scores.__getitem__, reverse=falling))


def with_levels_renamed(column: Column, renames: Mapping[str, str]) -> Column:
    """Levels that end with one name merge, in the place of the first. One renamed to "" becomes gaps."""
    if not renames:
        return column
    levels = tuple(dict.fromkeys(filter(None, (renames.get(level, level) for level in column.levels))))
    declared = set(column.missing_levels)
    valid = {renames.get(level, level) for level in column.levels if level not in declared}
    missing = dict.fromkeys(renames.get(level, level) for level in column.missing_levels)
    history = {spelt: renames.get(now, now) for spelt, now in column.renamed_levels}
    return replace(
        _recoded(column, renames, levels),
        value_labels={
            code: new for code, text in column.value_labels.items() if (new := renames.get(text, text))
        },
        missing_levels=tuple(level for level in missing if level and level not in valid),
        renamed_levels=tuple({**renames, **history}.items()),
    )


def _recoded(column: Column, renames: Mapping[str, str], levels: tuple[str, ...]) -> Column:
    labels = (renames.get(level, level) for level in column.levels)
    return replace(column, values=relabelled(column.values, labels, levels), levels=levels)
