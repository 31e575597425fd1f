import time

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from regdesk.analyses.analysis import Analysis
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.hierarchy import earlier_steps, with_steps
from regdesk.project.results import compute_block, context_for
from regdesk.project.running import stages_of
from regdesk.report.items import Style
from regdesk.report.r_text import result_text
from regdesk.support.progress import checkpoint
from regdesk.ui.features.builder import preview
from regdesk.ui.features.projects.results_page import results_page
from regdesk.ui.shell import live_results
from tests.helpers.models import table_of
from tests.helpers.output import place_of
from tests.helpers.window import LEFT

REPS = {"model": 1, "reps": 400, "seed": 3}


@pytest.fixture
def document():
    y, a, b = np.random.default_rng(1).normal(size=(3, 40))
    a[:5] = np.nan
    return Document(table_of(y=y, a=a, b=b))


@pytest.fixture(autouse=True)
def endless(monkeypatch):
    """400 resamples and 24 imputations take until they are stopped."""
    run = Analysis.run

    def slowly(analysis, context, values):
        while values.get("reps") == 400 or any(spec.imputations == 24 for spec in context.specs):
            checkpoint()
            time.sleep(0.005)
        return run(analysis, context, values)

    monkeypatch.setattr(Analysis, "run", slowly)
    monkeypatch.setattr(live_results, "SLOW_SECONDS", 0)


def watch(user, document, mark):
    user.session.open(document)
    sections = user.output_pane.page.sections
    user.qtbot.waitUntil(lambda: sections.of(1).status == f"Running estimate, from {mark}", timeout=30_000)
    return sections.of(1)


@pytest.mark.parametrize(
    ("analysis", "options", "imputations", "mark"),
    [
        ("bootstrap", {**REPS, "test": "a = b"}, 0, "100 of 400 resamples"),
        ("null-test", REPS, 0, "100 of 400 resamples"),
        ("residual-shape", REPS, 0, "100 of 400 resamples"),
        ("mediation", {**REPS, "x": "a", "mediators": ["b"]}, 0, "100 of 400 resamples"),
        ("summary", {"model": 1}, 24, "5 of 24 imputations"),
    ],
)
def test_stopping_keeps_what_is_shown_and_records_its_count(
    user, document, analysis, options, imputations, mark
):
    document = document.with_new_model(ModelSpec("y ~ a + b", imputations=imputations), [])
    section = watch(user, document.with_new_block(analysis, options), mark)
    shown, page = section.shown[0].computed.result, user.output_pane.page
    QTest.mouseClick(page.viewport(), LEFT, pos=place_of(page, "Stop here"))
    assert "Stop here" not in user.output
    kept = user.session.document
    assert (kept.models[0].imputations or kept.blocks[0].options["reps"]) == int(mark.split()[0])
    assert (section.status, user.session.results.latest(1).result is shown) == ("", True)
    assert result_text(compute_block(kept, kept.blocks[0], context_for(kept)).result) == result_text(shown)
    assert ("only a rough answer" in user.output) == (not imputations)


def test_on_many_rows_the_whole_result_follows_its_first_estimate(user, document, monkeypatch):
    monkeypatch.setattr(live_results, "_MANY_ROWS", 0)
    order, run = [], Analysis.run
    monkeypatch.setattr(Analysis, "run", lambda *given: (order.append(given[2]["reps"]), run(*given))[1])
    document = document.with_new_model(ModelSpec("y ~ a + b"), [])
    user.session.open(document.with_new_block("bootstrap", {**REPS, "reps": 80}))
    assert "from 80 resamples" in user.output
    assert order == [20, 80]


def test_a_running_estimate_is_neither_copied_nor_saved_and_goes_on_cancel(user, document):
    document = document.with_new_model(ModelSpec("y ~ a + b"), []).with_new_block("bootstrap", REPS)
    watch(user, document, "100 of 400 resamples")
    page = user.output_pane.page
    assert "100 resamples of" in page.toPlainText()
    page.selectAll()
    page.copy()
    assert "was not copied" in QApplication.clipboard().text()
    assert user.session.results.latest(1) is None
    assert "100 resamples" not in results_page(user.session, "Study", Style(False, True))()
    user.session.tasks.cancel_all()
    assert "100 resamples" not in user.output


def test_stopping_keeps_the_steps_of_a_hierarchy_together(document):
    document = with_steps(document, ModelSpec("y ~ a + b", imputations=100), ["y ~ a"], None)
    block = document.blocks[0]
    stopped, _ = stages_of(document, block, context_for(document))[-1].of(document, block)
    assert [spec.imputations for spec in stopped.models] == [20, 20]
    assert earlier_steps(stopped, stopped.models[1]) == [stopped.models[0]]


def test_the_builder_previews_long_imputation_from_a_few(user, document, monkeypatch):
    monkeypatch.setattr(preview, "_MOST_IMPUTED_ROWS", 0)
    shown = preview.Preview()
    user.qtbot.addWidget(shown)
    shown.show_trial(preview.try_model(context_for(document), ModelSpec("y ~ a + b", imputations=100)))
    assert "Running estimate, from 5 of 100 imputations" in shown.toPlainText()
    shown.selectAll()
    shown.copy()
    assert "not copied" in QApplication.clipboard().text()
