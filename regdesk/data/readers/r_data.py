"""R's rds and RData files, read as data: nothing in them is run."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import NO_LEVEL, SECONDS_IN, Column, Kind, Unit
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.packed import unpacked
from regdesk.data.readers.r_objects import NULL, RObject, Type, parse
from regdesk.data.readers.reading import FileReading, UnreadableData
from regdesk.data.readers.stored import (
    chosen_table,
    factor_column,
    named_columns,
    text_column,
    with_text_labels,
    with_value_labels,
)
from regdesk.data.readers.zones import local_days
from regdesk.support.progress import checkpoint

_NUMBERS = (Type.DOUBLE, Type.INTEGER, Type.LOGICAL)
_UNITS: dict[str, Unit] = {"secs": "seconds", "mins": "minutes", "hours": "hours", "days": "days"}


def read_r(path: Path, reading: FileReading) -> list[Column]:
    root = parse(unpacked(path))
    tables: dict[str, RObject] = {}
    in_models: dict[str, RObject] = {}
    for name, item in root.value if root.type == Type.PAIRS else [(path.stem, root)]:
        if _is_table(item):
            tables[name] = item
        elif item.type == Type.LIST:
            parts = zip(item["names"].texts(), item.value, strict=False)
            inside = {f"{name}${part}": value for part, value in parts if _is_table(value)}
            (in_models if item["class"].texts() else tables).update(inside)
    # The parts of a fitted model are no rival to a data frame, but can be asked for.
    if reading.options.sheet is not None or not tables:
        tables |= in_models
    if not tables:
        raise UnreadableData("holds no data frame. In R, save one with saveRDS() or write.csv().")
    return _columns(chosen_table(tables, reading), reading)


def _is_table(item: RObject) -> bool:
    if item.type in _NUMBERS:
        return len(item["dim"].numbers()) == 2
    return item.type == Type.LIST and "data.frame" in item["class"].texts()


def _columns(table: RObject, reading: FileReading) -> list[Column]:
    left_out = []
    if table.type in _NUMBERS:
        row_names, columns = _matrix("", table)
    else:
        row_names, columns = table["row.names"].texts(), []
        # A column such as 1:50000000 takes a few bytes in the file.
        counts = [len(vector.value) for vector in table.value if isinstance(vector.value, range)]
        check_size(max(counts, default=0), len(table.value))
        names = table["names"].texts() or [""] * len(table.value)
        for name, vector in zip(names, table.value, strict=True):
            checkpoint()
            if vector.type in _NUMBERS and _is_table(vector):
                columns += _matrix(name, vector)[1]
            elif vector.type in (*_NUMBERS, Type.TEXTS) and len(vector["dim"].numbers()) < 2:
                columns.append(replace(_column(name, vector), label="".join(vector["label"].texts()[:1])))
            else:
                left_out.append(name)
    if not all(name.isdecimal() for name in row_names):
        columns.insert(0, text_column("rowname", texts_of(row_names), Kind.IDENTIFIER))
    if len({len(column) for column in columns}) > 1:
        raise UnreadableData(
            "holds a data frame whose columns differ in length. In R, save it with write.csv()."
        )
    return named_columns(columns, reading, left_out)


def _matrix(stem: str, matrix: RObject) -> tuple[list[str], list[Column]]:
    rows, width = map(int, matrix["dim"].numbers())
    check_size(rows, width)
    row_names, names = (part.texts() for part in matrix["dimnames"].value or (NULL, NULL))
    if stem:
        names = [stem] if width == 1 else [f"{stem}.{name}" for name in names or range(1, width + 1)]
    values = matrix.numbers().reshape(width, rows)
    return row_names, [
        Column.numeric(name, line) for name, line in zip(names or [""] * width, values, strict=True)
    ]


def _column(name: str, vector: RObject) -> Column:
    classes, labels = vector["class"].texts(), vector["labels"]
    meanings = labels["names"].texts()
    if vector.type == Type.TEXTS:
        named = dict(zip(labels.texts(), meanings, strict=False))
        return with_text_labels(
            text_column(name, texts_of(vector.texts())), named, vector["na_values"].texts()
        )
    values = vector.numbers()
    if "factor" in classes:
        codes = np.nan_to_num(values).astype(np.int64) - 1
        return factor_column(name, vector["levels"].texts(), codes, "ordered" in classes)
    if vector.type == Type.LOGICAL:
        return factor_column(name, ["FALSE", "TRUE"], np.nan_to_num(values, nan=NO_LEVEL).astype(np.int64))
    if "Date" in classes:
        return Column(name, Kind.DATE, values)
    if "POSIXct" in classes:
        return Column(name, Kind.DATE, local_days(values, "".join(vector["tzone"].texts()[:1])))
    # In R's own unit, so that a slope is the one that R gives. Weeks stay plain numbers for that reason.
    if "difftime" in classes and (unit := _UNITS.get("".join(vector["units"].texts()))):
        return Column.duration(name, values * SECONDS_IN[unit], unit)
    if {"ITime", "Duration"}.intersection(classes):
        return Column.duration(name, values, "seconds")
    if "integer64" in classes:
        whole = vector.value.view(">i8")
        values = np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
    limits = np.nan_to_num(vector["na_range"].numbers()).tolist()
    column = replace(
        Column.numeric(name, values),
        missing_codes=tuple(vector["na_values"].numbers().tolist()),
        missing_ranges=((limits[0], limits[1]),) if limits else (),
    )
    coded = zip(labels.numbers().tolist(), meanings, strict=False)
    return with_value_labels(column, {code: text for code, text in coded if np.isfinite(code)})
