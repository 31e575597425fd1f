"""How a mixed model fits, and what to beware of, in words."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.models.mixed.dispersion import glaring_dispersion, row_effect_offers
from regdesk.models.mixed.generalised import GeneralisedMixedModel
from regdesk.models.mixed.model import MixedModel
from regdesk.models.mixed.slopes import glaring_slope
from regdesk.models.random_words import layout_text, share_reading, spread_readings
from regdesk.results.facts import Topic
from regdesk.results.plots import Link
from regdesk.results.result import Offer, Words
from regdesk.results.wording import apa_r_squared, bounded, sentence
from regdesk.support.phrases import listed


def headline(model: MixedModel) -> str:
    return (
        f"marginal R² {bounded(model.marginal_r_squared, 3)}"
        if model.model_df
        else f"ICC {bounded(model.icc, 3)}"
    )


def fit_notes(model: MixedModel) -> Iterator[str]:
    yield layout_text(model.groupings)


def fit_words(model: MixedModel) -> Iterator[Words]:
    if model.error_caveat and (slope := glaring_slope(model)):
        yield slope.offer
    if isinstance(model, GeneralisedMixedModel) and glaring_dispersion(model):
        yield from row_effect_offers(model)
    yield from spread_readings(model)
    yield share_reading(model)
    groups = listed([f"{grouping.title} ({grouping.count:,} groups)" for grouping in model.groupings])
    fitting = sentence(
        f"A {model.kind.title} model of {model.outcome_label} was fitted by {model.method} to {model.n:,} "
        f"observations, grouped by {groups}; marginal ",
        apa_r_squared(model.marginal_r_squared),
        ", conditional ",
        apa_r_squared(model.conditional_r_squared),
        f", ICC = {bounded(model.icc)}.",
    )
    yield replace(fitting, fact=Topic.FITTING.of(model.spec))
    factors = (model.schema.variables[index] for index in model.schema.predictors)
    if any(variable.levels for variable in factors):
        yield Offer("Compare the categories' means", Link("means", {"model": model.spec.id}))
    label = f"Test how much one {model.groupings[-1].title} differs from another"
    yield Offer(label, Link("variances", {"model": model.spec.id}))
    if model.schema.terms:
        yield Offer("Plot each group's line", Link("group-lines", {"model": model.spec.id}))
    yield Offer("Plot the groups in order", Link("caterpillar", {"model": model.spec.id}))
