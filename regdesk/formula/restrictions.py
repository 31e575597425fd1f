"""Linear restrictions on coefficients, such as `a = 0, b = c, 2 * d + e = 1`."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_name, r_value
from regdesk.formula.parser import parse_list
from regdesk.formula.syntax import Chain, Constant, FormulaError, Group, Node, Span, Unary
from regdesk.support.phrases import suggestion
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_WORD_OR_SIGN = re.compile(r"[\w.]+|\S")
_INSIDE_WORD = re.compile(r"(?<=[\w.])[\w.]")
_CONSTANT = -1

_Sum = dict[int, Fraction]
"""Non-zero multiples by column. Exact, so that no tolerance decides whether a restriction is new."""


@dataclass(frozen=True, eq=False)
class Restrictions:
    """`matrix @ coefficients == values`, with independent rows and a column for each name."""

    names: Sequence[str]
    matrix: Floats
    values: Floats
    implied: int = 0
    """How many more were stated, which follow from these."""

    @property
    def labels(self) -> list[str]:
        return [
            f"{_spelt(row, self.names)} = {r_value(value)}"
            for row, value in zip(self.matrix, self.values.tolist(), strict=True)
        ]

    @property
    def zeroed(self) -> list[int] | None:
        """The columns, where each restriction only says that one coefficient is zero."""
        rows, columns = np.nonzero(self.matrix)
        return None if self.values.any() or len(rows) > len(self.values) else list(columns.tolist())


def zero_restrictions(names: Sequence[str], columns: Sequence[int]) -> Restrictions:
    matrix = np.zeros((len(columns), len(names)))
    matrix[range(len(columns)), columns] = 1
    return Restrictions(names, matrix, np.zeros(len(columns)))


def parse_restrictions(text: str, names: Sequence[str]) -> Restrictions:
    """`names` are the model's coefficients. An expression with no `=` is set to zero."""
    reader = _Reader(text, names)
    pivots: dict[int, _Sum] = {}
    rows, implied = [], 0
    for node in reader.nodes():
        for row in reader.equations(node):
            rest = _reduced(row, pivots)
            if not rest:
                implied += 1
            elif max(rest) == _CONSTANT:
                raise reader.error("This can never hold, or contradicts an earlier restriction.", node.span)
            else:
                pivots[max(rest)] = rest
                rows.append(row)
    if not rows:
        raise FormulaError(
            "This restricts no coefficient. Write, for example: a = 0.", Span(text, 0, len(text))
        )
    matrix = np.zeros((len(rows), len(names) + 1))
    for line, row in zip(matrix, rows, strict=True):
        line[list(row)] = [float(multiple) for multiple in row.values()]
    return Restrictions(names, matrix[:, :_CONSTANT], 0.0 - matrix[:, _CONSTANT], implied)


def with_coefficients_renamed(text: str, names: Sequence[str], new_names: Sequence[str]) -> str:
    """The restrictions as typed, with the new name wherever they mention a coefficient."""
    for (start, stop), column in reversed(_Reader(text, names).columns.items()):
        if new_names[column] != names[column]:
            text = text[:start] + new_names[column] + text[stop:]
    return text


def _spelt(row: Floats, names: Sequence[str]) -> str:
    pieces = []
    for column in np.flatnonzero(row).tolist():
        times = "" if abs(row[column]) == 1 else f"{r_value(abs(float(row[column])))} * "
        pieces.append(f"{'-' if row[column] < 0 else '+'} {times}{names[column]}")
    return " ".join(sorted(pieces, key=lambda piece: piece[0])).removeprefix("+ ")


def _added(left: _Sum, right: _Sum, times: Fraction | int) -> _Sum:
    total = left | {column: left.get(column, 0) + times * multiple for column, multiple in right.items()}
    return {column: multiple for column, multiple in total.items() if multiple}


def _reduced(row: _Sum, pivots: dict[int, _Sum]) -> _Sum:
    """What is left after taking away earlier restrictions, each filed under its last column."""
    while row and (last := max(row)) in pivots:
        checkpoint()
        row = _added(row, pivots[last], -row[last] / pivots[last][last])
    return row


