"""Every feature, through the window and the command line: python -m tests.benchmarks.wide [PART ...]

A part is a kind of model or the reshaping steps, on some rows and on ten times as many, or a shape of file.
It ends with a table, and the steps that miss a limit. With REGDESK_STALLS=1 it also shows where the threads
were during each long stall.
"""

import argparse
import faulthandler
import multiprocessing
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from regdesk.analyses.analysis import catalogue
from regdesk.data.readers import read_table
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Stack, Summarise, Unstack
from regdesk.project.document import Document, Filter
from regdesk.project.edits.rows import with_filters
from regdesk.report.items import Style
from regdesk.results.own_text import OWN_TEXTS
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.features.figures.saving import SavePlotForm
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.exporting import export_to
from regdesk.ui.shell.steps import add_result
from tests.benchmarks.on_screen import workbench
from tests.benchmarks.stopwatch import Stopwatch, Timing
from tests.benchmarks.timing import process
from tests.benchmarks.wide_cases import KINDS, SHAPES, kind_case
from tests.helpers.reshaping import reshaped

LONGEST_STALL, SLOWEST_CANCEL, MOST_GROWTH = 0.1, 0.5, 12
_KEPT = ("diagnostics", "correlations", "fitted-curve")
"""Results that stay in the output, for the exports."""
_OPTIONS = {
    "mediation": {"x": "x1", "mediators": ["x2"]},
    "joint-test": {"test": "x1 = x2"},
    "read-off": {"response": "20 40 60"},
    "reliability": {"variables": ["x1", "x2", "x3", "x4"]},
    "compare": {"models": [2, 1]},
    "each-curve": {"by": "group"},
    "by-group": {"by": "rater"},
}
"""For the forms that need an answer."""


