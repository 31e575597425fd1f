"""An expression's value over the rows of a table."""

import inspect
from contextlib import nullcontext
from dataclasses import field
from typing import Any

import numpy as np

from regdesk.data.table import Table
from regdesk.formula.deparse import deparse
from regdesk.formula.functions import FUNCTIONS, Learner
from regdesk.formula.operators import apply_binary, apply_unary
from regdesk.formula.syntax import Call, Chain, Constant, FormulaError, Group, Name, Node, Unary
from regdesk.formula.values import FALSE, TRUE, Factor, Numbers, Truths, Value, text_constant
from regdesk.support.errors import UserError
from regdesk.support.phrases import suggestion
from regdesk.support.records import dataclass

_R_NAMES: dict[str, Value] = {"pi": Numbers(np.array(np.pi)), "T": TRUE, "F": FALSE}


@dataclass(frozen=True)
class Scope:
    table: Table
    memory: dict[str, Any] = field(default_factory=dict)
    """What `scale`, `poly`, `mean` and the like have learnt. Pass it on to treat new rows alike."""
    numbers_rows: bool = False
    """A model's formula may not, as it is also worked out for other rows than the table's."""

    def evaluate(self, node: Node) -> Value:
        """Undefined results are NaN or infinite; callers decide what to say about them."""
        try:
            with nullcontext() if isinstance(node, Name) else np.errstate(all="ignore"):
                return self._value(node)
        except FormulaError:
            raise
        except UserError as error:
            place = "" if isinstance(node, Name) else f"{deparse(node)[:60]}: "
            raise FormulaError(f"{place}{error}", node.span) from error

    def _value(self, node: Node) -> Value:
        match node:
            case Name(name) if name in _R_NAMES and name not in self.table:
                return _R_NAMES[name]
            case Name(name):
                column = self.table[name]
                return Factor(column.data, column.levels) if column.is_text else Numbers(column.data)
            case Constant(str(text)):
                return text_constant(text)
            case Constant(bool() | None as truth):
                return Truths(np.array(truth, dtype=np.float64))
            case Constant(number):
                return Numbers(np.array(number, dtype=np.float64))
            case Group(inner):
                return self.evaluate(inner)
            case Unary(operator, operand):
                return apply_unary(operator, self.evaluate(operand))
            case Chain(operands, operators):
                value = self.evaluate(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    value = apply_binary(operator, value, self.evaluate(operand))
                return value
        assert isinstance(node, Call)
        return self._call(node)

    def _call(self, node: Call) -> Value:
        if node.function not in FUNCTIONS:
            advice = " Did you mean “log”?" if node.function == "ln" else suggestion(node.function, FUNCTIONS)
            raise FormulaError(f"There is no function called “{node.function}”.{advice}", node.span)
        if node.function == "seq_along" and not self.numbers_rows:
            raise UserError("Number the rows in a computed variable, and use that here.")
        function = FUNCTIONS[node.function]
        given = list(zip(node.keywords, map(self.evaluate, node.arguments), strict=True))
        positional = [value for keyword, value in given if not keyword]
        named = {keyword.replace(".", "_"): value for keyword, value in given if keyword}
        learner = Learner(self.memory, lambda: deparse(node), self.table)
        signature = inspect.signature(function)
        try:
            signature.bind(learner, *positional, **named)
        except TypeError:
            expected = ", ".join(list(signature.parameters)[1:]).replace("_", ".")
            raise UserError(f"This function is written {node.function}({expected}).") from None
        return function(learner, *positional, **named)
