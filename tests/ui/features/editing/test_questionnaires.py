"""Many variables at once, scales, reopened forms and a spreadsheet's keys."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDockWidget

from regdesk.data.column import Kind
from regdesk.data.likely_codes import likely_codes
from regdesk.data.ordinal import scores_of
from regdesk.project.edits.variables import with_missing_answers, with_variable_renamed
from regdesk.ui.features.editing.scale_form import ScaleForm
from regdesk.ui.widgets.variables import VariableList
from tests.helpers.models import table_of
from tests.helpers.window import CTRL, PLAIN
from tests.ui.features.editing.test_editing import SHIFT, click_cell, click_heading, shown, start_with, strike


def select(user, *names):
    variables = user.window.findChild(VariableList).list
    for place, name in enumerate(names):
        user.click_item(variables, name, CTRL if place else PLAIN)


def tick(user, table, line, place):
    table.setCurrentCell(line, place)
    user.keys(table, "Space")
    user.wait()


def test_several_variables_get_one_order_and_one_scoring_in_one_step(user):
    start_with(user, table_of(a=["ant", "bee", "cat", "x"], b=["cat", "ant", "ant", "x"], y=[1, 2, 3, 4]))
    before = user.session.table
    select(user, "a", "b")
    user.choose("Data", "Settings of 2 variables")
    form = user.dialog()
    user.keys(form.kind, "Down")
    user.wait()
    user.click_item(form.levels, "bee")
    user.press("Move up")
    tick(user, form.levels, 3, 4)
    user.press("OK")
    a, b, _ = user.session.table.columns
    assert (a.kind, a.levels, scores_of(a)) == (Kind.ORDINAL, ("bee", "ant", "cat", "x"), [1, 2, 3, 4])
    assert (b.kind, b.levels, scores_of(b), b.missing_levels) == (
        Kind.ORDINAL,
        a.levels[1:],
        [2, 3, 4],
        ("x",),
    )
    user.choose("Edit", "Undo")
    assert user.session.table is before


def test_missing_codes_and_reversing_apply_to_all_that_are_selected(user):
    start_with(user, table_of(a=[1, 2, 9], b=[9, 5, 3], y=[9, 9, 1]))
    select(user, "a", "b")
    user.choose("Data", "Settings of 2 variables")
    user.type(user.dialog().missing_codes, "9")
    user.press("OK")
    assert [column.missing_count for column in user.session.table.columns] == [1, 1, 0]
    user.choose("Data", "Compute a variable")
    user.dialog().way.setCurrentText("Reverse-score")
    user.type(user.dialog().recipes[5].highest, "4")
    user.press("OK")
    assert "b has the value 5, outside 1 to 4" in user.dialog().error.text()
    user.type(user.dialog().recipes[5].highest, "5")
    user.press("OK")
    assert user.session.table.names[3:] == ["a_reversed", "b_reversed"]
    assert (shown(user, 3), shown(user, 4)) == (["5", "4", "NA"], ["NA", "1", "3"])
    user.choose("Edit", "Undo")
    assert user.session.table.names == ["a", "b", "y"]


def test_several_variables_are_ticked_and_recoded(user):
    start_with(user, table_of(a=["no", "yes"], b=["yes", "maybe"]))
    user.choose("Data", "Compute a variable")
    form = user.dialog()
    form.way.setCurrentText("Recode values")
    user.press("Several")
    user.press("All")
    values = next(each.values for each in form.recipes if each.isVisible())
    for line, new in enumerate(("0", "2", "1")):
        values.item(line, 1).setText(new)
    user.press("OK")
    assert (shown(user, 2), shown(user, 3)) == (["0", "2"], ["2", "1"])


def test_a_scale_is_built_reported_and_reopened(user):
    start_with(user, table_of(a=[1, 2, 4, 5, 3], b=[5, 3, 2, 1, np.nan], c=[2, 1, 5, 4, 4]))
    user.choose("Data", "Build a scale")
    form = user.dialog()
    user.press("All")
    assert "Running against the other items: b." in form.advice.text()
    user.press("Turn them round")
    # The variances are 10/3, 35/12 and 10/3, and that of their sum is 299/12.
    assert f"α = {1.5 * (1 - 115 / 299):.2f}".replace("0.", ".") in form.figures.text()
    user.press("OK")
    assert user.session.table["scale"].data[[0, 1, 4]] == pytest.approx([4 / 3, 2, np.nan], nan_ok=True)
    assert 'reversed = c("b")' in user.output
    user.choose("Data", "Change how it is computed")
    form = user.dialog(ScaleForm)
    assert (form.items.item(1, 1).checkState(), form.highest.text()) == (Qt.CheckState.Checked, "5")
    user.keys(form.fewest, "Down")
    user.keys(form.score, "Down")
    tick(user, form.items, 1, 1)
    user.press("OK")
    assert user.session.table["scale"].data.tolist() == [8, 6, 11, 10, 10.5]
    assert [block.options["reversed"] for block in user.session.document.blocks] == [[]]


@pytest.mark.parametrize(
    "way", ["Z-score", "Reverse-score", "Sum of several variables", "Put into bins", "Recode values"]
)
def test_a_computed_variable_reopens_its_form_and_ok_changes_nothing(user, way):
    start_with(user, table_of(x=[3, 1, 2, 7], y=[4, 5, 6, 10]))
    click_cell(user, 0, 1)
    user.choose("Data", "Compute a variable")
    user.dialog().way.setCurrentText(way)
    if way.startswith("Sum"):
        user.press("All")
    if way.startswith("Reverse"):
        user.type(user.dialog().recipes[5].lowest, "0")
    user.press("OK")
    expression = user.session.table.columns[2].expression
    user.choose("Data", "Change how it is computed")
    assert user.dialog().way.currentText() == way
    user.press("OK")
    assert user.session.table.columns[2].expression == expression


def test_fill_down_follows_the_sorted_view_and_keeps_every_digit(user):
    start_with(user, table_of(x=[3, 1, 2], y=[7, 0.1 + 0.2, 8], g=["c", "a", "b"]))
    click_heading(user, 0)
    click_cell(user, 0, 1)
    click_cell(user, 1, 2, SHIFT)
    user.keys(user.grid, "Ctrl+D")
    user.wait()
    table = user.session.table
    assert (table["y"].data.tolist(), table["g"].levels) == ([7, 0.1 + 0.2, 0.1 + 0.2], ("a", "c"))
    click_cell(user, 3, 2)
    user.choose("Edit", "Fill down")
    assert shown(user, 2) == ["a", "a", "c", "c"]


def test_ctrl_and_an_arrow_go_to_the_ends_of_runs_of_values(user):
    start_with(user, table_of(x=[1, 2, np.nan, np.nan, 5, 6, np.nan], y=[1] * 7, z=[1] * 7))
    click_cell(user, 0, 0)
    visited = []
    for key in ("Down", "Down", "Down", "Down", "Down", "Up", "Right", "Up"):
        user.keys(user.grid, f"Ctrl+{key}")
        visited.append(user.grid.cursor_cell)
    assert visited == [(1, 0), (4, 0), (5, 0), (6, 0), (6, 0), (5, 0), (5, 2), (0, 2)]
    QTest.keyClick(user.grid, Qt.Key.Key_Down, CTRL | SHIFT)
    assert user.grid.blocks() == [(range(7), range(2, 3))]


def test_a_leading_equals_sign_calculates_and_never_overwrites_a_variable(user):
    start_with(user)
    click_cell(user, 0, 0)
    strike(user, "=2.664*1\n")
    click_cell(user, 0, 2)
    strike(user, "=x*2\n")
    assert shown(user, 2) == ["5.328", "2.000", "4.000"]
    click_cell(user, 0, 1)
    strike(user, "=x\n")
    click_cell(user, 1, 0)
    strike(user, "=AVERAGE(x, var3)\n")
    assert (shown(user, 0), shown(user, 1)[0]) == (["2.664", "1.000", "2.000"], "=x")
    user.press("Compute a new variable…")
    user.press("OK")
    assert user.session.table["computed"].data[1:].tolist() == [1.5, 3]


CODED = {"a": [1, 2, 4, 5, 3, 99], "b": [5, 3, 2, 1, -9, 4], "c": [2, 1, 5, 4, 4, 2]}


def test_codes_among_the_answers_stop_a_scale_until_one_click_declares_them(user):
    start_with(user, table_of(**CODED))
    user.choose("Data", "Build a scale")
    form = user.dialog()
    user.press("All")
    assert "-9 and 99 look like codes" in form.figures.text() and not form.turn.isVisible()
    user.press("OK")
    assert "-9 and 99" in form.error.text() and "scale" not in user.session.table
    user.press("Count as missing")
    user.press("Turn them round")
    assert form.scored.text() == "gives a score to 4 of 6 rows"
    user.keys(form.fewest, "Down")
    assert form.scored.text() == "gives a score to 6 of 6 rows"
    user.press("OK")
    assert user.session.table["scale"].data[[0, 4, 5]] == pytest.approx([4 / 3, 3.5, 2])


@pytest.mark.parametrize(
    ("way", "answer", "last"),
    [
        ("Mean of several variables", "Count as missing", [2, 3.5, 3]),
        ("Sum of several variables", "Count as missing", [4, 7, 6]),
        ("Sum of several variables", "They are answers", [-5, -2, 105]),
    ],
)
def test_codes_stop_a_mean_or_a_sum_too(user, way, answer, last):
    start_with(user, table_of(a=[1, 2, 4, 3, 3, 99], b=[5, 3, 2, -9, -9, 4], c=[2, 1, 5, 1, 4, 2]))
    user.choose("Edit", "Select all")
    user.choose("Data", "Compute a variable")
    form = user.dialog()
    assert not form.question.isVisible()
    form.way.setCurrentText(way)
    user.press("Where some are missing, use the rest")
    assert "-9 and 99 look like codes" in form.outline.text()
    user.press("OK")
    assert "-9 and 99" in form.error.text() and len(user.session.table.names) == 3
    user.press(answer)
    assert not form.question.isVisible() and form.outline.text().startswith("First rows")
    user.press("OK")
    assert user.session.table.columns[3].data[3:].tolist() == last


def test_what_looks_like_a_code_can_be_kept_as_an_answer(user):
    start_with(user, table_of(a=[1, 2, 9, 3], b=[2, 1, 3, 4]))
    user.choose("Data", "Build a scale")
    user.press("All")
    user.press("They are answers")
    user.press("OK")
    assert user.session.table["scale"].data.tolist() == [1.5, 1.5, 6, 3.5]


@pytest.mark.parametrize(("typed", "first"), [("", [5, 4, 5]), ("6", [6, 5, 6])])
def test_only_ends_that_the_user_did_not_type_follow_a_code_declared_later(user, typed, first):
    start_with(user, table_of(a=[1, 2, 5, 6], b=[2, 3, 4, 3]))
    select(user, "a", "b")
    user.choose("Data", "Compute a variable")
    user.dialog().way.setCurrentText("Reverse-score")
    if typed:
        user.type(user.dialog().recipes[5].highest, typed)
    user.press("OK")
    user.choose("Data", "Build a scale")
    form = user.dialog()
    user.press("None")
    for name in "ab":
        user.click_item(form.variables.list, name)
    tick(user, form.items, 0, 1)
    if typed:
        user.type(form.highest, typed)
    user.press("OK")
    user.session.edit("Rename", lambda document: with_variable_renamed(document, "a", "z"))
    user.session.edit("Declare", lambda document: with_missing_answers(document, ["z"], [6.0]))
    user.wait()
    table = user.session.table
    assert [table["a_reversed"].data[0], table["b_reversed"].data[0], 2 * table["scale"].data[0] - 2] == first


@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        ([*range(1, 8), 9], [9]),
        ([*range(1, 6), 8, 9, -1], [-1, 8, 9]),
        ([*range(1, 8), 55, 98, 99], [98, 99]),
        ([*range(0, 96, 3), 99, 999], [999]),
        (range(1, 10), []),
        (range(-3, 4), []),
        ([-1.5, -1, 0.2, 0.9, 2], []),
    ],
)
def test_a_code_is_spelt_like_one_and_stands_apart(answers, codes):
    assert likely_codes(table_of(x=list(answers)).columns) == codes


@pytest.mark.parametrize("floating", [False, True])
def test_table_one_starts_from_the_selected_variables(user, floating):
    for dock in user.window.findChildren(QDockWidget):
        if dock.windowTitle() == "Variables":
            dock.setFloating(floating)
    start_with(user, table_of(**CODED))
    select(user, "a", "c")
    user.choose("Analyse", "Explore the data", "Descriptives by group")
    assert user.dialog().value_of("variables") == ["a", "c"]
