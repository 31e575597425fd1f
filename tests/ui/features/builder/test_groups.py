from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from regdesk.data.column import Kind
from regdesk.formula.spec import ModelSpec
from regdesk.results.result import AddModel
from regdesk.ui.features.checking.install import CheckUpPanel
from regdesk.ui.shell.steps import take_step
from tests.helpers.oracle import run_r
from tests.helpers.output import click_text
from tests.ui.features.builder.test_builder import pick
from tests.ui.features.builder.test_curves import click_curve

ARROW = "Use the selected variable as groups of rows"


def group_by(user, name):
    user.click_item(user.dialog().terms.variables.list, name)
    user.press(ARROW)


def typed(user, formula):
    user.type(user.dialog().formula, formula)
    user.wait()


def ticks(builder):
    return {tick.text(): tick.isChecked() for tick in builder.terms.groups.ticks.values()}


@pytest.fixture
def chicks(user):
    user.press("ChickWeight")
    user.choose("Model", "New model")
    pick(user, "weight", "Time", "Diet")
    return user.dialog()


@pytest.fixture
def mice(user, tmp_path):
    """Mice 1 to 5 under each of three treatments, measured four times; `tag` tells all fifteen apart."""
    rng, tag = np.random.default_rng(3), np.repeat(np.arange(15), 4)
    y = rng.normal(size=15)[tag] * 2 + rng.normal(size=60)
    columns = {"y": y, "treatment": np.array([*"abc"])[tag // 5], "mouse": tag % 5 + 1, "tag": tag}
    pd.DataFrame(columns | {"well": y > 0, "cage": tag // 3, "visit": np.arange(60) % 4}).to_csv(
        tmp_path / "mice.csv", index=False
    )
    user.open(tmp_path / "mice.csv")
    user.choose("Model", "New model")
    return user.dialog()


def test_dropping_a_variable_ticks_the_slopes_that_can_differ(user, chicks):
    variables = chicks.terms.variables.list.model()
    user.drop(chicks.terms.groups.viewport(), variables.mimeData([variables.index(2)]))
    user.wait()
    assert chicks.formula.text() == "weight ~ Time + Diet + (1 + Time | Chick)"
    assert ticks(chicks) == {"Own slope of Time": True}
    assert not chicks.options.errors.isVisible()
    user.press("Own slope of Time")
    user.press("Interaction")
    assert chicks.formula.text() == "weight ~ Time + Diet + Time:Diet + (1 | Chick)"
    user.press("Own slope of Time")
    user.press("OK")
    # From lme4.
    assert "REML criterion at convergence: 4781.5" in user.output


def test_slopes_follow_their_predictor(user, chicks):
    group_by(user, "Chick")
    user.click_item(chicks.terms.predictors, "Time")
    user.press("Centre")
    centred = "scale(Time, scale = FALSE)"
    assert chicks.formula.text() == f"weight ~ {centred} + Diet + (1 + {centred} | Chick)"
    user.press("Own slope of Time (centred)")
    user.click_item(chicks.terms.predictors, "Time (centred)")
    user.press("Centre")
    assert chicks.formula.text() == "weight ~ Time + Diet + (1 | Chick)"
    user.press("Own slope of Time")
    user.click_item(chicks.terms.predictors, "Time")
    user.press("Remove")
    assert chicks.formula.text() == "weight ~ Diet + (1 | Chick)"
    user.click_item(chicks.terms.groups, "Chick (50 groups)")
    QTest.keyClick(chicks.terms.groups, Qt.Key.Key_Delete)
    assert chicks.formula.text() == "weight ~ Diet"


def test_typed_bars_are_shown_and_kept(user, chicks):
    typed(user, "weight ~ Time + (1 | Chick)")
    assert (chicks.formula.text(), ticks(chicks)) == (
        "weight ~ Time + (1 | Chick)",
        {"Own slope of Time": False},
    )
    typed(user, "weight ~ Time + (Time || Diet/Chick)")
    assert [tick.isChecked() for tick in chicks.terms.groups.ticks.values()] == [True, True]
    assert "(they are nested)" in chicks.guide.message.text()
    user.click_item(chicks.terms.outcome, "weight")
    user.press("Log")
    assert chicks.formula.text() == "log(weight) ~ Time + (Time || Diet/Chick)"
    user.press("Own slope of Time")
    assert chicks.formula.text() == "log(weight) ~ Time + (1 || Diet) + (Time || Chick:Diet)"


def test_every_step_has_the_groups(user, chicks):
    group_by(user, "Chick")
    user.press("Next step")
    user.press("Remove")
    user.press("Next step")
    user.press("Interaction")
    user.press("OK")
    assert [spec.formula for spec in user.session.document.models] == [
        f"weight ~ Time + Diet{more} + (1 + Time | Chick)" for more in ("", " + Time:Diet")
    ]


def test_maximum_likelihood_is_folded_away_and_goes_with_the_groups(user, chicks):
    assert not chicks.options.method.isVisible()
    group_by(user, "Chick")
    assert not chicks.options.method.ml.isVisible()
    user.press("Fitting options")
    user.press("Maximum likelihood, in place of REML")
    user.press("OK")
    assert "fit by maximum likelihood" in user.output
    user.choose("Model", "Edit model")
    typed(user, "weight ~ Time")
    user.press("OK")
    assert not user.session.model.ml


def test_reused_labels_must_be_explained(user, mice):
    pick(user, "y", "treatment")
    group_by(user, "mouse")
    user.press("OK")
    assert "First say" in mice.error.text()
    user.press("Another mouse in each treatment")
    assert mice.formula.text() == "y ~ treatment + (1 | mouse:treatment)"
    user.press("OK")
    assert "mouse:treatment, 15" in user.output


def test_a_crossover_is_asked_about_once(user, mice):
    pick(user, "y", "treatment")
    group_by(user, "mouse")
    user.press("The same mouse throughout")
    user.press("OK")
    assert user.session.model.formula == "y ~ treatment + (1 | mouse) + (1 | mouse:treatment)"
    assert "same labels" not in user.output


def test_a_typed_formula_is_accepted_with_a_note(user, mice):
    typed(user, "y ~ treatment + (1 | mouse)")
    user.press("OK")
    assert "the formula needs (1 | mouse:treatment)" in user.output


def test_nesting_and_crossing_are_said(user, mice):
    pick(user, "y", "tag")
    group_by(user, "tag")
    group_by(user, "cage")
    assert mice.formula.text() == "y ~ 1 + (1 | tag) + (1 | cage)"
    assert mice.guide.message.text() == "Each tag belongs to one cage (they are nested)."
    typed(user, "y ~ (1 | tag) + (1 | visit)")
    assert "(they are crossed)" in mice.guide.message.text()


def test_a_logistic_model_offers_only_what_it_can_use(user, mice):
    pick(user, "well", "treatment")
    assert mice.kinds.firth.isVisible()
    group_by(user, "tag")
    assert not mice.kinds.firth.isVisible()
    assert not mice.kinds.link.isVisible()
    user.press("Fitting options")
    user.press("Laplace's approximation, in place of quadrature")
    user.press("OK")
    assert "(Laplace" in user.output


def test_a_kind_without_groups_offers_clusters(user, mice):
    pick(user, "treatment", "y")
    group_by(user, "visit")
    assert "but not in" in mice.preview.toPlainText()
    user.press("Cluster the standard errors by visit instead")
    user.press("OK")
    assert (user.session.model.formula, user.session.model.cluster) == ("treatment ~ y", "visit")


def test_a_curve_declines_groups(qtbot, user, chicks):
    typed(user, "weight ~ Time + (1 | Chick)")
    chicks.kinds.kind.setFocus()
    QTest.keyClick(chicks.kinds.kind, Qt.Key.Key_End)
    user.wait()
    click_curve(qtbot, user, chicks, "Logistic growth")
    assert "not in a curve" in chicks.preview.toPlainText()
    user.press("Leave out the groups")
    assert chicks.formula.text() == "weight ~ Time"


def test_groups_that_the_data_lack_can_be_removed(user, chicks):
    typed(user, "weight ~ Time + (Time | Hen)")
    assert "Hen" in chicks.preview.toPlainText()
    user.click_item(chicks.terms.groups, "Hen", double=True)
    assert chicks.formula.text() == "weight ~ Time"


def test_an_identifier_names_groups_even_before_the_outcome_is_chosen(user):
    user.press("DNase")
    table = user.session.table
    table = table.with_column(replace(table["Run"], kind=Kind.IDENTIFIER))
    user.session.edit("Identify", lambda document: replace(document, table=table))
    user.wait()
    user.choose("Model", "New model")
    group_by(user, "Run")
    pick(user, "density", "conc")
    user.press("OK")
    assert user.session.model.formula == "density ~ conc + (1 + conc | Run)"


def test_clustered_errors_stay_in_sight_until_they_are_taken_off(user, chicks):
    chicks.options.errors.setFocus()
    QTest.keyClick(chicks.options.errors, Qt.Key.Key_End)
    group_by(user, "Chick")
    assert chicks.options.errors.isVisible()
    user.press("Fit it without that")
    assert not chicks.options.errors.isVisible()
    assert "Linear mixed" in chicks.preview.toPlainText()


def test_the_keyboard_reaches_the_ticks(user, chicks):
    group_by(user, "Chick")
    user.click_item(chicks.terms.groups, "Chick (50 groups)")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Space):
        QTest.keyClick(chicks.terms.groups, key)
    assert chicks.formula.text() == "weight ~ Time + Diet + (1 | Chick)"


def start_with(user, tmp_path, data):
    (tmp_path / "data.csv").write_text(run_r(f"write.csv({data}, row.names = FALSE)"))
    user.open(tmp_path / "data.csv")
    user.choose("Model", "New model")
    return user.dialog()


def test_a_split_plot_is_reached_by_pointing(user, tmp_path):
    builder = start_with(user, tmp_path, "MASS::oats")
    pick(user, "Y", "V", "N")
    user.press("Interaction")
    group_by(user, "B")
    user.press("The same B throughout")
    assert ticks(builder) == {"Own effect of V": True, "Own effect of N": True}
    user.press("Own effect of N")
    classical = "Y ~ V + N + V:N + (1 | B) + (1 | B:V)"
    assert builder.formula.text() == classical
    user.press("Own effect of V")
    assert builder.formula.text() == "Y ~ V + N + V:N + (1 | B)"
    group_by(user, "V")
    assert builder.formula.text() == classical
    user.click_item(builder.terms.predictors, "V")
    user.press("Remove")
    assert builder.formula.text() == "Y ~ N + (1 | B)"
    typed(user, "Y ~ V + (1 + V | B)")
    assert (builder.formula.text(), ticks(builder)) == ("Y ~ V + (1 + V | B)", {"Own effect of V": True})
    typed(user, "Y ~ V + (1 | B/V)")
    assert ticks(builder) == {"Own effect of V": True}
    user.click_item(builder.terms.groups, "B (6 groups)", double=True)
    assert builder.formula.text() == "Y ~ V"


def test_numbers_turned_into_categories_get_cells(user, tmp_path):
    builder = start_with(user, tmp_path, "transform(nlme::Machines, Machine = as.integer(Machine))")
    pick(user, "score", "Machine")
    group_by(user, "Worker")
    user.press("The same Worker throughout")
    user.click_item(builder.terms.predictors, "Machine")
    user.press("As categories")
    assert builder.formula.text() == "score ~ factor(Machine) + (1 | Worker) + (1 | Worker:Machine)"


def test_no_tick_outlives_the_answer_that_makes_it_impossible(user, tmp_path):
    builder = start_with(user, tmp_path, "nlme::Oxide")
    pick(user, "Thickness", "Source")
    group_by(user, "Lot")
    group_by(user, "Wafer")
    user.press("Another Wafer in each Lot")
    assert builder.formula.text() == "Thickness ~ Source + (1 | Lot) + (1 | Wafer:Lot)"
    user.press("OK")
    assert "Wafer:Lot, 24" in user.output


def test_labels_with_letters_are_groups_in_the_preview_too(user, tmp_path):
    builder = start_with(user, tmp_path, "carData::Blackmore")
    pick(user, "exercise", "age")
    group_by(user, "subject")
    assert "945 of 945" in builder.preview.toPlainText()
    user.press("OK")
    assert "subject, 231" in user.output


@pytest.mark.parametrize("time", ["Time", "scale(Time, center = TRUE, scale = FALSE)"])
def test_the_preview_cuts_no_number(user, chicks, time):
    typed(user, f"weight ~ {time} * factor(Diet) + (1 | Chick)")
    assert "Pr(>|t|)" in chicks.preview.toPlainText()
    assert chicks.preview.horizontalScrollBar().maximum() == 0


@pytest.mark.parametrize(
    ("data", "formula"), [("MASS::oats", "Y ~ V * N"), ("carData::Blackmore", "exercise ~ age * group")]
)
def test_the_check_up_opens_on_the_groups_and_fits_a_small_screen(user, tmp_path, data, formula):
    start_with(user, tmp_path, data)
    typed(user, formula)
    user.press("OK")
    user.press("Check-up")
    verdicts = user.window.findChild(CheckUpPanel).verdicts
    assert verdicts.currentItem().text(0) == "Independence"
    for place in range(verdicts.topLevelItemCount()):
        verdicts.setCurrentItem(verdicts.topLevelItem(place))
        user.wait()
        least = user.window.minimumSizeHint()
        # A title bar and a task bar take the rest of 768.
        assert least.width() <= 1366 and least.height() <= 700


@pytest.mark.parametrize("formula", ["n ~ x + (1 | site)", "n ~ . - site + (1 | site)"])
def test_one_click_gives_each_row_its_own_level(user, tmp_path, formula):
    rng, site = np.random.default_rng(1), np.repeat(np.arange(8), 12)
    counts = rng.poisson(np.exp(2 + rng.normal(size=8)[site] + rng.normal(size=96)))
    pd.DataFrame({"n": counts, "x": site % 2, "site": site}).to_csv(tmp_path / "sites.csv", index=False)
    user.open(tmp_path / "sites.csv")
    take_step(user.bench, AddModel(ModelSpec(formula, kind="poisson")))
    user.wait()
    assert "Caution. Within their groups the counts vary" in user.output
    places = [user.output.index(text) for text in ("Caution. With so few", "Fixed effects:", "z tests above")]
    assert places == sorted(places) and "Correlation of Fixed" not in user.output
    click_text(user, "Give each row its own level")
    assert user.session.table["row_number"].data.tolist() == [*range(1, 97)]
    assert user.session.model.formula.count("row_number") == 1
    assert "row_number, 96" in user.output and "Within their groups the counts vary" not in user.output
    user.choose("Edit", "Undo")
    assert user.session.model.formula == formula and "row_number" not in user.session.table


def test_the_rows_can_be_numbered_by_hand(user):
    user.press("ChickWeight")
    user.choose("Data", "Compute a variable")
    QTest.keyClicks(user.dialog().way, "Number")
    user.wait()
    user.press("OK")
    assert user.session.table["row_number"].data.tolist() == [*range(1, 579)]


@pytest.mark.parametrize("way", ["double-click", "Log", "Square", "As categories", "drag"])
def test_the_groups_cannot_be_pointed_into_the_predictors(user, mice, way):
    pick(user, "y")
    group_by(user, "tag")
    variables = mice.terms.variables.list
    user.click_item(variables, "tag", double=way == "double-click")
    if way == "drag":
        user.drop(mice.terms.predictors.viewport(), variables.model().mimeData(variables.selectedIndexes()))
    elif way != "double-click":
        user.press(way)
    user.wait()
    assert mice.formula.text() == "y ~ 1 + (1 | tag)"
    assert "tag names the groups, so it cannot also be a predictor" in mice.error.text()


def test_a_predictor_that_becomes_the_groups_leaves_in_every_form(user, mice):
    typed(user, "y ~ treatment + tag + I(tag^2) + treatment:sqrt(tag)")
    group_by(user, "tag")
    assert mice.formula.text() == "y ~ treatment + (1 | tag)"
    assert "left the predictors" in mice.error.text()
    user.click_item(mice.terms.variables.list, "tag")
    user.press("Use the selected variable as outcome")
    assert mice.formula.text() == "y ~ treatment + (1 | tag)" and "outcome cannot" in mice.error.text()


def test_typed_groups_that_are_also_a_trend_get_a_caution_and_an_offer(user, mice):
    both, offer = "y ~ tag + treatment + (1 | tag)", "Remove tag from the predictors"
    typed(user, both)
    assert "only labels" in mice.advice.message.text()
    user.press(offer)
    assert mice.formula.text() == "y ~ treatment + (1 | tag)" and not mice.advice.isVisible()
    typed(user, both)
    user.press("OK")
    assert "tag names the groups and is also a predictor" in user.output
    click_text(user, offer)
    user.wait()
    assert user.session.model.formula == "y ~ treatment + (1 | tag)"
