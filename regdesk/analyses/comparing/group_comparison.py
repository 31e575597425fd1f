"""The comparison of models of which some have groups."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.analyses.choosing.held_out import HeldOut
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.comparison_tables import models_heading, models_list_code
from regdesk.analyses.comparing.comparison_words import change_words, criteria_words, step_claim, verdict
from regdesk.analyses.comparing.group_steps import GroupStep
from regdesk.models.significance import own_df_fields, own_df_text, statistic_fields
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, ResultTable, Role
from regdesk.results.wording import Piece, apa_test, sentence
from regdesk.support.phrases import counted, listed


def group_parts(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    likely, steps = comparison.likelihoods, [step for step in comparison.steps if isinstance(step, GroupStep)]
    refitted = [model for model, own in zip(likely, comparison.models, strict=True) if model is not own]
    method = ", REML = FALSE" if any(model.spec.ml for model in refitted) else ", nAGQ = 1"
    arguments = "models" + method * bool(refitted) + ", nested = FALSE" * (not comparison.steps)
    yield RCall(f"{models_list_code(comparison)}\nlikelihood_table({arguments})")
    yield models_heading("Likelihoods of the models", comparison.models)
    fields = [
        Field("model", "", comparison.names, Role.LABEL),
        Field(
            "npar", heads.head("npar", "Parameters"), [model.parameter_count for model in likely], Role.COUNT
        ),
        Field("AIC", "AIC", [model.aic for model in likely]),
        Field("BIC", "BIC", [model.bic for model in likely]),
        Field("logLik", heads.head("logLik", "Log-likelihood"), [model.log_likelihood for model in likely]),
    ]
    if comparison.steps:
        tests = (
            step.ratio_test
            if isinstance(step, GroupStep)
            else _plain_ratio(step.small.log_likelihood, step.large.log_likelihood, step.df)
            for step in comparison.steps
        )
        fields += statistic_fields([None, *tests])
    title = "Likelihood-ratio tests" if comparison.steps else "Likelihoods"
    yield ResultTable("likelihoods", title, tuple(fields), Layout.ANOVA)
    if refitted:
        names = listed([model.name for model in refitted])
        yield Note(
            f"The likelihoods of {names} come from fitting again by maximum likelihood, since REML's cannot "
            "be compared between predictors. The coefficients are still those of the summary."
            if refitted[0].spec.ml
            else f"The likelihoods of {names} come from fitting again by Laplace's approximation, "
            "so that the method does not pass for a difference between the models."
        )
    yield from _f_parts(comparison, [step for step in steps if step.has_f])
    yield from comparison.notes()
    yield from dict.fromkeys(Note(text) for step in steps if (text := _remark(step)))
    yield from _words(comparison)
    yield RCall(errors.code("models"))
    labels = Field("model", "", comparison.names, Role.LABEL)
    yield ResultTable("criteria", "Prediction error", (labels, *errors.fields), digits=4)
    yield from errors.notes("criteria")
    yield from criteria_words(replace(comparison, models=likely), errors)


def _plain_ratio(smaller: float, larger: float, df: int) -> HypothesisTest:
    return HypothesisTest(max(2 * (larger - smaller), 0.0) if df else math.nan, df)


def _f_parts(comparison: Comparison, steps: Sequence[GroupStep]) -> Iterator[Part]:
    if not steps:
        return
    places = [comparison.models.index(step.large) + 1 for step in steps]
    fields = (
        Field("model", "", [step.large.name for step in steps], Role.LABEL),
        *own_df_fields([step.test for step in steps]),
    )
    yield RCall(f"added_term_tests(models, c({', '.join(map(str, places))}))")
    yield ResultTable(
        "anova", f"F tests of the added terms, {own_df_text(steps[0].large)}", fields, Layout.ANOVA
    )
    yield Note(
        "For added predictors, F is the better test: with few groups the likelihood ratio's p-value is too "
        "small."
    )


def _remark(step: GroupStep) -> str:
    small, large = step.small.name, step.large.name
    if not step.df:
        return f"{small} and {large} are the same model, so there is no test."
    if step.is_at_boundary:
        return (
            f"{small} is {large} with a variance at zero, the end of its range. So the p-value is the mean "
            f"of those on {step.df} and {step.df - 1} df."
        )
    if step.added_variances:
        return f"{large} adds several variances at once, so its p-value errs on the large side."
    if not (step.changes_groups or step.only_adds_terms) and step.large.covariance.has_own_df:
        return (
            f"{large} has no F test, as its formula does not just add terms to that of {small}. With few "
            "groups its p-value is too small."
        )
    return ""


def _words(comparison: Comparison) -> Iterator[Part]:
    pieces: list[Piece] = []
    for step in comparison.steps:
        if not math.isfinite(step.test.statistic):
            continue
        added = step.large.rank - step.small.rank
        gain = f"costs {counted(added, 'more coefficient')}"
        if isinstance(step, GroupStep) and step.changes_groups:
            gain = (
                "lets the groups differ in more ways"
                if step.added_variances
                else "lets the groups' effects correlate"
            )
            gain += f", and costs {counted(added, 'more coefficient')}" * bool(added)
        yield Reading(f"{step.large.name}: {change_words(step)} {gain}. {verdict(step)}")
        pieces += [" ", step_claim(step) + "boundary " * step.is_at_boundary, apa_test(step.test), "."]
    if pieces:
        yield sentence(*pieces[1:])
