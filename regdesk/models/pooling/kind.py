"""Any linear or generalised kind, pooled over imputations."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache

from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model, ModelKind
from regdesk.models.pooling import summary
from regdesk.models.pooling.grouped import hidden_groups
from regdesk.models.pooling.imputing import impute
from regdesk.models.pooling.limits import FEWEST_IMPUTATIONS, MOST_IMPUTATIONS, obstacle
from regdesk.models.pooling.model import PooledModel, unpooled
from regdesk.results.checks import Check
from regdesk.results.result import AddModel, ChangeModel, Offer, Refusal
from regdesk.support.errors import UserError
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

_SHARE_IMPUTING = 0.75


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledKind(ModelKind):
    plain: ModelKind

    def title_with(self, link: str | None) -> str:
        return self.plain.title_with(link)

    def fitted_to(self, table: Table, spec: ModelSpec, within: Mask | None = None) -> Model:
        if not FEWEST_IMPUTATIONS <= spec.imputations <= MOST_IMPUTATIONS or spec.imputation_seed < 0:
            raise UserError(
                f"Use from {FEWEST_IMPUTATIONS} to {MOST_IMPUTATIONS:,} imputations, and a seed from 0."
            )
        plain = replace(spec, imputations=0)
        offer = Offer("Use the complete rows only", ChangeModel(plain))
        if reason := obstacle(self.plain, spec, table):
            raise Refusal(f"{spec.name} cannot be imputed. {reason}", [offer])
        groups = None
        # The complete rows may be too few to fit.
        with suppress(UserError), portion(0, 0):
            groups = hidden_groups(self.plain.fitted_to(table, plain))
        if groups:
            raise Refusal(f"{spec.name} cannot be imputed. {groups.reason}", [*groups.offers, offer])
        try:
            with portion(0, _SHARE_IMPUTING):
                imputations = impute(self.plain, unpooled(spec), table, spec.imputations)
            with portion(_SHARE_IMPUTING, 1):
                model = PooledModel.of(self, self.plain, spec, table, imputations)
        except Refusal as refusal:
            raise Refusal(str(refusal), [_still_imputed(each, spec) for each in refusal.offers]) from None
        return model if within is None else model.refit(spec, within)


def _still_imputed(offer: Offer, spec: ModelSpec) -> Offer:
    """The remedies for one fit know nothing of the others."""
    if not isinstance(offer.step, AddModel | ChangeModel):
        return offer
    return replace(
        offer, step=replace(offer.step, spec=replace(offer.step.spec, imputations=spec.imputations))
    )


def _no_checks(model: PooledModel) -> Sequence[Callable[[], Check]]:
    raise UserError(
        "An imputed model has no residuals of its own. Check the same model on its complete rows."
    )


@cache
def _pooled(plain: ModelKind) -> PooledKind:
    shared = {field.name: getattr(plain, field.name) for field in fields(ModelKind)}
    return replace(
        PooledKind(**shared, plain=plain),
        model=PooledModel,
        r_call=summary.r_call,
        headline=summary.headline,
        summary=summary.summary_parts,
        notes=summary.notes,
        fit_words=summary.fit_words,
        checks=_no_checks,
    )


def wrapped(kind: ModelKind, spec: ModelSpec) -> ModelKind:
    return _pooled(kind) if spec.imputations else kind
