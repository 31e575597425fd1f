"""The benchmarks that need a window. Run them on a display, such as Xvfb's."""

import gc
import itertools
import os
import sys
import tempfile
import time
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEventLoop, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from regdesk.formula.spec import ModelSpec
from regdesk.models.diagnostics import DIAGNOSTICS, normal_scores
from regdesk.project.document import Document
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.loading import ProgramWindow, load_libraries
from regdesk.ui.shell.threads import prepare_for_workers
from regdesk.ui.widgets.theme import start_theme
from tests.benchmarks.inputs import formula_of
from tests.benchmarks.timing import REPEATS, Run, print_line, process, report, timed
from tests.helpers.models import table_of

# In both, the clock stops on the first turn of the event loop after the window has been painted.
_WHEN_PAINTED = """import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
def painted(window, event): QTimer.singleShot(0, lambda: os._exit(0))
"""
_EMPTY_WINDOW = (
    _WHEN_PAINTED
    + """class Empty(QMainWindow): paintEvent = painted
application = QApplication([]); window = Empty(); window.resize(1366, 740)
window.show(); application.exec()"""
)
_REGDESK = (
    """import gc
from regdesk.ui.system_libraries import load_qt
gc.disable(); load_qt()  # As `main` does before it loads the start screen.
"""
    + _WHEN_PAINTED
    + """from regdesk.ui.shell.start_screen import StartScreen
StartScreen.paintEvent = painted
from regdesk.cli.main import main
main([])"""
)


@contextmanager
def private_home():
    """So that the benchmark neither reads nor changes the user's own settings."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), home))
        yield


@contextmanager
def workbench():
    with private_home():
        application = QApplication.instance() or QApplication([])
        start_theme()
        prepare_for_workers(application)
        load_libraries()
        gc.freeze()
        window = ProgramWindow()
        window.resize(1366, 740)
        window.show()
        yield window.workbench
        window.workbench.before_leaving = lambda proceed: proceed()
        window.close()


def settle(bench):
    """Until the work has ended and the window is painted."""
    QApplication.processEvents()
    while any(task.title or task.owner for task in bench.session.tasks.running.values()):
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def builder_step(path, columns):
    with workbench() as bench:
        bench.open_path(path)
        settle(bench)
        builder = ModelBuilder(bench, ModelSpec(formula_of(columns)))
        builder.open()
        QTest.qWait(1500)
        names = itertools.chain.from_iterable((name, name) for name in list(columns)[1:])

        def add_or_drop():
            name, predictors = next(names), builder.terms.predictors
            if found := predictors.findItems(name, Qt.MatchFlag.MatchExactly):
                predictors.setCurrentItem(found[0])
                QTest.keyClick(predictors, Qt.Key.Key_Delete)
            else:
                builder.terms.variables.chosen.emit([name])
            settle(bench)
            assert builder.ok.isEnabled()

        run = timed(add_or_drop, 15)
        builder.reject()
        return run


def _stock_scatter(x, y):
    """The time to build and show one, and to redraw it."""
    plot = pg.PlotWidget()
    plot.resize(550, 330)
    plot.show()
    QTest.qWait(200)

    def build():
        plot.clear()
        plot.addItem(pg.ScatterPlotItem(x, y, size=3, pen=None))
        plot.viewport().repaint()

    def frame():
        plot.getViewBox().translateBy(x=0.01)
        plot.viewport().repaint()

    runs = timed(build, 3), timed(frame)
    plot.close()
    return runs


def compare_plots(columns):
    with workbench() as bench:
        session = bench.session
        session.open(Document(table_of(**columns)).with_new_model(ModelSpec("y ~ x1"), results=()))
        bench.docks.tile_plots()
        QTest.qWait(2000)
        views = [bench.docks[f"plot-{key}"].widget() for key in DIAGNOSTICS]
        times = []
        for repeat in range(REPEATS):
            # Only the fit is ready: leverage, smooths and normal scores are all timed.
            spec = ModelSpec(formula_of(columns), f"fresh{repeat}")
            model = session.context.fit(spec)
            normal_scores.cache_clear()
            start = time.perf_counter()
            session.edit("Edit", lambda document, spec=spec: document.with_model(spec))
            settle(bench)
            times.append(time.perf_counter() - start)
            assert all(spec.name in view.plot.title and not view.canvas.area.stale_message for view in views)
        bench.docks.tab_plots()
        QTest.qWait(300)
        frames = _frames(views[0].canvas)
    build, frame = _stock_scatter(model.fitted, model.fit.residuals)
    report(
        "All five diagnostic plots, 1,000,000 rows",
        Run(float(np.median(times))),
        {"one stock scatter": build},
        2,
    )
    for name, run in frames.items():
        report(f"{name} there, one frame", run, {"stock scatter": frame}, 6)


def _frames(canvas):
    surface, steps = canvas.viewport(), itertools.count()

    def move():
        QTest.mouseMove(surface, QPoint(260 + next(steps) % 20 * 4, 170))
        QApplication.processEvents()

    def dragging(button):
        canvas.reset_zoom()
        QTest.mousePress(surface, button, pos=QPoint(200, 90))
        run = timed(move, 15)
        QTest.mouseRelease(surface, button, pos=QPoint(260, 170))
        return run

    def zoom():
        canvas.zoom(1.02)
        QApplication.processEvents()

    buttons = Qt.MouseButton
    return {
        "Pan": dragging(buttons.RightButton),
        "Zoom": timed(zoom, 15),
        "Hover": timed(move, 15),
        "Brush": dragging(buttons.LeftButton),
    }


def compare_launch():
    with private_home():
        ours, empty = (
            Run(process(sys.executable, "-c", code, repeats=9).seconds) for code in (_REGDESK, _EMPTY_WINDOW)
        )
    ratio = ours.seconds / empty.seconds
    print_line(
        "Launch to a start screen that responds",
        ours,
        {"an empty PySide6 window": empty},
        f"{ratio:.1f}× its time",
        "at most 1.8×",
        ratio <= 1.8,
    )
