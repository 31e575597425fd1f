"""Expressions as people type them in a spreadsheet."""

from dataclasses import replace

from regdesk.formula.deparse import deparse
from regdesk.formula.functions import FUNCTIONS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, Constant, Group, Node, Unary, call
from regdesk.support.errors import UserError

_NAMES = {"ln": "log", "average": "mean", "stdev": "sd", "if": "ifelse"}
_ALONG_A_ROW = {"mean": "rowMeans", "sum": "rowSums", "min": "pmin", "max": "pmax"}


def from_spreadsheet(text: str) -> str:
    """After a leading =, functions may have a spreadsheet's names, in any case. Other text stays as it is."""
    text = text.strip()
    return deparse(_translated(parse(text[1:]))) if text.startswith("=") else text


def _translated(node: Node) -> Node:
    match node:
        case Group(inner):
            return replace(node, inner=_translated(inner))
        case Unary(_, operand):
            return replace(node, operand=_translated(operand))
        case Chain(operands):
            return replace(node, operands=tuple(map(_translated, operands)))
        case Call(function, arguments, keywords):
            arguments, name = tuple(map(_translated, arguments)), function.lower()
            if name == "log" and len(arguments) == 1:
                raise UserError("Write ln or log10: spreadsheets and R mean different things by log.")
            name = _NAMES.get(name, name if name in FUNCTIONS else function)
            if name in _ALONG_A_ROW and len(arguments) > 1 and not any(keywords):
                return _along_a_row(_ALONG_A_ROW[name], arguments)
            return replace(node, function=name, arguments=arguments)
    return node


def _along_a_row(function: str, arguments: tuple[Node, ...]) -> Node:
    """Gaps are passed over, as in a spreadsheet, but a row of nothing else gets no sum."""
    skipping = {"na.rm": Constant(True)}
    if function in ("pmin", "pmax"):
        return call(function, *arguments, **skipping)
    mean, total = (call(each, call("cbind", *arguments), **skipping) for each in ("rowMeans", "rowSums"))
    return mean if function == "rowMeans" else call("ifelse", call("is.na", mean), Constant(None), total)
