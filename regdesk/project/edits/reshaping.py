"""Making a reshaping step, and taking the last one back.

A step that keeps the rows passes computed variables, filters and exclusions on as they are. Any other takes
only the rows in use, and computed variables as plain values: a z-score of people must not become one of
visits. The step keeps all of those, and `reloading` works them out again.
"""

from collections.abc import Mapping
from dataclasses import field, replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.columns import as_new
from regdesk.data.reshaping.joining import with_rows_added, with_variables_added
from regdesk.data.reshaping.outcome import Outcome
from regdesk.data.reshaping.recipes import AddRows, Recipe, Stack, Summarise, Unstack, keeps_rows
from regdesk.data.reshaping.stacking import stacked, unstacked
from regdesk.data.reshaping.summarising import summarised
from regdesk.data.table import Table
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Source, Step
from regdesk.project.edits.incoming import incoming_rows, incoming_variables
from regdesk.project.edits.mentions import effects_of_deleting, with_dots_spelt_out
from regdesk.project.edits.refilling import lost_to_expressions
from regdesk.project.edits.rows import with_table
from regdesk.project.step_words import file_label, left_behind
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Made:
    step: Step
    table: Table
    """As if just read from a file: plain columns, and rows numbered from 0."""
    carried: tuple[str, ...] = ()
    incoming: Table | None = None
    """The other file's table as it was joined."""
    facts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """See `Outcome`."""


def run_step(
    document: Document, recipe: Recipe, other: Table | None = None, source: Source | None = None
) -> Made:
    table, warnings, incoming = document.table, list[str](), None
    if keeps_rows(recipe):
        given = Table.of(map(as_new, table.columns))
    else:
        rows = np.flatnonzero(table.included())
        given = Table.of(as_new(c.take(rows) if table.excluded_count else c) for c in table.columns)
        if table.excluded_count:
            warnings.append(left_behind(table))
    if not given.row_count:
        raise UserError("There are no rows in use to reshape.")
    if isinstance(recipe, Stack):
        outcome = stacked(given, recipe)
    elif isinstance(recipe, Unstack):
        outcome = unstacked(given, recipe)
    elif isinstance(recipe, Summarise):
        outcome = summarised(given, recipe)
    else:
        assert other is not None
        options = source.options if source else ImportOptions()
        if isinstance(recipe, AddRows):
            incoming, found = incoming_rows(document, other, options)
            if source and source.stamp and any(_is_same_data(source, each) for each in document.sources):
                found.insert(0, "The data already came from this very file, so its rows would count twice.")
            outcome = _with_rows(document, incoming, recipe, file_label(other, source))
        else:
            incoming, found = incoming_variables(document, other, options, recipe)
            outcome = with_variables_added(given, incoming, recipe)
        if other.set_aside:
            found.append(
                f"Not used, as summing up other rows: {counted(len(other.set_aside), 'row')} of the file."
            )
        warnings += found
    columns = [c for c in outcome.columns if not (keeps_rows(recipe) and _is_computed(c.name, table))]
    made = Table(tuple(columns), np.arange(len(outcome.columns[0])), table.name)
    if keeps_rows(recipe):
        places = np.flatnonzero(np.isin(table.row_ids, list(table.set_aside))).tolist()
        reasons = {place: table.set_aside[int(table.row_ids[place])] for place in places}
        if other and isinstance(recipe, AddRows):
            reasons |= {table.row_count + row: reason for row, reason in other.set_aside.items()}
        made = made.with_rows_set_aside(reasons)
    said = (*warnings, *outcome.warnings)
    step = Step(
        recipe,
        table,
        document.filters,
        document.excluded_ids,
        other,
        source,
        made.row_count,
        tuple(made.names),
        said,
    )
    return Made(step, made, outcome.carried, incoming, outcome.facts)


def _is_same_data(one: Source, other: Source) -> bool:
    return (one.stamp, one.options) == (other.stamp, other.options)


def _is_computed(name: str, table: Table) -> bool:
    return name in table and bool(table[name].expression)


def file_variable(document: Document) -> str:
    """The variable in which an earlier step has named each row's file, as it is called now."""
    names = {step.recipe.files_to for step in document.steps[-1:] if isinstance(step.recipe, AddRows)}
    columns = (c for c in document.table.columns if c.is_text and not c.expression)
    return next((column.name for column in columns if (column.source_name or column.name) in names), "")


def _with_rows(document: Document, more: Table, recipe: AddRows, label: str) -> Outcome:
    table, name = document.table, recipe.files_to
    plain = Table(tuple(as_new(c) for c in table.columns if not c.expression), table.row_ids)
    if name:

        def naming(text: str, count: int) -> Column:
            return Column(name, Kind.CATEGORICAL, np.zeros(count, np.int32), (text,))

        if name in more or (name in table and name != file_variable(document)):
            raise UserError(f"There is already a variable called “{name}”. Choose another name.")
        if name not in table:
            plain = plain.with_column(naming(file_label(table, document.source), table.row_count))
        more = more.with_column(naming(label, more.row_count))
    return with_rows_added(plain, more)


def with_step(document: Document, made: Made) -> Document:
    """`made` is what `run_step` gave for this document."""
    old, new = document.table, made.table
    changed = replace(with_dots_spelt_out(document), steps=(*document.steps, made.step))
    unused = old.row_ids.max(initial=-1) + 1 + new.row_ids
    if not keeps_rows(made.step.recipe):
        return with_table(replace(changed, filters=()), replace(new, row_ids=unused))
    extra = new.row_count - old.row_count
    ids = np.append(old.row_ids, unused[:extra]) if extra else old.row_ids
    reasons = {int(ids[row]): reason for row, reason in new.set_aside.items()}
    columns = {column.name: column for column in (*old.columns, *new.columns)}
    changed = replace(changed, excluded_ids=document.excluded_ids | (reasons.keys() - old.set_aside.keys()))
    return with_table(changed, Table(tuple(columns.values()), ids, old.name, set_aside=reasons))


def consequences(before: Document, after: Document) -> list[str]:
    """Of the step between them, for the work that was built on the data."""
    old, new = before.table, after.table
    gone = [name for name in old.names if name not in new]
    plain = Table(tuple(map(as_new, old.columns)), old.row_ids)
    found = effects_of_deleting(replace(with_dots_spelt_out(before), table=plain, filters=()), gone)
    refitted = [spec.name for spec in after.models if not set(gone).intersection(spec.columns)]
    if refitted and new.row_ids is not old.row_ids:
        found.append(f"Fitted again on the new rows: {listed(refitted)}.")
    if fixed := [
        c.name for c in old.columns if c.expression and c.name in new and not new[c.name].expression
    ]:
        found.append(f"Computed before this step, so no longer following edits: {listed(fixed)}.")
    return [*found, *lost_to_expressions(new, old)]


def without_last_step(document: Document) -> Document:
    """The data is as it was just before. Models and results stay."""
    *steps, last = document.steps
    # Results forget their chosen rows, whose ids mean other rows in the earlier table.
    emptied = with_table(replace(document, filters=()), Table.of([]))
    earlier = replace(emptied, table=last.table, filters=last.filters, excluded_ids=last.excluded_ids)
    return refreshed(replace(earlier, steps=tuple(steps)))
