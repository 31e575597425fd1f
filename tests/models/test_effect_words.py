"""The words for models that are not linear, where a plain reading would mislead."""

import numpy as np
import pytest
from scipy.special import expit

from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import result_text
from regdesk.results.result import ChangeModel, Offer, Reading
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of


def summary(table, formula, kind="binomial", **settings):
    return analyse("summary", table, ModelSpec(formula, kind=kind, **settings))


def words(result):
    return " ".join(part.text for part in result.parts if isinstance(part, Reading))


def test_a_curve_is_read_up_to_its_peak_and_down_from_it():
    x = np.arange(0, 101.0)
    table = table_of(x=x, hits=np.round(1000 * expit(1 - ((x - 30) / 30) ** 2)), n=[1000] * 101)
    result = summary(table, "cbind(hits, n - hits) ~ x + I(x^2)")
    assert "and 73.1% where it is 30:" in words(result)
    assert words(result).count("where the fitted curve turns") == 1
    assert "No single ratio describes x" in " ".join(result.notes)


def test_a_mostly_constant_predictor_is_read_by_one_step():
    table = table_of(x=[0] * 40 + [1] * 6 + [5] * 2, y=[0, 1] * 24)
    assert "where x is 0, and 50.0% where it is 1:" in words(summary(table, "y ~ x"))


def test_complete_separation_is_still_named_after_firth_and_gets_no_symmetric_interval():
    table = table_of(x=range(20), y=[0] * 10 + [1] * 10)
    result = summary(table, "y ~ x", firth=True)
    assert "settle the outcome in every row" in " ".join(result.notes)
    assert "CI" not in words(result)
    with pytest.raises(UserError, match="no misses to check"):
        analyse("check-up", table, ModelSpec("y ~ x", kind="binomial", firth=True))


def test_counts_out_of_trials_are_led_to_the_logistic_model():
    table = table_of(dose=range(6), dead=[1, 4, 9, 13, 18, 20], n=[20] * 6)
    with pytest.raises(UserError, match="out of how many trials"):
        summary(table, "dead ~ dose")
    parts = summary(table, "dead/n ~ dose", "gaussian").parts
    (offer,) = (part for part in parts if isinstance(part, Offer) and isinstance(part.step, ChangeModel))
    # R's budworm males: glm(cbind(dead, 20 - dead) ~ dose, binomial).
    assert "1.2589" in result_text(analyse("summary", table, offer.step.spec))


def test_a_count_is_read_as_the_ratio_that_the_table_tests():
    result = summary(table_of(y=[5, 6, 4, 5, 2, 3, 2, 3], g=list("aaaabbbb")), "y ~ g", "poisson")
    low, high = 0.5 * np.exp(np.array([-1, 1]) * 1.959964 * np.sqrt(1 / 20 + 1 / 10))
    assert f"0.500 times as much (95% CI {low:.3f} to {high:.2f} times)" in words(result)
    assert "compatible with no difference" in words(result)


def test_every_result_of_an_ordinal_model_says_when_the_odds_are_far_from_proportional():
    def notes(second):
        y = np.repeat([1, 2, 3] * 2, [100, 100, 100, *second])
        table = table_of(y=y, g=["a"] * 300 + ["b"] * 300)
        return " ".join(analyse("means", table, ModelSpec("y ~ g", kind="ordinal")).notes)

    assert "differ between the cuts" in notes([40, 220, 40])
    assert "differ between the cuts" not in notes([60, 90, 150])
