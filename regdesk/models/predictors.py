"""The columns that a model predicts from: what values each takes, and where it is held when none is given."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from regdesk.data.column import NO_LEVEL, Column, Kind, date_text, number_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.correlation import mean_and_sd
from regdesk.formula.deparse import deparse
from regdesk.formula.design import design_block, whole_design
from regdesk.formula.syntax import Call, Chain, Name, variable_names, walk
from regdesk.models.estimates import Estimates
from regdesk.models.model import Model
from regdesk.results.result import Field, Role
from regdesk.results.wording import number
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_NONE: Floats = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its values are numbers; those of a text column are positions in its levels. NaN is a gap."""

    source: Column
    typical: float
    """The mean, or the reference level."""
    low: float
    high: float
    levels: Floats
    """The only values that it may take. Empty unless it is text, or used as in `factor(k)`."""
    centred: bool = False
    """`typical` is the mean at which it was centred, and that is not the mean of the model's rows."""
    names_groups: bool = False
    """It is no predictor, but says which of a mixed model's groups a case is in."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def is_categorical(self) -> bool:
        return len(self.levels) > 0

    def text(self, value: float) -> str:
        """For a sentence or a label."""
        if self.source.is_text:
            return self.source.levels[int(value)]
        if self.source.kind is Kind.DATE:
            return date_text(value)
        if self.is_categorical or value == round(value) or value == float(f"{value:.5g}"):
            return number_text(value)
        origins = abs(value) / (self.high - self.low or np.inf)
        return number(value, 3 + round(np.log10(max(origins, 1))))

    def level_name(self, value: float) -> str:
        """'Low', but 'cyl 4' where the level alone would pass for a quantity."""
        text = self.text(value)
        return text if any(character.isalpha() for character in text) else f"{self.name} {text}"

    @property
    def range_text(self) -> str:
        return f"{self.text(self.low)} to {self.text(self.high)}"

    def column(self, values: Floats) -> Column:
        data = np.nan_to_num(values, nan=NO_LEVEL).astype(np.int32) if self.source.is_text else values
        return Column(self.name, self.source.used_as, data, self.source.levels)

    def field(self, values: Floats, reserved: Iterable[str] = ()) -> Field:
        """`reserved` are the keys of the table's other fields."""
        key = f"{self.name}.value" if self.name in reserved else self.name
        if self.source.used_as is Kind.NUMERIC:
            # Whole numbers are often labels, as of a diet or a rat. R may print large ones with an exponent.
            is_whole = ((values == np.rint(values)) & (np.abs(values) < 1e4)).all()
            return Field(key, self.name, values, Role.COUNT if is_whole else Role.NUMBER)
        texts = [None if np.isnan(value) else self.text(value) for value in values.tolist()]
        return Field(key, self.name, texts, Role.TEXT)


Predictors = Mapping[str, Predictor]


def values_in(column: Column, rows: Ints) -> Floats:
    """As a Predictor has them."""
    data = column.on_rows(rows)
    return np.where(data == NO_LEVEL, np.nan, data) if column.is_text else data


def predictors_of(model: Model, rows: Ints | None = None) -> dict[str, Predictor]:
    """In the formula's order, described over the rows used unless others are given."""
    schema, rows = model.schema, model.rows if rows is None else rows
    factors = {
        names[0]: index
        for index in reversed(schema.predictors)
        if schema.variables[index].levels and len(names := variable_names(schema.variables[index].node)) == 1
    }
    names = [name for name in schema.predictor_columns if name in model.table]
    return {name: _described(model, model.predictor_column(name), rows, factors.get(name)) for name in names}


def unbounded_predictor(model: Model, name: str) -> Predictor:
    """For a variable that is no predictor of the model, and so cannot be extrapolated."""
    return replace(_described(model, model.table[name], model.rows, None), low=-np.inf, high=np.inf)


