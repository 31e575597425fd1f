"""A tree back to text, spelt and broken into lines as R does it."""

import math
import re
from decimal import Decimal
from functools import lru_cache

from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary, substitute
from regdesk.formula.tokens import ESCAPES, name_end

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|next|break|in|TRUE|FALSE|NULL|Inf|NaN"
    r"|NA(_(integer|real|character|complex)_)?|\.[0-9].*"
)
_TIGHT = {"/", "^", ":", "%%"}
_ESCAPED = str.maketrans({"\\": "\\\\"} | {character: f"\\{letter}" for letter, character in ESCAPES.items()})


def _quoted(text: str, quote: str) -> str:
    return quote + text.translate(_ESCAPED).replace(quote, "\\" + quote) + quote


@lru_cache(4096)
def r_name(name: str) -> str:
    """A name as R code: in backticks where it needs them."""
    plain = name and name_end(name, 0) == len(name) and not _RESERVED.fullmatch(name)
    return name if plain else _quoted(name, "`")


def r_value(value: float | str | bool | None) -> str:
    """A constant as R code."""
    if isinstance(value, str):
        return _quoted(value, '"')
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if value is None or math.isnan(value):
        return "NA"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    digits = Decimal(f"{value + 0.0:.15g}").normalize()
    fixed, scientific = f"{digits:f}", f"{value:.{len(digits.as_tuple().digits) - 1}e}"
    return fixed if len(fixed) <= len(scientific) else scientific


def deparse(node: Node, cutoff: float = math.inf) -> str:
    """One line, unless a `cutoff` is given: R prints calls with 60."""
    if isinstance(node, Name):
        return r_name(node.name)
    writer = _Writer(cutoff)
    writer.write(node)
    return "".join(writer.pieces)


def rename_variable(text: str, old: str, new: str) -> str:
    """The formula or expression with one variable renamed; untouched where it does not use it."""
    tree = parse(text)
    renamed = substitute(tree, lambda name: Name(new) if name.name == old else name)
    return text if renamed == tree else deparse(renamed)


class _Writer:
    def __init__(self, cutoff: float) -> None:
        self.pieces: list[str] = []
        self._cutoff = cutoff
        self._length = 0
        self._indent = 0

    def _put(self, text: str) -> None:
        self.pieces.append(text)
        self._length += len(text.encode())

    def _break_if_long(self, already_indented: bool) -> bool:
        """Returns whether the lines are now indented for the construct being written."""
        if self._length <= self._cutoff:
            return already_indented
        self._indent += not already_indented
        self.pieces.append("\n")
        self._length = 0
        self._put("    " * min(self._indent, 4) + "  " * max(self._indent - 4, 0))
        return True

    def write(self, node: Node) -> None:
        match node:
            case Name(name):
                self._put(r_name(name))
            case Constant(value):
                self._put(r_value(value))
            case Group(inner):
                self._put("(")
                self.write(inner)
                self._put(")")
            case Unary(operator, operand):
                self._put(operator)
                self.write(operand)
            case Chain(operands, operators):
                self.write(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    self._put(operator if operator in _TIGHT else f" {operator} ")
                    indented = operator not in _TIGHT and self._break_if_long(False)
                    self.write(operand)
                    self._indent -= indented
            case Call():
                self._write_call(node)

    def _write_call(self, node: Call) -> None:
        self._put(f"{node.function}(")
        indented = False
        for index, (keyword, argument) in enumerate(zip(node.keywords, node.arguments, strict=True)):
            if index:
                self._put(", ")
                indented = self._break_if_long(indented)
            if keyword:
                self._put(f"{r_name(keyword)} = ")
            self.write(argument)
        self._indent -= indented
        self._put(")")
