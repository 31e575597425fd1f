import csv
import shutil
import subprocess
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pyreadstat
import pytest
from python_calamine import CalamineWorkbook

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.data.writers import write_table
from regdesk.support.errors import UserError
from regdesk.support.progress import Cancelled, Job
from tests.helpers.paths import skip_unless

NAN = np.nan
TABLE = Table.of(
    [
        Column(
            "age",
            Kind.NUMERIC,
            np.array([0.1 + 0.2, -99, NAN]),
            label="Age in years",
            missing_codes=(-99.0,),
            stray_text={2: "<LOD"},
        ),
        Column("if", Kind.CATEGORICAL, np.array([1, 0, -1], np.int32), ("low, µ", "=1+1")),
        Column("=2+2", Kind.DATE, np.array([19723, NAN, 0])),
        Column("when", Kind.DATE, np.array([19723.5, 1, NAN])),
        Column.of_text("who", ['a "b"', None, "007"], Kind.IDENTIFIER),
    ]
)


def cells_of(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_csv_keeps_every_digit_and_no_text_is_a_formula(tmp_path):
    notices = write_table(TABLE, tmp_path / "d.csv")
    assert list(csv.reader((tmp_path / "d.csv").read_text("utf-8-sig").splitlines())) == [
        ["age", "if", " =2+2", "when", "who"],
        ["0.30000000000000004", " =1+1", "2024-01-01", "2024-01-01 12:00:00", 'a "b"'],
        ["", "low, µ", "", "1970-01-02", ""],
        ["<LOD", "", "1970-01-01", "", "007"],
    ]
    assert "missing in age are written as gaps" in notices[0]


def test_a_spreadsheet_does_not_work_out_text_from_a_csv(tmp_path):
    skip_unless(shutil.which("soffice"), "needs LibreOffice")
    write_table(TABLE, tmp_path / "d.csv")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "d.csv"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    cells = cells_of(tmp_path / "d.xlsx")
    assert (cells[0][2].strip(), cells[1][1].strip()) == ("=2+2", "=1+1")


def test_xlsx_holds_text_numbers_and_dates_as_such(tmp_path):
    write_table(TABLE, tmp_path / "d.xlsx")
    assert cells_of(tmp_path / "d.xlsx") == [
        ["age", "if", "=2+2", "when", "who"],
        [pytest.approx(0.3), "=1+1", date(2024, 1, 1), datetime(2024, 1, 1, 12), 'a "b"'],
        ["", "low, µ", "", date(1970, 1, 2), ""],
        ["<LOD", "", date(1970, 1, 1), "", "007"],
    ]


@pytest.mark.parametrize(("suffix", "group"), [("sav", "if"), ("dta", "v_if")])
def test_labels_and_level_order_survive(tmp_path, suffix, group):
    path = tmp_path / f"d.{suffix}"
    notices = write_table(TABLE, path)
    data, about = getattr(pyreadstat, f"read_{suffix}")(path)
    assert about.column_names == ["age", group, "v_2_2", "when", "who"]
    assert (about.column_labels[0], about.column_labels[2]) == ("Age in years", "=2+2")
    assert about.variable_value_labels[group] == {1: "low, µ", 2: "=1+1"}
    np.testing.assert_array_equal(data["age"], [0.1 + 0.2, NAN, NAN])
    np.testing.assert_array_equal(data[group], [2, 1, NAN])
    assert (data["v_2_2"][0], data["when"][0]) == (date(2024, 1, 1), datetime(2024, 1, 1, 12))
    assert list(data["who"]) == ['a "b"', "", "007"]
    assert "“=2+2” is v_2_2" in " ".join(notices)


def test_spss_keeps_missing_codes_declared_where_it_can(tmp_path):
    many = replace(TABLE["age"], name="many", missing_codes=(-99.0, 1.0, 2.0, 3.0))
    ranged = replace(TABLE["age"], name="ranged", missing_ranges=((900.0, np.inf),))
    write_table(TABLE.with_column(many).with_column(ranged), tmp_path / "d.sav")
    data, about = pyreadstat.read_sav(tmp_path / "d.sav", user_missing=True)
    assert (data["age"][1], about.missing_ranges["age"]) == (-99, [{"lo": -99, "hi": -99}])
    assert about.missing_ranges["ranged"][0]["lo"] == 900
    assert np.isnan(data["many"][1])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sav", "dta"])
def test_a_failure_is_explained_and_leaves_nothing_behind(tmp_path, suffix):
    (tmp_path / f"d.{suffix}").mkdir()
    for path in (tmp_path / "gone" / f"d.{suffix}", tmp_path / f"d.{suffix}"):
        with pytest.raises(UserError, match="could not be written"):
            write_table(TABLE, path)
    assert len(list(tmp_path.iterdir())) == 1


def test_xlsx_keeps_awkward_text_early_dates_and_every_digit_over_many_blocks(tmp_path):
    texts = ["<a> & b", " padded ", "two\nlines", "_x0041_", "bell\x07"] * 4000
    numbers, days = np.arange(20_000) / 7 * 1e-300, np.full(20_000, -30_000.0)
    columns = [Column.of_text("t", texts), Column.numeric("x", numbers), Column("d", Kind.DATE, days)]
    write_table(Table.of(columns), tmp_path / "d.xlsx")
    assert cells_of(tmp_path / "d.xlsx")[1:] == [
        [text, number, "1887-11-12"] for text, number in zip(texts, numbers, strict=True)
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sav", "dta"])
def test_an_export_can_be_cancelled_part_way(tmp_path, suffix):
    class CancelledOnceUnderWay(Job):
        cancelled = property(lambda job: bool(job.fraction), lambda job, value: None)

    table = Table.of([Column.numeric("x", np.arange(700_000))])
    job = CancelledOnceUnderWay()
    with pytest.raises(Cancelled):
        job.run(lambda: write_table(table, tmp_path / f"d.{suffix}"))
    assert job.fraction < 0.5
    assert not list(tmp_path.iterdir())
