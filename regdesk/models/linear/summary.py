"""R's `summary(lm)`."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.formula.syntax import Call, Constant
from regdesk.models.coefficients import coefficient_parts
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_blocks import robust_arguments
from regdesk.models.r_code import (
    call_heading,
    fitting_call,
    model_name,
    needs_lower_tolerance,
    rows_deleted_by_r,
)
from regdesk.models.residual_table import residual_table
from regdesk.results import heads
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    Field,
    Layout,
    Part,
    RCall,
    ResultTable,
    Role,
    Verbatim,
)


def lm_call(model: LinearModel) -> Call:
    tolerance = 10.0 ** math.floor(math.log10(max(model.least_own_share, 1e-14)) - 1)
    return fitting_call("lm", model, **({"tol": Constant(tolerance)} if needs_lower_tolerance(model) else {}))


def summary_parts(model: LinearModel) -> list[Part]:
    return [
        RCall(_summary_code(model)),
        call_heading(model),
        *_residuals(model),
        *coefficient_parts(model, f"Regression of {model.outcome_caption}"),
        Verbatim(""),
        _fit_table(model),
    ]


def _summary_code(model: LinearModel) -> str:
    function = "summary_with" if model.is_robust or model.schema.formula.offsets else "summary"
    return wrapped_call(function, [model_name(model), *robust_arguments(model)])


def _residuals(model: LinearModel) -> Iterator[Part]:
    frame = model.frame
    weighted = frame.weights is not None and (len(frame.weightless_rows) > 0 or np.ptp(frame.weights) > 0)
    title = "Weighted Residuals" if weighted else "Residuals"
    yield Verbatim(f"{title}:")
    if not model.df:
        yield Verbatim(f"ALL {model.rank} residuals are 0: no residual degrees of freedom!")
        return
    yield residual_table(model, title, model.weighted_residuals)


def _fit_table(model: LinearModel) -> ResultTable:
    """One row, with broom's `glance` names."""
    test = model.overall_test
    fields = (
        Field("r.squared", heads.head("R²", "*R*²"), [model.r_squared], Role.BOUNDED),
        Field(
            "adj.r.squared",
            heads.head("Adjusted R²", "Adjusted *R*²"),
            [model.adjusted_r_squared],
            Role.BOUNDED,
        ),
        Field("sigma", heads.head("Residual SE", "Residual *SE*"), [model.sigma]),
        Field("statistic", heads.F, [test.statistic], Role.STATISTIC),
        Field("df", heads.DF1, [test.df1], Role.COUNT),
        Field("df.residual", None if model.spec.cluster else heads.DF2, [model.df], Role.COUNT),
        Field("df.denominator", heads.DF2 if model.spec.cluster else None, [test.df2], Role.COUNT),
        Field("p.value", heads.P, [test.p_value], Role.P_VALUE),
        Field("nobs", heads.N, [model.n], Role.COUNT),
        Field("n.missing", None, [rows_deleted_by_r(model)], Role.COUNT),
    )
    return ResultTable("fit", "Model fit", fields, Layout.MODEL_FIT)
