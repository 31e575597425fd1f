"""The columns of a table with a row for each coefficient."""

from regdesk.engine.arrays import Floats
from regdesk.models.model import Model
from regdesk.results.result import Field, Role


def term_field(model: Model) -> Field:
    return Field("term", "", model.schema.names, Role.LABEL)


def estimate_fields(model: Model) -> tuple[Field, ...]:
    return (
        Field("estimate", "Estimate", model.fit.coefficients, Role.ESTIMATE),
        Field("std.error", "Std. Error", model.std_errors, Role.ESTIMATE),
        Field("statistic", "t value", model.t_values, Role.STATISTIC),
        Field("p.value", "Pr(>|t|)", model.p_values, Role.P_VALUE),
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
