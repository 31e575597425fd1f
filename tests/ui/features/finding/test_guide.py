import pytest

from regdesk.models.kinds import kind_of
from tests.helpers import mouse
from tests.ui.features.builder.test_builder import pick
from tests.ui.features.builder.test_curves import click_curve


def answer(user, question, name):
    user.press(question.buttons[name].text())


def choose(user, box, name):
    mouse.choose(box, box.findData(name))
    user.wait()


@pytest.mark.parametrize("rows", ["separate", "grouped"])
@pytest.mark.parametrize("kind", ["gaussian", "binomial", "poisson", "ordinal", "multinomial", "gamma"])
def test_with_no_data_every_answer_ends_in_a_fitted_example(user, kind, rows):
    user.press("Which model do I need?")
    guide = user.dialog()
    answer(user, guide.kind, kind)
    answer(user, guide.rows, rows)
    verdict = guide.verdict.text()
    user.press("Try it on an example")
    user.press("OK")
    spec = user.session.model
    assert spec.kind == kind
    assert f" {kind_of(spec).title_with(None)} model" in verdict
    assert bool(spec.cluster or "|" in spec.formula) == (rows == "grouped")
    assert "Estimate" in user.output or "Value" in user.output or "Coefficients" in user.output


@pytest.mark.parametrize(("shape", "curve"), [("curve", "michaelis-menten"), ("standard-curve", "logistic4")])
def test_curves_have_their_examples(user, shape, curve):
    user.press("Which model do I need?")
    answer(user, user.dialog().shape, shape)
    user.press("Try it on an example")
    user.press("OK")
    assert user.session.model.curve == curve


def test_it_uses_the_user_s_variables_and_rules_out_what_cannot_be(user):
    user.choose("File", "Open an example", "clinics")
    user.choose("Model", "Which model")
    guide = user.dialog()
    user.press("Build it")
    assert "want to explain" in guide.error.text()
    choose(user, guide.outcome, "returned")
    assert (guide.kind.answer, guide.kind.buttons["poisson"].isEnabled()) == ("binomial", False)
    answer(user, guide.rows, "grouped")
    user.press("Build it")
    assert "which person or group" in guide.error.text()
    choose(user, guide.groups, "clinic")
    user.press("Build it")
    pick(user, "wait")
    user.press("OK")
    assert (user.session.model.kind, user.session.model.formula) == (
        "binomial",
        "returned ~ wait + (1 | clinic)",
    )


@pytest.mark.parametrize(("shape", "curve"), [("curve", "logistic4"), ("standard-curve", "")])
def test_a_curve_of_the_user_s_own(qtbot, user, shape, curve):
    user.press("DNase")
    user.choose("Model", "Which model")
    guide = user.dialog()
    choose(user, guide.outcome, "density")
    answer(user, guide.shape, shape)
    user.press("Build it")
    pick(user, "conc")
    if curve:
        click_curve(qtbot, user, user.dialog(), "Four-parameter logistic")
    user.press("OK")
    assert (user.session.model.formula, user.session.model.curve) == ("density ~ conc", curve)


def test_the_menus_list_what_suits_the_selected_model(user):
    def listed():
        return {
            each.text().replace("&", "")
            for each in user.window.menus["Analyse"].actions()
            if each.isVisible()
        }

    user.press("mtcars")
    before = listed()
    user.build("mpg ~ wt")
    assert listed() == before
    assert not before & {"Curves", "Yes or no outcomes"}
    user.build("am == 1 ~ wt")
    assert listed() - before == {"Yes or no outcomes"}
    assert not user.bench.commands["analysis-rsq"].isVisible()
    user.session.choose_model(user.session.document.models[0].id)
    assert listed() == before
