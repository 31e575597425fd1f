"""Workbooks, the files of other programs, and files that cannot be opened."""

import gzip
import json
import re
import sqlite3
import struct
import zipfile
from contextlib import closing, suppress
from dataclasses import asdict
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from regdesk.data.column import Kind
from regdesk.data.readers import limits, read_table
from regdesk.data.readers.options import ImportOptions
from regdesk.support.errors import UserError
from regdesk.support.progress import Cancelled, Job
from tests.helpers.oracle import run_r
from tests.helpers.paths import CASES, SHARED, shared


def texts(column):
    return [column.text(row) for row in range(len(column))]


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Cover").write("A1", "About this study")
        sheet = book.add_worksheet("Data")
        sheet.write_row("C3", ["group", "y", "day", "code"])
        sheet.merge_range("C4:C5", "treated")
        sheet.write_column("C6", ["control", "control"])
        sheet.write_column("D4", [1.234, "2,5", 1 / 3])
        sheet.write_formula("D7", "=1/0", value="#DIV/0!")
        sheet.write_column("E4", [date(2024, 1, 2), datetime(2024, 1, 3, 12), "15.1.2024"])
        sheet.write_column("F4", ["007", "012", 300, "045"])
    return tmp_path / "book.xlsx"


def test_a_workbook(workbook):
    imported = read_table(workbook)
    table = imported.table
    assert (imported.options, imported.several_tables) == (ImportOptions(sheet="Data"), False)
    assert texts(table["group"]) == ["treated", "treated", "control", "control"]
    np.testing.assert_array_equal(table["y"].values, [1.234, 2.5, 1 / 3, np.nan])
    assert texts(table["day"]) == ["2024-01-02", "2024-01-03 12:00:00", "2024-01-15", ""]
    assert texts(table["code"]) == ["007", "012", "300", "045"]
    assert read_table(workbook, ImportOptions(sheet="2", range="F3:F5")).table.names == ["code"]
    with pytest.raises(UserError, match=r"no sheet or table called “x”.*Cover and Data"):
        read_table(workbook, ImportOptions(sheet="x"))


def test_official_metadata_rows_are_not_data():
    table = read_table(shared("files/readabs_6202021.xlsx"), ImportOptions(sheet="Data1")).table
    assert (table.columns[0].text(0), table.columns[1].label) == ("1984-12-01", "000 Hours")


