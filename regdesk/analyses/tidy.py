"""broom's `tidy`: each coefficient with its test and interval."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.core.analysis import Analysis
from regdesk.analyses.core.model import Model
from regdesk.analyses.core.model_notes import error_notes
from regdesk.analyses.core.options import ModelChoice
from regdesk.analyses.core.r_code import vcov_code
from regdesk.analyses.core.result import Part, RCall, Reading, Result, ResultTable
from regdesk.analyses.core.tidy_table import tidy_code, tidy_table
from regdesk.data.table import Table
from regdesk.errors import UserError
from regdesk.phrases import listed


def compute(table: Table, model: Model) -> Result:
    if not model.fit.rank:
        raise UserError(f"{model.name} has no coefficients. Add a predictor or the intercept.")
    coefficients = tidy_table(model, f"Regression of {model.outcome_label}")
    parts: list[Part] = [RCall(tidy_code(model, vcov_code(model))), coefficients]
    return Result(
        f"Coefficients of {model.name}", [*parts, *error_notes(model), *_words(model, coefficients)]
    )


def _words(model: Model, coefficients: ResultTable) -> Iterator[Reading]:
    if model.is_perfect:
        return
    first = int(model.schema.intercept)
    names, low, high = (np.asarray(coefficients[key])[first:] for key in ("term", "conf.low", "conf.high"))
    verdicts = (
        (low > 0, "lies above zero for {}"),
        (high < 0, "lies below zero for {}"),
        ((low <= 0) & (high >= 0), "includes zero for {}, where the data are compatible with no association"),
    )
    clauses = [text.format(listed(names[chosen].tolist())) for chosen, text in verdicts if chosen.any()]
    if clauses:
        held = "Holding the other predictors constant, the" if len(model.schema.terms) > 1 else "The"
        yield Reading(f"{held} {100 * model.spec.level:g}% interval {'; it '.join(clauses)}.")


ANALYSIS = Analysis(
    "tidy",
    "Coefficient table",
    "Each coefficient with its standard error, test and confidence interval, in one table.",
    "Analyse/Read the model",
    220,
    (ModelChoice(),),
    compute,
)
