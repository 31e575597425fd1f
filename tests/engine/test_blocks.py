import numpy as np
import pytest

from regdesk.engine.arrays import distinct_values
from regdesk.engine.blocks import sums_by_group


@pytest.mark.parametrize(
    "groups", [[0, 0, 1, 1, 2, 2, 2], [2, 2, 0, 1, 1, 1, 1], [1, 0, 1, 2, 0, 2, 1], [900, 0, 900, 5, 5, 0, 5]]
)
def test_sums_by_group_however_the_rows_are_ordered(groups):
    groups, lines = np.array(groups), np.array([2.0 ** np.arange(7), np.ones(7)])
    found = sums_by_group(lambda rows: lines[:, rows], groups, [slice(0, 4), slice(4, 7)])
    assert found.tolist() == [
        lines[:, groups == each].sum(axis=1).tolist() for each in range(max(groups) + 1)
    ]


@pytest.mark.parametrize(
    "values", [[3.0, -1, 3, 0], [0.5, 1.5, 0.75], [1e18, 1e18 + 256, 0], [7], [1, np.inf]]
)
def test_distinct_values_are_numpys(values):
    found, expected = distinct_values(np.array(values)), np.unique(values, return_inverse=True)
    assert [each.tolist() for each in found] == [each.tolist() for each in expected]
