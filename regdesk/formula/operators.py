"""What R's operators do to values."""

from typing import TypeGuard

import numpy as np

from regdesk.data.column import NO_LEVEL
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
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint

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
        return _among(left, items_of(right))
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


def _among(value: Value, items: tuple[Value, ...]) -> Truths:
    found = np.zeros_like(gaps_of(value))
    if isinstance(value, Factor):
        # All the labels in one pass, since a list may name thousands.
        labels = {item: item.levels[item.codes] for item in items if _is_label(item)}
        found = recoded(value, tuple(set(labels.values()))).codes != NO_LEVEL
        items = tuple(item for item in items if item not in labels)
    for item in items:
        checkpoint()
        found = found | (_compare("==", value, item).data == 1)
    return Truths(np.asarray(found, dtype=np.float64))


def _is_label(item: Value) -> TypeGuard[Factor]:
    return isinstance(item, Factor) and not item.codes.ndim and bool(item.codes != NO_LEVEL)


def _combine(operator: str, left: Value, right: Value) -> Truths:
    """As in R, one FALSE settles `&` and one TRUE settles `|`, even beside NA."""
    a, b = numbers_of(left), numbers_of(right)
    settled = (a == 0) | (b == 0) if operator == "&" else (np.abs(a) > 0) | (np.abs(b) > 0)
    return truths(~settled if operator == "&" else settled, ~settled & (np.isnan(a) | np.isnan(b)))
