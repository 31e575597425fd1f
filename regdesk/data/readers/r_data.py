"""R's rds and RData files, read as data: nothing in them is run."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import RObjectType, parse_data

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.readers.packed import unpacked
from regdesk.data.readers.reading import Reading, Unreadable
from regdesk.data.readers.stored import (
    factor_column,
    named_columns,
    text_column,
    with_text_labels,
    with_value_labels,
)
from regdesk.data.readers.text_source import decoded
from regdesk.engine.arrays import Floats
from regdesk.progress import checkpoint

_NUMBERS = (RObjectType.REAL, RObjectType.INT, RObjectType.LGL)
_ENCODINGS = {1 << 6: "ascii", 1 << 3: "utf-8", 1 << 2: "cp1252"}
"""By the bit with which R marks a string."""


def read_r(path: Path, reading: Reading) -> list[Column]:
    with warnings.catch_warnings(action="ignore"):
        root = parse_data(unpacked(path)).object
    objects = _pairs(root) if root.info.type is RObjectType.LIST else {path.stem: root}
    tables = {}
    for name, item in objects.items():
        if _is_table(item):
            tables[name] = item
        elif item.info.type is RObjectType.VEC:
            parts = zip(_texts(_pairs(item.attributes).get("names")), item.value, strict=False)
            tables |= {f"{name}${part}": value for part, value in parts if _is_table(value)}
    if not tables:
        raise Unreadable("holds no data frame. In R, save one with saveRDS() or write.csv().")
    reading.sheets = tuple(tables)
    name = reading.chosen_sheet() or reading.sheets[0]
    if len(tables) > 1:
        if reading.options.sheet is None:
            reading.note_other_tables(name)
        reading.found(sheet=name)
    return _columns(tables[name], reading)


def _pairs(node: Any) -> dict[str, Any]:
    """A pairlist, such as an object's attributes, by name."""
    pairs = {}
    while node is not None and node.info.type is RObjectType.LIST:
        symbol = node.tag.referenced_object or node.tag
        pairs[_text(symbol.value)], node = node.value
    return pairs


def _text(item: Any) -> str:
    if not item.value:
        return ""
    marked = next((encoding for mark, encoding in _ENCODINGS.items() if item.info.gp & mark), None)
    # R before 4.2 on Windows leaves text in the system's code page unmarked.
    return str(item.value.decode(marked, "replace") if marked else decoded(item.value).unicode_markup)


def _texts(vector: Any) -> list[str]:
    return [_text(item) for item in vector.value] if vector and vector.info.type is RObjectType.STR else []


def _numbers(vector: Any) -> Floats:
    if vector is None:
        return np.empty(0)
    # R's NA is a signalling NaN, which makes later arithmetic warn.
    with np.errstate(invalid="ignore"):
        values = np.ma.filled(np.ma.asarray(vector.value).astype(np.float64), np.nan)
        return np.where(np.isnan(values), np.nan, values)


def _is_table(item: Any) -> bool:
    attributes = _pairs(item.attributes)
    if item.info.type in _NUMBERS:
        return len(_numbers(attributes.get("dim"))) == 2
    return item.info.type is RObjectType.VEC and "data.frame" in _texts(attributes.get("class"))


def _columns(table: Any, reading: Reading) -> list[Column]:
    attributes = _pairs(table.attributes)
    left_out = []
    if table.info.type in _NUMBERS:
        row_names, columns = _matrix("", table)
    else:
        row_names, columns = _texts(attributes.get("row.names")), []
        for name, vector in zip(_texts(attributes.get("names")), table.value, strict=True):
            checkpoint()
            if vector.info.type in _NUMBERS and _is_table(vector):
                columns += _matrix(name, vector)[1]
            elif vector.info.type in (*_NUMBERS, RObjectType.STR):
                label = _texts(_pairs(vector.attributes).get("label"))
                columns.append(replace(_column(name, vector), label="".join(label[:1])))
            else:
                left_out.append(name)
    if not all(name.isdecimal() for name in row_names):
        columns.insert(0, text_column("rowname", texts_of(row_names), Kind.IDENTIFIER))
    if len({len(column) for column in columns}) > 1:
        raise Unreadable("holds a data frame whose columns differ in length. In R, save it with write.csv().")
    return named_columns(columns, reading, left_out)


def _matrix(stem: str, matrix: Any) -> tuple[list[str], list[Column]]:
    attributes = _pairs(matrix.attributes)
    rows, width = map(int, _numbers(attributes["dim"]))
    row_names, names = map(_texts, attributes["dimnames"].value if "dimnames" in attributes else (None, None))
    if stem:
        names = [stem] if width == 1 else [f"{stem}.{name}" for name in names or range(1, width + 1)]
    values = _numbers(matrix).reshape(width, rows)
    return row_names, [
        Column.numeric(name, line) for name, line in zip(names or [""] * width, values, strict=True)
    ]


def _column(name: str, vector: Any) -> Column:
    attributes = _pairs(vector.attributes)
    classes, labels = _texts(attributes.get("class")), attributes.get("labels")
    meanings = _texts(_pairs(labels.attributes).get("names")) if labels else []
    if vector.info.type is RObjectType.STR:
        named = dict(zip(_texts(labels), meanings, strict=False))
        return with_text_labels(
            text_column(name, texts_of(_texts(vector))), named, _texts(attributes.get("na_values"))
        )
    values = _numbers(vector)
    if "factor" in classes:
        return factor_column(name, _texts(attributes["levels"]), np.nan_to_num(values).astype(np.int64) - 1)
    if vector.info.type is RObjectType.LGL:
        return factor_column(name, ["FALSE", "TRUE"], np.nan_to_num(values, nan=NO_LEVEL).astype(np.int64))
    if "Date" in classes or "POSIXct" in classes:
        return Column(name, Kind.DATE, values if "Date" in classes else values / 86400)
    if "integer64" in classes:
        whole = np.asarray(vector.value, dtype=np.float64).view(np.int64)
        values = np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
    limits = np.nan_to_num(_numbers(attributes.get("na_range"))).tolist()
    column = replace(
        Column.numeric(name, values),
        missing_codes=tuple(_numbers(attributes.get("na_values")).tolist()),
        missing_ranges=((limits[0], limits[1]),) if limits else (),
    )
    codes = _numbers(labels).tolist() if labels and labels.info.type in _NUMBERS else []
    return with_value_labels(
        column, {code: text for code, text in zip(codes, meanings, strict=False) if np.isfinite(code)}
    )
