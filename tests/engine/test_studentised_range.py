import math

import numpy as np
import pytest
from scipy.stats import studentized_range

from regdesk.engine.distributions import t_p_value
from regdesk.engine.studentised_range import tukey_critical, tukey_p_values


@pytest.mark.parametrize(("groups", "df"), [(3, 1), (4, 7), (12, 60), (200, 3), (200, 5000)])
def test_p_values_and_critical_values_are_scipys(groups, df):
    t_values = np.array([0, -0.7, 2.5, 4.4, 6, *tukey_critical(0.95, groups, np.array([df]))])
    expected = studentized_range.sf(math.sqrt(2) * np.abs(t_values), groups, df)
    assert tukey_p_values(t_values, groups, np.full(6, df)) == pytest.approx(expected, abs=1e-10)
    assert expected[-1] == pytest.approx(0.05, abs=1e-10)


def test_far_in_the_tail_the_pairs_are_as_good_as_separate():
    t_values = np.array([15.0, 30.0])
    bonferroni = 6 * t_p_value(t_values, 10**6)
    assert tukey_p_values(t_values, 4, np.full(2, 10**6)) == pytest.approx(bonferroni, rel=1e-9, abs=0)


def test_gaps_and_infinities_pass_through():
    np.testing.assert_equal(
        tukey_p_values(np.array([np.nan, np.inf, 1e200]), 3, np.full(3, 9)), [np.nan, 0, 0]
    )
    assert math.isnan(tukey_critical(0.95, 3, np.zeros(1))[0])


def test_each_pair_may_have_its_own_df():
    df, t_values = np.geomspace(2.5, 400, 20), np.linspace(0.5, 5, 20)
    expected = studentized_range.sf(math.sqrt(2) * t_values[::4], 5, df[::4])
    assert tukey_p_values(t_values, 5, df)[::4] == pytest.approx(expected, rel=1e-6)
    critical = math.sqrt(2) * tukey_critical(0.95, 5, df)[::9]
    assert studentized_range.sf(critical, 5, df[::9]) == pytest.approx(0.05, rel=1e-6)
