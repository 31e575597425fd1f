import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from regdesk.engine import blocks
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.results.plots import Line, Plot, Points
from regdesk.results.result import RCall
from regdesk.support.errors import UserError
from tests.helpers.checking import AWKWARD, assert_among, numbers_printed, unbalanced
from tests.helpers.models import HAPPINESS, analyse, case, table_of, textbook


def test_the_textbook_bootstraps():
    result = analyse("bootstrap", textbook(), HAPPINESS, seed=1)
    support = result_json(result)["coefficients"][2]
    assert [support["conf.low"], support["conf.high"]] == pytest.approx([2.4, 5.0], abs=0.1)
    assert [support["model.conf.low"], support["model.conf.high"]] == pytest.approx([2.576159973, 4.99772241])
    assert max(map(len, result_text(result).splitlines())) <= 80
    in_r = [1.58042, 0.0046744, 0.026227]  # From 50,000 resamples.
    arrests = analyse("bootstrap", textbook("usarrests"), "Murder ~ Assault + UrbanPop", seed=1)
    assert arrests.tables["coefficients"]["std.error"] == pytest.approx(in_r, rel=0.03)
    assert in_r == pytest.approx([1.5, 0.0044, 0.026], rel=0.07)


def test_the_textbook_residual_shape():
    shape = analyse("residual-shape", textbook(), HAPPINESS, seed=1).tables["shape"]
    assert shape["estimate"] == pytest.approx([-0.599, 3.68], rel=1e-3)
    assert [shape["conf.low"][0], shape["conf.high"][0]] == pytest.approx([-0.97, -0.17], abs=0.02)
    assert [shape["conf.low"][1], shape["conf.high"][1]] == pytest.approx([2.9, 4.7], abs=0.06)


@pytest.mark.parametrize("method", ["permute", "resample"])
def test_the_textbook_null_test(method):
    result = analyse(
        "null-test", textbook("usarrests"), "Murder ~ Assault + UrbanPop + Rape", method=method, seed=1
    )
    test = result_json(result)["test"][0]
    assert test["statistic"] == pytest.approx(0.6507, abs=5e-5)
    assert test["p.value"] == 1 / 10_001 and abs(test["null.mean"]) < 0.003


def test_the_null_test_approaches_the_exact_permutation_test_with_ties():
    x, y = np.array([0, 0, 0, 1, 1, 1, 1.0]), np.array([1, 2, 2, 2, 3, 5, 3.0])
    sizes = np.abs(np.array(list(itertools.permutations(y))) @ (x - x.mean()))
    test = analyse("null-test", table_of(x=x, y=y), "y ~ x", reps=40_000, seed=1).tables["test"]
    assert test["p.value"][0] == pytest.approx(np.mean(sizes >= sizes[0] - 1e-9), abs=0.007)


def test_the_r_calls_agree_within_monte_carlo_error():
    table, more = unbalanced(70), {"reps": 8000, "seed": 1}
    clustered = ModelSpec("y ~ a", weights="total", cluster="site")
    runs = [
        (fit_model(table, spec), analyse(name, table, spec, **more, **options))
        for name, spec, options in [
            ("bootstrap", AWKWARD[3], {"test": "b = -1, gq = gr"}),
            ("bootstrap", replace(AWKWARD[4], se="HC3", weights="b"), {"interval": "bca", "sigma": True}),
            ("bootstrap", clustered, {"interval": "bca"}),
            ("bootstrap", ModelSpec("y ~ 1"), {}),
            ("residual-shape", AWKWARD[1], {}),
            ("null-test", ModelSpec("y ~ g", weights="w"), {"statistic": "F"}),
            ("null-test", ModelSpec("y ~ 0 + b"), {"method": "resample"}),
        ]
    ]
    for (_, result), printed in zip(runs, numbers_printed(*runs), strict=True):
        tables = result_json(result)
        for row in tables.get("coefficients", []):
            if row["estimate"] is not None:
                assert_among(
                    [row[key] for key in row if key.startswith(("model.", "estimate"))], printed, 1e-6
                )
                assert_among(row["std.error"], printed, rel=0.06)
                assert_among([row["conf.low"], row["conf.high"]], printed, 0, 0.3 * row["std.error"])
        for row in tables.get("joint", []) + tables.get("test", []):
            assert_among(row["statistic"], printed, rel=0.1 if "joint" in tables else 1e-6)
            assert_among(row["p.value"], printed, rel=0.1, margin=0.01)
        for row in tables.get("shape", []):
            assert_among([row["estimate"], row["conf.low"], row["conf.high"]], printed, 0.06, 0.05)


