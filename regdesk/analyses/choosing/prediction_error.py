"""How well a model predicts rows that it was not fitted to."""

import math
from collections.abc import Iterator

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.held_out import FOLDS, HeldOut, mean_error, own_error
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.randomness import FixedSeed
from regdesk.data.table import Table
from regdesk.models.model import Model
from regdesk.models.r_blocks import list_code
from regdesk.models.r_code import model_name
from regdesk.results.result import Field, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import number, sentence
from regdesk.support.phrases import listed


def compute(table: Table, model: Model, folds: int, seed: int) -> Result:
    errors, own = HeldOut.of([model], folds, seed), own_error(model)
    fields = (
        Field("model", "", [model.name], Role.LABEL),
        Field("rmse", "RMSE", [own]),
        *errors.fields,
    )
    parts = [
        RCall(errors.code(list_code([(model.name, model_name(model))]))),
        ResultTable("error", "Root mean squared error", fields),
        *errors.notes(),
        *_words(model, own, errors),
    ]
    return Result(f"Prediction error of {model.name}", parts)


def _words(model: Model, own: float, errors: HeldOut) -> Iterator[Part]:
    one_out, k_fold = errors.one_out[0], errors.k_fold[0]
    held_out = {"by leave-one-out": one_out, f"by {errors.folds}-fold cross-validation": k_fold}
    found = listed([f"{number(error)} {how}" for how, error in held_out.items() if math.isfinite(error)])
    if not found or model.is_perfect:
        return
    scale = model.outcome_scale
    if scale.categories:
        missed = (
            f"{model.name} has an error of {number(own)}. That is the root of the Brier score: how far its "
            "chances lie from 1 for the category seen, and from 0 for the others"
        )
    elif scale.is_chance:
        missed = f"the predicted {scale.quantity()} typically misses what happened (0 to 1) by {number(own)}"
    else:
        missed = f"{model.name} typically misses {model.outcome_label} by {number(own)}"
    yield Reading(
        f"On the rows it was fitted to{', taking every group as typical' * bool(errors.grouping)}, {missed}. "
        f"On rows held out of the fit, its error is {found}. With no predictors it would miss by "
        f"{number(mean_error(model))}. Expect the held-out error for new rows like these; a wide gap "
        "suggests overfitting."
    )
    yield sentence(f"The root mean squared prediction error was {found}.")


ANALYSIS = Analysis(
    "prediction-error",
    "Prediction error",
    "How far off the model would be on new rows, judged by holding some of your rows out of the fit.",
    "Analyse/Which predictors matter",
    810,
    (ModelChoice(), FOLDS, FixedSeed()),
    compute,
)
