"""The data inside a JASP file: a zip that holds an SQLite database or, before JASP 0.18, data.bin."""

import json
import math
import re
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.labels import is_missing, label_of
from regdesk.data.column import NO_LEVEL, Column, number_text, relabelled
from regdesk.data.ordinal import number_or_nan
from regdesk.data.readers.jamovi import coded_text, stored_values
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import FileReading, UnreadableData
from regdesk.data.readers.stored import (
    chosen_table,
    factor_column,
    named_columns,
    with_listed_levels,
)
from regdesk.engine.arrays import Floats, Ints
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


def read_jasp(path: Path, reading: FileReading) -> list[Column]:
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
                columns.append(with_listed_levels(Column.numeric(name, values), named, measure.lower()))
    return columns


def _from_database(content: bytes, reading: FileReading) -> list[Column]:
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 may ask for a write-ahead log, which a database in memory cannot have.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        if _records(database, "SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')"):
            raise UnreadableData("holds database commands, which no JASP file does. Save it again from JASP.")
        data_sets = {
            record.get("title") or f"Data set {record['id']}": record
            for record in _records(database, "SELECT * FROM DataSets ORDER BY id")
        }
        if not data_sets:
            return []
        data_set = chosen_table(data_sets, reading)
        table = f"DataSet_{int(data_set['id'])}"
        fields = [
            field
            for field in _records(database, "SELECT * FROM Columns ORDER BY colIdx")
            if field.get("dataSet", data_set["id"]) == data_set["id"]
        ]
        check_size(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0], len(fields))
        stored = [record["name"] for record in _records(database, f"PRAGMA table_info({table})")]
        # Any further filters belong to single analyses.
        for name in [name for name in stored if re.fullmatch(r"Filter_\d+", name)][:1]:
            if database.execute(f"SELECT 1 FROM {table} WHERE {name} = 0").fetchone():
                reading.notices.append("All rows were read, also those that JASP filters out.")
        columns = []
        for position, field in enumerate(fields):
            checkpoint(position / len(fields))
            column = _column(field, _cells(database, table, field, stored), _empty_marks(field, data_set))
            columns.append(replace(column, label=field.get("description") or ""))
    return columns


def _records(database: sqlite3.Connection, query: str, *values: object) -> list[dict[str, Any]]:
    cursor = database.execute(query, values)
    names = [name for name, *_ in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor]


@dataclass(frozen=True)
class _Level:
    value: str
    """As it was imported or typed."""
    label: str
    """Empty where the value says it all."""

    @staticmethod
    def of(record: dict[str, Any]) -> "_Level":
        original, label = json.loads(record["originalValueJson"] or "null"), record["label"] or ""
        value = label if original in (None, "") else str(original)
        # Before JASP 0.95 a number is its own label, rounded.
        same = math.isclose(number_or_nan(label), number_or_nan(value), rel_tol=1e-9)
        return _Level(value, "" if same or label == value else label)

    @cached_property
    def number(self) -> float:
        return number_or_nan(self.value)

    @property
    def shown(self) -> str:
        return self.label or (self.value if math.isnan(self.number) else number_text(self.number))


@dataclass(frozen=True)
class _Cells:
    """Each row has a level or, failing that, a number."""

    levels: list[_Level]
    positions: Ints
    numbers: Floats


