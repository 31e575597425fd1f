"""What R prints for results' own calls, and what we print."""

import numpy as np

from regdesk.data.table import Table
from regdesk.models.r_code import data_name, fit_code
from regdesk.report.r_text import console_lines
from regdesk.results.result import RCall
from tests.helpers.oracle import r_data_frame, run_r


def r_setup(table):
    """The data frame as an exported script has it: without the excluded rows."""
    rows = np.flatnonzero(table.included())
    kept = Table.of([column.take(rows) for column in table.columns])
    return f"{data_name(table)} <- {r_data_frame(kept)}"


def r_texts(runs, digits=7):
    """For each (table, models, result), what R prints, all in one process."""
    script, loaded = [f"pdf(NULL); options(digits = {digits})"], None
    for table, models, result in runs:
        script += [] if table is loaded else [r_setup(table)]
        script += [*map(fit_code, models), 'cat("@@\\n")']
        script += [part.code for part in result.parts if isinstance(part, RCall)]
        loaded = table
    return run_r("\n".join(script)).split("@@\n")[1:]


def our_lines(result, start=0, stop=None):
    parts = [part for part in result.parts[start:stop] if not isinstance(part, RCall)]
    return [line for part in parts for line in console_lines(part)]
