"""A comparison of models, in words."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.choosing.held_out import HeldOut
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.nesting import ModelStep, added_terms, only_adds_columns
from regdesk.results.result import Note, Part, Reading
from regdesk.results.wording import (
    Piece,
    apa_p,
    apa_r_squared,
    apa_test,
    number,
    percent,
    sentence,
    times_larger,
)
from regdesk.support.phrases import listed

_CLOSE_AIC = 2


def step_words(comparison: Comparison) -> Iterator[Part]:
    steps = [step for step in (comparison.first_step, *comparison.steps) if step]
    for step in steps:
        if not step.df:
            yield Note(f"{step.small.name} and {step.large.name} are the same model, so there is no F.")
        elif step.large.is_robust and step.large.df and math.isnan(step.test.statistic):
            yield Note(
                f"The robust test of {step.large.name} is undefined: part of it rests on a single row or "
                "cluster, or it has too few clusters for so many coefficients."
            )
    tested = [step for step in steps if math.isfinite(step.test.statistic) and not step.large.is_perfect]
    if any(step.large.is_robust for step in tested):
        yield Note("Each F is a Wald test that uses the standard errors of the larger model.")
    elif len(comparison.steps) > 1:
        yield Note(
            f"The first table divides every F by the error of the largest model, {comparison.names[-1]}, "
            "as R does. F.change divides by the error of each step's own model, as SPSS does.",
            about=("anova",),
        )
    yield from (Reading(_step_reading(comparison, step)) for step in tested)
    if tested:
        pieces = [piece for step in tested for piece in (" ", *_step_sentence(comparison, step))]
        yield sentence(*pieces[1:])


def _first_terms(step: ModelStep) -> str:
    """The predictors, where the step is from none at all. Otherwise empty."""
    small, large = step.small, step.large
    is_plain = not (step.is_at_boundary or step.changes_groups) and only_adds_columns(small, large)
    is_first = is_plain and not small.schema.terms and small.schema.intercept == large.schema.intercept
    return listed([term.label for term in large.schema.terms]) if is_first else ""


def change_words(step: ModelStep) -> str:
    """The subject of a sentence."""
    small, large = step.small, step.large
    if terms := _first_terms(step):
        return f"Predicting from {terms}"
    if step.is_at_boundary or step.changes_groups or not only_adds_columns(small, large):
        return f"Going from {small.name} to {large.name}"
    intercept = ["the intercept"] if large.schema.intercept > small.schema.intercept else []
    return f"Adding {listed(intercept + [term.label for term in added_terms(small, large)])}"


def _shares(comparison: Comparison, step: ModelStep) -> tuple[float, float]:
    """R² before and after."""
    before, after = 1 - comparison.share_of_total(np.array([step.small.deviance, step.large.deviance]))
    return float(before), float(after)


def verdict(step: ModelStep) -> str:
    p_value = "".join(apa_p(step.test.p_value))
    if step.test.p_value < 1 - step.large.spec.level:
        return f"The gain is more than chance would usually give ({p_value})."
    return f"The data are compatible with no real gain ({p_value}), which does not show that there is none."


def step_claim(step: ModelStep) -> str:
    """Opens a sentence for a paper."""
    significant = step.test.p_value < 1 - step.large.spec.level
    if terms := _first_terms(step):
        verdict = "significant" if significant else "not significant"
        return f"The regression of {step.large.outcome_label} on {terms} was {verdict}, "
    verb = "significantly improved" if significant else "did not significantly improve"
    what = "the fit to" if step.is_at_boundary or step.changes_groups else "the prediction of"
    return f"{change_words(step)} {verb} {what} {step.large.outcome_label}, "


def _step_reading(comparison: Comparison, step: ModelStep) -> str:
    before, after = _shares(comparison, step)
    return (
        f"{step.large.name}: {change_words(step)} takes R² from {percent(before)} to {percent(after)} of the "
        f"variation in {step.large.outcome_label}. {verdict(step)} Without that step the squared error is "
        f"{times_larger(step.error_increase)}."
    )


def _step_sentence(comparison: Comparison, step: ModelStep) -> list[Piece]:
    before, after = _shares(comparison, step)
    change: list[Piece] = ["Δ", apa_r_squared(after - before, 3), ", "] if before else []
    robust = "robust " if step.large.is_robust else ""
    return [step_claim(step), apa_r_squared(after, 3), ", ", *change, robust, apa_test(step.test), "."]


def criteria_words(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    models = comparison.models
    if any(model.is_perfect for model in models):
        return
    best, second = sorted(models, key=lambda model: model.aic)[:2]
    gap = second.aic - best.aic
    close = ", which is too little to choose between them" if gap < _CLOSE_AIC else ""
    text = (
        f"AIC and BIC weigh fit against size, and lower is better. AIC favours {best.name} by {gap:,.1f} "
        f"over {second.name}{close}; BIC favours {min(models, key=lambda model: model.bic).name}."
    )
    # Models that differ only in their groups' terms may predict a new group alike.
    if np.isfinite(errors.one_out).all() and not (
        errors.grouping and np.allclose(errors.one_out, errors.one_out[0])
    ):
        closest = comparison.names[int(np.argmin(errors.one_out))]
        size = f": typically by {number(min(errors.one_out))}, in the units of {best.outcome_label}"
        text += (
            f" Predicting each {errors.unit} from all the others, {closest} errs "
            f"least{size * (not best.outcome_coding)}."
        )
    yield Reading(text)
    if not comparison.steps:
        scores = [f"{model.name} (AIC = {model.aic:.2f}, BIC = {model.bic:.2f})" for model in models]
        yield sentence(f"Of the models {listed(scores, len(scores))}, {best.name} had the lowest AIC.")
