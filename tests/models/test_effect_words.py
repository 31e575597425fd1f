"""The words for models that are not linear, where a plain reading would mislead."""

import numpy as np
import pytest
from scipy.special import expit

from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import result_text
from regdesk.results.result import Offer, Reading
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
    assert "to 73.1% where it is 30:" in words(result)
    assert words(result).count("where the fitted curve turns") == 1
    assert "No single ratio describes x" in " ".join(result.notes)


def test_a_mostly_constant_predictor_is_read_by_one_step():
    table = table_of(x=[0] * 40 + [1] * 6 + [5] * 2, y=[0, 1] * 24)
    assert "where x is 0 to 50.0% where it is 1:" in words(summary(table, "y ~ x"))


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
    (offer,) = (part for part in summary(table, "dead/n ~ dose", "gaussian").parts if isinstance(part, Offer))
    # R's budworm males: glm(cbind(dead, 20 - dead) ~ dose, binomial).
    assert "1.2589" in result_text(analyse("summary", table, offer.step.spec))
