"""From a spec's formula to the curve that is fitted: which names are parameters, and which are data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.curves.expression import OPERATIONS, Expression, Operation, Parameter, Variable, evaluate
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import column_value, expand_for
from regdesk.formula.functions import FUNCTIONS
from regdesk.formula.parser import parse
from regdesk.formula.spec import TYPED, ModelSpec
from regdesk.formula.syntax import (
    Call,
    Chain,
    Constant,
    FormulaError,
    Group,
    Name,
    Node,
    Unary,
    call,
    rewrite,
    substitute,
    variable_names,
    walk,
)
from regdesk.formula.terms import Formula, two_sided
from regdesk.formula.values import Factor, Matrix, Truths
from regdesk.models.curves.gallery import GALLERY, Curve
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

_MOST_PARAMETERS = 20
_MOST_NODES = 300
_CURVE_FUNCTIONS = [name for name in OPERATIONS if name.isalnum()]


@dataclass(frozen=True, eq=False)
class Equation:
    formula: Formula
    """What the frame is built from: the outcome, a term for each numeric input, then any for the groups."""
    right: Node
    """The equation's right side."""
    parameters: tuple[str, ...]
    expression: Expression
    input_count: int
    curve: Curve | None
    """None for a typed equation."""

    @property
    def groups(self) -> Node | None:
        return self.formula.variables[-1] if len(self.formula.variables) > 1 + self.input_count else None

    @property
    def title(self) -> str:
        return self.curve.title if self.curve else "Typed equation"

    def written(self, parameters: Sequence[Node]) -> Node:
        """The right side, with these in place of its parameters and with the data's own variables."""
        names = dict(zip(self.parameters, parameters, strict=True))
        if self.curve:
            x = self.formula.variables[1]
            names["x"] = Group(x.arguments[0]) if isinstance(x, Call) and x.function == "I" else x
        return substitute(self.right, lambda name: names.get(name.name, name))


def equation_of(spec: ModelSpec, table: Table) -> Equation:
    tree = two_sided(
        spec.formula, "Write a curve as outcome ~ x, or as an equation such as y ~ a * exp(-k * x)."
    )
    outcome, (right, groups) = tree.operands[0], split_groups(tree.operands[1])
    if spec.curve == TYPED:
        declared = [each.name for each in spec.parameters]
        if "e" not in declared and _has_eulers_number(right, table):
            right = rewrite(right, _as_exponential)
        curve, parameters = None, parameters_of(right, table, declared)
        expression, inputs = _typed(right, parameters)
    elif spec.curve in GALLERY:
        curve = GALLERY[spec.curve]
        x, groups = _x_and_groups(replace(tree, operands=(outcome, right)), groups, table, curve)
        right, parameters, inputs = parse(curve.equation), tuple(curve.meanings), [x]
        expression = compiled(parse(curve.computed_as or curve.equation), parameters)
    else:
        raise UserError(f"There is no curve called “{spec.curve}”.{suggestion(spec.curve, GALLERY)}")
    if groups and not is_categorical(groups, table):
        groups = call("factor", groups)
    variables = (outcome, *inputs, *filter(None, [groups]))
    formula = Formula(tree, variables, tuple((index,) for index in range(1, len(variables))), (), True)
    return Equation(formula, right, parameters, expression, len(inputs), curve)


def number_node(value: float) -> Node:
    """To stand in place of a name."""
    return Constant(float(value)) if value >= 0 else Group(Constant(float(value)))


def split_groups(right: Node) -> tuple[Node, Node | None]:
    """As in nlme, `| g` asks for a curve for each level of g."""
    if isinstance(right, Chain) and right.operators == ("|",):
        return right.operands[0], right.operands[1]
    return right, None


def parameters_of(right: Node, table: Table, declared: Sequence[str] = ()) -> tuple[str, ...]:
    """The names that are no variable, and those that have settings even if they are."""
    names = variable_names(right)
    return tuple(name for name in names if name in declared or (name not in table and name != "pi"))


def _has_eulers_number(right: Node, table: Table) -> bool:
    """Each `e` is raised to a power of the data. In x^b/(e^b + x^b) it is a parameter."""
    uses = sum(isinstance(node, Name) and node.name == "e" for node in walk(right))
    for node in walk(right):
        match node:
            case Chain((Name("e"), power), ("^",)):
                uses -= any(name in table for name in variable_names(power))
    return "e" not in table and not uses


def _as_exponential(node: Node) -> Node:
    match node:
        case Chain((Name("e"), Group(power) | power), ("^",)):
            return call("exp", power)
    return node


def looks_like_equation(formula: str, table: Table) -> bool:
    """Some name that is no variable takes part in arithmetic. One that stands alone is more likely a slip."""
    try:
        equation = equation_of(ModelSpec(formula, curve=TYPED), table)
    except UserError:
        return False
    right = equation.right
    summands = right.operands if isinstance(right, Chain) and right.operators[0] in "+-" else (right,)
    inside = {name for each in summands if not isinstance(each, Name) for name in variable_names(each)}
    return not inside.isdisjoint(equation.parameters)


