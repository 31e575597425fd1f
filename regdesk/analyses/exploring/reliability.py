"""Cronbach's alpha and McDonald's omega for the items of a scale, and what each item adds."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    complete_rows,
    left_out_notes,
    numbers_in,
    score_notes,
    scores_code,
)
from regdesk.analyses.options import VariableChoices
from regdesk.data.column import Column
from regdesk.data.likely_codes import codes_text, likely_codes
from regdesk.data.ordinal import is_score
from regdesk.data.table import Table
from regdesk.engine import reliability
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.correlation import mean_and_sd, pearson
from regdesk.formula.deparse import r_value
from regdesk.models.cache import Context
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.plots import Link
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Offer, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import bounded, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass

_MOST_ITEMS = 200
_LEVEL = 0.95
_WEAK, _USUAL_MINIMUM = 0.3, 0.7


@dataclass(frozen=True, eq=False)
class Reliability:
    items: Sequence[Column]
    reversed: Collection[str]
    rows: Ints
    means: Floats
    deviations: Floats
    ranges: Floats
    """Each item's lowest and highest answer."""
    alpha: float
    interval: tuple[float, float]
    omega: float
    item_rest: Floats
    alpha_without: Floats
    backwards: list[str]
    """Items that run against the rest, once those marked have been reversed."""


def reliability_of(table: Table, items: Sequence[Column], reversed_names: Collection[str]) -> Reliability:
    """On the rows that have every item."""
    if not 2 <= len(items) <= _MOST_ITEMS:
        raise UserError(f"Tick from 2 to {_MOST_ITEMS} items.")
    rows = complete_rows(table, items)
    if len(rows) < 3:
        raise UserError(f"Reliability needs 3 {table.unit}s that have every item, and {len(rows)} do.")
    answers = [numbers_in(item, rows) for item in items]
    means, deviations = np.array(list(map(mean_and_sd, answers))).T
    if constant := [item.name for item, sd in zip(items, deviations, strict=True) if not sd]:
        raise UserError(f"An item that does not vary has no reliability. Leave out {listed(constant)}.")
    units = np.where([item.name in reversed_names for item in items], -1, 1) * deviations / deviations.max()
    if np.abs(units).min() < 1e-100:
        raise UserError("The items are in units too different to be added up.")
    covariance = pearson(answers)[0] * np.outer(units, units)
    alpha, backwards = reliability.alpha(covariance), reliability.running_backwards(covariance)
    centred = (
        (x - mean) / sd * unit for x, mean, sd, unit in zip(answers, means, deviations, units, strict=True)
    )
    return Reliability(
        items,
        reversed_names,
        rows,
        means,
        deviations,
        np.array([[each.min(), each.max()] for each in answers]),
        alpha,
        reliability.alpha_interval(alpha, centred, _LEVEL),
        reliability.omega(covariance),
        *reliability.without_each(covariance),
        [item.name for item, turned in zip(items, backwards, strict=True) if turned],
    )


def figure_text(value: float) -> str:
    return "undefined" if math.isnan(value) else bounded(value)


