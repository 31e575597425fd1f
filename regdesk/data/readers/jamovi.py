"""The data inside a jamovi file: a zip with the columns end to end in data.bin."""

import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.stored import (
    LARGEST,
    as_categories,
    factor_column,
    named_columns,
    text_column,
    with_value_labels,
)
from regdesk.engine.arrays import Floats
from regdesk.phrases import listed
from regdesk.progress import checkpoint

_NO_INTEGER = -(2**31)


def read_jamovi(path: Path, reading: Reading) -> list[Column]:
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("metadata.json"))["dataSet"]
        labels = json.loads(archive.read("xdata.json"))
        strings = archive.read("strings.bin") if "strings.bin" in archive.namelist() else b""
        fields, rows = about["fields"], about["rowCount"]
        check_size(rows, len(fields))
        columns = []
        with archive.open("data.bin") as data:
            for position, field in enumerate(fields):
                checkpoint(position / len(fields))
                values = stored_values(data, rows, field.get("type") == "number")
                levels = labels.get(field["name"], {}).get("labels", [])
                column = _column(field, values, levels, strings)
                columns.append(replace(column, label=field.get("description") or ""))
    if active := [
        field["name"] for field in fields if field.get("columnType") == "Filter" and field.get("active")
    ]:
        reading.notices.append(
            f"All rows were read. Those that jamovi filters out have 0 in {listed(active)}."
        )
    return named_columns(columns, reading)


def stored_values(data: Any, rows: int, decimal: bool) -> Floats:
    """The next column of data.bin. Early JASP files have the same layout."""
    dtype = np.dtype("<f8" if decimal else "<i4")
    values = np.frombuffer(data.read(rows * dtype.itemsize), dtype, rows)
    return values.astype(np.float64) if decimal else np.where(values == _NO_INTEGER, np.nan, values)


def coded_text(name: str, values: Floats, levels: dict[int, str]) -> Column:
    """Text stored as integer codes, with its levels in the order given."""
    distinct, rows = np.unique(np.nan_to_num(values, nan=_NO_INTEGER), return_inverse=True)
    positions = {code: position for position, code in enumerate(levels)}
    codes = np.array([positions.get(code, NO_LEVEL) for code in distinct.tolist()], dtype=np.int64)
    return factor_column(name, list(levels.values()), codes[rows])


def _column(field: dict[str, Any], values: Floats, levels: list[list[Any]], strings: bytes) -> Column:
    name, measure = field["name"], field.get("measureType")
    rules = [
        found.groups()
        for rule in field.get("missingValues", ())
        if (found := re.match(r"\s*([=!<>]=?)\s*(.+)", rule))
    ]
    if field.get("type") == "string":
        texts = [
            "" if np.isnan(at) else strings[int(at) : strings.index(b"\0", int(at))].decode() for at in values
        ]
        return text_column(name, texts_of(texts), Kind.IDENTIFIER)
    if field.get("dataType") == "Text" or measure == "NominalText":
        column = coded_text(name, values, {level[0]: level[1] for level in levels})
        hidden = {text.strip("'\"") for sign, text in rules if sign == "=="}
        named = [level[1] for level in levels if hidden & set(level[1:3])]
        return replace(column, missing_levels=tuple(level for level in named if level in column.levels))
    column = _with_rules(Column.numeric(name, values), rules)
    if measure not in ("Nominal", "Ordinal"):
        return column
    # jamovi calls any column of few whole numbers nominal, so only labels show that groups are meant.
    column = with_value_labels(column, {level[0]: level[1] for level in levels}, nominal=True)
    if column.is_text:
        return column
    if all(level[1] == str(level[0]) for level in levels):
        return replace(column, value_labels={})
    return as_categories(column) if measure == "Nominal" else column


def _with_rules(column: Column, rules: list[tuple[str, ...]]) -> Column:
    """Missing values are declared as comparisons, such as `== 99` or `< 0`."""
    codes, ranges = [], []
    for sign, text in rules:
        try:
            edge = float(text)
        except ValueError:
            continue
        closed = sign in ("<=", ">=")
        if sign == "==":
            codes.append(edge)
        if sign[0] in "<!":
            ranges.append((-LARGEST, edge if closed else float(np.nextafter(edge, -np.inf))))
        if sign[0] in ">!":
            ranges.append((edge if closed else float(np.nextafter(edge, np.inf)), LARGEST))
    return replace(column, missing_codes=tuple(codes), missing_ranges=tuple(ranges))
