"""What SPSS, Stata, SAS, jamovi, JASP, R, Parquet and workbooks say about their data."""

import gzip
import json
import re
import sqlite3
import struct
import subprocess
import zipfile
from contextlib import closing
from datetime import UTC, datetime, time, timedelta
from shutil import which

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from regdesk.data.column import Kind
from regdesk.data.ordinal import scores_of
from regdesk.data.readers import read_table
from regdesk.data.readers.options import ImportOptions
from regdesk.project.document import Document
from regdesk.project.file import open_project, save_project
from tests.helpers.oracle import run_r
from tests.helpers.paths import ROOT, shared, skip_unless

FAULTS = ROOT / "tests" / "faults" / "reading"


def shown(column):
    """None where an analysis sees a gap."""
    return [None if gap else column.text(row) for row, gap in enumerate(column.missing())]


def weights(table):
    return [column.name for column in table.columns if column.declared_weight]


@pytest.mark.parametrize(("name", "weight"), [("weighted.sav", "cnt"), ("missing-rules.omv", "w")])
def test_a_declared_weight_is_marked_noted_and_saved(tmp_path, name, weight):
    imported = read_table(FAULTS / name)
    assert f"weights its rows by {weight}" in " ".join(imported.notices)
    save_project(Document(imported.table), tmp_path / "a.regdesk")
    assert weights(open_project(tmp_path / "a.regdesk").document.table) == [weight]


@pytest.mark.parametrize(("record", "weight"), [(0, []), (4, ["x"]), (43, ["count"])])
def test_an_spss_weight_is_found_behind_long_text(tmp_path, record, weight):
    """The 20 letters take records 1 to 3. The 300 are stored as 255 and 48, in records 5 to 42."""
    path = tmp_path / "a.sav"
    frame = pd.DataFrame({"short": ["a" * 20], "x": [99.0], "long": ["b" * 300], "count": [3.0], "y": [1.0]})
    pyreadstat.write_sav(frame, path, column_labels={"x": "Label"}, missing_ranges={"x": [9, 8]})
    content = path.read_bytes()
    path.write_bytes(content[:76] + struct.pack("<i", record) + content[80:])
    assert weights(read_table(path).table) == weight


def test_a_portable_files_weight(tmp_path):
    path = tmp_path / "a.por"
    pyreadstat.write_por(pd.DataFrame({"Y": [1.0], "N7": [2.0]}), path)
    assert weights(read_table(path).table) == []
    text = re.sub(rb"(?=70/1/Y)", b"62/N7", path.read_bytes().replace(b"\r\n", b""))
    text += b"Z" * (-len(text) % 80)
    path.write_bytes(b"".join(text[at : at + 80] + b"\r\n" for at in range(0, len(text), 80)))
    assert weights(read_table(path).table) == ["N7"]


def test_spss_ordinal_variables(tmp_path):
    frame = pd.DataFrame({"named": [5, 0, 2, 0, 5.0], "ends": [1, 2, 3, 4, 7.0]})
    labels = {"named": {0: "never", 2: "at times", 5: "always"}, "ends": {1: "not at all", 7: "fully"}}
    measures = dict.fromkeys(frame, "ordinal")
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels, variable_measure=measures)
    named, ends = read_table(tmp_path / "a.sav").table.columns
    assert (named.kind, named.levels) == (Kind.ORDINAL, ("never", "at times", "always"))
    assert scores_of(named) == [0, 2, 5]
    assert (ends.kind, ends.used_as, ends.data.tolist()) == (Kind.ORDINAL, Kind.NUMERIC, [1, 2, 3, 4, 7])


@pytest.mark.parametrize(
    ("ending", "format_", "stored", "kind", "text"),
    [
        ("sav", "TIME8", 90061, Kind.DURATION, "25:01:01"),
        ("sav", "DTIME11", 90061, Kind.DURATION, "25:01:01"),
        ("xport", "TIME8.", 90061, Kind.DURATION, "25:01:01"),
        ("xport", "MMSS5.", 61, Kind.DURATION, "0:01:01"),
        ("xport", "DATETIME16.", 90061, Kind.DATE, "1960-01-02 01:01:01"),
        ("dta", "%tcHH:MM:SS", 90061000, Kind.DURATION, "25:01:01"),
        ("dta", "%tcHH:MM:SS", 315619200000, Kind.DATE, "1970-01-01"),
        ("dta", "%tc", 90061000, Kind.DATE, "1960-01-02 01:01:01"),
    ],
)
def test_time_formats(tmp_path, ending, format_, stored, kind, text):
    write = getattr(pyreadstat, f"write_{ending}")
    write(pd.DataFrame({"t": [float(stored)]}), tmp_path / "a", variable_format={"t": format_})
    column = read_table(tmp_path / "a").table["t"]
    assert (column.kind, column.text(0)) == (kind, text)


