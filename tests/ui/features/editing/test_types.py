"""Durations and ordinal variables in the window."""

from PySide6.QtWidgets import QLineEdit

from regdesk.data.column import Kind
from regdesk.data.readers import read_text
from regdesk.ui.widgets.variables import VariableList
from tests.data.test_guesses import FILES
from tests.ui.features.editing.test_editing import click_cell, shown, start_with, strike
from tests.ui.features.importing.test_open_data import settle

TEXT = "lap,q,y\n12:30,Often,5\n13:05,Never,1\n9:59,Rarely,2\n14:00,Sometimes,4\n"


def settings_of(user, name):
    user.click_item(user.window.findChild(VariableList).list, name, double=True)
    return user.dialog()


def test_an_ordinal_variable_is_rescored_and_used_as_numbers(user):
    start_with(user, read_text(TEXT).table)
    form = settings_of(user, "q")
    form.levels.setCurrentCell(3, 3)
    user.keys(form.levels, "F2")
    user.type(cell := form.levels.findChild(QLineEdit), "10")
    user.keys(cell, "Tab")
    user.keys(form.use, "Down")
    user.press("OK")
    assert shown(user, 1) == ["Often (10)", "Never (1)", "Rarely (2)", "Sometimes (3)"]
    user.build("y ~ q")
    assert "used as numbers" in user.output


def test_text_becomes_a_duration_after_a_question(user):
    start_with(user, read_text(TEXT).table)
    form = settings_of(user, "lap")
    user.keys(form.kind, "End")
    user.wait()
    user.press("12 min 30 s")
    assert form.unit.currentText() == "Minutes"
    user.keys(form.unit, "Up")
    user.wait()
    user.press("OK")
    click_cell(user, 1, 0)
    strike(user, "1:05\n")
    assert shown(user, 0)[:2] == ["0:12:30", "0:01:05"]
    assert user.session.table["lap"].data[:2].tolist() == [750, 65]


def test_a_new_variable_follows_what_is_typed(user):
    start_with(user)
    click_cell(user, 0, 2)
    strike(user, "Agree\t0:30:00\nDisagree\t26:00:00\nNeutral\t1:00:00\n")
    answers, times = user.session.table.columns[2:]
    assert (answers.kind, answers.levels) == (Kind.ORDINAL, ("Disagree", "Neutral", "Agree"))
    assert (times.kind, times.seconds.tolist()) == (Kind.DURATION, [1800, 93600, 3600])


def test_the_preview_sets_the_unit(user):
    user.open(FILES / "elapsed.xlsx")
    user.press("See how it was read…")
    unit = user.dialog().choices.fields["duration_unit"]
    assert unit.isVisible()
    user.keys(unit, "Down", "Down")
    settle(user)
    user.press("OK")
    assert user.session.table["Time"].data[1] == 150


def test_one_click_makes_na_a_level(user):
    user.open(FILES / "region-na.csv")
    user.press("Make NA a level")
    assert user.session.table["x"].levels == ("Asia", "Europe", "NA")
