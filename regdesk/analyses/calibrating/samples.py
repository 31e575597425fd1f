"""The unknowns: typed responses, or the rows that have a response and no amount."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from regdesk.analyses.calibrating.standard_curve import StandardCurve
from regdesk.analyses.calibrating.wells import typed_cells, wells_by_sample
from regdesk.analyses.options import Text
from regdesk.analyses.predicting.given_values import read_values
from regdesk.data.column import Column, Kind
from regdesk.data.ordinal import number_or_nan
from regdesk.data.table import Table
from regdesk.data.typed_lists import settled, split_list
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.evaluate import Scope
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import variable_names
from regdesk.formula.values import numbers_of
from regdesk.models.cache import Context
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, values_in
from regdesk.models.proposal import outcome_column
from regdesk.support.errors import UserError
from regdesk.support.phrases import suggestion
from regdesk.support.records import dataclass

MOST_SAMPLES = 5000


@dataclass(frozen=True)
class Responses(Text):
    """Stores the text as typed; receives each line's cells as texts, empty for an empty well."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        # The flag's own syntax is V,V.
        clear = (settled_responses(text, context.specs[-1], context.table, " " in text) for text in texts)
        return "\n".join("\t".join(line) for text in clear for line in self.resolve(text, context))

    def resolve(self, value: Any, context: Context) -> Any:
        """Where anything else parts the values, as in pasted cells, a comma inside one is a decimal mark."""
        text = str(value or "").rstrip("\r\n ")
        if not re.search(r"[\s;]", text.strip()):
            return [split_list(text)] if text.strip() else []
        if separator := next((each for each in "\t;" if each in text), ""):
            return [[cell.strip(" ,") for cell in line.split(separator)] for line in text.splitlines()]
        return typed_cells(text.splitlines())


def settled_responses(text: str, spec: ModelSpec, table: Table, decimal_commas: bool = True) -> str:
    """Done before the text is stored, so that no change to the data alters its meaning. Cells need none."""
    if re.search(r"[\t\n]", text.strip()):
        return text
    names = [name for name in variable_names(spec.outcome) if name in table]
    measured = table[names[0]] if len(names) == 1 else outcome_column(table, spec.outcome)
    return settled(text, measured.data, decimal_commas=decimal_commas)


@dataclass(frozen=True)
class Dilution(Text):
    """Stores a number or a variable's name, as text; receives the number or the Column."""

    def resolve(self, value: Any, context: Context) -> Any:
        text = str(value or "1").strip() or "1"
        if text in context.table:
            if context.table[text].used_as is not Kind.NUMERIC:
                raise UserError(f"{self.label}: {text} must hold numbers, such as 10 for a tenfold dilution.")
            return context.table[text]
        if not 0 < (factor := number_or_nan(text)) < math.inf:
            raise UserError(
                f"{self.label}: “{text}” is neither a variable nor a number above 0, such as 10 for a "
                f"tenfold dilution.{suggestion(text, context.table.names)}"
            )
        return factor

    def columns(self, value: Any) -> list[str]:
        return [value] if value and math.isnan(number_or_nan(str(value))) else []

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return new if value == old else value


@dataclass(frozen=True, eq=False)
class Sample:
    label: str
    responses: Floats
    """Of its replicates, as measured."""
    curve: int | None
    """The position of its group's curve, if that has one."""
    dilution: float

    @property
    def deviation(self) -> float:
        return float(self.responses.std(ddof=1)) if len(self.responses) > 1 else math.nan


def measured_variable(model: Model) -> str | None:
    """What the outcome is, or is a function of. Of an outcome such as a ratio of two, there is none."""
    names = [name for name in variable_names(model.schema.formula.outcome) if name in model.table]
    return names[0] if len(names) == 1 else None


def on_model_scale(model: Model, responses: Floats) -> Floats:
    name = measured_variable(model)
    values = _outcome_in(model, Table.of([Column.numeric(name, responses)])) if name else responses
    return np.where(np.isfinite(values), values, np.nan)


def _outcome_in(model: Model, table: Table) -> Floats:
    return numbers_of(Scope(table, model.schema.memory).evaluate(model.schema.formula.outcome))


def typed_samples(
    model: Model, curves: int, lines: Sequence[Sequence[str]], replicates: int, dilution: float | Column
) -> list[Sample]:
    """Each is read off every group's curve."""
    if isinstance(dilution, Column):
        raise UserError(f"Typed responses are in no row of {dilution.name}. Give their dilution as a number.")
    wells = {label: list(filter(None, cells)) for label, cells in wells_by_sample(lines, replicates).items()}
    _check_count(len(wells) * curves)
    name = measured_variable(model)
    source = model.table[name] if name else Column.numeric(model.outcome_label, [])
    predictor = Predictor(source, 0, -np.inf, np.inf, np.zeros(0))
    return [
        Sample(label, read_values(predictor, texts), curve, dilution)
        for label, texts in wells.items()
        if texts
        for curve in range(curves)
    ]


def row_samples(
    curves: Sequence[StandardCurve], sample: Column | None, dilution: float | Column
) -> list[Sample]:
    """Rows are replicates if they agree in `sample`, their group and their dilution."""
    model, table, groups = curves[0].model, curves[0].model.table, list(curves[0].group)
    name = measured_variable(model)
    measured = table[name].data if name else _outcome_in(model, table)
    rows: Ints = table.cases(table[curves[0].name].missing() & ~np.isnan(measured))
    _check_count(len(np.unique(rows if sample is None else sample.data[rows])))
    factors = dilution.data[rows] if isinstance(dilution, Column) else np.full(len(rows), dilution)
    levels = np.array([values_in(table[each], rows) for each in groups]).reshape(len(groups), len(rows))
    known = {tuple(curve.group.values()): place for place, curve in enumerate(curves)}
    sets: dict[tuple[str, int | None, float | None], list[int]] = {}
    for row, group, factor in zip(rows.tolist(), levels.T.tolist(), factors.tolist(), strict=True):
        label = (sample.text(row) if sample else "") or f"row {row + 1}"
        sets.setdefault((label, known.get(tuple(group)), factor if factor > 0 else None), []).append(row)
    _check_count(len(sets))
    return [
        Sample(label, measured[members], curve, factor or math.nan)
        for (label, curve, factor), members in sets.items()
    ]


def _check_count(count: int) -> None:
    if count > MOST_SAMPLES:
        raise UserError(f"There are {count:,} samples to read off, and {MOST_SAMPLES:,} is the most at once.")
