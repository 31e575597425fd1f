"""Where a formula has groups, its kind becomes the mixed model for the same outcome."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any

from regdesk.data.table import Table
from regdesk.formula.bars import has_groups, with_random_terms
from regdesk.formula.frame import Frame
from regdesk.formula.spec import CLASSICAL, LINEAR, ModelSpec
from regdesk.models.mixed.checks import caveat, checks
from regdesk.models.mixed.generalised import GeneralisedMixedModel, fit_generalised_mixed
from regdesk.models.mixed.linear import LinearMixedModel, fit_linear_mixed
from regdesk.models.mixed.model import MixedKind
from regdesk.models.mixed.summary import glmer_call, lmer_call, summary_parts
from regdesk.models.mixed.words import fit_notes, fit_words, headline
from regdesk.models.model import Model, ModelKind
from regdesk.results.result import ChangeModel, Offer, Refusal
from regdesk.support.phrases import with_article

_Fit = Callable[[ModelKind, ModelSpec, Table, Frame], Model]
_GENERALISED = ("binomial", "poisson")


def wrapped(kind: ModelKind, spec: ModelSpec) -> ModelKind:
    return _mixed(kind) if has_groups(spec.formula) else kind


@cache
def _mixed(plain: ModelKind) -> ModelKind:
    if plain.name not in (LINEAR, *_GENERALISED):
        return replace(plain, fit=_refuse_kind)
    is_linear = plain.name == LINEAR
    shared: dict[str, Any] = {field.name: getattr(plain, field.name) for field in fields(ModelKind)}
    settings = ("event",) * ("event" in plain.settings)
    own: dict[str, Any] = {
        "title": f"{plain.title_with(None)} mixed",
        "model": LinearMixedModel if is_linear else GeneralisedMixedModel,
        "settings": (*settings, "ml" if is_linear else "laplace"),
        "links": plain.links[:1],
        "fit": partial(_checked, fit_linear_mixed if is_linear else fit_generalised_mixed),
        "r_call": lmer_call if is_linear else glmer_call,
        "headline": headline,
        "summary": summary_parts,
        "notes": fit_notes,
        "fit_words": fit_words,
        "checks": checks,
        "caveat": caveat,
    }
    # Without Firth's method among its settings, it does not offer that for separation.
    return MixedKind(**shared | own, plain=replace(plain, settings=settings))


def _refuse_kind(kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> Model:
    if spec.curve:
        alone = replace(spec, formula=with_random_terms(spec.formula, []))
        raise Refusal(
            "Groups can have levels of their own in a linear, logistic or Poisson model, but not in a curve. "
            "To give each group its own curve, make its variable a categorical predictor.",
            [Offer("Leave out the groups", ChangeModel(alone))],
        )
    first, *others = frame.design.schema.formula.random
    offers = []
    if len(first.names) == 1 and all(term.groups == first.groups for term in others):
        clustered = replace(spec, formula=with_random_terms(spec.formula, []), cluster=first.names[0])
        offers.append(
            Offer(f"Cluster the standard errors by {first.names[0]} instead", ChangeModel(clustered))
        )
    raise Refusal(
        f"Groups can have levels of their own in a linear, logistic or Poisson model, but not in "
        f"{with_article(kind.title)} one. Clustered standard errors also allow for the groups.",
        offers,
    )


def _checked(fit: _Fit, kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> Model:
    unusable = {
        "robust or clustered standard errors": spec.cluster or spec.se != CLASSICAL,
        "Firth's method": spec.firth,
        f"the {spec.link} link": spec.link and spec.link not in kind.links,
    }
    for name, is_asked in unusable.items():
        if is_asked:
            usual = replace(spec, cluster=None, se=CLASSICAL, firth=False, link=None)
            raise Refusal(
                f"A mixed model cannot use {name}.", [Offer("Fit it without that", ChangeModel(usual))]
            )
    return fit(kind, spec, table, frame)
