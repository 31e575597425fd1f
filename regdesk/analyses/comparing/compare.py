"""R's `anova` of several models, with the tables of a hierarchical regression."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.held_out import FOLDS, HeldOut
from regdesk.analyses.comparing import likelihood_comparison
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.comparison_tables import (
    anova_parts,
    change_parts,
    criteria_parts,
)
from regdesk.analyses.comparing.comparison_words import criteria_words, step_words
from regdesk.analyses.comparing.group_comparison import group_parts
from regdesk.analyses.comparing.nesting import is_nested
from regdesk.analyses.comparing.obstacles import obstacle
from regdesk.analyses.comparing.pooled_comparison import compare_pooled
from regdesk.analyses.comparing.side_by_side import FitSummary, fit_parts, side_by_side
from regdesk.analyses.comparing.steps_table import models_table, steps_table
from regdesk.analyses.options import ModelChoices
from regdesk.analyses.randomness import FixedSeed
from regdesk.data.table import Table
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import error_notes
from regdesk.results.advice import advice
from regdesk.results.error_labels import with_error_captions
from regdesk.results.plots import Link
from regdesk.results.result import Note, Offer, Part, RCall, Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_PAIRS_OFFERED = 4


def compute(table: Table, models: Sequence[HasSubmodels], folds: int, seed: int) -> Result:
    models = list(dict.fromkeys(models))
    if not models:
        raise UserError("Choose the models to compare. One alone is compared with the intercept-only model.")
    if len(models) == 1 and not models[0].schema.terms:
        raise UserError(f"{models[0].name} has no predictors. Choose another model to compare it with.")
    if reason := obstacle(models, all(isinstance(model, LinearModel) for model in models)):
        parts = [*_described(models), reason]
    else:
        parts = list(_compared(Comparison.of(models), folds, seed))
    notes = dict.fromkeys(note for model in models for note in error_notes(model))
    names = listed([model.name for model in models])
    title = f"Comparison of {names}" if len(models) > 1 else f"{names} against the intercept-only model"
    return Result(title, [*with_error_captions(parts, [model.spec for model in models]), *notes])


def _described(models: Sequence[HasSubmodels]) -> list[Part]:
    fits = [FitSummary.of(model, model.name, model) for model in models]
    return [models_table(models), *fit_parts(fits, "model"), *side_by_side(fits, "model")]


def _compared(comparison: Comparison, folds: int, seed: int) -> Iterator[Part]:
    if refits := comparison.refit_code():
        yield RCall(refits)
    yield steps_table(comparison)
    errors = HeldOut.of(comparison.models, folds, seed)
    of_squares = all(isinstance(model, LinearModel) for model in comparison.models)
    method = _by_groups if comparison.has_groups else _by_squares if of_squares else _by_likelihoods
    yield from method(comparison, errors)
    fits = zip(comparison.models, comparison.in_r, strict=True)
    yield from side_by_side([FitSummary.of(model, model.name, in_r) for model, in_r in fits], "model")


def _by_squares(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    if comparison.steps:
        yield from anova_parts(comparison)
    yield from comparison.notes()
    yield from comparison.r_squared_notes()
    if comparison.steps:
        yield from change_parts(comparison)
        yield from step_words(comparison)
    else:
        yield from _not_nested(
            comparison, ("F test." + advice(" Compare them by AIC, BIC, adjusted R² and prediction error."))
        )
    yield from criteria_parts(comparison, errors)
    yield from errors.notes("criteria")
    yield from criteria_words(comparison, errors)


def _by_likelihoods(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    if comparison.steps:
        yield from likelihood_comparison.step_parts(comparison)
    yield from comparison.notes()
    if comparison.steps:
        yield from likelihood_comparison.step_words(comparison)
    else:
        ranked = likelihood_comparison.has_criteria(comparison.models[0])
        yield from _not_nested(
            comparison, ("test." + advice(f" Compare them by {'AIC, BIC and ' * ranked}prediction error."))
        )
    yield from likelihood_comparison.criteria_parts(comparison, errors)


def _by_groups(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    yield from group_parts(comparison, errors)
    if not comparison.steps:
        yield from _not_nested(
            comparison, ("test." + advice(" Compare them by AIC, BIC and prediction error."))
        )


def _not_nested(comparison: Comparison, lacking: str) -> Iterator[Part]:
    pairs = list(combinations(comparison.models, 2))
    cause = (
        "neither is a special case of the other"
        if len(pairs) == 1
        else "not each is a special case of the next"
    )
    yield Note(f"The models are not nested ({cause}), so there is no {lacking}")
    for small, large in islice((pair for pair in pairs if is_nested(*pair)), _MOST_PAIRS_OFFERED):
        link = Link("compare", {"models": [small.spec.id, large.spec.id]})
        yield Offer(f"Test {small.name} against {large.name}", link)


ANALYSIS = Analysis(
    "compare",
    "Compare models",
    "Does a larger model fit better than chance would make it? Choose two or more models, or one alone to "
    "compare it with the intercept-only model.",
    "Analyse/Compare models",
    300,
    (ModelChoices("models", "Models"), FOLDS, FixedSeed()),
    compute,
    pooled=compare_pooled,
    needs=HasSubmodels,
    counterpart="compare-curves",
)
