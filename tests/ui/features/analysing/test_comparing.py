import pytest

from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.widgets.tick_list import TickList
from tests.helpers.curves import curve_spec
from tests.helpers.models import REFERENCE
from tests.helpers.paths import CASES


@pytest.fixture
def user(user):
    user.open(CASES / "clean.csv")
    user.build(REFERENCE)
    return user


def test_the_toolbar_compares_the_models(user):
    user.build("yield ~ dose + mass")
    user.press("Compare")
    user.press("OK")
    assert "F(2, 13) = 39.37" in user.output


def test_one_click_compares_with_the_intercept_only_model(user):
    user.choose("Analyse", "Compare models", "Compare with the intercept-only model")
    assert "Model 1: yield ~ 1" in user.output


def test_ticks_and_equations_make_one_test_and_come_back_for_editing(user):
    user.choose("Analyse", "Compare models", "Joint test")
    field = user.dialog().editors["test"].widget
    user.click_item(field.ticks.list, "groupLow")
    user.type(field.equations, "groupNon = 0")
    user.press("OK")
    assert "Did you mean “groupNone”" in user.dialog().error.text()
    user.type(field.equations, "groupNone = groupLow")
    user.press("OK")
    assert "F(2, 13) = 39.37" in user.output

    field = open_form(user.bench, "joint-test", user.session.document.blocks[-1]).editors["test"].widget
    user.wait()
    assert (field.ticks.ticked(), field.equations.text()) == (["groupLow"], "groupNone = groupLow")


def test_selected_rows_are_left_out_of_a_refit_only(user):
    table = user.session.table
    user.keys(user.grid, "Down", "Shift+Space")
    (row,) = user.session.selected_rows
    user.choose("Data", "Selected rows", "Refit without the selected rows")
    assert f"Left out here: row {row + 1}." in user.output
    assert user.session.table is table


@pytest.mark.parametrize(
    ("menu", "title", "shown"),
    [
        ("Which predictors matter", "Importance", "Unique.R2"),
        ("Which predictors matter", "Prediction error", "LOO.RMSE"),
        ("Which predictors matter", "Search", "The search keeps dose, mass and group"),
        ("Interactions and groups", "Fit separately", "Each level of group has its own fit"),
    ],
)
def test_the_defaults_give_a_result(user, menu, title, shown):
    user.choose("Analyse", menu, title)
    user.press("OK")
    assert shown in user.output


def test_a_curve_is_offered_only_the_other_curves(user):
    document = user.session.document
    for name, curve in (("M2", "power"), ("M3", "exponential-growth")):
        document = document.with_new_model(curve_spec("yield ~ dose", curve, name=name), ())
    user.session.open(document)
    user.wait()
    editors = open_form(user.bench, "compare-curves").editors
    box, others = editors["model"].widget, editors["others"].widget.findChild(TickList).list
    for own, other in ((1, "M3"), (2, "M2")):
        box.setCurrentIndex(own)
        assert others.count() == 1 and others.item(0).text().startswith(other)
