"""Opening a workbook, editing a cell under many results, and the wait for a running estimate."""

import time
from dataclasses import replace

import numpy as np

from regdesk.data.convention import Convention
from regdesk.data.isolated.parent import start_early
from regdesk.data.readers import read_table
from regdesk.data.writers import write_table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.edits.cells import with_cells_entered
from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, formula_of, numbers, numbers_file, stored, with_factor_and_gaps
from tests.benchmarks.timing import REPEATS, Run, print_line, report, self_timed
from tests.helpers.models import table_of

_RESULTS = ("summary", "confint", "anova", "vif", "diagnostics")


def _median(runs):
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def workbook():
    path = stored("numbers-100000-20.xlsx", lambda path: write_table(table_of(**numbers(100_000, 20)), path))

    def opening():
        # As in the window, the reader's process is waiting before a file is chosen.
        start_early("calamine")
        time.sleep(0.5)
        start = time.perf_counter()
        table = read_table(path).table
        return Run(time.perf_counter() - start, table["x1"].data.sum())

    ours, reading = _median([opening() for _ in range(REPEATS)]), f"sum(readxl::read_excel({str(path)!r})$x1)"
    once = f"""for (each in c("readxl", "tibble")) loadNamespace(each)
        seconds <- system.time(answer <- {reading})[["elapsed"]]
        cat("@@", seconds, sprintf("%.17g", answer), "\\n")"""
    # R reads much faster once its memory has grown.
    for name, peer in (
        ("readxl, in a new session", _median([self_timed("Rscript", "-e", once) for _ in range(REPEATS)])),
        ("readxl, repeated", rivals.in_r(numbers_file(131, 20), reading)),
    ):
        report("Open a workbook, 100,000 × 20", ours, {name: peer}, 1.5)


def _until(is_done):
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    while not is_done():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def _edit(bench, name):
    """The time until what is in view is up to date, and until everything is."""
    from regdesk.ui.features.output.pane import OutputPane

    session, page = bench.session, bench.pane(OutputPane).page
    place, text = session.table.names.index(name), str(session.table[name].data[0] + 0.5)
    start = time.perf_counter()
    session.edit("Type", lambda old: with_cells_entered(old, np.array([0]), place, [[text]], Convention()))
    _until(lambda: not (session.is_editing or any(section.status for section in page.in_view())))
    seen = Run(time.perf_counter() - start)
    _until(lambda: not session.tasks.running)
    return seen, Run(time.perf_counter() - start)


def editing():
    from regdesk.ui.features.output.pane import OutputPane
    from tests.benchmarks.on_screen import workbench

    table, found = table_of(**numbers(1000, 30)), {}
    with workbench() as bench:
        for count in (10, 100):
            document = Document(table)
            for number in range(1, count // len(_RESULTS) + 1):
                spec = ModelSpec(f"y ~ x{number} + x21 + x22", f"M{number}")
                document = document.with_new_model(spec, _RESULTS)
            bench.session.open(document)
            _until(lambda: not bench.session.tasks.running)
            bench.pane(OutputPane).reveal(document.blocks[-len(_RESULTS)].id)
            for name in ("y", "x1"):
                runs = [_edit(bench, name) for _ in range(REPEATS)]
                found[count, name] = [_median(each) for each in zip(*runs, strict=True)]
    (seen, whole), few = found[100, "y"], found[10, "y"][1]
    ratio = whole.seconds / few.seconds
    work = "Edit a cell under 100 results"
    print_line(
        f"{work}, all using it", whole, {"10 results": few}, f"{ratio:.1f}× the time", "10×", ratio <= 10
    )
    for what, run in (("until those in view are new", seen), ("5 using it", found[100, "x1"][1])):
        print_line(
            f"{work}, {what}", run, {"all": whole}, f"{run.seconds / whole.seconds:.2f} of the time", "", True
        )


def running_estimates():
    from regdesk.ui.features.output.pane import OutputPane
    from tests.benchmarks.on_screen import workbench

    long = read_table(numbers_file(1_000_000, 20)).table
    gappy = read_table(csv_file("gaps-20000-10", lambda: with_factor_and_gaps(numbers(20_000, 10)))).table
    with workbench() as bench:
        session, sections = bench.session, bench.pane(OutputPane).page.sections
        for work, table, analysis, imputations in (
            ("bootstrap, 1,000,000 × 20", long, "bootstrap", 0),
            ("null test, 1,000,000 × 20", long, "null-test", 0),
            ("100 imputations, 20,000 × 11", gappy, "summary", 100),
        ):
            spec = ModelSpec(formula_of(table.names))
            session.open(Document(table).with_new_model(spec, ["confint"]))
            _until(lambda: not session.tasks.running)
            start = time.perf_counter()
            asked = Document(table).with_new_model(replace(spec, imputations=imputations), [analysis])
            # As a user asks: the data are open, and the model of the complete rows is fitted.
            session.edit("Add", lambda _, asked=asked: asked)
            _until(lambda: not session.is_editing)
            _until(lambda: any(section.stage for section in sections) or not session.tasks.running)
            first = Run(time.perf_counter() - start)
            session.tasks.cancel_all()
            print_line(f"First running estimate, {work}", first, {}, "", "1 s", first.seconds <= 1)
