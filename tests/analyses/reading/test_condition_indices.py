import numpy as np
import pytest

from regdesk.results.result import Reading
from tests.helpers.models import analyse, table_of


def test_two_columns_follow_the_closed_form():
    """Columns at an angle θ have an index of cot(θ/2), which holds cos²(θ/2) of each variance."""
    angle = 0.02
    table = table_of(y=[1, 3, 2], a=[5, 0, 0], b=[7 * np.cos(angle), 7 * np.sin(angle), 0])
    result = analyse("vif", table, "y ~ 0 + a + b")
    found = result.tables["condition"]
    assert found["condition.index"] == pytest.approx([1, 1 / np.tan(angle / 2)])
    assert found["proportion.b"] == pytest.approx([np.sin(angle / 2) ** 2, np.cos(angle / 2) ** 2])
    assert [part for part in result.parts if isinstance(part, Reading)][-1].text.endswith("of a and b.")
