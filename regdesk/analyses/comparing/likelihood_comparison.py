"""The comparison of models that are not all linear: by their likelihoods, with no R²."""

import math
from collections.abc import Iterator
from dataclasses import replace

from regdesk.analyses.choosing.held_out import HeldOut
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.comparison_tables import models_heading, models_list_code
from regdesk.analyses.comparing.comparison_words import change_words, criteria_words, step_claim, verdict
from regdesk.analyses.comparing.nesting import ModelStep
from regdesk.analyses.comparing.side_by_side import measure_fields, pseudo_measures, pseudo_name
from regdesk.formula.deparse import r_name
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.r_code import model_name
from regdesk.models.significance import method_arguments, method_name, statistic_fields
from regdesk.results import heads
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, ResultTable, Role
from regdesk.results.wording import Piece, apa_test, bounded, sentence
from regdesk.support.phrases import counted


def step_parts(comparison: Comparison) -> Iterator[Part]:
    """The test of each model against the one before it."""
    steps, models = comparison.steps, comparison.models
    names = ", ".join(map(model_name, comparison.in_r))
    labels = Field("model", "", range(1, len(models) + 1), Role.LABEL, comparison.names)
    if not all(step.is_plain and step.df for step in steps):
        yield from _each_by_its_own_test(comparison)
    elif math.isfinite(models[-1].test_df):
        tests = [step.f_test(models[-1]) for step in steps]
        statistic, df, p_value = statistic_fields([None, *tests])
        fields = [
            Field("df.residual", heads.RESID_DF, [model.df for model in models], Role.COUNT),
            Field("residual.deviance", heads.RESID_DEV, [model.deviance for model in models]),
            df,
            Field("deviance", "Deviance", [math.nan, *(test.gain for test in tests)]),
        ]
        yield RCall(f'anova({names}, test = "F")')
        yield models_heading("Analysis of Deviance Table", models)
        yield ResultTable(
            "anova", "Analysis of deviance", (labels, *fields, statistic, p_value), Layout.ANOVA
        )
    else:
        statistic, df, p_value = statistic_fields([None, *(step.test for step in steps)])
        fields = [
            Field(
                "npar",
                heads.head("#Df", "Parameters"),
                [model.parameter_count for model in models],
                Role.COUNT,
            ),
            Field(
                "logLik", heads.head("LogLik", "Log-likelihood"), [model.log_likelihood for model in models]
            ),
        ]
        yield RCall(f"lmtest::lrtest({names})")
        yield models_heading("Likelihood ratio test", models)
        yield ResultTable(
            "anova", "Likelihood-ratio tests", (labels, *fields, df, statistic, p_value), Layout.ANOVA
        )


def _each_by_its_own_test(comparison: Comparison) -> Iterator[Part]:
    lines = [
        (step, small, large)
        for step, small, large in zip(comparison.steps, comparison.in_r, comparison.in_r[1:], strict=False)
        if math.isfinite(step.test.statistic)
    ]
    if not lines:
        return
    tests = [step.test for step, _, _ in lines]
    statistic, df, p_value = statistic_fields(tests)
    # F and χ² may stand in one column, since each step has its own model's errors.
    published = statistic.heading if len({test.is_f for test in tests}) == 1 else heads.head("", "*F* or χ²")
    assert isinstance(published, heads.Head)
    fields = (
        Field("model", "", [step.large.name for step, _, _ in lines], Role.LABEL),
        Field("method", None, [_method(step) for step, _, _ in lines], Role.TEXT),
        replace(statistic, heading=replace(published, printed="Statistic")),
        df,
        replace(p_value, heading=heads.P),
    )
    codes = [f"{r_name(step.large.name)} = {_step_code(small, large)}" for step, small, large in lines]
    yield RCall(wrapped_call("rbind", codes))
    methods = " and ".join(dict.fromkeys(_method(step) for step, _, _ in lines))
    yield ResultTable("anova", f"Each model against the one before: {methods} tests", fields, digits=4)


def _step_code(small: HasSubmodels, large: HasSubmodels) -> str:
    return f"step_test({', '.join([model_name(small), model_name(large), *method_arguments(large)])})"


def _method(step: ModelStep) -> str:
    return "boundary likelihood-ratio" if step.is_at_boundary else method_name(step.large)


