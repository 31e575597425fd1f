"""How well a model fits, in words. Always against predicting the mean, never against predicting zero."""

import math
from collections.abc import Iterator

from regdesk.models.linear.model import LinearModel
from regdesk.models.parts import spans_constant
from regdesk.models.refits import with_intercept
from regdesk.models.standards import looks_like_standards
from regdesk.results.advice import advice
from regdesk.results.result import Reading, Words
from regdesk.results.wording import apa_r_squared, apa_test, bounded, number, percent, sentence, short_of_one
from regdesk.support.phrases import counted


def fit_words(model: LinearModel) -> Iterator[Words]:
    if not model.model_df or model.is_perfect or not math.isfinite(model.centred_r_squared):
        return
    outcome = model.outcome_label + " beyond the offset" * bool(model.schema.formula.offsets)
    share = f"accounts for {percent(abs(model.centred_r_squared))} of the variation in {outcome}"
    miss = (
        f"Its predictions typically miss {model.outcome_label} by about "
        f"{number(model.sigma / math.sqrt(model.typical_weight))}"
        f"{'' if model.frame.weights is None else ' for a row of typical weight'}."
    )
    if not spans_constant(model):
        share = share if model.centred_r_squared >= 0 else f"predicts {outcome} worse than its mean does"
        yield Reading(f"Forced through zero, the model {share}. {miss}")
        return
    model = with_intercept(model)
    test = model.overall_test
    if math.isnan(test.statistic):
        return
    verdict = (
        "That is more than chance alone would usually give."
        if test.p_value < 1 - model.spec.level
        else "The data are also compatible with no association at all."
    )
    if looks_like_standards(model):
        verdict = "For a standard curve, the recovery of the standards is a sterner test than that."
    yield Reading(f"The model {share}. {verdict} {miss}")
    yield sentence(
        f"The model explained {percent(model.r_squared)} of the variance in {outcome}, ",
        apa_test(test),
        ", ",
        apa_r_squared(model.r_squared),
        ", adjusted ",
        apa_r_squared(model.adjusted_r_squared),
        ".",
    )


def uncentred_note(model: LinearModel) -> str:
    share = model.centred_r_squared
    centred = f" Against the mean, R² is {short_of_one(share, 3)}." if math.isfinite(share) else ""
    return (
        "With no intercept, R² is uncentred: it and F compare the model with predicting zero, so they are "
        f"large for any outcome far from zero.{centred}"
    )


def fit_notes(model: LinearModel) -> Iterator[str]:
    if not model.df:
        yield (
            f"With {counted(model.n, 'row')} and as many coefficients the fit is exact, and nothing is left "
            "to estimate the error from. Standard errors, tests and intervals are undefined."
            + advice(" Use fewer predictors or more rows.")
        )
    elif not model.tss:
        yield f"{model.outcome_label} is the same in every row used, so R² and the tests are undefined."
    elif model.is_perfect:
        yield "The fit is essentially perfect: the residuals are only rounding, so the tests mean nothing."
    if not model.schema.intercept and model.schema.terms:
        yield uncentred_note(model)
    elif model.schema.intercept and not model.schema.terms:
        yield "With no predictors, the intercept is the mean of the outcome, and there is no R² or F test."
    if model.schema.formula.offsets:
        yield "R² and F describe the outcome after the offset is taken away."


def headline(model: LinearModel) -> str:
    """An uncentred R² cannot be set beside the others."""
    return (
        f"R² {bounded(model.r_squared, 3).replace('nan', 'NA')}" if model.schema.intercept else "no intercept"
    )
