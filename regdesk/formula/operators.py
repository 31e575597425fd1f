"""What R's operators do to values."""

import numpy as np

from regdesk.errors import UserError
from regdesk.formula.values import (
    Factor,
    Numbers,
    Truths,
    Value,
    factor_of,
    gaps_of,
    items_of,
    numbers_of,
    recoded,
    truths,
)

_ARITHMETIC: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}


def apply_unary(operator: str, operand: Value) -> Value:
    data = numbers_of(operand)
    if operator == "!":
        return truths(data == 0, np.isnan(data))
    return Numbers(-data if operator == "-" else data)


def apply_binary(operator: str, left: Value, right: Value) -> Value:
    if operator in _ARITHMETIC:
        return Numbers(_ARITHMETIC[operator](numbers_of(left), numbers_of(right)))
    if operator in _COMPARISONS:
        return _compare(operator, left, right)
    if operator in ("&", "|"):
        return _combine(operator, left, right)
    if operator == "%in%":
        found = np.zeros_like(gaps_of(left))
        for item in items_of(right):
            found = found | (_compare("==", left, item).data == 1)
        return Truths(found.astype(np.float64))
    advice = " To compare two things, write ==." if operator == "=" else ""
    raise UserError(f"“{operator}” cannot be used in a calculation.{advice}")


def _compare(operator: str, left: Value, right: Value) -> Truths:
    unknown = gaps_of(left) | gaps_of(right)
    if not (isinstance(left, Factor) or isinstance(right, Factor)):
        return truths(_COMPARISONS[operator](numbers_of(left), numbers_of(right)), unknown)
    if operator not in ("==", "!="):
        raise UserError("Categories can be compared only with == or !=.")
    first = factor_of(left)
    return truths(_COMPARISONS[operator](first.codes, recoded(factor_of(right), first.levels).codes), unknown)


def _combine(operator: str, left: Value, right: Value) -> Truths:
    """As in R, one FALSE settles `&` and one TRUE settles `|`, even beside NA."""
    a, b = numbers_of(left), numbers_of(right)
    settled = (a == 0) | (b == 0) if operator == "&" else (np.abs(a) > 0) | (np.abs(b) > 0)
    return truths(~settled if operator == "&" else settled, ~settled & (np.isnan(a) | np.isnan(b)))
