"""A column from a file, given the name, type and settings that the user gave its forerunner."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.data.column import SECONDS_IN, Column, Kind, present_levels
from regdesk.data.edits.entry import same_cells, with_contents
from regdesk.data.edits.kinds import as_groups, convention_in, in_unit, with_kind
from regdesk.data.edits.levels import (
    in_order_of,
    with_level_order,
    with_levels_renamed,
    with_newcomers_placed,
)
from regdesk.data.edits.shape import filled
from regdesk.data.ordinal import scored
from regdesk.data.readers.options import ImportOptions
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint


def conformed(fresh: Column, old: Column, options: ImportOptions, earlier: ImportOptions) -> Column:
    """`options` are those that `fresh` was read with, and `earlier` those of `old`."""
    return _as_before(_typed(fresh, old, options, earlier), old)


def _typed(fresh: Column, old: Column, options: ImportOptions, earlier: ImportOptions) -> Column:
    """With the old column's type, unless the user has asked for it to be read differently."""
    checkpoint()
    if dict(options.types).get(fresh.name) != dict(earlier.types).get(fresh.name) or not filled(old).any():
        return fresh
    ran_on = old.kind is Kind.DURATION and (old.seconds >= SECONDS_IN["days"]).any()
    convention = replace(options.convention, midnight="next-day" if ran_on else "same-day")
    try:
        column = with_kind(fresh, old.kind, convention_in(old, convention))
    except UserError:
        return fresh
    if column.kind is Kind.DURATION:
        return fresh if options.duration_unit != earlier.duration_unit else in_unit(column, old.time_unit)
    if column.kind is Kind.ORDINAL:
        return column
    return column if options == earlier or set(column.levels) == set(old.levels) else fresh


def _as_before(column: Column, old: Column) -> Column:
    """The file's values under the old column's name and settings."""
    if column.kind is old.kind is Kind.ORDINAL:
        column = _ordered_as_before(as_groups(column), old)
    elif column.is_text:
        column = with_levels_renamed(column, dict(old.renamed_levels))
        ordered = in_order_of if old.kind is Kind.CATEGORICAL and not old.value_labels else with_level_order
        column = ordered(column, old.levels)
    merged = replace(
        with_contents(old, column),
        value_labels=column.value_labels,
        missing_codes=tuple(dict.fromkeys(old.missing_codes + column.missing_codes)),
        missing_ranges=tuple(dict.fromkeys(old.missing_ranges + column.missing_ranges)),
        missing_levels=tuple(dict.fromkeys(old.missing_levels + column.missing_levels)),
        edited=False,
    )
    return (
        old
        if same_cells(merged, old) and declared_missing(merged) == declared_missing(old) and not old.edited
        else merged
    )


def _ordered_as_before(column: Column, old: Column) -> Column:
    """An answer keeps its score, and one that is new keeps its own where no other has that."""
    column, earlier = with_levels_renamed(column, dict(old.renamed_levels)), as_groups(old)
    known = set(earlier.value_labels.values())
    added = {score: text for score, text in column.value_labels.items() if text not in known}
    column = with_level_order(replace(column, value_labels={**added, **earlier.value_labels}), earlier.levels)
    missing = [level for level in column.missing_levels if level not in earlier.levels]
    column = with_newcomers_placed(
        replace(column, missing_levels=(*earlier.missing_levels, *missing)), earlier.levels
    )
    return scored(column) if old.as_scores else column


def declared_missing(column: Column) -> tuple[object, ...]:
    return column.missing_codes, column.missing_ranges, column.missing_levels


def surprises(column: Column, old: Column) -> Iterator[str]:
    """What another file's column holds that the user has not met in the old one."""
    if not filled(old).any():
        return
    if column.used_as is not old.used_as:
        yield f"{old.name} was {old.kind}, but is {column.kind} in the new data."
    elif old.used_as is Kind.CATEGORICAL:
        known = set(old.levels)
        if new := [level for level in present_levels(column) if level not in known]:
            yield f"{old.name} gains the {'level' if len(new) == 1 else 'levels'} {listed(new)}."
    elif column.stray_text:
        met = set(old.stray_text.values())
        if strays := [text for text in column.stray_text.values() if text not in met]:
            texts = listed([f"“{text}”" for text in sorted(set(strays))], 3)
            yield (
                f"{old.name} has new text in {counted(len(strays), 'cell')}, where {texts} will count as "
                "missing."
            )
