"""emmeans' `emtrends`, and the Johnson-Neyman region."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import (
    chosen_predictor,
    interacting_number,
    slope_parts,
    split_by,
)
from regdesk.analyses.options import NUMBERS, ModelChoice
from regdesk.analyses.predicting.given_values import Cells, PredictorChoice, TypedValues
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import Model
from regdesk.models.notes import with_error_notes
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import Result
from regdesk.support.errors import UserError


def compute(table: Table, model: Model, predictor: Column | None, by: Column | None, at: Cells) -> Result:
    grid = ReferenceGrid.of(model, at)
    moderator = chosen_predictor(grid, by)
    candidates = grid.partners(moderator, of_every_term=True) if moderator else []
    numbers = [name for name in candidates if name not in grid.groups]
    name = chosen_predictor(grid, predictor) or next(iter(numbers), None) or interacting_number(grid)
    if name is None:
        raise UserError(
            f"Simple slopes need a numeric predictor that interacts with another, and {model.name} has none. "
            "Edit the model to add the interaction, or use Group means to compare groups."
        )
    if grid.predictors[name].is_categorical:
        raise UserError(f"{model.name} treats {name} as groups, so it has no slope. Use Group means.")
    if not (shown := split_by(grid, name, moderator, grid.partners(name))):
        raise UserError(
            f"{name} interacts with no other predictor of {model.name}. Edit the model to add one, "
            f"or give {name} several values to see the slope of a curve at each."
        )
    return Result(
        f"Simple slopes of {grid.sloped(name)} in {model.name}",
        with_error_notes(with_error_labels(slope_parts(grid, name, shown), model.spec), model),
    )


ANALYSIS = Analysis(
    "slopes",
    "Simple slopes and Johnson-Neyman",
    "In a model with an interaction: how steep one predictor's slope is at each value of the other, and "
    "where it is clearly not zero.",
    "Analyse/Interactions and groups",
    710,
    (
        ModelChoice(),
        PredictorChoice("predictor", "Slope of", kinds=NUMBERS),
        PredictorChoice("by", "Separately for", help="The moderator: what the slope may depend on."),
        TypedValues(help="Where to hold a predictor, or the values of the moderator to show."),
    ),
    compute,
    pooled=compute,
    needs=HasLinearPredictor,
)
