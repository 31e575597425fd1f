"""Files whose layout can be guessed wrongly. The slopes are R's."""

import json
from dataclasses import replace

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.data.readers import read_table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document, Source
from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.rows import with_rows_excluded, with_rows_inserted, without_rows
from regdesk.project.file import open_project, save_project
from tests.helpers.paths import READING_FAULTS
from tests.helpers.scripts import faults, run_scripts


@pytest.mark.parametrize(
    ("name", "rows", "excluded"),
    [
        *[("subtotals", 9, 3), ("mean-rows", 8, 2), ("named-total", 12, 0), ("first-row-is-a-sum", 4, 0)],
        *[("centre-point", 5, 0), ("row-to-predict", 5, 0), ("starts-below-detection", 7, 0)],
        *[("blank-line", 36, 0), ("repeated-header", 58, 0), ("years-as-names", 4, 0)],
        *[("second-header", 30, 0), ("one-response", 1, 0)],
    ],
)
def test_every_case_is_read_with_no_question(name, rows, excluded):
    table = read_table(READING_FAULTS / f"{name}.csv").table
    assert (table.row_count, table.excluded_count) == (rows, excluded)


@pytest.mark.parametrize(
    ("name", "arguments", "slope"),
    [
        ("sum-row", ["y ~ x", "--exclude-totals", "all"], -1.110563),
        ("subtotals", ["y ~ x"], -1.036145),
        ("one-remark", ["height ~ age"], 0.416984),
    ],
)
def test_slopes(capsys, name, arguments, slope):
    assert main(["fit", str(READING_FAULTS / f"{name}.csv"), *arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["summary"]["coefficients"][1]["estimate"]
    assert found == pytest.approx(slope, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "cause", "flag"),
    [
        ("sum-row", "may sum up other rows", "--exclude-totals sure"),
        ("two-tables", "2 tables", "--table 2"),
        ("short-header", "one name short", "--unnamed-column last"),
    ],
)
def test_the_command_line_names_the_flag_that_settles_it(capsys, name, cause, flag):
    command = ["describe", str(READING_FAULTS / f"{name}.csv")]
    assert main(command) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert flag in message
    assert main([*command, *flag.split()]) == 0


def opened(path):
    imported = read_table(path)
    return Document.of(imported, Source(str(path), imported.options))


def reasons(table):
    return {row: why for row in range(table.row_count) if (why := table.reason_excluded(row))}


def test_reasons_follow_their_rows_and_are_saved_with_the_notes(tmp_path):
    document = with_rows_inserted(without_rows(opened(READING_FAULTS / "mean-rows.csv"), np.array([7])), 0, 1)
    save_project(document, tmp_path / "p.regdesk")
    saved = open_project(tmp_path / "p.regdesk").document
    assert (reasons(saved.table), saved.table.set_aside) == ({4: "Mean"}, {3: "Mean"})
    assert "Excluded rows 4 and 8" in saved.import_notes[0]


def test_reloading_excludes_new_totals_and_leaves_those_put_back(tmp_path):
    path, north = tmp_path / "d.csv", "g,x\na,1.5\nb,2.25\nNorth Total,3.75\n"
    path.write_text(north)
    document = with_rows_excluded(opened(path), np.array([2]), excluded=False)
    path.write_text(north + "c,4\nd,7.5\nSouth Total,11.5\n")
    fresh = read_table(path)
    plan = reloaded(document, fresh.table, fresh.options, fresh.notices)
    assert (reasons(plan.document.table), plan.losses) == ({5: "Total"}, ())
    assert plan.document.import_notes == fresh.notices
    kept = read_table(path, replace(fresh.options, exclude_totals="none"))
    assert reloaded(plan.document, kept.table, kept.options).document.table.excluded is None


def test_the_r_script_leaves_the_totals_out(tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("dose,g,y\n10,a,1.5\n20,b,2\n30,a,4\nSum,all,7.5\n40,b,3\n50,a,5\n60,b,9\nSum,all,17\n")
    document = opened(path).with_new_model(ModelSpec("y ~ dose + g", "M1"))
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert (document.table.excluded_count, bool(printed)) == (2, True)
    assert not faults(document, errors, printed)
