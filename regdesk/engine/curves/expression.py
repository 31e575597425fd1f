"""A curve as a tree of arithmetic, evaluated together with its exact derivatives."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Parameter:
    index: int


@dataclass(frozen=True)
class Variable:
    index: int


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple[Expression, ...]


Expression = float | Parameter | Variable | Operation
Partials = dict[int, Any]
"""By parameter, for only those that a value depends on."""

_Rule = Callable[..., Any]
OPERATIONS: dict[str, tuple[_Rule, ...]] = {
    "+": (np.add, lambda a, b, v: 1.0, lambda a, b, v: 1.0),
    "-": (np.subtract, lambda a, b, v: 1.0, lambda a, b, v: -1.0),
    "*": (np.multiply, lambda a, b, v: b, lambda a, b, v: a),
    "/": (np.divide, lambda a, b, v: np.divide(1.0, b), lambda a, b, v: -v / b),
    "^": (
        np.power,
        lambda a, b, v: v * b / a if a.all() else b * a ** (b - 1),
        lambda a, b, v: v * np.log(a),
    ),
    "pmin": (np.minimum, lambda a, b, v: 1.0 * (a <= b), lambda a, b, v: 1.0 * (a > b)),
    "pmax": (np.maximum, lambda a, b, v: 1.0 * (a > b), lambda a, b, v: 1.0 * (a <= b)),
    "exp": (np.exp, lambda a, v: v),
    "expm1": (np.expm1, lambda a, v: v + 1),
    "log": (np.log, lambda a, v: 1 / a),
    "log2": (np.log2, lambda a, v: 1 / (a * math.log(2))),
    "log10": (np.log10, lambda a, v: 1 / (a * math.log(10))),
    "log1p": (np.log1p, lambda a, v: 1 / (1 + a)),
    "sqrt": (np.sqrt, lambda a, v: 0.5 / v),
    "abs": (np.abs, lambda a, v: np.sign(a)),
    "sin": (np.sin, lambda a, v: np.cos(a)),
    "cos": (np.cos, lambda a, v: -np.sin(a)),
    "tan": (np.tan, lambda a, v: 1 + v * v),
    "asin": (np.arcsin, lambda a, v: 1 / np.sqrt(1 - a * a)),
    "atan": (np.arctan, lambda a, v: 1 / (1 + a * a)),
    "tanh": (np.tanh, lambda a, v: 1 - v * v),
}
"""Each function, then its derivative in each operand, given the operands and the value."""
NOT_SMOOTH = ("pmin", "pmax", "abs")


def evaluate(
    node: Expression,
    parameters: Sequence[Any],
    variables: Sequence[Floats] | Floats,
    wanted: Collection[int] = (),
) -> tuple[Any, Partials]:
    """The value, and its derivatives in the `wanted` parameters. Arrays broadcast.

    Call it with numpy's warnings off: an undefined value is NaN.
    """
    if isinstance(node, Parameter):
        return parameters[node.index], {node.index: 1.0} if node.index in wanted else {}
    if isinstance(node, Variable):
        return variables[node.index], {}
    if not isinstance(node, Operation):
        return np.float64(node), {}
    function, *derivatives = OPERATIONS[node.name]
    found = [evaluate(operand, parameters, variables, wanted) for operand in node.operands]
    operands = [value for value, _ in found]
    value, partials = function(*operands), Partials()
    for derivative, (_, inner) in zip(derivatives, found, strict=True):
        factor = derivative(*operands, value) if inner else 0.0
        for index, partial in inner.items():
            term = _chained(factor, partial, node.name)
            partials[index] = partials[index] + term if index in partials else term
    return value, partials


def _chained(factor: Any, partial: Any, operation: str) -> Any:
    if type(factor) is float and factor == 1:
        return partial
    term = factor if type(partial) is float and partial == 1 else factor * partial
    if operation in "+-*" or not math.isnan(np.add.reduce(term, axis=None)):
        return term
    # 0 × ∞ arises where the curve has reached a limit, as at a dose of zero, and there it is flat.
    return np.where(np.isnan(term), 0.0, term)


def parts(node: Expression) -> Iterator[Expression]:
    yield node
    for operand in node.operands if isinstance(node, Operation) else ():
        yield from parts(operand)


def parameters_in(node: Expression) -> set[int]:
    return {part.index for part in parts(node) if isinstance(part, Parameter)}


def with_parameters(node: Expression, replacements: Sequence[Expression]) -> Expression:
    if isinstance(node, Operation):
        return Operation(node.name, tuple(with_parameters(each, replacements) for each in node.operands))
    return replacements[node.index] if isinstance(node, Parameter) else node


def linear_parameters(node: Expression, candidates: Sequence[int]) -> list[int]:
    """As many of these as the curve is linear in at once, earlier ones first."""
    chosen: list[int] = []
    for index in candidates:
        if _degree(node, {*chosen, index}) <= 1:
            chosen.append(index)
    return chosen


def _degree(node: Expression, among: set[int]) -> int:
    """2 stands for anything that is not linear."""
    if not isinstance(node, Operation):
        return int(isinstance(node, Parameter) and node.index in among)
    degrees = [_degree(operand, among) for operand in node.operands]
    if node.name in ("+", "-"):
        return max(degrees)
    if node.name == "*" or (node.name == "/" and not degrees[1]):
        return sum(degrees)
    return 2 * any(degrees)