def example_heights(curve: Curve, count: int) -> Floats:
    """Along the axis that it is usually drawn against."""
    x = np.geomspace(0.005, 20, count) if curve.logarithmic else np.linspace(0, 10, count)
    with np.errstate(all="ignore"):
        return np.asarray(
            evaluate(compiled(parse(curve.equation), tuple(curve.meanings)), curve.example, [x])[0]
        )


def is_categorical(node: Node, table: Table) -> bool:
    return isinstance(column_value(Scope(table), node), Factor | Truths)


def _x_and_groups(tree: Chain, groups: Node | None, table: Table, curve: Curve) -> tuple[Node, Node | None]:
    formula = expand_for(deparse(tree), table)
    used = [formula.variables[index] for index in sorted({index for term in formula.terms for index in term})]
    factors = [node for node in used if is_categorical(node, table)]
    numbers = [node for node in used if node not in factors]
    if len(numbers) != 1 or formula.offsets or isinstance(column_value(Scope(table), numbers[0]), Matrix):
        has = f" This one has {listed([deparse(node) for node in numbers])}." if len(numbers) > 1 else ""
        raise UserError(f"“{curve.title}” needs one numeric predictor, such as a dose or a time.{has}")
    if len(factors := [*factors, *filter(None, [groups])]) > 1:
        raise UserError(
            f"A curve takes one variable of groups, and this has {listed([deparse(n) for n in factors])}. "
            "Keep one, or combine them into one variable."
        )
    return numbers[0], next(iter(factors), None)


class NothingToFit(UserError):
    """The equation has no parameters yet."""


def _typed(right: Node, parameters: Sequence[str]) -> tuple[Expression, list[Node]]:
    if not parameters:
        raise NothingToFit(
            "This equation has nothing to fit, since every name in it is a variable. Give its parameters "
            "names of their own, as in y ~ a * exp(-k * x)."
        )
    if len(parameters) > _MOST_PARAMETERS or sum(1 for _ in walk(right)) > _MOST_NODES:
        raise UserError(
            f"An equation may have up to {_MOST_PARAMETERS} parameters, and {_MOST_NODES} names and signs."
        )
    compiler = _Compiler(parameters)
    expression = compiler.expression(right)
    if not compiler.inputs:
        raise UserError(
            f"None of {listed(parameters)} is a variable of the data, so the equation has no predictor. "
            "Write the predictor's own name in it."
        )
    return expression, list(compiler.inputs)


def compiled(node: Node, parameters: Sequence[str]) -> Expression:
    return _Compiler(parameters).expression(node)


class _Compiler:
    def __init__(self, parameters: Sequence[str]) -> None:
        self._parameters = parameters
        self.inputs: dict[Node, int] = {}

    def expression(self, node: Node) -> Expression:
        match node:
            case Name(name) if name in self._parameters:
                return Parameter(self._parameters.index(name))
            case Name("pi"):
                return math.pi
            case Constant(float(number)):
                return number
            case Group(inner) | Unary("+", inner) | Call("I", (inner,)):
                return self.expression(inner)
            case Unary("-", inner):
                return Operation("*", (-1.0, self.expression(inner)))
            case Chain((first, *others), operators) if set(operators) <= OPERATIONS.keys():
                return reduce(
                    lambda left, step: Operation(step[0], (left, self.expression(step[1]))),
                    zip(operators, others, strict=True),
                    self.expression(first),
                )
            case Call(function, arguments) if len(OPERATIONS.get(function, ())) == len(arguments) + 1:
                return Operation(function, tuple(map(self.expression, arguments)))
        return self._input(node)

    def _input(self, node: Node) -> Expression:
        """Anything else that formulas can compute will do, so long as it holds no parameter."""
        if isinstance(node, Call) and node.function not in FUNCTIONS.keys() | OPERATIONS.keys():
            known = {"ln": "log", "arctan": "atan"}.get(node.function, node.function)
            advice = suggestion(known, _CURVE_FUNCTIONS) or " To multiply, write *."
            raise FormulaError(f"There is no function called “{node.function}”.{advice}", node.span)
        if inside := [name for name in variable_names(node) if name in self._parameters]:
            raise FormulaError(
                f"{inside[0]} is no variable of the data, so it is a parameter, and cannot stand in "
                f"{deparse(node)[:60]}. Parameters may go with + - * / ^ and in "
                f"{', '.join(_CURVE_FUNCTIONS)}.",
                node.span,
            )
        variable = node if isinstance(node, Name) else call("as.numeric", node)
        return Variable(self.inputs.setdefault(variable, len(self.inputs)))
