"""Cells of text as a typed column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells.answers import MOST_ANSWERS, as_answers, is_numbered, ordered
from regdesk.data.cells.arrow import Texts, codes_of, pick, texts_of
from regdesk.data.cells.dates import dates_in, numbered_dates
from regdesk.data.cells.durations import is_duration, seconds_in
from regdesk.data.cells.labels import is_missing, label_of, means_unknown
from regdesk.data.cells.levels import column_of_labels
from regdesk.data.cells.numbers import (
    OTHER_MARK,
    PERCENT,
    are_codes,
    decimal_mark,
    doubtful_negatives,
    numbers_in,
    only_with,
    two_way,
)
from regdesk.data.cells.patterns import matching, replacing
from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.column import SECONDS_IN, Column, Kind
from regdesk.data.convention import Ambiguity, Convention
from regdesk.data.ordinal import scored
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.support.progress import checkpoint

_USUAL = Convention()
_BLOCK = 200_000
_FEW_CODES = 12
_SAMPLE = 1000
_DIGIT = re.compile("[0-9]")
_MARKS_OUT_OF = re.compile(r"\s*(?P<mark>-?[0-9][0-9.,]*) / (?P<most>[0-9][0-9.,]*)\s*")
"""A quiz's score, as Google Forms writes it."""
_SLIP = re.compile(r"[0-9]+(?:[.,][0-9]+)? ?%?")
_MEASURE = re.compile(r"(?P<number>-?[0-9][0-9.,]*) ?(?P<unit>[^0-9]*|/ ?[0-9]+)")


def number_of(text: str, convention: Convention = _USUAL) -> float | None:
    """None where the text is no finite number."""
    return _only_value(column_of("", [text], Kind.NUMERIC, convention))


def date_of(text: str, convention: Convention = _USUAL) -> float | None:
    """Days since 1970; None where the text is no date."""
    return _only_value(column_of("", [text], Kind.DATE, convention))


def duration_of(text: str, convention: Convention) -> float | None:
    """In the convention's unit; None where the text is no duration."""
    return _only_value(column_of("", [text], Kind.DURATION, convention))


def _only_value(column: Column) -> float | None:
    return None if column.missing_count else float(column.values[0])


def convention_for(columns: Iterable[Sequence[str | None]], convention: Convention = _USUAL) -> Convention:
    """With the decimal mark that these columns share, so that all are read alike."""
    return replace(convention, decimal=convention.decimal or decimal_mark(map(texts_of, columns)) or ".")


def column_of(
    name: str, cells: Sequence[str | None], kind: Kind | None = None, convention: Convention = _USUAL
) -> Column:
    """Text that does not suit a numeric or date column is kept in its `stray_text`."""
    return column_of_texts(name, texts_of(cells), kind, convention)


def column_of_texts(name: str, texts: Texts, kind: Kind | None, convention: Convention) -> Column:
    coded = texts.dictionary_encode()
    return column_of_codes(name, coded.dictionary, codes_of(coded), kind, convention)


def column_of_codes(
    name: str, distinct: Texts, codes: Ints, kind: Kind | None, convention: Convention
) -> Column:
    """From each distinct text, and each row's position among them (NO_LEVEL for a gap)."""
    if kind is not None and kind.is_text:
        labels = column_of_labels(name, distinct, codes, kind, convention)
        return ordered(labels) if kind is Kind.ORDINAL else labels
    glance = list(filter(_DIGIT.search, distinct[:MOST_ANSWERS].to_pylist()))
    if kind in (None, Kind.NUMERIC):
        if len(distinct) <= MOST_ANSWERS and any(map(is_numbered, map(label_of, glance))):
            labels = column_of_labels(name, distinct, codes, None, convention)
            if answers := as_answers(labels, insisted=kind is not None):
                return _numbered_answers(answers, kind)
        if any(map(_MARKS_OUT_OF.fullmatch, glance)):
            distinct = _without_full_marks(distinct)
    for tried in [kind] if kind else _likely_kinds(distinct, glance):
        values = _values_as(tried, distinct, convention, insisted=kind is not None)
        stray = _strays(distinct, values, convention)
        if kind or _mostly_values(values, stray, codes, distinct):
            rows = np.flatnonzero(np.append(stray, False)[codes])
            words = map(label_of, pick(distinct, codes[rows]).to_pylist())
            column = Column(name, tried, np.append(values, np.nan)[codes])
            if tried is Kind.DURATION:
                column = Column.duration(name, column.values, convention.duration_unit)
                column = replace(column, clock=convention.clock)
            return replace(column, stray_text=dict(zip(rows.tolist(), words, strict=True)))
    labels = column_of_labels(name, distinct, codes, None, convention)
    return as_answers(labels) or labels


