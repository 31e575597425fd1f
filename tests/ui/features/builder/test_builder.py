import re
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from shiboken6 import isValid

from regdesk.support.bundled import EXAMPLES, FIRST_EXAMPLES
from regdesk.ui.features.builder.install import ModelList
from tests.helpers.models import HAPPINESS, REFERENCE, REFERENCE_FIT, expected_output
from tests.helpers.paths import CASES, shared
from tests.helpers.window import CTRL


@pytest.fixture
def builder(user):
    user.open(CASES / "clean.csv")
    user.choose("Model", "New model")
    return user.dialog()


def pick(user, *names):
    for name in names:
        user.click_item(user.dialog().terms.variables.list, name, double=True)
    user.wait()


def test_the_textbook_model_by_mouse(user):
    user.open(shared("textbook/whr2024.csv"))
    assert "whr2024.csv" in user.window.windowTitle()
    user.press("New model")
    pick(user, *HAPPINESS.replace("~", "+").split(" + "))
    assert "R² .826" in user.dialog().preview.toPlainText()
    user.press("OK")
    for call in ("summary(M1)", "confint(M1)"):
        assert "\n".join([f"> {call}", *expected_output(call)]) in user.output


@pytest.mark.parametrize(
    ("example", "rows"), list(zip(EXAMPLES, (47, 32, 50, 60, 2201, 54, 592, 578, 23, 176, 300), strict=True))
)
def test_examples_open_from_the_start_screen_or_the_menu(user, example, rows):
    if example.name in FIRST_EXAMPLES:
        user.press(example.name)
    else:
        user.choose("File", "Open an example", example.name)
    assert (user.session.table.name, user.session.table.row_count) == (example.name, rows)


def test_keyboard_alone(user, builder):
    search = builder.terms.variables.search
    for name in ("yie", "dose", "mass", "gro"):
        QTest.keyClicks(search, name)
        QTest.keyClick(search, Qt.Key.Key_Return)
    assert builder.formula.text() == REFERENCE
    user.wait()
    QTest.keyClick(search, Qt.Key.Key_Return)
    assert "groupNone   -4.48219" in user.output


def test_dragging_into_each_box(user, builder):
    terms = builder.terms
    variables = terms.variables.list.model()
    for row, slot in ((0, terms.outcome), (1, terms.predictors), (2, terms.weight)):
        user.drop(slot.viewport(), variables.mimeData([variables.index(row)]))
    user.press("OK")
    assert "lm(yield ~ dose, data = clean, weights = mass)" in user.output


def test_one_click_terms_write_the_formula(user, builder):
    pick(user, "yield", "dose", "mass", "group")
    user.click_item(builder.terms.predictors, "dose")
    user.click_item(builder.terms.predictors, "group", CTRL)
    user.press("Interaction")
    user.click_item(builder.terms.predictors, "mass")
    user.press("Square")
    user.press("Centre")
    user.click_item(builder.terms.outcome, "yield")
    user.press("Log")
    user.press("Include an intercept")
    centred = "scale(mass, scale = FALSE)"
    assert (
        builder.formula.text() == f"log(yield) ~ 0 + dose + {centred} + group + dose:group + I({centred}^2)"
    )
    user.click_item(builder.terms.predictors, "group")
    user.press("Log")
    assert "holds categories" in builder.error.text()
    user.press("Remove")
    assert "group" not in builder.formula.text()


def test_a_typed_formula_moves_the_controls(user, builder):
    user.type(builder.formula, "sqrt(yield) ~ dose * group - 1")
    predictors = builder.terms.predictors
    assert builder.terms.outcome.item(0).text() == "√yield"
    assert [predictors.item(row).text() for row in range(predictors.count())] == [
        "dose",
        "group",
        "dose × group",
    ]
    assert not builder.options.intercept.isChecked()


def test_the_preview_says_why_a_model_cannot_be_fitted(user, builder):
    user.type(builder.formula, "yield ~ dsoe")
    user.wait()
    assert "Did you mean “dose”?" in builder.preview.toPlainText()
    assert not builder.ok.isEnabled()


def test_reference_level_and_confidence_level(user, builder):
    pick(user, "yield", "dose", "mass", "group")
    QTest.keyClicks(builder.options.pickers["group"], "N")
    user.type(builder.options.level, "90")
    user.press("OK")
    assert re.search(r"groupHigh +4.48219", user.output)
    assert "confint(M1, level = 0.9)" in user.output


def test_blocks_give_a_sequence_of_models_and_their_test(user, builder):
    pick(user, "yield", "dose", "mass")
    user.press("Next step")
    pick(user, "group")
    user.press("OK")
    assert [spec.formula for spec in user.session.document.models] == ["yield ~ dose + mass", REFERENCE]
    assert "39.369" in user.output


def test_blocks_come_back_for_editing_and_every_step_follows(user, builder):
    pick(user, "yield", "dose", "mass", "group")
    user.press("Next step")
    pick(user, "group")
    user.press("OK")
    user.choose("Model", "Edit model")
    user.click_item(user.dialog().terms.outcome, "yield")
    user.press("Log")
    user.press("Next step")
    pick(user, "mass")
    user.press("OK")
    document = user.session.document
    (comparison,) = (block for block in document.blocks if block.analysis == "compare")
    assert [(spec.name, spec.formula) for spec in map(document.model, comparison.model_ids)] == [
        ("M1.1", "log(yield) ~ dose"),
        ("M1.2", "log(yield) ~ dose + group"),
        ("M1", "log(yield) ~ dose + group + mass"),
    ]
    assert len(document.models) == 3


