"""Quantities that follow from a curve's parameters, such as a half-life or an EC90."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regdesk.engine.curves.expression import evaluate, parameters_in
from regdesk.engine.distributions import t_critical
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Name, Node, substitute
from regdesk.models.curves.equation import compiled, number_node
from regdesk.models.curves.model import CurveModel


@dataclass(frozen=True)
class Derived:
    name: str
    node: Node
    """In the names of the coefficients."""
    estimate: float
    low: float
    high: float
    is_profiled: bool


def parameter_nodes(model: CurveModel, group: int) -> list[Node]:
    """What stands for each parameter of the equation in one group."""
    return [
        Name(model.names[place]) if place >= 0 else number_node(fixed)
        for place, fixed in zip(model.layout[group].tolist(), model.constraints.fixed.tolist(), strict=True)
    ]


def derived(model: CurveModel, name: str, node: Node) -> Derived:
    """Of a positive quantity. Where it rests on one coefficient, its interval is that one's profile
    interval. Otherwise it comes from the delta method for its logarithm.
    """
    expression = compiled(node, model.names)
    used = sorted(parameters_in(expression))
    with np.errstate(all="ignore"):
        value, partials = evaluate(expression, list(model.coefficients), (), used)
        if len(used) == 1:
            ends = np.array(model.confidence_intervals())
            # A rate whose interval takes in zero gives a time with no upper limit.
            ends = np.where(ends * model.values < 0, np.copysign(0, model.values), ends)
            low, high = np.sort(evaluate(expression, list(ends.T), ())[0])
        else:
            gradient = sum(partials[index] * model.whole_root[index] for index in used)
            margin = t_critical(model.spec.level, model.df) * model.sigma * np.linalg.norm(gradient) / value
            low, high = (
                value * np.exp([-margin, margin]) if not model.undetermined[used].any() else (np.nan,) * 2
            )
    return Derived(
        name, node, np.nan if model.undetermined[used].any() else float(value), low, high, len(used) == 1
    )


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