def range_warning(found: Reliability) -> str:
    """Empty where the items share a scale."""
    spans = np.ptp(found.ranges, axis=1)
    if spans.max() <= 3 * np.sort(spans)[(len(spans) - 1) // 2]:
        return ""
    low, high = (f"{end:.6g}" for end in found.ranges[spans.argmax()])
    return (
        f"{found.items[spans.argmax()].name} runs from {low} to {high}, far wider than most items, and "
        "outweighs them. It may hold a missing code, or be on another scale."
    )


def compute(table: Table, variables: Sequence[Column], reversed: Sequence[Column]) -> Result:
    items, turned = list(dict.fromkeys(variables)), [column.name for column in reversed]
    if strangers := [column.name for column in reversed if column not in items]:
        raise UserError(
            f"Only an item can be reversed. Tick {listed(strangers)} in both lists, or in neither."
        )
    found = reliability_of(table, items, turned)
    arguments = [scores_code(table, items, [item for item in items if item.is_text]).replace("\n  ", "\n")]
    arguments += [f"reversed = {breakable_vector(map(r_value, turned))}"] * bool(turned)
    parts = [
        RCall(wrapped_call("scale_reliability", arguments)),
        _scale_table(found),
        RCall(wrapped_call("item_reliability", arguments)),
        _items_table(found),
        *left_out_notes(table, found.rows, items),
        *score_notes([item for item in items if item.is_text]),
        *_notes(found),
        *_words(found),
    ]
    return Result(f"Reliability of {listed([item.name for item in items], 5)}", parts)


def _scale_table(found: Reliability) -> ResultTable:
    fields = (
        Field("items", heads.word("items"), [len(found.items)], Role.COUNT),
        Field("n", heads.N, [len(found.rows)], Role.COUNT),
        Field("alpha", heads.head("alpha", "Cronbach's α"), [found.alpha], Role.BOUNDED),
        Field("conf.low", heads.end_head("lower", "95% CI", "lower"), found.interval[:1], Role.BOUNDED),
        Field("conf.high", heads.end_head("upper", "95% CI", "upper"), found.interval[1:], Role.BOUNDED),
        Field("omega", heads.head("omega", "McDonald's ω"), [found.omega], Role.BOUNDED),
    )
    return ResultTable("scale", "Reliability of the scale", fields, decimals=3)


def _items_table(found: Reliability) -> ResultTable:
    names = [item.name for item in found.items]
    turned = ["yes" if name in found.reversed else "no" for name in names]
    fields = (
        Field("item", heads.head("", "Item"), names, Role.LABEL),
        Field("reversed", heads.word("reversed"), turned, Role.TEXT),
        Field("mean", heads.head("mean", "*M*"), found.means),
        Field("sd", heads.head("sd", "*SD*"), found.deviations),
        Field("item.rest", heads.head("item.rest", "Item-rest *r*"), found.item_rest, Role.BOUNDED),
        Field(
            "alpha.without", heads.head("alpha.without", "α without it"), found.alpha_without, Role.BOUNDED
        ),
    )
    return ResultTable("items", "The items", fields, decimals=3)


def _notes(found: Reliability) -> Iterator[Part]:
    if found.reversed:
        yield Note("The means are of the answers as given, before any is reversed.", under="items")
    if codes := likely_codes(found.items):
        yield Note(f"{codes_text(codes)} Declare missing codes in the variables' settings.", warns=True)
    elif warning := range_warning(found):
        yield Note(warning, under="items")
    if math.isnan(found.omega):
        few = len(found.items) < 3
        yield Note(
            "ω needs three items." if few else "There is no ω, as one factor does not fit these items."
        )
    if found.backwards and not codes:
        names = [item.name for item in found.items]
        yield Note(
            f"Running against the other items: {listed(found.backwards)}." + advice(" Check the wording."),
            under="items",
        )
        turned = [name for name in names if (name in found.reversed) != (name in found.backwards)]
        yield Offer(
            "Reliability with these turned round",
            Link("reliability", {"variables": names, "reversed": turned}),
        )


def _words(found: Reliability) -> Iterator[Part]:
    if math.isnan(found.alpha):
        yield Reading("The items add up to the same total in every row, so there is no α.")
        return
    low, high = map(bounded, found.interval)
    verdict = "meets" if round(found.alpha, 2) >= _USUAL_MINIMUM else "falls short of"
    text = (
        f"α is {bounded(found.alpha)}. That {verdict} the usual minimum for a scale, which is "
        f"{bounded(_USUAL_MINIMUM)}. α rises with the number of items, and does not show that they measure "
        "one thing."
    )
    if weak := [item.name for item, r in zip(found.items, found.item_rest, strict=True) if r < _WEAK]:
        text += f" Correlating under {bounded(_WEAK)} with the rest: {listed(weak)}."
    yield Reading(text)
    omega = "" if math.isnan(found.omega) else f", and McDonald's ω = {bounded(found.omega)}"
    yield sentence(
        f"The {counted(len(found.items), 'item')} had Cronbach's α = {bounded(found.alpha)}, 95% CI "
        f"[{low}, {high}]{omega}."
    )


@dataclass(frozen=True)
class _Items(VariableChoices):
    def suits(self, column: Column) -> bool:
        return is_score(column)


@dataclass(frozen=True)
class _Reversed(_Items):
    def initial(self, context: Context, model_id: int | None) -> Any:
        return []


ANALYSIS = Analysis(
    "reliability",
    "Reliability",
    "How well the items of a questionnaire agree: Cronbach's α and McDonald's ω. To get each person's score "
    "as well, use Data ▸ Build a scale.",
    "Analyse/Explore the data",
    130,
    (_Items("variables", "Items"), _Reversed("reversed", "Reversed items")),
    compute,
)