def test_jamovi_rules_of_each_sort():
    table = read_table(FAULTS / "missing-rules.omv").table
    assert [column.missing_count for column in table.columns] == [1, 1, 1, 0]
    assert (table["lab"].missing_levels, table["t"].missing_levels) == (("Refused",), ("-9",))


def jamovi_column(tmp_path, codes, levels, **field):
    about = {"rowCount": len(codes), "fields": [{"name": "v", "type": "integer", **field}]}
    with zipfile.ZipFile(tmp_path / "a.omv", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"dataSet": about}))
        archive.writestr("xdata.json", json.dumps({"v": {"labels": levels}}))
        archive.writestr("data.bin", np.array(codes, "<i4").tobytes())
    return read_table(tmp_path / "a.omv").table["v"]


@pytest.mark.parametrize("data_type", ["Text", "Integer"])
@pytest.mark.parametrize(
    ("rule", "gaps"),
    [
        ("== 'Refused'", [2]),
        ('== "9"', [2]),
        ("== 9", [2]),
        ("> 1", [1, 2]),
        ("!= 2", [0, 2]),
        ("<= 1.5", [0]),
        ('!= "Low"', [1, 2]),
        ('== "low"', []),
    ],
)
def test_a_jamovi_rule_meets_the_label_the_imported_value_and_the_number(tmp_path, data_type, rule, gaps):
    codes = [0, 1, 2] if data_type == "Text" else [1, 2, 9]
    levels = list(zip(codes, ["Low", "High", "Refused"], "129", strict=True))
    column = jamovi_column(
        tmp_path, codes, levels, dataType=data_type, measureType="Nominal", missingValues=[rule]
    )
    assert np.flatnonzero(column.missing()).tolist() == gaps


def test_jamovi_levels_keep_the_users_order(tmp_path):
    column = jamovi_column(tmp_path, [1, 2, 3], [[3, "low"], [1, "mid"], [2, "high"]], measureType="Ordinal")
    assert (column.kind, column.levels) == (Kind.ORDINAL, ("low", "mid", "high"))
    assert shown(column) == ["mid", "high", "low"]


def test_a_file_from_jasp_0_96():
    imported = read_table(shared("faults/reading/jasp_Stepwise.jasp"))
    table = imported.table
    assert (table["x1"].data.sum(), table["x3"].data.sum(), imported.notices) == (97, 153, ())
    assert shown(table["gender"]) == ["M"] * 6 + ["W"] * 6 + [None]


def jasp_file(path, version, measure, cells, labels):
    """One column, stored as that version of JASP stores it. `labels` names some of the cells' values."""
    values = list(dict.fromkeys([*labels, *cells]))
    if version == "0.19":
        values = [value for value in values if value in labels or isinstance(value, str)]
    ids = [values.index(cell) + 1 if cell in values else -1 for cell in cells]
    stored = {
        "0.97": {"Column_7": ids},
        "0.97 without labels": {"Column_7": cells},
    }.get(version, {"Column_7_INT": ids, "Column_7_DBL": ["nan" if isinstance(x, str) else x for x in cells]})
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(f"""
            CREATE TABLE DataSets (id, emptyValuesJson);
            INSERT INTO DataSets VALUES (1, '{{"strings": ["", ".", "NA", "nan", "-99", "Refused"]}}');
            CREATE TABLE Columns (id, dataSet, name, columnType, colIdx, hasLabels);
            INSERT INTO Columns VALUES (7, 1, 'v', '{measure}', 0, {version == "0.97"});
            CREATE TABLE Labels (id INTEGER PRIMARY KEY, columnId, value, ordering, label, originalValueJson);
            CREATE TABLE DataSet_1 (rowNumber INTEGER PRIMARY KEY, {", ".join(stored)});
        """)
        for place, value in enumerate(values):
            label = labels.get(value, value if isinstance(value, str) else "")
            record = (place + 1, -1, label, json.dumps(value))
            database.execute("INSERT INTO Labels VALUES (NULL, 7, ?, ?, ?, ?)", record)
        insert = f"INSERT INTO DataSet_1 VALUES (NULL{', ?' * len(stored)})"
        database.executemany(insert, zip(*stored.values(), strict=True))
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("internal.sqlite", database.serialize())
    return read_table(path)


