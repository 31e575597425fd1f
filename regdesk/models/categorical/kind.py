"""Ordinal and multinomial logistic regression, as kinds of model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, number_text, present_levels
from regdesk.models.categorical.checks import checks, unequal_odds_caveat
from regdesk.models.categorical.model import MultinomialModel, OrdinalModel
from regdesk.models.categorical.outcome import code_outcome, suits_multinomial, suits_ordinal
from regdesk.models.categorical.summary import r_call, summary_parts
from regdesk.models.categorical.words import fit_notes, headline
from regdesk.models.effect_words import effect_readings
from regdesk.models.likelihood_words import fit_words
from regdesk.models.model import ModelKind


def _categories(outcome: Column) -> Sequence[str]:
    if outcome.is_text:
        return present_levels(outcome)
    return [number_text(value) for value in np.unique(outcome.data[~outcome.missing()])]


ORDINAL = ModelKind(
    name="ordinal",
    title="ordinal logistic",
    made_for="ordered categories",
    explains="the chance of a higher category of {outcome}, in the order {order}",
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
    caveat=unequal_odds_caveat,
)
MULTINOMIAL = replace(
    ORDINAL,
    name="multinomial",
    title="multinomial logistic",
    made_for="categories with no order",
    explains="each category of {outcome}, compared with",
    events=_categories,
    model=MultinomialModel,
    suits=suits_multinomial,
    settings=("event",),
    fit=MultinomialModel.of,
    caveat=None,
)
KINDS = (ORDINAL, MULTINOMIAL)
