from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QPushButton

from regdesk.project.derived import refreshed
from regdesk.project.document import Filter
from regdesk.support.bundled import RESOURCES
from regdesk.ui.features.builder.dialog import WIDTH
from regdesk.ui.features.builder.install import ModelList
from tests.helpers import mouse
from tests.ui.features.builder.test_builder import pick


@pytest.fixture
def builder(user, tmp_path):
    random, path = np.random.default_rng(1), tmp_path / "study.csv"
    x = random.normal(size=80).round(2)
    columns = {
        "x": x,
        "score": (x + random.normal(size=80)).round(2),
        "volunteer": np.where(x + random.logistic(size=80) > 0, "yes", "no"),
        "passed": 1 * (x + random.logistic(size=80) > 0),
        "high": np.where(x > 0, "high", "low"),
        "party": random.choice(["green", "red", "blue"], 80),
        "visits": random.poisson(np.exp(x)),
        "years": random.integers(1, 5, 80),
        "dead": random.binomial(12, 1 / (1 + np.exp(-x))),
        "n": random.integers(12, 15, 80),
    }
    path.write_text(
        "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)])
    )
    user.open(path)
    user.choose("Model", "New model")
    return user.dialog()


def choose(user, box, text):
    (row, *_) = (row for row in range(box.count()) if box.itemText(row).startswith(text))
    mouse.choose(box, row)
    user.wait()


def settings_shown(builder):
    panel = builder.kinds
    return {
        name
        for name in ("level", "trials", "exposure", "link", "firth", "offer")
        if getattr(panel, name).isVisible()
    }


def test_a_number_stays_linear_with_nothing_more_to_set(user, builder):
    assert not builder.kinds.isVisible()
    pick(user, "score", "x")
    assert builder.kinds.meaning.text() == "It explains the average of score."
    assert not settings_shown(builder)


def test_two_values_propose_logistic_and_the_event_can_be_switched(user, builder):
    pick(user, "volunteer", "x")
    panel = builder.kinds
    assert (panel.meaning.text(), panel.level.currentText()) == (
        "It explains the chance that volunteer is",
        "yes",
    )
    assert settings_shown(builder) == {"level", "link", "firth"}
    assert builder.preview.toPlainText().startswith("Logistic")
    assert builder.frameGeometry().height() < 700
    choose(user, panel.level, "no")
    choose(user, panel.link, "probit")
    assert not panel.firth.isVisible()
    user.press("OK")
    spec = user.session.model
    assert (spec.kind, spec.event, spec.link) == ("binomial", "no", "probit")
    assert "chance that volunteer is no" in user.output
    assert "probit (no)" in user.window.findChild(ModelList).item(0).toolTip()


def test_more_categories_propose_multinomial_and_another_outcome_a_new_kind(user, builder):
    pick(user, "party", "x")
    assert (builder.kinds.kind.currentData(), builder.kinds.level.currentText()) == ("multinomial", "blue")
    choose(user, builder.kinds.level, "red")
    user.type(builder.formula, "score ~ x")
    user.wait()
    user.press("OK")
    assert (user.session.model.kind, user.session.model.event) == ("gaussian", None)


def test_a_count_gets_an_offer_and_an_exposure(user, builder):
    pick(user, "visits", "x")
    assert builder.kinds.kind.currentData() == "gaussian"
    user.press("Use a Poisson model")
    choose(user, builder.kinds.exposure, "years")
    assert builder.formula.text() == "visits ~ x + offset(log(years))"
    assert "per unit of years" in builder.kinds.meaning.text()
    choose(user, builder.kinds.kind, "Linear")
    assert builder.formula.text() == "visits ~ x"


def test_successes_out_of_trials_in_every_block(user, builder):
    pick(user, "dead", "x")
    user.press("Next step")
    pick(user, "score")
    choose(user, builder.kinds.kind, "Logistic")
    choose(user, builder.kinds.trials, "n")
    user.press("OK")
    assert [(spec.formula, spec.kind) for spec in user.session.document.models] == [
        ("cbind(dead, n - dead) ~ x", "binomial"),
        ("cbind(dead, n - dead) ~ x + score", "binomial"),
    ]
    user.choose("Model", "Edit model")
    assert user.dialog().kinds.trials.currentText() == "n"
    choose(user, user.dialog().kinds.kind, "Linear")
    assert user.dialog().formula.text() == "dead ~ x + score"
    assert user.dialog().preview.toPlainText().startswith("Linear")


def test_separation_has_its_remedy_in_the_preview(user, builder):
    pick(user, "high", "x")
    assert "separation" in builder.preview.toPlainText()
    assert not builder.ok.isEnabled()
    user.press("Use Firth's method")
    assert builder.kinds.firth.isChecked()
    user.press("OK")
    assert user.session.model.firth


def test_a_saved_model_keeps_its_kind_when_edited_or_duplicated(user, builder):
    pick(user, "passed", "x")
    choose(user, builder.kinds.kind, "Linear")
    user.press("OK")
    assert "Use a logistic model" in user.output
    user.choose("Model", "Edit model")
    pick(user, "score")
    user.press("OK")
    assert (user.session.model.formula, user.session.model.kind) == ("passed ~ x + score", "gaussian")
    user.choose("Model", "Edit model")
    user.press("Use a logistic model")
    user.press("OK")
    user.choose("Model", "Duplicate")
    first, second = user.session.document.models
    assert (second.kind, second.event) == ("binomial", "1")
    assert replace(second, name=first.name, id=first.id) == first


