"""Putting new data under what was built on the old: settings, computed variables, filters and exclusions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.options import RowChoices
from regdesk.data.column import Column, present_levels
from regdesk.data.edits.matching import NO_ROW, Matches, continued_rows, matching_rows
from regdesk.data.edits.shape import filled, free_name, on_rows_or_blank
from regdesk.data.readers.options import ImportOptions
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.project.derived import excluded_by_hand, names_in, undefined_rows
from regdesk.project.document import Document
from regdesk.project.edits.conforming import conformed, declared_missing, surprises
from regdesk.project.edits.mentions import effects_of_deleting, levels_named, with_dots_spelt_out
from regdesk.project.edits.rows import with_rows_excluded, with_table
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass

_MOST_NAMED = 8


@dataclass(frozen=True)
class Reloaded:
    document: Document
    lost_work: tuple[str, ...]
    doubts: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def losses(self) -> tuple[str, ...]:
        """What the user must agree to first."""
        return (*self.lost_work, *self.doubts)


def refilled(
    document: Document,
    fresh: Table,
    options: ImportOptions,
    earlier: ImportOptions,
    is_other_file: bool,
    known: Collection[str],
    of_cases: Collection[str] = (),
) -> Reloaded:
    """The document is the same object where nothing has changed.

    `known` names what the data held before: what has been deleted of it stays out, and `y ~ .` takes nothing
    else in. New levels are no news in `of_cases`.
    """
    table = document.table
    # Where a renamed column and a newer one both answer to a name, the renamed one came from the file.
    plain = sorted((c for c in table.columns if not c.expression), key=lambda c: bool(c.source_name))
    claims = {column.source_name or column.name: column for column in plain}
    read = {
        old.name: conformed(fresh[name], old, options, earlier)
        for name, old in claims.items()
        if name in fresh
    }
    replaced = [table[name] for name in read]
    match = continued_rows if is_other_file else matching_rows
    matches = match(replaced, list(read.values()), table.row_count, fresh.row_count)
    absent = [column for column in plain if column.name not in read]
    kept = [column for column in absent if column.edited or effects_of_deleting(document, [column.name])]
    dropped = set(absent) - set(kept)
    unmoved = np.array_equal(matches.old_rows, np.arange(table.row_count))
    columns = [
        read[c.name] if c.name in read else c if unmoved else on_rows_or_blank(c, matches.old_rows)
        for c in table.columns
        if c not in dropped
    ]
    added = list(
        _newcomers(
            [c for c in fresh.columns if c.name not in claims and c.name not in known],
            {c.name for c in columns},
        )
    )
    columns += added
    ids = table.row_ids if unmoved else _row_ids(table, matches.old_rows)
    changed = with_dots_spelt_out(document) if added and known else document
    reasons = {int(ids[row]): reason for row, reason in fresh.set_aside.items()}
    if not unmoved or tuple(columns) != table.columns or reasons != table.set_aside:
        changed = with_table(changed, Table(tuple(columns), ids, table.name, set_aside=reasons))
        # A total that the user has put back stays in use.
        newly = np.array([row_id for row_id in reasons if row_id not in table.set_aside], dtype=np.int64)
        no_longer = np.array([row_id for row_id in table.set_aside if row_id not in reasons], dtype=np.int64)
        changed = with_rows_excluded(with_rows_excluded(changed, no_longer, excluded=False), newly)
    naming = next((column for name, column in claims.items() if name in of_cases), table.label_column)
    lost_work = tuple(_lost_work(document, replaced, kept, matches, naming))
    doubts, notices = list(_filters_without_levels(document, changed.table)), list[str]()
    checked = (old for name, old in claims.items() if old.name in read and name not in of_cases)
    news = [text for old in checked for text in surprises(read[old.name], old)]
    (doubts if is_other_file else notices).extend([*news, *lost_to_expressions(changed.table, table)])
    if is_other_file and (lacking := [column.name for column in kept if not column.edited]):
        doubts.append(f"In use, but not in the new data, so empty in new rows: {listed(lacking)}.")
    for words, some in (
        ("Added", added),
        (
            "The file declares further missing codes in",
            [c for c in replaced if declared_missing(c) != declared_missing(read[c.name])],
        ),
        ("No longer in the file", [column for column in absent if column in dropped]),
        ("Not in the file, but kept as before", kept),
    ):
        notices += [f"{words}: {listed([column.name for column in some])}."] if some else []
    return Reloaded(changed, lost_work, tuple(doubts), tuple(notices))


def _newcomers(columns: Sequence[Column], taken: set[str]) -> Iterator[Column]:
    for column in columns:
        taken.add(name := free_name(column.name, taken))
        yield replace(column, name=name, source_name=column.name)


def _row_ids(table: Table, old_rows: Ints) -> Ints:
    ids = np.append(table.row_ids, NO_ROW)[old_rows]
    new = old_rows == NO_ROW
    ids[new] = table.row_ids.max(initial=-1) + 1 + np.arange(np.count_nonzero(new))
    return ids


def _lost_work(
    document: Document,
    replaced: Sequence[Column],
    kept: Sequence[Column],
    matches: Matches,
    naming: Column | None,
) -> Iterator[str]:
    if edited := [column.name for column in replaced if column.edited]:
        yield f"Your changes to the cells or rows of {listed(edited)} give way to what the file holds."
    gone = np.ones(document.table.row_count, dtype=bool)
    gone[matches.old_rows[matches.old_rows != NO_ROW]] = False
    own = {f"values of {column.name}": filled(column) for column in kept}
    own["exclusion"] = excluded_by_hand(document) & ~np.isin(
        document.table.row_ids, list(document.table.set_aside)
    )
    chosen = [
        i for b in document.blocks for o, ids in b.given() if isinstance(o, RowChoices) for i in ids or ()
    ]
    own["place among a result's chosen rows"] = np.isin(document.table.row_ids, chosen)
    if lost := [what for what, rows in own.items() if (rows & gone).any()]:
        places = np.flatnonzero(gone & np.logical_or.reduce(list(own.values())))
        names = [
            f"{row + 1} ({naming.text(row)})" if naming else row + 1 for row in places[:_MOST_NAMED].tolist()
        ]
        cause = (
            "The new data is too unlike the old to tell which rows are the same, so some"
            if gone.all()
            else "Some rows have changed, gone or cannot be told apart, and"
        )
        which = f"row{'s' * (len(places) > 1)} {listed(names, _MOST_NAMED, len(places))}"
        yield f"{cause} lose their {listed(lost)}: {which}."
    if doubtful := [what for what, rows in own.items() if rows[matches.guessed].any()]:
        yield (
            f"Some rows have changed and can be told only by their place, so check their {listed(doubtful)}."
        )


def _filters_without_levels(document: Document, table: Table) -> Iterator[str]:
    for each in document.filters:
        for name in names_in(each.expression) if each.active else ():
            if (
                name in document.table
                and name in table
                and document.table[name].is_text
                and table[name].is_text
            ):
                gone = set(present_levels(document.table[name])).difference(present_levels(table[name]))
                if named := [level for level in levels_named(each.expression, name) if level in gone]:
                    yield f"The filter “{each.expression}” names {listed(named)}, which {name} no longer has."


def lost_to_expressions(table: Table, before: Table) -> Iterator[str]:
    """Such as a new answer that a recoding has no place for."""
    for column in table.columns:
        if column.expression and column.name in before and column is not before[column.name]:
            count = len(undefined_rows(column, table))
            if count > len(undefined_rows(before[column.name], before)):
                yield (
                    f"The computed variable {column.name} is undefined, so missing, in "
                    f"{counted(count, 'row')}."
                )
