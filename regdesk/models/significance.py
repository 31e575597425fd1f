"""Likelihood-ratio, F and Wald tests: their names, and their columns in a table."""

import math
from collections.abc import Sequence
from dataclasses import replace

from regdesk.models.few_groups import has_few_groups, slopes_rest_on_few_groups
from regdesk.models.model import Model
from regdesk.models.r_blocks import robust_arguments
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Field, Role

PR_CHISQ = heads.head("Pr(>Chisq)", "*p*")


def method_name(model: Model) -> str:
    """Completes '… test', of some of the model's terms."""
    if model.spec.imputations:
        return "pooled Wald"
    if model.is_robust:
        return "Wald"
    if model.spec.firth:
        return "penalised likelihood-ratio"
    if has_few_groups(model):
        return "small-sample" if slopes_rest_on_few_groups(model) else "likelihood-ratio"
    if model.covariance.has_own_df:
        return "F"
    return "likelihood-ratio" if model.test_df == math.inf else "deviance F"


def method_arguments(model: Model) -> list[str]:
    """The `vcov` and `df` that make our R functions use that test."""
    return robust_arguments(model) or [f"df = {model.test_df}"] * math.isfinite(model.test_df)


def statistic_fields(
    tests: Sequence[HypothesisTest | None], chisq: str = "Chisq"
) -> tuple[Field, Field, Field]:
    """The statistic, its df and its p-value. The tests are all F or all χ², and a line may have none."""
    is_f = any(test.is_f for test in tests if test)
    return (
        Field(
            "statistic",
            heads.F if is_f else heads.head(chisq, "χ²"),
            [test.statistic if test else math.nan for test in tests],
            Role.STATISTIC,
        ),
        Field("df", heads.DF_CAPITAL, [test.df1 if test else math.nan for test in tests], Role.COUNT),
        Field(
            "p.value",
            heads.PR_F if is_f else PR_CHISQ,
            [test.p_value if test else math.nan for test in tests],
            Role.P_VALUE,
        ),
    )


def own_df_text(model: Model) -> str:
    """Completes 'F test, …'."""
    return "allowing for few groups" if has_few_groups(model) else "with Satterthwaite's df"


def own_df_fields(tests: Sequence[HypothesisTest]) -> tuple[Field, ...]:
    """F tests that each have their own df for the error, as lmerTest prints them.

    Among them, χ² is shown as an F with infinite df.
    """
    statistic, df, p_value = statistic_fields(tests)
    values = [test.statistic if test.is_f else test.statistic / (test.df1 or math.nan) for test in tests]
    return (
        replace(df, heading=heads.head("NumDF", "*df*₁")),
        Field("df.denominator", heads.head("DenDF", "*df*₂"), [test.df2 for test in tests], Role.COUNT),
        replace(statistic, heading=heads.F_VALUE, values=values),
        p_value,
    )
