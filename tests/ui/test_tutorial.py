"""The manual's tutorial, step by step. Its figures are R's for the swiss data."""

import re

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from regdesk.results.plots import Link
from regdesk.support.bundled import DOCS
from regdesk.ui.shell.steps import take_step
from regdesk.ui.widgets.manual import Manual, anchor, sections
from tests.helpers.paths import ROOT


def follow_the_tutorial(user, take=lambda name, widget: None):
    """`take` is called where the manual has a picture."""

    def build(*names):
        user.press("New model")
        for name in names:
            user.click_item(user.dialog().terms.variables.list, name, double=True)
        take("builder", user.dialog())
        user.press("OK")

    def analyse(*titles):
        user.choose("Analyse", *titles)
        user.press("OK")

    take("start", user.window)
    user.press("swiss")
    analyse("Explore the data", "Correlations")
    assert "-0.664" in user.output
    take_step(user.bench, Link("scatter", {"x": "Education", "y": "Fertility"}))
    user.wait()
    block = user.session.document.blocks[-1]
    result = user.session.results.latest(block.id).result
    user.bench.detail_requested.emit(block.id, list(result.parts).index(result.figures[0]), 0)
    user.output_pane.reveal(user.session.document.blocks[0].id)
    take("correlations", user.window)
    build("Fertility", "Education")
    build("Fertility", "Agriculture", "Education", "Catholic", "Infant.Mortality")
    assert "Multiple R-squared:  0.6993" in user.output
    user.choose("Plots", "Residuals against leverage")
    user.session.select(user.session.context.model(2).cooks_distance.argsort()[-1:])
    take("window", user.window)
    analyse("Read the model", "What does controlling change?")
    assert re.search(r"Agriculture +0.194 +-0.155", user.output)
    user.press("Compare")
    user.press("OK")
    assert "F(3, 42) = 12.05" in user.output
    user.press("Check-up")
    take("check-up", user.window)
    user.choose("Data", "Selected rows", "Refit without the selected rows")
    assert "Porrentruy" in user.output


def test_the_tutorial(user):
    follow_the_tutorial(user)


def test_help_opens_at_the_forms_own_section_and_can_be_searched(user):
    user.press("swiss")
    user.choose("Analyse", "Explore the data", "Correlations")
    user.press("Help")
    manual = user.dialog(Manual)
    assert manual.page.cursorForPosition(QPoint(30, 24)).block().text() == "Correlations"
    QTest.keyClicks(manual.search, "johnson")
    user.keys(manual.search, "Return")
    assert manual.page.toPlainText().startswith("Which groups or slopes differ?")
    marks = manual.page.extraSelections()
    assert {mark.cursor.selectedText().lower() for mark in marks} == {"johnson"}
    user.type(manual.search, "")
    user.press("Back", manual)
    assert manual.page.cursorForPosition(QPoint(30, 24)).block().text() == "Correlations"
    assert (manual.topics.currentItem().text(), manual.back.isEnabled()) == ("What is in my data?", False)


def test_every_page_is_listed_and_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *DOCS.glob("*.md")]
    for page in pages:
        for name, part in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            anchors = [anchor(heading) for each, heading, _ in sections() if each == target]
            assert not part or part in anchors, f"{page.name} links to {name}#{part}"
    contents = (DOCS / "README.md").read_text(encoding="utf-8")
    assert [
        page.name for page in pages[1:] if page.name != "README.md" and f"({page.name})" not in contents
    ] == []
