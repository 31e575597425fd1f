"""A scatter plot for every pair of a few variables, with their histograms on the diagonal."""

from collections.abc import Iterator, Sequence

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    GROUP_CHOICE,
    complete_rows,
    distribution_plot,
    groups_of,
    included_numbers,
    left_out_notes,
    on_rows,
    strongest_pair,
    tendency,
)
from regdesk.analyses.options import VariableChoices
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.correlation import pearson
from regdesk.formula.deparse import r_name
from regdesk.models.r_blocks import columns_code
from regdesk.models.r_code import data_name
from regdesk.results.charts import column_axis
from regdesk.results.plots import Plot, PlotGrid, Points
from regdesk.results.result import Part, RCall, Reading, Result
from regdesk.results.wording import short_of_one
from regdesk.support.errors import UserError

_MOST_VARIABLES = 15


def compute(table: Table, variables: Sequence[Column], group: Column | None) -> Result:
    numbers = included_numbers(table, variables, _MOST_VARIABLES, "a scatter-plot matrix")
    for column in variables:
        if not len(complete_rows(table, [column])):
            raise UserError(f"{column.name} has no values to plot. Leave it out.")
    grouping = [] if group is None else [group]
    rows = complete_rows(table, grouping)
    groups = None if group is None else groups_of(group, rows)
    values = [on_rows(column, rows) for column in variables]

    def panel(up: int, across: int) -> Plot:
        x, y = column_axis(variables[across]), column_axis(variables[up])
        if up == across:
            return distribution_plot(table, variables[up])
        points = Points(values[across], values[up], rows, groups=groups.codes if groups else None)
        return Plot("", x, y, (points,), groups.levels if groups else ())

    count, title = len(variables), "Scatter-plot matrix" + ("" if group is None else f", by {group.name}")
    panels = tuple(panel(up, across) for up in range(count) for across in range(count))
    colour = "" if group is None else f", col = factor({data_name(table)}${r_name(group.name)})"
    parts: list[Part] = [
        RCall(f"pairs({columns_code(table, variables)}{colour})"),
        PlotGrid(title, panels, count, shared_axes=True),
        *left_out_notes(table, rows, grouping),
        *_words(variables, numbers),
    ]
    return Result(title, parts)


def _words(variables: Sequence[Column], numbers: Sequence[Floats]) -> Iterator[Reading]:
    matrix, _ = pearson(numbers)
    if pair := strongest_pair(matrix):
        y, x = (variables[index].name for index in pair)
        yield Reading(
            "Each panel plots its row's variable against its column's; look for curves, clusters and stray "
            f"points. {y} and {x} come closest to a straight line (r = {short_of_one(matrix[pair])}): "
            f"{tendency(matrix[pair], x, y)}."
        )


ANALYSIS = Analysis(
    "scatter-matrix",
    "Scatter-plot matrix",
    "Every pair of a few variables plotted together, with each one's histogram.",
    "Plots",
    210,
    (VariableChoices("variables", "Variables", ticked=5), GROUP_CHOICE),
    compute,
)
