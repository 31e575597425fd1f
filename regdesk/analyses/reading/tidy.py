"""broom's `tidy`: each coefficient with its test and interval."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.coefficients.intervals import disagreement_notes, ratios_and_notes
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.reading.tidy_table import tidy_code, tidy_table
from regdesk.data.table import Table
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_code import vcov_code
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import RCall, Result
from regdesk.support.errors import UserError


def compute(table: Table, model: Model) -> Result:
    if not model.rank:
        raise UserError(f"{model.name} has no coefficients. Add a predictor or the intercept.")
    coefficients = tidy_table(model, f"Regression of {model.outcome_label}")
    shown = [RCall(tidy_code(model, vcov_code(model))), coefficients, *ratios_and_notes(model)]
    parts = with_error_labels([*shown, *disagreement_notes(model)], model.spec)
    return Result(
        f"Coefficients of {model.name}", [*parts, *error_notes(model), *model.kind.effect_words(model)]
    )


ANALYSIS = Analysis(
    "tidy",
    "Coefficient table",
    "Each coefficient with its standard error, test and confidence interval, in one table.",
    "Analyse/Read the model",
    220,
    (ModelChoice(),),
    compute,
    pooled=compute,
    repeats_summary=lambda model: True,
)
