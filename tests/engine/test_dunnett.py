import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.engine.distributions import t_p_value
from regdesk.engine.dunnett import LargestT
from tests.helpers.oracle import floats, r_json


def of_sizes(control, *others):
    loadings = np.sqrt(np.divide(others, np.add(others, control)))
    return np.outer(loadings, loadings) + np.diag(1 - loadings**2)


@pytest.mark.parametrize(
    ("treatments", "df", "level", "tabled"),
    [(2, 5, 0.95, 3.03), (3, 20, 0.95, 2.54), (5, 10, 0.99, 3.99), (9, math.inf, 0.95, 2.69)],
)
def test_critical_values_are_those_of_dunnetts_table(treatments, df, level, tabled):
    assert LargestT(of_sizes(*[5] * (treatments + 1))).critical(level, df) == pytest.approx(tabled, abs=0.006)


def test_independent_normal_statistics_follow_sidak_far_into_the_tail():
    for size in (0.3, 2, 5, 12):
        expected = -math.expm1(4 * math.log1p(-math.erfc(size / math.sqrt(2))))
        assert LargestT(np.eye(4)).p_value(size, math.inf) == pytest.approx(expected, rel=1e-9, abs=0)


def test_rounding_in_the_diagonal_changes_nothing():
    exact = of_sizes(4, 9, 2, 30)
    found = [LargestT(exact * times).p_value(2.0, 9) for times in (1 - 1e-15, 1 + 1e-15)]
    assert found[0] == pytest.approx(found[1], rel=1e-12)


def test_tails_agree_with_mvtnorm():
    random = np.random.default_rng(1)
    awkward = [np.corrcoef(random.normal(size=(k, 12)) + 0.7 * random.normal(size=12)) for k in (3, 6)]
    cases = [(of_sizes(3, 40, 7), 1e-8), (of_sizes(4, 9, 2, 30), 2e-4), *((each, 1e-3) for each in awkward)]
    points = [(1.0, 1), (1.5, 30), (2.6, 7), (3.2, 200)]
    calls = [
        f"1 - mvtnorm::pmvt(rep(-{t}, {len(matrix)}), rep({t}, {len(matrix)}), df = {df}, abseps = "
        f"{error / 8},"
        f" corr = matrix(c({', '.join(map(repr, matrix.ravel().tolist()))}), {len(matrix)}), maxpts = 2e6)"
        for matrix, error in cases
        for t, df in points
    ]
    expected = floats(r_json("set.seed(1)", f"exact(c({','.join(call + chr(10) for call in calls)}))"))
    for (matrix, error), theirs in zip(cases, expected.reshape(len(cases), -1), strict=True):
        largest = LargestT(matrix)
        assert [largest.p_value(*point) for point in points] == pytest.approx(theirs, abs=error)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 200), min_size=3, max_size=7), st.floats(0.01, 60), st.floats(1, 1e7))
def test_a_tail_lies_between_that_of_one_test_and_sidaks(sizes, size, df):
    alone, found = t_p_value(size, df), LargestT(of_sizes(*sizes)).p_value(size, df)
    assert alone <= found <= -math.expm1((len(sizes) - 1) * math.log1p(-alone)) * (1 + 1e-6)
