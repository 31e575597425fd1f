"""Damaged and huge files, and the child process that keeps them from harming the program."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from regdesk.data.isolated import LIBRARIES, parent
from regdesk.data.readers import read_table
from regdesk.data.readers.formats import FORMATS
from regdesk.data.readers.options import ImportOptions
from regdesk.support.bundled import SAMPLES
from regdesk.support.errors import UserError
from regdesk.support.progress import Cancelled, Job
from tests.helpers.damage import damaged_copy
from tests.helpers.paths import ROOT

FAULTS = ROOT / "tests" / "faults" / "reading"
NATIVE = [path for path in sorted(SAMPLES.glob("sample.*")) if path.suffix != ".txt"]

# Stands in for calamine in the child, to do what damaged files make a library do.
MISBEHAVING = """
import os, pathlib, time

class CalamineWorkbook:
    def from_path(path):
        pathlib.Path(__file__).with_name("pid").write_text(str(os.getpid()))
        {}

def __getattr__(name):
    return KeyError
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    def that_does(statement):
        (tmp_path / "python_calamine.py").write_text(MISBEHAVING.format(statement))
        monkeypatch.syspath_prepend(tmp_path)
        parent.stop_idle()

    yield that_does
    parent.stop_idle()


def child_at_work(folder):
    for _ in range(6000):
        with suppress(OSError, ValueError):
            return psutil.Process(int((folder / "pid").read_text()))
        time.sleep(0.01)
    raise AssertionError("The child did not start.")


@pytest.mark.parametrize("sample", NATIVE, ids=lambda path: path.suffix)
def test_damage_gives_whole_columns_or_a_message(tmp_path, sample):
    path = tmp_path / sample.name
    for seed in range(6 if sample.suffix in LIBRARIES else 60):
        path.write_bytes(damaged_copy(sample, seed))
        try:
            table = read_table(path).table
        except UserError as error:
            assert str(error).startswith(f"“{path.name}”")
        else:
            assert {len(column) for column in table.columns} == {table.row_count}
    assert read_table(sample).table.row_count == 60


@pytest.mark.parametrize("ending", ["xlsx", "ods", "omv", "jasp", "rds", "rdata"])
def test_damage_to_the_packing_gives_the_data_or_a_message(tmp_path, ending):
    content, path = (SAMPLES / f"sample.{ending}").read_bytes(), tmp_path / f"a.{ending}"
    chance = random.Random(ending)
    for at in chance.sample(range(len(content)), 12):
        path.write_bytes(content[:at] + chance.randbytes(1) + content[at + 1 :])
        with suppress(UserError):
            assert read_table(path).table["len"].values.sum() == pytest.approx(1128.8)


