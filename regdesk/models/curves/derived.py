"""Quantities that follow from a curve's parameters, such as a half-life or an EC90."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.determination import reportable_ends
from regdesk.engine.curves.expression import (
    Expression,
    Operation,
    Parameter,
    evaluate,
    parameters_in,
    with_parameters,
)
from regdesk.engine.curves.profile import critical_values, quick_profile_ends
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Name, Node, substitute, variable_names
from regdesk.models.curves.equation import compiled, number_node
from regdesk.models.curves.model import CurveModel
from regdesk.support.records import dataclass

_DOUBLINGS = 12


@dataclass(frozen=True)
class Derived:
    name: str
    node: Node
    """In the names of the coefficients."""
    estimate: float
    low: float
    high: float


def parameter_nodes(model: CurveModel, group: int) -> list[Node]:
    """What stands for each parameter of the equation in one group."""
    return [
        Name(model.names[place]) if place >= 0 else number_node(fixed)
        for place, fixed in zip(model.layout[group].tolist(), model.constraints.fixed.tolist(), strict=True)
    ]


def derived(model: CurveModel, name: str, node: Node) -> Derived:
    """Of a positive quantity, with its profile interval. What rests on an undetermined coefficient has no
    estimate, but its interval may still have an end.
    """
    expression = compiled(node, model.names)
    used = sorted(parameters_in(expression))
    with np.errstate(all="ignore"):
        value = float(evaluate(expression, list(model.coefficients), ())[0])
        if len(used) == 1:
            ends = model.all_profile_ends(model.spec.level)
            # A rate whose interval takes in zero gives a time with no upper limit.
            ends = np.where(ends * model.values < 0, np.copysign(0, model.values), ends)
            low, high = np.sort(evaluate(expression, list(ends.T), ())[0])
        else:
            low, high = _profiled(model, expression, model.names.index(variable_names(node)[0]), value)
    is_undetermined = bool(model.undetermined[used].any())
    low, high = reportable_ends(np.array([low, high]), is_undetermined)
    return Derived(name, node, np.nan if is_undetermined else value, low, high)


def _profiled(model: CurveModel, quantity: Expression, pivot: int, value: float) -> Floats:
    """The curve is rewritten to have the quantity in place of `pivot`, a power of which it is a multiple of.
    Any bounds on that one are let go, which can only widen the interval.
    """
    shape, is_pivot = model.shape, np.arange(model.shape.size) == pivot
    doubled, quadrupled = (
        np.log2(evaluate(quantity, list(model.values * np.where(is_pivot, times, 1)), ())[0] / value)
        for times in (2, 4)
    )
    if model.is_perfect or not (shape.positive[pivot] and np.isclose(quadrupled, 2 * doubled)):
        return np.full(2, np.nan)

    def replaced(node: Expression, new: Expression) -> Expression:
        return with_parameters(node, [new if k == pivot else Parameter(k) for k in range(shape.size)])

    share = Operation("/", (Parameter(pivot), replaced(quantity, 1.0)))
    curve = replaced(shape.curve, Operation("^", (share, round(float(1 / doubled), 9))))
    low, high = np.where(is_pivot, -np.inf, shape.low), np.where(is_pivot, np.inf, shape.high)
    problem = replace(model.problem, shape=replace(shape, curve=curve, low=low, high=high))
    partials = evaluate(quantity, list(model.values), (), range(shape.size))[1]
    roots, points = model.solution.roots.copy(), model.solution.points.copy()
    roots[0, pivot] = sum(partial * model.whole_root[k] for k, partial in partials.items()) / value
    points[0, pivot] = np.log(value)
    fit = replace(model.solution, points=points, roots=roots)
    ends = quick_profile_ends(
        problem,
        fit,
        critical_values(fit, model.spec.level),
        is_pivot[None],
        1e-7,
        model.determination.awkward,
    )
    low_end, high_end = np.exp(ends[0, :, pivot])
    beyond = [value, *(evaluate(quantity, list(each), ())[0] for each in _far_fits(model, quantity))]
    return np.array([np.minimum(low_end, np.nanmin(beyond)), np.maximum(high_end, np.nanmax(beyond))])


def _far_fits(model: CurveModel, quantity: Expression) -> Iterator[Floats]:
    """Good fits, out where a coefficient's interval has no end. A curve that becomes a step between two doses
    lies on another branch of the profile, which a walk from the best fit can miss.
    """
    shape, fit = model.shape, model.solution
    limit = model.deviance * (1 + critical_values(fit, model.spec.level)[0] ** 2 / model.df)
    for place in parameters_in(quantity):
        if shape.positive[place] or not model.determination.loose[0, place]:
            continue
        points, held = fit.points, np.arange(shape.size)[None] == place
        for _ in range(_DOUBLINGS):
            start = np.clip(points * np.where(held, 2, 1), shape.low, shape.high)
            points, squares = descend(model.problem, start, 20, 1e-6, held=held)
            if squares[0] < limit:
                yield shape.values(points[0])


def _in_group(model: CurveModel, text: str, group: int) -> Node:
    names = dict(zip(model.equation.parameters, parameter_nodes(model, group), strict=True))
    return substitute(parse(text), lambda each: names[each.name])


def derived_quantities(model: CurveModel) -> Iterator[Derived]:
    for name, text in model.equation.curve.derived.items() if model.equation.curve else ():
        nodes = [_in_group(model, text, group) for group in range(len(model.layout))]
        for level, node in zip(model.levels if len(set(nodes)) > 1 else [""], nodes, strict=False):
            expression = compiled(node, model.names)
            with np.errstate(all="ignore"):
                # Growth has no half-life, and decay no doubling time.
                applies = parameters_in(expression) and evaluate(expression, list(model.values), ())[0] > 0
            if applies:
                yield derived(model, f"{name} ({level})" if level else name, node)
