"""Writing the expressions behind choices made by pointing: computed variables and filters."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from regdesk.data.cells import Convention, date_of, duration_of, label_of, number_of
from regdesk.data.column import SECONDS_IN, Column, Kind, date_text, number_text
from regdesk.data.convention import DECIMAL_POINT
from regdesk.data.edits.entry import convention_of
from regdesk.data.edits.kinds import codes_of_levels, convention_in
from regdesk.data.ordinal import as_ordinal
from regdesk.formula.deparse import r_name, r_value
from regdesk.support.errors import UserError

MOST_GROUPS = 100


def _vector(values: Iterable[float | str]) -> str:
    return f"c({', '.join(map(r_value, values))})"


def typed_number(text: str, what: str) -> float:
    number = number_of(text, convention_of([[text]], Convention()))
    if number is None:
        raise UserError(f"Type a number for {what}.")
    return number


def is_score(column: Column) -> bool:
    """Numbers, or answers such as “Agree” that have numbers behind them."""
    if column.kind is Kind.ORDINAL:
        return True
    if column.kind is not Kind.CATEGORICAL or not 0 < len(column.value_labels) <= MOST_GROUPS:
        return column.used_as is Kind.NUMERIC
    return codes_of_levels(column).keys() >= set(column.levels).difference(column.missing_levels)


def _score(column: Column) -> str:
    if not column.is_text:
        return r_name(column.name)
    codes = codes_of_levels(as_ordinal(column) if column.kind is Kind.ORDINAL else column)
    return recoded(column, {level: codes[level] for level in codes if level not in column.missing_levels})


def reversed_score(column: Column, lowest: str, highest: str) -> str:
    total = typed_number(lowest, "the lowest score") + typed_number(highest, "the highest score")
    return f"{r_value(total)} - {_score(column)}"


def across(function: str, items: Sequence[Column], skip_gaps: bool) -> str:
    """`rowMeans` or `rowSums`. A row with no values at all gets no sum, where R would give it 0."""
    if len(items) < 2:
        raise UserError("Tick at least two variables.")
    columns = f"cbind({', '.join(map(_score, items))})"
    if not skip_gaps:
        return f"{function}({columns})"
    mean = f"rowMeans({columns}, na.rm = TRUE)"
    return mean if function == "rowMeans" else f"ifelse(is.na({mean}), NA, rowSums({columns}, na.rm = TRUE))"


def even_cut_points(column: Column, groups: int, equal_counts: bool) -> list[float]:
    known = column.data[~column.missing()]
    if not len(known):
        raise UserError(f"{column.name} has no values to put into groups.")
    shares = np.arange(1, groups) / groups
    points = np.quantile(known, shares) if equal_counts else known.min() + np.ptp(known) * shares
    return [float(f"{point:.12g}") for point in points]


def typed_cut_points(text: str) -> list[float]:
    words = [word for word in re.split("[,;]", text) if word.strip()] or [""]
    return [typed_number(word, "each cut point, with commas between them") for word in words]


def binned(name: str, cut_points: Iterable[float]) -> str:
    """The outer groups are open, so later values always have one."""
    points = sorted(set(cut_points))
    spellings = ([f"{point:.{digits}g}" for point in points] for digits in (6, 15))
    ends = next(spellings)
    if len(set(ends)) < len(points):
        ends = next(spellings)
    middle = [f"over {low} to {high}" for low, high in itertools.pairwise(ends)]
    labels = [f"up to {ends[0]}", *middle, f"over {ends[-1]}"]
    return f"cut({r_name(name)}, breaks = {_vector([-np.inf, *points, np.inf])}, labels = {_vector(labels)})"


def values_to_recode(column: Column) -> list[str]:
    distinct = np.unique(column.data[~column.missing()])
    if len(distinct) > MOST_GROUPS:
        raise UserError(
            f"{column.name} has more than {MOST_GROUPS} different values. Put it into bins instead."
        )
    return [column.levels[value] if column.is_text else number_text(value) for value in distinct.tolist()]


def recoded(column: Column, becomes: Mapping[str, str]) -> str:
    """A value given no new one becomes missing. The result is numeric where every new value is a number."""
    pairs = {old: label for old, new in becomes.items() if (label := label_of(new))}
    if not pairs:
        raise UserError("Type at least one new value.")
    numbers = [number_of(new, convention_of([list(pairs.values())], DECIMAL_POINT)) for new in pairs.values()]
    labels = list(pairs.values()) if None in numbers else [r_value(number) for number in numbers]
    levels = _vector(pairs if column.is_text else map(float, pairs))
    code = f"factor({r_name(column.name)}, levels = {levels}, labels = {_vector(labels)})"
    return code if None in numbers else f"as.numeric(as.character({code}))"


COMPARISONS = {
    "is at least": ">=",
    "is more than": ">",
    "is at most": "<=",
    "is less than": "<",
    "is equal to": "==",
    "is not equal to": "!=",
}
BETWEEN, AMONG, NOT_AMONG, KNOWN, UNKNOWN = (
    "is between",
    "is one of",
    "is none of",
    "has a value",
    "is missing",
)


def tests_for(column: Column) -> list[str]:
    return [*((AMONG, NOT_AMONG) if column.is_text else (*COMPARISONS, BETWEEN)), KNOWN, UNKNOWN]


def condition(column: Column, test: str, values: Sequence[str]) -> str:
    """`values` are ticked levels, or the one or two values typed."""
    name = r_name(column.name)
    if test in (KNOWN, UNKNOWN):
        return f"{'!' * (test == KNOWN)}is.na({name})"
    if test in (AMONG, NOT_AMONG):
        if not values:
            raise UserError("Choose at least one value.")
        if len(values) == 1:
            return f"{name} {'==' if test == AMONG else '!='} {r_value(values[0])}"
        among = f"{name} %in% {_vector(values)}"
        return among if test == AMONG else f"!is.na({name}) & !({among})"
    if test == BETWEEN:
        return f"{name} >= {_constant(column, values[0])} & {name} <= {_constant(column, values[1])}"
    return f"{name} {COMPARISONS[test]} {_constant(column, values[0])}"


def _constant(column: Column, text: str) -> str:
    if column.kind is Kind.DURATION and ":" in text:
        amount = duration_of(text, convention_in(column, Convention())) if text.count(":") > 1 else None
        if amount is None:
            raise UserError(
                f"Type a number of {column.time_unit} for {column.name}, or a duration such as 1:30:00."
            )
        return f"{r_value(round(amount * SECONDS_IN[column.time_unit], 6))}/{SECONDS_IN[column.time_unit]}"
    if column.kind is not Kind.DATE:
        return r_value(typed_number(text, column.name))
    days = date_of(text)
    if days is None:
        raise UserError(f"Type a date for {column.name}, such as 2024-03-31.")
    day, seconds = f"as.Date({r_value(date_text(days // 1))})", round(days % 1 * 86400)
    return f"{day} + {seconds}/86400" if seconds else day
