"""Each check imports what it uses, so that one broken library fails only the checks that need it."""

from __future__ import annotations

import argparse
import csv
import json
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regdesk.support.bundled import RESOURCES, SAMPLES
from regdesk.support.errors import UserError

if TYPE_CHECKING:
    from regdesk.project.document import Document

_EXAMPLES = RESOURCES / "examples"
_SAMPLED = _EXAMPLES / "ToothGrowth.csv"
_DIGITS = 10
_LAST_TERM = "wt:factor(am)1"
# What each report must hold. A PDF's text is compressed, but it names its fonts.
_REPORTS = {"docx": "50.93", "pdf": "/FontFile", "html": "data:image/", "txt": _LAST_TERM, "R": "lm("}
_DATA_EXPORTS = ("csv", "xlsx", "sav", "dta")


def checks(folder: Path) -> Iterator[tuple[str, Callable[[], str | None]]]:
    project = folder / "études.regdesk"
    yield "Fitting a model", _check_fit
    yield "Fitting each kind of model", _check_kinds
    yield "Running each analysis", _check_analyses
    for sample in (_SAMPLED, *sorted(SAMPLES.glob("sample.*"))):
        yield f"Reading {sample.suffix}", partial(_check_data, sample, _SAMPLED)
    yield "Saving and reopening a project", partial(_check_project, project)
    yield "Opening the window and drawing a plot", partial(_check_window, project)
    for suffix in (*_REPORTS, *_DATA_EXPORTS):
        yield f"Writing .{suffix}", partial(_check_export, project, suffix)


def _stored() -> dict[str, Any]:
    return dict(json.loads((SAMPLES / "r-results.json").read_bytes()))


def _example() -> Path:
    return _EXAMPLES / f"{_stored()['example']}.csv"


def _document() -> Document:
    from regdesk.data.readers import read_table
    from regdesk.formula.spec import ModelSpec
    from regdesk.project.document import Document

    spec = ModelSpec(_stored()["formula"], "M1")
    return Document(read_table(_example()).table).with_new_model(spec, ("summary", "diagnostics"))


def _check_fit(document: Document | None = None) -> str:
    from regdesk.analyses.analysis import find_analysis
    from regdesk.project.results import context_for
    from regdesk.report.json_view import result_json

    document = document or _document()
    result = find_analysis("summary").run(context_for(document), document.blocks[0].options)
    ours = {row["term"]: row for row in result_json(result)["coefficients"]}
    for theirs in _stored()["coefficients"]:
        term = theirs.pop("term")
        for name, value in theirs.items():
            if not math.isclose(ours[term][name], value, rel_tol=10**-_DIGITS):
                raise UserError(f"The {name} of {term} is {ours[term][name]}, and R's is {value}.")
    return f"agrees with R to {_DIGITS} digits"


def _check_kinds() -> str:
    import numpy as np

    from regdesk.data.readers import read_table
    from regdesk.formula.spec import ModelSpec
    from regdesk.models.kinds import fit_model

    cases = json.loads((SAMPLES / "r-kinds.json").read_bytes())
    for title, case in cases.items():
        table = read_table(_EXAMPLES / f"{case['example']}.csv").table
        for name, rows in case.get("gaps", {}).items():
            values = table[name].values.copy()
            values[rows] = np.nan
            table = table.with_column(replace(table[name], values=values))
        model = fit_model(table, ModelSpec(**case["model"]))
        # R lists cut-points and categories in another order.
        ours, theirs = np.sort(model.coefficients), np.sort(case["estimates"])
        if not np.allclose(ours, theirs, case["tolerance"], 0):
            raise UserError(f"The estimates of the {title} model are {ours}, and R's are {theirs}.")
    return f"{len(cases)} models agree with R"


def _check_analyses() -> str:
    from regdesk.analyses.analysis import catalogue
    from regdesk.project.results import context_for
    from regdesk.report.items import Style, report_items
    from regdesk.report.plain_text import items_text

    document = _document()
    context, shown = context_for(document), []
    for analysis in catalogue().values():
        # Some decline until they are told more, such as which models to compare.
        with suppress(UserError):
            result = analysis.run(context, {"model": document.models[0].id})
            shown.append(items_text(report_items([result], Style(False))))
    return f"{len(shown)} of {len(catalogue())} apply to the example"


def _check_data(path: Path, original: Path) -> None:
    from regdesk.data.readers import read_table

    with original.open(encoding="utf-8", newline="") as file:
        expected = [cells[1:] for cells in zip(*csv.reader(file), strict=True)]
    for column, cells in zip(read_table(path).table.columns, expected, strict=True):
        values = column.values.tolist()
        if column.is_text:
            same = [column.levels[code] for code in values] == list(cells)
        else:
            same = all(
                math.isclose(v, float(cell), rel_tol=1e-12) for v, cell in zip(values, cells, strict=True)
            )
        if not same:
            raise UserError(f"The values of {column.name} came out wrong.")


def _check_project(path: Path) -> None:
    from regdesk.project.file import open_project, save_project

    save_project(_document(), path)
    _check_fit(open_project(path).document)


def _check_window(project: Path) -> str:
    from regdesk.ui.system_libraries import check_system, has_display

    on_screen = has_display()
    check_system(on_screen)
    from regdesk.ui.self_test import try_window

    return try_window(project, _LAST_TERM, on_screen)


def _check_export(project: Path, suffix: str) -> None:
    from regdesk.cli import export

    out = project.with_suffix(f".{suffix}")
    parser = argparse.ArgumentParser()
    export.add_arguments(parser)
    export.run(parser.parse_args([str(project), str(out)]))
    if suffix in _DATA_EXPORTS:
        _check_data(out, _example())
    elif _REPORTS[suffix].encode() not in _content(out):
        raise UserError("The file was written, but something is missing from it.")


def _content(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return archive.read("word/document.xml")
