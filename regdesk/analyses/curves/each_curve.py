"""A curve fitted to each of many groups, such as the compounds of a screen: one table, and small plots."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.by_group import GroupChoice
from regdesk.analyses.options import ModelChoice
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, ratio
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.evaluate import Scope
from regdesk.formula.syntax import Name, joined
from regdesk.formula.values import factor_of
from regdesk.models.coefficients import interval_fields
from regdesk.models.curves.derived import parameter_nodes
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.r_calls import named_values
from regdesk.models.curves.separately import SeparateFits, fit_separately
from regdesk.models.r_blocks import level_argument, r_names
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.charts import are_spaced_by_ratios
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, PlotGrid, Points
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, number, plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

_MOST_GROUPS = 10_000
_MOST_PLOTS, _PLOTS_ON_A_PAGE, _COLUMNS = 400, 24, 4
_POINTS_ON_A_LINE = 60
_MOST_LINES = 4


def compute(table: Table, model: CurveModel, by: Column) -> Result:
    factor = factor_of(Scope(table).evaluate(Name(by.name)))
    codes = factor.codes[model.rows]
    present = np.flatnonzero(np.bincount(codes[codes >= 0]))
    if not 2 <= len(present) <= _MOST_GROUPS:
        raise UserError(
            f"{by.name} has {counted(len(present), 'different value')} in the rows in use. Choose a variable "
            f"that makes from 2 to {_MOST_GROUPS:,} groups."
        )
    present = present[_reading_order([factor.levels[k] for k in present])]
    places = np.zeros(len(factor.levels), np.intp)
    places[present] = np.arange(len(present))
    groups, levels = np.where(codes < 0, -1, places[codes]), [factor.levels[k] for k in present]
    names = [
        name for name, free in zip(model.equation.parameters, model.constraints.free, strict=True) if free
    ]
    curve = model.equation.curve
    key = (
        names.index(curve.key)
        if curve and curve.key in names
        else int(model.constraints.shape().linear.argmin())
    )
    fits = fit_separately(model, groups, len(levels), key)
    # In a sentence, a bare number would not read as a group.
    called = [f"{by.name} {level}" if level.isdecimal() else level for level in levels]
    parts: list[Part] = [
        RCall(_code(model, by, fits, levels, names, key)),
        _table(model, fits, levels, names, key, np.bincount(groups[groups >= 0])),
        *_notes(model, by, fits, called, names, int((groups < 0).sum())),
        *_words(model, fits, called, names[key], key),
        *_pages(model, fits, groups, called),
    ]
    return Result(f"{model.name} for each level of {by.name}", parts)


def _reading_order(levels: Sequence[str]) -> list[int]:
    """Well 2 comes before well 10, unless the levels have an order other than the alphabet's."""
    order, folded = list(range(len(levels))), [level.casefold() for level in levels]
    letters = [re.sub(r"\W|_", "", level) for level in folded]
    if all(each != sorted(each) for each in (list(levels), folded, letters)) or any(
        re.search(r"\d[.,]\d|^-\d", level) for level in levels
    ):
        return order
    return sorted(order, key=lambda k: re.sub(r"\d+", lambda digits: digits[0].zfill(20), folded[k]))


def _code(
    model: CurveModel, by: Column, fits: SeparateFits, levels: Sequence[str], names: Sequence[str], key: int
) -> str:
    arguments = [model_name(model), r_value(by.name), r_value(names[key]) + level_argument(model)]
    if fits.shape.positive.any():
        arguments.append(f"positive = {r_names(np.array(names)[fits.shape.positive].tolist())}")
    if model.levels:
        free = zip(model.equation.parameters, model.constraints.free, parameter_nodes(model, 0), strict=True)
        right = model.equation.written([Name(name) if is_free else node for name, is_free, node in free])
        start = named_values("c", names, model.parameter_values[0, model.constraints.free])
        arguments += [
            f"curve = {deparse(joined('~', [model.schema.formula.outcome, right]))}",
            f"start = {deparse(start)}",
        ]
    whole = fits.undetermined.all(axis=1)
    hidden = [
        f"{name}{r_names(np.array(levels)[chosen].tolist())}"
        for name, chosen in (
            ("", whole),
            *(
                (f"{r_name(name)} = ", own & ~whole)
                for name, own in zip(names, fits.undetermined.T, strict=True)
            ),
        )
        if chosen.any()
    ]
    plain = wrapped_call("each_curve", arguments)
    if not hidden:
        return plain
    hiding = wrapped_call("each_curve", [*arguments, "undetermined = list(" + ",\n".join(hidden) + ")"])
    if hiding.count("\n") < max(_MOST_LINES, plain.count("\n") + 2):
        return hiding
    return f"# R also prints the values that are NA here. The data cannot determine them.\n{plain}"


def _table(
    model: CurveModel, fits: SeparateFits, levels: Sequence[str], names: Sequence[str], key: int, sizes: Ints
) -> ResultTable:
    fields = [Field("group", "", levels, Role.LABEL), Field("nobs", heads.N, sizes, Role.COUNT)]
    for place, name in enumerate(names):
        fields.append(Field(f"estimate.{name}", name, fits.estimates[:, place]))
        fields.append(Field(f"std.error.{name}", None, fits.std_errors[:, place]))
        if place == key:
            fields += interval_fields(model.spec.level, *fits.key_ends.T)
    fields += [
        Field("r.squared", heads.R_SQUARED, 1 - ratio(fits.squares, fits.total_squares), Role.BOUNDED),
        Field("sigma", None, np.sqrt(fits.squares / np.where(fits.df > 0, fits.df, np.nan))),
    ]
    return ResultTable("curves", f"{model.equation.title} for each group", tuple(fields), digits=3)


