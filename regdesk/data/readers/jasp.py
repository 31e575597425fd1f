"""The data inside a JASP file: a zip that holds an SQLite database or, before JASP 0.18, data.bin."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.cells.numbers import numbers_in
from regdesk.data.column import Column, number_text
from regdesk.data.readers.jamovi import coded_text, stored_values
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import Reading, Unreadable
from regdesk.data.readers.stored import named_columns, with_value_labels
from regdesk.engine.arrays import Floats
from regdesk.progress import checkpoint


def read_jasp(path: Path, reading: Reading) -> list[Column]:
    with zipfile.ZipFile(path) as archive:
        if "internal.sqlite" in archive.namelist():
            columns = _from_database(archive.read("internal.sqlite"), reading)
        else:
            columns = _from_data_bin(archive) if "data.bin" in archive.namelist() else []
    return named_columns(columns, reading)


def _from_data_bin(archive: zipfile.ZipFile) -> list[Column]:
    about = json.loads(archive.read("metadata.json"))["dataSet"]
    labels = json.loads(archive.read("xdata.json"))
    check_size(about["rowCount"], len(about["fields"]))
    columns = []
    with archive.open("data.bin") as data:
        for field in about["fields"]:
            name, measure = field["name"], field["measureType"]
            values = stored_values(data, about["rowCount"], measure == "Continuous")
            levels = {level[0]: level[1] for level in labels.get(name, {}).get("labels", [])}
            if measure == "NominalText":
                columns.append(coded_text(name, values, levels))
            else:
                named = {} if measure == "Continuous" else levels
                columns.append(with_value_labels(Column.numeric(name, values), named, measure == "Nominal"))
    return columns


def _from_database(content: bytes, reading: Reading) -> list[Column]:
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 may ask for a write-ahead log, which a database in memory cannot have.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.row_factory = sqlite3.Row
        if database.execute("SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')").fetchone():
            raise Unreadable("holds database commands, which no JASP file does. Save it again from JASP.")
        data_set = database.execute("SELECT * FROM DataSets").fetchone()
        table = f"DataSet_{int(data_set['id'])}"
        fields = database.execute("SELECT * FROM Columns ORDER BY colIdx").fetchall()
        check_size(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0], len(fields))
        stored = [row["name"] for row in database.execute(f"PRAGMA table_info({table})")]
        if "Filter_1" in stored and database.execute(f"SELECT 1 FROM {table} WHERE Filter_1 = 0").fetchone():
            reading.notices.append("All rows were read, also those that JASP filters out.")
        columns = []
        for position, field in enumerate(map(dict, fields)):
            checkpoint(position / len(fields))
            stem = f"Column_{int(field['id'])}"
            numbers, codes = (
                _values(database, table, name) if name in stored else None
                for name in (f"{stem}_DBL", f"{stem}_INT")
            )
            if numbers is None or codes is None:
                raise Unreadable("is too old or too new to read. In JASP, export the data as CSV.")
            labels = database.execute(
                "SELECT * FROM Labels WHERE columnId = ? ORDER BY ordering, id", [field["id"]]
            )
            column = _column(field, numbers, codes, labels.fetchall(), _empty_marks(field, dict(data_set)))
            columns.append(replace(column, label=field.get("description") or ""))
    return columns


def _values(database: sqlite3.Connection, table: str, name: str) -> Floats:
    number = f"CASE WHEN typeof({name}) IN ('real', 'integer') THEN {name} END"
    query = f"SELECT {number} FROM {table} ORDER BY rowNumber"
    return np.array([row[0] for row in database.execute(query)], dtype=np.float64)


def _empty_marks(field: dict[str, Any], data_set: dict[str, Any]) -> list[str]:
    """The column's own marks for a missing value, or else the data set's."""
    own, shared = (json.loads(part.get("emptyValuesJson") or "null") or {} for part in (field, data_set))
    return [str(mark) for mark in (own if own.get("custom") else shared).get("strings", [])]


def _column(
    field: dict[str, Any], numbers: Floats, codes: Floats, labels: list[sqlite3.Row], marks: list[str]
) -> Column:
    name, levels = field["name"], {label["value"]: label["label"] for label in labels}
    hidden = numbers_in(texts_of(marks), ".")
    declared = tuple(hidden[np.isin(hidden, numbers)].tolist())
    if field["columnType"] == "scale":
        return replace(Column.numeric(name, numbers), missing_codes=declared)
    original = {label["value"]: str(json.loads(label["originalValueJson"] or '""')) for label in labels}
    # A number that has no label of its own is stored only as itself.
    unlabelled = ~np.isin(codes, list(levels)) & ~np.isnan(numbers)
    if unlabelled.any():
        distinct, positions = np.unique(numbers[unlabelled], return_inverse=True)
        first = max(levels, default=0) + 1
        codes[unlabelled] = first + positions
        extra = {first + position: number_text(value) for position, value in enumerate(distinct)}
        levels, original = levels | extra, original | extra
    column = coded_text(name, codes, levels)
    gaps = {levels[code] for code in levels if levels[code] in marks or original[code] in marks}
    column = replace(column, missing_levels=tuple(level for level in column.levels if level in gaps))
    # Like jamovi, JASP calls any column of few whole numbers ordinal or nominal.
    values = numbers_in(texts_of(column.levels), ".")
    if all(level in gaps or not np.isnan(value) for level, value in zip(column.levels, values, strict=True)):
        return replace(Column.numeric(name, np.append(values, np.nan)[column.values]), missing_codes=declared)
    return column
