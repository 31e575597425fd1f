from functools import partial

import numpy as np
import pytest
import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QMessageBox, QRadioButton

from regdesk.data.column import Kind
from regdesk.data.readers import read_table
from regdesk.project.edits.rows import with_rows_excluded
from regdesk.ui.features.importing.preview import ImportPreview
from tests.helpers.paths import CASES, READING_FAULTS


def settle(user):
    preview = user.dialog(ImportPreview)
    user.qtbot.waitUntil(lambda: preview.summary.text() != "Reading…")
    return preview


def test_an_ordinary_file_opens_with_no_question_and_lists_what_was_skipped(user):
    user.open(CASES / "title-and-footer.csv")
    assert (user.dialog(), user.session.table.row_count) == (None, 18)
    assert "lines 1 to 2" in user.window.banner.message.text()
    user.press("See how it was read…")
    assert "line 25" in user.dialog(ImportPreview).notices.toPlainText()


@pytest.mark.parametrize(("answer", "value"), [("2.664 (decimal comma)", 2.664), ("2664 (thousands)", 2664)])
def test_an_unclear_decimal_mark_is_asked_about(user, answer, value):
    user.open(CASES / "ambiguous-commas.csv")
    preview = user.dialog(ImportPreview)
    buttons = {button.text(): button for button in preview.findChildren(QRadioButton)}
    assert next(iter(buttons.values())).isChecked()
    assert preview.ok.isEnabled()
    QTest.keyClick(buttons[f"It is {answer}"], Qt.Key.Key_Space)
    settle(user)
    user.press("OK")
    assert user.session.table["y"].values[0] == value
    assert user.session.document.source.options.decimal is not None


def test_several_doubts_are_shown_together_with_the_likelier_answers(user, tmp_path):
    (tmp_path / "t.csv").write_text("d;t\n01/12/2024;23:00:00\n02/03/2024;00:30:00\n02/04/2024;01:00:00\n")
    user.open(tmp_path / "t.csv")
    buttons = user.dialog(ImportPreview).findChildren(QRadioButton)
    assert [button.isChecked() for button in buttons] == [True, False, True, False]
    QTest.keyClick(buttons[3], Qt.Key.Key_Space)
    settle(user)
    user.press("OK")
    user.choose("File", "Reload the data file")
    table = user.session.table
    assert (user.dialog(), table["d"].text(0), table["t"].text(1)) == (None, "2024-12-01", "0:30:00")


def test_cells_pasted_into_a_new_sheet_are_read_as_a_file_is(user):
    user.window.activateWindow()
    user.press("Type in data")
    QApplication.clipboard().setText("g\tx\nA\t12\nA\t25\nB\t31\nB\t47\nTotal\t115\n")
    user.keys(user.window.focusWidget(), "Ctrl+V")
    user.wait()
    assert user.session.table.included().tolist() == [True] * 4 + [False]


def test_choosing_sheet_range_missing_marks_and_type(user, tmp_path, qtmodeltester):
    with xlsxwriter.Workbook(tmp_path / "two.xlsx") as book:
        for name in ("first", "second"):
            book.add_worksheet(name).write_column("B2", [name, 1, -99, 2, 3])
    user.open(tmp_path / "two.xlsx")
    preview = user.dialog(ImportPreview)
    QTest.keyClick(preview.choices.fields["sheet"], Qt.Key.Key_Down)
    user.type(preview.choices.fields["range"], "B2:B5")
    user.type(preview.choices.fields["missing"], "-99")
    settle(user)
    QTest.keyClick(preview.kind, Qt.Key.Key_Down)
    settle(user)
    for view in (preview.table, preview.file_table):
        qtmodeltester.check(view.model())
    user.press("OK")
    column = user.session.table["second"]
    assert (column.kind, column.levels, len(column)) == (Kind.CATEGORICAL, ("1", "2"), 3)


def test_a_failed_read_keeps_the_work_and_offers_the_preview(user, tmp_path):
    user.open(CASES / "clean.csv")
    (tmp_path / "cut.csv").write_text("a,b,c\n1,2,3\n4,5,7\n7,8")
    user.open(tmp_path / "cut.csv")
    assert "cut off" in user.dialog(QMessageBox).text()
    assert user.session.table.name == "clean"
    user.press("Choose how to read it…")
    user.type(user.dialog(ImportPreview).choices.fields["range"], "1:3")
    settle(user)
    user.press("OK")
    assert user.session.table["c"].values.tolist() == [3, 7]


def test_the_preview_from_the_file_menu(user):
    user.choose("File", "Open with a preview")
    chooser = user.dialog(QFileDialog)
    assert "*.sas7bdat" in chooser.nameFilters()[0]
    name = chooser.findChild(QLineEdit, "fileNameEdit")
    name.setText(str(CASES / "clean.csv"))
    QTest.keyClick(name, Qt.Key.Key_Return)
    user.wait()
    user.type(user.dialog(ImportPreview).choices.fields["header"], "0")
    assert settle(user).summary.text() == "19 rows and 4 columns"


