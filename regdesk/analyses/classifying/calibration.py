"""Whether events happen as often as the model says."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.classifying.cases import MENU, Cases
from regdesk.analyses.options import ModelChoice, Number
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask, sums_by
from regdesk.engine.distributions import normal_quantile
from regdesk.formula.deparse import r_value
from regdesk.models.coefficients import interval_fields
from regdesk.models.events import HasEvents
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.plots import Axis, Intervals, Plot, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, percent


def compute(table: Table, model: HasEvents, groups: int) -> Result:
    cases, level = Cases.of(model), model.spec.level
    group = cases.ranking().groups(groups)
    sizes = sums_by(group, cases.sizes)
    predicted, observed = (
        sums_by(group, each) / sizes for each in (cases.chances * cases.sizes, cases.events)
    )
    low, high = _wilson_interval(observed, _effective_sizes(cases, group, sizes), level)
    are_whole = (sizes == np.rint(sizes)).all()
    fields = (
        Field("n", heads.N, sizes.astype(np.int64), Role.COUNT) if are_whole else Field("n", heads.N, sizes),
        Field("predicted", "Predicted", predicted, Role.BOUNDED),
        Field("observed", "Observed", observed, Role.BOUNDED),
        *(replace(end, role=Role.BOUNDED) for end in interval_fields(level, low, high)),
    )
    plot = Plot(
        f"Calibration, with {level_text(level)} intervals ({model.name})",
        Axis(f"Predicted {model.outcome_scale.quantity()}"),
        Axis("Observed share"),
        (Rule(0, 0, 1), Intervals(predicted, observed, low, high, upright=True)),
    )
    arguments = [
        model_name(model),
        f"groups = {groups}",
        *[f"level = {r_value(level)}"] * (level != 0.95),
        *cases.unit_argument,
    ]
    parts = [
        RCall(wrapped_call("round", [f"calibration_table({', '.join(arguments)})", "4"])),
        ResultTable("calibration", "Observed share of events, by predicted chance", fields, decimals=4),
        plot,
        *cases.notes(),
        *[Note(f"The intervals take {cases.unit_name} as the units, which errs on the wide side.")]
        * (cases.units is not None),
        *_words(model, predicted, observed, (predicted < low) | (predicted > high)),
    ]
    return Result(f"Calibration of {model.name}", parts)


def _effective_sizes(cases: Cases, group: Ints, sizes: Floats) -> Floats:
    """Kish's (Σw)² / Σw², where w is what each unit has in the group."""
    if cases.units is None:
        return sizes
    cells, places = np.unique(cases.units * len(sizes) + group, return_inverse=True)
    return np.asarray(sizes**2 / sums_by(cells % len(sizes), sums_by(places, cases.sizes) ** 2))


def _wilson_interval(shares: Floats, sizes: Floats, level: float) -> tuple[Floats, Floats]:
    pull = normal_quantile((1 + level) / 2) ** 2 / sizes
    margin = np.sqrt(pull * (shares * (1 - shares) + pull / 4))
    low, high = ((shares + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return np.where(shares > 0, low, 0.0), np.where(shares < 1, high, 1.0)


def _words(model: HasEvents, predicted: Floats, observed: Floats, missed: Mask) -> Iterator[Part]:
    gaps = np.abs(predicted - observed)
    if gaps.max() < 1e-8:
        yield Reading(
            "The model reproduces the share of events in every group, as it must where each has a "
            "coefficient. So this plot checks nothing."
        )
        return
    worst, count = int(gaps.argmax()), int(missed.sum())
    found = "Every interval reaches the line"
    if count:
        rate, total = 1 - model.spec.level, len(gaps)
        as_many = sum(
            math.comb(total, k) * rate**k * (1 - rate) ** (total - k) for k in range(count, total + 1)
        )
        verdict = (
            "which chance could well do"
            if as_many > rate
            else "more than chance would: the model may lack a curve or an interaction, or need another link"
        )
        found = f"The interval misses the line in {count} of {total} groups, {verdict}"
    yield Reading(
        "Each dot is a group of cases with similar predicted chances. On the line, the event happens as "
        f"often as predicted. {found}. The widest gap is where {model.name} predicts "
        f"{percent(predicted[worst])} and {percent(observed[worst])} was observed."
    )
    yield Reading("A model agrees with the rows that it was fitted to better than it will with new ones.")


ANALYSIS = Analysis(
    "calibration",
    "Calibration plot",
    "Whether the predicted chances can be taken at face value: of the cases given 30%, do about 30% have "
    "the event?",
    MENU,
    480,
    (
        ModelChoice(),
        Number(
            "groups", "Groups", help="Cases are grouped by predicted chance.", default=10, low=2, high=100
        ),
    ),
    compute,
    needs=HasEvents,
    place=Place.APPENDIX,
)