@pytest.mark.parametrize("name", ["bootstrap", "residual-shape", "null-test"])
def test_a_seed_gives_one_result_on_any_number_of_cores(name, monkeypatch):
    table = unbalanced(3000)

    def run(workers, seed):
        with ThreadPoolExecutor(workers) as pool:
            monkeypatch.setattr(blocks, "_POOL", pool)
            return result_json(analyse(name, table, "y ~ a + g", reps=700, seed=seed))

    assert run(1, 5) == run(4, 5) != run(4, 6)


def test_clusters_are_resampled_whole():
    table = unbalanced(60)
    copies = {name: np.repeat(table[name].data, 30) for name in ("y", "a")}
    copied = table_of(**copies, source=np.repeat(np.arange(60), 30))
    single = analyse("bootstrap", table, "y ~ a", seed=1)
    grouped = analyse("bootstrap", copied, ModelSpec("y ~ a", cluster="source"), seed=2)
    errors = [result.tables["coefficients"]["std.error"] for result in (single, grouped)]
    assert errors[1] == pytest.approx(errors[0], rel=0.04)
    assert "58 clusters of source" in grouped.notes[0]


def test_resamples_that_miss_a_rare_level_are_counted():
    table = table_of(y=np.sin(np.arange(40)), x=np.arange(40) + 1e9, g=["rare"] * 2 + ["a", "b"] * 19)
    result = analyse("bootstrap", table, "y ~ x + g", seed=1)
    assert result.tables["resamples"]["lost"][0] / 10_000 == pytest.approx((38 / 40) ** 40, abs=0.01)
    assert "“rare” of g is in only 2 rows" in result.notes[1]


def test_the_ellipse_holds_its_share_and_the_null_point_is_marked():
    result = analyse("bootstrap", unbalanced(80), "y ~ a + b + g", first="gr", second="a", seed=1)
    plot = next(figure for figure in result.figures if isinstance(figure, Plot))
    cloud, ellipse, _, null = plot.layers
    assert isinstance(cloud, Points) and isinstance(ellipse, Line)
    assert (plot.x.label, plot.y.label, cloud.noun, null.x[0], null.y[0]) == ("gr", "a", "Resample", 0, 0)
    sides = np.diff(ellipse.x) * (cloud.y[:, None] - ellipse.y[:-1])
    sides -= np.diff(ellipse.y) * (cloud.x[:, None] - ellipse.x[:-1])
    assert np.mean(np.abs(np.sign(sides).mean(axis=1)) == 1) == pytest.approx(0.95, abs=0.002)


def test_a_far_origin_costs_no_accuracy():
    table = case("unix-time.csv")
    near = table_of(temp=table["temp"].data, time=table["time"].data - table["time"].data[0])
    far, moved = (analyse("bootstrap", data, "temp ~ time", interval="bca", seed=1) for data in (table, near))
    for key in ("std.error", "conf.low", "conf.high"):
        assert far.tables["coefficients"][key][1] == pytest.approx(
            moved.tables["coefficients"][key][1], rel=1e-9
        )


def test_two_clusters_leave_the_joint_test_undefined():
    table = table_of(y=np.sin(np.arange(30)), a=np.arange(30), b=np.cos(np.arange(30)), c=np.arange(30) % 2)
    result = analyse(
        "bootstrap", table, ModelSpec("y ~ a + b", cluster="c"), test="a, b, (Intercept)", seed=1
    )
    assert math.isnan(result.tables["joint"]["p.value"][1]) and any(
        "undefined" in note for note in result.notes
    )