def test_an_event_that_the_rows_lack_is_not_switched_by_editing(user, builder):
    pick(user, "party", "x")
    choose(user, builder.kinds.level, "red")
    user.press("OK")
    user.session.edit("Filter", lambda old: refreshed(replace(old, filters=(Filter('party != "red"'),))))
    user.choose("Model", "Edit model")
    assert (user.dialog().kinds.kind.currentData(), user.dialog().kinds.level.currentText()) == (
        "multinomial",
        "red",
    )
    assert not user.dialog().ok.isEnabled()


@pytest.mark.parametrize(("shape", "is_offered"), [(400, False), (1.5, True)])
def test_gamma_is_offered_for_skewed_residuals_and_not_for_a_dilution_series(
    user, tmp_path, shape, is_offered
):
    amounts = np.repeat(2.0 ** np.arange(8), 6)
    areas = amounts * np.random.default_rng(3).gamma(shape, 10 / shape, len(amounts))
    path = tmp_path / "standards.csv"
    path.write_text("amount,area\n" + "\n".join(map("{},{:.3f}".format, amounts, areas)))
    user.open(path)
    user.choose("Model", "New model")
    pick(user, "area")
    assert not user.dialog().kinds.offer.isVisible()
    pick(user, "amount")
    assert user.dialog().kinds.offer.isVisible() == is_offered
    user.press("OK")
    assert ("gamma" in user.output) == is_offered


def ordinal_builder(user, tmp_path, low, middle, high):
    path = tmp_path / "grades.csv"
    grades = [low, low, middle, low, high, middle, middle, high, low, high, middle, high]
    path.write_text("grade,dose\n" + "\n".join(f"{grade},{dose}" for dose, grade in enumerate(grades)))
    user.open(path)
    user.choose("Model", "New model")
    pick(user, "grade", "dose")
    choose(user, user.dialog().kinds.kind, "Ordinal")
    return user.dialog()


def test_an_alphabetical_order_is_not_fitted_unasked_and_known_grades_sort_themselves(user, tmp_path):
    builder = ordinal_builder(user, tmp_path, "low", "high", "very high")
    user.press("OK")
    assert not user.session.document.models and user.dialog().windowTitle() == "The order of grade"
    user.press("OK")
    assert "low < high < very high" in builder.kinds.meaning.text()
    user.press("OK")
    assert user.session.context.model(user.session.model_id).coefficients[0] > 0


def test_a_whole_set_of_grades_is_proposed_as_ordinal_in_its_order(user, tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("grade,dose\n" + "\n".join(f"{['High', 'Low', 'Medium'][k % 3]},{k}" for k in range(12)))
    user.open(path)
    user.choose("Model", "New model")
    pick(user, "grade", "dose")
    assert "Low < Medium < High" in user.dialog().kinds.meaning.text()
    user.press("OK")
    assert user.session.document.models[0].kind == "ordinal"


def test_the_order_of_an_ordinal_outcome_is_changed_from_the_builder(user, tmp_path):
    builder = ordinal_builder(user, tmp_path, "L", "M", "H")
    user.press("Change the order…")
    user.click_item(user.dialog().levels, "H")
    user.press("Move down")
    user.press("Move down")
    user.press("OK")
    assert "L < M < H" in builder.kinds.meaning.text()
    choose(user, builder.kinds.kind, "Multinomial")
    assert not builder.kinds.reorder.isVisible()


@pytest.mark.parametrize(
    ("example", "names"),
    [("warpbreaks", "breaks wool tension"), ("mtcars", "am wt"), ("ChickWeight", "weight Time Diet")],
)
def test_no_button_moves_while_variables_and_kinds_are_picked(user, example, names):
    user.open(RESOURCES / "examples" / f"{example}.csv")
    user.choose("Model", "New model")
    builder = user.dialog()
    assert builder.width() <= 1024, "The test screen is narrow, like a scaled one"
    builder.resize(WIDTH, builder.height())
    (log,) = (each for each in builder.findChildren(QPushButton) if each.text() == "&Log")

    def places():
        return builder.ok.mapTo(builder, QPoint()).x(), log.mapTo(builder, QPoint())

    before, size = places(), builder.size()
    for name in names.split():
        pick(user, name)
        assert (places(), builder.size()) == (before, size)
    for kind in [builder.kinds.kind.itemText(at) for at in range(builder.kinds.kind.count())]:
        choose(user, builder.kinds.kind, kind)
        assert places() == before, kind


def test_quasi_binomial_once_chosen_is_not_second_guessed(user):
    user.press("mtcars")
    user.choose("Model", "New model")
    pick(user, "am", "wt")
    kinds = user.dialog().kinds
    choose(user, kinds.kind, "Linear")
    assert kinds.offer.isVisible()
    choose(user, kinds.kind, "Quasi-binomial")
    assert not kinds.offer.isVisible()