@pytest.fixture
def sav(tmp_path):
    frame = pd.DataFrame(
        {
            "age": [20, 31, 45, 99, 52, -3.0],
            "sex": [2, 1, 2, 9, 1, 1.0],
            "agree": [1, 2, 3, 5, 6, 7.0],
            "region": ["NA", "EU", "NA", "x", "EU", "EU"],
            "born": [date(1990, 5, 17)] * 6,
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "survey.sav",
        column_labels={"age": "Age in years"},
        variable_value_labels={
            "age": {99: "refused"},
            "sex": {1: "male", 2: "female", 9: "not asked"},
            "agree": {1: "not at all", 7: "fully"},
        },
        missing_ranges={"age": [99, {"lo": -9, "hi": -1}], "sex": [9], "region": ["x"]},
    )
    return tmp_path / "survey.sav"


def test_what_spss_declares_survives(sav):
    table = read_table(sav).table
    age, sex = table["age"], table["sex"]
    assert (age.kind, age.label, age.value_labels) == (Kind.NUMERIC, "Age in years", {99: "refused"})
    assert (np.nanmean(age.data), age.values[3]) == (37, 99)
    assert (sex.levels, sex.missing_levels) == (("male", "female", "not asked"), ("not asked",))
    assert table["agree"].kind is Kind.NUMERIC
    assert (table["region"].missing_count, table["region"].text(0)) == (1, "NA")
    assert table["born"].text(0) == "1990-05-17"


def test_a_portable_file_keeps_its_missing_codes(tmp_path):
    path = tmp_path / "ages.por"
    pyreadstat.write_por(pd.DataFrame({"AGE": [20.0, 99.0, 31.0]}), path)
    # Record 8 declares a missing value, after the variable's two formats. In base 30, 99 is 39.
    text = re.sub(rb"(AGE(?:\w+/){6})", rb"\g<1>839/", path.read_bytes().replace(b"\r\n", b""))
    text += b"Z" * (-len(text) % 80)
    path.write_bytes(b"".join(text[at : at + 80] + b"\r\n" for at in range(0, len(text), 80)))
    age = read_table(path).table["AGE"]
    assert (age.values.tolist(), age.missing_codes, age.missing_count) == ([20, 99, 31], (99,), 1)


def test_a_parquet_file_with_a_byte_changed_gives_whole_columns_or_a_message(tmp_path):
    path = tmp_path / "data.parquet"
    pyarrow.parquet.write_table(pa.table({"g": ["a", "b", "a"], "y": [1.5, 2, 4]}), path, store_schema=False)
    content = path.read_bytes()
    for at in range(len(content)):
        path.write_bytes(content[:at] + b"\0" + content[at + 1 :])
        with suppress(UserError):
            assert {len(column) for column in read_table(path).table.columns} == {3}


def test_a_stored_type_can_be_changed(sav):
    table = read_table(sav, ImportOptions(types=(("sex", "numeric"), ("agree", "categorical")))).table
    np.testing.assert_array_equal(table["sex"].data, [2, 1, 2, np.nan, 1, 1])
    assert table["agree"].levels == ("not at all", "2", "3", "5", "6", "fully")
    with pytest.raises(UserError, match="Did you mean “age”"):
        read_table(sav, ImportOptions(types=(("aeg", "numeric"),)))


def test_r_files(tmp_path):
    run_r(f"""
        d <- data.frame(x = c(1.5, NA, Inf), n = c(1L, NA, 3L), f = factor(c("lo", "hi", NA), c("lo", "hi")),
            ok = c(TRUE, NA, FALSE), s = c("\\u00e9", NA, "NA"), day = as.Date("2024-01-02") + 0:2,
            at = as.POSIXct("2024-01-02 03:04:05", tz = "UTC"), i = 1:3, row.names = c("a", "b", "c"))
        d$z <- scale(c(1, 2, 3)); d$l <- list(1, 2, 3); d$t <- as.character(1:3)
        attr(d$x, "label") <- "Dose"
        saveRDS(d, "{tmp_path.as_posix()}/d.rds", compress = "xz")
        fit <- lm(dist ~ speed, cars); f <- function(x) x
        save(f, cars, women, file = "{tmp_path.as_posix()}/both.RData")
        saveRDS(1:3, "{tmp_path.as_posix()}/vector.rds")
    """)
    imported = read_table(tmp_path / "d.rds")
    assert {column.name: texts(column) for column in imported.table.columns} == {
        "rowname": ["a", "b", "c"],
        "x": ["1.5", "", "Inf"],
        "n": ["1", "", "3"],
        "f": ["lo", "hi", ""],
        "ok": ["TRUE", "", "FALSE"],
        "s": ["é", "", "NA"],
        "day": ["2024-01-02", "2024-01-03", "2024-01-04"],
        "at": ["2024-01-02 03:04:05"] * 3,
        "i": ["1", "2", "3"],
        "z": ["-1", "0", "1"],
        "t": ["1", "2", "3"],
    }
    x = imported.table["x"]
    assert (x.label, x.missing_count, imported.table["f"].levels) == ("Dose", 2, ("lo", "hi"))
    assert "Left out l" in imported.notices[0]
    assert read_table(tmp_path / "both.RData").several_tables
    assert (
        read_table(tmp_path / "both.RData", ImportOptions(sheet="women")).table["height"].values.sum() == 975
    )
    with pytest.raises(UserError, match="no data frame"):
        read_table(tmp_path / "vector.rds")


def test_parquet(tmp_path):
    columns = {
        "x": [0.5, None],
        "money": [Decimal("0.10"), None],
        "id": [2**60 + 1, 3],
        "ok": [True, None],
        "day": [date(2024, 1, 2), None],
        "at": pa.array([datetime(2024, 1, 2, 3), None], pa.timestamp("ns")),
        "g": pa.array(["z", "a"]).dictionary_encode(),
        "list": [[1], [2]],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet").table
    first = ["0.5", "0.1", str(2**60 + 1), "TRUE", "2024-01-02", "2024-01-02 03:00:00", "z"]
    assert [column.text(0) for column in table.columns] == first
    assert [column.missing_count for column in table.columns] == [1, 1, 0, 1, 1, 1, 0]


def test_jamovi_levels_and_missing_values():
    table = read_table(shared("files/jmvReadWrite_ToothGrowth.omv")).table
    assert (table["supp"].levels, table["supp"].text(0)) == (("OJ", "VC"), "VC")
    assert (table["L"].missing_codes, table["ID"].text(59)) == ((99, 88), "60")


def test_jasp_labels_and_empty_values(tmp_path):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("""
            CREATE TABLE DataSets (id, emptyValuesJson);
            INSERT INTO DataSets VALUES (1, '{"strings": ["-99", "ddd"]}');
            CREATE TABLE Columns (id, name, columnType, colIdx);
            INSERT INTO Columns VALUES (1, 'y', 'scale', 0), (2, 'g', 'nominal', 1);
            CREATE TABLE Labels (id, columnId, value, ordering, label, originalValueJson);
            INSERT INTO Labels VALUES (1, 2, 1, 1, 'b', '"b"'), (2, 2, 2, 0, 'z', '0'),
                (3, 2, 3, 2, 'ddd', '"ddd"');
            CREATE TABLE DataSet_1 (rowNumber, Column_1_DBL, Column_1_INT, Column_2_DBL, Column_2_INT);
            INSERT INTO DataSet_1 VALUES (1, 2.5, -1, 'nan', 1), (2, -99, -1, 0, 2), (3, 'nan', -1, NULL, 3);
        """)
        with zipfile.ZipFile(tmp_path / "a.jasp", "w") as archive:
            archive.writestr("internal.sqlite", database.serialize())
    table = read_table(tmp_path / "a.jasp").table
    np.testing.assert_array_equal(table["y"].data, [2.5, np.nan, np.nan])
    assert (table["g"].levels, table["g"].data.tolist()) == (("z", "b", "ddd"), [1, 0, -1])


def test_a_file_is_read_as_what_it_holds(workbook, tmp_path):
    assert "read as Excel" in read_table(workbook.rename(tmp_path / "book.csv")).notices[0]
    (tmp_path / "text.xls").write_bytes((CASES / "clean.csv").read_bytes())
    assert "read as text" in read_table(tmp_path / "text.xls").notices[0]
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((CASES / "clean.csv").read_bytes()))
    table = read_table(tmp_path / "a.csv.gz").table
    assert (table.name, table.row_count) == ("a", 18)


def encrypted_workbook():
    """The compound file in which Excel wraps one: a header, a sector of links and a directory."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, free, child, end, 0)
        return struct.pack("<64sHBB3I36xIQ", *fields)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x9I109I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0, *[free] * 108
    )
    links = struct.pack("<128I", 0xFFFFFFFD, end, *[free] * 126)
    return header + links + entry("Root Entry", 5, 1) + entry("EncryptedPackage", 2, free) + bytes(256)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"", "is empty"),
        ("a.csv", b"%PDF-1.7", "a PDF document"),
        ("a.xls", b"<html><table>", "a web page"),
        ("a.sav", b"just some words\nand more\n", "not the SPSS file"),
        ("a.csv", bytes(range(256)), "is not text"),
        ("a.sav", b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV", "password"),
        ("a.xlsx", encrypted_workbook(), "password"),
        ("~$a.xlsx", b"\x03Ann", "lock file"),
        ("a.csv", None, "was not found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message) as refused:
        read_table(tmp_path / name)
    assert str(refused.value).startswith(f"“{name}”")


def test_a_locked_file(monkeypatch):
    def locked(*_):
        raise PermissionError(13, "in use")

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(UserError, match="locked by another program"):
        read_table(CASES / "clean.csv")


_BINARY = {
    path.suffix: path.name for path in sorted(SHARED.glob("files/*")) if path.suffix not in ".csv .txt .tsv"
}


@pytest.mark.parametrize("name", _BINARY.values() or ["absent"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_cut_off_file(tmp_path, name, share):
    content = shared(f"files/{name}").read_bytes()
    (tmp_path / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(UserError, match="cut off"):
        read_table(tmp_path / name)


def test_limits(monkeypatch, workbook, sav):
    for name, path, message in [
        ("MOST_ROWS", CASES / "clean.csv", "18 rows"),
        ("MOST_COLUMNS", sav, "5 columns"),
        ("MOST_UNPACKED", workbook, "unpacks to more"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(UserError, match=message):
            patch.setattr(limits, name, 3)
            read_table(path)
    with pytest.raises(UserError, match="GB of memory"):
        limits.check_size(limits.MOST_ROWS, limits.MOST_COLUMNS)


@pytest.mark.parametrize("fixture", ["workbook", "sav"])
def test_reading_can_be_cancelled(request, fixture):
    job, path = Job(), request.getfixturevalue(fixture)

    def read():
        job.cancelled = True
        read_table(path)

    with pytest.raises(Cancelled):
        job.run(read)


def test_options_survive_json():
    options = ImportOptions(sheet="a", missing=("-9",), types=(("x", "date"),))
    assert ImportOptions(**json.loads(json.dumps(asdict(options)))) == options
