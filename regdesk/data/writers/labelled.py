"""SPSS and Stata files, with variable labels, value labels and, for SPSS, missing codes."""

import itertools
import re
import shutil
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from regdesk.data.column import SPSS_DAYS_BEFORE_1970, STATA_DAYS_BEFORE_1970, Column, Kind
from regdesk.data.ordinal import as_ordinal
from regdesk.data.writers.plain import without_missing_codes
from regdesk.support.errors import UserError
from regdesk.support.folders import scratch_folder
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class _Rules:
    program: str
    name_bytes: int
    reserved: str
    label_bytes: int
    value_label_bytes: int
    spell: Callable[[str], str]


def _ascii_name(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub("[^A-Za-z0-9_]+", "_", letters)


_SPSS = _Rules(
    "SPSS",
    64,
    "(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    255,
    120,
    lambda name: re.sub(r"[^\w.]+", "_", name),
)
_STATA = _Rules(
    "Stata", 32, "byte|double|float|if|in|int|long|str[0-9L]*|using|with", 80, 32_000, _ascii_name
)


def write_sav(columns: Sequence[Column], file: BinaryIO) -> list[str]:
    import pyreadstat

    coded = [_coded(column, _SPSS) for column in columns]
    # SPSS can declare three codes, or a range and one code.
    fitting = [
        len(c.missing_codes) + 2 * len(c.missing_ranges) <= 3 and c.kind is Kind.NUMERIC for c in coded
    ]
    bare, notices = without_missing_codes([c for c, fits in zip(coded, fitting, strict=True) if not fits])
    remaining = iter(bare)
    coded = [c if fits else next(remaining) for c, fits in zip(coded, fitting, strict=True)]
    names = _legal_names(coded, _SPSS)
    data, formats, missing, measures = {}, {}, {}, {}
    for name, column, original in zip(names, coded, columns, strict=True):
        data[name], measures[name] = column.values, "nominal" if original.is_text else "scale"
        if original.kind is Kind.ORDINAL:
            measures[name] = "ordinal"
        if column.kind is Kind.DATE:
            data[name] = (column.values + SPSS_DAYS_BEFORE_1970) * 86400
            formats[name] = "DATE11" if _whole(column) else "DATETIME20"
        elif column.kind is Kind.DURATION:
            data[name] = column.seconds
            formats[name] = "TIME14.2" if (column.seconds % 1 > 0).any() else "TIME11"
        elif not column.is_text and _whole(column):
            formats[name] = "F8.0"
        if declared := [*({"lo": a, "hi": b} for a, b in column.missing_ranges), *column.missing_codes]:
            missing[name] = declared
    settings = {"variable_format": formats, "missing_ranges": missing, "variable_measure": measures}
    return notices + _write(pyreadstat.write_sav, coded, data, file, _SPSS, settings)


def write_dta(columns: Sequence[Column], file: BinaryIO) -> list[str]:
    import pyreadstat

    coded, notices = without_missing_codes([_coded(column, _STATA) for column in columns])
    data, formats = {}, {}
    for place, (name, column) in enumerate(zip(_legal_names(coded, _STATA), coded, strict=True)):
        data[name] = column.values
        if column.kind is Kind.DATE:
            days = column.values + STATA_DAYS_BEFORE_1970
            data[name], formats[name] = (days, "%td") if _whole(column) else ((days * 864e5).round(), "%tc")
        if column.kind is Kind.DURATION:
            coded[place] = replace(column, label=f"{column.label or column.name} ({column.time_unit})")
            notices.append(
                f"Stata has no durations, so {column.name} is written as a number of {column.time_unit}."
            )
        if not all(map(_is_stata_code, column.value_labels)):
            notices.append(f"Stata labels only whole numbers, so {column.name} loses some value labels.")
            labels = {code: text for code, text in column.value_labels.items() if _is_stata_code(code)}
            coded[place] = replace(column, value_labels=labels)
    # Stata 14's format, 118. The next, 119, is only for over 32,767 variables, which only Stata/MP opens.
    settings = {"variable_format": formats, "version": 14}
    return notices + _write(pyreadstat.write_dta, coded, data, file, _STATA, settings)


def _is_stata_code(code: float) -> bool:
    return float(code).is_integer() and abs(code) < 2e9


def _whole(column: Column) -> bool:
    return not (column.values % 1 > 0).any()


def _coded(column: Column, rules: _Rules) -> Column:
    """Categories become labelled numbers, which keeps their order and their codes."""
    if column.as_scores:
        return replace(column, kind=Kind.NUMERIC, as_scores=False)
    if column.used_as is not Kind.CATEGORICAL or any(
        len(text.encode()) > rules.value_label_bytes for text in column.levels
    ):
        return column
    is_ordinal = column.kind is Kind.ORDINAL
    codes = {text: code for code, text in (as_ordinal(column) if is_ordinal else column).value_labels.items()}
    if not all(text in codes and (is_ordinal or _is_stata_code(codes[text])) for text in column.levels):
        codes = {text: float(number) for number, text in enumerate(column.levels, start=1)}
    return replace(
        column,
        kind=Kind.NUMERIC,
        values=np.array([*(codes[text] for text in column.levels), np.nan])[column.values],
        levels=(),
        value_labels={codes[text]: text for text in column.levels},
        missing_codes=tuple(codes[text] for text in column.missing_levels if text in codes),
        missing_ranges=(),
        missing_levels=(),
    )


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def _legal_names(columns: Sequence[Column], rules: _Rules) -> list[str]:
    names: dict[str, str] = {}
    for column in columns:
        stem = rules.spell(column.name).strip("_.")
        if not stem[:1].isalpha() or re.fullmatch(rules.reserved, stem):
            stem = f"v_{stem}".rstrip("_")
        endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
        choices = (_cut(stem, rules.name_bytes - len(ending)).rstrip(".") + ending for ending in endings)
        name = next(choice for choice in choices if choice.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())


def _write(
    write: Callable[..., None],
    columns: Sequence[Column],
    data: dict[str, Any],
    file: BinaryIO,
    rules: _Rules,
    settings: dict[str, Any],
) -> list[str]:
    import pyreadstat

    from regdesk.data.writers.watched import WatchedFrame

    named = dict(zip(data, columns, strict=True))
    labels, value_labels = {}, {}
    for name, column in named.items():
        if column.is_text:
            data[name] = np.array([*column.levels, ""], dtype=object)[column.values]
        elif column.value_labels:
            value_labels[name] = {
                int(code) if _is_stata_code(code) else code: _cut(text, rules.value_label_bytes)
                for code, text in column.value_labels.items()
            }
        if label := column.label or (column.name if name != column.name else ""):
            labels[name] = _cut(label, rules.label_bytes)
    checkpoint()
    settings = {**settings, "column_labels": labels, "variable_value_labels": value_labels}
    try:
        # The library writes only to a path.
        with scratch_folder() as folder:
            write(WatchedFrame(data, copy=False), draft := folder / "data", **settings)
            with draft.open("rb") as written:
                shutil.copyfileobj(written, file)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise UserError(f"The {rules.program} file could not be written: {error}. Choose CSV.") from error
    checkpoint()
    notices = []
    if renamed := [f"“{column.name}” is {name}" for name, column in named.items() if name != column.name]:
        notices.append(f"{rules.program} does not allow some of the names, so {listed(renamed, 4)}.")
    if stray := [column.name for column in columns if column.stray_text]:
        notices.append(f"Text among the numbers of {listed(stray)} is written as gaps.")
    return notices