def test_a_fault_of_ours_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr("regdesk.data.readers.workbook.read_grid", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read_table(SAMPLES / "sample.xlsx")


def test_a_workbook_that_asks_for_gigabytes_is_stopped():
    with pytest.raises(UserError, match="is damaged") as refused:
        read_table(FAULTS / "damaged.xls")
    assert isinstance(refused.value.__cause__, parent.Overgrown)


@pytest.mark.parametrize("statement", ["os.abort()", "while True: pass", "raise BaseException('panic')"])
def test_a_library_that_crashes_or_hangs_gives_a_message(library, monkeypatch, statement):
    library(statement)
    monkeypatch.setattr(parent, "SPARE_SECONDS", 0.3)
    with pytest.raises(UserError, match="cut off or damaged"):
        read_table(SAMPLES / "sample.xlsx")


def test_cancel_ends_a_library_that_does_not_return(library, tmp_path):
    library("time.sleep(600)")
    job = Job()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(job.run, lambda: read_table(SAMPLES / "sample.xlsx"))
        child = child_at_work(tmp_path)
        job.cancelled = True
        assert isinstance(reading.exception(), Cancelled)
    assert not child.is_running()


def test_the_child_ends_with_its_parent(library, tmp_path):
    library("time.sleep(600)")
    script = (
        "import sys; sys.path.insert(0, sys.argv[1]); from regdesk.cli.main import main; main(sys.argv[2:])"
    )
    words = [sys.executable, "-c", script, tmp_path, "describe", SAMPLES / "sample.xlsx"]
    with subprocess.Popen(words, cwd=ROOT) as program:
        child = child_at_work(tmp_path)
        child.parent().kill()
        program.wait()
    with suppress(psutil.NoSuchProcess):
        for _ in range(6000):
            if child.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        child.kill()
        pytest.fail("The child lives on.")


def test_the_windows_launcher_can_start_the_child(monkeypatch):
    python = sys.executable
    monkeypatch.setattr(sys, "executable", str(Path(python).with_name("regdesk.exe")))
    _, *words = parent._command()
    monkeypatch.setattr(parent, "_command", lambda: [python, "-m", "regdesk", *words])
    monkeypatch.chdir(ROOT)
    parent.stop_idle()
    assert read_table(SAMPLES / "sample.sav").table.row_count == 60


def test_a_child_that_cannot_start_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(parent, "_command", lambda: [sys.executable, "-c", ""])
    parent.stop_idle()
    with pytest.raises(UserError, match="could not start"):
        read_table(SAMPLES / "sample.sav")


def test_an_idle_child_that_was_ended_is_replaced():
    read_table(SAMPLES / "sample.xlsx")
    parent._idle[0]._process.kill()
    parent._idle[0]._process.wait()
    assert read_table(SAMPLES / "sample.xlsx").table.row_count == 60


def test_every_ending_that_needs_the_child_starts_it_early():
    isolated = [each for each in FORMATS if each.reader.startswith(("workbook.", "statistical."))]
    assert set(LIBRARIES) == {ending for each in isolated for ending in each.endings}


def test_a_note_in_the_last_row_costs_little():
    imported = read_table(FAULTS / "stray-cell.xlsx")
    assert (imported.table.row_count, imported.table["y"].values.sum()) == (19, 2470)
    assert "1048576" in " ".join(imported.notices).replace(",", "")


def test_rows_keep_their_numbers_across_long_gaps(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 'A title with r="5000" in it')
        sheet.write_row("A700001", ["group", "y"])
        sheet.merge_range("A700002:A700003", "a")
        sheet.write("A700004", "b")
        sheet.write_column("B700002", [1, 2, 4])
        sheet.write("AZ1048576", "x")
    table = read_table(tmp_path / "far.xlsx", ImportOptions(range="A700001:B700004")).table
    assert (table["group"].values.tolist(), table["y"].values.tolist()) == ([0, 0, 1], [1, 2, 4])


@pytest.mark.parametrize("far", ["XFD1048576", "XFD9000"])
def test_a_cell_far_to_the_right_of_a_long_table(tmp_path, far):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["y", *range(1000)])
        sheet.write_column("B1", ["x", *range(1000)])
        sheet.write(far, "x")
    assert read_table(tmp_path / "far.xlsx").table["y"].values.sum() == 499500


def test_stray_cells_are_named_where_they_cannot_be_got_round(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        book.add_worksheet().write_column("A1", ["y", *range(7000)])
        book.worksheets()[0].write("XFD1", "x")
    with pytest.raises(UserError, match=r"” has a sheet .* stray cells far from the table"):
        read_table(tmp_path / "far.xlsx", ImportOptions(range="A:XFD"))


def test_repeated_text_in_parquet_is_not_spread_out(tmp_path):
    repeated = pa.DictionaryArray.from_arrays([0, 1] * 150_000, ["a" * 10_000, "b" * 10_000])
    pyarrow.parquet.write_table(pa.table({"g": repeated}), tmp_path / "a.parquet", store_schema=False)
    assert read_table(tmp_path / "a.parquet").table["g"].values.sum() == 150_000


def test_a_damaged_catalogue_leaves_the_data_readable(tmp_path):
    (tmp_path / "a.sas7bdat").write_bytes((SAMPLES / "sample.sas7bdat").read_bytes())
    (tmp_path / "a.sas7bcat").write_bytes(b"not a catalogue")
    imported = read_table(tmp_path / "a.sas7bdat")
    assert (imported.table.row_count, "a.sas7bcat" in imported.notices[0]) == (60, True)
