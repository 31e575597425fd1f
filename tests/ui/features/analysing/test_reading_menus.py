"""Exploring the data and reading a model, from the menus."""

from PySide6.QtTest import QTest

from tests.helpers.models import REFERENCE
from tests.helpers.paths import CASES

EXPLORE, READ = ("Analyse", "Explore the data"), ("Analyse", "Read the model")


def test_exploring_needs_no_model(user):
    user.open(CASES / "clean.csv")
    for path, expected in (
        ((*EXPLORE, "Descriptives"), "with no missing values"),
        ((*EXPLORE, "Correlations"), "The strongest correlation"),
        ((*EXPLORE, "Partial correlation"), "have a correlation of"),
        (("Plots", "Scatter-plot matrix"), "closest to a straight line"),
    ):
        user.choose(*path)
        user.press("OK")
        assert expected in user.output
    user.choose("Plots", "Scatter plot")
    QTest.keyClicks(user.dialog().editors["group"].widget, "group")
    user.press("OK")
    assert "Each group has its own line" in user.output


def test_each_reading_of_a_model_works_as_it_opens(user):
    user.open(CASES / "clean.csv")
    user.build(REFERENCE)
    for path, expected in (
        ((*READ, "Coefficient table"), "A tibble: 5 × 7"),
        ((*READ, "Standardised"), "steepest standardised slope"),
        ((*READ, "R²"), "interval for the population"),
        ((*READ, "Analysis of variance"), "413.81"),
        (("Analyse", "Check the model", "Collinearity"), "GVIF"),
        ((*READ, "What does controlling"), "changes most"),
        ((*READ, "Partial and semi-partial"), "Semi-partial"),
        (("Plots", "Observed against predicted"), "The largest miss"),
    ):
        user.choose(*path)
        if user.dialog():
            user.press("OK")
        assert expected in user.output