def _likely_kinds(distinct: Texts, glance: list[str]) -> Iterator[Kind]:
    """The types worth trying, in order. `glance` is those of the first texts that have a digit."""
    if any(map(is_duration, glance)):
        yield Kind.DURATION
    if _only_words(distinct):
        return
    if not are_codes(distinct):
        yield Kind.NUMERIC
    yield Kind.DATE


def _numbered_answers(answers: Column, kind: Kind | None) -> Column:
    """A scale that has words only at some of its points is meant as numbers."""
    if kind is Kind.NUMERIC:
        return as_plain_numbers(answers)
    worded = [is_numbered(level) for level in answers.levels if level not in answers.missing_levels]
    return answers if all(worded) else scored(answers)


def as_plain_numbers(ordinal: Column) -> Column:
    """An ordinal column as a numeric one: its scores, with its answers as value labels."""
    column = scored(ordinal)
    labels = {score: text for score, text in column.value_labels.items() if text != column.spell(score)}
    return replace(column, kind=Kind.NUMERIC, as_scores=False, value_labels=labels)


def _without_full_marks(distinct: Texts) -> Texts:
    """“7 / 10” as “7”, if all are out of one number. Blood pressures such as 120 / 80 stay."""
    found = [match for text in distinct.to_pylist() if (match := _MARKS_OUT_OF.fullmatch(text))]
    if len({match["most"] for match in found}) > 1:
        return distinct
    marks = numbers_in(
        texts_of([match[part].replace(",", ".") for part in ("most", "mark") for match in found]), "."
    )
    return distinct if (marks > marks[0]).any() else replacing(distinct, f"^{_MARKS_OUT_OF.pattern}$", r"\1")


def _durations(texts: Texts, convention: Convention, insisted: bool) -> Floats:
    """In seconds. A bare number other than 0 counts only where the user has chosen the type and the unit."""
    seconds = seconds_in(texts, convention.clock)
    if not insisted or (convention.duration_unit is None and not np.isnan(seconds).all()):
        return np.where(matching(texts, "0"), 0.0, seconds)
    numbers = read_numbers(texts, convention)
    if convention.duration_unit is None and np.nan_to_num(numbers).any():
        example = texts[int(np.flatnonzero(np.nan_to_num(numbers))[0])].as_py().strip()
        answers: dict[str, str] = {unit: f"{example} {unit}" for unit in SECONDS_IN}
        raise Ambiguity(f"The duration “{example}” has no unit.", "duration_unit", answers)
    with np.errstate(over="ignore"):
        counted = numbers * SECONDS_IN[convention.duration_unit or "seconds"]
    return np.where(np.isfinite(counted), counted, seconds)


def _values_as(kind: Kind, texts: Texts, convention: Convention, insisted: bool) -> Floats:
    """Where the user chose the type and no text suits it, looser spellings are tried."""
    if kind is Kind.DURATION:
        return _durations(texts, convention, insisted)
    numeric = kind is Kind.NUMERIC
    values = read_numbers(texts, convention) if numeric else dates_in(texts, convention.date_order)
    if not insisted or len(texts) < 2 or not np.isnan(values).all():
        return values
    if numeric:
        return _insisted_numbers(texts, convention)
    return numbered_dates(numbers_in(texts, convention.decimal or "."))