def _described(model: Model, column: Column, rows: Ints, factor: int | None) -> Predictor:
    """`factor` is the categorical variable of the schema that is made from this column alone."""
    checkpoint()
    values = values_in(column, rows)
    if column.missing_count:
        values = values[~np.isnan(values)]
    if not len(values):
        raise UserError(f"{column.name} has no values in the rows used. Remove it from the model.")
    low, high = float(values.min()), float(values.max())
    levels = np.unique(values) if column.is_text or factor is not None else _NONE
    variable = None if factor is None else model.schema.variables[factor]
    if variable is not None and factor is not None and len(levels) <= len(variable.levels):
        at_reference = np.flatnonzero(model.design.variable(factor) == variable.reference)
        typical = values_in(column, model.rows[at_reference[:1]]) if len(at_reference) else levels
        return Predictor(column, float(np.nan_to_num(typical[0], nan=low)), low, high, levels)
    if column.is_text:
        return Predictor(column, low, low, high, levels)
    mean, centre = float(values.mean().clip(low, high)), _centre(model, column)
    if centre is None or abs(centre - mean) <= 1e-9 * (high - low):
        return Predictor(column, mean, low, high, _NONE)
    return Predictor(column, centre, low, high, _NONE, centred=True)


def _centre(model: Model, column: Column) -> float | None:
    """The mean at which the variable was centred. That takes in rows that the model may leave out."""
    schema, name = model.schema, Name(column.name)
    for node in (part for index in schema.predictors for part in walk(schema.variables[index].node)):
        match node:
            case Call("scale", (argument, *_)) if argument == name:
                centre = schema.memory[deparse(node)][0]
                return float(centre) if centre and _is_mean(centre, column, model.table) else None
            case Chain((argument, Call("mean", (same, *_)) as mean), ("-",)) if argument == same == name:
                return float(schema.memory[deparse(mean)])
    return (
        0.0
        if (model.n < model.table.case_count or model.table.excluded_count)
        and _is_mean(0.0, column, model.table)
        else None
    )


def _is_mean(value: float, column: Column, table: Table) -> bool:
    """Of the rows in use or of all, but for rounding."""
    everything = (
        replace(table, excluded=None) if table.excluded_count and table.frequencies is None else table
    )
    samples = (column.data[each.cases(~column.missing())] for each in dict.fromkeys([table, everything]))
    return any(abs(mean - value) <= 1e-6 * sd for mean, sd in map(mean_and_sd, samples))


def find_predictor(predictors: Predictors, name: str, model: Model) -> Predictor:
    if name not in predictors:
        others = f" Its predictors are {listed(list(predictors))}." if predictors else ""
        raise UserError(f"{name} is not a predictor of {model.name}.{suggestion(name, predictors) or others}")
    return predictors[name]


def combinations(values: Mapping[str, Floats]) -> dict[str, Floats]:
    """Every combination, the first name varying fastest, as in R's `expand.grid`."""
    count, run, spread = int(np.prod([len(each) for each in values.values()])), 1, {}
    for name, each in values.items():
        spread[name] = each[np.arange(count) // run % len(each)]
        run *= len(each)
    return spread


def table_at(predictors: Predictors, values: Mapping[str, Floats]) -> Table:
    """With no values, one row of nothing, which is all that `y ~ 1` needs."""
    columns = tuple(predictors[name].column(each) for name, each in values.items())
    return Table(columns, np.arange(len(columns[0]) if columns else 1))


def estimates_at(
    model: Model, predictors: Predictors, values: Mapping[str, Floats], response: bool = True
) -> dict[str, Estimates]:
    """`Model.predict` for no more rows than make one block."""
    design, defined = whole_design(model.schema, table_at(predictors, values))
    return model.predict(design_block(design, defined, slice(0, design.row_count)), response)


def place_text(predictors: Predictors, values: Mapping[str, Floats], row: int) -> str:
    """'dose is 2 and group is Low'."""
    return listed([f"{name} is {predictors[name].text(each[row])}" for name, each in values.items()], most=6)