@pytest.mark.parametrize("version", ["0.19", "0.96", "0.97", "0.97 without labels"])
@pytest.mark.parametrize(
    ("measure", "cells", "kind", "seen", "declares"),
    [
        ("scale", [1 / 3, "NA", 2.0], Kind.NUMERIC, ["0.333333333333333", None, "2"], False),
        ("scale", [1.5, -99, "oops"], Kind.NUMERIC, ["1.5", None, None], True),
        ("ordinal", [7, 1, "", 7], Kind.NUMERIC, ["7", "1", None, "7"], False),
        ("nominal", ["b", "a", "NA", 10, "b"], Kind.CATEGORICAL, ["b", "a", None, "10", "b"], False),
        ("ordinal", ["b", "Refused", -99, "a"], Kind.ORDINAL, ["b", None, None, "a"], True),
    ],
)
def test_every_jasp_version_gives_the_same_values(tmp_path, version, measure, cells, kind, seen, declares):
    imported = jasp_file(tmp_path / "a.jasp", version, measure, cells, {})
    assert (imported.table["v"].kind, shown(imported.table["v"])) == (kind, seen)
    assert any("declares missing" in notice for notice in imported.notices) == declares


@pytest.mark.parametrize("version", ["0.19", "0.96", "0.97"])
def test_jasp_labels(tmp_path, version):
    def column(cells, labels):
        return jasp_file(tmp_path / "a.jasp", version, "ordinal", cells, labels).table["v"]

    ends = column([5, 2, 3, 4, 1, 9], {1: "Not at all", 5: "Fully", 9: "Refused"})
    assert (ends.kind, ends.used_as) == (Kind.ORDINAL, Kind.NUMERIC)
    np.testing.assert_array_equal(ends.data, [5, 2, 3, 4, 1, np.nan])
    named = column([4, 0, 2, 1], {4: "high", 0: "none", 1: "low"})
    assert (named.levels, scores_of(named)) == (("none", "low", "2", "high"), [0, 1, 2, 4])


def test_r_workspaces_orders_and_zones():
    workspace = read_table(FAULTS / "workspace.RData")
    assert (workspace.table.names, workspace.several_tables) == (["y", "x"], False)
    assert read_table(FAULTS / "workspace.RData", ImportOptions(sheet="g$model")).table.row_count == 6
    ordered = read_table(FAULTS / "ordered.rds").table["o"]
    assert (ordered.kind, ordered.levels) == (Kind.ORDINAL, ("lo", "mid", "hi"))
    assert read_table(FAULTS / "zoned.rds").table["when"].text(0) == "2024-03-01"


def test_an_r_file_packed_with_zstd(tmp_path):
    content = gzip.decompress((FAULTS / "ordered.rds").read_bytes())
    (tmp_path / "a.rds").write_bytes(pa.compress(content, "zstd", asbytes=True))
    assert read_table(tmp_path / "a.rds").table["o"].levels == ("lo", "mid", "hi")


