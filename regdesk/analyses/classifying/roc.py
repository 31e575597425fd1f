"""The ROC curve and the area under it, on the fitted rows and on held-out ones."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.held_out import FOLDS
from regdesk.analyses.classifying.cases import MENU, Cases
from regdesk.analyses.options import Flag, ModelChoice
from regdesk.analyses.randomness import FixedSeed, resampling_note
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.roc import area_interval, area_under_curve
from regdesk.formula.deparse import r_value
from regdesk.models.cache import Context
from regdesk.models.coefficients import interval_fields
from regdesk.models.events import HasEvents
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.plots import Axis, Line, Plot, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    ChangeModel,
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Refusal,
    Result,
    ResultTable,
    Role,
)
from regdesk.results.wording import bounded, level_text, percent, sentence
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

_MOST_REFITTED_UNASKED = 200_000
_MOST_CORNERS = 2000
_LABELS = ("Fitted rows", "Cross-validated")


class _CrossValidate(Flag):
    def initial(self, context: Context, model_id: int | None) -> bool:
        return context.table.case_count <= _MOST_REFITTED_UNASKED


@dataclass(frozen=True, eq=False)
class _Roc:
    area: float
    error: float
    low: float
    high: float
    corners: tuple[Floats, Floats]

    @staticmethod
    def of(cases: Cases, alike: Floats | None = None) -> _Roc:
        area, error = area_under_curve(
            cases.chances, np.array([cases.events, cases.others]), cases.units, alike
        )
        false, true = cases.ranking().curve()
        # Corners closer together than a pixel are not drawn.
        drawn = np.unique(np.ceil((false + true) * _MOST_CORNERS / 2), return_index=True)[1]
        drawn = np.unique(np.concatenate([drawn, np.maximum(drawn - 1, 0), [len(false) - 1]]))
        ends = area_interval(area, error, cases.model.spec.level)
        return _Roc(area, error, *ends, (false[drawn], true[drawn]))

    def text(self, level: float) -> str:
        ends = (
            ""
            if math.isnan(self.low)
            else f", {level_text(level)} CI [{bounded(self.low, 3)}, {bounded(self.high, 3)}]"
        )
        return bounded(self.area, 3) + ends


def compute(table: Table, model: HasEvents, cross_validate: bool, folds: int, seed: int) -> Result:
    cases, level = Cases.of(model), model.spec.level
    curves, notes = [_Roc.of(cases)], list[Part](cases.notes())
    arguments = [model_name(model), *[f"level = {r_value(level)}"] * (level != 0.95), *cases.unit_argument]
    if cross_validate:
        try:
            held_out, count = cases.held_out(folds, seed)
        except UserError as error:
            notes += _why_not_held_out(error)
        else:
            # Cases that the model cannot tell apart would be ranked by their folds, and mostly wrongly.
            curves.append(_Roc.of(held_out, alike=cases.chances[held_out.places]))
            arguments += [f"folds = {folds}", f"seed = {seed}"]
            notes.append(
                resampling_note(f"Cross-validation deals {cases.unit_name} into {count} folds", seed)
            )
    area, error_of_area, low, high = np.array(
        [(each.area, each.error, each.low, each.high) for each in curves]
    ).T
    fields = (
        Field("cases", "", _LABELS[: len(curves)], Role.LABEL),
        Field("auc", "AUC", area, Role.BOUNDED),
        Field("std.error", heads.SE, error_of_area, Role.BOUNDED),
        *(replace(end, role=Role.BOUNDED) for end in interval_fields(level, low, high)),
    )
    plot = Plot(
        f"ROC curve ({model.name})",
        Axis("False positive rate (1 \N{MINUS SIGN} specificity)"),
        Axis("Sensitivity"),
        (Rule(0, 0, 1), *(Line(*each.corners, colour) for colour, each in enumerate(curves))),
        _LABELS[: len(curves)],
        legend_notes=tuple(f"AUC {bounded(each.area, 3)}" for each in curves),
    )
    parts = [
        RCall(wrapped_call("roc_area", arguments)),
        ResultTable("auc", "Area under the ROC curve", fields, Layout.MATRIX),
        plot,
        *notes,
        *_interval_notes(cases, curves),
        *_words(model, curves),
    ]
    return Result(f"ROC curve of {model.name}", parts)


def _why_not_held_out(error: UserError) -> Iterator[Part]:
    yield Note(f"There is no cross-validated AUC. With one fold held out, this happens: {error}")
    if isinstance(error, Refusal):
        yield from (offer for offer in error.offers if isinstance(offer.step, ChangeModel))


def _interval_notes(cases: Cases, curves: list[_Roc]) -> Iterator[Note]:
    units = "" if cases.units is None else f", allowing for {cases.unit_name}"
    yield Note(
        f"Standard errors are DeLong's{units}. Intervals are found on the logit scale, so stay within 0 to 1."
    )
    if any(math.isnan(each.low) for each in curves):
        yield Note(
            "An interval is NA where the ranking is perfect, all chances are equal, or an outcome has only "
            "one case or cluster: the data then do not show how uncertain the AUC is."
        )


def _words(model: HasEvents, curves: list[_Roc]) -> Iterator[Part]:
    (own, *held_out), (event, other), level = curves, model.outcome_names, model.spec.level
    yield Reading(
        f"Take one “{event}” case and one “{other}” case at random. {model.name} gives the first the higher "
        f"chance {percent(own.area)} of the time, with a tie as half. That is the AUC; guessing scores 50%. "
        "It flatters the model, which was fitted to these same rows."
    )
    for each in held_out:
        verdict = "which is the better guide to new cases like these"
        if each.area <= 0.5:
            verdict = "so it does no better than guessing. Cross-validation often puts such a model below 50%"
        elif each.low <= 0.5:
            verdict += ". Its interval includes 50%, so the model may be no better than guessing"
        yield Reading(f"On cases held out of the fit it scores {percent(each.area)}, {verdict}.")
    validated = "".join(f"; cross-validated, it was {each.text(level)}" for each in held_out)
    yield sentence(f"The area under the ROC curve was {own.text(level)}{validated}.")


ANALYSIS = Analysis(
    "roc",
    "ROC curve and AUC",
    "How well the model ranks events above non-events, over every cut-off, and how well it would on new "
    "cases.",
    MENU,
    470,
    (
        ModelChoice(),
        _CrossValidate("cross_validate", "Cross-validate", help="Fits the model again for each fold."),
        FOLDS,
        FixedSeed(),
    ),
    compute,
    needs=HasEvents,
)
