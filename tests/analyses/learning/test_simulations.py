import math

import numpy as np
import pytest

from regdesk.data.table import Table
from regdesk.engine.blocks import read_block
from regdesk.engine.simulation import UniformNoise
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.results.plots import Rule
from tests.helpers.checking import AWKWARD, assert_among, numbers_printed, unbalanced
from tests.helpers.models import HAPPINESS, analyse, fit, table_of, textbook

NO_DATA = Table.of([])


def test_a_correct_model_centres_on_the_truth_with_the_spread_that_theory_gives():
    result = analyse("correct-model", NO_DATA, seed=1)
    estimates = result.tables["estimates"]
    assert result.notes == ["400 samples of 30 rows; seed 1."]
    assert estimates["target"] == (10, 2, -1)
    assert (np.abs(estimates["mean"] - estimates["target"]) < 3 * estimates["sd"] / 20).all()
    large = analyse("correct-model", NO_DATA, b1=-4.5, sample_size=1000, reps=1000, seed=1).tables[
        "estimates"
    ]
    assert large["mean"][1] == pytest.approx(-4.5, abs=0.01)
    assert large["sd"][1:] == pytest.approx(3 / np.sqrt(1000 * np.array([25 / 12, 0.21])), rel=0.07)


def test_a_wrong_model_centres_on_the_best_line_and_marks_no_truth():
    x1, x2 = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 5, 40_001)[1::2], np.arange(10) < 7))
    population = table_of(x1=x1, x2=x2, y=10 * x2 + 2 * np.log(x1) ** x2)
    result = analyse("wrong-model", NO_DATA, sample_size=500, seed=1)
    estimates = result.tables["estimates"]
    assert estimates["target"] == pytest.approx(fit(population, "y ~ x1 + x2").fit.coefficients, abs=1e-3)
    assert (np.abs(estimates["mean"] - estimates["target"]) < 3 * estimates["sd"] / math.sqrt(600)).all()
    marks = [layer for plot in result.figures[0].plots for layer in plot.layers if isinstance(layer, Rule)]
    assert {mark.label for mark in marks} == {"Best line"}


def test_the_smallest_samples_and_no_noise():
    result = analyse("correct-model", NO_DATA, sample_size=5, noise=0, reps=2000, seed=1)
    assert result.tables["estimates"]["mean"] == pytest.approx([10, 2, -1])
    lost = int(result.notes[1].split(": ")[1].split()[0])
    assert lost / 2000 == pytest.approx(0.7**5 + 0.3**5, abs=0.025)


def test_noise_raises_r_squared_but_not_its_adjusted_value():
    path = analyse("noise-predictors", textbook(), HAPPINESS, seed=1).tables["fit"]
    assert path["r.squared"] == pytest.approx(1 - 0.1738 * (124 - np.arange(31)) / 124, abs=0.002)
    assert (np.diff(path["r.squared"]) > 0).all()
    assert path["adj.r.squared"] == pytest.approx(np.full(31, 0.8177), abs=0.002)


def test_one_run_is_the_fit_with_those_columns_and_stops_when_rows_run_out():
    x, y = np.arange(8.0), np.array([1, 3, 2, 5, 4, 9, 6, 7.0])
    result = analyse("noise-predictors", table_of(x=x, y=y), "y ~ x", reps=1, seed=3)
    noise = read_block(UniformNoise(8, 5, 3, 0))
    wider = fit(table_of(x=x, y=y, u=noise[0], v=noise[1]), "y ~ x + u + v")
    path = result.tables["fit"]
    assert [path["r.squared"][2], path["adj.r.squared"][2]] == pytest.approx(
        [wider.r_squared, wider.adjusted_r_squared]
    )
    assert len(path) == 6 and "only 5 noise columns" in result.notes[1]


def test_the_r_calls_agree_within_monte_carlo_error():
    table = unbalanced(80)
    runs = [
        (fit_model(table, spec), analyse("noise-predictors", table, spec, noise_columns=3, reps=600, seed=1))
        for spec in AWKWARD[1:4]
    ]
    model = fit_model(table, ModelSpec("y ~ a"))
    runs += [(model, analyse(name, NO_DATA, reps=1000, seed=1)) for name in ("correct-model", "wrong-model")]
    for (_, result), printed in zip(runs, numbers_printed(*runs), strict=True):
        (shown,) = result.tables.values()
        assert_among(
            [field.values for field in shown.fields[1:]], printed, 0, 0.003 if shown.name == "fit" else 0.15
        )
