"""Taking a changed source file's data into a document, keeping what was built on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.data.cells import Convention
from regdesk.data.column import Column, Kind
from regdesk.data.edits.entry import same_cells
from regdesk.data.edits.kinds import with_kind
from regdesk.data.edits.levels import in_order_of, with_level_order, with_levels_renamed
from regdesk.data.edits.matching import NO_ROW, Matches, matching_rows
from regdesk.data.edits.shape import filled, free_name, gap_of
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.phrases import counted, listed
from regdesk.progress import checkpoint
from regdesk.project.derived import excluded_by_hand
from regdesk.project.document import Document
from regdesk.project.edits.rows import with_table


@dataclass(frozen=True)
class Reloaded:
    document: Document
    losses: tuple[str, ...]
    """What the user must agree to first."""
    notices: tuple[str, ...]


def reloaded(document: Document, fresh: Table) -> Reloaded:
    table = document.table
    # Where a renamed column and a newer one both answer to a name, the renamed one came from the file.
    claims = {
        c.source_name or c.name: c
        for c in sorted(table.columns, key=lambda c: bool(c.source_name))
        if not c.expression
    }
    read = {old.name: _as_before(fresh[name], old) for name, old in claims.items() if name in fresh}
    matches = matching_rows(
        [table[name] for name in read], list(read.values()), table.row_count, fresh.row_count
    )
    unmoved = np.array_equal(matches.old_rows, np.arange(table.row_count))
    columns = [read.get(c.name) or (c if unmoved else _carried(c, matches.old_rows)) for c in table.columns]
    taken, added = set(table.names), []
    for column in fresh.columns:
        if column.name not in claims:
            added.append(free_name(column.name, taken))
            taken.add(added[-1])
            columns.append(replace(column, name=added[-1], source_name=column.name))
    ids = table.row_ids if unmoved else _row_ids(table, matches.old_rows)
    unchanged = unmoved and tuple(columns) == table.columns
    kept = [column for column in table.columns if column.name not in read and not column.expression]
    notices = [
        "The file holds the same data as before." if unchanged else f"It now has {counted(len(ids), 'row')}.",
        *([f"Added: {listed(added)}."] if added else []),
        *([f"Not in the file, so kept as before: {listed([c.name for c in kept])}."] if kept else []),
    ]
    return Reloaded(
        document if unchanged else with_table(document, Table(tuple(columns), ids, table.name)),
        tuple(_losses(document, [table[name] for name in read], kept, matches)),
        tuple(notices),
    )


def _as_before(fresh: Column, old: Column) -> Column:
    """The file's values under the old column's name and settings."""
    checkpoint()
    column = with_kind(fresh, old.kind, Convention()) if filled(old).any() else fresh
    if column.is_text:
        column = with_levels_renamed(column, dict(old.renamed_levels))
        ordered = in_order_of if old.kind is Kind.CATEGORICAL and not old.value_labels else with_level_order
        column = ordered(column, old.levels)
    if same_cells(column, old) and not old.edited:
        return old
    return replace(
        old,
        kind=column.kind,
        values=column.values,
        levels=column.levels,
        stray_text=column.stray_text,
        value_labels=column.value_labels,
        missing_codes=tuple(dict.fromkeys(old.missing_codes + column.missing_codes)),
        missing_ranges=tuple(dict.fromkeys(old.missing_ranges + column.missing_ranges)),
        missing_levels=tuple(dict.fromkeys(old.missing_levels + column.missing_levels)),
        edited=False,
    )


def _carried(column: Column, old_rows: Ints) -> Column:
    """A column that the file lacks stays with its rows, and is blank in new ones."""
    gap = np.full(1, gap_of(column), dtype=column.values.dtype)
    return replace(column, values=np.append(column.values, gap)).take(old_rows)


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
    own["exclusion"] = excluded_by_hand(document)
    if lost := [what for what, rows in own.items() if (rows & gone).any()]:
        yield f"Some rows cannot be found in the file any more, and lose their {listed(lost)}."
    if doubtful := [what for what, rows in own.items() if rows[matches.guessed].any()]:
        yield (
            f"Some rows have changed and can be told only by their place, so check their {listed(doubtful)}."
        )
