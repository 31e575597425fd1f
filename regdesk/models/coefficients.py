"""The columns of a table with a row for each coefficient."""

import math
from collections.abc import Iterator

from regdesk.engine.arrays import Floats
from regdesk.models.model import Model
from regdesk.results import heads
from regdesk.results.result import Field, Layout, Part, ResultTable, Role, Verbatim


def term_field(model: Model) -> Field:
    return Field("term", "", model.names, Role.LABEL)


def estimate_fields(model: Model) -> tuple[Field, ...]:
    letter = "t" if math.isfinite(model.test_df) or model.covariance.has_own_df else "z"
    df = model.coefficient_df if model.covariance.has_own_df else None
    return wald_fields(model.coefficients, model.std_errors, letter, model.statistics, model.p_values, df)


def wald_fields(
    estimates: Floats,
    errors: Floats,
    letter: str,
    statistics: Floats,
    p_values: Floats,
    df: Floats | None = None,
) -> tuple[Field, ...]:
    return (
        Field("estimate", heads.COEFFICIENT, estimates, Role.ESTIMATE),
        Field("std.error", heads.STD_ERROR, errors, Role.ESTIMATE),
        *([] if df is None else [Field("df", heads.DF, df, Role.COUNT)]),
        Field("statistic", heads.head(f"{letter} value", f"*{letter}*"), statistics, Role.STATISTIC),
        Field("p.value", heads.head(f"Pr(>|{letter}|)", "*p*"), p_values, Role.P_VALUE),
    )


def interval_fields(level: float, low: Floats, high: Floats) -> tuple[Field, Field]:
    """Headed as `confint` heads them: '2.5 %' and '97.5 %'."""
    tail = 50 * (1 - level)
    decimals = max(
        len(f"{float(f'{end:.3g}'):.10f}".rstrip("0").partition(".")[2]) for end in (tail, 100 - tail)
    )
    lower, upper = heads.interval_heads(level, f"{tail:.{decimals}f} %", f"{100 - tail:.{decimals}f} %")
    return Field("conf.low", lower, low), Field("conf.high", upper, high)


def coefficient_parts(model: Model, title: str) -> Iterator[Part]:
    """The table of a summary, under R's heading."""
    if not len(model.names):
        yield Verbatim("\nNo Coefficients")
        return
    aliased = len(model.names) - model.rank
    yield Verbatim(
        f"\nCoefficients:{f' ({aliased} not defined because of singularities)' if aliased else ''}"
    )
    fields = (term_field(model), *estimate_fields(model))
    yield ResultTable("coefficients", title, fields, Layout.COEFFICIENTS)
