"""Typed lists of numbers, where a comma or a space may part two numbers or stand inside one."""

import re
from collections.abc import Sequence

import numpy as np

from regdesk.data.column import number_text
from regdesk.engine.arrays import Floats
from regdesk.support.errors import UserError

_RUN = re.compile(r"(?<![\w.:/+-])-?\d[\d.]*(?:[, ]-?\d[\d.]*)+(?![\w.:/-])")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?(?![\d.])")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+),(\d+)")
_PARTS = re.compile(r"-?\d+\.?\d*(?:[, ]-?\d+\.?\d*)+")
_PADDED = re.compile(r"[, ]0\d")
_NEAR, _FAR, _VERY_FAR = 2, 3, 10
"""Factors by which a number lies outside the data."""

_Reading = tuple[float, ...]


class TwoReadings(UserError):
    def __init__(self, text: str, readings: Sequence[_Reading]) -> None:
        ways = [f"“{_written(each)}”{' for separate numbers' * (len(each) > 1)}" for each in readings]
        super().__init__(
            f"In “{text}”, it is unclear whether a {'comma' if ',' in text else 'space'} separates numbers "
            f"or is part of one. Type {', or '.join(ways)}."
        )


def split_list(text: str) -> list[str]:
    """At commas, or at semicolons if there are any, so that 0,5; 1,5 can be typed."""
    return [part.strip() for part in text.split(";" if ";" in text else ",") if part.strip()]


def settled(text: str, data: Floats, *, decimal_commas: bool = True, are_codes: bool = False) -> str:
    """The text with each run such as 1,500 written as 1500, 1.5 or 1, 500, by the `data` that it is about.

    It raises TwoReadings where they do not tell. A code has a fraction only if the data hold that very one.
    """
    if ";" in text:
        return text
    known, is_listed = data[np.isfinite(data)], bool(re.search(r"\d, ", text))
    return _RUN.sub(lambda run: _settled(run[0], known, decimal_commas, are_codes, is_listed), text)


def _settled(run: str, data: Floats, decimal_commas: bool, are_codes: bool, is_listed: bool) -> str:
    if not _PARTS.fullmatch(run):
        return run
    apart = tuple(map(float, re.split("[, ]", run)))
    is_padded, joined = bool(_PADDED.search(run)), list[_Reading]()
    grouped = _GROUPED.findall(run)
    if len(",".join(grouped)) == len(run):
        joined.append(tuple(float(re.sub("[, ]", "", each)) for each in grouped))
    if (found := _DECIMAL_COMMA.fullmatch(run)) and (decimal_commas or is_padded):
        value = float(re.sub("[. ]", "", run).replace(",", "."))
        # Of whole numbers, 10,20 is no way to ask for 10.2.
        is_too_fine = len(found[1]) > 1 and not (data % 1).any() and _remoteness(apart, data) <= _NEAR
        if value in data or not (are_codes or is_too_fine):
            joined.append((value,))
    if not joined:
        if " " not in run and re.search(r",0\d\d\b", run):
            raise UserError(
                f"In “{run}”, some commas seem to mark thousands. Type the numbers without those."
            )
        return run
    # Nobody lists 22 as 022.
    readings = joined if is_padded else [apart, *joined]
    best, *others = sorted(readings, key=lambda each: _remoteness(each, data))
    own = _remoteness(best, data)
    margin = _FAR if best == apart else _VERY_FAR
    # Where commas part the other numbers, a space is not likely to part these.
    is_odd = is_listed and " " in run and best == apart
    if others and (
        is_odd
        or any(_remoteness(each, data) < margin * own for each in others)
        or (best != apart and own > _NEAR)
    ):
        raise TwoReadings(run, readings)
    return _written(best)


def _remoteness(reading: _Reading, data: Floats) -> float:
    """The factor by which its least likely number is larger or smaller than the data. 1 is within them."""
    if not data.any():
        return 1.0
    largest = float(np.abs(data).max())
    smallest = 0.0 if data.min() <= 0 <= data.max() else float(np.abs(data).min())
    return max(1.0, *(max(abs(each) / largest, smallest / (abs(each) or 1e-9 * largest)) for each in reading))


def _written(reading: _Reading) -> str:
    return ", ".join(map(number_text, reading))
