"""Imputation in a saved project, and on the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.file import open_project
from regdesk.project.results import compute_block, context_for
from tests.helpers.gaps import survey
from tests.helpers.models import fit

PROJECT = Path(__file__).parents[2] / "project" / "versions" / "2-imputed.regdesk"


def test_a_saved_project_keeps_its_imputation_settings_and_results():
    document = open_project(PROJECT).document
    (spec,) = document.models
    assert (spec.imputations, spec.imputation_seed, spec.helpers) == (20, 7, ("earlier",))
    context = context_for(document)
    assert [compute_block(document, block, context).error for block in document.blocks] == [None] * 4
    assert context.fit(spec).n == 12


def test_a_renamed_helper_gives_the_same_imputations():
    document = open_project(PROJECT).document
    both = document, with_variable_renamed(document, "earlier", "baseline")
    before, after = (context_for(each).model(1).coefficients.tolist() for each in both)
    assert before == after


def test_the_command_line_imputes_as_the_window_does(tmp_path):
    table, path = survey(), tmp_path / "survey.csv"
    rows = zip(*(table[name].data.tolist() for name in "yxz"), strict=True)
    path.write_text("\n".join(["y,x,z", *(",".join(map(repr, row)).replace("nan", "") for row in rows)]))
    flags = ["--impute", "4", "--helpers", "z", "--impute-seed", "3", "--json"]
    command = [sys.executable, "-m", "regdesk", "fit", str(path), "y ~ x", *flags]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["summary"]
    model = fit(table, "y ~ x", imputations=4, helpers=("z",), imputation_seed=3)
    assert [line["df"] for line in found["coefficients"]] == pytest.approx(model.coefficient_df)
    assert [line["estimate"] for line in found["coefficients"]] == pytest.approx(model.coefficients)
