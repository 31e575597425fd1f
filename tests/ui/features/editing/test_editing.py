from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QRadioButton

from regdesk.data.column import Column, Kind
from regdesk.data.readers.stored import with_value_labels
from regdesk.data.table import Table
from regdesk.project.document import Document
from regdesk.ui.features.grid.model import GridModel
from regdesk.ui.widgets.variables import VariableList
from tests.helpers.models import REFERENCE, REFERENCE_FIT, table_of
from tests.helpers.paths import CASES
from tests.helpers.window import CTRL, LEFT, PLAIN

SHIFT = Qt.KeyboardModifier.ShiftModifier
KEYS = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}


def strike(user, text):
    """Each key goes to whatever has the focus by then."""
    for letter in text:
        QTest.keyClick(user.window.focusWidget(), KEYS.get(letter, letter))
    user.wait()


def click_cell(user, line, place, modifiers=PLAIN):
    grid = user.grid
    grid.scrollTo(index := grid.rows.index(line, place))
    grid.setFocus()
    QTest.mouseClick(grid.viewport(), LEFT, modifiers, grid.visualRect(index).center())


def heading_at(user, place):
    header = user.grid.horizontalHeader()
    return QPoint(header.sectionViewportPosition(place) + 20, 8)


def click_heading(user, place):
    QTest.mouseClick(user.grid.horizontalHeader().viewport(), LEFT, pos=heading_at(user, place))
    user.wait()


def shown(user, place):
    model = user.grid.rows
    return [model.index(line, place).data() for line in range(user.session.table.row_count)]


def numbering(user):
    model = user.grid.rows
    return [
        int(model.headerData(line, Qt.Orientation.Vertical)) for line in range(user.session.table.row_count)
    ]


def start_with(user, table=None):
    user.session.open(Document(table or table_of(x=[3, 1, 2], g=["c", "a", "a"])))
    user.window.activateWindow()
    user.wait()


def paste(user, text):
    QGuiApplication.clipboard().setText(text)
    user.choose("Edit", "Paste")


def coefficients(user):
    return user.session.context.model(1).fit.coefficients


@pytest.fixture(autouse=True)
def empty_clipboard(qapp):
    yield
    QGuiApplication.clipboard().clear()


def test_a_sheet_is_typed_in_with_no_mouse(user):
    user.window.activateWindow()
    user.press("Type in data")
    names, *lines = (CASES / "clean.csv").read_text().replace(",", "\t").splitlines()
    # Some end a row with Enter, some with Tab, and some with both.
    strike(user, names + "\n" + "".join(line + ("\n", "\t", "\t\n")[i % 3] for i, line in enumerate(lines)))
    table = user.session.table
    assert (table.names, table.row_count) == (names.split("\t"), 18)
    assert table["group"].kind is Kind.CATEGORICAL
    user.build(REFERENCE)
    np.testing.assert_allclose(coefficients(user), REFERENCE_FIT)
    assert "missing" not in user.output


def test_typing_far_below_the_data_leaves_no_blank_rows(user):
    start_with(user)
    click_cell(user, 9, 0)
    strike(user, "8\n")
    assert shown(user, 0) == ["3", "1", "2", "8"]
    click_cell(user, 3, 0)
    user.keys(user.grid, "Del")
    user.wait()
    user.wait()
    assert user.session.table.row_count == 3


def test_editing_while_sorted_keeps_the_order_and_hits_the_right_rows(user, qtmodeltester):
    start_with(user)
    qtmodeltester.check(user.grid.rows)
    click_heading(user, 0)
    click_cell(user, 0, 1)
    strike(user, "z\n")
    assert (numbering(user), user.session.table["g"].text(1)) == ([2, 3, 1], "z")
    click_cell(user, 2, 0)
    paste(user, "9\tp\t1\n0\tq\t2\n")
    assert (numbering(user), shown(user, 0), shown(user, 2)) == (
        [2, 3, 1, 4],
        list("1290"),
        ["NA", "NA", "1", "2"],
    )
    click_cell(user, 1, 0)
    user.choose("Data", "Selected rows", "Delete these rows")
    assert shown(user, 0) == ["0", "1", "9"]
    for _ in range(3):
        user.choose("Edit", "Undo")
    assert (numbering(user), shown(user, 1), user.session.table.names) == ([2, 3, 1], list("aac"), ["x", "g"])


