"""Columns as the analyses that come before a model see them: on the rows that are not filtered out."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.analyses.options import VariableChoice
from regdesk.data.column import Column, Kind, date_text, number_text
from regdesk.data.ordinal import scores_of
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.deparse import r_value
from regdesk.formula.values import Factor
from regdesk.models.r_blocks import columns_code
from regdesk.results.advice import advice
from regdesk.results.charts import bar_chart, column_axis, histogram
from regdesk.results.plots import Axis, Plot, PlotGrid
from regdesk.results.r_layout import breakable_vector, r_vector, wrapped_call
from regdesk.results.result import Note, Part
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

MOST_GROUPS = 12
MOST_LEVELS = 500
MOST_PLOTS = 30

GROUP_CHOICE = VariableChoice("group", "Colour by", kinds=(Kind.CATEGORICAL, Kind.NUMERIC), rank=None)


def complete_rows(table: Table, columns: Sequence[Column]) -> Ints:
    usable = table.counted()
    for column in columns:
        if column.missing_count:
            usable &= ~column.missing()
    return table.cases(usable)


def on_rows(column: Column, rows: Ints) -> NDArray[Any]:
    return column.on_rows(rows)


def numbers_in(column: Column, rows: Ints) -> Floats:
    """Answers count as their scores."""
    values = on_rows(column, rows)
    return np.array([*scores_of(column), np.nan])[values] if column.is_text else values


def scores_code(table: Table, columns: Sequence[Column], scored: Sequence[Column]) -> str:
    """A data frame of the columns, with those that are `scored` as numbers."""
    data, scored = columns_code(table, columns), [column for column in columns if column in scored]
    if not scored:
        return data
    scores = [r_vector(map(r_value, scores_of(column))) for column in scored]
    arguments = [data, scores[0] if len(set(scores)) == 1 else "list(" + ",\n".join(scores) + ")"]
    if len(scored) < sum(column.is_text for column in columns):
        arguments.append(breakable_vector(r_value(column.name) for column in scored))
    return wrapped_call("with_scores", (argument.replace("\n  ", "\n") for argument in arguments))


def score_notes(scored: Sequence[Column]) -> Iterator[Note]:
    names: dict[str, list[str]] = {}
    for column in scored:
        pairs = zip(column.levels, scores_of(column), strict=True)
        texts = [
            f"{level} = {number_text(score)}" for level, score in pairs if level not in column.missing_levels
        ]
        if column.levels != tuple(map(number_text, scores_of(column))):
            names.setdefault(
                ", ".join(texts if len(texts) <= 7 else [*texts[:2], "…", texts[-1]]), []
            ).append(column.name)
    for scoring, alike in names.items():
        yield Note(f"Scores of {listed(alike, 4)}: {scoring}.")


def included_numbers(table: Table, columns: Sequence[Column], most: int, purpose: str) -> list[Floats]:
    """For an analysis of pairs of variables."""
    if len(columns) < 2:
        raise UserError(f"Choose at least two numeric variables for {purpose}. Text has no correlation.")
    if len(columns) > most:
        raise UserError(f"Choose at most {most} variables for {purpose}, not {len(columns):,}.")
    rows = complete_rows(table, ())
    if not len(rows):
        raise UserError("There are no rows to use: the data is empty, or every row is filtered out.")
    return [numbers_in(column, rows) for column in columns]


def groups_of(column: Column, rows: Ints) -> Factor:
    """The values found on the rows, which have no gaps, as groups."""
    values = on_rows(column, rows)
    present, codes = np.unique(values, return_inverse=True)
    if len(present) > MOST_GROUPS:
        raise UserError(
            f"{column.name} has {len(present):,} different values, and only {MOST_GROUPS} groups can be "
            "told apart. Choose a variable with fewer."
        )
    if column.is_text:
        return Factor(codes, tuple(column.levels[code] for code in present))
    spelt = date_text if column.kind is Kind.DATE else number_text
    return Factor(codes, tuple(map(spelt, present)))


def left_out_notes(table: Table, rows: Ints, columns: Sequence[Column]) -> Iterator[Note]:
    if count := table.case_count - len(rows):
        names = list(dict.fromkeys(column.name for column in columns if column.missing_count))
        yield Note(f"{counted(count, table.unit)} left out for missing values in {listed(names)}.")


def distribution_plot(table: Table, column: Column) -> Plot:
    """A histogram, or for categories a bar chart."""
    rows = complete_rows(table, [column])
    x, y = column_axis(column), Axis("Rows")
    if not len(rows) or len(column.levels) > MOST_LEVELS:
        return Plot(
            "", Axis(column.name), y, (), message="Too many levels to draw." if len(rows) else "No values."
        )
    values = on_rows(column, rows)
    bars = bar_chart(values, len(column.levels), rows) if column.is_text else histogram(values, rows)
    return Plot("", x, y, (bars,))


def plot_grid(title: str, plots: Sequence[Plot], wanted: int) -> Iterator[Part]:
    """`plots` are the first of those `wanted`."""
    if plots:
        yield PlotGrid(title, tuple(plots), min(len(plots), 2 if len(plots) <= 4 else 3))
    if wanted > len(plots):
        yield Note(
            f"The first {len(plots)} variables are plotted." + advice(" Choose fewer to see the others.")
        )


def strongest_pair(matrix: Floats) -> tuple[int, int] | None:
    """The two variables whose correlation is farthest from zero, if any is defined."""
    sizes = np.where(np.tri(len(matrix), dtype=bool) | np.isnan(matrix), -1, np.abs(matrix))
    first, second = divmod(int(sizes.argmax()), len(matrix))
    return (first, second) if sizes[first, second] >= 0 else None


def tendency(r: float, x: str, y: str) -> str:
    if abs(r) < 0.1:
        return f"{y} has hardly any steady rise or fall with {x}"
    return f"{y} tends to be {'higher' if r > 0 else 'lower'} where {x} is higher"