class _Reader:
    """Names such as `factor(cyl)6` are not R expressions, so each is disguised as a plain word first.

    A disguise is as long as its name, so the parser's positions hold for the text as typed.
    """

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._text, self._names = text, names
        self.columns = dict(self._mentions())

    def _mentions(self) -> Iterator[tuple[tuple[int, int], int]]:
        """Where each name starts and stops, and its column. The longest name that fits wins."""
        numbered = list(enumerate(self._names))
        spellings = {name.replace(" ", ""): column for column, name in numbered if "(" in name}
        spellings |= {f"`{name}`": column for column, name in numbered}
        spellings |= {r_name(name): column for column, name in numbered}
        spellings |= {name: column for column, name in numbered}
        lengths = sorted(set(map(len, spellings)), reverse=True)
        text, position = self._text, 0
        while word := _WORD_OR_SIGN.search(text, position):
            start, position = word.span()
            for stop in (start + length for length in lengths if start + length <= len(text)):
                if text[start:stop] in spellings and not _INSIDE_WORD.match(text, stop):
                    yield (start, stop), spellings[text[start:stop]]
                    position = stop
                    break

    def nodes(self) -> list[Node]:
        letters = list(self._text)
        for start, stop in self.columns:
            letters[start:stop] = "x" * (stop - start)
        try:
            return parse_list("".join(letters))
        except FormulaError as error:
            typed = self._text[error.span.start : error.span.stop]
            message = re.sub("“x+”", lambda _: f"“{typed}”", str(error))
            raise self.error(message, error.span) from None

    def error(self, message: str, span: Span) -> FormulaError:
        return FormulaError(message, replace(span, text=self._text))

    def equations(self, node: Node) -> list[_Sum]:
        """Each as a sum that is to be zero."""
        if isinstance(node, Chain) and set(node.operators) <= {"=", "=="}:
            return [_added(left, right, -1) for left, right in pairwise(map(self._sum, node.operands))]
        return [self._sum(node)]

    def _sum(self, node: Node) -> _Sum:
        if (column := self.columns.get((node.span.start, node.span.stop))) is not None:
            if self._names.count(self._names[column]) > 1:
                raise self.error("Two coefficients have this name. Rename one of their variables.", node.span)
            return {column: Fraction(1)}
        match node:
            case Constant(float(number)) if math.isfinite(number):
                return self._bounded(_added({}, {_CONSTANT: Fraction(repr(number))}, 1), node)
            case Group(inner) | Unary("+", inner):
                return self._sum(inner)
            case Unary("-", inner):
                return _added({}, self._sum(inner), -1)
            case Chain(operands, operators) if set(operators) <= set("+-*/"):
                total = self._sum(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    total = self._bounded(self._applied(operator, total, self._sum(operand), node), node)
                return total
            case Chain(_, operators) if ":" not in operators:
                message = (
                    "A restriction is an equation that adds, subtracts or scales coefficients: a = 2 * b."
                )
                raise self.error(message, node.span)
        typed = self._text[node.span.start : node.span.stop]
        advice = suggestion(typed, self._names) or " Use the names that its summary shows."
        raise self.error(f"The model has no coefficient called “{typed}”.{advice}", node.span)

    def _bounded(self, total: _Sum, node: Node) -> _Sum:
        if not all(1e-150 < abs(multiple) < 1e150 for multiple in total.values()):
            raise self.error("This number is too large or too small to compute with.", node.span)
        return total

    def _applied(self, operator: str, left: _Sum, right: _Sum, node: Node) -> _Sum:
        if operator in "+-":
            return _added(left, right, 1 if operator == "+" else -1)
        if operator == "*" and set(left) <= {_CONSTANT}:
            left, right = right, left
        if not set(right) <= {_CONSTANT}:
            message = (
                "A coefficient can be multiplied or divided only by a number. For a / b = 2, write a = 2 * b."
            )
            raise self.error(message, node.span)
        if operator == "/" and not right:
            raise self.error("This divides by zero.", node.span)
        return _added({}, left, right.get(_CONSTANT, 0) if operator == "*" else 1 / right[_CONSTANT])
