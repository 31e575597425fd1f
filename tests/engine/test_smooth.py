from pathlib import Path

import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.data.readers import read_table
from regdesk.engine.smooth import loess_curve
from tests.helpers.models import fit, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json


@pytest.mark.parametrize(("n", "tolerance"), [(20, 1e-9), (131, 1e-9), (1000, 1e-9), (21_000, 2e-3)])
def test_matches_r_loess(n, tolerance):
    random = np.random.default_rng(n)
    x = random.lognormal(sigma=0.5, size=n)
    y = np.sin(2 * x) + random.normal(size=n)
    data = r_data_frame(table_of(x=x, y=y))
    setup = f"d <- {data}; m <- loess(y ~ x, d, statistics = 'none', surface = 'direct')"
    at, heights = loess_curve(x, y)
    expected = floats(r_json(setup, f"exact(predict(m, {r_data_frame(table_of(x=at))}))"))
    assert heights == pytest.approx(expected, abs=tolerance)


def test_a_calibration_over_three_decades():
    table = read_table(Path(__file__).parents[1] / "faults/results/standards.csv").table
    table = table.with_column(Column.numeric("w", table["conc"].data ** -2))
    model = fit(table, "area ~ conc", weights="w")
    at, heights = loess_curve(model.fitted, model.weighted_residuals)
    for place, height in zip(at[-2:], heights[-2:], strict=True):
        there = model.weighted_residuals[np.isclose(model.fitted, place)]
        assert there.min() < height < there.max()
    assert np.abs(heights).max() < 2.7


@pytest.mark.parametrize("shape", ["skewed", "gap", "dilutions", "lone"])
def test_stays_with_the_points(shape):
    random = np.random.default_rng(0)
    for n in (9, 15, 30, 80, 400) * 4:
        x = {
            "skewed": random.lognormal(sigma=3, size=n),
            "gap": random.normal(size=n) + 100 * (np.arange(n) % 2),
            "dilutions": 10.0 ** (np.arange(n) % 5) * (1 + 1e-9 * random.normal(size=n)),
            "lone": np.append(random.normal(size=n - 1), 1e4),
        }[shape]
        y = np.abs(random.normal(size=n))
        at, heights = loess_curve(x, y)
        assert y.min() <= heights.min() <= heights.max() <= y.max()
        assert set(at) <= set(x)
        assert (at[0], at[-1]) == (x.min(), x.max())


@pytest.mark.parametrize("counts", [(10, 10), (90, 10), (5, 5, 5), (30_000, 5)])
def test_few_distinct_values_give_a_curve_through_a_constant(counts):
    x = np.repeat(np.arange(len(counts), dtype=float), counts)
    assert loess_curve(x, np.full(len(x), 3.0))[1] == pytest.approx(3)


def test_nothing_to_smooth():
    assert len(loess_curve(np.ones(20), np.arange(20.0))[0]) == 0
