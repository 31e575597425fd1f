"""Columns from files that store types, value labels and declared missing values."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from regdesk.data.cells.arrow import Texts, codes_of
from regdesk.data.cells.labels import label_of
from regdesk.data.cells.levels import column_of_labels
from regdesk.data.column import NO_LEVEL, Column, Kind, number_text, relabelled
from regdesk.data.convention import Convention
from regdesk.data.ordinal import as_ordinal
from regdesk.data.readers.names import unique_names
from regdesk.data.readers.reading import FileReading
from regdesk.data.table import MOST_CASES
from regdesk.engine.arrays import Ints
from regdesk.support.phrases import listed

T = TypeVar("T")
_AS_STORED = Convention(not_missing=("NA", "na"))
_MOST_CODES = 20
LARGEST = float(np.finfo(np.float64).max)
"""The open end of a range of missing values."""


def text_column(name: str, texts: Texts, kind: Kind | None = None) -> Column:
    """The file says that it is text, so it stays text, and NA in it is a label."""
    coded = texts.dictionary_encode()
    return coded_text_column(name, coded.dictionary, codes_of(coded), kind)


def coded_text_column(name: str, distinct: Texts, codes: Ints, kind: Kind | None = None) -> Column:
    return column_of_labels(name, distinct, codes, kind, _AS_STORED)


def factor_column(name: str, levels: Sequence[str], codes: Ints, ordered: bool = False) -> Column:
    """Levels keep the file's order. Those that look alike become one, and blank ones become gaps."""
    labels = [label_of(level) for level in levels]
    distinct = tuple(dict.fromkeys(filter(None, labels)))
    values = relabelled(codes, labels, distinct)
    if ordered:
        return as_ordinal(Column(name, Kind.CATEGORICAL, values, distinct))
    unique = len(distinct) > _MOST_CODES and len(np.unique(values)) > 0.9 * len(codes)
    return Column(name, Kind.IDENTIFIER if unique else Kind.CATEGORICAL, values, distinct)


def with_value_labels(column: Column, labels: Mapping[float, str], measure: str | None = None) -> Column:
    """Groups where the labels name the values, and numbers where they only remark on a few.

    So an age with a label for 99, or a scale from 1 to 7 with labelled ends, is used as numbers.
    `measure` is the file's word for the variable, such as nominal or ordinal.
    """
    labels = {float(code): label_of(text) or number_text(code) for code, text in labels.items()}
    column = replace(column, value_labels=labels)
    grouped = _labels_name_groups(column, measure == "nominal")
    if measure != "ordinal":
        return as_categories(column) if grouped else column
    if grouped:
        return as_ordinal(as_categories(column))
    return replace(column, kind=Kind.ORDINAL, as_scores=True)


def _labels_name_groups(column: Column, nominal: bool) -> bool:
    if not (labels := column.value_labels):
        return False
    valid = np.unique(column.data[~np.isnan(column.data)])
    named = [value for value in valid.tolist() if value in labels] if len(valid) < 5000 else []
    if all(labels[value] == number_text(value) for value in named):
        return False
    share = len(named) / len(valid)
    return share >= 0.75 or (nominal and share > 0.5 and len(valid) <= _MOST_CODES)


def with_listed_levels(column: Column, levels: Mapping[float, str], measure: str) -> Column:
    """For jamovi and JASP, which list every number of a nominal or ordinal variable, in the user's order.

    Both give these types to any column of few whole numbers, so only labels show that groups are meant.
    """
    labels = {code: text for code, text in levels.items() if text and text != number_text(code)}
    if not labels:
        return column
    column = with_value_labels(column, labels, measure)
    if measure == "nominal" and not column.is_text and np.isin(column.data, list(labels)).any():
        column = as_categories(column)
    present = set(column.levels)
    order = tuple(
        dict.fromkeys(name for code in levels if (name := column.value_labels.get(code)) in present)
    )
    if not column.is_text or len(order) < len(present):
        return column
    return replace(column, levels=order, values=relabelled(column.values, column.levels, order))


def as_categories(column: Column) -> Column:
    """A level for each code, in the codes' order."""
    present = ~np.isnan(column.values)
    codes = np.unique(column.values[present])
    names = _distinct({code: column.value_labels.get(code) or number_text(code) for code in codes.tolist()})
    hidden = np.unique(column.values[present & np.isnan(column.data)])
    return Column(
        column.name,
        Kind.CATEGORICAL,
        np.where(present, np.searchsorted(codes, column.values), NO_LEVEL).astype(np.int32),
        tuple(names.values()),
        label=column.label,
        value_labels={**column.value_labels, **names},
        missing_levels=tuple(names[code] for code in hidden.tolist()),
    )


def _distinct(names: Mapping[float, str]) -> dict[float, str]:
    """Two codes with one label stay two levels."""
    uses = Counter(names.values())
    return {
        code: name if uses[name] == 1 else f"{name} ({number_text(code)})" for code, name in names.items()
    }


def with_text_labels(column: Column, labels: Mapping[str, str], missing: Collection[str]) -> Column:
    """For text codes, such as m for male."""
    named = (
        [label_of(labels.get(level) or level) for level in column.levels] if labels else list(column.levels)
    )
    uses = Counter(named)
    levels = {
        old: new if uses[new] == 1 else f"{new} ({old})"
        for old, new in zip(column.levels, named, strict=True)
    }
    return replace(
        column,
        kind=Kind.CATEGORICAL if labels else column.kind,
        levels=tuple(levels.values()),
        missing_levels=tuple(levels[code] for code in map(label_of, missing) if code in levels),
    )


def chosen_table(tables: Mapping[str, T], reading: FileReading) -> T:
    reading.sheets = tuple(tables)
    name = reading.chosen_sheet() or reading.sheets[0]
    if len(tables) > 1:
        if reading.options.sheet is None:
            reading.note_other_tables(name)
        reading.found(sheet=name)
    return tables[name]


def named_columns(
    columns: Sequence[Column], reading: FileReading, left_out: Sequence[str] = ()
) -> list[Column]:
    if left_out:
        reading.notices.append(
            f"Left out {listed(left_out)}: only one number, date or text to a cell can be read."
        )
    names = unique_names([label_of(column.name) for column in columns], reading.notices)
    declared = [
        column.name
        for column in columns
        if column.missing_codes or column.missing_ranges or column.missing_levels
    ]
    if declared:
        reading.notices.append(
            f"Values that the file declares missing count as missing in {listed(declared)}."
        )
    columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    return [_as_frequencies(column, reading) if column.declared_weight else column for column in columns]


def _as_frequencies(column: Column, reading: FileReading) -> Column:
    """Counts are applied, as the file's own program applies them. Other weights are left to a model."""
    counts = np.zeros(1) if column.is_text else np.nan_to_num(column.data)
    if counts.min(initial=0) >= 0 and 0 < counts.sum() <= MOST_CASES and not (counts % 1).any():
        reading.note(
            f"The file weights its rows by {column.name}, so each stands for that many cases. "
            "Data ▸ Frequencies changes that.",
            "--frequencies none",
        )
        return replace(column, counts_cases=True)
    reading.note(
        f"The file weights its rows by {column.name}, which are not counts of cases. Give it as a model's "
        "weights, with robust errors.",
        "--weights and --se HC3",
    )
    return column
