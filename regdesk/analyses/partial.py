"""Zero-order, partial and semi-partial correlations of a model's outcome with each predictor."""

from regdesk.analyses.core.added_variables import (
    added_variable_plots,
    chosen_column,
    correlations_code,
    correlations_in,
    correlations_table,
    partial_words,
)
from regdesk.analyses.core.analysis import Analysis
from regdesk.analyses.core.model import Model
from regdesk.analyses.core.model_notes import model_notes
from regdesk.analyses.core.options import CoefficientChoice, ModelChoice
from regdesk.analyses.core.r_blocks import local
from regdesk.analyses.core.requirements import require_intercept, require_predictors
from regdesk.analyses.core.result import Result
from regdesk.data.table import Table


def compute(table: Table, model: Model, predictor: str | None) -> Result:
    require_intercept(model, "Partial correlations")
    require_predictors(model, "Partial correlations")
    column = chosen_column(model, predictor) if predictor else int(model.fit.kept[1])
    found = correlations_in(model)
    parts = [
        local(*correlations_code(model)),
        correlations_table(model, found, slice(1, None)),
        *model_notes(model),
        *partial_words(model, found, column, "the other predictors" if model.model_df > 1 else ""),
        *added_variable_plots(model, [column]),
    ]
    return Result(f"Partial correlations in {model.name}", parts)


ANALYSIS = Analysis(
    "partial",
    "Partial and semi-partial correlations",
    "Each predictor's correlation with the outcome, before and after allowing for the other predictors.",
    "Analyse/Read the model",
    280,
    (ModelChoice(), CoefficientChoice("predictor", "Predictor to plot", help="At first, the model's first.")),
    compute,
)
