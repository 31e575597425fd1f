"""R's `summary(lm)`."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.engine.quantiles import quantiles
from regdesk.formula.deparse import deparse
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.models.checks.groups import grouping_advice
from regdesk.models.coefficient_words import coefficient_readings
from regdesk.models.coefficients import estimate_fields, term_field
from regdesk.models.linear.fit_words import fit_words
from regdesk.models.model import Model
from regdesk.models.notes import formula_advice, model_notes
from regdesk.models.r_blocks import robust_arguments
from regdesk.models.r_code import fit_code, lm_call, model_name
from regdesk.models.redundancy import redundancies
from regdesk.results.error_labels import with_error_labels
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    Field,
    Layout,
    Part,
    RCall,
    Result,
    ResultTable,
    Role,
    Verbatim,
)

_FEWEST_DF_FOR_QUARTILES = 6


def compute(table: Table, model: Model) -> Result:
    parts = [
        RCall(fit_code(model)),
        RCall(_summary_code(model)),
        Verbatim(f"\nCall:\n{deparse(lm_call(model, name_formula=True), cutoff=60)}\n"),
        *_residuals(model),
        *_coefficients(model),
        Verbatim(""),
        _fit_table(model),
        *(each.offer for each in redundancies(model)),
        *formula_advice(model),
        *grouping_advice(model),
        *model_notes(model),
        *fit_words(model),
        *coefficient_readings(model),
    ]
    return Result(f"Summary of {model.name}", with_error_labels(parts, model.spec))


def _summary_code(model: Model) -> str:
    function = "summary_with" if model.is_robust or model.schema.formula.offsets else "summary"
    return wrapped_call(function, [model_name(model), *robust_arguments(model)])


def _residuals(model: Model) -> Iterator[Part]:
    frame = model.frame
    weighted = frame.weights is not None and (len(frame.weightless_rows) > 0 or np.ptp(frame.weights) > 0)
    title = "Weighted Residuals" if weighted else "Residuals"
    yield Verbatim(f"{title}:")
    if not model.df:
        yield Verbatim(f"ALL {model.fit.rank} residuals are 0: no residual degrees of freedom!")
        return
    residuals = model.weighted_residuals
    if len(frame.weightless_rows):
        residuals = np.concatenate([residuals, np.zeros(len(frame.weightless_rows))])
    if model.df >= _FEWEST_DF_FOR_QUARTILES:
        name, values = "residuals", quantiles(residuals, [0, 0.25, 0.5, 0.75, 1])
        labels = Field("statistic", "", ["Min", "1Q", "Median", "3Q", "Max"], Role.LABEL)
    else:
        rows = np.concatenate([model.rows, frame.weightless_rows])
        name, values = "residuals.by.row", residuals[np.argsort(rows)]
        labels = Field("row", "", (np.sort(rows) + 1).tolist(), Role.LABEL)
    layout = Layout.QUARTILES if name == "residuals" else Layout.VECTOR
    yield ResultTable(name, title, (labels, Field("value", "Residual", values)), layout, digits=4)


def _coefficients(model: Model) -> Iterator[Part]:
    if not model.design.width:
        yield Verbatim("\nNo Coefficients")
        return
    aliased = model.design.width - model.fit.rank
    yield Verbatim(
        f"\nCoefficients:{f' ({aliased} not defined because of singularities)' if aliased else ''}"
    )
    fields = (term_field(model), *estimate_fields(model))
    yield ResultTable("coefficients", f"Regression of {model.outcome_label}", fields, Layout.COEFFICIENTS)


def _fit_table(model: Model) -> ResultTable:
    """One row, with broom's `glance` names."""
    test, missing = model.overall_test, model.frame.missing_rows
    if model.spec.cluster:
        # The call leaves these out by `subset`, so R does not count them here. The note does.
        missing = missing[~model.table[model.spec.cluster].missing()[missing]]
    for gaps in gaps_of_other_steps(model.table, model.spec).values():
        missing = missing[~gaps[missing]]
    fields = (
        Field("r.squared", "R²", [model.r_squared], Role.BOUNDED),
        Field("adj.r.squared", "Adjusted R²", [model.adjusted_r_squared], Role.BOUNDED),
        Field("sigma", "Residual SE", [model.sigma]),
        Field("statistic", "F", [test.statistic], Role.STATISTIC),
        Field("df", "df1", [test.df1], Role.COUNT),
        Field("df.residual", None if model.spec.cluster else "df2", [model.df], Role.COUNT),
        Field("df.denominator", "df2" if model.spec.cluster else None, [test.df2], Role.COUNT),
        Field("p.value", "p", [test.p_value], Role.P_VALUE),
        Field("nobs", "n", [model.n], Role.COUNT),
        Field("n.missing", None, [len(missing)], Role.COUNT),
    )
    return ResultTable("fit", "Model fit", fields, Layout.MODEL_FIT)


ANALYSIS = Analysis(
    "summary",
    "Model summary",
    "The coefficients with their tests, and how well the model fits.",
    "Analyse/Read the model",
    200,
    (ModelChoice(),),
    compute,
)
