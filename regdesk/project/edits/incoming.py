"""Another file's table, under the names, types and level names that the user has given the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.edits.shape import filled, free_name
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.columns import as_new, blank_like, check_alike
from regdesk.data.reshaping.recipes import AddVariables
from regdesk.data.table import Table
from regdesk.project.document import Document
from regdesk.project.edits.conforming import conformed, surprises
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed


def _forerunners(document: Document, column: Column) -> list[Column]:
    """The variable as it stood before each step that it came through, the earliest first, and as it is."""
    line = [column]
    for step in reversed(document.steps):
        if (name := line[0].source_name or line[0].name) not in step.table:
            break
        line.insert(0, step.table[name])
    return line


def _like(fresh: Column, document: Document, column: Column, options: ImportOptions) -> Column:
    for old in _forerunners(document, column):
        fresh = conformed(fresh, old, options, options)
    if not filled(fresh).any():
        return as_new(blank_like(column, len(fresh)))
    if filled(column).any():
        check_alike(column, fresh, " in the other file")
    return as_new(fresh)


def namesakes(document: Document, other: Table) -> dict[str, str]:
    """For each variable here, the other table's: by its name in its file, its name now, or letter case."""
    columns = document.table.columns
    firsts = (_forerunners(document, column)[0] for column in columns)
    spellings = [
        *((first.source_name or first.name, c.name) for first, c in zip(firsts, columns, strict=True)),
        *((column.name, column.name) for column in columns),
    ]
    found: dict[str, str] = {}
    for fold in (str, str.casefold):
        taken = set(found.values())
        free = {fold(name): name for name in other.names if name not in taken}
        for spelling, name in spellings:
            if name not in found and fold(spelling) in free:
                found[name] = free.pop(fold(spelling))
    return found


def incoming_rows(document: Document, other: Table, options: ImportOptions) -> tuple[Table, list[str]]:
    """With what the user should know of it."""
    table, pairs = document.table, namesakes(document, other)
    if not pairs:
        raise UserError(f"The files have no variable in common. The other has {listed(other.names)}.")
    columns, warnings = [], []
    for name, theirs in pairs.items():
        if table[name].expression:
            warnings.append(f"{name} is computed here, so the other file's values of it are not used.")
            continue
        columns.append(column := _like(other[theirs], document, table[name], options))
        warnings += surprises(column, table[name])
        if table[name].kind is Kind.NUMERIC and other[theirs].kind in (
            Kind.DATE,
            Kind.DURATION,
            Kind.ORDINAL,
        ):
            warnings.append(f"{name} is {other[theirs].kind} in the other file, and is turned into numbers.")
    if renamed := [f"{theirs} as {name}" for name, theirs in pairs.items() if theirs != name]:
        warnings.append(f"Taken under the names here: {listed(renamed)}.")
    columns += _under_free_names(other, set(pairs.values()), table, warnings)
    return replace(other, columns=tuple(columns)), warnings


def incoming_variables(
    document: Document, other: Table, options: ImportOptions, recipe: AddVariables
) -> tuple[Table, list[str]]:
    """Without the rows that the reader set aside."""
    sides = list(zip(*recipe.keys, strict=True))
    if not sides or any(not all(side) or len(set(side)) < len(side) for side in sides):
        raise UserError("Choose a key both here and in the other file, and no variable twice.")
    if other.excluded_count:
        other = Table.of(column.take(np.flatnonzero(other.included())) for column in other.columns)
    if not other.row_count:
        raise UserError("The other file has no rows.")
    table = document.table
    warnings: list[str] = []
    columns = [_like(other[theirs], document, table[name], options) for name, theirs in recipe.keys]
    columns += _under_free_names(other, {theirs for _, theirs in recipe.keys}, table, warnings)
    return Table.of(columns), warnings


def _under_free_names(other: Table, used: set[str], table: Table, warnings: list[str]) -> Iterator[Column]:
    taken, renamed = {*table.names, *other.names}, []
    for column in other.columns:
        if column.name not in used:
            name = free_name(column.name, taken) if column.name in table else column.name
            taken.add(name)
            renamed += [f"{column.name} as {name}"] * (name != column.name)
            yield replace(as_new(column), name=name, counts_cases=False)
    if renamed:
        warnings.append(f"Added under another name, as its own is in use: {listed(renamed)}.")
