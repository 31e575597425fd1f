"""The awkward files of tests/cases, and the public files of ../shared/files."""

import csv
import json

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.data.column import Kind
from regdesk.data.readers import read_table
from regdesk.data.readers.options import ImportOptions
from tests.helpers.paths import CASES, SHARED, shared

FORMULA = "yield ~ dose + mass + group"
REFERENCE = [5.69166677620, 1.72412298047, 0.00460348836, -1.87354759880, -4.48219056081]


def estimates(capsys, name, *flags, formula=FORMULA):
    assert main(["fit", str(CASES / name), formula, "--json", *flags]) == 0
    return [row["estimate"] for row in json.loads(capsys.readouterr().out)["summary"]["coefficients"]]


@pytest.mark.parametrize(
    "name",
    [
        *("clean.csv", "decimal-comma.csv", "decimal-comma-grouped.csv", "quoted-padded-thousands.csv"),
        *("trailing-separator.csv", "title-and-footer.csv", "excel-unicode-text.txt", "sep-line.csv"),
        *("stray-spaces.csv", "r-write-table.txt", "missing-spellings.csv", "duplicate-headers.csv"),
    ],
)
def test_the_reference_fit(capsys, name):
    assert estimates(capsys, name) == pytest.approx(REFERENCE, rel=1e-8)


def test_windows_units(capsys):
    formula = "`yield (µg)` ~ `dose °C` + Größe + group"
    assert estimates(capsys, "windows-units.csv", formula=formula) == pytest.approx(REFERENCE, rel=1e-8)


def test_what_was_left_out_or_renamed_is_said():
    assert read_table(CASES / "clean.csv").notices == ()
    above, below, _ = read_table(CASES / "title-and-footer.csv").notices
    assert "lines 1 to 2" in above
    assert "line 25" in below
    renamed = read_table(CASES / "duplicate-headers.csv")
    assert renamed.table.names[4:] == ["dose_2", "V6"]
    assert "dose_2" in renamed.notices[0]


def test_labels_gaps_and_stray_text():
    assert read_table(CASES / "r-write-table.txt").table.columns[0].kind is Kind.IDENTIFIER
    dose = read_table(CASES / "missing-spellings.csv").table["dose"]
    assert (dose.missing_count, dose.stray_text) == (8, {})
    assert read_table(CASES / "text-among-numbers.csv").table["mass"].stray_text == {4: "1523.4g", 9: "<900"}
    markup = read_table(CASES / "markup-in-names.csv").table
    assert markup.names == ["a<b & c", "if", "group"]
    assert {"=1+1", "<b>low</b>"} < set(markup["group"].levels)


def test_letter_case_must_be_settled(capsys):
    assert main(["fit", str(CASES / "letter-case.csv"), FORMULA]) == 2
    assert "--letter-case" in capsys.readouterr().err
    assert estimates(capsys, "letter-case.csv", "--letter-case", "merge") == pytest.approx(
        REFERENCE, rel=1e-8
    )
    assert len(estimates(capsys, "letter-case.csv", "--letter-case", "keep")) == 7


def test_ambiguous_commas_must_be_settled(capsys):
    assert main(["describe", str(CASES / "ambiguous-commas.csv")]) == 2
    message = capsys.readouterr().err
    assert "decimal mark" in message
    assert "--decimal" in message
    for mark, first in ((",", 2.664), (".", 2664)):
        assert (
            read_table(CASES / "ambiguous-commas.csv", ImportOptions(decimal=mark)).table["y"].values[0]
            == first
        )


def _index():
    index = SHARED / "files" / "INDEX.tsv"
    if not index.exists():
        return [{"file": "INDEX.tsv"}]
    return list(csv.DictReader(index.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


CHOICES = {
    "readxl_embedded-chartsheet.xlsx": ImportOptions(sheet="mtcars"),
    "readabs_6202021.xlsx": ImportOptions(sheet="Data1"),
    "readabs_6302002.xls": ImportOptions(sheet="Data1"),
    "unpivotr_purpose.xlsx": ImportOptions(sheet="NZ.Stat export", range="A5:F44"),
}
EMPTY_ROWS_AND_COLUMNS = {"csvkit_FY09_EDU_Recipients_by_State.csv": (1, 1), "unpivotr_purpose.xlsx": (0, 1)}


@pytest.mark.parametrize("entry", _index(), ids=lambda entry: entry["file"])
def test_public_files(entry):
    table = read_table(shared(f"files/{entry['file']}"), CHOICES.get(entry["file"])).table
    rows, columns = EMPTY_ROWS_AND_COLUMNS.get(entry["file"], (0, 0))
    assert (table.row_count + rows, len(table.columns) + columns) == (int(entry["rows"]), int(entry["cols"]))
    name = entry["sum_column"]
    column = table.columns[int(name[1:]) - 1 - columns] if name.startswith("#") else table[name]
    assert column.kind is Kind.NUMERIC
    assert len(column) - column.missing_count == int(entry["sum_n"])
    assert np.nansum(column.data) == pytest.approx(float(entry["sum"]), rel=1e-11)


def test_each_choice_has_a_flag(capsys, tmp_path):
    (tmp_path / "a.txt").write_text(
        "a:b:c:d\ny:d:g:z\n1,5:01/02/2024:1:0\n-99:01/03/2024:2:0\n2,5::1:0\n9:9:9:9\n"
    )
    flags = "--separator : --decimal comma --range A1:C5 --header 2 --header-rows 1 --date-order dmy "
    flags += "--encoding ascii --missing -99 --not-missing NA --column-type G=categorical --json"
    assert main(["describe", str(tmp_path / "a.txt"), *flags.split()]) == 0
    y, d, g = json.loads(capsys.readouterr().out)["describe"]["variables"]
    assert (y["mean"], y["missing"], d["type"], g["type"]) == (2, 1, "date", "categorical")


def test_a_project_gives_its_data_and_not_its_models(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("REGDESK_SETTINGS", str(tmp_path))
    project = tmp_path / "p.regdesk"
    assert main(["fit", str(CASES / "clean.csv"), "yield ~ dose", "--save", str(project)]) == 0
    capsys.readouterr()
    assert estimates(capsys, project) == pytest.approx(REFERENCE, rel=1e-8)
