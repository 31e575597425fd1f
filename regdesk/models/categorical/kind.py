"""Ordinal and multinomial logistic regression, as kinds of model."""

from dataclasses import replace

from regdesk.models.categorical.checks import checks
from regdesk.models.categorical.model import MultinomialModel, OrdinalModel
from regdesk.models.categorical.outcome import code_outcome, suits_multinomial, suits_ordinal
from regdesk.models.categorical.summary import r_call, summary_parts
from regdesk.models.categorical.words import fit_notes, headline
from regdesk.models.effect_words import effect_readings
from regdesk.models.likelihood_words import fit_words
from regdesk.models.model import ModelKind

ORDINAL = ModelKind(
    name="ordinal",
    title="ordinal logistic",
    model=OrdinalModel,
    suits=suits_ordinal,
    settings=(),
    code_outcome=code_outcome,
    fit=OrdinalModel.of,
    r_call=r_call,
    headline=headline,
    summary=summary_parts,
    notes=fit_notes,
    fit_words=fit_words,
    effect_words=effect_readings,
    checks=checks,
)
MULTINOMIAL = replace(
    ORDINAL,
    name="multinomial",
    title="multinomial logistic",
    model=MultinomialModel,
    suits=suits_multinomial,
    settings=("event",),
    fit=MultinomialModel.of,
)
KINDS = (ORDINAL, MULTINOMIAL)
