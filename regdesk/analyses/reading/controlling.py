"""Each predictor's slope alone beside its slope in the model, with added-variable plots."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import CoefficientChoice, ModelChoice
from regdesk.analyses.reading.added_variables import added_variable_plots, chosen_column
from regdesk.data.table import Table
from regdesk.engine.added_columns import slopes_alone
from regdesk.engine.arrays import Floats
from regdesk.formula.schema import Coding, Term
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_intercept, require_predictors
from regdesk.results.advice import advice
from regdesk.results.plots import PlotGrid
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import number
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_PLOTS = 12


def compute(table: Table, model: LinearModel, predictor: str | None) -> Result:
    require_intercept(model, "Simple slopes")
    require_predictors(model, "Simple slopes")
    # Terms come in order of size, so the main effects are the first.
    mains = [term for term in model.schema.terms if len(term.variables) == 1]
    if len(model.schema.terms) < 2 or not mains:
        raise UserError(f"Nothing is controlled for in {model.name}. Add another predictor to it.")
    simple = np.concatenate([slopes_alone(model.fit, term.columns) for term in mains])
    columns = slice(1, 1 + len(simple))
    adjusted = model.coefficients[columns]
    fields = (
        Field("term", "", model.names[columns], Role.LABEL),
        Field("simple", "Alone", simple),
        Field("adjusted", "Adjusted", adjusted),
        Field(
            "change",
            "Change",
            np.where(np.isclose(adjusted, simple, rtol=1e-11, atol=0), 0, adjusted - simple),
        ),
    )
    parts = [
        RCall(f"slopes_alone({model_name(model)})"),
        ResultTable("slopes", "Slopes before and after controlling", fields, Layout.MATRIX, digits=3),
        *_notes(model, mains),
        *_words(model, mains, simple),
        *_plots(model, predictor),
    ]
    return Result(f"What controlling changes in {model.name}", parts)


def _interacting(model: LinearModel) -> set[int]:
    return {index for term in model.schema.terms if len(term.variables) > 1 for index in term.variables}


def _notes(model: LinearModel, mains: Sequence[Term]) -> Iterator[Note]:
    interacting = _interacting(model)
    if labels := [term.label for term in mains if term.variables[0] in interacting]:
        where = "averaged over its levels" if model.spec.coding == Coding.SUM else "at its reference level"
        yield Note(
            f"Because of interactions, the adjusted slopes of {listed(labels)} hold only where the other "
            f"variable is zero or {where}, so their change is not due to controlling alone."
        )
    if model.n < model.table.case_count:
        yield Note(f"The slopes alone use the same {model.n:,} rows as {model.name}.")


def _words(model: LinearModel, mains: Sequence[Term], simple: Floats) -> Iterator[Reading]:
    interacting, adjusted, names = _interacting(model), model.coefficients, model.names
    changes = {
        column: (adjusted[column] - simple[column - 1])
        * np.linalg.norm(model.fit.reported_factor[1:, column])
        for term in mains
        if term.variables[0] not in interacting
        for column in term.columns
        if not math.isnan(adjusted[column])
    }
    texts = ["“Alone” ignores the other predictors, and “Adjusted” holds them constant."]
    if changes and max(map(abs, changes.values())) < 1e-9 * math.sqrt(model.tss):
        texts.append("Controlling changes nothing here, as happens where predictors are uncorrelated.")
    elif changes:
        most = max(changes, key=lambda column: abs(changes[column]))
        texts.append(
            f"Allowing for their different units, the slope of {names[most]} changes most: from "
            f"{number(simple[most - 1])} to {number(adjusted[most])}. The difference is association that it "
            "shares with the other predictors."
        )
        if flipped := [names[column] for column in changes if simple[column - 1] * adjusted[column] < 0]:
            texts.append(f"The sign reverses for {listed(flipped)}.")
    yield Reading(" ".join([*texts, "Both slopes are associations, not causes."]))


def _plots(model: LinearModel, predictor: str | None) -> Iterator[Part]:
    columns = [chosen_column(model, predictor)] if predictor else model.estimable[1:].tolist()
    plots = added_variable_plots(model, columns[:_MOST_PLOTS])
    yield PlotGrid(f"Added-variable plots ({model.name})", tuple(plots), min(len(plots), 2))
    if len(columns) > _MOST_PLOTS:
        yield Note(
            f"The first {_MOST_PLOTS} coefficients are plotted."
            + advice(" Edit this result to choose another.")
        )
    yield Reading(
        f"Each plot shows what the other predictors leave of {model.outcome_label} against what they leave "
        "of one predictor. The slope of its line is the adjusted slope."
    )


ANALYSIS = Analysis(
    "controlling",
    "What does controlling change?",
    "Each predictor's slope on its own, beside its slope with the other predictors held constant.",
    "Analyse/Read the model",
    270,
    (ModelChoice(), CoefficientChoice("predictor", "Predictor to plot", help="At first, all are plotted.")),
    compute,
    needs=LinearModel,
)
