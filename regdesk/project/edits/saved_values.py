"""A model's fitted values, residuals and the like, as columns of the data."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights, prediction_errors
from regdesk.data.column import Column
from regdesk.data.edits.shape import free_name
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.influence import studentised
from regdesk.formula.design import design_for
from regdesk.models.estimates import Estimates, design_block
from regdesk.models.model import Model
from regdesk.project.document import Document
from regdesk.project.edits.mentions import with_dots_spelt_out
from regdesk.project.edits.rows import with_table

QUANTITIES = {
    "fitted": "Fitted values",
    "residual": "Residuals",
    "std_residual": "Standardised residuals",
    "stud_residual": "Studentised residuals",
    "confidence": "Confidence intervals for the mean",
    "prediction": "Prediction intervals",
    "leverage": "Leverage",
    "cooks": "Cook's distance",
}


def with_saved_values(document: Document, model: Model, quantities: Sequence[str]) -> Document:
    """They record the fit as it is now, and do not follow later changes."""
    table, predicted = document.table, _predicted(model)
    for quantity in quantities:
        for ending, (values, remark) in _columns(model, quantity, *predicted).items():
            column = Column.numeric(free_name(f"{model.name}_{ending}", table.names), values)
            label = f"{QUANTITIES[quantity]}{remark}, saved from {model.name}: {model.spec.formula}"
            table = table.with_column(replace(column, label=label, edited=True))
    return with_table(with_dots_spelt_out(document), table)


def _predicted(model: Model) -> tuple[Floats, Floats]:
    """Values and standard errors for every row that has its predictors, whether or not it was fitted."""
    design = design_for(model.schema, model.table, skip_unseen=True)
    defined = np.ones(design.row_count, dtype=bool)
    # It works in parallel itself, which it may not do from within a block.
    _ = model.std_errors

    def of_block(rows: slice) -> Floats:
        found = Estimates.of(model, design_block(design, defined, rows))
        return np.array([found.values, found.errors])

    both = np.full((2, model.table.row_count), np.nan)
    blocks = in_parallel(of_block, row_blocks(design.row_count, design.width))
    both[:, design.rows] = np.concatenate(list(blocks), axis=1)
    both[0, model.rows] = model.fitted
    return both[0], both[1]


def _weights(model: Model, fitted: Floats) -> Floats:
    """Each row's own, or where that is missing, the one that it would have as a new case."""
    table = model.table
    recorded = [column.name for column in table.columns if not column.expression]
    weights = np.array(CaseWeights(model, recorded).of(table, fitted))
    if model.frame.weights is not None:
        weights[model.rows] = model.frame.weights
    return weights


def _columns(model: Model, quantity: str, fitted: Floats, errors: Floats) -> dict[str, tuple[Floats, str]]:
    if quantity in ("confidence", "prediction"):
        if quantity == "prediction":
            errors = prediction_errors(model, errors, _weights(model, fitted))
        ends = zip(("lower", "upper"), model.interval(fitted, errors), strict=True)
        return {
            f"{quantity[:4]}_{end}": (at, f" ({model.spec.level * 100:g}%, {end} end)") for end, at in ends
        }
    if quantity == "fitted":
        return {quantity: (fitted, "")}
    values = np.full(len(fitted), np.nan)
    of_rows_used: dict[str, Callable[[], Floats]] = {
        "residual": lambda: model.fit.residuals,
        "std_residual": lambda: model.standardised_residuals,
        "stud_residual": lambda: studentised(model.standardised_residuals, model.df),
        "leverage": lambda: model.leverage,
        "cooks": lambda: model.cooks_distance,
    }
    values[model.rows] = of_rows_used[quantity]()
    if quantity == "residual":
        weightless = model.frame.weightless_rows
        values[weightless] = model.design.values[0][weightless] - fitted[weightless]
    return {quantity: (np.where(np.isfinite(values), values, np.nan), "")}
