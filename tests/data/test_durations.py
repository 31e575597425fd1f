from datetime import timedelta

import numpy as np
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.cells import Ambiguity, Convention, column_of
from regdesk.data.column import SECONDS_IN, Column, Kind
from regdesk.data.edits.entry import with_cells
from regdesk.data.edits.kinds import in_unit, with_kind
from regdesk.data.readers import read_table, read_text
from regdesk.data.readers.options import ImportOptions
from regdesk.data.table import Table
from regdesk.data.writers import write_table
from tests.data.test_guesses import read
from tests.helpers.models import analyse, fit
from tests.helpers.reading import reading_of


@pytest.mark.parametrize("name", ["elapsed.csv", "elapsed.xlsx"])
def test_a_slope_is_per_stated_unit(name):
    table = read(name).table
    assert fit(table, "OD ~ Time").fit.coefficients[1] == pytest.approx(0.0198699, rel=1e-5)
    assert "hours longer" in reading_of(analyse("summary", table, "OD ~ Time"))
    by_minute = fit(read(name, duration_unit="minutes").table, "OD ~ Time")
    assert by_minute.fit.coefficients[1] == pytest.approx(0.0198699 / 60, rel=1e-5)
    assert by_minute.title_of("Time") == "Time (minutes)"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("27:30:05", 99005),
        (" 0:00:01,5", 1.5),
        ("-0:30:00", -1800),
        ("12:30.25", 750.25),
        ("1.02:00:00", 93600),
        ("0 days 02:30:00", 9000),
        ("-1 days +23:00:00", -3600),
        ("1 h 5 min 3 s", 3903),
        ("90 min", 5400),
        ("1:75:00", None),
        ("soon", None),
    ],
)
def test_spellings(text, seconds):
    read = column_of("t", [text], Kind.DURATION)
    assert (None if read.missing_count else read.seconds[0]) == seconds


@given(st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from(list(SECONDS_IN)))
def test_durations_come_back_in_any_unit(milliseconds, unit):
    seconds = [each / 1000 for each in milliseconds]
    column = in_unit(column_of("t", [str(timedelta(milliseconds=each)) for each in milliseconds]), unit)
    assert column.data == pytest.approx(np.divide(seconds, SECONDS_IN[unit]))
    assert column_of("t", list(map(column.text, range(len(column))))).seconds.tolist() == seconds


def test_two_parts_are_never_guessed():
    text = "t,y\n12:30,1\n13:05,2\n14:00,4\n"
    imported = read_text(text)
    assert imported.table["t"].is_text and "h:mm or mm:ss" in imported.notices[0]
    with pytest.raises(Ambiguity, match="12:30"):
        read_text(text, ImportOptions(types=(("t", "duration"),)))
    with pytest.raises(Ambiguity, match="59:30"):
        column_of("t", ["59:30", "1:00:15"])
    for clock, seconds in (("h:mm", 45000), ("mm:ss", 750)):
        column = read_text(text, ImportOptions(types=(("t", "duration"),), clock=clock)).table["t"]
        assert column.seconds[0] == seconds
        assert with_cells(column, np.array([1]), ["12:30"], Convention()).seconds[1] == seconds


def test_a_bare_number_needs_a_unit():
    assert column_of("t", ["0", "1:00:00", "2:00:00", "90"]).stray_text == {3: "90"}
    with pytest.raises(Ambiguity, match="no unit"):
        with_kind(Column.numeric("t", [90]), Kind.DURATION, Convention())
    column = with_kind(Column.numeric("t", [90, 1]), Kind.DURATION, Convention(duration_unit="minutes"))
    assert [with_cells(column, np.array([1]), ["2.5"], Convention()).text(at) for at in (0, 1)] == [
        "1:30:00",
        "0:02:30",
    ]


@pytest.mark.parametrize("spelling", ["h:mm:ss", "[h]:mm:ss", "mm:ss"])
def test_a_sheet_past_24_hours(tmp_path, spelling):
    hours = [0, 0.5, 12, 24, 25.5, 49]
    with xlsxwriter.Workbook(tmp_path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Time", "OD"])
        sheet.write_column(1, 0, np.divide(hours, 24), book.add_format({"num_format": spelling}))
        sheet.write_column(1, 1, [0.1, 0.3, 0.2, 0.5, 0.9, 0.7])
    assert read_table(tmp_path / "d.xlsx").table["Time"].data.tolist() == hours


TABLE = Table.of(
    [Column.duration("t", [0, 90000.5, np.nan, -60], "minutes"), Column.numeric("y", [7, 1, 4, 9])]
)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_exports_come_back(tmp_path, ending):
    write_table(TABLE, tmp_path / f"d.{ending}")
    np.testing.assert_array_equal(read_table(tmp_path / f"d.{ending}").table["t"].seconds, TABLE["t"].seconds)


def test_spss_gets_times_and_stata_a_stated_unit(tmp_path):
    write_table(TABLE, tmp_path / "d.sav")
    frame, facts = pyreadstat.read_sav(tmp_path / "d.sav", disable_datetime_conversion=True)
    assert frame["t"][1] == 90000.5 and facts.original_variable_types["t"].startswith("TIME")
    write_table(TABLE, tmp_path / "d.dta")
    frame, facts = pyreadstat.read_dta(tmp_path / "d.dta")
    assert (frame["t"][3], facts.column_labels[0]) == (-1, "t (minutes)")
    assert b"<release>118</release>" in (tmp_path / "d.dta").read_bytes()[:100]


def test_a_first_reading_that_failed_is_no_row_of_units():
    assert read_text("Time,OD\n0:00:00,OVRFLW\n0:05:00,0.2\n0:10:00,0.5\n0:15:00,0.6\n").table.row_count == 4
