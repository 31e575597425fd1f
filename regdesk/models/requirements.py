"""What an analysis needs of its model. Each refusal says why, and what to do."""

from typing import TypeVar

import numpy as np

from regdesk.models.model import Model, ModelKind
from regdesk.models.redundancy import redundancies
from regdesk.results.result import Offer, Refusal
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, with_article

M = TypeVar("M", bound=Model)


def not_for(what: str, name: str, kind: ModelKind) -> str:
    return f"“{what}” does not apply to {name}, which is {with_article(kind.title)} model."


def not_pooled(what: str, name: str) -> str:
    return (
        f"“{what}” needs one fit to one set of rows, and {name} is pooled over many imputed sets. Use it on "
        "the same model without imputation."
    )


def offering(interface: type[M], model: Model, what: str) -> M:
    if not isinstance(model, interface):
        if model.spec.imputations:
            raise UserError(not_pooled(what, model.name))
        raise UserError(not_for(what, model.name, model.kind))
    return model


def require_predictors(model: Model, subject: str) -> None:
    """`subject` is plural and begins the sentence, as in 'Partial correlations'."""
    if not model.model_df:
        raise UserError(f"{subject} need a predictor that varies, and {model.name} has none. Add one.")
    if not np.ptp(model.frame.observed - model.design.offset()):
        raise UserError(f"{subject} are undefined: {model.outcome_label} is the same in every row used.")


def require_intercept(model: Model, subject: str) -> None:
    if not model.schema.intercept:
        raise UserError(f"{subject} need a model with an intercept. Edit {model.name} and turn it on.")


def require_no_aliases(model: Model, subject: str, instead: Offer | None = None) -> None:
    """`instead` is another analysis that works on the model as it is."""
    if found := redundancies(model):
        raise Refusal(
            f"{subject} need every coefficient. In {model.name}, {found[0].text} {found[0].remedy}"
            + (f" Or: {instead.label[0].lower()}{instead.label[1:]}." if instead else ""),
            [*([instead] if instead else []), found[0].offer],
        )


def require_residuals(model: Model, purpose: str, fewest_df: int = 1) -> None:
    if not model.rank:
        raise UserError(
            f"{model.name} has no coefficients, so there is nothing to {purpose}. Add a predictor."
        )
    if model.df < fewest_df:
        raise UserError(
            f"{model.name} has {counted(model.n, 'row')} for {counted(model.rank, 'coefficient')}, which "
            f"leaves too little to {purpose}. Use fewer predictors or more rows."
        )
    if model.is_perfect:
        raise UserError(f"{model.name} fits every row exactly, so there are no residuals to {purpose}.")