def _cells(database: sqlite3.Connection, table: str, field: dict[str, Any], stored: list[str]) -> _Cells:
    def selected(name: str, types: str = "'real', 'integer'") -> list[Any]:
        cursor = database.execute(
            f"SELECT CASE WHEN typeof({name}) IN ({types}) THEN {name} END FROM {table} ORDER BY rowNumber"
        )
        cells = []
        while rows := cursor.fetchmany(100_000):
            checkpoint()
            cells += [row[0] for row in rows]
        return cells

    stem = f"Column_{int(field['id'])}"
    # From JASP 0.97 there is one column, which holds either the ids of labels or the values themselves.
    if stem in stored and not field.get("hasLabels"):
        texts = selected(stem, "'text'")
        distinct = sorted(set(texts) - {None})
        positions = relabelled(np.arange(len(texts)), texts, distinct)
        return _Cells([_Level(text, "") for text in distinct], positions, np.array(selected(stem), float))
    if stem in stored:
        ids = selected(stem)
        numbers = np.full(len(ids), np.nan)
    elif f"{stem}_INT" in stored:
        ids, numbers = selected(f"{stem}_INT"), np.array(selected(f"{stem}_DBL"), float)
    else:
        raise UnreadableData("is too old or too new to read. In JASP, export the data as CSV.")
    records = _records(database, "SELECT * FROM Labels WHERE columnId = ? ORDER BY ordering, id", field["id"])
    if field["columnType"] != "scale" and len({record["ordering"] for record in records}) == 1:
        # Labels that were never put in order stand as they first appeared.
        records.sort(key=lambda record: np.nan_to_num(_Level.of(record).number, nan=np.inf))
    places = {record["value"]: place for place, record in enumerate(records)}
    positions = np.array([places.get(id_, NO_LEVEL) for id_ in ids], dtype=np.int64)
    return _Cells(list(map(_Level.of, records)), positions, numbers)


def _empty_marks(field: dict[str, Any], data_set: dict[str, Any]) -> set[str]:
    """The column's own marks for a missing value, or else the data set's."""
    own, shared = (json.loads(part.get("emptyValuesJson") or "null") or {} for part in (field, data_set))
    return {str(mark) for mark in (own if own.get("custom") else shared).get("strings", [])}


def _column(field: dict[str, Any], cells: _Cells, marks: set[str]) -> Column:
    name, measure, levels = field["name"], field["columnType"].removesuffix("Text"), cells.levels
    of_levels = np.array([*(level.number for level in levels), np.nan])[cells.positions]
    numbers = np.where(np.isnan(cells.numbers), of_levels, cells.numbers)
    used = {at: levels[at] for at in np.unique(cells.positions).tolist() if at != NO_LEVEL}
    marked = set(filter(math.isfinite, map(number_or_nan, marks)))
    hidden = {
        at: level
        for at, level in used.items()
        if level.number in marked or {level.value, level.shown} & marks
    }
    marked |= {level.number for level in hidden.values()}
    codes = tuple(np.unique(numbers[np.isin(numbers, list(marked))]).tolist())
    words = {
        at: level.shown
        for at, level in used.items()
        if math.isnan(level.number) and at not in hidden and level.shown not in ("", "nan")
    }
    column = replace(Column.numeric(name, numbers), missing_codes=codes)
    labels = {level.number: level.label for level in levels if math.isfinite(level.number)}
    if measure == "scale":
        rows = np.flatnonzero(np.isin(cells.positions, list(words)) & np.isnan(numbers)).tolist()
        strays = {row: words[cells.positions[row]] for row in rows}
        return replace(
            column, stray_text=strays, value_labels={n: text for n, text in labels.items() if text}
        )
    if not words and all(labels.get(level.number, level.label) == level.label for level in used.values()):
        return with_listed_levels(column, labels, measure)
    # JASP lists the usual marks in every file. They are plain gaps, and no declaration worth a note.
    gaps = {"nan", *(mark for mark in marks if is_missing(mark, among_labels=True))}
    shown = ["" if level.shown in gaps else level.shown for level in levels]
    unlisted = (cells.positions == NO_LEVEL) & ~np.isnan(numbers)
    others, places = np.unique(numbers[unlisted], return_inverse=True)
    positions = cells.positions.copy()
    positions[unlisted] = len(shown) + places
    column = factor_column(name, [*shown, *map(number_text, others)], positions, measure == "ordinal")
    declared = {*(label_of(level.shown) for level in hidden.values()), *map(number_text, codes)}
    return replace(column, missing_levels=tuple(level for level in column.levels if level in declared))
