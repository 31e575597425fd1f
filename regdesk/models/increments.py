"""A realistic change in a predictor, for putting its coefficient into words."""

import math

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.reads import ask
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.syntax import Call, Chain, Constant, Name
from regdesk.models.logged_outcome import BASES, Logarithm, logarithm_of
from regdesk.models.model import Model
from regdesk.models.parts import sampled
from regdesk.support.records import dataclass

_LOG_TOLERANCE = 1e-4
_COLUMNS_SEARCHED = 100
_NEAR_ZERO = 0.2
"""As a share of the variable's range."""


@dataclass(frozen=True)
class Increment:
    size: float
    """On the scale of the design's column."""
    words: str
    """Completes 'where ...': 'support is 0.1 higher'."""
    origin: str
    """Where the design's column is zero: 'support is 0'."""


def increment_of(model: Model, index: int) -> Increment:
    """For a numeric variable of the schema that has one column."""
    variable = model.schema.variables[index]
    values = np.ravel(model.design.variable(index, sampled(model)))
    if logarithm := logarithm_of(variable.node):
        return _multiple(logarithm, values)
    match variable.node:
        case Call("scale", (Name(name),)):
            return Increment(1, f"{name} is one standard deviation higher", f"{name} is at its mean")
        case Call("scale", (Name(name), Constant(False)), (_, "scale")):
            return _round_increment(name, values - values[0], f"{name} is at its mean")
        case Call("I", (Chain((Name(name), Call("mean", (Name(same), *_))), ("-",)),)) if same == name:
            return _round_increment(name, values - values[0], f"{name} is at its mean")
        case Call("I", (Chain((Name(name), Constant(float(centre))), ("-",)),)):
            return _round_increment(name, values - values[0], f"{name} is {centre:.10g}")
        case Name(name) if name in model.table:
            return _of_column(model, model.table[name], values)
    return _round_increment(variable.label, values, f"{variable.label} is 0")


def outside_remark(model: Model, index: int) -> str:
    """Empty if the data reach this variable's zero, which is where its partners' coefficients hold."""
    schema = model.schema
    if schema.variables[index].levels or schema.variables[index].width > 1:
        return ""
    values = model.design.variable(index)
    if not values.min() <= 0 <= values.max():
        return " (outside the data)"
    partners = {each for term in schema.terms if index in term.variables for each in term.variables}
    near = _NEAR_ZERO * np.ptp(values)
    for levels in (model.design.variable(each) for each in partners if schema.variables[each].levels):
        present = np.count_nonzero(np.bincount(levels))
        if any(
            np.count_nonzero(np.bincount(levels[side])) < present
            for side in (values <= near, values >= -near)
        ):
            return " (outside the data of some groups)"
    return ""


def _round_increment(name: str, values: Floats, origin: str) -> Increment:
    size = round_step(values)
    return Increment(size, f"{name} is {size:,.10g} higher", origin)


def _of_column(model: Model, column: Column, values: Floats) -> Increment:
    name, size = column.name, round_step(values)
    if column.kind is Kind.DATE:
        return Increment(size, f"{name} is {column.amount(size)} later", f"{name} is 1970-01-01")
    if column.kind is Kind.DURATION:
        return Increment(size, f"{name} is {column.amount(size)} longer", f"{name} is 0")
    if logarithm := _logged_column(model, values, model.rows[sampled(model)]):
        multiple = _multiple(logarithm, values)
        return Increment(
            multiple.size, f"{multiple.words} ({name} {multiple.size:.3g} higher)", f"{name} is 0"
        )
    low, high = values.min(), values.max()
    if low < high and np.isin(values, (low, high)).all():
        return Increment(high - low, f"{name} is {high:.10g} rather than {low:.10g}", f"{name} is 0")
    return _round_increment(name, values, f"{name} is 0")


def _logged_column(model: Model, values: Floats, rows: Ints) -> Logarithm | None:
    """Another column of which these values are the logarithm, as `lgdp` is of `gdp`."""
    for column, base in ask(model.table, _antilogs_in_row, int(rows[0]), float(values[0])):
        others = column.data[rows]
        if (
            len(np.unique(values.round(2))) > 3
            and others.min() > 0
            and np.abs(np.log(others) / math.log(base) - values).max() < _LOG_TOLERANCE
        ):
            return Logarithm(column.name, base, 0)
    return None


def _antilogs_in_row(table: Table, row: int, value: float) -> list[tuple[Column, float]]:
    """The columns whose logarithm in this row is `value`, each with the base."""
    return [
        (column, base)
        for column in table.columns[:_COLUMNS_SEARCHED]
        if column.used_as is Kind.NUMERIC and (cell := column.data.item(row)) > 0
        for base in BASES.values()
        if abs(math.log(cell, base) - value) < _LOG_TOLERANCE
    ]


def _multiple(logarithm: Logarithm, logs: Floats) -> Increment:
    base = logarithm.base
    reach = float(np.ptp(logs)) * math.log(base)
    choices = [(10.0, "ten times as large")] if base == 10 else []
    choices += [(2.0, "twice as large"), (1.1, "10% larger")]
    factor, words = next((choice for choice in choices if math.log(choice[0]) <= reach), (1.01, "1% larger"))
    return Increment(
        math.log(factor, base),
        f"{logarithm.argument} is {words}",
        f"{logarithm.label} is {1 - logarithm.shift:g}",
    )


def round_step(values: Floats) -> float:
    """The power of ten nearest the standard deviation that the variable can really take."""
    if not np.ptp(values):
        return 1.0
    power = min(round(math.log10(values.std())), math.floor(math.log10(np.ptp(values)) + 1e-9))
    return 10.0 ** (max(power, 0) if (values % 1 == 0).all() else power)
