"""R² and adjusted R² with exact intervals, and the sums of squares behind them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.engine.r_squared import r_squared_interval
from regdesk.models.coefficients import interval_fields
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear.words import fit_words, uncentred_note
from regdesk.models.notes import error_notes
from regdesk.models.pooling.model import PooledModel
from regdesk.models.pooling.summary import r_squared_parts
from regdesk.models.r_blocks import level_argument, robust_arguments
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_intercept, require_predictors
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import (
    Piece,
    apa_r_squared,
    apa_test,
    bounded,
    level_text,
    percent,
    sentence,
)

_DECIMALS = 4


def compute(table: Table, model: LinearModel) -> Result:
    require_predictors(model, "R² and its test")
    shares = [model.r_squared, model.adjusted_r_squared]
    reason = _why_no_interval(model)
    ends = [
        (math.nan, math.nan)
        if reason
        else r_squared_interval(share, model.n, model.model_df, model.spec.level)
        for share in shares
    ]
    fields = (
        Field("term", "", ["R-squared", "Adjusted R-squared"], Role.LABEL),
        Field("estimate", "Estimate", shares, Role.BOUNDED),
        *(
            replace(field, role=Role.BOUNDED)
            for field in interval_fields(model.spec.level, *np.array(ends).T)
        ),
    )
    if reason:
        fields = (*fields[:2], *(replace(field, heading=None) for field in fields[2:]))
    parts = [
        _interval_code(model, not reason),
        ResultTable("intervals", "Variance explained", fields, Layout.MATRIX, decimals=_DECIMALS),
        RCall(wrapped_call("sums_of_squares", [model_name(model), *robust_arguments(model)])),
        *with_error_labels([_fit_table(model)], model.spec),
        *map(Note, [reason] if reason else _cautions(model, ends[0][1])),
        *error_notes(model),
        *with_error_labels(
            _words(model, *ends[0]) if model.schema.intercept else fit_words(model), model.spec
        ),
    ]
    return Result(f"R² of {model.name}", parts)


def _why_no_interval(model: LinearModel) -> str:
    if not model.schema.intercept:
        return f"{uncentred_note(model)} It has no interval."
    if model.is_perfect:
        return "The model fits every row exactly, so R² has no interval and the F test means nothing."
    return ""


def _pooled(table: Table, model: PooledModel) -> Result:
    require_predictors(model, "R² and its interval")
    require_intercept(model, "A pooled R² and its interval")
    note = Note(
        "R is pooled as Fisher's z, whose interval is rough where R² is small or there are many terms."
    )
    parts = with_error_labels([*r_squared_parts(model), note, *model.kind.fit_words(model)], model.spec)
    return Result(f"R² of {model.name}", [*parts, *error_notes(model)])


def _cautions(model: LinearModel, upper_end: float) -> Iterator[str]:
    if not upper_end:
        yield "R² is smaller than even unrelated predictors usually give, so its interval is only 0."
    if model.is_robust or model.frame.weights is not None:
        yield "The intervals assume normal data with equal variance, so for this model they are only a guide."


def _interval_code(model: LinearModel, with_ends: bool) -> RCall:
    if with_ends:
        return RCall(f"r_squared_intervals({model_name(model)}{level_argument(model)})")
    return RCall(f"round(cbind(Estimate = r_squared({model_name(model)})), {_DECIMALS})")


def _fit_table(model: LinearModel) -> ResultTable:
    test = model.overall_test
    fields = (
        Field("r.squared", None, [model.r_squared]),
        Field("adj.r.squared", None, [model.adjusted_r_squared]),
        Field("rss", heads.RSS, [model.fit.rss]),
        Field("ess", heads.head("ESS", "Regression *SS*"), [model.ess]),
        Field("tss", heads.head("TSS", "Total *SS*"), [model.tss]),
        Field("statistic", heads.F, [test.statistic], Role.STATISTIC),
        Field("df", heads.DF1, [test.df1], Role.COUNT),
        Field("df.residual", None if model.spec.cluster else heads.DF2, [model.df], Role.COUNT),
        Field("df.denominator", heads.DF2 if model.spec.cluster else None, [test.df2], Role.COUNT),
        Field("p.value", heads.P, [test.p_value], Role.P_VALUE),
        Field("AIC", "AIC", [model.aic]),
        Field("BIC", "BIC", [model.bic]),
        Field("nobs", None, [model.n], Role.COUNT),
    )
    return ResultTable("fit", "Sums of squares and overall test", fields, Layout.MATRIX, digits=5)


def _words(model: LinearModel, low: float, high: float) -> Iterator[Part]:
    level = level_text(model.spec.level)
    text = (
        f"The model accounts for {percent(model.r_squared)} of the variation in "
        f"{model.outcome_label} in these rows."
    )
    interval: list[Piece] = []
    if not math.isnan(low):
        text += f" The {level} interval for the population is {percent(low)} to {percent(high)}."
        interval = [f"{level} CI [{bounded(low)}, {bounded(high)}], "]
    if model.is_perfect:
        yield Reading(text)
        return
    yield Reading(
        f"{text} Adjusted R², {percent(model.adjusted_r_squared)}, allows for the number of predictors: "
        "it is less biased than R², and can be negative."
    )
    if math.isfinite(model.overall_test.statistic):
        yield sentence(
            apa_r_squared(model.r_squared),
            ", ",
            *interval,
            "adjusted ",
            apa_r_squared(model.adjusted_r_squared),
            ", ",
            apa_test(model.overall_test),
            ".",
        )


ANALYSIS = Analysis(
    "rsq",
    "R² and its interval",
    "How much of the outcome's variation the model accounts for, and how precisely that is known.",
    "Analyse/Read the model",
    240,
    (ModelChoice(),),
    compute,
    pooled=_pooled,
    needs=LinearModel,
)
