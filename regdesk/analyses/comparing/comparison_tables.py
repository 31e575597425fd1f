"""The tables of a comparison, each with the R code that prints it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.analyses.choosing.held_out import HeldOut
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.nesting import only_adds_columns
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_name
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.model import Model
from regdesk.models.r_code import formula_tree, model_name, vcov_code
from regdesk.models.refits import as_refitted
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Layout, Part, RCall, ResultTable, Role, Verbatim


def heading_formula(model: Model, cutoff: float = 60) -> str:
    """As R writes it above an analysis of variance."""
    return deparse(formula_tree(model, write_out=True), cutoff)


def nested_table(
    residual_df: Sequence[float],
    rss: Sequence[float],
    squares: Sequence[float],
    tests: Sequence[HypothesisTest],
    wald: bool,
    names: Sequence[str] = (),
) -> ResultTable:
    """R's table for a series of nested models. `squares` and `tests` begin with the second model."""

    def later(values: Sequence[float]) -> list[float]:
        return [math.nan, *values]

    fields = (
        Field("model", "", range(1, len(rss) + 1), Role.LABEL, names),
        Field("df.residual", heads.RESIDUAL_DF, residual_df, Role.COUNT),
        Field("rss", None if wald else heads.RSS, rss),
        Field("df", heads.DF_CAPITAL, later([test.df1 for test in tests]), Role.COUNT),
        Field("sumsq", None if wald else heads.head("Sum of Sq", "*SS*"), later(squares)),
        Field("statistic", heads.F, later([test.statistic for test in tests]), Role.STATISTIC),
        Field("p.value", heads.PR_F, later([test.p_value for test in tests]), Role.P_VALUE),
    )
    return ResultTable("anova", "Wald test" if wald else "Analysis of Variance Table", fields, Layout.ANOVA)


def anova_parts(comparison: Comparison) -> Iterator[Part]:
    models, steps = comparison.models, comparison.steps
    wald = any(step.large.is_robust for step in steps)
    tests = [step.test if wald else step.f_test(models[-1]) for step in steps]
    squares = [step.squares for step in steps]
    table = nested_table(
        [model.df for model in models], comparison.rss.tolist(), squares, tests, wald, comparison.names
    )
    names = ", ".join(map(model_name, comparison.in_r))
    covariances = {vcov_code(as_refitted(step.large, "m")) for step in steps}
    if not wald:
        yield RCall(f"anova({names})")
    elif len(covariances) == 1 and _suits_waldtest(comparison):
        yield RCall(f"lmtest::waldtest({names},\n  vcov = function(m) {covariances.pop()})")
    else:
        # The same tests are in the table of changes, which has code of its own.
        yield ResultTable(table.name, table.title, table.fields, Layout.HIDDEN)
        return
    yield models_heading(table.title, models)
    yield table


def models_heading(title: str, models: Sequence[HasSubmodels]) -> Verbatim:
    width = len(str(len(models)))
    lines = [f"Model {number:>{width}}: {heading_formula(model)}" for number, model in enumerate(models, 1)]
    key = [f"{model.name}: {heading_formula(model, math.inf)}" for model in models]
    return Verbatim("\n".join([title, "", *lines]), "\n".join(key))


def on_like_scales(std_errors: Floats) -> bool:
    """R's `solve` stops at a covariance matrix whose entries differ in size by much more than this."""
    return bool(std_errors.max(initial=0) < 1e5 * std_errors.min(initial=np.inf))


def _suits_waldtest(comparison: Comparison) -> bool:
    return all(
        only_adds_columns(step.small, step.large)
        and step.large.rank == step.large.design.width
        and math.isfinite(step.test.statistic)
        and not step.large.spec.cluster
        and on_like_scales(step.large.std_errors[int(step.large.schema.intercept) :])
        for step in comparison.steps
    )


def models_list_code(comparison: Comparison) -> str:
    fits = zip(comparison.names, comparison.in_r, strict=True)
    return wrapped_call("models <- list", [f"{r_name(name)} = {model_name(fit)}" for name, fit in fits])


def _models_code(comparison: Comparison) -> str:
    """Makes `models` and `baseline`."""
    return f"{models_list_code(comparison)}\nbaseline <- {comparison.baseline_code()}"


def change_parts(comparison: Comparison) -> Iterator[Part]:
    """The table of a hierarchical regression."""
    steps = [comparison.first_step, *comparison.steps]
    numbers = np.full((len(steps), 6), np.nan)
    for line, step in zip(numbers, steps, strict=True):
        if step:
            test = step.test
            line[:] = step.squares, step.error_increase, test.statistic, test.df1, test.df2, test.p_value
    squares, increase, statistic, df1, df2, p_value = numbers.T
    yield RCall(_change_code(comparison))
    fields = (
        Field("model", "", comparison.names, Role.LABEL),
        Field("r.squared", heads.R_SQUARED, comparison.r_squared, Role.BOUNDED),
        Field(
            "delta.r.squared",
            heads.head("R2.change", "Δ*R*²"),
            comparison.share_of_total(squares),
            Role.BOUNDED,
        ),
        Field("error.increase", heads.head("Error.increase", "Increase in error"), increase, unit_free=True),
        Field("statistic", heads.head("F.change", "*F* change"), statistic, Role.STATISTIC),
        Field("df", heads.DF1, df1, Role.COUNT),
        Field("df.residual", heads.DF2, df2, Role.COUNT),
        Field("p.value", heads.P, p_value, Role.P_VALUE),
    )
    yield ResultTable("change", "Change at each step", fields, digits=4)


def _change_code(comparison: Comparison) -> str:
    arguments = ["models, baseline"]
    if any(model.is_robust for model in comparison.models):
        smaller = ["baseline", *map(model_name, comparison.in_r)]
        steps = zip([comparison.first_step, *comparison.steps], smaller, comparison.in_r, strict=False)
        tests = [
            f"nested_wald_f({small}, {model_name(large)},\n{vcov_code(large)})"
            if step and math.isfinite(step.test.statistic)
            else "NA"
            for step, small, large in steps
        ]
        arguments.append(f"F = {breakable_vector(tests)}")
    if any(model.spec.cluster for model in comparison.models):
        arguments.append(f"df2 = {breakable_vector(str(model.test_df) for model in comparison.models)}")
    return f"{_models_code(comparison)}\n{wrapped_call('r_squared_changes', arguments)}"


def criteria_parts(comparison: Comparison, errors: HeldOut) -> Iterator[Part]:
    names = ", ".join(map(model_name, comparison.in_r))
    lines = ["adjusted_r_squared(models, baseline)", f"AIC({names}); BIC({names})", errors.code("models")]
    yield RCall("\n".join(lines if comparison.steps else [_models_code(comparison), *lines]))
    fields = (
        Field("model", "", comparison.names, Role.LABEL),
        Field("nobs", None, [model.n for model in comparison.models], Role.COUNT),
        Field("r.squared", None, comparison.r_squared, Role.BOUNDED),
        Field(
            "adj.r.squared",
            heads.head("Adj.R2", "Adjusted *R*²"),
            comparison.adjusted_r_squared,
            Role.BOUNDED,
        ),
        Field("AIC", "AIC", [model.aic for model in comparison.models]),
        Field("BIC", "BIC", [model.bic for model in comparison.models]),
        *errors.fields,
    )
    yield ResultTable("criteria", "Fit and prediction error", fields)