def _only_words(distinct: Texts) -> bool:
    """Whether the texts, or an even sample of many, hold words and no numbers or dates."""
    sample = (
        distinct
        if len(distinct) < _SAMPLE
        else pick(distinct, np.arange(0, len(distinct), len(distinct) // _SAMPLE))
    )
    sorts = set(map(sort_of, sample.to_pylist()))
    return Sort.WORD in sorts and Sort.VALUE not in sorts


def read_numbers(texts: Texts, convention: Convention) -> Floats:
    """NaN where a text is no number, or is one of the convention's marks for a missing value."""
    decimal = convention.decimal or decimal_mark([texts]) or "."
    values = np.empty(len(texts))
    for start in range(0, len(texts), _BLOCK):
        checkpoint()
        values[start : start + _BLOCK] = numbers_in(texts[start : start + _BLOCK], decimal)
    other = OTHER_MARK[decimal]
    foreign = (
        np.count_nonzero(only_with(pick(texts, np.isnan(values)), other)) if np.isnan(values).any() else 0
    )
    if (foreign and foreign > np.count_nonzero(only_with(texts, decimal))) or _thousands_stand_apart(values):
        # Beside 0.125, 7.775 is not 7775, whatever the rest of the file does.
        values[two_way(texts, other)] = np.nan
    values[doubtful_negatives(texts, values)] = np.nan
    values = without_missing_codes(values, replace(convention, decimal=decimal))
    return _on_one_scale(texts, values) if b"%" in texts.buffers()[2].to_pybytes() else values


def _thousands_stand_apart(values: Floats) -> bool:
    """Whether a few values are 1000 or more, and all others are below 100, some fractional."""
    sizes = np.abs(values)
    small, large = sizes[sizes < 100], np.count_nonzero(sizes >= 100)
    return bool(0 < large == np.count_nonzero(sizes >= 1000) < len(small) and (small % 1).any())


def _on_one_scale(texts: Texts, values: Floats) -> Floats:
    """Where percentages and bare numbers are mixed, makes the rarer of the two missing."""
    signed = matching(texts, f"(?s).*{PERCENT}.*") & ~np.isnan(values)
    bare = ~signed & (np.abs(values) > 0)
    return np.where(min(bare, signed, key=np.count_nonzero), np.nan, values)


def _insisted_numbers(texts: Texts, convention: Convention) -> Floats:
    """Numbers for a column made numeric: drops a shared unit, and tries either decimal mark."""
    measures = [_MEASURE.fullmatch(label_of(text)) for text in texts.to_pylist()]
    if len({found["unit"] for found in measures if found}) != 1:
        return np.full(len(texts), np.nan)
    bare = texts_of([found["number"] if found else "" for found in measures])
    values = read_numbers(bare, convention)
    other = replace(convention, decimal=OTHER_MARK[convention.decimal or "."])
    return read_numbers(bare, other) if np.isnan(values).all() else values


def without_missing_codes(values: Floats, convention: Convention) -> Floats:
    if not any(sort_of(mark) is Sort.VALUE for mark in convention.missing):
        return values
    codes = numbers_in(texts_of(convention.missing), convention.decimal or ".")
    return np.where(np.isin(values, codes), np.nan, values)


def _strays(distinct: Texts, values: Floats, convention: Convention) -> Mask:
    """Which texts are neither a value nor a mark for a missing one."""
    stray: Mask = np.isnan(values)
    if convention.missing:
        # -99.0 is as missing as -99.
        stray &= np.isnan(numbers_in(distinct, convention.decimal or "."))
    # The usual marks are short, which spares a long column of sentences the loop.
    short = np.flatnonzero(
        stray & matching(distinct, "(?s).*" if convention.missing else r"(?s)\W*.{0,8}\W*")
    )
    stray[short] = [not is_missing(text, convention) for text in pick(distinct, short).to_pylist()]
    return stray


def _mostly_values(values: Floats, stray: Mask, codes: Ints, distinct: Texts) -> bool:
    read = ~np.isnan(values)
    if not read.any():
        return all(is_missing(text, among_labels=True) for text in distinct[:100].to_pylist())
    if not stray.any():
        return True
    words = pick(distinct, stray)[: _FEW_CODES + 1].to_pylist()
    if len(words) <= _FEW_CODES and all(means_unknown(word) or _SLIP.fullmatch(word) for word in words):
        # UNK beside 0 and 1 is no third group, and nor is 0.7 beside 0.5% and 0.9%.
        return True
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    cells, strays, kinds = counts[read].sum(), counts[stray].sum(), np.count_nonzero(read)
    if kinds <= _FEW_CODES and cells >= 2 * kinds and counts[stray].max() >= max(2, 0.1 * (cells + strays)):
        # Doses of 10, 20 and “control”, or 0, 1, 2 and “3+” children, are groups.
        return False
    # Measurements stay numbers even where most are “<LOD”.
    return bool(cells > strays or kinds > max(_FEW_CODES, 4 * int(stray.sum())))
