"""Changing a column's type, and reading the codes that stand for a missing value."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from regdesk.data.cells import Convention, column_of, date_of, duration_of, number_of
from regdesk.data.cells.answers import as_answers, ordered
from regdesk.data.cells.columns import as_plain_numbers
from regdesk.data.cells.durations import past_midnight
from regdesk.data.column import NO_LEVEL, SECONDS_IN, Column, Kind, Unit, level_order, number_text
from regdesk.data.convention import DECIMAL_POINT
from regdesk.data.ordinal import as_ordinal
from regdesk.data.typed_lists import settled, split_list
from regdesk.engine.arrays import Floats
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint

_RANGE = re.compile(r"(?i)(?P<low>.+?) (?:to|thru) (?P<high>.+)|(?P<least>.+) or more|(?P<most>.+) or less")
_NOUNS = {Kind.DATE: "date", Kind.DURATION: "duration"}


def with_kind(column: Column, kind: Kind, convention: Convention) -> Column:
    """Nothing is lost: text that is no number stays as stray text, and labelled codes keep their labels."""
    if kind is column.kind:
        return column
    column = replace(column, automatic_kind=False)
    if kind is Kind.ORDINAL:
        return ordered(column) if column.is_text else as_groups(column)
    if kind.is_text:
        return replace(column, kind=kind) if column.is_text else _as_text(column, kind)
    if kind is Kind.NUMERIC and column.kind is Kind.ORDINAL:
        return as_plain_numbers(column)
    if kind is Kind.NUMERIC and not column.is_text:
        return replace(column, kind=kind)
    if kind is Kind.NUMERIC and not column.value_labels and (answers := as_answers(column, insisted=True)):
        return as_plain_numbers(answers)
    if kind is Kind.DURATION and column.used_as is Kind.NUMERIC and convention.duration_unit:
        return replace(
            column, kind=kind, time_unit=convention.duration_unit, as_scores=False, value_labels={}
        )
    column = _as_values(column if column.is_text else _as_text(column, Kind.IDENTIFIER), kind, convention)
    return past_midnight(column, convention) if kind is Kind.DURATION else column


def as_labels(column: Column) -> Column:
    """For naming groups: text among its numbers is then a label like any other."""
    return _as_text(replace(column, automatic_kind=False), Kind.CATEGORICAL) if column.stray_text else column


def as_groups(column: Column) -> Column:
    """Numbers or scores as ordered groups. Text among them has no place in the order, and stays missing."""
    if column.is_text:
        return column
    groups = _as_text(column, Kind.ORDINAL)
    missing = dict.fromkeys([*groups.missing_levels, *column.stray_text.values()])
    return as_ordinal(replace(groups, missing_levels=tuple(missing)))


def in_unit(column: Column, unit: Unit) -> Column:
    """The same durations, counted in another unit."""
    if unit == column.time_unit:
        return column

    def converted(values: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            return np.round(np.multiply(values, SECONDS_IN[column.time_unit]), 6) / SECONDS_IN[unit]

    return replace(
        column,
        time_unit=unit,
        values=converted(column.values),
        missing_codes=tuple(converted(column.missing_codes).tolist()),
        missing_ranges=tuple((low, high) for low, high in converted(column.missing_ranges).tolist()),
    )


def convention_in(column: Column, convention: Convention) -> Convention:
    """The convention with a duration column's own clock and unit."""
    if column.kind is not Kind.DURATION:
        return convention
    return replace(convention, clock=column.clock or convention.clock, duration_unit=column.time_unit)


def codes_of_levels(column: Column) -> dict[str, str]:
    """For each value label, its code as text: the first, where levels were merged."""
    return {text: number_text(code) for code, text in reversed(list(column.value_labels.items()))}


def _as_text(column: Column, kind: Kind) -> Column:
    distinct, first_rows = np.unique(column.values, return_index=True)
    known = ~np.isnan(distinct)
    checkpoint()
    texts = [column.value_labels.get(value) or column.spell(value) for value in distinct[known].tolist()]
    strays = level_order(set(column.stray_text.values()))
    places = {text: code for code, text in enumerate(dict.fromkeys([*texts, *strays]))}
    codes = np.array([*map(places.__getitem__, texts), NO_LEVEL], dtype=np.int32)
    values = codes[np.searchsorted(distinct[known], column.values)]
    values[list(column.stray_text)] = [places[text] for text in column.stray_text.values()]
    declared = np.flatnonzero(np.isnan(column.data[first_rows[known]])).tolist()
    return replace(
        column,
        kind=kind,
        values=values,
        levels=tuple(places),
        missing_levels=tuple(dict.fromkeys(texts[place] for place in declared)),
        missing_codes=(),
        missing_ranges=(),
        stray_text={},
        as_scores=False,
    )


def _as_values(column: Column, kind: Kind, convention: Convention) -> Column:
    codes = codes_of_levels(column)
    read = column_of("", [codes.get(level, level) for level in column.levels], kind, convention)
    if read.stray_text and read.missing_count == len(read):
        example, noun = next(iter(read.stray_text.values())), _NOUNS.get(kind, "number")
        advice = "" if kind in _NOUNS else " To give groups numbers, recode them as a new variable."
        raise UserError(f"No value of {column.name} reads as a {noun}; one is “{example}”.{advice}")
    stray_rows = np.flatnonzero(np.isin(column.values, list(read.stray_text))).tolist()
    missing = set(column.missing_levels)
    declared = read.values[[level in missing for level in column.levels]]
    return replace(
        column,
        kind=kind,
        values=np.append(read.values, np.nan)[column.values],
        levels=(),
        time_unit=read.time_unit,
        clock=read.clock,
        stray_text={row: read.stray_text[int(column.values[row])] for row in stray_rows},
        missing_codes=tuple(declared[~np.isnan(declared)].tolist()),
        missing_levels=(),
        renamed_levels=(),
        edited=column.edited or bool(column.renamed_levels),
    )


def missing_codes_text(column: Column) -> str:
    """As `with_missing_codes` reads them."""
    spell = column.spell

    def span(low: float, high: float) -> str:
        if high > 1e300:
            return f"{spell(low)} or more"
        return f"{spell(high)} or less" if low < -1e300 else f"{spell(low)} to {spell(high)}"

    return ", ".join([*map(spell, column.missing_codes), *(span(*ends) for ends in column.missing_ranges)])


def with_missing_codes(column: Column, text: str) -> Column:
    """From such text as `-99, 900 to 999, 1000 or more`."""
    if text == missing_codes_text(column):
        return column

    def value(word: str) -> float:
        read = {Kind.DATE: date_of, Kind.DURATION: duration_of}.get(column.kind, number_of)
        found = read(word, convention_in(column, DECIMAL_POINT))
        if found is None:
            noun = _NOUNS.get(column.kind, "number")
            raise UserError(
                f"“{word}” is not a {noun}. Write missing codes as in: -99, 900 to 999, 0 or less"
            )
        return found

    codes, ranges = [], []
    for part in split_list(settled(text, column.values, are_codes=True)):
        if span := _RANGE.fullmatch(part):
            start, stop = span["low"] or span["least"], span["high"] or span["most"]
            low, high = sorted([value(start) if start else -np.inf, value(stop) if stop else np.inf])
            ranges.append((low, high))
        else:
            codes.append(value(part))
    return replace(column, missing_codes=tuple(dict.fromkeys(codes)), missing_ranges=tuple(ranges))
