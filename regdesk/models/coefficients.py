"""The columns of a table with a row for each coefficient."""

import math
from collections.abc import Iterator

from regdesk.engine.arrays import Floats
from regdesk.models.model import Model
from regdesk.results.result import Field, Layout, Part, ResultTable, Role, Verbatim


def term_field(model: Model) -> Field:
    return Field("term", "", model.names, Role.LABEL)


def estimate_fields(model: Model) -> tuple[Field, ...]:
    letter = "t" if math.isfinite(model.test_df) else "z"
    return (
        Field("estimate", "Estimate", model.coefficients, Role.ESTIMATE),
        Field("std.error", "Std. Error", model.std_errors, Role.ESTIMATE),
        Field("statistic", f"{letter} value", model.statistics, Role.STATISTIC),
        Field("p.value", f"Pr(>|{letter}|)", model.p_values, Role.P_VALUE),
    )


def interval_fields(level: float, low: Floats, high: Floats) -> tuple[Field, Field]:
    """Headed as `confint` heads them: '2.5 %' and '97.5 %'."""
    tail = 50 * (1 - level)
    decimals = max(
        len(f"{float(f'{end:.3g}'):.10f}".rstrip("0").partition(".")[2]) for end in (tail, 100 - tail)
    )
    return (
        Field("conf.low", f"{tail:.{decimals}f} %", low),
        Field("conf.high", f"{100 - tail:.{decimals}f} %", high),
    )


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