def test_a_double_click_changes_part_of_a_cell_and_escape_abandons_it(user):
    start_with(user)
    grid = user.grid
    for key in ("Esc", "Return"):
        click_cell(user, 0, 0)
        for _ in range(2):
            QTest.mouseDClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.currentIndex()).center())
        user.keys(user.window.focusWidget(), "Left", "Home", "4", key)
        user.wait()
    assert shown(user, 0) == ["43", "1", "2"]


def test_cut_copy_and_paste(user):
    start_with(user, table_of(x=[0.1 + 0.2, 1, 2], g=["µ", "=1+1", "a"]))
    click_cell(user, 0, 0)
    click_cell(user, 1, 1, SHIFT)
    user.choose("Edit", "Cut")
    assert QGuiApplication.clipboard().text() == '0.30000000000000004\tµ\n1\t" =1+1"\n'
    click_cell(user, 3, 0)
    user.choose("Edit", "Paste")
    assert (shown(user, 1), user.session.table["x"].values[3]) == (["NA", "NA", "a", "µ", "=1+1"], 0.1 + 0.2)
    click_cell(user, 0, 0)
    click_cell(user, 2, 0, SHIFT)
    paste(user, "7")
    assert user.session.table["x"].values[:3].tolist() == [7, 7, 7]


def test_pasting_into_an_empty_sheet_takes_the_names_and_asks_about_commas(user):
    user.press("Type in data")
    QGuiApplication.clipboard().setText("mass\tgroup\n2,664\ta\n1,500\tb\n")
    user.keys(user.grid.name_field, "Ctrl+V")
    user.wait()
    thousands, decimal = user.dialog().findChildren(QRadioButton)
    assert (thousands.text(), thousands.isChecked()) == ("It is 2664 (thousands)", True)
    QTest.keyClick(decimal, Qt.Key.Key_Space)
    user.qtbot.waitUntil(user.dialog().ok.isEnabled)
    user.press("OK")
    assert (user.session.table.names, shown(user, 0)) == (["mass", "group"], ["2.664", "1.500"])


def test_results_follow_an_edit_a_rename_and_their_undoing(user):
    user.open(CASES / "text-among-numbers.csv")
    user.build(REFERENCE)
    before, place = user.output, user.session.table.names.index("mass")
    click_cell(user, 4, place)
    strike(user, "1500\n")
    assert "missing in row 10:" in user.output
    user.choose("Data", "Rename mass")
    strike(user, "dose\n")
    assert "already a variable" in user.window.banner.message.text()
    strike(user, "body mass\n")
    assert "`body mass`" in user.output
    user.choose("Data", "Delete body mass")
    assert "Model M1 cannot be fitted" in user.dialog().text()
    user.press("Delete")
    for _ in range(3):
        user.choose("Edit", "Undo")
    assert user.output == before


def test_inserting_rows_and_variables(user):
    start_with(user)
    click_cell(user, 1, 1)
    user.choose("Data", "Selected rows", "Insert rows")
    user.choose("Data", "Insert a variable")
    strike(user, "new\n5\n")
    assert (user.session.table.names, shown(user, 0)) == (["x", "new", "g"], ["3", "NA", "1", "2"])
    assert shown(user, 1).count("5") == 1


def test_the_variable_editor_orders_merges_and_marks_missing(user):
    start_with(user, table_of(x=[3, 1, 2, 9], y=[1, -99, 3, 4]))
    variables = user.window.findChild(VariableList).list
    user.click_item(variables, "x", double=True)
    form = user.dialog()
    user.keys(form.kind, "Down")
    user.wait()
    user.click_item(form.levels, "3")
    user.press("Move up")
    user.click_item(form.levels, "1")
    user.click_item(form.levels, "2", CTRL)
    user.press("Merge")
    form.levels.setCurrentCell(3, 4)
    user.keys(form.levels, "Space")
    user.press("OK")
    column = user.session.table["x"]
    assert (column.levels, column.data.tolist()) == (("1", "3", "9"), [1, 0, 0, -1])
    user.grid.horizontalHeader().customContextMenuRequested.emit(heading_at(user, 1))
    menu = next(each for each in user.grid.findChildren(QMenu) if each.isVisible())
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    user.type(user.dialog().missing_codes, "oops")
    user.press("OK")
    assert "not a number" in user.dialog().error.text()
    user.type(user.dialog().missing_codes, "-99")
    user.press("OK")
    assert user.session.table["y"].missing_count == 1