def test_any_r_object_may_lie_beside_the_data(tmp_path):
    run_r(f"""
        setwd("{tmp_path.as_posix()}")
        for (i in 1:1500) assign(paste0("n", i), i)
        fit <- glm(am ~ wt, binomial, mtcars); curve <- nls(mpg ~ a + b / wt, mtcars, list(a = 1, b = 9))
        code <- compiler::cmpfun(function(x, ...) for (i in x) switch(i, a = function(y) -y, sum(x[[1]])))
        odd <- list(as.raw(1:9), 1i, sum, `if`, quote(a + b), expression(1), globalenv(), baseenv(),
            emptyenv(), asNamespace("stats"), as.environment("package:stats"), y ~ x, 1:1e9,
            new("externalptr"),
            getClass("numeric"), (function(...) environment())(1, b = 2), setRefClass("A")$new())
        written <- c("2024-03-31 01:59:59", "2024-03-31 03:00:00", NA, "1969-07-20 21:17:40")
        z <- data.frame(at = as.POSIXct(written, tz = "Europe/Berlin"), i = 4:1,
            sorted = sort(c(3, 1, 2, 0.1)),
            s = c("a b?", "\\u00e9\\\\?", NA, iconv("\\u00fc", "UTF-8", "latin1")), t = as.character(1:4),
            took = as.difftime(c(1.5, 90, NA, 2000), units = "mins"))
        kept <- c(setdiff(ls(), "z"), "z")
        save(list = kept, file = "3.RData"); kept <- setdiff(kept, "odd")
        save(list = kept, file = "2.RData", version = 2); save(list = kept, file = "text.RData", ascii = TRUE)
    """)
    for name in ("3", "2", "text"):
        table = read_table(tmp_path / f"{name}.RData", ImportOptions(sheet="z")).table
        assert {column.name: shown(column) for column in table.columns} == {
            "at": ["2024-03-31 01:59:59", "2024-03-31 03:00:00", None, "1969-07-20 21:17:40"],
            "i": ["4", "3", "2", "1"],
            "sorted": ["0.1", "1", "2", "3"],
            "s": ["a b?", "é\\?", None, "ü"],
            "t": ["1", "2", "3", "4"],
            "took": ["0:01:30", "1:30:00", None, "33:20:00"],
        }
        np.testing.assert_array_equal(table["took"].data, [1.5, 90, np.nan, 2000])


def test_parquet_times_zones_and_orders(tmp_path):
    summer = [datetime(2024, 6, 30, 22, tzinfo=UTC)]
    columns = {
        "took": [timedelta(hours=25)],
        "clock": pa.array([time(1, 2, 3)], pa.time32("s")),
        "berlin": pa.array(summer, pa.timestamp("s", "Europe/Berlin")),
        "fixed": pa.array(summer, pa.timestamp("s", "-03:30")),
        "size": pa.DictionaryArray.from_arrays([0], ["small", "large"], ordered=True),
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert [(column.kind, column.text(0)) for column in read_table(tmp_path / "a.parquet").table.columns] == [
        (Kind.DURATION, "25:00:00"),
        (Kind.DURATION, "1:02:03"),
        (Kind.DATE, "2024-07-01"),
        (Kind.DATE, "2024-06-30 18:30:00"),
        (Kind.ORDINAL, "small"),
    ]


@pytest.mark.parametrize("format_", ["[h]:mm:ss", "h:mm:ss", "mm:ss"])
@pytest.mark.parametrize("from_1904", [False, True])
def test_a_sheets_times_run_past_24_hours(tmp_path, format_, from_1904):
    hours = [0, 0.5, 12, 24, 25.5, 100]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Time", "OD"])
        sheet.write_column("A2", [hour / 24 for hour in hours], book.add_format({"num_format": format_}))
        sheet.write_column("B2", range(6))
    column = read_table(tmp_path / "a.xlsx").table["Time"]
    assert shown(column) == ["0:00:00", "0:30:00", "12:00:00", "24:00:00", "25:30:00", "100:00:00"]
    assert column.kind is Kind.DURATION


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_hidden_rows_are_read_with_a_note(tmp_path, ending):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name, hidden in {"first": [1], "R&D é": [2, 4, 5, 30], "last": []}.items():
            sheet = book.add_worksheet(name)
            sheet.write_column("A1", ["y", 3, 1, 4, 4, 4, 9])
            for row in hidden:
                sheet.set_row(row, options={"hidden": True})
    if ending != "xlsx":
        skip_unless(which("soffice"), "needs LibreOffice")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        words = ["soffice", profile, "--headless", "--convert-to", ending, "a.xlsx"]
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    imported = read_table(tmp_path / f"a.{ending}", ImportOptions(sheet="2"))
    assert imported.table["y"].values.tolist() == [3, 1, 4, 4, 4, 9]
    assert re.search("hides 3 rows.*: 3, 5 and 6", imported.notices[0])
    assert read_table(tmp_path / f"a.{ending}", ImportOptions(sheet="last")).notices == ()
