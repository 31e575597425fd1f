"""Any two variables plotted together, with fitted lines, or with means where one is categorical."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    GROUP_CHOICE,
    MOST_LEVELS,
    complete_rows,
    groups_of,
    left_out_notes,
    on_rows,
    tendency,
)
from regdesk.analyses.options import NUMBERS, Choice, VariableChoice
from regdesk.data.column import Column, Kind, date_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.correlation import mean_and_sd
from regdesk.engine.distributions import t_critical
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.linear.kind import fit_linear
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import data_name
from regdesk.results import heads
from regdesk.results.charts import column_axis, places_along
from regdesk.results.plots import Band, Colour, Ink, Intervals, Layer, Line, Plot, Points
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import number, short_of_one
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_LEVEL = 0.95
_ALL = "All rows"


@dataclass(frozen=True, eq=False)
class _Group:
    name: str
    colour: Colour
    shift: float
    """Along a categorical axis, groups stand side by side."""
    x: Floats
    y: Floats


@dataclass(frozen=True)
class _AxisChoice(VariableChoice):
    """Categories can be chosen, but numbers come first."""

    kinds: tuple[Kind, ...] = (*NUMBERS, Kind.CATEGORICAL)

    def initial(self, context: Context, model_id: int | None) -> Any:
        numeric = VariableChoice(self.key, self.label, rank=self.rank)
        others = [name for name in self.offered(context) if context.table[name].is_text]
        return numeric.initial(context, model_id) or next(iter(others), None)


def compute(table: Table, x: Column, y: Column, group: Column | None, line: str) -> Result:
    columns = [x, y] if group is None else [x, y, group]
    rows = complete_rows(table, columns)
    if not len(rows):
        raise UserError(f"No row has a value for each of {listed([column.name for column in columns])}.")
    for column in (x, y):
        if len(column.levels) > MOST_LEVELS:
            raise UserError(
                f"{column.name} has {len(column.levels):,} levels, and an axis holds {MOST_LEVELS}."
            )
    across, up = (on_rows(column, rows).astype(np.float64, copy=False) for column in (x, y))
    codes, legend, groups = None, tuple[str, ...](), [_Group(_ALL, Ink.FIT, 0.0, across, up)]
    if group is not None:
        factor = groups_of(group, rows)
        codes, legend = factor.codes, factor.levels
        shifts = (np.arange(len(legend)) + 0.5) / len(legend) * 0.7 - 0.35
        groups = [
            _Group(name, k, shifts[k], across[codes == k], up[codes == k]) for k, name in enumerate(legend)
        ]
    layers: list[Layer] = []
    parts: list[Part] = []
    if x.is_text and y.is_text:
        parts = [
            Reading(
                "Each point is a row, moved a little at random so that rows with the same two levels show."
            )
        ]
    elif line != "none":
        summarise = _means if x.is_text or y.is_text else _lines
        layers, parts = summarise(x, y, groups, line)
        parts.insert(0, _summary_code(table, x, y, group))
    points = Points(
        _spread_out(x, across, groups, codes, 1), _spread_out(y, up, groups, codes, 2), rows, groups=codes
    )
    bands, marks = ([layer for layer in layers if isinstance(layer, Band) is kind] for kind in (True, False))
    title = f"{y.name} against {x.name}" + ("" if group is None else f", by {group.name}")
    # The title goes wherever the picture is copied, so it says what the lines are.
    drawn = "" if not layers else " (raw means)" if x.is_text or y.is_text else " (simple unweighted fit)"
    plot = Plot(title + drawn, column_axis(x), column_axis(y), (*bands, points, *marks), legend)
    name = data_name(table)
    colour = "" if group is None else f", col = factor({r_name(group.name)})"
    code = RCall(f"with({name}, plot.default({r_name(x.name)}, {r_name(y.name)}{colour}))")
    return Result(f"Scatter plot of {title}", [code, plot, *parts, *left_out_notes(table, rows, columns)])


def _spread_out(
    column: Column, values: Floats, groups: Sequence[_Group], codes: Ints | None, seed: int
) -> Floats:
    """Points of one category are scattered a little about it, so that they do not hide each other."""
    if not column.is_text:
        return values
    shifts = 0.0 if codes is None else np.array([group.shift for group in groups])[codes]
    return values + shifts + np.random.default_rng(seed).uniform(-0.2, 0.2, len(values)) / len(groups)


def _summary_code(table: Table, x: Column, y: Column, group: Column | None) -> RCall:
    function = "cell_means" if x.is_text or y.is_text else "straight_lines"
    columns = [*((y, x) if x.is_text else (x, y)), *filter(None, [group])]
    return RCall(f"with({data_name(table)}, {function}({', '.join(r_name(c.name) for c in columns)}))")


def _lines(x: Column, y: Column, groups: Sequence[_Group], line: str) -> tuple[list[Layer], list[Part]]:
    tables = [Table.of([Column.numeric("x", group.x), Column.numeric("y", group.y)]) for group in groups]
    models = [fit_linear(table, ModelSpec("y ~ x")) for table in tables]
    intercepts, slopes = np.array([model.coefficients for model in models]).T
    r = np.sign(slopes) * np.sqrt([model.r_squared for model in models])
    fields = (
        Field("group", "", [group.name for group in groups], Role.LABEL),
        Field("n", heads.N, [model.n for model in models], Role.COUNT),
        Field("intercept", heads.word("intercept"), intercepts),
        Field("slope", heads.word("slope"), slopes),
        Field("r", heads.R, r, Role.BOUNDED),
    )
    parts: list[Part] = [
        ResultTable(
            "lines", f"Unweighted straight-line fit of {y.name} to {x.name}", fields, Layout.MATRIX, digits=4
        ),
    ]
    if flat := [group.name for group, slope in zip(groups, slopes, strict=True) if math.isnan(slope)]:
        parts.append(
            Note(f"{x.name} does not vary, so there is no line{f' for {listed(flat)}' * (len(groups) > 1)}.")
        )
    if not np.isnan(r).all():
        own = (
            f"{'Each' if len(groups) > 1 else 'The'} line is fitted for this plot, from {x.name} alone and "
            "with no weights."
        )
        parts.append(Note(f"{own} For the line of one of your models, use its fit plot.", published=own))
        parts.append(Reading(_line_words(x, y, groups, slopes, r) + _BANDS[line]))
    return [layer for pair in zip(groups, models, strict=True) for layer in _fitted(*pair, line)], parts


_BANDS = {
    "line": "",
    "confidence": " The band is the 95% confidence interval of the line.",
    "prediction": " The band is the 95% confidence interval of the line, and the dashed lines "
    "should hold 95% of new rows.",
}


def _line_words(x: Column, y: Column, groups: Sequence[_Group], slopes: Floats, r: Floats) -> str:
    caution = "No other variable is held constant."
    if len(groups) == 1:
        return f"In these rows, {tendency(r[0], x.name, y.name)} (r = {short_of_one(r[0])}). {caution}"
    low, high = int(np.nanargmin(slopes)), int(np.nanargmax(slopes))
    return (
        f"Each group has its own line. The slopes run from {number(slopes[low])} ({groups[low].name}) to "
        f"{number(slopes[high])} ({groups[high].name}). {caution}"
    )


def _fitted(group: _Group, model: LinearModel, line: str) -> Iterator[Layer]:
    if model.rank < 2:
        return
    at = places_along(group.x, 80)
    means = model.linear_predictor(np.array([np.ones(len(at)), at, np.zeros(len(at))]))
    yield Line(at, means.values, group.colour)
    if model.df and line != "line":
        yield Band(at, *means.interval(_LEVEL), group.colour)
    if model.df and line == "prediction":
        for edge in model.interval(
            means.values, model.new_case_errors(means.errors, np.ones(len(at))), means.df
        ):
            yield Line(at, edge, group.colour, dashed=True)


def _means(x: Column, y: Column, groups: Sequence[_Group], line: str) -> tuple[list[Layer], list[Part]]:
    category, measure = (x, y) if x.is_text else (y, x)
    layers: list[Layer] = []
    labels, found = [], []
    for group in groups:
        places, counts, means, deviations = _by_level(
            *((group.x, group.y) if x.is_text else (group.y, group.x))
        )
        critical = [t_critical(_LEVEL, count - 1) if line != "line" and count > 1 else 0 for count in counts]
        margins = np.nan_to_num(critical * deviations / np.sqrt(counts))
        layers.append(
            Intervals(places + group.shift, means, means - margins, means + margins, x.is_text, group.colour)
        )
        labels += [category.levels[int(place)] + f", {group.name}" * (len(groups) > 1) for place in places]
        found.append((counts, means, deviations))
    counts, means, deviations = map(np.concatenate, zip(*found, strict=True))
    fields = (
        Field("group", "", labels, Role.LABEL),
        Field("n", heads.N, counts, Role.COUNT),
        Field("mean", heads.head("mean", "*M*"), means),
        Field("sd", heads.head("sd", "*SD*"), deviations),
    )
    spelt = date_text if measure.kind is Kind.DATE else number
    return layers, [
        ResultTable("means", f"{measure.name} by {category.name}", fields, Layout.MATRIX, digits=4),
        Reading(
            f"The mean of {measure.name} runs from {spelt(means.min())} ({labels[means.argmin()]}) to "
            f"{spelt(means.max())} ({labels[means.argmax()]}). Large dots are means"
            f"{', with 95% confidence intervals' * (line != 'line')}. No other variable is held constant."
        ),
    ]


def _by_level(codes: Floats, values: Floats) -> Floats:
    """Four lines: the levels present, and their counts, means and standard deviations."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    cells = np.split(values[order], starts[1:])
    return np.array(
        [(code, len(cell), *mean_and_sd(cell)) for code, cell in zip(present, cells, strict=True)]
    ).T


ANALYSIS = Analysis(
    "scatter",
    "Scatter plot",
    "One variable against another, with a fitted line, or with means where one is categorical.",
    "Plots",
    200,
    (
        _AxisChoice("y", "Up the side (y)"),
        _AxisChoice("x", "Along the bottom (x)", rank=1),
        GROUP_CHOICE,
        Choice(
            "line",
            "Fitted line",
            choices=(
                ("confidence", "With a confidence band"),
                ("prediction", "With confidence and prediction bands"),
                ("line", "Alone"),
                ("none", "None"),
            ),
        ),
    ),
    compute,
)
