import numpy as np
import pytest

from regdesk.engine.smooth import loess_curve
from tests.support.models import table_of
from tests.support.oracle import floats, r_data_frame, r_json


@pytest.mark.parametrize(("n", "tolerance"), [(20, 1e-9), (131, 1e-9), (1000, 1e-9), (25_000, 2e-3)])
def test_matches_r_loess(n, tolerance):
    random = np.random.default_rng(n)
    x = random.lognormal(sigma=0.5, size=n)
    y = np.sin(2 * x) + random.normal(size=n)
    setup = f"d <- {r_data_frame(table_of(x=x, y=y))}; m <- loess(y ~ x, d, statistics = 'none')"
    expected = floats(r_json(setup, "exact(predict(m, seq(min(d$x), max(d$x), length = 200)))"))
    assert loess_curve(x, y)[1] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("counts", [(10, 10), (90, 10), (5, 5, 5), (30_000, 5)])
def test_few_distinct_values_give_a_curve_through_a_constant(counts):
    x = np.repeat(np.arange(len(counts), dtype=float), counts)
    assert loess_curve(x, np.full(len(x), 3.0))[1] == pytest.approx(3)


def test_nothing_to_smooth():
    assert len(loess_curve(np.ones(20), np.arange(20.0))[0]) == 0
