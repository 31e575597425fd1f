"""Typing, pasting, clearing and replacing in cells. The sheet grows to take what is entered."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells import Convention, label_of
from regdesk.data.column import Column, Kind
from regdesk.data.edits.entry import begins_with_names, convention_of, same_cells, with_cells
from regdesk.data.edits.headings import places_named
from regdesk.data.edits.search import Query
from regdesk.data.edits.shape import (
    filled,
    free_name,
    with_blank_columns,
    with_blank_rows,
    with_only_rows,
    without_emptied_levels,
)
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.spreadsheet import from_spreadsheet
from regdesk.project.derived import names_in, refreshed
from regdesk.project.document import Document
from regdesk.project.edits.mentions import with_dots_spelt_out
from regdesk.project.edits.recipes import with_scores_followed
from regdesk.project.edits.rows import with_table
from regdesk.project.edits.variables import (
    tried_expression,
    with_computed,
    with_levels,
    with_variable_renamed,
)
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint

Cells = Sequence[Sequence[str]]
"""A list for each column: a text for each row, or one for them all."""


class Computed(UserError):
    def __init__(self, column: Column) -> None:
        how = f" as {column.expression}" if len(column.expression) <= 80 else ""
        super().__init__(f"{column.name} is computed{how}, so its cells cannot be changed.")
        self.name = column.name


class WouldOverwrite(UserError):
    def __init__(self, column: Column, expression: str) -> None:
        super().__init__(f"A formula computes a whole variable, and {column.name} has values of its own.")
        self.expression = expression


def _widened(document: Document, width: int) -> Document:
    present = len(document.table.columns)
    if width <= present:
        return document
    table = with_blank_columns(document.table, present, width - present)
    return replace(with_dots_spelt_out(document), table=table)


def with_column_named(document: Document, position: int, name: str) -> Document:
    """Past the last column, this adds one."""
    document = _widened(document, position + 1)
    return with_variable_renamed(document, document.table.columns[position].name, name)


def with_cells_entered(
    document: Document, rows: Ints, left: int, cells: Cells, answered: Convention
) -> Document:
    """Computed columns among those from `left` on are passed over."""
    changed = _widened(document, left + len(cells))
    table = changed.table
    if (lacking := int(rows.max(initial=-1)) + 1 - table.row_count) > 0:
        table = with_blank_rows(table, table.row_count, lacking)
    columns = list(table.columns)
    targets = {place: texts for place, texts in enumerate(cells, start=left) if not columns[place].expression}
    if not targets:
        raise Computed(columns[left])
    numeric = [t for place, t in targets.items() if columns[place].used_as is Kind.NUMERIC and any(t)]
    convention = convention_of(numeric, answered)
    for place, texts in targets.items():
        checkpoint((place - left) / len(cells))
        columns[place] = with_cells(columns[place], rows, texts, convention)
    if table is document.table and tuple(columns) == table.columns:
        return document
    table = _without_blank_end(replace(table, columns=tuple(columns)), rows)
    return with_table(replace(changed, table=document.table), table)


def _without_blank_end(table: Table, touched: Ints) -> Table:
    """Rows emptied at the foot of the sheet are spare again, and not rows of missing values."""
    if table.row_count - 1 not in touched:
        return table
    rows, end = np.arange(int(touched.min()), table.row_count), int(touched.min())
    for column in table.columns:
        if not column.expression and len(held := rows[filled(column, rows)]):
            end = max(end, int(held[-1]) + 1)
        if end == table.row_count:
            return table
    return with_only_rows(table, np.arange(end))


def with_cells_cleared(document: Document, ranges: Sequence[tuple[Ints, range]]) -> Document:
    """Each range is some rows and some columns, all within the table."""
    for rows, columns in ranges:
        if len(rows := rows[rows < document.table.row_count]):
            document = with_cells_entered(document, rows, columns.start, [[""]] * len(columns), Convention())
    return document


def with_cells_filled(document: Document, ranges: Sequence[tuple[Ints, range]]) -> Document:
    """In each range, the first row is copied to the others, to the last digit. The sheet grows to fit."""
    table = document.table
    if (lacking := max(int(rows.max()) for rows, _ in ranges) + 1 - table.row_count) > 0:
        table = with_blank_rows(table, table.row_count, lacking)
    columns = list(table.columns)
    for rows, places in ranges:
        if all(columns[place].expression for place in places):
            raise Computed(columns[places[0]])
        sources = np.arange(table.row_count)
        sources[rows] = rows[0]
        for place in places:
            checkpoint()
            old = columns[place]
            if not old.expression and not same_cells(new := old.take(sources), old):
                columns[place] = without_emptied_levels(replace(new, edited=True), old)
    if tuple(columns) == table.columns:
        return document
    return with_table(document, replace(table, columns=tuple(columns)))


def with_formula_entered(
    document: Document, rows: Ints, place: int, text: str, answered: Convention
) -> Document:
    """`text` begins with =. Arithmetic gives the cell its value, and anything else computes the column."""
    table = document.table
    column = table.columns[place] if place < len(table.columns) else None
    holds_values = column is not None and not column.expression and bool(filled(column).any())
    if text.strip() == "=" or (column and holds_values and column.is_text):
        return with_cells_entered(document, rows, place, [[text]], answered)
    expression = from_spreadsheet(text)
    if not set(names_in(expression)) - {"pi"}.difference(table.names):
        result = tried_expression(Table.of([Column.numeric("", [0])]), expression)
        if result.missing_count:
            raise UserError(f"{text} has no value.")
        return with_cells_entered(document, rows, place, [[result.text(0)]], replace(answered, decimal="."))
    if column and holds_values:
        raise WouldOverwrite(column, expression)
    document = _widened(document, place + 1)
    name = document.table.columns[place].name
    blank = replace(document.table[name], automatic_kind=False)
    return with_computed(replace(document, table=document.table.with_column(blank)), name, expression, name)


def with_columns_pasted(document: Document, rows: Ints, cells: Cells, answered: Convention) -> Document:
    """As new columns from the first row down, taking their names from the first line where it holds them."""
    left = len(document.table.columns)
    convention = convention_of(cells, answered)
    if not begins_with_names(cells, document.table.row_count, convention):
        return with_cells_entered(document, rows, left, cells, answered)
    changed = with_cells_entered(document, rows[:-1], left, [texts[1:] for texts in cells], answered)
    columns, taken = list(changed.table.columns), set(document.table.names)
    for place, texts in enumerate(cells, start=left):
        name = free_name(label_of(texts[0]).strip(".") or columns[place].name, taken)
        taken.add(name)
        columns[place] = replace(columns[place], name=name)
    return with_table(changed, replace(changed.table, columns=tuple(columns)))


def with_rows_pasted(
    document: Document, rows: Ints, left: int, cells: Cells, answered: Convention
) -> Document:
    """Under the data, cells that come with headings go to the columns of those names.

    So they do over the data, where the headings name the very columns that the cells cover.
    """
    table, headings = document.table, [texts[0] for texts in cells]
    places = places_named(table, headings, left) if len(cells[0]) > 1 else None
    if places is None or (rows[0] < table.row_count and set(places) != set(range(left, left + len(cells)))):
        return with_cells_entered(document, rows, left, cells, answered)
    lacking = [c.name for place, c in enumerate(table.columns) if place not in places and not c.expression]
    bodies: dict[int, Sequence[str]] = {}
    for place, (heading, *texts) in zip(places, cells, strict=True):
        if place in bodies:
            raise UserError(f"Two pasted columns are headed “{heading}”. Rename or leave out one of them.")
        if place is None and any(texts):
            if lacking or not label_of(heading):
                raise UserError(_unknown_heading(heading, lacking))
            place = len(document.table.columns)
            document = with_column_named(document, place, label_of(heading))
        if place is not None:
            bodies[place] = texts
    placed = [bodies.get(place, [""]) for place in range(min(bodies), max(bodies) + 1)]
    return with_cells_entered(document, rows[:-1], min(bodies), placed, answered)


def _unknown_heading(heading: str, lacking: Sequence[str]) -> str:
    cause = f"No variable is called “{heading}”" if label_of(heading) else "A pasted column has no heading"
    unfilled = f", and no pasted column is headed {listed(lacking, 4)}" if lacking else ""
    return (
        f"{cause}{unfilled}, so nothing was pasted. Make the headings agree, or paste the rows without them."
    )


def replacement_in(column: Column, row: int, query: Query, replacement: str) -> str:
    """What a matching cell becomes."""
    is_words = column.is_text or row in column.stray_text
    return query.replaced_in(column.text(row), replacement) if is_words else replacement


def with_all_replaced(document: Document, query: Query, replacement: str) -> tuple[Document, int]:
    """And how many cells matched. Changing a level everywhere renames it, so filters and models follow."""
    changed, count = document, 0
    for column in query.columns(document.table):
        if column.expression or not len(rows := np.flatnonzero(query.rows_in(column))):
            continue
        count += len(rows)
        if column.is_text:
            found = filter(query.finds, column.levels)
            renames = {level: label_of(query.replaced_in(level, replacement)) for level in found}
            changed = with_levels(changed, column.name, renames)
            continue
        texts = [replacement]
        if column.stray_text:
            texts = [replacement_in(column, row, query, replacement) for row in rows.tolist()]
        column = with_cells(column, rows, texts, convention_of([texts], query.convention))
        changed = replace(changed, table=changed.table.with_column(column))
    changed = replace(changed, table=with_scores_followed(changed.table, document.table))
    return refreshed(changed, document), count
