"""Standardised coefficients, and the terms whose coefficients depend on where a variable has its zero."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel
from regdesk.engine.correlation import weighted_mean_and_sd
from regdesk.engine.least_squares import least_squares
from regdesk.formula.captions import Captions
from regdesk.formula.design import Design
from regdesk.formula.schema import Coding, Schema, Term
from regdesk.formula.syntax import variable_names
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_NEARLY_CENTRED = 0.1
"""In standard deviations. Rows that are left out move the mean of a centred variable a little."""
_CENTRED = 1e-9


@dataclass(frozen=True, eq=False)
class Standardised(Design):
    """Makes the z-scores a block at a time, so the data are not copied."""

    scales: Mapping[int, tuple[Floats, Floats]] = field(default_factory=dict)
    """By variable, its mean and standard deviation."""

    def variable(self, index: int, rows: slice = slice(None)) -> NDArray[Any]:
        values = super().variable(index, rows)
        return (values - self.scales[index][0]) / self.scales[index][1] if index in self.scales else values


def standardised_design(model: LinearModel) -> Standardised:
    design, schema = model.design, model.schema

    def scale_of(index: int) -> tuple[Floats, Floats]:
        values = design.variable(index)
        means, deviations = np.array(
            [weighted_mean_and_sd(line, model.frame.weights) for line in np.atleast_2d(values)]
        ).T
        return (means, deviations) if values.ndim == 1 else (means[:, None], deviations[:, None])

    numeric = [index for index in (0, *schema.predictors) if not schema.variables[index].levels]
    scales = {
        i: scale
        for i, scale in zip(numeric, in_parallel(scale_of, numeric), strict=True)
        if (scale[1] > 0).all()
    }
    if 0 not in scales:
        raise UserError(f"{model.outcome_label} is the same in every row used, so it cannot be standardised.")
    scales |= dict.fromkeys(schema.formula.offsets, (np.zeros(1), scales[0][1]))
    return Standardised(replace(schema, origins={}), design.values, design.rows, design.whole, scales=scales)


def on_z_scores(model: LinearModel, design: Standardised) -> LinearModel:
    frame = replace(model.frame, design=design, observed=design.variable(0))
    fit = least_squares(design, frame.observed - design.offset(), frame.weights, model.schema.intercept)
    return replace(model, frame=frame, fit=fit)


def betas(model: LinearModel) -> Floats:
    """Those of the fit on z-scores. NaN where that one is not the model's own b in other units."""
    schema, offsets = model.schema, _interacting(model)
    uncentred = {index for index, offset in offsets.items() if offset > _NEARLY_CENTRED}
    present = {frozenset(term.variables) for term in schema.terms} | {frozenset[int]()}
    if any(term - {index} not in present for term in present for index in term & uncentred):
        # Without a main effect, moving zero makes another model.
        return np.full(len(model.names), np.nan)
    values = _rescaled(model)
    if np.isfinite(values).any() and any(_CENTRED < each <= _NEARLY_CENTRED for each in offsets.values()):
        values[1:] = on_z_scores(model, standardised_design(model)).coefficients[1:]
    curved = _uncentred_curves(model)
    for term in schema.terms:
        if uncentred & _partners(schema, term) or curved.intersection(term.variables):
            values[term.columns] = np.nan
    return values


def has_every_beta(model: Model) -> bool:
    """The regression table has all that standardising would give."""
    if not (isinstance(model, LinearModel) and model.schema.intercept):
        return False
    return bool((np.isfinite(betas(model)) == np.isfinite(model.coefficients))[1:].all())


def zero_notes(model: Model, captions: Captions) -> Iterator[str]:
    """Where the main effects hold whose partner is uncentred or has a reference level."""
    schema = model.schema
    zeros = {index: "0" for index, offset in _interacting(model).items() if offset > _NEARLY_CENTRED}
    for index in {index for term in schema.terms if len(term.variables) > 1 for index in term.variables}:
        variable = schema.variables[index]
        if variable.levels and variable.coding is not Coding.SUM:
            zeros[index] = variable.levels[variable.reference]
    for term in schema.terms if zeros else ():
        if partners := sorted(zeros.keys() & _partners(schema, term)):
            where = listed([f"{captions.of(schema.variables[i].node)} is {zeros[i]}" for i in partners])
            yield f"{captions.of_term(schema, term)} holds where {where}"


def _partners(schema: Schema, term: Term) -> set[int]:
    own = set(term.variables)
    wider = (each.variables for each in schema.terms if len(each.variables) > len(own))
    return {index for variables in wider if own.issubset(variables) for index in variables} - own


def _offset(model: Model, index: int) -> float:
    """How many standard deviations a numeric variable's mean lies from zero."""
    lines = np.atleast_2d(model.design.variable(index))
    moments = (weighted_mean_and_sd(line, model.frame.weights) for line in lines)
    return max(abs(mean) / sd if sd > 0 else 0.0 for mean, sd in moments)


def _interacting(model: Model) -> dict[int, float]:
    """The offset of each numeric variable of an interaction."""
    schema = model.schema
    indices = {index for term in schema.terms if len(term.variables) > 1 for index in term.variables}
    return {index: _offset(model, index) for index in indices if not schema.variables[index].levels}


def _uncentred_curves(model: Model) -> set[int]:
    """The variables that make up a curve, such as x and x², where none of them is centred."""
    schema = model.schema
    users: dict[str, list[int]] = {}
    fitted = (term for term in schema.terms if np.isfinite(model.coefficients[term.columns]).any())
    for index in {index for term in fitted for index in term.variables}:
        if not schema.variables[index].levels:
            for name in dict.fromkeys(variable_names(schema.variables[index].node)):
                users.setdefault(name, []).append(index)
    return {
        index
        for curve in users.values()
        if sum(schema.variables[each].width for each in curve) > 1
        and all(_offset(model, each) > _NEARLY_CENTRED for each in curve)
        for index in curve
    }


def _rescaled(model: LinearModel) -> Floats:
    """Each b in standard deviations. Categories keep their coding."""
    schema, weights = model.schema, model.frame.weights
    alone = {term.variables[0]: term.columns for term in schema.terms if len(term.variables) == 1}
    divisor = (model.n - 1) * (1 if weights is None else weights.mean())

    def deviations(index: int) -> Floats:
        lines = np.atleast_2d(model.design.variable(index))
        return np.array([weighted_mean_and_sd(line, weights)[1] for line in lines])

    numeric = [index for index in (0, *schema.predictors) if not schema.variables[index].levels]
    of_rows = [index for index in numeric if index not in alone or schema.origins]
    scales = dict(zip(of_rows, in_parallel(deviations, of_rows), strict=True))
    # Below the intercept's line, the factor has the centred sums of squares, so the rows are not read.
    in_factor = np.linalg.norm(model.fit.factor[1:], axis=0) / math.sqrt(divisor)
    scales |= {index: in_factor[alone[index]] for index in numeric if index not in scales}
    factors = np.full(len(model.names), np.nan)
    for term in schema.terms:
        product: Floats = np.ones(1)
        for index, every_level in zip(term.variables, term.every_level, strict=True):
            own = scales.get(index, np.ones(len(schema.variables[index].suffixes(every_level))))
            product = np.outer(own, product).ravel()
        factors[term.columns] = product
    return np.asarray(model.coefficients * factors / (scales[0][0] or np.nan), np.float64)
