"""The Predict form, the forms of means and slopes, and the what-if profiler."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QRadioButton

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.ui.features.profiler.pane import ProfilerPane
from tests.helpers.models import REFERENCE, REFERENCE_FIT, table_of
from tests.helpers.paths import CASES
from tests.helpers.window import LEFT

MEAN_MASS = np.loadtxt(CASES / "clean.csv", delimiter=",", skiprows=1, usecols=2).mean()


def expected(dose, mass=MEAN_MASS, group="High"):
    return float(np.dot(REFERENCE_FIT, [1, dose, mass, group == "Low", group == "None"]))


@pytest.fixture
def modelled(user):
    user.open(CASES / "clean.csv")
    user.build(REFERENCE)
    return user


def profiler_of(user):
    user.choose("Analyse", "Predict", "What-if profiler")
    return user.window.findChild(ProfilerPane)


def panels(pane):
    return {predictor.name: panel for predictor, panel in pane.grid.panels.items()}


def test_typed_values_and_ticked_levels_are_predicted(modelled):
    modelled.press("Predict")
    fields = modelled.dialog().editors["at"].widget.fields
    assert fields["group"].placeholderText() == "High (the reference)"
    modelled.type(fields["dose"], "1,5; 2")
    fields["group"].actions()[0].trigger()
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    modelled.press("OK")
    assert modelled.session.document.blocks[-1].options["at"]["group"] == ["High", "Low", "None"]
    assert f"{expected(1.5, group='None'):.4f}"[:-1] in modelled.output


def test_an_unseen_level_is_named_in_the_form(modelled):
    modelled.press("Predict")
    modelled.type(modelled.dialog().editors["at"].widget.fields["group"], "Medium")
    modelled.press("OK")
    assert "never seen the level “Medium”" in modelled.dialog().error.text()


def test_rows_are_pasted(modelled):
    modelled.press("Predict")
    QGuiApplication.clipboard().setText("dose\tmass\tgroup\n1\t1500\tLow\n2\t1600\tNone\n")
    modelled.press("Paste rows")
    assert modelled.dialog().editors["new_rows"].widget.summary.text().startswith("2 rows")
    modelled.press("OK")
    assert f"{expected(2, 1600, 'None'):.4f}"[:-1] in modelled.output


def test_loaded_rows_outlast_their_file_and_doubts_are_asked_about(modelled, tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("dose;mass\n1,000;1,500\n")
    modelled.press("Predict")
    modelled.press("Load a file…")
    name = modelled.dialog(QFileDialog).findChild(QLineEdit)
    modelled.type(name, str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)
    modelled.wait()
    QTest.keyClick(modelled.dialog().findChildren(QRadioButton)[1], Qt.Key.Key_Space)
    modelled.qtbot.waitUntil(modelled.dialog().ok.isEnabled)
    modelled.press("OK")
    path.unlink()
    modelled.press("OK")
    assert modelled.session.document.blocks[-1].options["new_rows"] == {"dose": [1000], "mass": [1500]}


def test_means_slopes_and_the_plot_run_from_the_menu(modelled):
    modelled.build("yield ~ dose * group")
    for title in ("Group means", "Simple slopes", "Interaction plot"):
        modelled.choose("Analyse", "Interactions and groups", title)
        box = modelled.dialog().editors["by"].widget
        assert [box.itemText(index) for index in range(box.count())] == ["(automatic)", "dose", "group"]
        modelled.press("OK")
    assert all(text in modelled.output for text in ("High - Low", "dose.trend", "from parallel"))


def test_dragging_one_panel_moves_the_others(modelled):
    assert not modelled.bench.docks["profiler"].isVisible()
    pane = profiler_of(modelled)
    dose, mass = (panels(pane)[name].chart for name in ("dose", "mass"))
    middle = dose.view().rect.center().toPoint()
    QTest.mousePress(dose, LEFT, pos=middle)
    QTest.mouseMove(dose, middle + QPoint(40, 0))
    modelled.wait()
    assert dose.value == pytest.approx(dose.view().data_at((middle + QPoint(40, 0)).toPointF())[0], abs=0.05)
    np.testing.assert_allclose(mass.curve.lines[0], [expected(dose.value, x) for x in mass.curve.x])
    QTest.mouseRelease(dose, LEFT)
    assert mass.curve.beyond[[0, -1]].all() and not mass.curve.beyond.all()


def test_values_are_typed_stepped_reset_and_recorded(modelled):
    pane = profiler_of(modelled)
    dose, group = panels(pane)["dose"], panels(pane)["group"]
    modelled.type(dose.field, "lots")
    modelled.keys(dose.field, "Return")
    assert "needs a number" in pane.warning.text()
    modelled.type(dose.field, "50")
    modelled.keys(dose.field, "Return")
    modelled.keys(group.chart, "Right")
    modelled.wait()
    assert group.field.currentText() == "Low"
    assert dose.chart.prediction == pytest.approx(expected(50, group="Low"))
    assert "outside the range of the data in dose" in pane.warning.text()
    modelled.press("Add to the output")
    assert modelled.session.document.blocks[-1].options["at"] == {"dose": [50], "group": ["Low"]}
    profiler_of(modelled)
    modelled.press("Reset")
    assert (group.field.currentText(), pane.warning.text().strip()) == ("High", "")


def test_it_follows_the_selected_model_and_keeps_the_values(modelled):
    pane = profiler_of(modelled)
    modelled.keys(panels(pane)["dose"].chart, "End")
    modelled.build("log(yield) ~ dose")
    profiler_of(modelled)
    (panel,) = pane.grid.panels.values()
    assert pane.headline.text().startswith("M2 predicts median yield")
    assert panel.chart.value == panel.predictor.high


def test_three_hundred_predictors_are_scrolled_and_searched(user, tmp_path):
    names = ["y", *(f"x{number}" for number in range(300))]
    values = np.random.default_rng(0).normal(size=(320, 301))
    np.savetxt(tmp_path / "wide.csv", values, "%.3f", ",", header=",".join(names), comments="")
    user.open(tmp_path / "wide.csv")
    user.build("y ~ .")
    pane = profiler_of(user)
    assert len(panels(pane)) < 20
    user.keys(pane.grid, "PgDown")
    assert "x0" not in panels(pane)
    user.type(pane.search, "x299")
    user.wait()
    assert list(panels(pane)) == ["x299"] and panels(pane)["x299"].chart.curve is not None
    user.press("Predict")
    fields = user.dialog().editors["at"].widget
    user.type(fields.search, "x299")
    user.type(fields.fields["x299"], "1")
    user.type(fields.search, "x29")
    assert fields.fields["x299"].text() == "1" and fields.values() == {"x299": ["1"]}


def profiler_for(user, outcomes, kind):
    """Of two groups, which have the first and the second half of the outcomes."""
    table = table_of(y=list(outcomes), g=sorted("uv" * (len(outcomes) // 2)))
    user.session.open(Document(table).with_new_model(ModelSpec("y ~ g", kind=kind)))
    user.wait()
    return profiler_of(user)


def test_a_chance_is_profiled_with_no_prediction_interval(user):
    pane = profiler_for(user, "nnnynyyy", "binomial")
    assert pane.headline.text() == "M1: 25.0% is the chance that y is y"
    assert "new case" not in pane.intervals.text() and "prediction interval" not in pane.key.text()
    assert pane.category.isHidden() and not panels(pane)["g"].chart.grab().isNull()


def test_each_category_can_be_profiled(user):
    pane = profiler_for(user, "aabcabcc", "multinomial")
    assert pane.headline.text() == "M1: 25.0% is the chance that y is c"
    user.keys(pane.category, "Home")
    user.wait()
    assert pane.headline.text() == "M1: 50.0% is the chance that y is a"
    assert panels(pane)["g"].chart.curve.lines[0] == pytest.approx([0.5, 0.25])
    assert pane.intervals.text().endswith("Others: b 25.0%, c 25.0%.")


def test_the_profiler_gives_variables_their_units(modelled):
    def with_units(document):
        table = document.table
        for name in ("dose", "yield"):
            table = table.with_column(replace(table[name], given_unit="mg"))
        return replace(document, table=table)

    modelled.session.edit("Units", with_units)
    modelled.wait()
    pane = profiler_of(modelled)
    assert panels(pane)["dose"].title.text() == "dose (mg)"
    assert pane.headline.text().startswith("M1 predicts yield (mg): ")
