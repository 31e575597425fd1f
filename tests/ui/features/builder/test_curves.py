"""Curves in the builder: the gallery, typed equations, and the parameters' settings."""

import pytest
from PySide6.QtCore import Qt

from regdesk.support.bundled import RESOURCES
from tests.ui.features.builder.test_builder import pick
from tests.ui.features.builder.test_kinds import choose


@pytest.fixture
def builder(user):
    user.open(RESOURCES / "examples" / "Puromycin.csv")
    user.choose("Model", "New model")
    return user.dialog()


def click_curve(qtbot, user, builder, title):
    gallery = builder.curves.gallery
    (item,) = gallery.findItems(title, Qt.MatchFlag.MatchExactly)
    qtbot.mouseClick(gallery.viewport(), Qt.MouseButton.LeftButton, pos=gallery.visualItemRect(item).center())
    user.wait()


def type_in(qtbot, user, box, text):
    box.selectAll()
    qtbot.keyClicks(box, text)
    user.wait()


def accepted(qtbot, user, builder):
    session = builder._session
    qtbot.mouseClick(builder.ok, Qt.MouseButton.LeftButton)
    user.wait()
    return session.context.model(session.document.models[-1].id)


def test_a_gallery_curve_with_a_shared_and_a_fixed_parameter(qtbot, user, builder):
    pick(user, "rate", "conc", "state")
    assert not builder.curves.isVisible()
    choose(user, builder.kinds.kind, "Curve")
    click_curve(qtbot, user, builder, "Hill")
    assert "<img" in builder.preview.toHtml() and not builder.options.errors.isVisible()
    qtbot.mouseClick(
        builder.curves.tabBar(), Qt.MouseButton.LeftButton, pos=builder.curves.tabBar().tabRect(1).center()
    )
    lines = builder.curves.parameters.lines
    type_in(qtbot, user, lines["Hill"].numbers["fixed"], "one")
    assert "write a number" in builder.preview.toPlainText() and not builder.ok.isEnabled()
    type_in(qtbot, user, lines["Hill"].numbers["fixed"], "1")
    qtbot.keyClick(lines["Khalf"].shared, Qt.Key.Key_Space)
    user.wait()
    # R: nls(rate ~ Vm[state] * conc / (K + conc), Puromycin, ...)
    assert accepted(qtbot, user, builder).coefficients == pytest.approx([208.630, 166.604, 0.05797], rel=1e-4)


def test_a_formula_with_unknown_names_offers_to_become_an_equation(qtbot, user, builder):
    type_in(qtbot, user, builder.formula, "rate ~ conc + stat")
    assert not builder.remedies.isVisible()
    type_in(qtbot, user, builder.formula, "rate ~ a * conc^0.5")
    assert builder.remedies.isVisible() and not builder.advice.isVisible()
    type_in(qtbot, user, builder.formula, "rate ~ V*conc/(K + conc)")
    qtbot.mouseClick(builder.remedies.layout().itemAt(0).widget(), Qt.MouseButton.LeftButton)
    user.wait()
    assert builder.kinds.kind.currentText().startswith("Curve") and not builder.advice.isVisible()
    pick(user, "state")
    assert builder.formula.text() == "rate ~ V * conc/(K + conc) | state"
    assert accepted(qtbot, user, builder).coefficients[::2] == pytest.approx([212.684, 0.064121], rel=1e-4)


def test_a_gallery_curve_can_be_edited_as_an_equation_and_left_again(qtbot, user, builder):
    pick(user, "rate", "conc")
    choose(user, builder.kinds.kind, "Curve")
    click_curve(qtbot, user, builder, "Michaelis-Menten")
    click_curve(qtbot, user, builder, "Type an equation")
    assert builder.formula.text() == "rate ~ Vmax * conc/(Km + conc)" and builder.ok.isEnabled()
    click_curve(qtbot, user, builder, "Power law")
    assert builder.formula.text() == "rate ~ conc"
    click_curve(qtbot, user, builder, "Type an equation")
    choose(user, builder.kinds.kind, "Linear")
    assert builder.formula.text() == "rate ~ conc" and not builder.curves.isVisible()
    assert accepted(qtbot, user, builder).names == ("(Intercept)", "conc")


def test_no_curve_is_fitted_until_one_is_chosen(qtbot, user, builder):
    pick(user, "rate", "conc")
    choose(user, builder.kinds.kind, "Curve")
    builder.curves.gallery.setFocus(Qt.FocusReason.TabFocusReason)
    user.wait()
    assert "Click the picture" in builder.preview.toPlainText() and not builder.ok.isEnabled()
    type_in(qtbot, user, builder.formula, "rate ~ V*conc/(K + conc)")
    assert builder.remedies.isVisible()
    type_in(qtbot, user, builder.formula, "rate ~ conc")
    click_curve(qtbot, user, builder, "Exponential growth")
    assert accepted(qtbot, user, builder).spec.curve == "exponential-growth"


def test_the_builder_leaves_room_for_a_taskbar_when_it_turns_to_curves_and_back(user, builder):
    pick(user, "rate", "conc", "state")
    for kind in ("Curve", "Linear"):
        choose(user, builder.kinds.kind, kind)
        assert builder.height() <= 690, kind


def test_type_an_equation_leads_to_the_formula_box_which_takes_an_equals_sign(qtbot, user, builder):
    typed = "rate = top*conc/(half + conc)"
    pick(user, "rate", "conc")
    choose(user, builder.kinds.kind, "Curve")
    builder.curves.gallery.scrollToBottom()
    for _ in range(2):
        builder.curves.gallery.setFocus()
        click_curve(qtbot, user, builder, "Type an equation")
        assert builder.focusWidget() is builder.formula
    assert "Formula box below, such as rate = a * exp(-k * conc)" in builder.preview.toPlainText()
    qtbot.keyClicks(builder.focusWidget(), typed)
    user.wait()
    assert accepted(qtbot, user, builder).spec.formula == typed.replace("=", "~")


def test_comparing_a_typed_curve_always_has_a_way_on(qtbot, user, builder):
    type_in(qtbot, user, builder.formula, "rate ~ a * conc / (k + conc)")
    user.press("Fit it as an equation, with the unknown names as parameters")
    user.press("1/x")
    user.press("OK")
    user.build("rate ~ conc")
    curve, line = user.session.document.models
    user.press("Compare")
    assert user.dialog().value_of("models") == [line.id]
    user.press("All")
    user.press("OK")
    assert "Use “Which curve fits better?” instead" in user.dialog().error.text()
    user.press("Cancel")
    user.session.choose_model(curve.id)
    user.press("Compare")
    user.press("Build another curve…")
    type_in(qtbot, user, user.dialog().formula, "rate = a + b * conc")
    user.press("OK")
    user.press("Compare")
    user.press("OK")
    assert "“M1: Typed equation” fits best" in str(
        user.session.results.latest(user.session.document.blocks[-1].id).result.parts
    )
