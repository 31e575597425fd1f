import re

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from regdesk.formula.spec import ModelSpec
from regdesk.project.results import context_for
from regdesk.results.result import AddModel
from regdesk.support.bundled import RESOURCES
from regdesk.ui.features.builder.preview import Preview, try_model
from regdesk.ui.features.checking.install import CheckUpPanel
from regdesk.ui.shell.steps import take_step
from tests.helpers.models import REFERENCE
from tests.helpers.paths import CASES

CARS = RESOURCES / "examples" / "mtcars.csv"


def open_check_up(user, path, formula):
    user.open(path)
    user.build(formula)
    user.choose("Analyse", "Check the model", "Model check-up")
    return user.window.findChild(CheckUpPanel)


def verdict(panel, place):
    return panel.verdicts.topLevelItem(place).text(1)


def settle(user):
    user.qtbot.wait(60)
    user.wait()


def test_the_check_up_opens_on_the_worst_check_and_one_click_adds_the_square(user):
    panel = open_check_up(user, CARS, "mpg ~ hp")
    assert panel.verdicts.topLevelItemCount() == 6 and "Needs attention" in verdict(panel, 0)
    assert panel.view.plot.title == "Residuals against hp (M1)"
    user.press("Add a squared term for hp", panel)
    assert [spec.formula for spec in user.session.document.models] == ["mpg ~ hp", "mpg ~ hp + I(hp^2)"]
    user.choose("Analyse", "Check the model", "Model check-up")
    assert panel.summary.text().startswith("M2 ") and "Needs attention" not in verdict(panel, 0)


def test_the_check_up_selects_an_outlier_follows_undo_and_goes_into_the_output(user):
    panel = open_check_up(user, CASES / "gaps-above-outlier.csv", REFERENCE)
    user.click_item(panel.verdicts, "Influential rows")
    user.wait()
    assert panel.explanation.text().startswith("Row 11 ") and "leverage" in panel.view.plot.title
    user.press("Select this row", panel)
    assert list(user.session.selected_rows) == [10]
    user.press("Add to the output", panel)
    assert "Check-up of M1" in user.output
    user.choose("Analyse", "Check the model", "Model check-up")
    for _ in range(2):
        user.choose("Edit", "Undo")
    assert panel.message.isVisible() and "New model" in panel.message.text()


@pytest.mark.parametrize("has_twin", [False, True])
def test_the_check_up_of_an_imputed_model_leads_to_that_of_the_complete_rows(user, has_twin):
    user.open(CASES / "gaps-above-outlier.csv")
    for imputations in (0, 5)[not has_twin :]:
        take_step(user.bench, AddModel(ModelSpec(REFERENCE, imputations=imputations)))
        user.wait()
    user.choose("Analyse", "Check the model", "Model check-up")
    panel = user.window.findChild(CheckUpPanel)
    assert "no residuals" in panel.message.text()
    user.press("Check the model of the complete rows", panel)
    settle(user)
    assert len(user.session.document.models) == 2 and not user.session.model.imputations
    assert not panel.verdicts.visibleRegion().isEmpty()
    assert panel.summary.text().startswith("M1 " if has_twin else "M2 ")


@pytest.mark.parametrize(
    ("menu", "title", "shown"),
    [
        ("Check the model", "Tests of assumptions", "Durbin-Watson"),
        ("Check the model", "Unusual rows", "Chrysler Imperial"),
        ("Check the model", "Shape of the residuals", "kurtosis"),
        ("Resample", "Bootstrap", "Boot SE"),
        ("Resample", "Could the fit be luck?", "Null.mean"),
    ],
)
def test_each_analysis_runs_from_its_menu(user, menu, title, shown):
    user.open(CARS)
    user.build("mpg ~ wt + hp")
    user.choose("Analyse", menu, title)
    user.press("OK")
    assert shown in user.output


def test_the_verdicts_follow_a_change_of_theme(user):
    panel = open_check_up(user, CARS, "mpg ~ hp")
    for name, is_dark in (("Dark", True), ("Light", False)):
        user.choose("View", "Theme", name)
        settle(user)
        picture = panel.verdicts.viewport().grab().toImage()
        assert (picture.pixelColor(picture.width() - 3, picture.height() - 8).lightness() < 128) == is_dark


def test_two_clicks_lead_from_a_linear_model_of_counts_to_a_negative_binomial_one(user, tmp_path):
    random = np.random.default_rng(1)
    x = random.normal(size=300)
    counts = random.poisson(random.gamma(1.5, np.exp(x / 2)))
    (path := tmp_path / "nests.csv").write_text("eggs,x\n" + "".join(map("{},{:.3f}\n".format, counts, x)))
    panel = open_check_up(user, path, "eggs ~ x")
    assert panel.explanation.text().startswith("eggs is never below 0")
    for remedy in ("Use a Poisson model", "Use a negative binomial model"):
        user.press(remedy, panel)
        user.choose("Analyse", "Check the model", "Model check-up")
    assert [spec.kind for spec in user.session.document.models] == ["negative-binomial"]
    assert "shows no clear fault" in panel.summary.text()


def test_a_model_with_fewer_checks_can_follow_one_whose_last_check_is_selected(user):
    panel = open_check_up(user, CARS, "mpg ~ hp")
    user.keys(panel.verdicts, "End")
    take_step(user.bench, AddModel(ModelSpec("factor(gear) ~ hp", "M2", kind="multinomial")))
    user.choose("Analyse", "Check the model", "Model check-up")
    assert panel.summary.text().startswith("M2 ") and panel.verdicts.topLevelItemCount() < 6


def test_the_check_up_and_the_preview_are_in_a_readers_terms(user):
    panel = open_check_up(user, CARS, "mpg ~ scale(hp, scale = FALSE) * scale(disp, scale = FALSE) + wt")
    texts = [panel.summary.text()]
    for place in range(panel.verdicts.topLevelItemCount()):
        user.click_item(panel.verdicts, panel.verdicts.topLevelItem(place).text(0))
        texts += [panel.verdicts.topLevelItem(place).text(2), panel.explanation.text(), panel.tests.text()]
    assert "(centred)" in " ".join(texts) and "scale(" not in " ".join(texts)
    user.wait()
    preview = Preview()
    user.qtbot.addWidget(preview)
    preview.resize(440, 300)
    preview.show_trial(try_model(context_for(user.session.document), user.session.model))
    *_, name, numbers = preview.toPlainText().splitlines()
    assert name == "hp (centred) × disp (centred)" or numbers.startswith("hp (centred) × disp (centred)")
    assert len(re.findall(r"\d\.\d", numbers)) >= 3


def test_a_residual_plot_of_an_imputed_model_leads_to_that_of_the_complete_rows(user):
    user.open(CASES / "gaps-above-outlier.csv")
    take_step(user.bench, AddModel(ModelSpec(REFERENCE, imputations=5)))
    user.wait()
    user.bench.commands["plot-residuals"].trigger()
    user.wait()
    view = user.bench.docks["plot-residuals"].widget()
    user.press("Check the model of the complete rows", view)
    assert "M2" in view.plot.title and not user.session.model.imputations
    assert not view.findChild(QPushButton).isVisible()
