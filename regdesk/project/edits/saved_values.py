"""A model's fitted values, residuals and the like, as columns of the data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.data.column import Column
from regdesk.data.edits.shape import free_name
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.influence import studentised
from regdesk.formula.design import design_block, design_for
from regdesk.formula.schema import INTERCEPT
from regdesk.models.group_predictions import GroupPredictions
from regdesk.models.interfaces import HasResiduals
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.projection import ProjectionModel
from regdesk.models.random_effects import HasGroups
from regdesk.models.random_words import effect_name
from regdesk.models.requirements import offering
from regdesk.project.document import Document
from regdesk.project.edits.mentions import with_dots_spelt_out
from regdesk.project.edits.rows import with_table
from regdesk.support.records import dataclass

_PREDICTION = "Prediction intervals"

Columns = dict[str, tuple[Floats, str]]
"""By the ending of its name, each one's values and a remark for its label."""
Predicted = dict[str, Floats]
"""By category: lines for the value, its error and the ends of each interval, with a column per row."""


@dataclass(frozen=True)
class Quantity:
    label: str
    needs: type[Model]
    columns: Callable[[Any, Predicted], Columns]


def with_saved_values(document: Document, model: Model, quantities: Sequence[str]) -> Document:
    """They record the fit as it is now, and do not follow later changes."""
    table, predicted = document.table, _predicted(model)
    for quantity in (QUANTITIES[key] for key in quantities):
        found = quantity.columns(offering(quantity.needs, model, quantity.label), predicted)
        for ending, (values, remark) in found.items():
            column = Column.numeric(free_name(f"{model.name}_{ending}", table.names), values)
            label = f"{quantity.label}{remark}, saved from {model.name}: {model.spec.formula}"
            table = table.with_column(replace(column, label=label, edited=True))
    return with_table(with_dots_spelt_out(document), table)


def _predicted(model: Model) -> Predicted:
    """For every row that has its predictors, whether or not it was fitted."""
    if isinstance(model, HasGroups):
        found = GroupPredictions.of(model, model.table)
        return {"": found.lines(_weights(model, found.linear))}
    design = design_for(model.schema, model.table, skip_unseen=True)
    defined = np.ones(design.row_count, dtype=bool)

    def of_block(rows: slice) -> Predicted:
        found = model.predict(design_block(design, defined, rows)).items()
        return {key: np.array([of.values, of.errors, *of.interval(model.spec.level)]) for key, of in found}

    blocks = list(in_parallel(of_block, row_blocks(design.row_count, design.width)))
    predicted = {key: np.full((4, model.table.row_count), np.nan) for key in blocks[0]}
    for key, values in predicted.items():
        values[:, design.rows] = np.concatenate([block[key] for block in blocks], axis=1)
    if isinstance(model, HasResiduals):
        predicted[""][0, model.rows] = model.fitted
    return predicted


def _fitted(_: Model, predicted: Predicted) -> Columns:
    return {
        f"fitted_{key}" if key else "fitted": (of[0], key and f" for {key}") for key, of in predicted.items()
    }


def _ends(model: Model, stem: str, ends: Iterable[Floats]) -> Columns:
    named = zip(("lower", "upper"), ends, strict=True)
    return {f"{stem}_{end}": (at, f" ({model.spec.level * 100:g}%, {end} end)") for end, at in named}


def _confidence(model: Model, predicted: Predicted) -> Columns:
    each = (_ends(model, f"conf_{key}" if key else "conf", of[2:4]) for key, of in predicted.items())
    return {ending: column for found in each for ending, column in found.items()}


def _weights(model: Model, fitted: Floats) -> Floats:
    """A row's weight is its own, or where that is missing, the one that it would have as a new case."""
    table = model.table
    recorded = [column.name for column in table.columns if not column.expression]
    weights = np.array(CaseWeights(model, recorded).of(table, fitted))
    if model.frame.weights is not None:
        weights[model.rows] = model.frame.weights
    return weights


def _prediction(model: Model, predicted: Predicted) -> Columns:
    if isinstance(model, HasGroups) and model.outcome_scale.is_linear:
        return _ends(model, "pred", predicted[""][4:])
    model = offering(LinearModel, model, _PREDICTION)
    (fitted, errors, *_), df = predicted[""], np.array([model.test_df])
    weights = _weights(model, fitted)
    return _ends(model, "pred", model.interval(fitted, model.new_case_errors(errors, weights), df))


def _group_effects(model: HasGroups, _: Predicted) -> Columns:
    return {
        f"{part.columns.label}_{name}".replace(INTERCEPT, "level"): (
            _for_all_rows(model, part.effects[place, part.grouping.codes]),
            f" ({effect_name(part, place)}, by {part.grouping.title})",
        )
        for part in model.parts
        for place, name in enumerate(part.columns.names)
    }


def _for_all_rows(model: Model, of_rows_used: Floats) -> Floats:
    values = np.full(model.table.row_count, np.nan)
    values[model.rows] = np.where(np.isfinite(of_rows_used), of_rows_used, np.nan)
    return values


def _residuals(model: HasResiduals, predicted: Predicted) -> Columns:
    values, weightless = _for_all_rows(model, model.residuals), model.frame.weightless_rows
    if isinstance(model, LinearModel):
        values[weightless] = model.design.values[0][weightless] - predicted[""][0, weightless]
    return {"residual": (values, "")}


def _of_rows_used(ending: str, values: Callable[[Any], Floats]) -> Callable[[Any, Predicted], Columns]:
    return lambda model, _: {ending: (_for_all_rows(model, values(model)), "")}


QUANTITIES = {
    "fitted": Quantity("Fitted values", Model, _fitted),
    "residual": Quantity("Residuals", HasResiduals, _residuals),
    "std_residual": Quantity(
        "Standardised residuals",
        HasResiduals,
        _of_rows_used("std_residual", lambda model: model.standardised_residuals),
    ),
    "stud_residual": Quantity(
        "Studentised residuals",
        LinearModel,
        _of_rows_used("stud_residual", lambda model: studentised(model.standardised_residuals, model.df)),
    ),
    "confidence": Quantity("Confidence intervals for the mean", Model, _confidence),
    "prediction": Quantity(_PREDICTION, Model, _prediction),
    "group_effects": Quantity("The groups' own effects", HasGroups, _group_effects),
    "leverage": Quantity(
        "Leverage", ProjectionModel, _of_rows_used("leverage", lambda model: model.leverage)
    ),
    "cooks": Quantity(
        "Cook's distance", ProjectionModel, _of_rows_used("cooks", lambda model: model.cooks_distance)
    ),
}
