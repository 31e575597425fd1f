from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from regdesk.support.bundled import RESOURCES

CARS = RESOURCES / "examples" / "mtcars.csv"


def settle(user):
    user.qtbot.wait(60)
    user.wait()


def test_a_simulation_follows_its_sliders_and_fields_with_no_data_open(user):
    user.choose("Learn", "Sampling from a correct model")
    window = user.dialog()
    settle(user)
    assert "400 samples of 30 rows" in window.notes.text() and not window.ok.isEnabled()
    QTest.keyClick(window.slider_fields["b1"].slider, Qt.Key.Key_Right)
    user.type(window.slider_fields["sample_size"].field, "200")
    user.type(window.slider_fields["seed"].field, "7")
    QTest.keyClick(window.slider_fields["seed"].field, Qt.Key.Key_Return)
    settle(user)
    assert "seed 7." in window.notes.text()
    assert window.isVisible() and window.slider_fields["sample_size"].slider.value() == 200
    assert window.view.figure.plots[1].layers[1].x == 2.1 and "of 200 rows" in window.notes.text()
    user.press("Reset")
    settle(user)
    assert window.view.figure.plots[1].layers[1].x == 2 and not window.view.is_stale


def test_noise_predictors_use_an_example_until_there_is_a_model_and_reach_the_output(user):
    user.choose("Learn", "Adding noise predictors")
    settle(user)
    assert user.dialog().view.figure.title == "Noise added to the example"
    user.press("Close")
    user.open(CARS)
    user.build("mpg ~ wt")
    user.choose("Learn", "Adding noise predictors")
    window = user.dialog()
    user.type(window.slider_fields["noise_columns"].field, "4")
    settle(user)
    last_line = window.numbers.text().splitlines()[-1].split()
    user.press("Add to the output")
    assert last_line[0] == "4" and " ".join(last_line) in " ".join(user.output.split())


def test_the_f_distribution_follows_its_sliders_and_marks_the_selected_model(user):
    user.open(CARS)
    user.build("mpg ~ qsec")
    user.choose("Learn", "The F distribution")
    window = user.dialog()
    QTest.keyClick(window.slider_fields["df1"].slider, Qt.Key.Key_Right)
    settle(user)
    assert window.view.figure.legend == ("F(6, 20)", "F(1, 30), for M1")
    assert window.view.figure.layers[-1].label == "M1: F = 6.38"


def test_a_study_is_planned_with_no_data_open(user):
    user.choose("Analyse", "Sample size and power")
    window = user.dialog()
    assert not window.slider_fields["change"].isVisible()
    QTest.keyClick(window.choice_boxes["effect"], Qt.Key.Key_Down)
    for key, text in (("predictors", "7"), ("tested", "2"), ("r2", "0.4")):
        user.type(window.slider_fields[key].field, text)
    settle(user)
    user.press("Copy the sentence")
    assert window.slider_fields["change"].isVisible()
    assert QGuiApplication.clipboard().text().startswith("A sample of 124 complete cases is needed")
