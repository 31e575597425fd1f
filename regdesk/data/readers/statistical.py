"""SPSS, Stata and SAS files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import SPSS_DAYS_BEFORE_1970, STATA_DAYS_BEFORE_1970, Column, Kind
from regdesk.data.isolated.parent import MEMORY_A_BYTE, Failed, opened
from regdesk.data.ordinal import as_ordinal
from regdesk.data.readers.formats import TRANSPORT, damaged
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import FileReading, UnreadableData, WrongChoice
from regdesk.data.readers.spss_weight import weight_in_por, weight_in_sav
from regdesk.data.readers.stored import (
    LARGEST,
    named_columns,
    text_column,
    with_text_labels,
    with_value_labels,
)
from regdesk.support.progress import checkpoint, portion
from regdesk.support.records import dataclass

_BYTES_A_CELL = 48
_MOST_PACKING = 1000
"""How many times smaller a zsav file can be than its data."""
_YEAR = 365 * 86400
_Variable = dict[str, Any]


@dataclass(frozen=True)
class _Clock:
    """How a program stores dates and times, for the display formats that match `formats`."""

    formats: str
    units_a_day: int
    days_before_1970: int | None
    """None for a time with no date."""


_SPSS = (
    _Clock(r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS", 86400, SPSS_DAYS_BEFORE_1970),
    _Clock(r"[DM]?TIME", 86400, None),
)
_STATA = (
    _Clock(r"%-?t[cC](?:[Hh]{2}|MM|mm|SS|ss|\.s+|[AaPp]\.?[Mm]|[:._+])+$", 86_400_000, None),
    _Clock(r"%-?t[cC]", 86_400_000, STATA_DAYS_BEFORE_1970),
    _Clock(r"%-?t?d", 1, STATA_DAYS_BEFORE_1970),
)
_SAS = (
    _Clock(r"TIME|HHMM|HOUR|MMSS|(?:[EB]|IS)8601TM|NLTIM", 86400, None),
    _Clock(
        r"DATETIME|DATEAMPM|MDYAMPM|[EB]8601D[TNXZ]|IS8601D[TNZ]|NLDATM|DT", 86400, STATA_DAYS_BEFORE_1970
    ),
    _Clock(
        r"DATE|DDMMYY|MMDDYY|YYMM|MONYY|YYMON|YYQ|WEEKDAT|WORDDAT|[EB]8601DA|IS8601DA|NLDATE",
        1,
        STATA_DAYS_BEFORE_1970,
    ),
)


def read_sav(path: Path, reading: FileReading) -> list[Column]:
    variables = _variables(path, "sav/zsav", reading.options.encoding)
    if (position := weight_in_sav(path)) is not None:
        [variable for variable in variables if variable["texts"] is None][position]["weight"] = True
    return _columns(variables, _SPSS, reading)


def read_por(path: Path, reading: FileReading) -> list[Column]:
    variables, weight = _variables(path, "por", None), weight_in_por(path)
    return _columns([each | {"weight": each["name"] == weight} for each in variables], _SPSS, reading)


def read_dta(path: Path, reading: FileReading) -> list[Column]:
    return _columns(_variables(path, "dta", reading.options.encoding), _STATA, reading)


def read_sas(path: Path, reading: FileReading) -> list[Column]:
    variables = _variables(path, "sas7bdat", reading.options.encoding)
    if (catalog := path.with_suffix(".sas7bcat")).is_file():
        try:
            with opened("readstat", catalog, catalog.stat().st_size) as child:
                label_sets = child.answer("label_sets")
            variables = [each | {"labels": label_sets.get(each["label_set"], [])} for each in variables]
        except Failed:
            reading.notices.append(
                f"The value labels in “{catalog.name}” could not be read, so codes are shown."
            )
    return _columns(variables, _SAS, reading)


def read_xpt(path: Path, reading: FileReading) -> list[Column]:
    # The format gives no count of rows, but it comes in records of 80 bytes.
    if path.stat().st_size % 80:
        raise damaged(TRANSPORT)
    return _columns(_variables(path, "xport", reading.options.encoding), _SAS, reading)


def _variables(path: Path, parser: str, encoding: str | None) -> list[_Variable]:
    size = path.stat().st_size
    try:
        with opened("readstat", path, size) as child:
            with portion(0, 0):
                rows, widths = child.answer("shape", parser, encoding)
            check_size(rows or 0, len(widths), _BYTES_A_CELL)
            # Packed data needs memory by its cells, and not by the size of its file.
            child.most_memory += 4 * (rows or 0) * sum(_BYTES_A_CELL + width for width in widths)
            if rows is None and parser == "sav/zsav":
                child.most_memory += size * _MOST_PACKING * MEMORY_A_BYTE
            frames = child.ask("variables", parser, encoding)
            return [variable | {"numbers": np.frombuffer(numbers)} for variable, numbers in frames]
    except Failed as error:
        if error.kind.startswith("Unicode") or re.search("encoding|character set", str(error)):
            raise WrongChoice(
                "holds text in an encoding that it does not name. Choose the encoding.", "--encoding"
            ) from error
        if re.search("unsupported compression|format is not supported", str(error)):
            raise UnreadableData(
                "is of a version, or packed in a way, that regdesk cannot read. In the program that made it, "
                "export the data as CSV."
            ) from error
        raise


def _columns(variables: list[_Variable], clocks: Sequence[_Clock], reading: FileReading) -> list[Column]:
    columns = []
    for variable in variables:
        checkpoint()
        column = _column(variable, clocks)
        columns.append(
            replace(column, label=variable["label"], declared_weight=variable.get("weight", False))
        )
    return named_columns(columns, reading)


def _column(variable: _Variable, clocks: Sequence[_Clock]) -> Column:
    name, labels, declared = variable["name"], dict(variable["labels"]), variable["missing"]
    if variable["texts"] is not None:
        column = text_column(name, texts_of(variable["texts"]))
        column = with_text_labels(column, labels, [low for low, _ in declared])
        # SPSS orders text by its codes. Without labels that is the alphabet, which is seldom the order meant.
        return as_ordinal(column) if labels and variable["measure"] == "ordinal" else column
    column = replace(
        Column.numeric(name, variable["numbers"]),
        missing_codes=tuple(low for low, high in declared if low == high),
        missing_ranges=tuple(
            (max(low, -LARGEST), min(high, LARGEST)) for low, high in declared if low != high
        ),
    )
    if variable.get("weight"):
        return column
    for clock in clocks:
        if not re.match(clock.formats, variable["format"]):
            continue
        if clock.days_before_1970 is not None:
            return Column(name, Kind.DATE, column.data / clock.units_a_day - clock.days_before_1970)
        seconds = column.data / (clock.units_a_day / 86400)
        # Stata has one type for both, and its format may only be hiding the date.
        if clocks is not _STATA or not (np.abs(seconds) > _YEAR).any():
            return Column.duration(name, seconds, "seconds")
    numbered = {
        code: text for code, text in labels.items() if not isinstance(code, str) and np.isfinite(code)
    }
    return with_value_labels(column, numbered, variable["measure"])
