import numpy as np
import pytest
import xlsxwriter
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tests.helpers.reshaping import cells

WIDE = "mouse,diet,Day 1,Day 7\nAnn,a,10,13\nBo,b,20,24\nCy,a,30,35\n"
MENU = ("Data", "Reshape or combine")


def pick(user, path):
    user.type(field := user.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(path))
    user.keys(field, "Return")
    user.wait()


def tick(user, ticks, *names):
    for name in names:
        user.click_item(ticks.list, name)
    user.wait()


@pytest.fixture
def week1(user, tmp_path):
    (path := tmp_path / "week1.csv").write_text(WIDE)
    user.open(path)
    return path


def stack(user):
    user.choose(*MENU, "Stack")
    user.press("OK")


def test_stacking_is_previewed_and_is_one_step(user, week1):
    before = user.session.document
    user.choose(*MENU, "Stack")
    user.type((form := user.dialog()).values_to, "weight")
    user.wait()
    assert cells(form.rows.table)["Day"] == ["1", "7"] * 3 and user.session.document is before
    user.press("OK")
    assert user.session.table["weight"].values.tolist() == [10, 13, 20, 24, 30, 35]
    user.choose("Edit", "Undo")
    assert user.session.document is before


def test_unstacking_summarising_and_taking_a_step_back(user, week1):
    stack(user)
    user.choose(*MENU, "Unstack")
    user.press("OK")
    assert cells(user.session.table)["Day_7"] == ["13", "24", "35"]
    user.choose(*MENU, "Summarise")
    form = user.dialog()
    assert not form.ok.isEnabled()
    tick(user, form.keys, "diet")
    tick(user, form.variables, "Day_7")
    user.press("Maximum")
    user.press("OK")
    assert cells(user.session.table) == {
        "diet": ["a", "b"],
        "n": ["2", "1"],
        "Day_7_mean": ["24", "24"],
        "Day_7_max": ["35", "24"],
    }
    user.choose(*MENU, "Steps taken")
    assert "3. The rows of each diet" in user.dialog().steps.toPlainText()
    user.press("Take back the last step…")
    user.press("Take it back")
    assert user.session.table.row_count == 3


def test_rows_are_added_from_a_file(user, week1):
    (more := week1.with_name("week2.csv")).write_text("Day 1,mouse\n40,Di\n50,Ed\n")
    user.choose(*MENU, "Add rows")
    pick(user, more)
    assert "empty in its rows: diet and Day 7" in user.dialog().notes.toPlainText()
    user.press("OK")
    assert cells(user.session.table)["file"] == ["week1.csv"] * 3 + ["week2.csv"] * 2


def write_book(path, weights, ages):
    with xlsxwriter.Workbook(path) as book:
        for name, lines in (("weights", weights), ("ages", ages)):
            sheet = book.add_worksheet(name)
            for number, line in enumerate(lines):
                sheet.write_row(number, 0, line)


def test_a_joined_sheet_comes_from_the_next_workbook_too(user, tmp_path):
    weights, ages = [["id", "y"], ["a", 1], ["b", 2]], [["id", "age"], ["b", 5], ["b", 6], ["z", 7]]
    write_book(first := tmp_path / "one.xlsx", weights, ages)
    write_book(
        second := tmp_path / "two.xlsx",
        [["id", "y"], ["c", 3], ["d", 4]],
        [["id", "age"], ["d", 8], ["c", 9]],
    )
    user.open(first)
    user.dialog().choices.choose("sheet", "weights")
    user.qtbot.waitUntil(user.dialog().ok.isEnabled)
    user.press("OK")
    user.choose(*MENU, "Add variables")
    pick(user, first)
    assert user.dialog().choices.options.sheet == "ages"
    user.qtbot.waitUntil(user.dialog().ok.isEnabled)
    user.press("OK")
    form = user.dialog()
    assert "several rows for b" in form.error.text() and not form.ok.isEnabled()
    user.keys(form.repeats, "Down")
    user.wait()
    assert "1 row: a" in form.notes.toPlainText() and "other file: z" in form.notes.toPlainText()
    user.press("OK")
    user.choose("File", "Use another")
    pick(user, second)
    user.press("Use it anyway")
    assert cells(user.session.table) == {"id": ["c", "d"], "y": ["3", "4"], "age": ["9", "8"]}


def test_another_file_reruns_the_steps_and_the_model(user, week1):
    stack(user)
    user.build("value ~ Day")
    (path := week1.with_name("week2.csv")).write_text(
        "mouse,diet,Day 1,Day 7\nDi,a,1,12\nEd,b,2,15\nFay,c,3,15\n"
    )
    user.choose("File", "Use another")
    pick(user, path)
    assert "diet gains the level c" in user.dialog().text()
    user.press("Use it anyway")
    assert user.window.windowTitle().startswith("week2.csv")
    np.testing.assert_allclose(user.session.context.model(1).coefficients, [0, 2], atol=1e-12)


def test_a_changed_file_is_mentioned_and_a_moved_one_is_browsed_for(user, week1):
    stack(user)
    user.choose("File", "Save")
    pick(user, project := week1.with_name("work.regdesk"))
    user.open(project)
    assert not (banner := user.window.banner).isVisible()
    week1.write_text(WIDE.replace("35", "36"))
    user.open(project)
    assert "Changed since it was read: “week1.csv”" in banner.message.text()
    moved = week1.rename(week1.with_name("moved.csv"))
    user.open(project)
    user.press("Browse…")
    pick(user, moved)
    assert user.session.table["value"].values[-1] == 35
    user.press("Reload")
    assert user.session.table["value"].values[-1] == 36
    moved.rename(week1)
    user.choose("File", "Reload")
    user.press("Browse…")
    pick(user, week1)
    assert "same data as before" in banner.message.text()