def step_words(comparison: Comparison) -> Iterator[Part]:
    # Where the Poisson model is in question, its own test against no predictors may be far too hopeful.
    first = None if any(step.is_at_boundary for step in comparison.steps) else comparison.first_step
    steps = [step for step in (first, *comparison.steps) if step and not step.large.is_perfect]
    yield from dict.fromkeys(Note(text) for step in steps if (text := _remark(step)))
    if len(comparison.steps) > 1 and all(step.is_plain and step.df and step.test.is_f for step in steps):
        yield Note(
            f"The table divides every F by the dispersion of the largest model, {comparison.names[-1]}, as R "
            "does. The words below use that of each step's own model.",
            about=("anova",),
        )
    pieces: list[Piece] = []
    for step in steps:
        if math.isfinite(step.test.statistic):
            yield Reading(f"{step.large.name}: {change_words(step)} {_gain(step)}. {verdict(step)}")
            method = "" if step.is_plain else f"{_method(step)} "
            pieces += [" ", step_claim(step) + method, apa_test(step.test), "."]
    if pieces:
        yield sentence(*pieces[1:])


def _gain(step: ModelStep) -> str:
    small, large = step.small, step.large
    if step.is_at_boundary:
        return "lets the counts vary more than a Poisson model allows" + ", and adds terms" * (step.df > 1)
    for name, after in large.pseudo_r_squared.items():
        before = small.pseudo_r_squared.get(name, 0.0 if small.schema.intercept else math.nan)
        if not math.isnan(before):
            return f"takes {pseudo_name(name)} pseudo-R² from {bounded(before, 3)} to {bounded(after, 3)}"
    return f"costs {counted(step.df, 'more coefficient')}"


def _remark(step: ModelStep) -> str:
    small, large = step.small, step.large
    if not step.df:
        return f"{small.name} and {large.name} are the same model, so there is no test."
    if step.is_at_boundary:
        if math.isnan(step.test.statistic):
            return f"{small.name} is not tested against {large.name}: that test cannot use robust errors."
        return (
            f"{small.name} lies at the edge of what {large.name} allows, with θ infinite. So the p-value is "
            f"the mean of those on {step.df} and {step.df - 1} df{': half the usual one' * (step.df == 1)}."
        )
    if math.isnan(step.test.statistic):
        return (
            f"There is no {_method(step)} test of {large.name}. It needs a formula that only adds terms to "
            f"that of {small.name}{', and more clusters than added coefficients' * bool(large.spec.cluster)}."
        )
    if large.is_robust:
        return "A Wald test uses the standard errors of the larger model."
    return (
        "Each test holds the added terms at zero in the larger model's penalised likelihood."
        * large.spec.firth
    )


def has_criteria(model: HasSubmodels) -> bool:
    return not (model.spec.firth or math.isnan(model.log_likelihood))


def criteria_parts(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    models, names = comparison.models, [model_name(model) for model in comparison.in_r]
    # Each kind has a null model of its own to be measured against.
    alike = len({model.kind for model in models}) == 1
    shares = measure_fields([pseudo_measures(model) for model in models]) if alike else []
    ranked = all(map(has_criteria, models))
    lines = [
        models_list_code(comparison),
        *["pseudo_fit_of_each(models)"] * bool(shares),
        *[f"AIC({', '.join(names)}); BIC({', '.join(names)})"] * ranked,
        errors.code("models"),
    ]
    criteria = [
        Field("AIC", "AIC", [model.aic for model in models]),
        Field("BIC", "BIC", [model.bic for model in models]),
    ]
    labels = Field("model", "", comparison.names, Role.LABEL)
    sizes = Field("nobs", None, [model.n for model in models], Role.COUNT)
    yield RCall("\n".join(lines))
    fields = (labels, sizes, *shares, *criteria * ranked, *errors.fields)
    yield ResultTable("criteria", "Fit and prediction error", fields, digits=4)
    yield from errors.notes("criteria")
    if shares:
        yield Note(
            "A pseudo-R² is no share of variance, and cannot be set beside a linear model's R²."
            + " Each model's is at its own θ, so it can fall as terms are added."
            * bool(models[0].extends_kind),
            about=("criteria",),
        )
    if not ranked:
        cause = (
            "Firth's penalty differs from model to model"
            if models[0].spec.firth
            else "A quasi model has no likelihood"
        )
        yield Note(f"{cause}, so there is no AIC or BIC.", about=("criteria",))
        return
    if any(model.spec.cluster for model in models):
        yield Note(
            "AIC and BIC take the rows to be independent, so with clusters they favour larger models.",
            about=("criteria",),
        )
    yield from criteria_words(comparison, errors)
