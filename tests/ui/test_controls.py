"""Every kind of control, worked by mouse events that go through the window to where a person would click."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QTabBar,
    QToolButton,
    QTreeWidget,
)

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document, Filter
from regdesk.project.edits.rows import with_filters
from regdesk.ui.features.builder.install import ModelList
from regdesk.ui.features.learn.slider_field import SliderField
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.widgets.tick_list import TickList
from tests.helpers import mouse
from tests.helpers.clicker import menu_entries
from tests.helpers.models import REFERENCE, case
from tests.helpers.output import place_of, show


@pytest.fixture
def fitted(user):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ dose"), ["summary"])
    show(user, document.with_new_model(ModelSpec(REFERENCE, "M2"), ()))
    user.session.choose_model(2)
    user.wait()


def visible(holder, kind):
    return [each for each in holder.findChildren(kind) if each.isVisible() and each.isEnabled()]


def press(user, text, within=None):
    buttons = visible(within or user.dialog() or user.window, QAbstractButton)
    mouse.click(next(b for b in buttons if text in (b.text().replace("&", ""), b.accessibleName())))
    user.wait()


def test_start_screen_toolbar_and_menus(user):
    press(user, "swiss")
    assert user.session.table.name == "swiss"
    press(user, "New model")
    assert user.dialog().windowTitle() == "New model"
    press(user, "Cancel")
    assert user.dialog() is None
    mouse.click_entry(mouse.click_entry(user.window.menuBar(), "Plots"), "Scatter plot")
    user.wait()
    press(user, "OK")
    assert [block.analysis for block in user.session.document.blocks] == ["scatter"]


def test_a_tick_list_by_its_boxes_its_text_and_the_keyboard(user, fitted):
    user.choose("Plots", "Scatter-plot matrix")
    (ticks,) = visible(user.dialog(), TickList)
    press(user, "None")
    mouse.click_tick(ticks.list, 0)
    assert ticks.ticked() == ["yield"]
    mouse.click_item(ticks.list, 1)
    mouse.click_tick(ticks.list, 2)
    mouse.click_tick(ticks.list, 0)
    assert ticks.ticked() == ["dose", "mass"]
    mouse.click_item(ticks.list, 2, double=True)
    assert ticks.ticked() == ["dose"]
    QTest.keyClick(ticks.list, Qt.Key.Key_Space)
    mouse.click_item(ticks.list, 0)
    press(user, "OK")
    assert user.session.document.blocks[-1].options["variables"] == ["yield", "dose", "mass"]


def test_every_box_list_and_arrow_of_every_form_answers(user, fitted):
    user.grid.go_to(0, 3)
    entries = [entry for menu in user.window.menus.values() for entry in menu_entries(menu)]
    worked = set()
    for entry in (entry for entry in entries if entry.text().endswith("…")):
        entry.trigger()
        user.qtbot.wait(5)
        while form := user.dialog():
            for kind, work in () if isinstance(form, QFileDialog) else _WORKERS.items():
                for control in visible(form, kind):
                    # An earlier choice may have hidden it, or scrolled it away.
                    if not control.visibleRegion().isEmpty() and control.isEnabled():
                        assert work(control), f"{form.windowTitle()}: {control.accessibleName()}"
                        worked.add(kind)
                        user.qtbot.wait(1)
            form.reject()
    assert worked == set(_WORKERS)


def _ticks_answer(ticks):
    before = ticks.ticked()
    mouse.click_tick(ticks.list, 0)
    return ticks.ticked() != before or not ticks.list.count()


def _check_box_answers(box):
    before = box.isChecked()
    mouse.click_check_box(box)
    return box.isChecked() != before


def _spin_box_answers(box):
    before = box.value()
    mouse.click_arrow(box, up=before < box.maximum())
    return box.value() != before


def _combo_box_answers(box):
    wanted = (box.currentIndex() + 1) % max(box.count(), 1)
    if box.count():
        mouse.choose(box, wanted)
    return box.currentIndex() == wanted or not box.count()


_WORKERS = {
    TickList: _ticks_answer,
    QCheckBox: _check_box_answers,
    QAbstractSpinBox: _spin_box_answers,
    QComboBox: _combo_box_answers,
}


def test_the_builder(user, fitted):
    press(user, "New model")
    builder = user.dialog()
    press(user, "Next step")
    assert builder.error.text() == "First add a predictor to this step."
    for row in (0, 1, 2):
        mouse.click_item(builder.terms.variables.list, row, double=True)
    mouse.click_item(builder.terms.predictors, 1, double=True)
    mouse.click_item(builder.terms.variables.list, 3)
    press(user, "Use the selected variable as predictors")
    mouse.click_check_box(builder.options.intercept)
    mouse.click_arrow(builder.options.level)
    mouse.choose(builder.options.errors, 1)
    mouse.click(builder.name)
    QTest.keyClick(builder.windowHandle(), "x")
    press(user, "OK")
    spec = user.session.model
    assert (spec.formula, spec.level, spec.se, spec.name) == ("yield ~ 0 + dose + group", 0.96, "HC3", "M3x")


def test_a_categorical_first_choice_is_the_outcome_and_is_explained(user, fitted):
    press(user, "New model")
    builder = user.dialog()
    for row in (3, 1):
        mouse.click_item(builder.terms.variables.list, row, double=True)
    user.wait()
    assert builder.formula.text() == "group ~ dose"
    assert builder.preview.toPlainText().startswith("Multinomial logistic")
    assert builder.ok.isEnabled()


@pytest.mark.parametrize(("typed", "meant"), [("dose + dose^2", "dose + I(dose^2)"), ("dose/2", "I(dose/2)")])
def test_the_builder_offers_what_was_meant(user, fitted, typed, meant):
    press(user, "New model")
    builder = user.dialog()
    user.type(builder.formula, f"yield ~ {typed}")
    user.wait()
    press(user, f"Change to yield ~ {meant}")
    assert not builder.advice.isVisible()
    press(user, "OK")
    assert user.session.model.formula == f"yield ~ {meant}"


def test_links_and_buttons_of_the_output(user):
    page = show(user, Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ 1/dose"), ["summary"]))
    mouse.click(page.viewport(), place_of(page, "Change to yield"))
    user.wait()
    assert user.session.document.models[0].formula == "yield ~ I(1/dose)"
    press(user, "APA tables")
    assert "Residual standard error" not in user.output
    (words,) = visible(user.output_pane, QCheckBox)
    mouse.click_check_box(words)
    assert not user.output_pane.report_style.words
    mouse.click(page.viewport(), place_of(page, "Intercept"))
    user.wait()
    press(user, "Remove this block")
    assert not user.session.document.blocks


def test_ticks_in_the_list_of_filters_and_the_table_of_levels(user):
    show(user, with_filters(Document(case("clean.csv")), [Filter("dose > 1")]))
    user.choose("Data", "Filter rows")
    mouse.click_tick(user.dialog().filters, 0)
    press(user, "OK")
    assert user.session.document.filters == (replace(Filter("dose > 1"), active=False),)
    user.grid.go_to(0, 3)
    user.choose("Data", "Settings of")
    press(user, "Move up")
    assert "First click the level" in user.dialog().error.text()
    mouse.click_tick(levels := user.dialog().levels, 0, levels.columnCount() - 1)
    press(user, "OK")
    assert user.session.table["group"].missing_levels == ("High",)


def test_the_menu_inside_a_field(user, fitted):
    press(user, "Predict")
    field = next(
        each for each in visible(user.dialog(), QLineEdit) if each.accessibleName().endswith("group")
    )
    mouse.click(*visible(field, QToolButton))
    mouse.click_entry(*visible(field, QMenu), "Low")
    assert field.text() == "Low"


def test_the_grid_and_the_list_of_models(user, fitted):
    grid, models = user.grid, user.window.findChild(ModelList)
    mouse.click_item(grid, 2, 1, double=True)
    user.type(*visible(grid.viewport(), QLineEdit), "77")
    QTest.keyClick(*visible(grid.viewport(), QLineEdit), Qt.Key.Key_Return)
    user.wait()
    assert user.session.table["dose"].data[2] == 77
    header = grid.verticalHeader()
    mouse.click(header.viewport(), QPoint(8, header.sectionViewportPosition(4) + 8))
    user.wait()
    assert user.session.selected_rows.tolist() == [4]
    mouse.click_item(models, 0)
    assert user.session.model.name == "M1"


def test_tabs_and_a_plot(user, fitted):
    bar = next(
        bar for bar in visible(user.window, QTabBar) if "Residuals" in map(bar.tabText, range(bar.count()))
    )
    place = [*map(bar.tabText, range(bar.count()))].index("Residuals")
    for wanted in (place + 1, place):
        mouse.click(bar, bar.tabRect(wanted).center())
        user.wait()
        assert bar.currentIndex() == wanted
    plot = next(each for each in visible(user.window, PlotView) if not each.visibleRegion().isEmpty())
    mouse.drag(
        plot, QPoint(plot.width() // 2, plot.height() // 4), plot.rect().bottomRight() - QPoint(30, 60)
    )
    user.wait()
    assert 0 < len(user.session.selected_rows) < user.session.table.row_count


def test_the_check_up(user, fitted):
    user.choose("Analyse", "Check the model", "Model check-up")
    (verdicts,) = visible(user.window, QTreeWidget)
    wanted = (verdicts.currentIndex().row() + 1) % verdicts.topLevelItemCount()
    mouse.click_item(verdicts, wanted, 1)
    assert verdicts.currentIndex().row() == wanted


def test_a_slider(user, fitted):
    user.choose("Learn", "")
    slider_field = visible(user.dialog(), SliderField)[0]
    before = slider_field.value
    mouse.click(
        slider_field.slider,
        QPoint(slider_field.slider.width() - 3 if before < slider_field.field.maximum() else 3, 8),
    )
    assert slider_field.value != before


def test_the_banner(user, fitted):
    done = []
    user.window.banner.inform("News", {"Act on it": lambda: done.append(True)})
    user.wait()
    press(user, "Act on it")
    assert done
    assert not user.window.banner.isVisible()
