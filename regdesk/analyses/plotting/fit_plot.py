"""A model's line or curve along one predictor, with its band, over the data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.margin_plots import (
    MOST_BANDS,
    MOST_LINES,
    banded_lines,
    group_dots,
    number_axis,
)
from regdesk.analyses.options import Choice, Flag, ModelChoice
from regdesk.analyses.plotting.equation import equations, r_squared_text
from regdesk.analyses.plotting.observed import Observed
from regdesk.analyses.plotting.own_lines import evenly_chosen, own_lines, usual_grouping
from regdesk.analyses.plotting.slices import POINTS, Slices
from regdesk.analyses.predicting.given_values import PredictorChoice
from regdesk.analyses.predicting.new_data_code import predicting_model, spare_name, values_arguments
from regdesk.analyses.predicting.prediction_code import MEANS_FROM_LINK
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_code import data_name
from regdesk.models.random_effects import HasGroups
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Axis, Colour, Figure, Ink, Layer, Line, Plot, PlotGrid, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.results.wording import level_text, plain_name
from regdesk.support.phrases import capitalised, listed

_MOST_HELD_ON_PLOT = 3
_MOST_GROUP_LINES = 12
"""More would hide the fit, which is drawn among them."""


def usual_fit_plot(model: Model) -> Plot:
    slices = Slices.of(model, None, None, "auto")
    (plot,) = with_error_labels([_figure(Observed(slices, "points", adjust=True))], model.spec)
    assert isinstance(plot, Plot)
    return plot


def compute(
    table: Table,
    model: Model,
    predictor: Column | None,
    by: Column | None,
    replicates_as: str,
    x_axis: str,
    adjust: bool,
) -> Result:
    slices = Slices.of(model, predictor, by, x_axis)
    observed = Observed(slices, replicates_as, adjust)
    parts: list[Part] = [
        RCall(_code(slices)),
        _figure(observed),
        *([Note(_held_text(slices, 20) + ".")] if slices.held else []),
        *error_notes(model),
        Reading(
            " ".join(
                [
                    f"The fit is the {model.outcome_scale.quantity()} at each value of "
                    f"{slices.across}{', in a typical group' * isinstance(model, HasGroups)}. "
                    "Its interval is for that, not for single rows.",
                    *observed.words(),
                ]
            )
        ),
    ]
    return Result(f"Fit plot of {model.name}", with_error_labels(parts, model.spec))


def _held_text(slices: Slices, most: int) -> str:
    held = [f"{name} = {slices.grid.predictors[name].text(value)}" for name, value in slices.held.items()]
    return f"Held at {listed(held, most)}"


def _caption(observed: Observed) -> Iterator[str]:
    slices = observed.slices
    if not slices.split:
        yield from equations(slices)
    whole = " (whole model)" * bool(slices.held or slices.split)
    yield from (text + whole for text in r_squared_text(slices.model))
    if slices.count > MOST_LINES:
        yield f"A line for each {listed(slices.split)}"
    if isinstance(slices.model, HasGroups):
        yield f"For a typical {listed([each.title for each in slices.model.groupings])}"
    if slices.held:
        yield _held_text(slices, _MOST_HELD_ON_PLOT)
    if isinstance(model := slices.model, HasGroups):
        grouping = usual_grouping(model, slices.across)
        some = f" ({_MOST_GROUP_LINES} of {grouping.count:,})" * (grouping.count > _MOST_GROUP_LINES)
        yield f"Grey lines: each {grouping.title}{some}"
    yield from observed.caption()


def across_axis(slices: Slices) -> Axis:
    if slices.is_grouped:
        return Axis(slices.across, tuple(map(slices.predictor.text, slices.places)))
    return replace(number_axis(slices.predictor), logarithmic=slices.logarithmic)


def _group_lines(slices: Slices) -> Iterator[Layer]:
    if isinstance(model := slices.model, HasGroups):
        grouping = usual_grouping(model, slices.across)
        lines = list(own_lines(slices, grouping, evenly_chosen(grouping, _MOST_GROUP_LINES)))
        x, y = np.hstack([np.column_stack([[each.x, each.y], [np.nan] * 2]) for each in lines])
        yield Line(x, y, Ink.GUIDE)


def _figure(observed: Observed) -> Figure:
    """Each category of an outcome gets a line, or where the lines are taken a panel."""
    slices, model = observed.slices, observed.slices.model
    scale, caption = model.outcome_scale, tuple(_caption(observed))
    legend = tuple(slices.labels) if slices.split and slices.count <= MOST_LINES else ()
    notes = tuple(equations(slices)) if legend else ()
    keys = slices.grid.line_names(slices.split, lasting=True)
    colours: list[Colour] = list(range(slices.count)) if slices.split else [Ink.FIT]
    guides = (Rule(y=0), Rule(y=1)) if scale.is_chance else ()
    x = across_axis(slices)

    def fit(curves: Floats, inks: Sequence[Colour]) -> Iterator[Layer]:
        return (
            group_dots(curves, inks) if slices.is_grouped else banded_lines(slices.own_places, curves, inks)
        )

    has_bands = (
        slices.is_grouped or max(slices.count, len(scale.categories) * (not slices.split)) <= MOST_BANDS
    )
    title = f"Fit of {model.name}" + f", with {level_text(model.spec.level)} intervals" * has_bands
    if not scale.categories:
        y = (
            capitalised(scale.quantity())
            if scale.is_chance
            else plain_name(model.title_of(model.outcome_label))
        )
        layers = (*guides, *_group_lines(slices), *observed.layers(), *fit(slices.curves[""], colours))
        return Plot(title, x, Axis(y), layers, legend, caption=caption, legend_notes=notes, group_keys=keys)
    if not slices.split:
        shares = (each for ink, name in enumerate(scale.categories) for each in observed.layers(name, ink))
        lines = fit(np.concatenate(list(slices.curves.values())), range(len(scale.categories)))
        y = capitalised(scale.quantity())
        layers = (*guides, *shares, *lines)
        return Plot(title, x, Axis(y), layers, scale.categories, caption=caption, legend_title=scale.outcome)
    panels = [
        Plot(
            f"{scale.outcome} is {name}",
            x,
            Axis("Chance"),
            (*guides, *observed.layers(name), *fit(each, colours)),
            legend,
            group_keys=keys,
        )
        for name, each in slices.curves.items()
    ]
    return PlotGrid(title, (replace(panels[0], caption=caption), *panels[1:]), 2)


def _prediction_code(model: Model, arguments: str) -> str:
    if model.spec.imputations:
        link, ends = model.outcome_scale.link, f'predict({arguments}, "confidence")'
        return f"({MEANS_FROM_LINK[link.name].format(ends)})[, 1]" if link else f"{ends}[, 1]"
    arguments += ', type = "response"' * bool(model.outcome_scale.link)
    return f"predict({arguments})"


def _code(slices: Slices) -> str:
    model, across, predictors = slices.model, r_name(slices.across), slices.grid.predictors
    (lines, fitted), new, places = predicting_model(model), spare_name("new", model), slices.places
    values = {name: slices.grid.values[name] for name in slices.split}
    values |= {name: np.array([value]) for name, value in slices.held.items()}
    if slices.is_grouped:
        arguments = values_arguments(predictors, {slices.across: places, **values})
        along, count, style = "", len(places), 'type = "b"'
    else:
        ends = ", ".join(map(r_value, places[[-POINTS if slices.logarithmic else 0, -1]].tolist()))
        run = f"exp(seq(log({ends.replace(', ', '), log(')})" if slices.logarithmic else f"seq({ends}"
        run += f", length.out = {POINTS})" + ")" * slices.logarithmic
        arguments = [f"{across} = {run}", *values_arguments(predictors, values)]
        along, count, style = f"{new}${across}[1:{POINTS}], ", POINTS, 'type = "l"'
    lines.append(wrapped_call(f"{new} <- expand.grid", arguments))
    curves = f"{along}matrix({_prediction_code(model, f'{fitted}, {new}')}, {count})"
    log = ['log = "x"'] * slices.logarithmic
    if slices.is_grouped or slices.moves_cases or model.outcome_scale.is_chance:
        labels = [f"xlab = {r_value(slices.across)}", 'ylab = "fit"']
        return "\n".join([*lines, wrapped_call("matplot", [curves, style, *log, *labels])])
    formula = f"{deparse(model.schema.formula.outcome)} ~ {across}"
    return "\n".join(
        [*lines, wrapped_call("plot", [formula, data_name(model.table), *log]), f"matlines({curves})"]
    )


ANALYSIS = Analysis(
    "fitted-curve",
    "Fit plot",
    "The model's line or curve along one predictor, drawn over the data.",
    "Analyse/Read the model",
    205,
    (
        ModelChoice(),
        PredictorChoice("predictor", "Along the axis"),
        PredictorChoice("by", "A line for each"),
        Choice(
            "replicates_as",
            "Show replicates as",
            choices=(
                ("points", "Points"),
                ("sd", "Means with SD"),
                ("se", "Means with SE"),
                ("ci", "Means with confidence intervals"),
            ),
        ),
        Choice(
            "x_axis", "Axis", choices=(("auto", "Automatic"), ("linear", "Linear"), ("log", "Logarithmic"))
        ),
        Flag("adjust", "Adjust the data for the other predictors", default=True),
    ),
    compute,
    pooled=compute,
)
