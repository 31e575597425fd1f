"""What an expression can evaluate to. Arrays have one entry a row, or no dimensions for a constant."""

import numpy as np

from regdesk.data.column import NO_LEVEL, relabelled
from regdesk.engine.arrays import Floats, Ints, Mask, distinct_values
from regdesk.formula.deparse import r_value
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Numbers:
    data: Floats


@dataclass(frozen=True, eq=False)
class Truths(Numbers):
    """1 for TRUE, 0 for FALSE and NaN for NA."""


@dataclass(frozen=True, eq=False)
class Factor:
    codes: Ints
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Characters(Factor):
    """What R holds as text and not as a factor. Some of its functions treat the two differently."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """Several columns at once, as `poly` gives: one line of `data` for each."""

    data: Floats


@dataclass(frozen=True, eq=False)
class Items:
    """The list that `c(...)` gives."""

    values: tuple["Value", ...]


@dataclass(frozen=True, eq=False)
class SideBySide(Items):
    """The columns that `cbind(...)` gives."""


Value = Numbers | Factor | Matrix | Items
TRUE, FALSE = Truths(np.array(1.0)), Truths(np.array(0.0))


class TooFewValues(UserError):
    """The expression is sound, but the data hold too little for it. More data would put that right."""


def text_constant(text: str) -> Factor:
    return Characters(np.array(0, dtype=np.int32), (text,))


def numbers_of(value: Value) -> Floats:
    if isinstance(value, Numbers):
        return value.data
    if isinstance(value, Factor):
        raise UserError("This needs numbers, but it is given text or categories.")
    raise UserError("This needs a single column of numbers.")


def constant_of(value: Value, what: str) -> float:
    if not isinstance(value, Numbers) or value.data.ndim or not np.isfinite(value.data):
        raise UserError(f"{what} must be a single value.")
    return float(value.data)


def items_of(value: Value) -> tuple[Value, ...]:
    return value.values if isinstance(value, Items) else (value,)


def factor_of(value: Value) -> Factor:
    if isinstance(value, Factor):
        return value
    data = numbers_of(value)
    if isinstance(value, Truths):
        return Factor(np.where(np.isnan(data), NO_LEVEL, data).astype(np.int32), ("FALSE", "TRUE"))
    known, codes = ~np.isnan(data), np.full(data.shape, NO_LEVEL)
    distinct, codes[known] = distinct_values(data[known]) if known.any() else (np.empty(0), NO_LEVEL)
    if len(distinct) > 100_000:
        raise UserError(f"With {len(distinct):,} different values, this cannot be treated as categories.")
    names = tuple(r_value(number) for number in distinct.tolist())
    # Numbers that print alike are one level, as in R.
    return recoded(Factor(codes, names), tuple(dict.fromkeys(names)))


def recoded(factor: Factor, levels: tuple[str, ...]) -> Factor:
    """The same labels as positions in other levels; a gap where the label is not among them."""
    if levels == factor.levels:
        return factor
    return Factor(relabelled(factor.codes, factor.levels, levels), levels)


def gaps_of(value: Value) -> Mask:
    if isinstance(value, Factor):
        return np.asarray(value.codes == NO_LEVEL)
    if isinstance(value, Matrix):
        return np.asarray(np.isnan(value.data).any(axis=0))
    return np.isnan(numbers_of(value))


def truths(condition: Mask, unknown: Mask) -> Truths:
    return Truths(np.where(unknown, np.nan, condition))
