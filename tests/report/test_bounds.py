"""A value short of its bound never reads as the bound."""

import numpy as np
import pytest

from regdesk.results.result import Reading
from regdesk.results.wording import bounded, percent, times_larger
from tests.helpers.models import analyse, table_of


@pytest.mark.parametrize(
    ("value", "text", "share"),
    [
        (0.9991, ".9991", "99.9%"),
        (0.99996, ".99996", "99.996%"),
        (-0.996, "-.996", "-99.6%"),
        (0.994, ".99", "99.4%"),
        (1 - 2e-16, "1.00", "100.0%"),
    ],
)
def test_digits_are_added_only_where_rounding_would_reach_one(value, text, share):
    assert (bounded(value), percent(value)) == (text, share)


def test_nothing_short_of_one_reads_as_one():
    for value in 1 - 10 ** np.random.default_rng(1).uniform(-11, 0, 2000):
        assert float(bounded(value)) < 1 > float(bounded(value, 3))
        assert float(percent(value).removesuffix("%")) < 100


def test_a_large_increase_is_a_multiple():
    assert (times_larger(0.125), times_larger(1130.895)) == ("12.5% larger", "1,132 times as large")


def test_a_large_effect_on_a_logged_outcome_is_a_multiple():
    table = table_of(y=[1, 2, 4, 1000, 2000, 4000], g=list("aaabbb"))
    readings = [
        part.text for part in analyse("summary", table, "log(y) ~ g").parts if isinstance(part, Reading)
    ]
    assert "y is 1,000 times as high as for a (95% CI 208 to 4,813 times)." in readings[-1]
