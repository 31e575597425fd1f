"""The data inside a jamovi file: a zip with the columns end to end in data.bin."""

import json
import math
import operator
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.cells.labels import label_of
from regdesk.data.column import NO_LEVEL, Column, Kind, number_text
from regdesk.data.ordinal import number_or_nan
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.stored import (
    LARGEST,
    factor_column,
    named_columns,
    text_column,
    with_listed_levels,
    with_value_labels,
)
from regdesk.engine.arrays import Floats
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_NO_INTEGER = -(2**31)
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def read_jamovi(path: Path, reading: FileReading) -> list[Column]:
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
                weight = field["name"] == about.get("weights")
                column = _column(
                    field | {"measureType": "Continuous"} if weight else field, values, levels, strings
                )
                columns.append(replace(column, label=field.get("description") or "", declared_weight=weight))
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


def coded_text(name: str, values: Floats, levels: dict[int, str], ordered: bool = False) -> Column:
    """Text stored as integer codes, with its levels in the order given."""
    distinct, rows = np.unique(np.nan_to_num(values, nan=_NO_INTEGER), return_inverse=True)
    positions = {code: position for position, code in enumerate(levels)}
    codes = np.array([positions.get(code, NO_LEVEL) for code in distinct.tolist()], dtype=np.int64)
    return factor_column(name, list(levels.values()), codes[rows], ordered)


@dataclass(frozen=True)
class _Rule:
    """Missing values are declared as comparisons, such as `== 99`, `< 0` or `== "Refused"`."""

    sign: str
    edge: float | str

    def hides(self, label: str, value: str) -> bool:
        """A number is compared with the value, and text with the label. For `==`, either may match."""
        compare = _COMPARISONS[self.sign]
        if isinstance(self.edge, str):
            return bool(compare(label, self.edge)) or (self.sign == "==" and value == self.edge)
        return not math.isnan(number := number_or_nan(value)) and bool(compare(number, self.edge))


def _rules(field: dict[str, Any]) -> Iterator[_Rule]:
    for rule in field.get("missingValues", ()):
        if found := re.fullmatch(r"""\s*([=!]=|[<>]=?)\s*(["']?)(.*)\2\s*""", rule):
            sign, quote, text = found.groups()
            yield _Rule(sign, text if quote or math.isnan(number_or_nan(text)) else float(text))


def _column(field: dict[str, Any], values: Floats, levels: list[list[Any]], strings: bytes) -> Column:
    """Each of `levels` is a code, its label and, in later files, the value that was imported."""
    name, measure, rules = field["name"], field.get("measureType", "").lower(), list(_rules(field))
    if field.get("type") == "string":
        texts = [
            "" if np.isnan(at) else strings[int(at) : strings.index(b"\0", int(at))].decode() for at in values
        ]
        column = text_column(name, texts_of(texts), Kind.IDENTIFIER)
        return _without_levels(column, ((text, text) for text in column.levels), rules)
    labels = {level[0]: level[1] for level in levels}
    if field.get("dataType") == "Text" or measure == "nominaltext":
        imported = ((label, rest[0] if rest and rest[0] else label) for _, label, *rest in levels)
        return _without_levels(coded_text(name, values, labels, measure == "ordinal"), imported, rules)
    if measure not in ("nominal", "ordinal"):
        return _without_numbers(Column.numeric(name, values), {}, rules)
    column = _without_numbers(Column.numeric(name, values), labels, rules)
    column = with_listed_levels(column, labels, measure)
    # jamovi never makes a column ordinal by itself, so it is meant even where there are no labels.
    if measure == "ordinal" and column.kind is Kind.NUMERIC:
        return with_value_labels(column, {}, measure)
    return column


def _without_levels(column: Column, levels: Iterable[tuple[str, str]], rules: list[_Rule]) -> Column:
    hidden = {label_of(label) for label, value in levels if any(rule.hides(label, value) for rule in rules)}
    return replace(column, missing_levels=tuple(level for level in column.levels if level in hidden))


def _without_numbers(column: Column, labels: dict[float, str], rules: list[_Rule]) -> Column:
    codes, ranges = [], []
    for rule in rules:
        sign, edge = rule.sign, rule.edge
        if isinstance(edge, str):
            present = np.unique(column.values[~np.isnan(column.values)]).tolist()
            texts = {value: number_text(value) for value in present}
            codes += [value for value, text in texts.items() if rule.hides(labels.get(value, text), text)]
            # Decimals are compared as jamovi shows them, such as 99.00.
            edge = number_or_nan(edge)
            codes += [edge] if sign == "==" and edge in texts and not labels else []
            continue
        closed = sign in ("<=", ">=")
        if sign == "==":
            codes.append(edge)
        if sign[0] in "<!":
            ranges.append((-LARGEST, edge if closed else float(np.nextafter(edge, -np.inf))))
        if sign[0] in ">!":
            ranges.append((edge if closed else float(np.nextafter(edge, np.inf)), LARGEST))
    return replace(column, missing_codes=tuple(dict.fromkeys(codes)), missing_ranges=tuple(ranges))
