"""Writing the expressions behind choices made by pointing: computed variables and filters."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from regdesk.data.cells import Convention, date_of, duration_of, label_of, number_of
from regdesk.data.column import SECONDS_IN, Column, Kind, date_text, level_order, number_text
from regdesk.data.convention import DECIMAL_POINT
from regdesk.data.edits.entry import convention_of
from regdesk.data.edits.kinds import codes_of_levels, convention_in
from regdesk.data.likely_codes import distinct_answers, likely_codes
from regdesk.data.ordinal import as_ordinal, number_or_nan, scored
from regdesk.data.typed_lists import settled, split_list
from regdesk.formula.deparse import r_name, r_value
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

MOST_GROUPS = 100


def _vector(values: Iterable[float | str]) -> str:
    return f"c({', '.join(map(r_value, values))})"


def typed_number(text: str, what: str) -> float:
    number = number_of(text, convention_of([[text]], Convention()))
    if number is None:
        raise UserError(f"Type a number for {what}.")
    return number


def scoring(column: Column) -> dict[str, str] | None:
    """The score of each answer that counts. None for numbers."""
    if not column.is_text:
        return None
    codes = codes_of_levels(as_ordinal(column) if column.kind is Kind.ORDINAL else column)
    return {level: codes[level] for level in codes if level not in column.missing_levels}


def score(column: Column) -> str:
    scores = scoring(column)
    return r_name(column.name) if scores is None else recoded(column, scores)


def score_range(columns: Sequence[Column]) -> tuple[float, float]:
    """The lowest and highest of the numbers that occur and the answers listed, likely codes aside."""
    ends: list[float] = []
    codes = likely_codes(columns)
    for column in columns:
        ends += map(float, (scoring(column) or {}).values())
        if not column.is_text and len(known := distinct_answers(column)):
            answers = known[~np.isin(known, codes)]
            ends += [*answers[:1].tolist(), *answers[-1:].tolist()]
            if column.as_scores:
                ends += set(column.value_labels).difference(column.missing_codes)
    if not (ends := [end for end in ends if end not in codes]):
        raise UserError(f"There are no values in {listed([column.name for column in columns])}.")
    return min(ends), max(ends)


def typed_ends(columns: Sequence[Column], lowest: str, highest: str) -> tuple[float, float]:
    """A value beyond the ends would be reversed into nonsense."""
    ends = typed_number(lowest, "the lowest score"), typed_number(highest, "the highest score")
    for column in columns:
        given = (scored(column) if column.is_text else column).data
        if len(beyond := given[(given < ends[0]) | (given > ends[1])]):
            raise UserError(
                f"{column.name} has the value {number_text(beyond[0])}, outside {lowest} to {highest}. "
                "Change the ends, or declare that value missing in the variable's settings."
            )
    return ends


def reversed_score(column: Column, lowest: float, highest: float) -> str:
    return f"{r_value(lowest)} + {r_value(highest)} - {score(column)}"


def across(function: str, items: Sequence[Column], skip_gaps: bool) -> str:
    """`rowMeans` or `rowSums`. A row with no values at all gets no sum, where R would give it 0."""
    if len(items) < 2:
        raise UserError("Tick at least two variables.")
    columns = f"cbind({', '.join(map(score, items))})"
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


def typed_cut_points(text: str, column: Column) -> list[float]:
    words = split_list(settled(text, column.data)) or [""]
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


def values_to_recode(columns: Sequence[Column]) -> list[str]:
    values: dict[str, None] = {}
    for column in columns:
        distinct = np.unique(column.data[~column.missing()])[: MOST_GROUPS + 1].tolist()
        values |= dict.fromkeys(column.levels[v] if column.is_text else number_text(v) for v in distinct)
        if len(values) > MOST_GROUPS:
            raise UserError(
                f"{column.name} has more than {MOST_GROUPS} different values. Put it into bins instead."
            )
    return list(values if any(column.is_text for column in columns) else level_order(values))


def recoded(column: Column, becomes: Mapping[str, str]) -> str:
    """A value given no new one becomes missing. The result is numeric where every new value is a number."""
    pairs = {old: label for old, new in becomes.items() if (label := label_of(new))}
    if not column.is_text:
        pairs = {old: new for old, new in pairs.items() if not np.isnan(number_or_nan(old))}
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
BETWEEN = "is between"
AMONG = "is one of"
NOT_AMONG = "is none of"
KNOWN = "has a value"
UNKNOWN = "is missing"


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
