"""R code that sets predictors to new values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from regdesk.data.column import number_text
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.syntax import Call, Chain, Constant, Group, Node, Unary, call
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, Predictors
from regdesk.models.r_code import data_name, model_name, vcov_code
from regdesk.models.random_effects import HasGroups
from regdesk.results.r_layout import breakable_vector
from regdesk.support.progress import checkpoint


def spare_name(name: str, model: Model) -> str:
    """For a working variable that must not replace the data or the model."""
    return f"{name}_" if name in (data_name(model.table), model.name) else name


def values_arguments(predictors: Predictors, values: Mapping[str, Floats]) -> list[str]:
    """For `wrapped_call`: name = c(...)."""
    return [f"{r_name(name)} = {_vector(predictors[name], each)}" for name, each in values.items()]


def _vector(predictor: Predictor, values: Floats) -> str:
    checkpoint()
    is_text = predictor.source.is_text
    spelt = cache(lambda value: r_value(predictor.text(value))) if is_text else number_text
    items = ["NA" if math.isnan(value) else spelt(value) for value in values.tolist()]
    code = items[0] if len(items) == 1 else breakable_vector(items)
    if np.isnan(values).all():
        code = f"as.{'character' if is_text else 'numeric'}({code})"
    return code


def predicting_model(
    model: Model, changes: Sequence[str] = (), as_it_is: bool = False
) -> tuple[list[str], str]:
    """Lines to run first, and then the name of a model that R can predict from.

    R remembers the centre of `scale(x)`, but would find that of `I(scale(x)^2)` or `I(x - mean(x))`
    anew from the new rows. Those are written out, in a copy to which any other `changes` are made too.
    A mixed model is given as its typical group, unless it may stay `as_it_is` and needs no change.
    """
    name = spare_name("fixed", model)
    lines, fitted = [name + change for change in changes], model_name(model)
    for index, variable in enumerate(model.schema.variables[1:], start=3):
        node = variable.node
        if isinstance(node, Call) and _inside(node, model) != node:
            place = f'attr({name}$terms, "predvars")[[{index}]]'
            for position, argument in enumerate(node.arguments):
                if (learnt := with_constants(argument, model)) != argument:
                    lines.append(f"{place}[[{position + 2}]] <- quote({deparse(learnt)})")
    if isinstance(model, HasGroups) and (lines or not as_it_is or has_few_groups(model)):
        return [f"{name} <- typical_group({fitted})", *lines], name
    return ([f"{name} <- {fitted}", *lines], name) if lines else ([], fitted)


def error_arguments(model: Model) -> list[str]:
    """For our own R functions, which otherwise take `vcov(model)` and z intervals."""
    return [
        *[f"vcov = {vcov_code(model)}"] * model.is_robust,
        *[f"df = {model.test_df}"] * (math.isfinite(model.test_df) and not model.covariance.has_own_df),
    ]


def _inside(node: Call, model: Model) -> Call:
    return replace(node, arguments=tuple(with_constants(argument, model) for argument in node.arguments))


def with_constants(node: Node, model: Model) -> Node:
    match node:
        case Group(inner):
            return Group(with_constants(inner, model))
        case Unary(operator, operand):
            return Unary(operator, with_constants(operand, model))
        case Chain(operands, operators):
            return Chain(tuple(with_constants(operand, model) for operand in operands), operators)
        case Call(function):
            lesson, node = model.schema.memory.get(deparse(node)), _inside(node, model)
            if isinstance(lesson, float):
                return Group(Constant(float(lesson)))
            if function == "scale" and lesson is not None:
                return call("scale", node.arguments[0], *map(Constant, lesson))
    return node