def test_a_computed_variable_stays_up_to_date_and_reports_what_is_undefined(user):
    start_with(user, table_of(x=[100, 10, 1]))
    user.choose("Data", "Transform", "Logarithm")
    click_cell(user, 1, 0)
    strike(user, "0\n")
    assert shown(user, 1) == ["2", "NA", "0"]
    assert user.window.banner.message.text() == "log10_x has 1 value undefined, left as missing: row 2."
    click_cell(user, 0, 1)
    strike(user, "5\n")
    user.press("Change how it is computed…")
    user.type(user.dialog().expression, "log10_x + 1")
    user.press("OK")
    assert "computed from itself" in user.dialog().error.text()
    user.type(user.dialog().expression, "x + 1")
    user.press("OK")
    assert shown(user, 1) == ["101", "1", "2"]


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ("Z-score", ["1", "-1", "0"]),
        ("Reverse-score", ["4", "6", "5"]),
        ("Sum of several variables", ["7", "6", "8"]),
        ("Put into bins", ["over 2.33333", "up to 1.66667", "over 1.66667 to 2.33333"]),
        ("Recode values", ["3", "1", "2"]),
    ],
)
def test_ready_made_computations(user, way, expected):
    start_with(user, table_of(x=[3, 1, 2], y=[4, 5, 6]))
    user.choose("Edit", "Select all")
    user.choose("Data", "Compute a variable")
    user.dialog().way.setCurrentText(way)
    user.press("OK")
    assert shown(user, 2) == expected


@pytest.mark.parametrize(
    ("way", "expected"),
    [("Reverse-score", ["5", "1", "2", ""]), ("Mean of several variables", ["1.5", "4", "4", ""])],
)
def test_labelled_answers_are_scored_by_their_codes(user, way, expected):
    labels = {1.0: "Never", 2.0: "Seldom", 4.0: "Often", 5.0: "Always", 9.0: "Refused"}
    item = replace(Column.numeric("q", [1, 5, 4, 9]), missing_codes=(9,))
    start_with(user, Table.of([with_value_labels(item, labels), Column.numeric("y", [2, 3, 4, 5])]))
    user.choose("Edit", "Select all")
    user.choose("Data", "Compute a variable")
    user.dialog().way.setCurrentText(way)
    user.dialog().variable.setCurrentText("q")
    user.press("OK")
    assert [user.session.table.columns[2].text(row) for row in range(4)] == expected


def test_filters_and_exclusions_grey_rows_and_can_be_put_back(user):
    user.open(CASES / "clean.csv")
    user.build("yield ~ dose")
    user.choose("Data", "Filter rows")
    form = user.dialog()
    form.variable.setCurrentText("group")
    form.test.setCurrentText("is none of")
    user.click_item(form.levels.list, "Low")
    user.wait()
    assert form.outline.text() == "This keeps 12 of 18 rows."
    user.press("OK")
    row = int(np.flatnonzero(user.session.table.included())[0])
    user.session.select(np.array([row]))
    user.choose("Data", "Selected rows", "Exclude these rows")
    assert "7 of 18 rows" in user.output
    assert user.grid.rows.index(row, 0).data(Qt.ItemDataRole.FontRole).strikeOut()
    user.press("Put back")
    assert user.session.table.excluded_count == 6
    user.choose("Data", "Put all rows back")
    assert "of 18 rows" not in user.output


def test_find_and_replace(user):
    start_with(user)
    user.choose("Edit", "Replace")
    form = user.dialog()
    user.type(form.wanted, "a")
    user.type(form.replacement, "b")
    user.press("Find next")
    assert (user.grid.cursor_cell, form.outline.text()) == ((1, 1), "Found in 2 cells.")
    user.press("Replace")
    assert (shown(user, 1), user.grid.cursor_cell) == (["c", "b", "a"], (2, 1))
    user.press("Replace all")
    assert shown(user, 1) == ["c", "b", "b"]


def test_saving_values_and_exporting(user, tmp_path):
    user.open(CASES / "gaps-above-outlier.csv")
    user.build(REFERENCE)
    user.choose("Data", "Save values")
    user.press("OK")
    export_to(user, tmp_path / "out")
    lines = [line.split(",") for line in (tmp_path / "out.csv").read_text().splitlines()]
    assert lines[0][-2:] == ["M1_fitted", "M1_residual"]
    assert (float(lines[2][-2]), lines[2][-1]) == (pytest.approx(9.357618926), "")


