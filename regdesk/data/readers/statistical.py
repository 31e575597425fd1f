"""SPSS, Stata and SAS files."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat
from pyreadstat._readstat_parser import parser_entry_point

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import SPSS_DAYS_BEFORE_1970, STATA_DAYS_BEFORE_1970, Column, Kind
from regdesk.data.readers.formats import TRANSPORT, damaged
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import Reading, WrongChoice
from regdesk.data.readers.stored import (
    LARGEST,
    named_columns,
    text_column,
    with_text_labels,
    with_value_labels,
)
from regdesk.progress import Cancelled, checkpoint

_BYTES_A_CELL = 48


@dataclass(frozen=True)
class _Clock:
    """How a program stores dates, for the display formats that match `formats`."""

    formats: str
    units_a_day: int
    days_before_1970: int


_SPSS = (_Clock(r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS", 86400, SPSS_DAYS_BEFORE_1970),)
_STATA = (
    _Clock(r"%-?t[cC]", 86_400_000, STATA_DAYS_BEFORE_1970),
    _Clock(r"%-?t?d", 1, STATA_DAYS_BEFORE_1970),
)
_SAS = (
    _Clock(
        r"DATETIME|DATEAMPM|MDYAMPM|[EB]8601D[TNXZ]|IS8601D[TNZ]|NLDATM|DT", 86400, STATA_DAYS_BEFORE_1970
    ),
    _Clock(
        r"DATE|DDMMYY|MMDDYY|YYMM|MONYY|YYMON|YYQ|WEEKDAT|WORDDAT|[EB]8601DA|IS8601DA|NLDATE",
        1,
        STATA_DAYS_BEFORE_1970,
    ),
)


def read_sav(path: Path, reading: Reading) -> list[Column]:
    return _read(
        pyreadstat.read_sav, path, reading, _SPSS, user_missing=True, encoding=reading.options.encoding
    )


def read_por(path: Path, reading: Reading) -> list[Column]:
    # pyreadstat.read_por is this call without `user_missing`, and so blanks the codes.
    return _read(parser_entry_point, path, reading, _SPSS, parser_format="por", user_missing=True)


def read_dta(path: Path, reading: Reading) -> list[Column]:
    return _read(pyreadstat.read_dta, path, reading, _STATA, encoding=reading.options.encoding)


def read_sas(path: Path, reading: Reading) -> list[Column]:
    catalog = path.with_suffix(".sas7bcat")
    labels = {}
    if catalog.is_file():
        labels = pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
    return _read(pyreadstat.read_sas7bdat, path, reading, _SAS, labels, encoding=reading.options.encoding)


def read_xpt(path: Path, reading: Reading) -> list[Column]:
    # The format gives no count of rows, but it comes in records of 80 bytes.
    if path.stat().st_size % 80:
        raise damaged(TRANSPORT)
    return _read(pyreadstat.read_xport, path, reading, _SAS, encoding=reading.options.encoding)


class _WatchedFile(io.BufferedReader):
    """pyreadstat holds the interpreter except while it calls this, which lets the window run and cancel."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._size, self._unwatched = path.stat().st_size, 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._unwatched += size or 0
        if self._unwatched > 2**16:
            try:
                checkpoint(self.tell() / self._size)
            except Cancelled:
                return b""
            self._unwatched = 0
        return super().read(size)


def _read(
    read: Callable[..., Any],
    path: Path,
    reading: Reading,
    clocks: Sequence[_Clock],
    label_sets: Any = None,
    **settings: Any,
) -> list[Column]:
    settings |= {"output_format": "dict", "disable_datetime_conversion": True}
    try:
        with warnings.catch_warnings(action="ignore"), _WatchedFile(path) as file:
            about = read(file, metadataonly=True, **settings)[1]
            check_size(about.number_rows or 0, about.number_columns, _BYTES_A_CELL)
            file.seek(0)
            cells, about = read(file, **settings)
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise WrongChoice(
                "holds text in an encoding that it does not name. Choose the encoding.", "--encoding"
            ) from error
        raise
    finally:
        checkpoint()
    columns = []
    for name, label in zip(about.column_names, about.column_labels, strict=True):
        checkpoint()
        labels = about.variable_value_labels.get(name) or (label_sets or {}).get(
            about.variable_to_label.get(name), {}
        )
        columns.append(replace(_column(name, cells.pop(name), labels, about, clocks), label=label or ""))
    return named_columns(columns, reading)


def _column(
    name: str, cells: list[Any], labels: dict[Any, str], about: Any, clocks: Sequence[_Clock]
) -> Column:
    declared = [(limits["lo"], limits["hi"]) for limits in about.missing_ranges.get(name, ())]
    if about.readstat_variable_types[name] == "string":
        return with_text_labels(text_column(name, texts_of(cells)), labels, [low for low, _ in declared])
    column = replace(
        Column.numeric(name, cells),
        missing_codes=tuple(low for low, high in declared if low == high),
        missing_ranges=tuple(
            (max(low, -LARGEST), min(high, LARGEST)) for low, high in declared if low != high
        ),
    )
    for clock in clocks:
        if re.match(clock.formats, about.original_variable_types.get(name) or ""):
            return Column(name, Kind.DATE, column.data / clock.units_a_day - clock.days_before_1970)
    numbered = {
        code: text for code, text in labels.items() if not isinstance(code, str) and np.isfinite(code)
    }
    return with_value_labels(column, numbered, about.variable_measure.get(name) == "nominal")
