"""A linear model's tests of terms, as sums of squares."""

import math
from collections.abc import Sequence

import numpy as np

from regdesk.analyses.reading.term_tests import NUMERALS, TermLine, TermTests
from regdesk.engine.arrays import ratio
from regdesk.formula.restrictions import zero_restrictions
from regdesk.formula.schema import INTERCEPT
from regdesk.models.interfaces import HasLikelihood
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_blocks import LEAST_RSS_FOR_CAR
from regdesk.models.r_code import df_argument, model_name, vcov_code
from regdesk.results import heads
from regdesk.results.result import Field, Layout, Part, RCall, ResultTable, Role, Verbatim


def squares_parts(model: LinearModel, tests: TermTests, name: str) -> tuple[list[Part], list[Part]]:
    """The table, and the effect sizes."""
    type, lines = tests.type, tests.lines
    if type == "3" and model.schema.intercept:
        lines = [TermLine(INTERCEPT, model.wald_test(zero_restrictions(model.names, [0]))), *lines]
    call, effects_call = _code(model, tests)
    heading = f"{_heading(type, model.is_robust and type != '1')}\n\nResponse: {model.outcome_label}"
    sizes = [partial_eta_squared(model, line) for line in tests.lines]
    effects = (
        Field("term", "", [line.label for line in tests.lines], Role.LABEL),
        Field("partial.eta.squared", heads.head("Partial eta Sq", "Partial η²"), sizes, Role.BOUNDED),
    )
    return (
        [call, Verbatim(heading), _table(model, tests, lines, name)],
        [effects_call, ResultTable("effects", "Effect sizes", effects, Layout.MATRIX, decimals=4)],
    )


def _squares(line: TermLine) -> float:
    return line.test.gain if line.test.df1 else math.nan


def partial_eta_squared(model: HasLikelihood, line: TermLine) -> float:
    return _squares(line) / (_squares(line) + model.deviance) if model.schema.intercept else math.nan


def _heading(type: str, robust: bool) -> str:
    if type == "1":
        return "Analysis of Variance Table"
    return f"{'Analysis of Deviance' if robust else 'Anova'} Table (Type {NUMERALS[type]} tests)"


def _table(model: LinearModel, tests: TermTests, lines: Sequence[TermLine], name: str) -> ResultTable:
    type = tests.type
    robust = model.is_robust and type != "1"
    squares = np.array([*(_squares(line) for line in lines), model.fit.rss])
    counts = np.array(
        [*(line.test.df1 for line in lines), model.test_df if robust else model.df], dtype=float
    )
    df = Field("df", heads.DF_CAPITAL, counts, Role.COUNT)
    sums = Field("sumsq", None if robust else heads.head("Sum Sq", "*SS*"), squares)
    fields = (
        Field("term", "", [*(line.label for line in lines), "Residuals"], Role.LABEL),
        *((df, sums) if type == "1" else (sums, df)),
        Field("meansq", heads.head("Mean Sq", "*MS*") if type == "1" else None, ratio(squares, counts)),
        Field(
            "statistic",
            heads.F if robust else heads.F_VALUE,
            [*(line.test.statistic for line in lines), math.nan],
            Role.STATISTIC,
        ),
        Field("p.value", heads.PR_F, [*(line.test.p_value for line in lines), math.nan], Role.P_VALUE),
        Field("partial.eta.squared", None, [*(partial_eta_squared(model, line) for line in lines), math.nan]),
    )
    return ResultTable(name, tests.title, fields, Layout.ANOVA)


def _code(model: LinearModel, tests: TermTests) -> tuple[RCall, RCall]:
    """For the table, and for partial η²."""
    type, name = tests.type, model_name(tests.in_r)
    if type != "1" and model.fit.rss < LEAST_RSS_FOR_CAR:
        remark = "# car::Anova refuses sums of squares this small. Change the outcome's unit."
        return RCall(remark), RCall("# Partial eta squared")
    classical = f"anova({name})" if type == "1" else f"car::Anova({name}, type = {type})"
    robust = f"{classical[:-1]}, vcov. = {vcov_code(tests.in_r)}{df_argument(model, 'error.df')})"
    code = robust if model.is_robust and type != "1" else classical
    return tests.call(code), RCall(f"partial_eta_squared({classical})")
