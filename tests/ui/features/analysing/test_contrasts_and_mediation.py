from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from regdesk.formula.spec import ModelSpec
from regdesk.support.bundled import RESOURCES

CARS = RESOURCES / "examples" / "mtcars.csv"


def contrasts_form(user):
    user.open(CARS)
    user.build("mpg ~ factor(cyl) + factor(gear)")
    user.choose("Analyse", "Interactions and groups", "Planned contrasts")
    user.wait()
    return user.dialog()


def test_the_control_is_picked_from_the_levels_of_the_chosen_predictor(user):
    form = contrasts_form(user)
    control = form.editors["control"].widget
    assert [control.itemText(place) for place in (1, 2, 3)] == ["4", "6", "8"]
    QTest.keyClick(form.editors["factor"].widget, Qt.Key.Key_End)
    QTest.keyClick(control, Qt.Key.Key_End)
    user.press("OK")
    assert "gear3 - gear5" in user.output


def test_weights_are_typed_beside_the_levels(user):
    form = contrasts_form(user)
    weights = form.editors["own"].widget
    assert not weights.isVisible()
    QTest.keyClick(form.editors["compare"].widget, Qt.Key.Key_End)
    assert weights.isVisible() and not form.editors["control"].widget.isVisible()
    user.type(weights.fields[0, "4"], "1")
    user.type(weights.fields[0, "6"], "-1")
    user.press("Add a contrast")
    for level, key in (("4", Qt.Key.Key_Up), ("6", Qt.Key.Key_Up), ("8", Qt.Key.Key_Down)):
        QTest.keyClick(weights.fields[1, level], key)
    user.press("OK")
    assert "1: cyl4 - cyl6" in user.output and "2: cyl4, cyl6 - cyl8" in user.output


def test_mediators_are_ticked_among_the_predictors(user):
    user.open(CARS)
    user.build("mpg ~ hp + wt")
    user.choose("Analyse", "Read the model", "Mediation")
    user.wait()
    user.click_item(user.dialog().editors["mediators"].widget.list, "hp")
    user.press("OK")
    assert 'mediation_paths(M1, x = "wt", mediators = c("hp"))' in user.output


def test_a_form_says_at_once_that_it_refuses_a_model(user):
    user.open(CARS)
    user.build("mpg ~ hp + wt")
    imputed = ModelSpec("mpg ~ hp + wt", "M2", imputations=2)
    user.session.edit("Impute", lambda document: document.with_new_model(imputed))
    user.wait()
    user.session.choose_model(1)
    user.choose("Analyse", "Read the model", "Mediation")
    user.wait()
    user.keys(user.dialog().editors["model"].widget, "Down")
    assert "imputation" in user.dialog().error.text()
    user.keys(user.dialog().editors["model"].widget, "Up")
    assert not user.dialog().error.text()
