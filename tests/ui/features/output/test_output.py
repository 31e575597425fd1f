"""The output pane, by mouse and keyboard."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.report.r_text import result_text
from regdesk.ui.features.output.controls import BlockButtons
from regdesk.ui.shell import live_results
from tests.helpers.models import REFERENCE, case, table_of
from tests.helpers.output import click_text, pick, place_of, right_click, show
from tests.helpers.window import LEFT


@pytest.fixture
def page(user):
    return show(user, Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE)))


def order(user):
    """Of the blocks, which the page must show too."""
    user.wait()
    blocks = user.session.document.blocks
    assert [section.block_id for section in user.output_pane.page.sections] == [b.id for b in blocks]
    return [block.analysis for block in blocks]


def clipboard():
    return QApplication.clipboard().mimeData()


def test_blocks_are_chosen_moved_collapsed_and_removed_by_keyboard(user, page):
    first = user.output
    user.keys(page, "Ctrl+Down", "Ctrl+Down", "Alt+Up")
    assert order(user) == ["confint", "summary"]
    assert user.output.index("> confint(M1)") < user.output.index("> summary(M1)")
    user.keys(page, "Space")
    assert "confint(M1)" not in user.output and "▸ 95% confidence intervals" in user.output
    user.keys(page, "Del")
    assert order(user) == ["summary"]
    user.keys(page, "Return")
    assert user.dialog().windowTitle() == "Model summary"
    user.press("Cancel")
    for _ in range(3):
        user.choose("Edit", "Undo")
    assert user.output == first


def test_after_random_steps_the_page_is_what_a_fresh_one_would_be(user, page):
    random, session = np.random.default_rng(3), user.session

    def step(document):
        blocks, place = document.blocks, int(random.integers(len(document.blocks) + 1))
        kind = random.integers(6) if blocks else random.integers(2)
        if kind == 0:
            return document.with_new_block("heading", {"text": f"Part {random.integers(99)}"}, place)
        if kind == 1:
            return document.with_new_block(str(random.choice(["summary", "vif"])), {"model": 1}, place)
        block = blocks[random.integers(len(blocks))]
        if kind == 2:
            return document.without_block(block.id)
        if kind == 3:
            return document.with_block(replace(block, collapsed=not block.collapsed))
        return document.with_block_moved(block, place)

    for turn in range(60):
        session.undo() if turn % 7 == 6 else session.edit("Step", step)
        user.qtbot.wait(int(random.integers(1, 8)))
    shown, document = user.output, session.document
    assert len(document.blocks) > 3
    show(user, replace(document, blocks=()))
    assert user.output == ""
    show(user, document)
    assert user.output == shown


def test_the_buttons_act_on_the_block_under_the_pointer(user, page):
    QTest.mouseMove(page.viewport(), place_of(page, "Coefficients:"))
    user.press("Move this block down")
    assert order(user) == ["confint", "summary"]
    click_text(user, "Summary of M1")
    assert user.session.document.blocks[1].collapsed


def test_headings_and_notes_are_added_beside_the_chosen_block_and_edited(user, page):
    click_text(user, "confint(M1)")
    user.press("Add a heading")
    user.press("OK")
    assert "Type the heading" in user.dialog().error.text()
    user.type(user.dialog().field, "<b>Intervals</b>")
    user.press("OK")
    user.press("Add a note")
    user.type(user.dialog().field, "Wide ones")
    user.press("OK")
    assert order(user) == ["summary", "heading", "note", "confint"]
    user.keys(page, "Return")
    user.type(user.dialog().field, "Narrow ones")
    user.press("OK")
    assert "<b>Intervals</b>" in user.output and "Narrow ones" in user.output and "Wide" not in user.output


def test_a_selection_that_crosses_blocks_stays_as_it_was_made(user, page):
    selection = page.document().find("F-statistic")
    selection.setPosition(selection.selectionStart())
    selection.setPosition(page.document().find("97.5 %").position(), selection.MoveMode.KeepAnchor)
    page.setTextCursor(selection)
    user.keys(page, "Ctrl+C")
    assert clipboard().text().startswith("F-statistic") and clipboard().text().endswith("97.5 %")


def test_rs_text_is_copied_character_for_character(user, page):
    expected = result_text(user.session.results.latest(1).result, ())
    assert expected in user.output
    selection = page.document().find("> M1 <- ")
    selection.setPosition(selection.selectionStart())
    selection.setPosition(page.document().find("In words").position(), selection.MoveMode.KeepAnchor)
    page.setTextCursor(selection)
    user.keys(page, "Ctrl+C")
    assert clipboard().text().startswith(expected.rstrip()) and "➜" not in clipboard().text()
    click_text(user, "Coefficients:")
    user.choose("Edit", "Output", "Copy block")
    assert clipboard().text().startswith(expected)
    user.keys(page, "Ctrl+A", "Ctrl+C")
    user.wait()
    assert expected in clipboard().text() and "97.5 %" in clipboard().text()


def test_tables_numbers_and_sentences_are_copied(user, page):
    pick(user, right_click(user, "4.48219"), "Copy -4.48")
    assert float(clipboard().text()) == pytest.approx(-4.48219056081, abs=1e-6)
    pick(user, right_click(user, "Std. Error"), "Copy table for Word")
    assert (
        clipboard().text().startswith("Predictor\tb\tSE\t95% CI\tβ\tt\tp\nIntercept\t5.69")
        and "<table" in clipboard().html()
    )
    pick(user, right_click(user, "Std. Error"), "Copy table as LaTeX")
    assert "\\begin{tabular}{lrrrrrr}" in clipboard().text()
    pick(user, right_click(user, "Std. Error"), "Copy table as text")
    assert clipboard().text().split()[:3] == ["Estimate", "Std.", "Error"]
    assert "F(4, 13)" not in user.output
    click_text(user, "In words")
    click_text(user, "Copy")
    assert "F(4, 13) = 155.20, p < .001" in clipboard().text() and "<i>F</i>(4, 13)" in clipboard().html()


def test_links_and_the_menu_are_reached_by_keyboard(user, page):
    user.keys(page, "Ctrl+Down", "Tab", "Tab", "Return")
    assert "F(4, 13)" in user.output
    user.keys(page, "Ctrl+Down")
    QApplication.sendEvent(page, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
    pick(user, pick(user, page.findChild(QMenu), "Table: 95%"), "Copy table for Word")
    assert clipboard().text().startswith("Term\t95% CI lower")


def test_the_switches_show_apa_tables_and_hide_the_words(user, page):
    click_text(user, "In words")
    user.press("APA tables")
    assert (
        "Regression of yield" in user.output and "Pr(>|t|)" not in user.output and "F(4, 13)" in user.output
    )
    user.choose("View", "Results in words")
    assert "The model explained" not in user.output and "In words" not in user.output
    click_text(user, "Copy table")
    assert clipboard().text().startswith("Predictor\tb\tSE")
    user.press("R's text")
    height = page.document().size().height()
    user.choose("View", "Larger text")
    assert "Pr(>|t|)" in user.output and page.document().size().height() > height


def test_find_counts_its_matches(user, page):
    bar = user.output_pane.find_bar
    user.press("Find in the output")
    user.type(bar.box, "grouplow")
    assert (bar.count.text(), page.textCursor().selectedText()) == ("1 of 2", "groupLow")
    user.keys(bar.box, "Return")
    assert bar.count.text() == "2 of 2"
    user.type(bar.box, "zebra")
    assert bar.count.text() == "Not found"
    user.keys(bar.box, "Esc")
    assert not bar.isVisible()


def test_long_r_code_is_folded_and_terms_are_explained(user, page):
    assert "p-value" in page.explanation(place_of(page, "Pr(>|t|)"))
    assert not page.explanation(place_of(page, "groupLow"))
    show(user, user.session.document.with_new_block("predict", {"model": 1, "at": {"dose": [*range(200)]}}))
    assert "198, 199" not in user.output
    click_text(user, "show R code")
    assert "198, 199" in user.output


def test_a_stale_result_is_veiled_in_place_and_cannot_be_copied(user, page, monkeypatch):
    go, compute = threading.Event(), live_results.compute_block
    monkeypatch.setattr(live_results, "compute_block", lambda *given: go.wait(30) and compute(*given))
    click_text(user, "Coefficients:")
    before = page.document().size(), page.scrolled, page.viewport().grab().toImage()
    QApplication.clipboard().setText("untouched")
    user.session.edit("Edit", lambda document: document.with_model(ModelSpec("yield ~ dose")))
    user.qtbot.waitUntil(lambda: all(section.status for section in page.sections))
    assert (page.document().size(), page.scrolled) == before[:2]
    assert page.viewport().grab().toImage() != before[2]
    user.keys(page, "Ctrl+C")
    assert clipboard().text() == "untouched" and "out of date" in user.window.banner.message.text()
    go.set()
    assert "groupLow" not in user.output and not any(section.status for section in page.sections)


def test_a_very_long_table_shows_its_start_and_offers_the_rest(user):
    random = np.random.default_rng(1)
    table = table_of(**{f"v{n}": random.normal(size=5) for n in range(400)})
    show(user, Document(table).with_new_block("describe", {"variables": table.names, "plots": False}))
    assert "\nv29 " in user.output and "\nv399 " not in user.output
    click_text(user, "See all 400 rows")
    assert user.dialog().view.model().headerData(399, Qt.Orientation.Vertical) == "v399"


def test_pictures_are_drawn_only_in_view_and_freed(user):
    document = Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE), ["diagnostics"])
    page = show(user, document)
    assert 1 <= len(page.pictures) < 5
    with user.qtbot.waitSignal(user.bench.detail_requested) as asked:
        QTest.mouseClick(page.viewport(), LEFT, pos=QPoint(200, 200))
    assert asked.args == [1, 1, 0]
    user.press("Remove this block")
    assert (len(page.pictures), user.output) == (0, "")


def test_a_blocks_buttons_never_lie_over_its_table(user):
    random = np.random.default_rng(1)
    table = table_of(**{f"a_measure_with_a_long_name_{n}": random.normal(size=60) for n in range(28)})
    page = show(user, Document(table).with_new_model(ModelSpec(f"{table.names[0]} ~ ."), ["tidy", "vcov"]))
    user.press("APA tables")
    user.output_pane.choose(user.session.document.blocks[0].id)
    buttons = page.findChild(BlockButtons)
    page.scroll_to(0)
    assert buttons.isVisible()
    page.scroll_to(200)
    assert page.scrolled.y() == 200 and not buttons.isVisible()
