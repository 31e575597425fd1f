"""Cells of text as a typed column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells.arrow import Texts, pick, texts_of, values_of
from regdesk.data.cells.dates import dates_in, numbered_dates
from regdesk.data.cells.labels import is_missing, label_of, na_is_a_code
from regdesk.data.cells.numbers import OTHER_MARK, are_codes, decimal_mark, numbers_in, only_with, two_way
from regdesk.data.cells.patterns import matching
from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.column import NO_LEVEL, Column, Kind, level_order
from regdesk.data.convention import Convention
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.progress import checkpoint

_USUAL = Convention()
_BLOCK = 200_000
_FEW_CODES = 12
_FEW_LABELS = 1000


def number_of(text: str, convention: Convention = _USUAL) -> float | None:
    """None where the text is no finite number."""
    return _only_value(column_of("", [text], Kind.NUMERIC, convention))


def date_of(text: str, convention: Convention = _USUAL) -> float | None:
    """Days since 1970; None where the text is no date."""
    return _only_value(column_of("", [text], Kind.DATE, convention))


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
    return column_of_codes(
        name, coded.dictionary, values_of(coded.indices, np.int32, NO_LEVEL), kind, convention
    )


def column_of_codes(
    name: str, distinct: Texts, codes: Ints, kind: Kind | None, convention: Convention
) -> Column:
    """From each distinct text, and each row's position among them (NO_LEVEL for a gap)."""
    if kind is None and len(distinct) < _FEW_LABELS:
        sorts = set(map(sort_of, labels := distinct.to_pylist()))
        if Sort.WORD in sorts and Sort.VALUE not in sorts:
            return column_of_labels(name, labels, codes, kind, convention)
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    for tried in (Kind.NUMERIC, Kind.DATE):
        if kind is tried or (kind is None and _could_be(tried, distinct)):
            if tried is Kind.NUMERIC:
                values = read_numbers(distinct, convention)
            else:
                values = dates_in(distinct, convention.date_order)
                if kind and len(distinct) > 1 and np.isnan(values).all():
                    values = numbered_dates(numbers_in(distinct, convention.decimal or "."))
            stray = _strays(distinct, values, convention)
            if kind or _mostly_values(values, stray, counts, distinct):
                rows = np.flatnonzero(np.append(stray, False)[codes])
                words = map(label_of, pick(distinct, codes[rows]).to_pylist())
                kept = dict(zip(rows.tolist(), words, strict=True))
                return Column(name, tried, np.append(values, np.nan)[codes], stray_text=kept)
    return column_of_labels(name, distinct.to_pylist(), codes, kind, convention)


def _could_be(kind: Kind, distinct: Texts) -> bool:
    if kind is Kind.NUMERIC:
        return not are_codes(distinct)
    # Spares a column of a million names from being tried in every spelling.
    return len(distinct) < 2000 or bool((~np.isnan(dates_in(distinct[:2000], "dmy"))).any())


def read_numbers(texts: Texts, convention: Convention) -> Floats:
    """NaN where a text is no number, or is one of the convention's marks for a missing value."""
    decimal = convention.decimal or decimal_mark([texts]) or "."
    values = np.empty(len(texts))
    for start in range(0, len(texts), _BLOCK):
        checkpoint()
        values[start : start + _BLOCK] = numbers_in(texts[start : start + _BLOCK], decimal)
    other = OTHER_MARK[decimal]
    if (
        np.isnan(values).any()
        and (foreign := np.count_nonzero(only_with(pick(texts, np.isnan(values)), other)))
        and (foreign > np.count_nonzero(only_with(texts, decimal)))
    ):
        # Beside 0.125, 7.775 is not 7775, whatever the rest of the file does.
        values[two_way(texts, other)] = np.nan
    return without_missing_codes(values, replace(convention, decimal=decimal))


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


def _mostly_values(values: Floats, stray: Mask, counts: Ints, distinct: Texts) -> bool:
    read = ~np.isnan(values)
    if not read.any():
        return all(is_missing(text, among_labels=True) for text in distinct[:100].to_pylist())
    if not stray.any():
        return True
    cells, strays, kinds = counts[read].sum(), counts[stray].sum(), np.count_nonzero(read)
    if kinds <= _FEW_CODES and cells >= 2 * kinds and counts[stray].max() >= max(2, 0.1 * (cells + strays)):
        # Doses of 10, 20 and “control”, or 0, 1, 2 and “3+” children, are groups.
        return False
    # Measurements stay numbers even where most are “<LOD”.
    return bool(cells > strays or kinds > max(_FEW_CODES, 4 * int(stray.sum())))


def column_of_labels(
    name: str, distinct: Sequence[str], codes: Ints, kind: Kind | None, convention: Convention
) -> Column:
    """A categorical column or, where nearly every row has its own label, an identifier."""
    labels = [label_of(text) for text in distinct]
    found = dict.fromkeys(labels)
    gaps = {
        label
        for label in found
        if (len(label) < 9 or convention.missing) and is_missing(label, convention, among_labels=True)
    }
    if "NA" in gaps and "NA" not in convention.missing and na_is_a_code(found):
        gaps.remove("NA")
    kept = [label for label in found if label not in gaps]
    filled = np.count_nonzero(np.array([*(label not in gaps for label in labels), False])[codes])
    kind = kind or (Kind.IDENTIFIER if len(kept) > max(2, 0.9 * filled) else Kind.CATEGORICAL)
    checkpoint()
    levels = level_order(kept) if len(kept) <= _BLOCK // 4 else tuple(sorted(kept))
    positions = {level: position for position, level in enumerate(levels)}
    recoded = np.array([*(positions.get(label, NO_LEVEL) for label in labels), NO_LEVEL], dtype=np.int32)
    return Column(name, kind, recoded[codes], levels)
