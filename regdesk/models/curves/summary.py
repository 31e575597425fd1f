"""R's `summary(nls)`, and the notes on a curve's fit."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from regdesk.engine.curves.determination import LEVEL
from regdesk.formula.deparse import deparse
from regdesk.models.coefficients import estimate_fields, interval_fields, term_field
from regdesk.models.curves.derived import Derived, derived_quantities
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.offers import curve_offers
from regdesk.models.curves.r_calls import curve_formula, derived_code, summary_code
from regdesk.models.curves.words import LEAST_SHARE_COVERED, known_ends, result_words
from regdesk.models.r_code import rows_deleted_by_r
from regdesk.results import heads
from regdesk.results.audience import for_readers
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    ResultTable,
    Role,
    Verbatim,
    Words,
)
from regdesk.results.wording import bounded, level_text, number, percent, plain_name
from regdesk.support.phrases import counted, listed


def summary_parts(model: CurveModel) -> Iterator[Part]:
    fields = (term_field(model), *estimate_fields(model))
    title = f"{model.equation.title}: {plain_name(model.outcome_label)}"
    yield RCall(summary_code(model))
    yield Verbatim(f"\nFormula: {deparse(curve_formula(model), cutoff=40)}\n\nParameters:")
    yield ResultTable("coefficients", title, fields, Layout.COEFFICIENTS).headed("estimate", _ESTIMATE)
    yield Verbatim("")
    yield _fit_table(model)
    if quantities := list(derived_quantities(model)):
        yield RCall(derived_code(model, quantities))
        yield derived_table(model, "derived", "Derived quantities", quantities)
    yield from for_readers(partial(result_words, model), quantities)


_ESTIMATE = heads.head("Estimate", "Estimate")


def _fit_table(model: CurveModel) -> ResultTable:
    fields = (
        Field("sigma", heads.head("Residual SE", "Residual *SE*"), [model.sigma]),
        Field("df.residual", heads.RESIDUAL_DF, [model.df], Role.COUNT),
        Field("nobs", heads.N, [model.n], Role.COUNT),
        Field("deviance", None, [model.deviance]),
        Field("r.squared", None, [model.centred_r_squared], Role.BOUNDED),
        Field("finTol", None, [float(model.solution.offsets[0])]),
        Field("n.missing", None, [rows_deleted_by_r(model)], Role.COUNT),
    )
    return ResultTable("fit", "Model fit", fields, Layout.MODEL_FIT)


def derived_table(model: CurveModel, name: str, title: str, quantities: Sequence[Derived]) -> ResultTable:
    estimates, low, high = np.array([(each.estimate, each.low, each.high) for each in quantities]).T
    fields = (
        Field("term", "", [each.name for each in quantities], Role.LABEL),
        Field("estimate", _ESTIMATE, estimates),
        *interval_fields(model.spec.level, low, high),
    )
    return ResultTable(name, title, fields, Layout.MATRIX, digits=4)


def headline(model: CurveModel) -> str:
    return (
        "undetermined"
        if model.undetermined.any()
        else f"R² {bounded(model.centred_r_squared, 3)}".replace("nan", "NA")
    )


def _doubts(model: CurveModel) -> Iterator[str | Note]:
    if (loose := model.determination.loose[0]).any():
        low, high = model.shape.values(model.determination.ends[0])
        if model.spec.level != LEVEL:
            low, high = model.confidence_intervals()
        texts = [
            f"{model.names[k]} is {known_ends(low[k], high[k], model.shape.positive[k]) or 'unbounded'}"
            for k in np.flatnonzero(loose).tolist()
        ]
        yield (
            f"With {level_text(model.spec.level)} confidence the data show only that {listed(texts)}. "
            "Report that, since a standard error makes it look better known."
        )
    if (
        far := (model.shares_covered < LEAST_SHARE_COVERED) & ~model.undetermined
    ).any() and not model.is_perfect:
        resting = far @ (model.members.T @ model.members) & ~model.shape.linear
        text = (
            f"The data go {'only' if far.sum() == 1 else 'at most'} "
            f"{percent(model.shares_covered[far].max())} "
            f"of the way to the plateau. So {model.named(far | resting)}, and anything worked out from that, "
            "would change with the curve's assumed shape, by more than the intervals show."
        )
        yield Note(f"{text} {model.remedy}", warns=True, published=text)


def fit_notes(model: CurveModel) -> Iterator[str | Note]:
    constraints = model.constraints
    if not model.df:
        yield (
            f"With {counted(model.n, 'row')} and as many parameters, nothing is left to estimate the error "
            "from."
        )
    elif model.is_perfect:
        yield "The fit is essentially perfect: the residuals are only rounding, so the tests mean nothing."
    pairs = zip(model.equation.parameters, constraints.fixed.tolist(), strict=True)
    if fixed := [f"{name} = {value:g}" for name, value in pairs if not math.isnan(value)]:
        yield f"Fixed, and so taken as known exactly: {listed(fixed)}."
    yield from _doubts(model)
    if model.on_bounds.any():
        yield (
            f"The fit stops at the bound set for {model.named(model.on_bounds)}, which the data would pass. "
            "Standard errors and p-values ignore bounds, so go by the profile intervals."
        )
    if (curve := model.equation.curve) and curve.key == "EC50":
        x, ec50 = model.design.variable(1), model.owners == model.equation.parameters.index(curve.key)
        if (
            beyond := ec50
            & ~model.undetermined
            & ((model.values < x[x > 0].min()) | (model.values > x.max()))
        ).any():
            yield (
                "Outside the doses tested, and so resting on the curve's assumed shape: "
                f"{model.named(beyond)}."
            )


def fit_words(model: CurveModel) -> Iterator[Words]:
    if not model.is_perfect:
        weighted = "" if model.frame.weights is None else " for a row of typical weight"
        yield Reading(
            f"The curve typically misses {plain_name(model.outcome_label)} by about "
            f"{number(model.sigma / math.sqrt(model.typical_weight))}{weighted}. Each p-value tests only "
            "whether a parameter is zero, so the intervals usually say more."
        )
    yield from curve_offers(model)
