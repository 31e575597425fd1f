"""Columns as the analyses that come before a model see them: on the rows that are not filtered out."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.analyses.options import VariableChoice
from regdesk.data.column import Column, Kind, date_text, number_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.values import Factor
from regdesk.results.charts import bar_chart, column_axis, histogram
from regdesk.results.plots import Axis, Plot
from regdesk.results.result import Note
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

_MOST_GROUPS = 12
MOST_LEVELS = 500

GROUP_CHOICE = VariableChoice("group", "Colour by", kinds=(Kind.CATEGORICAL, Kind.NUMERIC), rank=None)


def complete_rows(table: Table, columns: Sequence[Column]) -> Ints:
    usable = table.counted()
    for column in columns:
        if column.missing_count:
            usable &= ~column.missing()
    return table.cases(usable)


def on_rows(column: Column, rows: Ints) -> NDArray[Any]:
    return column.on_rows(rows)


def included_numbers(table: Table, columns: Sequence[Column], most: int, purpose: str) -> list[Floats]:
    """For an analysis of pairs of variables."""
    if len(columns) < 2:
        raise UserError(f"Choose at least two numeric variables for {purpose}. Text has no correlation.")
    if len(columns) > most:
        raise UserError(f"Choose at most {most} variables for {purpose}, not {len(columns):,}.")
    rows = complete_rows(table, ())
    if not len(rows):
        raise UserError("There are no rows to use: the data is empty, or every row is filtered out.")
    return [on_rows(column, rows) for column in columns]


def groups_of(column: Column, rows: Ints) -> Factor:
    """The values found on the rows, which have no gaps, as groups to colour."""
    values = on_rows(column, rows)
    present, codes = np.unique(values, return_inverse=True)
    if len(present) > _MOST_GROUPS:
        raise UserError(
            f"{column.name} has {len(present):,} different values, and only {_MOST_GROUPS} colours can be "
            "told apart. Colour by a variable with fewer."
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


def strongest_pair(matrix: Floats) -> tuple[int, int] | None:
    """The two variables whose correlation is farthest from zero, if any is defined."""
    sizes = np.where(np.tri(len(matrix), dtype=bool) | np.isnan(matrix), -1, np.abs(matrix))
    first, second = divmod(int(sizes.argmax()), len(matrix))
    return (first, second) if sizes[first, second] >= 0 else None


def tendency(r: float, x: str, y: str) -> str:
    if abs(r) < 0.1:
        return f"{y} has hardly any steady rise or fall with {x}"
    return f"{y} tends to be {'higher' if r > 0 else 'lower'} where {x} is higher"