def _notes(
    model: CurveModel,
    by: Column,
    fits: SeparateFits,
    levels: Sequence[str],
    names: Sequence[str],
    ungrouped: int,
) -> Iterator[Note]:
    vague = fits.undetermined.any(axis=1) & fits.fitted & ~fits.unresponsive
    findings = (
        (fits.unresponsive, "There is no clear response, and so no curve to describe, in {}."),
        (~fits.fitted, "No curve could be fitted, for too few rows or different values, to {}."),
        (vague, "The data cannot determine the parameters shown as NA for {}."),
        (
            ~fits.settled & ~vague & fits.fitted & ~fits.unresponsive,
            "The search did not settle for {}, so fit each of those alone.",
        ),
        ((fits.df == 0) & fits.fitted, "No rows are left to estimate the error from in {}."),
    )
    for chosen, text in findings:
        if chosen.any():
            yield Note(text.format(listed([levels[group] for group in np.flatnonzero(chosen).tolist()])))
    for name, chosen in zip(names, fits.loose.T, strict=True):
        if chosen.any():
            own = listed([levels[group] for group in np.flatnonzero(chosen).tolist()])
            yield Note(f"{name} is only roughly known for {own}: its interval lacks an end, or is very wide.")
    if vague.any():
        yield Note(model.remedy, published="")
    if model.constraints.shared.any():
        yield Note("Each group is fitted alone here, so no parameter is shared.")
    if model.equation.groups and by.name not in model.schema.predictor_columns:
        yield Note(f"Each curve pools the levels of {plain_name(model.schema.variables[-1].label)}.")
    if ungrouped:
        yield Note(f"Left out for having no {by.name}: {counted(ungrouped, 'row')}.")


def _words(
    model: CurveModel, fits: SeparateFits, levels: Sequence[str], name: str, key: int
) -> Iterator[Part]:
    values = fits.estimates[:, key]
    text = f"The {level_text(model.spec.level)} profile interval is for {name}, from its own group's rows."
    if np.isfinite(values).sum() > 1:
        low, high = int(np.nanargmin(values)), int(np.nanargmax(values))
        text += (
            f" {name} runs from {number(values[low])} ({levels[low]}) to {number(values[high])} "
            f"({levels[high]})."
        )
    yield Reading(text)


def _pages(model: CurveModel, fits: SeparateFits, groups: Ints, levels: Sequence[str]) -> Iterator[Part]:
    if model.equation.input_count > 1:
        return
    x, count = model.problem.variables[0, 0], min(len(levels), _MOST_PLOTS)
    curve = model.equation.curve
    logarithmic = (
        curve.logarithmic if curve else bool(x.min() >= 0) and are_spaced_by_ratios(np.unique(x[x > 0]))
    )
    order = np.argsort(groups, kind="stable")
    ends = np.searchsorted(groups[order], np.arange(count + 1))
    sorted_x, sorted_y, rows = x[order], model.frame.observed[order], model.rows[order]
    with np.errstate(all="ignore"):
        scaled = np.log(np.where(sorted_x > 0, sorted_x, np.nan)) if logarithmic else sorted_x
        low, high = (pick.reduceat(scaled[: ends[-1]], ends[:-1]) for pick in (np.fmin, np.fmax))
    places = np.linspace(low, high, _POINTS_ON_A_LINE, axis=1)
    places = np.exp(places) if logarithmic else places
    heights = fits.shape.evaluated(fits.points[:count], places[None], ())[0]
    across = Axis(plain_name(model.title_of(model.schema.variables[1].label)), logarithmic=logarithmic)
    up = Axis(plain_name(model.title_of(model.outcome_label)))
    vague = fits.undetermined.sum(axis=1)
    plots = []
    for group, is_fitted in enumerate(fits.fitted[:count]):
        own = slice(ends[group], ends[group + 1])
        line = Line(places[group], heights[group], Ink.ALERT if vague[group] else Ink.FIT, bool(vague[group]))
        layers: tuple[Layer, ...] = (
            Points(sorted_x[own], sorted_y[own], rows[own]),
            *[line] * int(is_fitted),
        )
        plots.append(Plot(levels[group], across, up, layers))
    for first in range(0, count, _PLOTS_ON_A_PAGE):
        page = tuple(plots[first : first + _PLOTS_ON_A_PAGE])
        yield PlotGrid(f"Curves {first + 1} to {first + len(page)} of {len(levels):,}", page, _COLUMNS)
    if len(levels) > count:
        yield Note(f"Only the first {count} curves are drawn. Filter the rows to see others.")


ANALYSIS = Analysis(
    "each-curve",
    "Fit the curve to each group",
    "Fits the curve to each of up to thousands of groups, and gives one table and a small plot of each.",
    "Analyse/Curves",
    440,
    (ModelChoice(), GroupChoice("by", "Groups")),
    compute,
    needs=CurveModel,
)
