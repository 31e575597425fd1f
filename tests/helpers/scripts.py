"""Exporting projects as R scripts, running those in real R, and setting its values beside our tables."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regdesk.analyses.analysis import catalogue
from regdesk.formula.deparse import r_value
from regdesk.project.document import Block
from regdesk.project.exports import current_results
from regdesk.project.r_script import write_r_script
from regdesk.project.results import context_for
from regdesk.report.cells import numbers_of
from regdesk.results.own_text import own_text
from regdesk.results.result import RCall, ResultTable
from tests.helpers.oracle import run_r
from tests.helpers.r_tables import columns_of, compared_fields, disagreements

# Each of these would change a number, lose a level or stop a script that relied on R's defaults.
UNUSUAL_OPTIONS = """list(contrasts = c("contr.helmert", "contr.sum"), na.action = "na.fail", OutDec = ",",
  scipen = 100L, digits = 3L, warn = 2L, encoding = "latin1", emmeans = list(summary = list(level = 0.5)))"""
_EMMEANS_ERROR = 3e-6
"""It finds slopes from small differences, and R integrates Tukey's distribution only roughly."""
_DUNNETT_ERROR = 3e-3
"""R simulates the multivariate t."""
_COUNTED = {"as.extreme": 5, "p.value": 0.025}
"""The least Monte Carlo margins of counts, which are often zero for every seed of ours."""


@dataclass(frozen=True)
class Printed:
    """One of our tables, and the columns that R printed for the calls just before it."""

    block: Block
    table: ResultTable
    columns: list
    is_resampled: bool


def exported(document, folder, name="my script.R"):
    context = context_for(document)
    results = current_results(document, context)
    folder.mkdir(exist_ok=True)
    write_r_script(document, results, context, folder / name)
    return results, folder / name


def run_scripts(documents, folder):
    """For each project, R's errors and a `Printed` for each table. One R process runs them all."""
    exports = [exported(document, folder / str(number)) for number, document in enumerate(documents)]
    paths = ", ".join(r_value(str(script)) for _, script in exports)
    output = run_r(
        f"local({{ source({r_value(str(Path(__file__).with_name('record.R')))}, local = TRUE); pdf(NULL)\n"
        f"records <- lapply(c({paths}), record_script, {UNUSUAL_OPTIONS})\n"
        'cat("@@", jsonlite::toJSON(records)) })',
        functions=False,
    )
    return [
        _paired(document, results, script.read_text(encoding="utf-8").split("\n"), records)
        for document, (results, script), records in zip(
            documents, exports, json.loads(output.split("@@", 1)[1]), strict=True
        )
    ]


def _sections(lines):
    """For each section of the script, the line numbers of each paragraph of code."""
    sections = [[[]]]
    for number, line in enumerate(lines, start=1):
        if re.fullmatch(r"#.* ----", line):
            sections.append([[]])
        elif not line:
            sections[-1].append([])
        elif not line.startswith("#"):
            sections[-1][-1].append(number)
    return [list(filter(None, paragraphs)) for paragraphs in sections]


def _paired(document, results, lines, records):
    errors = [f"{lines[r['line'][0] - 1]}: {r['error'][0]}" for r in records if r["error"]]
    shown = [(b, r) for b, r in zip(document.blocks, results, strict=True) if not own_text(r)]
    printed = []
    # The last section puts R's options back.
    for (block, result), paragraphs in zip(shown, _sections(lines)[-len(shown) - 1 : -1], strict=True):
        calls = [p for p in result.parts if isinstance(p, RCall) and re.search(r"(?m)^[^#]", p.code)]
        # A call that only fits the model stands earlier in the script.
        places = dict(zip(map(id, reversed(calls)), reversed(paragraphs), strict=False))
        if len(paragraphs) > len(calls):
            # With a longer name in R, a wide table is split in two.
            places = {place: [line for each in paragraphs for line in each] for place in places}
        latest, is_spent = [], False
        for part in result.parts:
            if id(part) in places:
                latest, is_spent = places[id(part)] if is_spent else latest + places[id(part)], False
            elif isinstance(part, ResultTable) and compared_fields(part):
                columns = columns_of([grid for r in records if r["line"][0] in latest for grid in r["grids"]])
                is_resampled = any("set.seed(" in lines[line - 1] for each in paragraphs for line in each)
                printed.append(Printed(block, part, columns, is_resampled))
                is_spent = True
    return errors, printed


def margins_for(document, printed, seeds):
    """Monte Carlo error is how far our figures move between seeds. With under 10, any distance passes."""
    if printed.table.name == "contrasts" and printed.is_resampled:
        errors = np.array(printed.table["std.error"])
        # The ends of a ratio's interval move in proportion to themselves.
        is_ratio = " / " in printed.table["contrast"][0]
        ends = {
            end: 0.04 * errors * (np.divide(printed.table[end], printed.table["estimate"]) if is_ratio else 1)
            for end in ("conf.low", "conf.high")
        }
        return {"p.value": _DUNNETT_ERROR, **ends}
    if printed.block.analysis in ("means", "slopes", "contrasts"):
        return dict.fromkeys((field.key for field in printed.table.fields), _EMMEANS_ERROR)
    if not printed.is_resampled:
        return {}
    run, context = catalogue()[printed.block.analysis].run, context_for(document)
    others = [run(context, {**printed.block.options, "seed": 1000 + seed}) for seed in range(seeds)]
    tables = [printed.table, *(result.tables[printed.table.name] for result in others)]
    margins = {}
    for fields in zip(*map(compared_fields, tables), strict=True):
        values = np.array([numbers_of(field) for field in fields])
        spread = np.where((values == values[0]).all(axis=0), 0, 7 * values.std(axis=0, ddof=1))
        margin = spread + _COUNTED.get(fields[0].key, 0)
        margins[fields[0].key] = margin if seeds >= 10 else np.where(margin == 0, 0, np.inf)
    return margins


def faults(document, errors, printed, seeds=1, precision=1e-6):
    """A line for each of R's errors, and for each table with a number that R does not give in its place."""
    return errors + [
        f"{each.block.analysis}, {each.table.name}: { ({key: rows[:2] for key, rows in wrong.items()}) }"
        for each in printed
        if (wrong := disagreements(each.table, each.columns, margins_for(document, each, seeds), precision))
    ]