def test_pasting_from_a_spreadsheet(user):
    QApplication.clipboard().setText("")
    user.choose("File", "Open pasted cells")
    assert "copy them" in user.dialog(QMessageBox).text()
    user.press("OK")
    QApplication.clipboard().setText("dose\tyield\r\n0,5\t12%\r\n1,25\t15%\r\n")
    user.window.activateWindow()
    user.wait()
    user.keys(user.window, "Ctrl+V")
    user.wait()
    assert user.session.table["dose"].values.tolist() == [0.5, 1.25]
    assert user.session.document.source is None


def test_each_reading_is_shown_and_the_answer_can_be_changed_later(user):
    user.open(READING_FAULTS / "two-tables.csv")
    preview = user.dialog(ImportPreview)
    first, second, _ = preview.findChildren(QRadioButton)
    assert (first.isChecked(), preview.table.model().table.names) == (True, ["id", "a", "b"])
    QTest.keyClick(second, Qt.Key.Key_Space)
    assert settle(user).table.model().table.names == ["id", "c", "d"]
    assert second.isVisible()
    user.press("OK")
    user.choose("File", "Reload the data file")
    assert (user.dialog(), user.session.table["c"].label) == (None, "kg")
    user.choose("File", "Import settings…")
    QTest.keyClick(user.dialog(ImportPreview).choices.fields["table"], Qt.Key.Key_Down)
    assert settle(user).table.model().table.names == ["id", "a", "b"]


def test_the_likelier_answer_is_taken_and_one_click_undoes_it(user):
    user.open(READING_FAULTS / "sum-row.csv")
    assert user.dialog(ImportPreview).height() == 600
    user.press("OK")
    assert user.session.table.excluded_count == 1
    user.press("Put back")
    assert user.session.table.excluded is None


def test_a_total_is_marked_and_put_back_with_a_click(user):
    user.open(READING_FAULTS / "subtotals.csv")
    grid = user.grid
    assert [grid.rows.headerData(row, Qt.Orientation.Vertical) for row in (2, 3)] == ["3", "Total  4"]
    user.build("y ~ x")
    assert "3 rows of totals" in " ".join(user.output.split())
    cell = grid.visualRect(grid.rows.index(3, 0)).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    user.wait()
    user.press("Put back")
    assert (user.session.table.excluded_count, grid.rows.headerData(3, Qt.Orientation.Vertical)) == (2, "4")
    user.choose("Data", "Import notes…")
    assert "Excluded rows 4, 8 and 9" in user.dialog().notes.toPlainText()


def test_one_of_many_tables_is_picked_from_a_list(user, tmp_path):
    (tmp_path / "runs.csv").write_text("".join(f"x,y{run}\n1,5\n2,3\n4,4\n\n" for run in range(9)))
    user.open(tmp_path / "runs.csv")
    (box,) = user.dialog(ImportPreview).questions.findChildren(QComboBox)
    for _ in range(8):
        QTest.keyClick(box, Qt.Key.Key_Down)
    assert settle(user).table.model().table.names == ["x", "y8"]


def test_row_labels_cover_no_cell_after_an_edit_and_old_news_goes(user):
    user.open(READING_FAULTS / "subtotals.csv")
    assert user.window.banner.isVisible()
    user.session.edit("Put rows back", partial(with_rows_excluded, ids=np.array([3]), excluded=False))
    user.wait()
    assert user.grid.viewport().x() > user.grid.verticalHeader().geometry().right()
    assert not user.window.banner.isVisible()


@pytest.mark.parametrize(
    ("separator", "mark", "first"),
    [(";", ",", "day"), (";", ".", "day"), ("\t", ",", "day"), (",", ".", "month")],
)
def test_the_likelier_order_of_dates_follows_the_file_s_country(user, tmp_path, separator, mark, first):
    # They are in order only with the month first.
    rows = [("visit", "weight"), *((f"0{at}/0{9 - at}/2024", f"6{at}{mark}5") for at in range(1, 6))]
    (path := tmp_path / "visits.csv").write_text("\n".join(map(separator.join, rows)))
    user.open(path)
    (chosen,) = (each for each in user.dialog().findChildren(QRadioButton) if each.isChecked())
    assert f"({first} first)" in chosen.text()


def test_only_the_command_line_is_told_of_flags(user, tmp_path):
    (path := tmp_path / "areas.csv").write_text("area,size\nnorth,1\nNA,2\nsouth,3\nnorth,4\n")
    user.open(path)
    assert user.window.banner.message.text().endswith("make it a level.")
    assert read_table(path).for_console()[0].endswith("make it a level. See --not-missing NA.")


def test_marks_joined_by_a_comma_are_said_to_be_one(user, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "two.xlsx") as book:
        for name in ("first", "second"):
            book.add_worksheet(name).write_column("A1", [name, 1, 98, 99, 3])
    user.open(tmp_path / "two.xlsx")
    choices = user.dialog(ImportPreview).choices
    assert not choices.doubt.isVisible()
    user.type(choices.fields["missing"], "98,99")
    settle(user)
    assert choices.doubt.isVisible() and choices.doubt.text().endswith("For several, type 98; 99")
    user.type(choices.fields["missing"], "98; 99")
    settle(user)
    assert not choices.doubt.isVisible()
