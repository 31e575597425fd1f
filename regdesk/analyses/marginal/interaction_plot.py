"""The model's means along one predictor, with a line for each value of another."""

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.emmeans_code import emmeans_code
from regdesk.analyses.marginal.margin_plots import along, interaction_plot, with_few_lines
from regdesk.analyses.marginal.margins import Margins, grid_notes
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import chosen_predictor, interacting_number, split_by
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.predicting.given_values import Cells, PredictorChoice, TypedValues
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_POINTS_IN_R = 9


def compute(table: Table, model: Model, predictor: Column | None, by: Column | None, at: Cells) -> Result:
    grid = ReferenceGrid.of(model, at)
    trace = chosen_predictor(grid, by)
    usual = [interacting_number(grid), *grid.interacting, *grid.values]
    across = chosen_predictor(grid, predictor) or next(
        (name for name in usual if name and name != trace), None
    )
    if across is None:
        raise UserError(
            f"{model.name} has no {'other ' * bool(trace)}predictor to plot against. Add one to it."
        )
    lines = [name for name in split_by(grid, across, trace, grid.partners(across)) if name != across]
    grid = grid.spread_out(lines)
    parts: list[Part] = [
        RCall(_curve_code(grid, across, lines)),
        interaction_plot(grid, across, lines),
        *map(Note, grid_notes(grid, [across, *lines])),
        *error_notes(model),
        Reading(_words(grid, across, lines)),
    ]
    return Result(f"Interaction plot for {model.name}", with_error_labels(parts, model.spec))


def _curve_code(whole: ReferenceGrid, across: str, lines: list[str]) -> str:
    grid, shown = along(with_few_lines(whole, lines), across, _POINTS_IN_R), [across, *lines]
    name = spare_name("means", grid.model)
    means = f"matrix(predict({name}), {len(grid.values[shown[0]])})"
    making = emmeans_code(f"{name} <-", grid, shown)
    if np.isnan(Margins(grid, shown).tested.values).all():
        # matplot stops with an error where it has nothing to draw.
        return making
    return f'{making}\nmatplot({means}, type = "b", ylab = "{"chance" if grid.scale.is_chance else "mean"}")'


def _words(grid: ReferenceGrid, across: str, lines: list[str]) -> str:
    outcome, scale = grid.model.outcome_label, grid.scale
    shows = (
        f"The plot shows the {scale.quantity()}{' that the model gives' * scale.is_linear} at each value of "
        f"{across}."
    )
    if not lines:
        return shows
    is_additive = set(lines).isdisjoint(grid.partners(across, of_every_term=True))
    if not scale.is_linear:
        return (
            f"{shows} On this scale lines need not be parallel even with no interaction. The model "
            f"has {'no' if is_additive else 'an'} interaction of {across} with {listed(lines)}"
            f"{'' if is_additive else ', which its ANOVA tests'}."
        )
    if is_additive:
        return f"The lines must be parallel: the model has no interaction of {across} with {listed(lines)}."
    return (
        f"The further the lines are from parallel, the more the association of {across} with {outcome} "
        f"depends on {listed(lines)}."
    )


ANALYSIS = Analysis(
    "interaction-plot",
    "Interaction plot",
    "The model's means along one predictor, with a line for each value of another.",
    "Analyse/Interactions and groups",
    720,
    (
        ModelChoice(),
        PredictorChoice("predictor", "Along the axis"),
        PredictorChoice("by", "A line for each"),
        TypedValues(help="Where to hold a predictor, or the values to draw lines for."),
    ),
    compute,
    pooled=compute,
    needs=HasLinearPredictor,
)
