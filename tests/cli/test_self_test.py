"""That a sound installation passes is shown by packaging/check_wheel.py. Here it is broken."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import regdesk
from regdesk.formula.spec import LINEAR
from regdesk.models.kinds import kinds
from regdesk.project.exports import REPORT_FORMATS
from regdesk.support.bundled import DOCS, RESOURCES, SAMPLES


def test_each_broken_part_is_named_and_the_rest_still_run(tmp_path):
    for folder in (Path(regdesk.__file__).parent, RESOURCES, DOCS):
        shutil.copytree(folder, tmp_path / folder.name)
    stored = tmp_path / "resources/samples/r-results.json"
    stored.write_text(stored.read_text().replace("50.93301769", "50.93301789"))
    stored = stored.with_name("r-kinds.json")
    stored.write_text(stored.read_text().replace("a * conc^b", "a * conc^(2 * b)"))
    (tmp_path / "python_calamine.py").write_text("raise ImportError('a library is missing')")
    (tmp_path / "defaults.ini").write_text("theme = pink")
    home = tmp_path / "home"
    places = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(home))
    done = subprocess.run(
        [sys.executable, "-m", "regdesk", "--self-test"],
        cwd=tmp_path,
        env={**os.environ, **places, "REGDESK_DEFAULTS": "defaults.ini"},
        capture_output=True,
        encoding="utf-8",
    )
    failed = dict(line[8:].split(": ", 1) for line in done.stdout.splitlines() if line.startswith("FAILED"))
    assert done.returncode == 1
    assert "system, light or dark" in failed["The administrator's defaults"]
    assert "estimate of (Intercept)" in failed["Fitting a model"]
    assert "of the typed model" in failed["Fitting each kind of model"]
    assert "a library is missing" in failed["Reading .xlsx"]
    assert "ok      Reading .sav" in done.stdout
    assert "ok      Opening the window" in done.stdout
    assert all(f"ok      Writing .{suffix}" in done.stdout for suffix in REPORT_FORMATS)
    assert not list(home.rglob("regdesk"))


def test_every_kind_of_model_has_a_case():
    cases = json.loads((SAMPLES / "r-kinds.json").read_bytes()).values()
    assert {case["model"].get("kind", LINEAR) for case in cases} == set(kinds())