@pytest.mark.parametrize(
    ("name", "spec", "options", "message"),
    [
        ("bootstrap", "y ~ a + b", {"first": "a", "second": "a"}, "two different coefficients"),
        ("bootstrap", "y ~ a + b + total", {"first": "total"}, "total has no estimate"),
        ("bootstrap", "y ~ a + b", {"test": "c = 0"}, "no coefficient called “c”"),
        ("bootstrap", "y ~ a", {"reps": 0}, "Resamples must be a whole number"),
        ("bootstrap", "y ~ poly(a, 12) + poly(b, 12)", {"reps": 100}, "could not estimate every coefficient"),
        ("null-test", "y ~ 1", {}, "no predictors"),
        ("null-test", ModelSpec("y ~ a", cluster="site"), {}, "keeps clusters whole"),
        ("residual-shape", "total ~ a + b", {}, "fits every row exactly"),
    ],
)
def test_what_cannot_apply_says_why(name, spec, options, message):
    with pytest.raises(UserError, match=message):
        analyse(name, unbalanced(30), spec, seed=1, **options)


def exponential(curve, rate, noise):
    x = np.linspace(0, 10, 30)
    table = table_of(x=x, y=10 * np.exp(rate * x) + np.random.default_rng(5).normal(0, noise, 30))
    return table, ModelSpec("y ~ x", curve=curve)


def test_a_curve_has_no_joint_test_unless_asked():
    decay = exponential("exponential-decay", -0.4, 0.2)
    plain = analyse("bootstrap", *decay, reps=100, seed=1)
    assert "joint" not in plain.tables and len(plain.figures) == 1
    assert len(analyse("bootstrap", *decay, reps=100, seed=1, first="K").figures) == 2
    assert len(analyse("bootstrap", *decay, reps=100, seed=1, test="Plateau = 0").tables["joint"]) == 1


@pytest.mark.parametrize("interval", ["percentile", "bca"])
def test_the_interval_of_a_half_life_is_that_of_its_rate_and_of_r(interval):
    table, spec = exponential("exponential-decay", -0.4, 0.2)
    result = analyse("bootstrap", table, spec, reps=400, seed=1, interval=interval)
    rate, (half_life,) = result_json(result)["coefficients"][2], result_json(result)["derived"]
    ends = [half_life["conf.low"], half_life["conf.high"]]
    assert ends == pytest.approx([math.log(2) / rate[end] for end in ("conf.high", "conf.low")])
    code = [part.code for part in result.parts if isinstance(part, RCall)]
    assert code[-1].startswith("bootstrap_derived")
    (printed,) = numbers_printed((fit_model(table, spec), result))
    assert printed[-3:] == pytest.approx([half_life["estimate"], *ends], abs=0.2 * (ends[1] - ends[0]))


def test_a_rate_that_may_be_zero_gives_a_time_with_no_upper_limit():
    result = analyse("bootstrap", *exponential("exponential-growth", 0.002, 1), reps=200, seed=1)
    rates, times = result.tables["coefficients"], result.tables["derived"]
    assert rates["conf.low"][1] < 0 < rates["conf.high"][1]
    assert 0 < times["conf.low"][0] < times["estimate"][0] < times["conf.high"][0] == math.inf


def test_a_lone_slope_is_tested_without_the_intercept():
    x = np.arange(40.0)
    # Symmetric about the middle, so the slope is exactly zero.
    table = table_of(x=x, y=100 + np.cos(x - x.mean()))
    assert analyse("bootstrap", table, "y ~ x", seed=1).tables["joint"]["p.value"] == pytest.approx([1])
    both = analyse("bootstrap", table, "y ~ x", seed=1, first="(Intercept)")
    assert both.tables["joint"]["p.value"][0] < 0.001
