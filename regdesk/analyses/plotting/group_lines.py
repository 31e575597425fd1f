"""A panel for each group of a mixed model: its rows, its own line, and the typical one."""

import math
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ANY_KIND, ModelChoice, VariableChoice
from regdesk.analyses.plotting.fit_plot import across_axis
from regdesk.analyses.plotting.observed import Observed
from regdesk.analyses.plotting.own_lines import evenly_chosen, own_lines, usual_grouping
from regdesk.analyses.plotting.slices import Slices
from regdesk.analyses.predicting.given_values import PredictorChoice
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.formula.grouping import Grouping
from regdesk.models.group_predictions import slope_variables
from regdesk.models.predictors import predictors_of, values_in
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, PlotGrid, Points, Texts
from regdesk.results.r_layout import r_vector
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_PANELS = 30
_ROOM_FOR_NAME = 0.2


def compute(table: Table, model: HasGroups, predictor: Column | None, groups: Column | None) -> Result:
    slices = Slices.of(model, predictor or _usual_predictor(model), None, "auto")
    grouping = _grouping(model, groups) if groups else usual_grouping(model, slices.across)
    observed, shown = Observed(slices, "points", adjust=True), evenly_chosen(grouping, _MOST_PANELS)
    points, lines = observed.rows(), list(own_lines(slices, grouping, shown))
    drawn = np.concatenate(
        [
            points.y[np.isin(grouping.codes, shown)],
            *(each for line in lines for each in (line.y, line.typical)),
        ]
    )
    x, lowest, highest = across_axis(slices), float(np.nanmin(drawn)), float(np.nanmax(drawn))
    x = x if slices.is_grouped else _spanning(x, slices.predictor.low, slices.predictor.high)
    y = _spanning(
        Axis(plain_name(model.title_of(model.outcome_label))),
        lowest,
        highest + _ROOM_FOR_NAME * (highest - lowest),
    )
    panels = []
    middle = np.array([(len(slices.places) - 1) / 2 if slices.is_grouped else np.median(slices.places)])
    top = np.array([highest + _ROOM_FOR_NAME * (highest - lowest) / 2])
    for group in shown.tolist():
        cases, layers = grouping.codes == group, list[Layer]()
        for line in (each for each in lines if each.group == group):
            layers += [
                Line(line.x, line.typical, Ink.GUIDE, dashed=True),
                Line(line.x, line.y, line.line if slices.split else Ink.FIT),
            ]
        layers.append(
            Points(
                points.x[cases],
                points.y[cases],
                model.rows[cases],
                groups=None if points.groups is None else points.groups[cases],
            )
        )
        layers.append(Texts(middle, top, (grouping.name_of(group),)))
        panels.append(Plot(grouping.name_of(group), x, y, tuple(layers)))
    names = r_vector(r_value(column.name) for column in grouping.columns)
    parts: list[Part] = [
        RCall(f"plot_groups({model_name(model)}, {r_value(slices.across)}, {names})"),
        PlotGrid(
            f"A line for each {grouping.title} ({model.name})",
            tuple(panels),
            math.ceil(math.sqrt(len(panels))),
            shared_axes=True,
        ),
        Reading(
            " ".join(
                [
                    f"The solid line is each {grouping.title}'s own, drawn towards the typical (dashed) as "
                    "far as its rows are few.",
                    *[f"Colours are for {listed(slices.split)}, as in the fit plot."] * bool(slices.split),
                    *observed.adjustment_words(),
                ]
            )
        ),
    ]
    if len(shown) < grouping.count:
        parts.append(
            Note(
                f"These are {len(shown)} of the {grouping.count:,} groups, taken evenly through their order."
            )
        )
    return Result(f"The groups' lines in {model.name}", parts)


def _usual_predictor(model: HasGroups) -> Column | None:
    """One along which the groups have lines: its slopes differ, or else it varies within them."""
    sloped = slope_variables(model)
    predictors = sorted(
        predictors_of(model).values(), key=lambda each: (each.name not in sloped, each.is_categorical)
    )
    varying = (
        each.source
        for each in predictors
        if usual_grouping(model, each.name).varies_within(values_in(each.source, model.rows))
    )
    return next(varying, None)


def _spanning(axis: Axis, low: float, high: float) -> Axis:
    """So that the panels can be compared."""
    if axis.logarithmic or not low < high:
        return axis
    margin = (high - low) / 15
    return replace(axis, style=replace(axis.style, low=low - margin, high=high + margin))


def _grouping(model: HasGroups, column: Column) -> Grouping:
    for grouping in model.groupings:
        if grouping.columns[0].name == column.name:
            return grouping
    raise UserError(
        f"{column.name} does not name groups of {model.name}. Its groups are "
        f"{listed([each.title for each in model.groupings])}."
    )


ANALYSIS = Analysis(
    "group-lines",
    "Each group's line",
    "A small plot for each group, with its rows, its own line and the typical one.",
    "Plots",
    230,
    (
        ModelChoice(),
        PredictorChoice("predictor", "Along the axis"),
        VariableChoice("groups", "A panel for each", kinds=ANY_KIND, rank=None),
    ),
    compute,
    needs=HasGroups,
)
