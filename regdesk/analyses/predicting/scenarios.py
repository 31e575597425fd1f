"""The rows to predict for: what was typed, loaded or found in the data, with the rest held."""

import math
from dataclasses import field, replace

import numpy as np

from regdesk.analyses.predicting.case_weights import predictors_and_weights
from regdesk.analyses.predicting.given_values import MOST_ROWS, Cells, level_positions, read_values
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.design import design_for
from regdesk.models.group_predictions import group_variables, memberships, own_values, slope_variables
from regdesk.models.model import Model
from regdesk.models.predictors import (
    Predictor,
    combinations,
    find_predictor,
    table_at,
    unbounded_predictor,
    values_in,
)
from regdesk.models.random_effects import HasGroups
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_MOST_VALUES = 50_000_000


@dataclass(frozen=True, eq=False)
class Scenarios:
    predictors: dict[str, Predictor]
    """With those that a new case's weight depends on, which are never held."""
    rows: dict[str, Floats]
    typed: dict[str, Floats]
    """Each combination of these is crossed with each of `rows`."""
    held: dict[str, Floats]
    """One value each."""
    data_rows: Ints | None
    """The positions of `rows`, where they are the data's own."""
    implied: dict[str, Floats] = field(default_factory=dict)
    """For each prediction, what its known group always has, in place of a held value."""

    @property
    def row_count(self) -> int:
        return max(map(len, self.rows.values()), default=1) if self.data_rows is None else len(self.data_rows)

    @property
    def count(self) -> int:
        return self.row_count * math.prod(map(len, self.typed.values()))

    def repeated(self, per_row: Floats) -> Floats:
        return np.tile(per_row, self.count // self.row_count)

    def given(self) -> dict[str, Floats]:
        """A value for each prediction."""
        crossed = {name: np.repeat(each, self.row_count) for name, each in combinations(self.typed).items()}
        return {name: self.repeated(each) for name, each in self.rows.items()} | crossed | self.implied

    def everything(self) -> dict[str, Floats]:
        return self.given() | {name: np.broadcast_to(value, self.count) for name, value in self.held.items()}


def rows_without_outcome(model: Model) -> Ints:
    """Those that have all the predictors, at levels that the model has seen."""
    missing = model.frame.missing_rows
    left_out = missing[np.isnan(np.atleast_2d(model.design.values[0])[:, missing]).any(axis=0)]
    imputed = (
        model.rows[np.isnan(next(iter(model.responses.values())))] if model.spec.imputations else missing[:0]
    )
    rows: Ints = np.union1d(left_out, imputed)
    if len(rows):
        rows = rows[np.isin(rows, design_for(model.schema, model.table, skip_unseen=True).rows)]
    return rows


def scenarios_for(model: Model, typed: Cells, new_rows: Cells, own_rows: bool) -> Scenarios:
    predictors, needed = predictors_and_weights(model), model.schema.predictor_columns
    if isinstance(model, HasGroups):
        needed = (*needed, *slope_variables(model))
        new_rows = _with_new_groups_blank(model, new_rows)
    values = {
        name: read_values(find_predictor(predictors, name, model), typed[name])
        for name in typed
        if typed[name]
    }
    free = [name for name in predictors if name not in values]
    data_rows = _own_rows(model, new_rows) if own_rows else None
    if data_rows is not None:
        # A computed weight may be missing with the outcome, and is then worked out from the prediction.
        recorded = [name for name in free if name in needed or not model.table[name].expression]
        rows = {name: values_in(model.table[name], data_rows) for name in recorded}
    else:
        rows = {
            name: read_values(predictors[name], new_rows[name], True) for name in free if new_rows.get(name)
        }
    if new_rows and not rows:
        advice = f"It needs {listed(free)}." if free else "It needs none but those that you typed."
        raise UserError(f"The new rows have no column that {model.name} needs. {advice}")
    held = {
        name: np.array([predictors[name].typical]) for name in free if name in needed and name not in rows
    }
    scenarios = Scenarios(predictors, rows, values, held, data_rows)
    most = min(MOST_ROWS, _MOST_VALUES // max(len(predictors), 1))
    if scenarios.count > most:
        raise UserError(
            f"That makes {scenarios.count:,} predictions, and the limit is {most:,}. Give fewer values."
        )
    return _with_groups_own(model, scenarios) if isinstance(model, HasGroups) else scenarios


def _with_groups_own(model: HasGroups, scenarios: Scenarios) -> Scenarios:
    groups = memberships(model, table_at(scenarios.predictors, scenarios.everything()))
    found = {name: own_values(model, groups, name) for name in scenarios.held if name in model.table}
    implied = {
        name: np.where(np.isnan(own), scenarios.held[name], own)
        for name, own in found.items()
        if own is not None
    }
    held = {name: value for name, value in scenarios.held.items() if name not in implied}
    return replace(scenarios, held=held, implied=implied)


def _with_new_groups_blank(model: HasGroups, new_rows: Cells) -> Cells:
    """In whole rows, a name that the model has not seen is a new group."""
    blanked = dict(new_rows)
    for name in group_variables(model):
        if name in new_rows and name not in model.schema.predictor_columns and model.table[name].is_text:
            group = unbounded_predictor(model, name)
            is_seen = np.isin(level_positions(group, new_rows[name]), group.levels)
            blanked[name] = [
                cell if seen else None for cell, seen in zip(new_rows[name], is_seen, strict=True)
            ]
    return blanked


def _own_rows(model: Model, new_rows: Cells) -> Ints:
    if new_rows:
        raise UserError("Predict either new rows or the rows that have no outcome, not both at once.")
    if not len(rows := rows_without_outcome(model)):
        raise UserError(f"No row lacks {model.outcome_label} and yet has all the predictors of {model.name}.")
    return rows
