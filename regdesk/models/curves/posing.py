"""From a model's rows to the problem that the solver takes, or to the reason why there is none."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.curves.problem import Problem, Shape
from regdesk.formula.frame import Frame, describe_rows
from regdesk.formula.spec import ModelSpec
from regdesk.models.curves.constraints import Constraints
from regdesk.support.errors import ChoiceNeeded, UserError
from regdesk.support.phrases import counted

MOST_GROUPS = 20
_MOST_JACOBIAN_VALUES = 40_000_000


def with_indicators(inputs: Floats, groups: Ints, count: int) -> Floats:
    return np.vstack([inputs, groups == np.arange(count)[:, None]])


def problem_of(shape: Shape, frame: Frame) -> Problem:
    design, last = frame.design, frame.design.schema.variables[-1]
    inputs = np.array([design.variable(index) for index in design.schema.predictors], np.float64)
    if last.levels:
        inputs = with_indicators(inputs[:-1], inputs[-1].astype(np.intp), len(last.levels))
    roots = None if frame.weights is None else np.sqrt(frame.weights)[None]
    return Problem(shape, inputs[:, None], frame.observed[None], roots)


def checked_groups(constraints: Constraints, spec: ModelSpec, frame: Frame) -> Ints | None:
    """Each row's group, once it is clear that the curve can be fitted to these rows."""
    equation, design = constraints.equation, frame.design
    variables = design.schema.variables
    if spec.cluster or spec.se != ModelSpec.se:
        raise UserError("A curve has no robust or clustered errors. Give it weights, or use the bootstrap.")
    if texts := [each.label for each in variables[1 : 1 + equation.input_count] if each.levels]:
        raise UserError(
            f"{texts[0]} holds categories. For a curve for each, end the equation with | {texts[0]}."
        )
    x, label = design.variable(1), variables[1].label
    if equation.curve and equation.curve.of_doses and (x < 0).any():
        raise UserError(
            f"“{equation.title}” needs doses or concentrations, and {label} is below zero in "
            f"{describe_rows(design.rows[x < 0])}. If it holds their base-10 logarithms, use I(10^{label})."
        )
    levels = variables[-1].levels
    if constraints.shared.any() and not levels:
        raise UserError("Parameters can be shared only between groups. Add a categorical predictor.")
    size = len(constraints.owners(len(levels) or 1))
    if len(levels) > MOST_GROUPS:
        raise ChoiceNeeded(
            f"One model takes up to {MOST_GROUPS} curves, and {variables[-1].label} has {len(levels):,} "
            "groups. Leave it out, and then choose “Fit the curve to each group”.",
            "--show each-curve",
        )
    if size * design.row_count > _MOST_JACOBIAN_VALUES:
        raise UserError(
            f"With {size} parameters, a curve takes up to {_MOST_JACOBIAN_VALUES // size:,} rows."
        )
    if design.row_count < size:
        raise UserError(
            f"The curve has {size} parameters and only {counted(design.row_count, 'row')}. Fix some "
            "parameters, or choose a simpler curve."
        )
    if equation.curve and not np.ptp(x):
        raise UserError(f"{label} is the same in every row used, so there is no curve to follow.")
    if not levels:
        return None
    groups = design.variable(len(variables) - 1).astype(np.intp)
    if not (counts := np.bincount(groups, minlength=len(levels))).all():
        raise UserError(f"Every row of the group “{levels[counts.argmin()]}” has a weight of zero.")
    return groups
