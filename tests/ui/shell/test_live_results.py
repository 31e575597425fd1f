import threading
import time
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest

from regdesk.analyses.analysis import Analysis
from regdesk.data.convention import Convention
from regdesk.formula.spec import ModelSpec
from regdesk.models import cache
from regdesk.project.document import Document
from regdesk.project.edits.cells import with_cells_entered
from regdesk.support.progress import checkpoint
from regdesk.ui.shell.following import ModelFollower
from tests.helpers.models import table_of
from tests.helpers.output import show
from tests.helpers.window import LEFT


@pytest.fixture
def document():
    y, a, b = np.random.default_rng(1).normal(size=(3, 20))
    return Document(table_of(y=y, a=a, b=b))


def enter(user, name, text):
    place = user.session.table.names.index(name)
    user.session.edit(
        "Type", lambda old: with_cells_entered(old, np.array([0]), place, [[text]], Convention())
    )
    user.qtbot.waitUntil(lambda: not user.session.is_editing)


def test_the_builder_the_output_and_the_plots_share_one_fit(user, document, monkeypatch):
    made, fit = [], cache.fit_model
    monkeypatch.setattr(cache, "fit_model", lambda table, spec: made.append(spec.formula) or fit(table, spec))
    show(user, document)
    user.build("y ~ a + b")
    assert "Coefficients:" in user.output
    assert made.count("y ~ a + b") == 1


def test_an_edit_leaves_the_results_of_other_models_in_place(user, document):
    both = document.with_new_model(ModelSpec("y ~ a"), ["confint"]).with_new_model(
        ModelSpec("y ~ b", "M2"), ["confint"]
    )
    show(user, both)
    results = user.session.results
    before = [results.latest(1), results.latest(2)]
    enter(user, "b", "9")
    assert results.is_current(1)
    user.wait()
    assert [results.latest(1) is before[0], results.latest(2) is before[1]] == [True, False]


@pytest.mark.parametrize(("edited", "runs"), [("b", 1), ("a", 2)])
def test_work_under_way_outlasts_an_edit_unless_it_goes_on_to_read_it(
    user, document, monkeypatch, edited, runs
):
    started, go, run = [], threading.Event(), Analysis.run
    monkeypatch.setattr(Analysis, "run", lambda *given: (started.append(1), go.wait(30), run(*given))[2])
    user.session.open(document.with_new_model(ModelSpec("y ~ a"), ["confint"]))
    user.qtbot.waitUntil(lambda: bool(started))
    enter(user, edited, "9")
    go.set()
    user.wait()
    table = user.session.table
    (intervals,) = user.session.results.latest(1).result.tables.values()
    slope = np.polyfit(table["a"].data, table["y"].data, 1)[0]
    assert (intervals.fields[-2].values[1] + intervals.fields[-1].values[1]) / 2 == pytest.approx(slope)
    assert len(started) == runs


def test_the_plots_and_the_profiler_ignore_an_edit_of_another_variable(user, document):
    show(user, document.with_new_model(ModelSpec("y ~ a"), ["confint"]))
    user.bench.commands["profiler"].trigger()
    user.wait()
    tasks, started = user.session.tasks, set()
    tasks.changed.connect(lambda: started.update(key for key in tasks.running if type(key) is ModelFollower))
    tasks.start = partial(without_patience, tasks.start)
    enter(user, "b", "9")
    user.wait()
    assert not started
    enter(user, "a", "9")
    user.wait()
    assert started


def without_patience(start, *given, patience=0, **more):
    start(*given, **more)


def test_after_an_edit_the_results_in_view_come_first(user, document, monkeypatch):
    for number in range(12):
        document = document.with_new_model(ModelSpec("y ~ a", f"M{number + 1}"), ["summary"])
    page = show(user, document)
    page.scroll_to(10**6)
    in_view, order, run = {section.block_id for section in page.in_view()}, [], Analysis.run
    monkeypatch.setattr(Analysis, "run", lambda *given: (order.append(given[2]["model"]), run(*given))[1])
    enter(user, "a", "9")
    user.wait()
    assert order[0] in in_view
    assert (1 not in in_view, sorted(order)) == (True, list(range(1, 13)))


def test_cancel_stops_a_fit_whoever_waits_for_it(user, document, monkeypatch):
    running = []

    def endless(table, spec):
        running.append(spec)
        try:
            while True:
                checkpoint()
                time.sleep(0.005)
        finally:
            running.pop()

    monkeypatch.setattr(cache, "fit_model", endless)
    user.session.open(document.with_new_model(ModelSpec("y ~ a"), ["confint"]))
    cancel = user.window.statusBar().cancel
    user.qtbot.waitUntil(lambda: bool(running) and cancel.isVisible())
    QTest.mouseClick(cancel, LEFT)
    user.qtbot.waitUntil(lambda: not running)
    assert "cancelled" in user.output


def test_the_window_gets_a_turn_between_tasks_that_end_together(user):
    tasks, order = user.session.tasks, []

    def done(number):
        order.append(number)
        QTimer.singleShot(0, lambda: order.append("turn"))

    for number in range(4):
        tasks.start(number, "", partial(int, number), done)
    time.sleep(0.1)
    user.qtbot.waitUntil(lambda: len(order) == 8)
    assert order[1::2] == ["turn"] * 4
