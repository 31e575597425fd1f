"""The start of the R script: from the data as it was read, through each reshaping, to the rows in use."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from regdesk.data.column import SECONDS_IN, Column, Kind
from regdesk.data.reshaping.numbered_names import numbers_in
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Stack, Summarise, Unstack, keeps_rows
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name, r_value
from regdesk.models.r_code import data_name
from regdesk.project.derived import computing_order, excluded_by_hand
from regdesk.project.document import Document, Step
from regdesk.project.edits.reshaping import Made, run_step
from regdesk.project.step_words import step_sentence, step_title
from regdesk.report import r_script_data
from regdesk.report.r_script_data import comment, place_of, r_texts, section
from regdesk.report.r_script_edits import edit_lines
from regdesk.results.r_layout import r_vector

FileFor = Callable[[Table], str]
"""Notes that a table is to be written beside the script, and gives the file's name."""


def preparation_lines(document: Document, file_for: FileFor) -> Iterator[str]:
    stages = [*(_as_r_needs(step, document.table.name) for step in document.steps), document]
    yield from section("The data")
    yield from r_script_data.FINDING_LINES
    yield from r_script_data.reading_lines(stages[0].table, file_for(stages[0].table))
    for number, step in enumerate(document.steps):
        before, after = stages[number].table, stages[number + 1].table
        yield from _derived_lines(stages[number])
        so_far = replace(step.before, source=document.source, steps=document.steps[:number])
        made = run_step(so_far, step.recipe, step.other, step.source)
        yield from section(step_title(step.recipe))
        yield from comment("\n".join([step_sentence(step), *step.warnings]))
        yield from _step_lines(made, before, file_for)
        lines, own = edit_lines(made.table, after, {c.name: c for c in _factors(made, before)})
        yield from lines
        if own:
            yield from comment("These were typed, pasted, converted or saved from a model after that step.")
            more = Table.of(own, f"{data_name(after)}_more")
            yield from r_script_data.reading_lines(more, file_for(more))
            data, names = data_name(after), r_texts(c.name for c in after.columns if not c.expression)
            yield f"{data} <- cbind({data}, {data_name(more)})[{names}]"
    yield from _derived_lines(document)


def _as_r_needs(step: Step, name: str) -> Document:
    stage, table = step.before, replace(step.table, name=name)
    if table.frequency_column and not isinstance(step.recipe, Summarise):
        # In R, statistics of cases take a row for each case, and this step needs the rows as they are.
        columns = tuple(replace(c, expression="", counts_cases=False) for c in table.columns)
        out = frozenset(table.row_ids[~table.included()].tolist())
        stage, table = replace(stage, filters=(), excluded_ids=out), replace(table, columns=columns)
    if keeps_rows(step.recipe):
        # What is computed or left out is so after the step, but a key may be computed.
        keys = [key for key, _ in step.recipe.keys] if isinstance(step.recipe, AddVariables) else []
        if not any(table[key].expression for key in keys):
            table = replace(table, columns=tuple(c for c in table.columns if not c.expression))
        return Document(replace(table, excluded=None))
    return replace(stage, table=table)


def _derived_lines(document: Document) -> Iterator[str]:
    table = document.table
    if table.frequency_column:
        yield from section("One row for each case")
        yield r_script_data.frequency_line(table, table.frequency_column.name)
    if computed := computing_order(table):
        yield from section("Computed variables")
        yield from r_script_data.computed_lines(table, computed)
    filters = [each.expression for each in document.filters if each.active]
    if filters or table.excluded_count:
        yield from section("Rows left out")
        yield from r_script_data.filter_lines(table, filters, np.flatnonzero(excluded_by_hand(document)))


def _factors(made: Made, before: Table) -> list[Column]:
    """Those whose levels come through the step in R."""
    recipe = made.step.recipe
    if isinstance(recipe, Stack):
        kept = [c for c in before.columns if c.name not in recipe.columns]
        return [*kept, *([made.table[recipe.rows_to]] if recipe.rows_to else [])]
    if isinstance(recipe, AddVariables) and made.incoming:
        return [*made.incoming.columns, *before.columns]
    return [before[name] for name in made.carried]


def _step_lines(made: Made, before: Table, file_for: FileFor) -> Iterator[str]:
    data, recipe = data_name(before), made.step.recipe

    def call(function: str, **arguments: str) -> str:
        return (
            ",\n  ".join([f"{data} <- {function}({data}", *(f"{k} = {v}" for k, v in arguments.items())])
            + ")"
        )

    kept = {"keep": r_texts(made.carried), "new_names": r_texts(made.table.names[len(made.carried) :])}
    match recipe:
        case Stack(columns, names_to, values_to, numbered, rows_to):
            if rows_to:
                yield f"{data}${r_name(rows_to)} <- factor(seq_len(nrow({data})))"
            unit = made.table[values_to].time_unit
            for column in map(before.__getitem__, columns):
                if column.kind is Kind.DURATION and column.time_unit != unit:
                    place = place_of(column, before)
                    yield (
                        f"{place} <- round({place} * {SECONDS_IN[column.time_unit]}, 6) / {SECONDS_IN[unit]}"
                    )
            names = r_vector(map(r_value, numbers_in(columns) or ())) if numbered else r_texts(columns)
            targets = {"names_to": r_value(names_to), "values_to": r_value(values_to)}
            yield call("stack_columns", columns=r_texts(columns), names=names, **targets)
        case Unstack(keys, names_from, values):
            yield call(
                "unstack_rows",
                by=r_texts(keys),
                names_from=r_value(names_from),
                values=r_texts(values),
                **kept,
            )
        case Summarise(keys, variables):
            taken = {"variables": r_texts(variables), "statistics": r_texts(recipe.with_counts)}
            yield call("summarise_groups", by=r_texts(keys), **taken, **kept)
        case AddRows(files_to):
            rows = np.arange(before.row_count, made.table.row_count)
            more = Table.of((column.take(rows) for column in made.table.columns), f"{data}_more")
            yield from r_script_data.reading_lines(more, file_for(more))
            if files_to and files_to not in before:
                yield f"{data}${r_name(files_to)} <- {r_value(made.table[files_to].text(0))}"
            yield f"{data} <- add_rows({data}, {data_name(more)})"
        case AddVariables(pairs, repeats):
            assert made.incoming is not None
            more = replace(made.incoming, name=f"{data}_more")
            yield from r_script_data.reading_lines(more, file_for(more))
            every = {"all_matches": "TRUE"} if repeats == "all" else {}
            yield call("add_variables", more=data_name(more), by=r_texts(key for key, _ in pairs), **every)
