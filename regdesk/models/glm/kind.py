"""The families of generalised linear model, each as a kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.data.column import Column, Kind, number_text, present_levels
from regdesk.engine.arrays import Floats
from regdesk.engine.glm.families import Binomial, Family, Gamma, Poisson
from regdesk.engine.glm.links import ChanceLink, Link
from regdesk.engine.shape import skewness_and_kurtosis
from regdesk.models.effect_words import effect_readings
from regdesk.models.glm.binomial import BinomialModel
from regdesk.models.glm.checks import checks
from regdesk.models.glm.model import GlmKind, GlmModel, fit_generalised
from regdesk.models.glm.outcomes import (
    amounts_frame,
    binomial_frame,
    binomial_outcome,
    counts_frame,
    numbers_outcome,
)
from regdesk.models.glm.summary import fit_notes, glm_call, headline, summary_parts
from regdesk.models.likelihood_words import fit_words
from regdesk.models.model import Suitability

_SAMPLE_ROWS = 5000
_SKEWED, _SOMEWHAT_SKEWED = 1.0, 0.3
_LARGEST_USUAL_COUNT = 1000


def _values(outcome: Column) -> Floats:
    """Those of a numeric outcome, without the gaps. None at all for any other."""
    if outcome.used_as is not Kind.NUMERIC:
        return np.zeros(0)
    return outcome.data[~outcome.missing()] if outcome.missing_count else outcome.data


def _skewness(values: Floats) -> float:
    return float(skewness_and_kurtosis(values[:: 1 + len(values) // _SAMPLE_ROWS])[0])


def _is_long_tailed(values: Floats) -> bool:
    return bool(values.max() > 5 * values.min()) and _skewness(values) > _SKEWED


def _suits_binomial(outcome: Column) -> Suitability:
    if outcome.is_text:
        count = len(present_levels(outcome))
        if count < 2 or (outcome.kind is Kind.IDENTIFIER and count > 2):
            return Suitability.IMPOSSIBLE
        return Suitability.PROPOSED if count == 2 else Suitability.POSSIBLE
    if not len(values := _values(outcome)) or (low := values.min()) == (high := values.max()):
        return Suitability.IMPOSSIBLE
    if low.is_integer() and high.is_integer() and ((values == low) | (values == high)).all():
        return Suitability.PROPOSED
    return Suitability.POSSIBLE if low >= 0 and high <= 1 else Suitability.IMPOSSIBLE


def _events(outcome: Column) -> Sequence[str]:
    """The last first. Numbers have none unless they are two."""
    if outcome.is_text:
        return present_levels(outcome)[::-1]
    if _suits_binomial(outcome) is not Suitability.PROPOSED:
        return ()
    return number_text(_values(outcome).max()), number_text(_values(outcome).min())


def _suits_counts(outcome: Column) -> Suitability:
    values = _values(outcome)
    if not len(values) or values.min() < 0 or (values != np.round(values)).any():
        return Suitability.IMPOSSIBLE
    if outcome.kind is not Kind.NUMERIC or outcome.value_labels or values.max() < 2:
        return Suitability.POSSIBLE
    if values.min() == 0:
        looks_counted = _skewness(values) > _SOMEWHAT_SKEWED
    else:
        looks_counted = values.max() < _LARGEST_USUAL_COUNT and _is_long_tailed(values)
    return Suitability.OFFERED if looks_counted else Suitability.POSSIBLE


def _suits_quasi_counts(outcome: Column) -> Suitability:
    return (
        Suitability.POSSIBLE
        if len(values := _values(outcome)) and values.min() >= 0
        else Suitability.IMPOSSIBLE
    )


def _suits_amounts(outcome: Column) -> Suitability:
    if not len(values := _values(outcome)) or values.min() <= 0:
        return Suitability.IMPOSSIBLE
    is_offered = (
        _is_long_tailed(values) and not outcome.as_scores and _suits_counts(outcome) < Suitability.OFFERED
    )
    return Suitability.OFFERED if is_offered else Suitability.POSSIBLE


def _at_most_possible(suits: Callable[[Column], Suitability]) -> Callable[[Column], Suitability]:
    """For a kind that is reached from its plainer relative."""
    return lambda outcome: min(suits(outcome), Suitability.POSSIBLE)


def _binomial(link: Link) -> Family:
    assert isinstance(link, ChanceLink)
    return Binomial(link)


POISSON = GlmKind(
    name="poisson",
    title="Poisson",
    model=GlmModel,
    suits=_suits_counts,
    settings=("firth",),
    code_outcome=numbers_outcome,
    fit=fit_generalised,
    r_call=glm_call,
    headline=headline,
    summary=summary_parts,
    notes=fit_notes,
    fit_words=fit_words,
    checks=checks,
    effect_words=effect_readings,
    made_for="a count",
    takes_exposure=True,
    links=("log",),
    family=lambda _: Poisson(),
    r_family="poisson",
    checked=partial(counts_frame, whole=True),
)
QUASI_POISSON = replace(
    POISSON,
    name="quasipoisson",
    title="quasi-Poisson",
    made_for="a count or rate, with any spread",
    suits=_suits_quasi_counts,
    settings=(),
    r_family="quasipoisson",
    checked=partial(counts_frame, whole=False),
    is_quasi=True,
)
NEGATIVE_BINOMIAL = replace(
    POISSON,
    name="negative-binomial",
    title="negative binomial",
    made_for="a count that varies widely",
    suits=_at_most_possible(_suits_counts),
    settings=(),
    r_family="Negative Binomial",
    has_theta=True,
)
BINOMIAL = replace(
    POISSON,
    name="binomial",
    title="binomial",
    model=BinomialModel,
    made_for="yes or no, or successes out of trials",
    explains="the chance that {outcome} is",
    events=_events,
    trials=Suitability.PROPOSED,
    takes_exposure=False,
    suits=_suits_binomial,
    settings=("link", "event", "firth"),
    code_outcome=binomial_outcome,
    links=("logit", "probit", "cloglog"),
    family=_binomial,
    r_family="binomial",
    checked=partial(binomial_frame, whole=True),
)
QUASI_BINOMIAL = replace(
    BINOMIAL,
    name="quasibinomial",
    title="quasi-binomial",
    made_for="a proportion, with any spread",
    trials=Suitability.POSSIBLE,
    suits=_at_most_possible(_suits_binomial),
    settings=("link", "event"),
    r_family="quasibinomial",
    checked=partial(binomial_frame, whole=False),
    is_quasi=True,
)
GAMMA = replace(
    POISSON,
    name="gamma",
    title="gamma",
    made_for="a skewed amount above zero",
    takes_exposure=False,
    suits=_suits_amounts,
    settings=("link",),
    links=("log", "inverse"),
    family=Gamma,
    r_family="Gamma",
    checked=amounts_frame,
)
KINDS = (BINOMIAL, QUASI_BINOMIAL, POISSON, QUASI_POISSON, NEGATIVE_BINOMIAL, GAMMA)
