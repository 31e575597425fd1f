"""Slopes as odds ratios, rate ratios and the like, with their intervals."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.formula.syntax import variable_names
from regdesk.models.coefficients import interval_fields
from regdesk.models.model import Model
from regdesk.models.r_blocks import intervals_code, level_argument
from regdesk.models.r_code import model_name
from regdesk.results.advice import advice
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, ResultTable, Role
from regdesk.results.wording import level_text
from regdesk.support.phrases import listed


def summary_ratio_parts(model: Model, can_profile: bool) -> Iterator[Part]:
    """A summary must come at once, so that of a very large model has Wald's intervals."""
    if not (model.ratio_name and model.model_df):
        return
    if can_profile or model.is_robust:
        yield from ratio_parts(
            model, model.confidence_intervals(), intervals_code(model), not model.is_robust
        )
        return
    yield Note(
        "With so large a model, the ratios have Wald intervals. The analysis “Confidence intervals” finds "
        "profile intervals, which are better for a predictor that concerns few events."
    )
    code = f"lmtest::coefci({model_name(model)}{level_argument(model)}, df = {r_value(model.test_df)})"
    yield from ratio_parts(model, model.wald_intervals(), code, False)


def ratio_parts(model: Model, ends: tuple[Floats, Floats], ends_code: str, profiled: bool) -> Iterator[Part]:
    """`ends` are those of the coefficients' intervals. Nothing unless the slopes are log ratios."""
    if not (model.ratio_name and model.model_df):
        return
    slopes, level = model.slopes, model.spec.level
    # A ratio for one small unit, such as a dollar, would round to 1.
    digits = 7 if np.abs(model.coefficients[slopes]).min() < 0.01 else 4
    table = f"ratios({model_name(model)}, {r_value(model.ratio_name)}, {ends_code})"
    yield RCall(wrapped_call("print", [table, f"digits = {digits}"]))
    with np.errstate(over="ignore"):
        ratios, low, high = (np.exp(each[slopes]) for each in (model.coefficients, *ends))
    fields = (
        Field("term", "", [model.names[slope] for slope in slopes], Role.LABEL),
        Field("estimate", model.ratio_name, ratios, Role.RATIO),
        *interval_fields(level, low, high),
    )
    method = "profile" if profiled else "Wald"
    title = f"{model.ratio_name.replace('atio', 'atios')} with {level_text(level)} {method} intervals"
    title += f", {model.direction}" * bool(model.direction)
    yield ResultTable("ratios", title, fields, Layout.MATRIX, digits=digits)
    yield from curved_notes(model)


def curved_notes(model: Model) -> Iterator[Note]:
    if curved := _curved_predictors(model):
        yield Note(
            f"No single ratio describes {listed(curved)}, as it enters through a curve: the ratios of its "
            "terms mean little by themselves." + advice(" Read the results in words, or use the profiler.")
        )


def _curved_predictors(model: Model) -> list[str]:
    """Those that several numeric columns are made from."""
    columns: Counter[str] = Counter()
    for term in model.schema.terms:
        variable = model.schema.variables[term.variables[0]]
        if len(term.variables) == 1 and not variable.levels:
            columns.update(dict.fromkeys(variable_names(variable.node), len(term.columns)))
    return [name for name, count in columns.items() if count > 1]