def export_to(user, path):
    user.choose("File", "Export data")
    user.type(field := user.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(path))
    user.keys(field, "Return")
    user.wait()


def test_a_cell_still_being_typed_is_exported(user, tmp_path):
    user.window.activateWindow()
    user.press("Type in data")
    strike(user, "y\n1\n25")
    export_to(user, tmp_path / "out")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["y", "1", "25"]


def test_reloading_keeps_models_and_asks_before_losing_edits(user, tmp_path):
    lines = (CASES / "clean.csv").read_text().splitlines()
    (path := tmp_path / "d.csv").write_text("\n".join(lines[:12]))
    user.open(path)
    user.build(REFERENCE)
    click_cell(user, 0, 0)
    strike(user, "99\n")
    path.write_text("\n".join(lines))
    user.choose("File", "Reload")
    assert "Your changes" in user.dialog().text()
    user.press("Reload anyway")
    np.testing.assert_allclose(coefficients(user), REFERENCE_FIT)


def test_the_grid_shows_labels_strays_and_markup_as_text(user):
    user.open(CASES / "markup-in-names.csv")
    model, names = user.grid.rows, user.session.table.names
    place = names.index("a<b & c")
    assert model.headerData(place, Qt.Orientation.Horizontal) == "a<b & c"
    assert "a&lt;b &amp; c" in model.headerData(place, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    place = next(i for i, column in enumerate(user.session.table.columns) if "<b>low</b>" in column.levels)
    cell = model.index(shown(user, place).index("<b>low</b>"), place)
    assert "&lt;b&gt;low" in cell.data(Qt.ItemDataRole.ToolTipRole)
    values = np.array([1, 2.5, np.nan, np.nan])
    start_with(
        user, Table.of([Column("q", Kind.NUMERIC, values, value_labels={1.0: "Yes"}, stray_text={3: "<LOD"})])
    )
    assert shown(user, 0) == ["Yes (1)", "2.5", "NA", "<LOD"]


@pytest.mark.parametrize("shape", [(1_000_000, 2), (200, 3000)])
def test_the_work_of_the_grid_does_not_grow_with_the_table(user, monkeypatch, shape):
    asked = []
    for method in ("data", "flags", "headerData"):
        original = getattr(GridModel, method)
        monkeypatch.setattr(GridModel, method, lambda *given, f=original: (asked.append(0), f(*given))[1])
    values = np.arange(shape[0], 0.0, -1)
    start_with(user, Table.of(Column.numeric(f"x{place}", values) for place in range(shape[1])))
    click_heading(user, 0)
    click_cell(user, 0, 1)
    strike(user, "5\n")
    paste(user, "6\n7\n")
    user.choose("Edit", "Select all")
    user.keys(user.grid, "Ctrl+End")
    assert user.grid.cursor_cell == (shape[0] - 1, shape[1] - 1)
    assert user.session.table["x1"].values[-3:].tolist() == [7, 6, 5]
    user.choose("Edit", "Undo")
    assert user.grid.rows.headerData(0, Qt.Orientation.Vertical) == str(shape[0])
    assert 0 < len(asked) < 60_000


def test_the_space_bar_selects_and_never_blanks_a_cell(user):
    user.press("swiss")
    table, grid = user.session.table, user.grid
    grid.go_to(1, 1)
    for keys in ("Space", "Shift+Space"):
        user.keys(grid, keys)
        grid.finish_typing()
        user.wait()
        assert user.session.table is table
    assert (list(user.session.selected_rows), grid.selected_names()) == ([1], list(table.names))


def test_only_values_that_the_model_has_are_offered_for_saving(user):
    user.press("ChickWeight")
    user.build("weight ~ Time + (1 | Chick)")
    user.build("weight ~ Time")
    user.choose("Data", "Save values")
    form = user.dialog()
    user.press("All")
    assert "leverage" in form.quantities.ticked() and "group_effects" not in form.quantities.ticked()
    form.model.setCurrentIndex(0)
    user.press("All")
    assert "leverage" not in form.quantities.ticked() and "group_effects" in form.quantities.ticked()