def test_an_interaction_moves_on_with_its_predictor(user, builder):
    user.type(builder.formula, "yield ~ dose * mass")
    user.press("Next step")
    pick(user, "mass")
    assert builder.terms.draft.steps() == ["yield ~ dose", "yield ~ dose + mass + dose:mass"]


def test_a_form_grows_to_show_why_it_refuses(user):
    user.open(CASES / "clean.csv")
    user.build("yield ~ dose")
    user.choose("Analyse", "Check the model", "Collinearity")
    form = user.dialog()
    user.press("OK")
    assert "at least two" in form.error.text()
    assert form.height() >= form.heightForWidth(form.width())


@pytest.mark.parametrize(
    ("answer", "count"), [("Merge them: they are typing slips", 5), ("Keep them apart", 7)]
)
def test_letter_case_is_asked_about(user, answer, count):
    user.open(CASES / "letter-case.csv")
    user.choose("Model", "New model")
    pick(user, "yield", "dose", "mass", "group")
    assert "differ only in letter case" in user.dialog().preview.toPlainText()
    user.press(answer)
    user.press("OK")
    coefficients = user.session.context.model(1).fit.coefficients
    assert len(coefficients) == count
    assert count == 7 or coefficients == pytest.approx(REFERENCE_FIT)


def test_the_list_of_models(user):
    user.open(CASES / "clean.csv")
    user.build("yield ~ dose")
    user.choose("Model", "Duplicate model")
    user.choose("Model", "Edit model")
    pick(user, "mass")
    user.press("OK")
    user.choose("Model", "Rename model")
    editor = user.window.focusWidget()
    user.type(editor, "full")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    assert "> full <- lm(yield ~ dose + mass, data = clean)" in user.output
    models = user.window.findChild(ModelList)
    user.click_item(models, "M1")
    user.choose("Model", "Delete model")
    assert models.count() == 1
    assert "summary(M1)" not in user.output
    user.choose("Edit", "Undo Delete M1")
    assert "summary(M1)" in user.output


def test_the_delete_key_removes_a_model_only_from_the_list(user):
    user.open(CASES / "clean.csv")
    user.build("yield ~ dose")
    user.window.activateWindow()
    for pane, left in ((user.grid, 1), (user.window.findChild(ModelList), 0)):
        pane.setFocus()
        user.qtbot.waitUntil(pane.hasFocus)
        user.keys(pane, "Del")
        user.wait()
        assert len(user.session.document.models) == left


def test_a_form_closes_when_other_data_arrives(user, builder):
    user.bench.open_path(CASES / "unix-time.csv")
    user.wait()
    assert (user.dialog(), user.session.table.name) == (None, "unix-time")


def test_one_click_weights_reach_the_model_the_list_and_the_prediction(user):
    user.open(CASES.parent / "faults" / "results" / "standards.csv")
    user.press("New model")
    pick(user, "area", "conc")
    for text, weights in (("1/y", "1/area"), ("1/x²", "1/conc^2")):
        user.press(text)
        assert user.dialog().terms.weights == weights
    user.press("OK")
    assert "weights = 1/conc^2" in user.output and "1.069" in user.output
    assert "weights 1/conc^2" in user.window.findChild(ModelList).item(0).toolTip()


def test_typed_weights(user, builder):
    pick(user, "yield", "dose", "mass")
    user.press("1/x")
    assert "select the numeric predictor" in builder.error.text()
    user.press("Other…")
    user.type(builder.terms.typed_weights, "1/(mass")
    assert "never closed" in builder.preview.toPlainText()
    user.type(builder.terms.typed_weights, "1/sqrt(mass)")
    user.press("OK")
    assert user.session.model.weights == "1/sqrt(mass)"


def test_a_declared_weight_is_proposed_and_can_be_turned_off_and_on(user):
    user.open(CASES.parent / "faults" / "reading" / "weighted.sav")
    user.press("New model")
    pick(user, "y", "x")
    box = user.dialog().options.frequencies
    assert box.currentData() == "cnt" and "168 of 168 cases" in user.dialog().preview.toPlainText()
    user.keys(box, "Home")
    user.press("OK")
    assert "0.34486" in user.output and "weights its rows by cnt" in user.output
    user.choose("Data", "Frequencies")
    user.keys(box := user.dialog().box, *["Down"] * box.findData("cnt"))
    user.press("OK")
    assert "0.37675" in user.output


def test_the_builder_may_be_closed_while_its_model_waits_for_another_edit(user):
    user.open(CASES / "clean.csv")
    user.choose("Model", "New model")
    builder, release = user.dialog(), threading.Event()
    user.type(builder.formula, "yield ~ dose")
    user.wait()
    user.session.edit("Slow", lambda document: release.wait() and document)
    builder.ok.click()
    builder.close()
    user.qtbot.waitUntil(lambda: not isValid(builder))
    release.set()
    user.wait()
    assert user.session.model.formula == "yield ~ dose"


def test_the_boxes_have_a_reader_s_words(user, tmp_path):
    (path := tmp_path / "spaced.csv").write_text("y,body mass,g\n1,2,1\n2,3,2\n4,7,1\n")
    user.open(path)
    user.choose("Model", "New model")
    user.type(user.dialog().formula, "log(y) ~ `body mass` * factor(g) + I(`body mass`^2)")
    terms = user.dialog().terms
    texts = [box.item(at).text() for box in (terms.outcome, terms.predictors) for at in range(box.count())]
    assert texts == ["ln y", "body mass", "g (as categories)", "body mass²", "body mass × g (as categories)"]
