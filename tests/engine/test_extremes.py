"""Sizes that a slip of the keyboard gives, and the fewest rows."""

import math

import numpy as np
import pytest

from regdesk.engine.group_tests import welch_test
from regdesk.engine.imputation.pooling import pooled_r_squared
from regdesk.engine.shape import skewness_and_kurtosis


def test_one_huge_value_has_the_shape_of_one_success_in_four():
    assert skewness_and_kurtosis(np.array([1, 2, 3, 1e300])) == pytest.approx([2 / math.sqrt(3), 7 / 3])


def test_groups_that_are_constant_beside_another_have_no_welch_test():
    assert welch_test(np.full(3, 5.0), np.array([1, 2, 1e299]), np.array([1, 1, 1e300])) is None


def test_three_rows_say_nothing_about_r_squared():
    assert pooled_r_squared(np.full(5, 0.49), 3, 0.95) == pytest.approx((0.49, 0, 1))
