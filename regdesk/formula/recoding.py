"""The functions that turn values into other values or into groups. Parameters carry R's names."""

import itertools
from datetime import date

import numpy as np

from regdesk.data.column import EPOCH, NO_LEVEL, level_order
from regdesk.formula.values import (
    FALSE,
    TRUE,
    Characters,
    Factor,
    Items,
    Numbers,
    Truths,
    Value,
    constant_of,
    factor_of,
    gaps_of,
    items_of,
    numbers_of,
    recoded,
)
from regdesk.support.errors import UserError


def _texts(value: Value, what: str) -> list[str | None]:
    """None is NA."""
    factors = [factor_of(item) for item in items_of(value)]
    if any(factor.codes.ndim for factor in factors):
        raise UserError(f'{what} must be a list of values, such as c("low", "high").')
    return [None if factor.codes == NO_LEVEL else factor.levels[factor.codes] for factor in factors]


def _labelled(groups: Factor, labels: Value) -> Factor:
    """Groups that get the same label become one."""
    names = _texts(labels, "labels")
    if len(names) != len(groups.levels) or None in names:
        raise UserError(f"This needs {len(groups.levels)} labels, one for each group.")
    texts = tuple(map(str, names))
    return recoded(Factor(groups.codes, texts), tuple(dict.fromkeys(texts)))


def factor(_: object, /, x: Value, levels: Value | None = None, labels: Value | None = None) -> Value:
    groups = factor_of(x)
    if levels is None:
        if labels is not None:
            raise UserError("Say which values the labels stand for, with levels = c(...).")
        return Factor(groups.codes, groups.levels)
    wanted = tuple(text for text in _texts(levels, "levels") if text is not None)
    distinct = tuple(dict.fromkeys(wanted))
    if labels is None and distinct != wanted:
        raise UserError("Each of the levels may be named only once.")
    first_places = {text: place for place, text in reversed(list(enumerate(wanted)))}
    places = np.array([*(first_places[text] for text in distinct), NO_LEVEL], dtype=np.int32)
    chosen = Factor(places[recoded(groups, distinct).codes], wanted)
    return chosen if labels is None else _labelled(chosen, labels)


def cut(
    _: object,
    /,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value = FALSE,
    right: Value = TRUE,
) -> Value:
    given = [numbers_of(item) for item in items_of(breaks)]
    if not isinstance(breaks, Items) or len(given) < 2 or any(edge.ndim or np.isnan(edge) for edge in given):
        raise UserError("List the ends of the groups, as in breaks = c(-Inf, 10, 20, Inf).")
    edges, data = np.sort(np.array(given)), numbers_of(x)
    if (edges[1:] == edges[:-1]).any():
        raise UserError("The ends of the groups must all differ.")
    closed_right = bool(constant_of(right, "right"))
    both_ends = bool(constant_of(include_lowest, "include.lowest"))
    codes = np.searchsorted(edges, data, side="left" if closed_right else "right") - 1
    if both_ends:
        codes = np.where(data == edges[0], 0, np.where(data == edges[-1], len(edges) - 2, codes))
    codes = np.where(codes < len(edges) - 1, codes, NO_LEVEL).astype(np.int32)
    groups = Factor(codes, _interval_names(edges.tolist(), closed_right, both_ends))
    return groups if labels is None else _labelled(groups, labels)


def _interval_names(edges: list[float], closed_right: bool, both_ends: bool) -> tuple[str, ...]:
    """With the fewest digits, from three, that tell the ends apart."""
    spellings = ([f"{edge + 0.0:.{digits}g}" for edge in edges] for digits in range(3, 13))
    ends = next((texts for texts in spellings if len(set(texts)) == len(edges)), None)
    if ends is None:
        return tuple(f"Range_{number}" for number in range(1, len(edges)))
    # R pads Inf to the width of -Inf, where it has both.
    spelt = {"-inf": "-Inf", "inf": " Inf" if "-inf" in ends else "Inf"}
    ends = [spelt.get(end, end) for end in ends]
    opening, closing = "(]" if closed_right else "[)"
    names = [f"{opening}{low},{high}{closing}" for low, high in itertools.pairwise(ends)]
    if both_ends:
        outer = 0 if closed_right else -1
        names[outer] = f"[{names[outer][1:-1]}]"
    return tuple(names)


def ifelse(_: object, /, test: Value, yes: Value, no: Value) -> Value:
    condition = numbers_of(test)
    if any(type(branch) is Factor for branch in (yes, no)):
        raise UserError("Put a categorical variable inside as.character(...) to use its values here.")
    if not np.ndim(condition) and (np.ndim(gaps_of(yes)) or np.ndim(gaps_of(no))):
        raise UserError("The test must involve a variable.")
    if isinstance(yes, Factor) or isinstance(no, Factor):
        first, second = factor_of(yes), factor_of(no)
        levels = level_order({*first.levels, *second.levels})
        codes = np.where(condition != 0, recoded(first, levels).codes, recoded(second, levels).codes)
        return Characters(np.where(np.isnan(condition), NO_LEVEL, codes), levels)
    data = np.where(np.isnan(condition), np.nan, np.where(condition != 0, numbers_of(yes), numbers_of(no)))
    return Truths(data) if isinstance(yes, Truths) and isinstance(no, Truths) else Numbers(data)


def as_character(_: object, /, x: Value) -> Value:
    groups = factor_of(x)
    levels = level_order(groups.levels)
    return Characters(recoded(groups, levels).codes, levels)


def as_numeric(_: object, /, x: Value) -> Value:
    if isinstance(x, Characters):
        return Numbers(np.array([*map(_number_or_gap, x.levels), np.nan])[x.codes])
    if isinstance(x, Factor):
        raise UserError("To read categories as numbers, write as.numeric(as.character(...)).")
    return Numbers(numbers_of(x))


def _number_or_gap(text: str) -> float:
    """By R's rule, which is narrower than the one for cells."""
    try:
        return float(text) if text.isascii() and "_" not in text else np.nan
    except ValueError:
        return np.nan


def as_date(_: object, /, x: Value) -> Value:
    """Days since 1970, as date columns hold them."""
    text = x.levels[x.codes] if isinstance(x, Characters) and not x.codes.ndim else ""
    try:
        day = date(*map(int, text.split("-")))
    except (ValueError, TypeError, OverflowError):
        raise UserError('Write the year, month and day, as in as.Date("2024-03-31").') from None
    return Numbers(np.array(float((day - EPOCH.date()).days)))
