"""How well a model that has no R² fits, in words."""

from collections.abc import Iterator

from regdesk.models.model import Model
from regdesk.results.result import Reading, Words
from regdesk.results.wording import apa_r_squared, apa_test, sentence, short_of_one


def fit_words(model: Model) -> Iterator[Words]:
    if not (model.pseudo_r_squared and (test := model.overall_test).p_value >= 0):
        return
    quantity, (name, share) = model.outcome_scale.quantity(), next(iter(model.pseudo_r_squared.items()))
    verdict = (
        f"Together, the predictors say more about the {quantity} than luck would usually give."
        if test.p_value < 1 - model.spec.level
        else f"The data are compatible with no association between the predictors and the {quantity}."
    )
    yield Reading(
        f"{'' if model.error_caveat else verdict} The {name} pseudo-R² is {short_of_one(share, 3)}. It is no "
        "share of variation, so do not set it beside a linear model's R².".strip()
    )
    if not model.error_caveat:
        kind = "Wald " if model.is_robust else f"{'penalised ' * model.spec.firth}likelihood-ratio "
        opening = f"The model of the {quantity} was tested against one with no predictors, {kind}"
        yield sentence(opening, apa_test(test), f", {name} pseudo-", apa_r_squared(share), ".")
