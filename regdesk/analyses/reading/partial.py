"""Zero-order, partial and semi-partial correlations of a model's outcome with each predictor."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import CoefficientChoice, ModelChoice
from regdesk.analyses.reading.added_variables import (
    chosen_column,
    correlations_code,
    correlations_in,
    correlations_table,
    partial_words,
    residual_plot,
)
from regdesk.data.table import Table
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import model_notes
from regdesk.models.requirements import require_intercept, require_predictors
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import Note, RCall, Result

_INTERACTIONS = (
    "Within an interaction, a main effect's partial correlation depends, as its coefficient does, on where "
    "the other variable is zero or which level is its reference."
)


def compute(table: Table, model: LinearModel, predictor: str | None) -> Result:
    require_intercept(model, "Partial correlations")
    require_predictors(model, "Partial correlations")
    column = chosen_column(model, predictor) if predictor else int(model.estimable[1])
    found = correlations_in(model)
    parts = [
        RCall(correlations_code(model)),
        correlations_table(model, found, slice(1, None)),
        *model_notes(model),
        *([Note(_INTERACTIONS)] if any(len(term.variables) > 1 for term in model.schema.terms) else []),
        *partial_words(model, found, column, "the other predictors" if model.model_df > 1 else ""),
    ]
    plot = residual_plot(model, column, "the others")
    return Result(f"Partial correlations in {model.name}", [*with_error_labels(parts, model.spec), plot])


ANALYSIS = Analysis(
    "partial",
    "Partial and semi-partial correlations",
    "Each predictor's correlation with the outcome, before and after allowing for the other predictors.",
    "Analyse/Read the model",
    280,
    (
        ModelChoice(),
        CoefficientChoice("predictor", "Predictor to plot and report", help="At first, the model's first."),
    ),
    compute,
    needs=LinearModel,
)
