"""Tests of terms by likelihood, laid out as R's `anova.glm` and `car::Anova` do."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.reading.term_tests import NUMERALS, TermTests
from regdesk.models.few_groups import has_few_groups
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import model_name
from regdesk.models.significance import method_arguments, method_name, own_df_fields, statistic_fields
from regdesk.results import heads
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, ResultTable, Role, Verbatim

_Printed = tuple[str, str, list[Field]]
"""R's call, its heading and its columns."""


def deviance_parts(tests: TermTests, name: str) -> list[Part]:
    model, notes = tests.model, []
    # R's own tests refit by `glm.fit`, which has no penalty, and with other links may never converge.
    if (
        isinstance(model, ProjectionModel)
        and model.canonical_link
        and not (model.is_robust or model.spec.firth)
    ):
        code, heading, fields = _by_anova(tests, model) if tests.type == "1" else _by_car(tests, model)
    elif has_few_groups(model):
        has_f = any(line.test.is_f for line in tests.lines)
        code, heading, fields = _for_few_groups(tests) if has_f else _by_term_tests(tests)
        text = "A term that rests on few groups has Wald's F, on the df that they leave."
        has_ratios = any(line.test.df1 and not line.test.is_f for line in tests.lines)
        notes = [Note(text + " One with infinite df has a likelihood-ratio test." * has_ratios)] * has_f
    elif model.covariance.has_own_df:
        code, heading, fields = _by_lmer_test(tests)
    else:
        code, heading, fields = _by_term_tests(tests)
    title = tests.title.replace("tests", f"{method_name(model)} tests", 1)
    return [
        tests.call(code),
        Verbatim(heading),
        ResultTable(name, title, tuple(fields), Layout.ANOVA),
        *notes,
    ]


def _labels(tests: TermTests, first: tuple[str, ...] = (), last: tuple[str, ...] = ()) -> Field:
    return Field("term", "", [*first, *(line.label for line in tests.lines), *last], Role.LABEL)


def _heading(tests: TermTests) -> str:
    return (
        f"Analysis of Deviance Table (Type {NUMERALS[tests.type]} tests)\n\nResponse: "
        f"{tests.model.outcome_label}"
    )


def _by_term_tests(tests: TermTests) -> _Printed:
    model, found = tests.in_r, [line.test for line in tests.lines]
    statistic, df, p_value = statistic_fields(found, "Chisq" if model.is_robust else "LR Chisq")
    is_f = math.isfinite(model.test_df)
    denominators = Field("df.residual", heads.RESIDUAL_DF, [model.test_df] * len(found), Role.COUNT)
    code = wrapped_call("term_tests", [model_name(model), f"type = {tests.type}", *method_arguments(model)])
    return code, _heading(tests), [_labels(tests), statistic, df, *[denominators] * is_f, p_value]


def _for_few_groups(tests: TermTests) -> _Printed:
    return (
        f"few_group_terms({model_name(tests.in_r)}, type = {tests.type})",
        f"Type {NUMERALS[tests.type]} tests, allowing for few groups",
        [_labels(tests), *own_df_fields([line.test for line in tests.lines])],
    )


def _by_lmer_test(tests: TermTests) -> _Printed:
    found = [line.test for line in tests.lines]
    fields = [
        _labels(tests),
        Field("sumsq", heads.head("Sum Sq", "*SS*"), [test.gain for test in found]),
        Field(
            "meansq", heads.head("Mean Sq", "*MS*"), [test.gain / (test.df1 or math.nan) for test in found]
        ),
        *own_df_fields(found),
    ]
    heading = f"Type {NUMERALS[tests.type]} Analysis of Variance Table with Satterthwaite's method"
    name, schema = model_name(tests.in_r), tests.model.schema
    joined = [
        schema.variables[at] for term in schema.terms if len(term.variables) > 1 for at in term.variables
    ]
    is_own = tests.type == "2" and not all(variable.levels for variable in joined)
    return f"type_2_tests({name})" if is_own else f"anova({name}, type = {tests.type})", heading, fields


def _by_car(tests: TermTests, model: ProjectionModel) -> _Printed:
    code = f"car::Anova({model_name(tests.in_r)}, type = {tests.type}"
    found = [line.test for line in tests.lines]
    if math.isinf(model.test_df):
        return f"{code})", _heading(tests), [_labels(tests), *statistic_fields(found, "LR Chisq")]
    statistic, df, p_value = statistic_fields([*found, None])
    gains = [*(test.gain if test.df1 else math.nan for test in found), model.dispersion * model.df]
    fields = [
        _labels(tests, last=("Residuals",)),
        Field("deviance", heads.head("Sum Sq", "Deviance"), gains),
        replace(df, values=[*df.values[:-1], model.df]),
        replace(statistic, heading=heads.F_VALUE if tests.type == "2" else heads.head("F values", "*F*")),
        p_value,
    ]
    return (
        f'{code}, test.statistic = "F")',
        f"{_heading(tests)}\nError estimate based on Pearson residuals \n",
        fields,
    )


def _by_anova(tests: TermTests, model: ProjectionModel) -> _Printed:
    found = [line.test for line in tests.lines]
    statistic, df, p_value = statistic_fields([None, *found])
    is_f = math.isfinite(model.test_df)
    gains, counts = np.array([[test.gain, test.df1] for test in found] + [[0, 0]]).T
    fields = [
        _labels(tests, first=("NULL",)),
        df,
        Field("deviance", "Deviance", [math.nan, *gains[:-1]]),
        Field("df.residual", heads.RESID_DF, model.df + np.cumsum(counts[::-1])[::-1], Role.COUNT),
        Field("residual.deviance", heads.RESID_DEV, model.deviance + np.cumsum(gains[::-1])[::-1]),
        statistic if is_f else replace(statistic, heading=None),
        p_value if is_f else replace(p_value, heading=heads.head("Pr(>Chi)", "*p*")),
    ]
    heading = (
        f"Analysis of Deviance Table\n\nModel: {model.kind.name}, link: {model.canonical_link}\n\nResponse: "
        f"{model.outcome_label}\n\n"
        "Terms added sequentially (first to last)\n\n"
    )
    return f'anova({model_name(model)}, test = "{"F" if is_f else "Chisq"}")', heading, fields


def method_notes(model: HasSubmodels) -> Iterator[Note]:
    if model.is_robust:
        yield Note("These are Wald tests, since a likelihood-ratio test cannot use robust errors.")
    elif model.spec.firth:
        yield Note("Each test holds a term at zero in the penalised likelihood of the model that has it.")
    elif has_few_groups(model):
        return
    elif model.covariance.has_own_df:
        yield Note("Each term has its own df for the error, from the level of the groups at which it varies.")
    elif math.isfinite(model.test_df):
        yield Note(f"Each F is a fall in deviance per Df, over the dispersion that {model.name} estimates.")
    elif model.extends_kind:
        yield Note(
            f"As in R, θ is held at its value in {model.name}, so with few rows the p-values are somewhat "
            "too small. Comparing two models estimates θ in each."
        )
