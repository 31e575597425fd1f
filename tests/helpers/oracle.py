"""Real R, as the source of expected values."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from regdesk.formula.deparse import r_name, r_value
from regdesk.models.r_code import data_name, fit_code
from regdesk.report import r_functions
from regdesk.results.result import RCall
from tests.helpers.paths import skip_unless

_PRELUDE = """options(useFancyQuotes = FALSE, width = 80)
printed <- function(x) capture.output(print(x))
exact <- function(x) sprintf("%.17g", as.numeric(x))
"""


def run_r(code, functions=True):
    """What the code prints. An exported script must define its own `functions`."""
    skip_unless(shutil.which("Rscript"), "needs R")
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "script.R"
        defined = "".join(f"source({r_value(str(path))})\n" for path in r_functions.SOURCES) * functions
        script.write_text(_PRELUDE + defined + code, encoding="utf-8")
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        done = subprocess.run(
            ["Rscript", "--vanilla", script], capture_output=True, env=environment, cwd=folder
        )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def r_json(setup, value):
    """The value of an R expression. Wrap numbers in `exact()` and read them with `floats` for every digit."""
    return json.loads(run_r(f'{setup}\ncat("@@", jsonlite::toJSON({value}, digits = NA))').split("@@", 1)[1])


def floats(texts):
    return np.array([np.nan if text in ("NA", None) else float(text) for text in texts])


def r_data_frame(table):
    """R code for the table, to the last bit."""

    def vector(column):
        if column.is_text:
            levels = ", ".join(map(r_value, column.levels))
            codes = ", ".join("NA" if code < 0 else f"{code + 1}L" for code in column.data)
            return f'structure(c({codes}), levels = c({levels}), class = "factor")'
        return f"c({', '.join('NA' if np.isnan(x) else float(x).hex() for x in column.data)})"

    columns = ",\n".join(f"{r_name(column.name)} = {vector(column)}" for column in table.columns)
    return f"data.frame({columns}, check.names = FALSE)"


def r_prints(table, result, *models):
    """The lines that R prints for the result's own R calls, given the data and the fitted models."""
    setup = [f"{data_name(table)} <- {r_data_frame(table)}", *map(fit_code, models), "pdf(NULL)"]
    calls = [part.code for part in result.parts if isinstance(part, RCall)]
    return run_r("\n".join(setup + calls)).splitlines()
