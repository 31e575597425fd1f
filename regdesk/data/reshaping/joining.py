"""Rows or variables from another table, whose names and types have been made to agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind, present_levels, relabelled
from regdesk.data.edits.shape import on_rows_or_blank
from regdesk.data.reshaping.columns import blank_like, check_alike, end_to_end, grouped_if_repeated
from regdesk.data.reshaping.keys import first_rows, group_numbers, keys_text, lacking_key
from regdesk.data.reshaping.outcome import Outcome, check_size
from regdesk.data.reshaping.recipes import AddVariables
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed, row_numbers
from regdesk.support.progress import checkpoint

_MOST_SHOWN = 3


def with_rows_added(table: Table, more: Table) -> Outcome:
    lacking = [column.name for column in table.columns if column.name not in more]
    new = [column for column in more.columns if column.name not in table]
    check_size(table.row_count + more.row_count, len(table.columns) + len(new), "Add a smaller file.")
    columns, warnings = [], []
    if lacking:
        warnings.append(f"Not in the other file, so empty in its rows: {listed(lacking)}.")
    if new:
        warnings.append(
            f"Only in the other file, so empty in the present rows: {listed([c.name for c in new])}."
        )
    for column in table.columns:
        added = more[column.name] if column.name in more else blank_like(column, more.row_count)
        joined = end_to_end([column, added], warnings)
        columns.append(grouped_if_repeated(joined))
        if column.kind is Kind.IDENTIFIER and added.is_text:
            known = set(present_levels(column))
            if both := [level for level in present_levels(added) if level in known]:
                warnings.append(f"Both files have the {column.name} {listed(both)}.")
    columns += [end_to_end([blank_like(column, table.row_count), column], warnings) for column in new]
    return Outcome(columns, warnings)


def with_variables_added(table: Table, more: Table, recipe: AddVariables) -> Outcome:
    """`more` has the keys under their names here, and no other name in common. A gap matches nothing."""
    names = [name for name, _ in recipe.keys]
    keys, their_keys = [table[name] for name in names], [more[name] for name in names]
    added = [column for column in more.columns if column.name not in names]
    if not added:
        raise UserError("The other file has no variables but the key.")
    groups = group_numbers(map(_key_values, keys, their_keys))
    ours, theirs, count = groups[: table.row_count], groups[table.row_count :], int(groups.max()) + 1
    usable = np.flatnonzero(~lacking_key(their_keys))
    sizes, wanted = np.bincount(theirs[usable], minlength=count), np.bincount(ours, minlength=count)
    matches, facts = sizes[ours], dict[str, tuple[str, ...]]()
    alone, spare = np.flatnonzero(matches == 0), np.flatnonzero((wanted[theirs] == 0) | (sizes[theirs] == 0))
    pairs = [pair for key in zip(keys, their_keys, strict=True) for pair in _case_pairs(*key, alone, spare)]
    hint = (
        f" Some keys differ only in letter case: {'; '.join(pairs[:_MOST_SHOWN])}. If they are the same, "
        "correct one." * bool(pairs)
    )
    if not matches.any():
        raise UserError(
            f"No row has a match. Here the key is {keys_text(keys, np.arange(table.row_count))}; in the "
            f"other file it is {keys_text(their_keys, np.arange(more.row_count))}.{hint}"
        )
    if len(alone):
        which = keys_text(keys, alone)
        text = f"No match in the other file, so the new variables are empty, for {counted(len(alone), 'row')}"
        facts[f"{text}: {which}.{hint}"] = "alone", which
    if len(spare):
        which = keys_text(their_keys, spare)
        text = f"No match here, so not added, for {counted(len(spare), 'row')} of the other file"
        facts[f"{text}: {which}."] = "spare", which
    if len(shared := np.flatnonzero((matches > 0) & (wanted[ours] > 1))):
        facts[f"Several rows here share a key, and get the same values: {keys_text(keys, shared)}."] = (
            "shared",
        )
    if len(repeated := np.flatnonzero(matches > 1)):
        shown = (
            np.flatnonzero(theirs == group)
            for group in list(dict.fromkeys(ours[repeated].tolist()))[:_MOST_SHOWN]
        )
        which, compared = keys_text(keys, repeated), [(rows, _disagreements(added, rows)) for rows in shown]
        found = f"The other file has several rows for {which}." + "".join(
            f" For {keys_text(their_keys, rows)}, its {row_numbers(rows.tolist())} {text}."
            for rows, text in compared
        )
        if recipe.repeats == "refuse":
            raise UserError(
                f"{found} Add a second key that tells them apart, or choose what to do with them."
            )
        remedy = (
            "Only the first is used" if recipe.repeats == "first" else "The row here is repeated for each"
        )
        facts[f"{found} {remedy}."] = "repeated", which, *(text for _, text in compared)
    copies = np.maximum(matches, 1) if recipe.repeats == "all" else np.ones_like(matches)
    check_size(int(copies.sum()), len(table.columns) + len(added), "Choose a key that fewer rows share.")
    columns = list(table.columns)
    if recipe.repeats == "all":
        rows, their_rows = _all_pairs(ours, theirs[usable])
        columns = [grouped_if_repeated(column.take(rows)) for column in columns]
    else:
        their_rows = first_rows(theirs[usable], count)[ours]
    their_rows = np.append(usable, -1)[their_rows]
    for column in added:
        checkpoint()
        columns.append(grouped_if_repeated(on_rows_or_blank(replace(column, counts_cases=False), their_rows)))
    return Outcome(columns, list(facts), facts=facts)


def _case_pairs(key: Column, other: Column, alone: Ints, spare: Ints) -> Iterator[str]:
    """They are not matched, since genotypes such as aa and AA do differ."""
    if key.is_text:
        ours, theirs = present_levels(key.take(alone)), present_levels(other.take(spare))
        spellings = {level.casefold(): level for level in theirs}
        for level in ours:
            if (spelling := spellings.get(level.casefold(), level)) != level:
                yield f"{level} and {spelling}"


def _disagreements(columns: Sequence[Column], rows: Ints) -> str:
    found = []
    for column in columns:
        _, firsts = np.unique(column.values[rows], return_index=True)
        if len(firsts) > 1:
            texts = [column.text(row) or "empty" for row in np.sort(rows[firsts])[:_MOST_SHOWN].tolist()]
            found.append(f"{column.name} ({' or '.join(texts)}{'…' * (len(firsts) > _MOST_SHOWN)})")
    return f"disagree on {listed(found, _MOST_SHOWN)}" if found else "are alike"


def _key_values(key: Column, other: Column) -> Ints:
    """Of both tables, end to end."""
    check_alike(key, other, " in the other file")
    if not key.is_text or other.levels == key.levels:
        return np.concatenate([key.data, other.data])
    codes = relabelled(other.data, other.levels, key.levels)
    # A label that is unknown here is no gap.
    return np.concatenate([key.data, np.where((codes < 0) & (other.data >= 0), len(key.levels), codes)])


def _all_pairs(ours: Ints, theirs: Ints) -> tuple[Ints, Ints]:
    """In the order of our rows and then of theirs, with -1 for no match."""
    import pandas as pd

    left = pd.DataFrame({"key": ours, "ours": np.arange(len(ours))})
    right = pd.DataFrame({"key": theirs, "theirs": np.arange(len(theirs))})
    pairs = left.merge(right, how="left", on="key").sort_values(["ours", "theirs"])
    return pairs["ours"].to_numpy(), pairs["theirs"].fillna(-1).to_numpy(np.intp)
