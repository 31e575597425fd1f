"""Every feature, through the window and the command line: python -m tests.benchmarks.wide [INPUT ...]

For each step it prints the seconds taken and the longest stall of the GUI thread. With REGDESK_STALLS=1
it also shows where the threads were during each long stall.
"""

import faulthandler
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from regdesk.analyses.analysis import catalogue
from regdesk.data.writers import write_table
from regdesk.project.document import Filter
from regdesk.project.edits.rows import with_filters
from regdesk.report.items import Style
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.exporting import export_to
from tests.benchmarks.inputs import csv_file, numbers, stored, with_factor_and_gaps
from tests.benchmarks.on_screen import workbench
from tests.helpers.models import table_of

PATIENCE = 4
"""Seconds before work is cancelled, which times Cancel instead."""


def _mixed(rows, predictors, levels=5):
    return lambda: with_factor_and_gaps(numbers(rows, predictors, seed=7), levels)


def _in_format(suffix):
    def write(path):
        columns = numbers(100_000, 20, seed=7)
        write_table(table_of(**columns, group=[f"site{row % 5}" for row in range(100_000)]), path)

    return lambda: stored(f"survey.{suffix}", write)


def _formula(predictors):
    return "y ~ " + " + ".join([*(f"x{index + 1}" for index in range(predictors)), "group"])


INPUTS = {
    "131 rows": (lambda: csv_file("small", _mixed(131, 6)), _formula(6)),
    "1,000,000 rows": (lambda: csv_file("long", _mixed(1_000_000, 20)), _formula(20)),
    "3,000 columns": (lambda: csv_file("broad", _mixed(5000, 3000)), _formula(20)),
    "200 levels": (lambda: csv_file("levels", _mixed(100_000, 5, 200)), _formula(5)),
    "300 predictors": (lambda: csv_file("predictors", _mixed(20_000, 300)), _formula(300)),
    "workbook": (_in_format("xlsx"), _formula(20)),
    "SPSS": (_in_format("sav"), _formula(20)),
}


class Stopwatch:
    """A timer that should fire every 2 ms shows how long the GUI thread was away."""

    def __init__(self, bench):
        self.tasks, self.lines = bench.session.tasks, {}
        self._last, self._longest, self._busy_until = time.perf_counter(), 0.0, 0.0
        self._timer = QTimer(bench, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now
        if os.environ.get("REGDESK_STALLS"):
            faulthandler.dump_traceback_later(0.09)

    def _is_busy(self):
        return any(task.title or task.owner for task in self.tasks.running.values())

    def step(self, name, act, patience=600):
        self._longest, start, cancelling = 0.0, time.perf_counter(), None
        self._last = start
        act()
        finished = time.perf_counter()
        # Work may start more work a moment later, as the output does when it draws.
        while time.perf_counter() < finished + 0.12:
            QApplication.processEvents()
            time.sleep(0.001)
            if self._is_busy():
                finished = time.perf_counter()
                if finished - start > patience:
                    cancelling = self._cancel()
        self.lines[name] = (finished - start, self._longest, cancelling)
        stopped = "" if cancelling is None else f", cancelled in {cancelling:.2f} s"
        print(
            f"  {name:28}{finished - start:7.2f} s, stall {1000 * self._longest:4.0f} ms{stopped}", flush=True
        )

    def _cancel(self):
        """Until the workers have stopped using the processor."""
        start = time.perf_counter()
        self.tasks.cancel_all()
        while True:
            idle_from, used = time.perf_counter(), time.process_time() - time.thread_time()
            while time.perf_counter() < idle_from + 0.04:
                QApplication.processEvents()
                time.sleep(0.002)
            if time.process_time() - time.thread_time() - used < 0.004:
                return idle_from - start


def _file_chooser(bench, command, path):
    """Opens it, which is the desktop's work and is not timed, and returns its OK."""
    bench.commands[command].trigger()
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


def _analysis_steps(bench, step):
    session = bench.session
    for analysis in catalogue().values():
        if analysis.name in ("summary", "confint", "heading", "note") or analysis.refusal(session.model):
            continue
        session.select(np.arange(3))
        before = session.document
        step(
            analysis.name,
            lambda name=analysis.name: QTimer.singleShot(30, open_form(bench, name).submit),
            PATIENCE,
        )
        for dialog in bench.window.findChildren(QDialog):
            dialog.reject()
        if session.document is not before and analysis.name not in ("diagnostics", "correlations", "compare"):
            session.undo()
    for dock in ("check-up", "profiler"):
        step(f"{dock} pane", bench.commands[dock].trigger, PATIENCE)
    bench.docks.reveal("output")


def _file_steps(bench, step, folder):
    for suffix in ("docx", "pdf", "html", "txt", "R"):
        step(
            f"export .{suffix}", lambda s=suffix: export_to(bench, folder / f"report.{s}", Style(True, True))
        )
    for suffix in ("csv", "xlsx", "sav", "dta"):
        step(f"export .{suffix}", _file_chooser(bench, "export-data", folder / f"data.{suffix}"), PATIENCE)
    step("save", _file_chooser(bench, "save-as", folder / "study.regdesk"))
    step("reopen", lambda: bench.open_path(folder / "study.regdesk"))


def _command_line(path, formula, folder):
    project = folder / "line.regdesk"
    commands = {
        "describe": ["describe", path],
        "fit": ["fit", path, formula],
        "fit, five analyses, save": [
            "fit",
            path,
            formula,
            "--show",
            "summary,vif,anova,influence,predict",
            "--save",
            project,
        ],
        "export .docx": ["export", project, folder / "line.docx"],
    }
    for name, words in commands.items():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "regdesk", *words], check=True, capture_output=True)
        print(f"  {f'regdesk {name}':34}{time.perf_counter() - start:5.2f} s", flush=True)


def measure(name):
    make_file, formula = INPUTS[name]
    path = make_file()
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        with workbench() as bench:
            QTest.qWait(500)
            watch = Stopwatch(bench)
            watch.step("open", lambda: bench.open_path(path))

            def build():
                builder = ModelBuilder(bench)
                builder.open()
                builder.formula.setText(formula)
                QTimer.singleShot(30, lambda: (builder.formula.textEdited.emit(formula), builder.submit()))

            watch.step("build a model", build)
            _grid_steps(bench, watch.step)
            _analysis_steps(bench, watch.step)
            _file_steps(bench, watch.step, Path(folder))
        faulthandler.cancel_dump_traceback_later()
        _command_line(path, formula, Path(folder))
    stalls = {step: line[1] for step, line in watch.lines.items()}
    cancels = [line[2] for line in watch.lines.values() if line[2] is not None]
    worst = max(stalls, key=stalls.get)
    print(
        f"  longest stall {1000 * stalls[worst]:.0f} ms ({worst}); slowest Cancel "
        f"{max(cancels, default=0):.2f} s"
    )


if __name__ == "__main__":
    chosen = [name for name in INPUTS if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    if len(chosen) == 1:
        measure(chosen[0])
    else:
        # A process for each, so that none inherits another's caches.
        for name in chosen:
            subprocess.run([sys.executable, "-m", "tests.benchmarks.wide", name], check=True)
