"""The command line's fixed promises: its JSON, two streams and exit status, and no Qt unless it draws."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from regdesk.cli.main import main
from regdesk.project.file import open_project
from tests.helpers.models import REFERENCE, REFERENCE_FIT
from tests.helpers.paths import CASES, ROOT

CLEAN = CASES / "clean.csv"


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("REGDESK_SETTINGS", str(tmp_path_factory.mktemp("settings")))


@pytest.fixture
def regdesk(capsys):
    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


def in_new_process(*commands):
    """With no display. Gives whether Qt had been imported after each command."""
    code = (
        "import json, sys; from regdesk.cli.main import main\n"
        "for words in json.loads(sys.argv[1]):\n"
        "    assert main(words) == 0; print('@', 'PySide6' in sys.modules)"
    )
    bare = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    words = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run([sys.executable, "-c", code, words], capture_output=True, cwd=ROOT, env=bare)
    assert done.returncode == 0, done.stderr.decode()
    return [line == b"@ True" for line in done.stdout.splitlines() if line.startswith(b"@ ")]


def test_json_has_brooms_names_and_every_digit(regdesk):
    status, out, err = regdesk("fit", CLEAN, REFERENCE, "--show", "summary,confint", "--json")
    printed = json.loads(out)
    assert (status, err, list(printed)) == (0, "", ["summary", "confint"])
    rows = printed["summary"]["coefficients"]
    assert list(rows[0]) == ["term", "estimate", "std.error", "statistic", "p.value"]
    assert [row["estimate"] for row in rows] == pytest.approx(REFERENCE_FIT, abs=1e-11)


def test_a_flag_that_begins_with_no_turns_its_option_on(regdesk):
    words = "fit", CASES / "gaps-above-outlier.csv", REFERENCE, "--show", "predict", "--no-outcome"
    assert "9.3576" in regdesk(*words)[1]


def test_describe_lists_the_variables(regdesk):
    rows = json.loads(regdesk("describe", CLEAN, "--json")[1])["describe"]["variables"]
    assert all({"name", "type", "n", "missing", "mean"} <= row.keys() for row in rows)
    assert {row["name"]: row["mean"] for row in rows}["group"] is None


def test_na_is_null_and_notices_go_to_standard_error(regdesk):
    status, out, err = regdesk(
        "fit", CASES / "dependent-columns.csv", "yield ~ dose + mass + total", "--json"
    )
    assert status == 0
    assert json.loads(out)["summary"]["coefficients"][-1]["estimate"] is None
    assert err.startswith("Note: ") and "total" in err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["fit", "nowhere.csv", "y ~ x"], "nowhere.csv"),
        (["fit", CLEAN, "yield ~ dos"], "Did you mean “dose”"),
        (["fit", CLEAN, "yield ~ + ("], "^"),
        (["fit", CLEAN, REFERENCE, "--show", "sumary"], "Did you mean “summary”"),
        (["fit", CLEAN, REFERENCE, "--level", "95"], "--level"),
        (["fit", CLEAN, REFERENCE, "--reps", "100"], "--show"),
        (["fit", CLEAN, REFERENCE, "--reference", "group=Middle"], "Middle"),
        (["fit", CLEAN, REFERENCE, "--save", "results.csv"], ".regdesk"),
        (["fit", CLEAN, REFERENCE, "--save", "no/such/folder.regdesk"], "could not be written"),
        (["export", "nowhere.regdesk", "out.pdf"], "nowhere.regdesk"),
        (["export", CLEAN, "out.txt"], "clean.csv"),
        (["export", "any.regdesk", "out.doc"], ".docx"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(regdesk, words, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = regdesk(*words)
    assert (status, out, err.count("regdesk: ")) == (2, "", 1)
    assert named in err
    assert not list(tmp_path.iterdir())


def test_a_saved_project_exports_what_was_printed(regdesk, tmp_path):
    project, report = tmp_path / "trial.regdesk", tmp_path / "trial.txt"
    _, out, _ = regdesk("fit", CLEAN, REFERENCE, "--against", "yield ~ dose + mass", "--save", project)
    assert [model.name for model in open_project(project).document.models] == ["M0", "M1"]
    with zipfile.ZipFile(project) as saved:
        assert "groupNone   -4.48219" in saved.read("results.html").decode()
    assert regdesk("export", project, report, "--no-words") == (0, "", "")
    assert report.read_text(encoding="utf-8") == f"Summary of M1\n-------------\n{out}"
    regdesk("export", project, report, "--style", "apa", "--replace")
    assert "< .001" in report.read_text(encoding="utf-8")


def test_no_file_is_replaced_unasked_and_the_source_data_never(regdesk, tmp_path):
    source, project, report = tmp_path / "data.txt", tmp_path / "p.regdesk", tmp_path / "report.docx"
    source.write_bytes((CASES / "clean.csv").read_bytes())
    report.write_text("Edited by hand")
    regdesk("fit", source, REFERENCE, "--save", project)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words, named in (
        (("fit", project, "yield ~ dose", "--save", project), "--replace"),
        (("fit", source, "yield ~ dose", "--save", project), "--replace"),
        (("export", project, report), "--replace"),
        (("export", project, source, "--replace"), "your data came from"),
    ):
        status, out, err = regdesk(*words)
        assert (status, out, named in err) == (2, "", True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    regdesk("fit", project, "yield ~ dose", "--save", project, "--replace")
    assert [model.formula for model in open_project(project).document.models] == ["yield ~ dose"]


def test_every_export_works_with_no_display_and_qt_loads_only_to_draw(tmp_path):
    plain, plotted = tmp_path / "plain.regdesk", tmp_path / "plotted.regdesk"
    undrawn = [
        ["fit", CLEAN, REFERENCE, "--save", plain],
        ["fit", CLEAN, REFERENCE, "--show", "diagnostics", "--plot", "qq", "--save", plotted],
        *(["export", plain, tmp_path / f"plain.{suffix}"] for suffix in ("docx", "html")),
        *(["export", plotted, tmp_path / f"out.{suffix}"] for suffix in ("txt", "R", "csv", "xlsx")),
    ]
    drawn = [["export", plotted, tmp_path / f"out.{suffix}"] for suffix in ("html", "docx", "PDF")]
    assert in_new_process(*undrawn, *drawn) == [False] * len(undrawn) + [True] * len(drawn)
    assert (tmp_path / "out.PDF").read_bytes().startswith(b"%PDF")
    assert "data:image/png" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert (tmp_path / "out-data-for-R.csv").exists()


def test_a_large_file_is_read_ahead_with_its_flags_and_refusals(regdesk, tmp_path):
    path, rows = tmp_path / "long.csv", 300_000
    path.write_text("x,y\n" + "".join(f"{at},{-99 if at % 3 == 0 else 2 * at + 1}\n" for at in range(rows)))
    status, out, _ = regdesk("fit", path, "--json", "y ~ x", "--missing=-99", "--show", "tidy")
    assert status == 0
    assert [line["estimate"] for line in json.loads(out)["tidy"]["coefficients"]] == pytest.approx([1, 2])

    status, _, err = regdesk("fit", path, "y ~ x", "--column-type", "z=numeric")
    assert status == 2 and "no column “z”" in err
    for wrong in (["--header", "top"], ["--no-such-flag"]):
        with pytest.raises(SystemExit, match="2"):
            regdesk("fit", path, "y ~ x", *wrong)
