"""Imputation in a saved project, and on the command line."""

import json
import subprocess
import sys

import pytest

from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.file import open_project
from regdesk.project.results import context_for
from tests.helpers.gaps import survey
from tests.helpers.models import fit
from tests.helpers.paths import EVERYTHING


def test_a_renamed_helper_gives_the_same_imputations():
    document = open_project(EVERYTHING).document
    both = document, with_variable_renamed(document, "calm", "baseline")
    (imputed,) = (spec.id for spec in document.models if spec.imputations)
    before, after = (context_for(each).model(imputed).coefficients.tolist() for each in both)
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
