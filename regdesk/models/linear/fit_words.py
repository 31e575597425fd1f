"""How well a model fits, in words. Always against predicting the mean, never against predicting zero."""

import math
from collections.abc import Iterator

from regdesk.models.model import Model
from regdesk.models.parts import spans_constant
from regdesk.models.refits import with_intercept
from regdesk.results.result import Part, Reading
from regdesk.results.wording import apa_f, apa_r_squared, number, percent, sentence


def fit_words(model: Model) -> Iterator[Part]:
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
    yield Reading(f"The model {share}. {verdict} {miss}")
    yield sentence(
        f"The model explained {percent(model.r_squared)} of the variance in {outcome}, ",
        apa_f(test),
        ", ",
        apa_r_squared(model.r_squared),
        ", adjusted ",
        apa_r_squared(model.adjusted_r_squared),
        ".",
    )
