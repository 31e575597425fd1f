"""Taking a changed source file's data into a document, keeping what was built on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.data.column import SECONDS_IN, Column, Kind
from regdesk.data.edits.entry import same_cells, with_contents
from regdesk.data.edits.kinds import as_groups, convention_in, in_unit, with_kind
from regdesk.data.edits.levels import (
    in_order_of,
    with_level_order,
    with_levels_renamed,
    with_newcomers_placed,
)
from regdesk.data.edits.matching import NO_ROW, Matches, matching_rows
from regdesk.data.edits.shape import filled, free_name, gaps_for
from regdesk.data.ordinal import scored
from regdesk.data.readers.options import ImportOptions
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.project.derived import excluded_by_hand
from regdesk.project.document import Document
from regdesk.project.edits.mentions import effects_of_deleting
from regdesk.project.edits.rows import with_rows_excluded, with_table
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint


@dataclass(frozen=True)
class Reloaded:
    document: Document
    losses: tuple[str, ...]
    """What the user must agree to first."""
    notices: tuple[str, ...]


def reloaded(
    document: Document, fresh: Table, options: ImportOptions, notes: tuple[str, ...] = ()
) -> Reloaded:
    assert document.source is not None
    table, earlier = document.table, document.source.options
    # Where a renamed column and a newer one both answer to a name, the renamed one came from the file.
    plain = sorted((c for c in table.columns if not c.expression), key=lambda c: bool(c.source_name))
    claims = {column.source_name or column.name: column for column in plain}
    read = {
        old.name: _as_before(_typed(fresh[name], old, options, earlier), old)
        for name, old in claims.items()
        if name in fresh
    }
    replaced = [table[name] for name in read]
    matches = matching_rows(replaced, list(read.values()), table.row_count, fresh.row_count)
    absent = [column for column in plain if column.name not in read]
    kept = [column for column in absent if column.edited or effects_of_deleting(document, [column.name])]
    dropped = set(absent) - set(kept)
    unmoved = np.array_equal(matches.old_rows, np.arange(table.row_count))
    columns = [
        read[c.name] if c.name in read else c if unmoved else _carried(c, matches.old_rows)
        for c in table.columns
        if c not in dropped
    ]
    added = list(_newcomers([c for c in fresh.columns if c.name not in claims], {c.name for c in columns}))
    columns += added
    ids = table.row_ids if unmoved else _row_ids(table, matches.old_rows)
    changed = document
    if options != earlier:
        changed = replace(document, source=replace(document.source, options=options))
    if notes != document.import_notes:
        changed = replace(changed, import_notes=notes)
    reasons = {int(ids[row]): reason for row, reason in fresh.set_aside.items()}
    if unmoved and tuple(columns) == table.columns and reasons == table.set_aside:
        notices = ["It holds the same data as before."]
    else:
        changed = with_table(changed, Table(tuple(columns), ids, table.name, set_aside=reasons))
        # A total that the user has put back stays in use.
        newly = np.array([row_id for row_id in reasons if row_id not in table.set_aside], dtype=np.int64)
        no_longer = np.array([row_id for row_id in table.set_aside if row_id not in reasons], dtype=np.int64)
        changed = with_rows_excluded(with_rows_excluded(changed, no_longer, excluded=False), newly)
        notices = [f"It now has {counted(len(ids), 'row')}."]
    for words, some in (
        ("Added", added),
        (
            "The file declares further missing codes in",
            [c for c in replaced if _declared(c) != _declared(read[c.name])],
        ),
        ("No longer in the file", [column for column in absent if column in dropped]),
        ("Not in the file, but kept as before", kept),
    ):
        notices += [f"{words}: {listed([column.name for column in some])}."] if some else []
    return Reloaded(changed, tuple(_losses(document, replaced, kept, matches)), tuple(notices))


def _newcomers(columns: Sequence[Column], taken: set[str]) -> Iterator[Column]:
    for column in columns:
        taken.add(name := free_name(column.name, taken))
        yield replace(column, name=name, source_name=column.name)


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
        return fresh if options.duration_unit != earlier.duration_unit else in_unit(column, old.unit)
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
        old if same_cells(merged, old) and _declared(merged) == _declared(old) and not old.edited else merged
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


def _declared(column: Column) -> tuple[object, ...]:
    return column.missing_codes, column.missing_ranges, column.missing_levels


def _carried(column: Column, old_rows: Ints) -> Column:
    """A column that the file lacks stays with its rows, and is blank in new ones."""
    return replace(column, values=np.append(column.values, gaps_for(column, 1))).take(old_rows)


def _row_ids(table: Table, old_rows: Ints) -> Ints:
    ids = np.append(table.row_ids, NO_ROW)[old_rows]
    new = old_rows == NO_ROW
    ids[new] = table.row_ids.max(initial=-1) + 1 + np.arange(np.count_nonzero(new))
    return ids


def _losses(
    document: Document, replaced: Sequence[Column], kept: Sequence[Column], matches: Matches
) -> Iterator[str]:
    if edited := [column.name for column in replaced if column.edited]:
        yield f"Your changes to the cells or rows of {listed(edited)} give way to what the file holds."
    gone = np.ones(document.table.row_count, dtype=bool)
    gone[matches.old_rows[matches.old_rows != NO_ROW]] = False
    own = {f"values of {column.name}": filled(column) for column in kept}
    own["exclusion"] = excluded_by_hand(document) & ~np.isin(
        document.table.row_ids, list(document.table.set_aside)
    )
    if lost := [what for what, rows in own.items() if (rows & gone).any()]:
        yield f"Some rows cannot be found in the file any more, and lose their {listed(lost)}."
    if doubtful := [what for what, rows in own.items() if rows[matches.guessed].any()]:
        yield (
            f"Some rows have changed and can be told only by their place, so check their {listed(doubtful)}."
        )
