"""Observed against predicted outcomes, at a cut-off."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.classifying.cases import MENU, Cases
from regdesk.analyses.options import ModelChoice, Number
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, ratio, sums_by
from regdesk.formula.deparse import r_value
from regdesk.models.events import HasEvents
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.plots import Axis, Bars, Ink, Link, Plot, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    Field,
    Layout,
    Offer,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    SelectRows,
)
from regdesk.results.wording import percent

CUTOFF = Number(
    "cutoff",
    "Cut-off",
    help="The event is predicted where its chance is at least this. You can also drag the line in the plot.",
    default=0.5,
    low=0,
    high=1,
    decimals=3,
)
_RATES = (
    "Accuracy",
    "Always the commoner",
    "Sensitivity",
    "Specificity",
    "Positive predictive value",
    "Negative predictive value",
)
_BARS = 20


def compute(table: Table, model: HasEvents, cutoff: float) -> Result:
    cases, names = Cases.of(model), model.outcome_names
    called = cases.chances >= cutoff
    counts = np.array([[each[called].sum(), each[~called].sum()] for each in (cases.events, cases.others)])
    right, observed = np.diag(counts), counts.sum(axis=1)
    overall = np.array([right.sum(), observed.max()]) / counts.sum()
    rates = np.concatenate([overall, right / observed, ratio(right, counts.sum(axis=0))])
    role = Role.COUNT if (counts == np.rint(counts)).all() else Role.NUMBER
    cells = counts.astype(np.int64) if role is Role.COUNT else counts
    count_fields = (
        Field("observed", "", [f"Observed {name}" for name in names], Role.LABEL, names),
        Field("predicted.event", f"Predicted {names[0]}", cells[:, 0], role),
        Field("predicted.other", f"Predicted {names[1]}", cells[:, 1], role),
    )
    rate_fields = (
        Field("measure", "", _RATES, Role.LABEL, (_RATES[0], "No-information rate", *_RATES[2:])),
        Field("value", heads.word("share"), rates, Role.BOUNDED),
    )
    given = [model_name(model), f"cutoff = {r_value(cutoff)}"]
    wrong = model.rows[np.where(called, cases.others, cases.events) > 0]
    parts = [
        _plot(cases, cutoff),
        RCall(wrapped_call("classification_table", [*given, f"names = c({', '.join(map(r_value, names))})"])),
        ResultTable("counts", f"Classification at a cut-off of {cutoff:g}", count_fields, Layout.MATRIX),
        RCall(f"round(classification_rates({', '.join(given)}), 3)"),
        ResultTable("rates", "Shares classified correctly", rate_fields, Layout.MATRIX, decimals=3),
        *cases.notes(),
        *_words(model, cutoff, rates, names[int(observed.argmax())]),
        *[Offer("Select the rows that it gets wrong", SelectRows(np.unique(wrong)))] * bool(len(wrong)),
        Offer(
            "See how it does on held-out cases", Link("roc", {"model": model.spec.id, "cross_validate": True})
        ),
    ]
    return Result(f"Classification by {model.name}", parts)


def _plot(cases: Cases, cutoff: float) -> Plot:
    model, edges = cases.model, np.linspace(0, 1, _BARS + 1)
    bins = np.minimum((cases.chances * _BARS).astype(np.intp), _BARS - 1)
    middles = (edges[:-1] + edges[1:]) / 2
    bars = (
        Bars(left, right, sums_by(bins, counts, _BARS), colour=colour)
        for colour, (counts, left, right) in enumerate(
            [(cases.others, edges[:-1], middles), (cases.events, middles, edges[1:])]
        )
    )
    return Plot(
        f"Predicted chances, by what was observed ({model.name})",
        Axis(f"Predicted {model.outcome_scale.quantity()}"),
        Axis("Cases"),
        (*bars, Rule(cutoff, 0, math.inf, Ink.ALERT, f"Cut-off {cutoff:g}", sets=CUTOFF.key)),
        tuple(f"Observed {name}" for name in reversed(model.outcome_names)),
    )


def _words(model: HasEvents, cutoff: float, rates: Floats, commoner: str) -> Iterator[Part]:
    (accuracy, guessing, sensitivity, specificity, *_), (event, other) = rates, model.outcome_names
    verdict = "" if accuracy > guessing else ", so at this cut-off the model does no better"
    yield Reading(
        f"Predicting “{event}” wherever its chance is at least {100 * cutoff:g}% is right in "
        f"{percent(accuracy)} of cases. Always guessing “{commoner}” would be right in "
        f"{percent(guessing)}{verdict}. The rule finds {percent(sensitivity)} of the “{event}” cases "
        f"(sensitivity) and {percent(specificity)} of the “{other}” cases (specificity). A lower cut-off "
        "finds more of the first and fewer of the second."
    )
    yield Reading(
        "These figures flatter the model, as they come from the rows that it was fitted to. Expect less on "
        "new cases, above all with many predictors or with a cut-off that was picked to suit these rows."
    )


ANALYSIS = Analysis(
    "classification",
    "Classification table",
    "How often the model calls the outcome rightly, at a cut-off that you can type here or drag in the plot.",
    MENU,
    460,
    (ModelChoice(), CUTOFF),
    compute,
    needs=HasEvents,
)