def _file_chooser(bench, opening, path):
    """Opens it, which is the desktop's work and is not timed, and returns its OK."""
    opening()
    dialog = next(each for each in bench.window.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
    QTest.qWait(200)
    return dialog.accept


def _grid_steps(bench, step):
    grid, session = bench.pane(DataGrid), bench.session

    def scroll():
        for share in np.linspace(0, 1, 20):
            for bar in (grid.verticalScrollBar(), grid.horizontalScrollBar()):
                bar.setValue(int((1 - share) * bar.maximum()))
            QApplication.processEvents()

    def edit():
        grid.go_to(5, 1)
        grid.model().setData(grid.currentIndex(), "2.5")

    step("scroll, 20 screens", scroll)
    step("select all", grid.selectAll)
    step("sort", lambda: grid.sort_by(2))
    step("edit a cell", edit)
    step("undo", session.undo)
    step(
        "filter", lambda: session.edit("Filter", lambda document: with_filters(document, [Filter("x1 > 1")]))
    )
    step("undo the filter", session.undo)


def _build(bench, spec):
    builder = ModelBuilder(bench, spec)
    builder.open()
    QTimer.singleShot(30, builder.submit)


def _analysis_steps(bench, step, whole):
    session = bench.session

    def run(name):
        if name in _OPTIONS:
            add_result(bench, name, _OPTIONS[name])
        else:
            QTimer.singleShot(30, open_form(bench, name).submit)

    for name, analysis in catalogue().items():
        if name in OWN_TEXTS or analysis.refusal(session.model) or not (whole or analysis.needs_model):
            continue
        session.select(np.arange(3))
        before = session.document
        timing = step(name, partial(run, name))
        for dialog in bench.window.findChildren(QDialog):
            dialog.reject()
        computed = session.results.latest(session.document.blocks[-1].id)
        if timing.cancel is None and (session.document is before or computed.error):
            print("    declined", flush=True)
        if session.document is not before and (name not in _KEPT or timing.cancel is not None):
            session.undo()
    for dock in ("check-up", "profiler"):
        step(f"{dock} pane", bench.commands[dock].trigger)
    bench.docks.reveal("output")


def _reshaping_steps(bench, step, path):
    session, same = bench.session, read_table(path).table
    summary = Summarise(("person",), ("y", "x1"), ("mean", "sd"))
    for name, *recipe in (
        ("stack", Stack(("x1", "x2", "x3", "x4"), numbered=True)),
        ("unstack", Unstack(("person",), "visit", ("y",))),
        ("summarise", summary),
        ("add rows", AddRows("file"), same),
        ("add variables", AddVariables((("person", "person"),)), reshaped(Document(same), summary).table),
    ):
        before = session.document
        step(name, partial(session.edit, name, lambda document, recipe=recipe: reshaped(document, *recipe)))
        if session.document is not before:
            step(f"undo {name}", session.undo)
    for command in ("stack", "unstack", "summarise"):
        step(f"the form to {command}", bench.commands[command].trigger)
        for dialog in bench.window.findChildren(QDialog):
            dialog.reject()


def _figure_steps(bench, step, folder):
    block = next(each for each in bench.session.document.blocks if each.analysis == "fitted-curve")
    for suffix in ("png", "tif", "svg", "pdf"):
        form = SavePlotForm(bench, bench.session.results.latest(block.id).result.figures[0])
        form.format.setCurrentIndex(form.format.findData(suffix))
        step(f"export a plot as .{suffix}", _file_chooser(bench, form.submit, folder / f"plot.{suffix}"))


def _file_steps(bench, step, folder, whole):
    for suffix in ("docx", "pdf", "html", "txt", "R"):
        step(f"export .{suffix}", partial(export_to, bench, folder / f"report.{suffix}", Style(True, True)))
    for suffix in ("csv", "xlsx", "sav", "dta") * whole:
        step(
            f"export .{suffix}",
            _file_chooser(bench, bench.commands["export-data"].trigger, folder / f"data.{suffix}"),
        )
    step(
        "save",
        _file_chooser(bench, bench.commands["save-as"].trigger, folder / "study.regdesk"),
        patience=600,
    )
    step("reopen", lambda: bench.open_path(folder / "study.regdesk"))


def _command_line(path, case, folder):
    spec, project = case.spec, folder / "line.regdesk"
    settings = ["--curve", spec.curve] if spec.curve else ["--family", spec.kind]
    fit = ["fit", path, spec.formula, *settings, *["--impute", spec.imputations] * bool(spec.imputations)]
    commands = {
        "fit": fit,
        "fit, save": [*fit, "--save", project],
        "export .docx": ["export", project, folder / "a.docx"],
    }
    if case.whole:
        commands["describe"] = ["describe", path]
        commands["five analyses"] = [*fit, "--show", "summary,vif,anova,influence,predict"]
    timings = {}
    for name, words in commands.items():
        seconds = process(sys.executable, "-m", "regdesk", *words).seconds
        timings[f"regdesk {name}"] = Timing(seconds, seconds)
        print(f"  {f'regdesk {name}':28}{seconds:7.2f} s", flush=True)
    return timings


def measure(part, rows, patience):
    case = SHAPES.get(part) or kind_case(part, rows)
    path, spec = case.file(), case.spec
    print(part if part in SHAPES else f"{part}, {rows:,} rows", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        with workbench() as bench:
            QTest.qWait(500)
            watch, session = Stopwatch(bench), bench.session
            step = partial(watch.step, patience=patience)
            watch.step("open", lambda: bench.open_path(path))
            if spec is None:
                _reshaping_steps(bench, step, path)
                return watch.timings
            smaller = replace(spec, formula=spec.formula.replace("x2 + ", ""), name="M2")

            def with_models(document):
                return document.with_new_model(spec).with_new_model(smaller, ())

            watch.step("fit", lambda: session.edit("New", with_models, lambda: session.choose_model(1)))
            watch.step("the builder", partial(_build, bench, session.model))
            if case.whole:
                _grid_steps(bench, watch.step)
            _analysis_steps(bench, step, case.whole)
            if case.whole:
                _figure_steps(bench, step, Path(folder))
            _file_steps(bench, step, Path(folder), case.whole)
        faulthandler.cancel_dump_traceback_later()
        return watch.timings | _command_line(path, case, Path(folder))


def _apart(*arguments):
    """In a process of its own, so that it inherits no caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def _misses(runs):
    """`runs` are of one part. Where there are two, the second has ten times the rows."""
    for name, timing in (each for run in runs for each in run.items()):
        if timing.stall >= LONGEST_STALL:
            yield f"{name} stalls for {1000 * timing.stall:.0f} ms ({1000 * timing.stall_work:.0f} of work)"
        if (timing.cancel or 0) > SLOWEST_CANCEL:
            yield f"{name} takes {timing.cancel:.2f} s to cancel"
    for name, large in runs[-1].items():
        small = runs[0].get(name)
        # Under 20 ms, the noise is as large as the work.
        if small and small.cancel is None and large.work > MOST_GROWTH * max(small.work, 0.02):
            yield f"{name} grows {large.work / small.work:.0f}×"


_HEADING = "part", "open", "fit", "median step", "steps over 4 s", "`regdesk fit`", "stall, ms", "Cancel"


def _line(title, run):
    in_window = [timing for name, timing in run.items() if not name.startswith("regdesk ")]
    cancels = [timing.cancel for timing in in_window if timing.cancel is not None]
    return (
        title,
        *(f"{run[name].seconds:.2f}" if name in run else "" for name in ("open", "fit")),
        f"{statistics.median(timing.seconds for timing in in_window):.2f}",
        f"{sum(timing.seconds > 4 for timing in in_window)} of {len(in_window)}",
        f"{run['regdesk fit'].seconds:.2f}" if "regdesk fit" in run else "",
        f"{1000 * max(timing.stall for timing in in_window):.0f}",
        f"{max(cancels):.2f}" if cancels else "",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="; ".join([*KINDS, *SHAPES]))
    parser.add_argument(
        "--short", action="store_true", help="only the kinds, on fewer rows, cancelled sooner"
    )
    parser.add_argument("--rows", type=int, nargs="+", help="one size, or one and its tenfold")
    asked = parser.parse_args()
    parts = [name for name in (*KINDS, *SHAPES) if any(word in name for word in asked.parts)]
    sizes, patience = ((3000, 30_000), 1) if asked.short else ((20_000, 200_000), 4)
    misses, table = [], [_HEADING, ["---"] * len(_HEADING)]
    for part in parts if asked.parts else [*KINDS, *(() if asked.short else SHAPES)]:
        runs = [_apart(part, rows, patience) for rows in ([0] if part in SHAPES else asked.rows or sizes)]
        misses += [f"{part}: {miss}" for miss in _misses(runs)]
        table.append(_line(part, runs[-1]))
    print("", *(f"| {' | '.join(line)} |" for line in table), "", sep="\n")
    print("\n".join(misses) or "No step misses a limit.")


if __name__ == "__main__":
    main()
