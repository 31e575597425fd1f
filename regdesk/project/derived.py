"""Bringing computed columns and the rows left out up to date after an edit.

Both are worked out over every row, left out or not, so a filter may use a z-score without chasing its tail.
"""

from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, Mask
from regdesk.formula.evaluate import Scope
from regdesk.formula.parser import parse
from regdesk.formula.syntax import FormulaError, variable_names
from regdesk.formula.values import Factor, Numbers, TooFewValues, Truths, Value
from regdesk.project.document import Document
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint


def refreshed(document: Document, previous: Document | None = None) -> Document:
    """Recomputes only what differs from `previous`. An edit that breaks an expression is a UserError."""
    before = None if previous is None else previous.table
    table = with_computed_columns(document.table, before)
    if previous and _same_rows_out(document, table, previous):
        excluded = previous.table.excluded
    else:
        excluded = _rows_left_out(document, table)
    if excluded is not table.excluded:
        table = replace(table, excluded=excluded)
    return document if table is document.table else replace(document, table=table)


def with_computed_columns(table: Table, before: Table | None) -> Table:
    current = {column.name: column for column in table.columns}
    for column in computing_order(table):
        # Only its own inputs, or thousands of computed columns would each copy the whole table.
        used = (current[name] for name in _inputs(column.expression, table) if name in current)
        inputs = replace(table, columns=tuple(used))
        if before is None or not _still_holds(column, inputs, before):
            checkpoint()
            current[column.name] = _recomputed(column, inputs)
    columns = tuple(current.values())
    return table if columns == table.columns else replace(table, columns=columns)


def names_in(expression: str) -> list[str]:
    return variable_names(parse(expression))


def _inputs(expression: str, table: Table) -> list[str]:
    """A mean, say, also depends on how many cases each row stands for."""
    counting = [] if table.frequency_column is None else [table.frequency_column.name]
    return list(dict.fromkeys([*names_in(expression), *counting]))


def computing_order(table: Table) -> list[Column]:
    """The computed columns, each after those that it uses."""
    uses = {column.name: names_in(column.expression) for column in table.columns if column.expression}
    try:
        return [table[name] for name in TopologicalSorter(uses).static_order() if name in uses]
    except CycleError as error:
        first, *others = error.args[1][:-1]
        through = f", through {listed(others)}" if others else ""
        raise UserError(f"{first} would be computed from itself{through}. Use other variables.") from None


def _same_inputs(names: Iterable[str], table: Table, before: Table) -> bool:
    same_cases = table.row_ids is before.row_ids and table.frequency_column is before.frequency_column
    return same_cases and all(
        table[name] is before[name]
        if name in table and name in before
        else name not in table and name not in before
        for name in names
    )


def _still_holds(column: Column, table: Table, before: Table) -> bool:
    if column.name not in before:
        return False
    old = before[column.name]
    unchanged = old.expression == column.expression and old.values is column.values
    return unchanged and _same_inputs(names_in(column.expression), table, before)


def _recomputed(column: Column, table: Table) -> Column:
    try:
        return computed(column, table)
    except UserError as error:
        raise UserError(f"The computed variable {column.name} could not be worked out. {error}") from None


def _value(expression: str, table: Table) -> Value | None:
    """None where the data hold too little for it as yet."""
    try:
        return Scope(replace(table, excluded=None), numbers_rows=True).evaluate(parse(expression))
    except FormulaError as error:
        if isinstance(error.__cause__, TooFewValues):
            return None
        raise


def computed(column: Column, table: Table) -> Column:
    """With the values of its expression: the same object where it has them already. TRUE is 1."""
    value = _value(column.expression, table)
    if value is None:
        value = Numbers(np.array(np.nan))
    if isinstance(value, Factor):
        kind = column.kind if column.is_text else Kind.CATEGORICAL
        values, levels = np.broadcast_to(value.codes, table.row_count).astype(np.int32), value.levels
    elif isinstance(value, Numbers):
        kind = Kind.NUMERIC if column.is_text else column.kind
        data = np.broadcast_to(value.data, table.row_count)
        values, levels = np.where(np.isfinite(data), data, np.nan), ()
    else:
        raise UserError("This gives several columns, and a variable is one.")
    if (kind, levels) == (column.kind, column.levels) and np.array_equal(
        values, column.values, equal_nan=True
    ):
        return column
    return replace(column, kind=kind, values=values, levels=levels, stray_text={})


def undefined_rows(column: Column, table: Table) -> Ints:
    """Where a computed column has no value although all its inputs do, as at the log of 0."""
    gaps = column.values < 0 if column.is_text else np.isnan(column.values)
    for name in names_in(column.expression):
        if name in table and table[name].missing_count:
            gaps &= ~table[name].missing()
    return np.flatnonzero(gaps)


def rows_passing(expression: str, table: Table) -> Mask:
    """Where a filter's condition is TRUE."""
    value = _value(expression, table)
    if value is None:
        return np.zeros(table.row_count, dtype=bool)
    if not isinstance(value, Truths):
        raise UserError("A filter must be a condition that is true or false, such as age >= 18.")
    return np.asarray(np.broadcast_to(value.data == 1, table.row_count))


def _same_rows_out(document: Document, table: Table, previous: Document) -> bool:
    names = [name for each in document.filters if each.active for name in names_in(each.expression)]
    return (
        document.filters == previous.filters
        and document.excluded_ids is previous.excluded_ids
        and _same_inputs(names, table, previous.table)
    )


def excluded_by_hand(document: Document) -> Mask:
    ids = np.fromiter(document.excluded_ids, np.int64, len(document.excluded_ids))
    return np.isin(document.table.row_ids, ids)


def _rows_left_out(document: Document, table: Table) -> Mask | None:
    out = excluded_by_hand(document)
    for each in document.filters:
        if each.active:
            try:
                out |= ~rows_passing(each.expression, table)
            except UserError as error:
                raise UserError(f"The filter “{each.expression}” could not be worked out. {error}") from None
    if table.excluded is not None and np.array_equal(out, table.excluded):
        return table.excluded
    return out if out.any() else None
