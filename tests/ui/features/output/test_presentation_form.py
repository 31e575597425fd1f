"""Hiding, retitling and rounding in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.ui.features.editing.variable_form import VariableForm
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.presentation_form import PresentationForm
from tests.helpers.models import REFERENCE, case
from tests.helpers.output import click_text, pick, right_click, show


@pytest.fixture
def page(user):
    return show(user, Document(case("clean.csv")).with_new_model(ModelSpec(REFERENCE)))


def line(form, key, column=None):
    return next(each for each in form.lines if (each.key, each.column) == (key, column))


def toggle(user, form, key, column=None):
    form.tree.setCurrentItem(line(form, key, column).item)
    user.keys(form.tree, "Space")


def test_a_table_is_retitled_rounded_and_trimmed_and_that_can_be_undone(user, page):
    pick(user, right_click(user, "Std. Error"), "Change title")
    form = user.dialog(PresentationForm)
    table = line(form, "table:regression")
    assert form.tree.currentItem() is table.item
    user.type(table.title, "What raises yield")
    user.keys(table.digits, "Down", "Down")
    toggle(user, form, "table:regression", "statistic")
    user.press("OK", form)
    assert "What raises yield" in user.output and "[1.6, 1.9]" in user.output and "23.3" not in user.output
    click_text(user, "Copy table")
    assert QApplication.clipboard().text().startswith("Predictor\tb\tSE\t95% CI\tβ\tp\nIntercept\t5.7\t1.0\t")
    user.choose("Edit", "Undo")
    assert "Regression of yield" in user.output and "23.34" in user.output


def test_a_hidden_table_leaves_a_way_back(user, page):
    pick(user, right_click(user, "97.5 %"), "Hide")
    assert "97.5 %" not in user.output and "confint(" not in user.output
    click_text(user, "1 hidden part")
    form = user.dialog(PresentationForm)
    assert line(form, "table:intervals").item.checkState(0) == Qt.CheckState.Unchecked
    toggle(user, form, "table:intervals")
    user.press("OK", form)
    assert "97.5 %" in user.output and "hidden part" not in user.output


def test_a_variables_label_and_unit_reach_the_tables(user, page):
    user.press("APA tables")
    grid = user.bench.pane(DataGrid)
    grid.setCurrentIndex(grid.model().index(0, user.session.table.names.index("dose")))
    user.keys(grid, "F4")
    form = user.dialog(VariableForm)
    user.type(form.label, "Fertiliser")
    user.type(form.given_unit, "kg/ha")
    user.press("OK", form)
    assert "Fertiliser (kg/ha)" in user.output and user.session.table["dose"].unit == "kg/ha"
