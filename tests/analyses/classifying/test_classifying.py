from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.readers import read_table
from regdesk.engine.roc import Ranking, area_interval, area_under_curve
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.results.plots import Line, Points
from regdesk.results.result import ChangeModel, Offer
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.reading import reading_of
from tests.helpers.scripts import faults, run_scripts

NAMES = ("classification", "roc", "calibration")
DOSES = {"dose": [1, 2, 3, 4, 5], "dead": [1, 4, 9, 13, 18], "n": [20, 20, 18, 20, 21]}


def logistic(formula, **settings):
    return ModelSpec(formula, **{"kind": "binomial", **settings})


def cars():
    return read_table(RESOURCES / "examples" / "mtcars.csv").table


def numbers(result):
    return np.concatenate(
        [
            np.array(f.values, float)
            for t in result.tables.values()
            for f in t.fields
            if not isinstance(f.values[0], str)
        ]
    )


def survey(seed=1, n=150):
    random = np.random.default_rng(seed)
    x, g = random.normal(size=n), random.choice(["a", "b", "c"], n)
    chance, trials = 1 / (1 + np.exp(-x - (g == "b"))), random.integers(0, 6, n)
    return table_of(
        y=np.where(random.random(n) < chance, "yes", "no").tolist(),
        x=np.where(np.arange(n) == 3, np.nan, x),
        g=g.tolist(),
        site=random.choice(list("QwErTyUiOpAsDfG"), n).tolist(),
        w=random.random(n) + 0.2,
        k=random.integers(0, 4, n),
        n=trials,
        s=random.binomial(trials, chance),
    )


def test_the_area_and_its_error_are_those_of_proc():
    expected = r_json(
        "r <- pROC::roc(mtcars$vs, fitted(glm(vs ~ mpg, binomial, mtcars)), quiet = TRUE)",
        "exact(c(r$auc, sqrt(pROC::var(r))))",
    )
    table = analyse("roc", cars(), logistic("vs ~ mpg")).tables["auc"]
    assert [table["auc"][0], table["std.error"][0]] == pytest.approx(floats(expected), rel=1e-10)
    assert 0.5 < table["conf.low"][0] < table["auc"][0] < table["conf.high"][0] < 1


@pytest.mark.parametrize("seed", range(5))
def test_the_area_counts_every_pair_and_single_clusters_give_delongs_error(seed):
    random = np.random.default_rng(seed)
    scores, events = random.integers(0, 9, 40) / 8, 1.0 * (random.random(40) < 0.4)
    pairs = (np.sign(scores[events == 1][:, None] - scores[events == 0]) + 1) / 2
    error = np.sqrt(sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1)))
    counts, expected = np.array([events, 1 - events]), pytest.approx((pairs.mean(), error))
    false, true = Ranking.of(scores, *counts).curve()
    assert np.diff(false) @ (true[1:] + true[:-1]) / 2 == pytest.approx(pairs.mean())
    assert area_under_curve(scores, counts) == expected
    assert area_under_curve(scores, counts, np.arange(40)) == expected
    assert area_under_curve(np.tile(scores, 3), np.tile(counts, 3), np.tile(np.arange(40), 3)) == expected
    alike = random.integers(0, 3, 40) / 2
    pairs[alike[events == 1][:, None] == alike[events == 0]] = 0.5
    assert area_under_curve(scores, counts, alike=alike)[0] == pytest.approx(pairs.mean())


def test_folds_do_not_rank_cases_that_the_model_cannot_tell_apart():
    titanic = read_table(RESOURCES / "examples" / "Titanic.csv").table
    for formula, area in (("Survived ~ 1", 0.5), ("Survived ~ Sex", (344 / 711 + 1364 / 1490) / 2)):
        assert analyse("roc", titanic, logistic(formula)).tables["auc"]["auc"] == pytest.approx([area] * 2)


def test_a_perfect_ranking_has_no_interval():
    assert np.isnan(area_interval(1.0, 0.0, 0.95)).all()


def test_the_table_is_rs_and_is_set_against_guessing():
    expected = r_json("m <- glm(vs ~ mpg, binomial, mtcars)", "c(table(m$y, fitted(m) >= 0.3))")
    result = analyse("classification", cars(), logistic("vs ~ mpg"), cutoff=0.3)
    counts = result.tables["counts"]
    assert [*counts["predicted.event"], *counts["predicted.other"]] == expected[::-1]
    assert "Always guessing “0” would be right in 56.2%" in reading_of(result)
    assert "flatter" in reading_of(result)
    assert "does no better" in reading_of(analyse("classification", cars(), logistic("vs ~ mpg"), cutoff=1))


def test_a_chance_exactly_at_the_cut_off_predicts_the_event():
    table = table_of(y=[0, 1, 0, 1, 0, 0, 0, 1], g=list("aaaabbbb"))
    assert list(analyse("classification", table, logistic("y ~ g")).tables["counts"]["predicted.event"]) == [
        2,
        2,
    ]


def test_calibration_has_wilsons_intervals():
    table = analyse("calibration", table_of(**DOSES), logistic("cbind(dead, n - dead) ~ dose")).tables[
        "calibration"
    ]
    expected = r_json("", "exact(prop.test(4, 20, correct = FALSE)$conf.int)")
    assert (table["n"][1], table["observed"][1]) == (20, 0.2)
    assert [table["conf.low"][1], table["conf.high"][1]] == pytest.approx(floats(expected))


@pytest.mark.parametrize("name", NAMES[1:])
def test_trials_weights_and_frequencies_give_what_single_cases_do(name):
    counts = np.column_stack([DOSES["dead"], np.subtract(DOSES["n"], DOSES["dead"])]).ravel()
    long = {"dose": np.repeat(DOSES["dose"], 2), "y": np.tile([1, 0], 5)}
    singly = analyse(
        name, table_of(**{key: np.repeat(each, counts) for key, each in long.items()}), logistic("y ~ dose")
    )
    for table, spec in (
        (table_of(**DOSES), logistic("cbind(dead, n - dead) ~ dose")),
        (table_of(**DOSES), logistic("I(dead / n) ~ dose", weights="n")),
        (table_of(**long, k=counts), logistic("y ~ dose", weights="k")),
        (table_of(**long, k=counts).counted_by("k"), logistic("y ~ dose")),
    ):
        assert numbers(analyse(name, table, spec)) == pytest.approx(numbers(singly), rel=1e-7)


def test_cross_validation_exposes_noise_and_keeps_clusters_whole():
    random = np.random.default_rng(3)
    noise = {f"x{k}": np.repeat(random.normal(size=80), 4) for k in range(10)}
    table = table_of(y=np.repeat(np.arange(80) % 2, 4), who=np.repeat(np.arange(80), 4), **noise)
    spec = logistic(f"y ~ {' + '.join(noise)}")
    own, by_row = analyse("roc", table, spec).tables["auc"]["auc"]
    by_cluster = analyse("roc", table, replace(spec, cluster="who")).tables["auc"]["auc"][1]
    assert own > by_row > by_cluster + 0.05
    assert by_cluster < 0.6


def test_separation_in_a_fold_is_told_and_firths_method_offered():
    result = analyse("roc", cars(), logistic("am ~ wt + hp"))
    assert len(result.tables["auc"]) == 1
    assert "no cross-validated AUC" in " ".join(result.notes)
    (step,) = (
        part.step for part in result.parts if isinstance(part, Offer) and isinstance(part.step, ChangeModel)
    )
    assert len(analyse("roc", cars(), step.spec).tables["auc"]) == 2


def test_the_curve_passes_through_the_fitted_chances_over_every_row():
    (plot,) = analyse("fitted-curve", cars(), logistic("vs ~ mpg")).figures
    (line,) = (layer for layer in plot.layers if isinstance(layer, Line))
    rows = next(layer for layer in plot.layers if isinstance(layer, Points))
    intercept, slope = fit(cars(), "vs ~ mpg", kind="binomial").coefficients
    assert line.y == pytest.approx(1 / (1 + np.exp(-intercept - slope * line.x)))
    assert (rows.x.tolist(), rows.y.tolist()) == (cars()["mpg"].data.tolist(), cars()["vs"].data.tolist())


def test_groups_are_drawn_with_their_observed_shares():
    table = table_of(y=[0, 1, 0, 1, 0, 0, 0, 1], g=list("aaaabbbb"))
    (plot,) = analyse("fitted-curve", table, logistic("y ~ g", references=(("g", "b"),))).figures
    (dots,) = (layer for layer in plot.layers if isinstance(layer, Points))
    assert {plot.x.categories[round(x)]: y for x, y in zip(dots.x, dots.y, strict=True)} == {
        "a": 0.5,
        "b": 0.25,
    }


@pytest.mark.parametrize("name", NAMES)
def test_other_kinds_are_refused(name):
    for kind in ("gaussian", "poisson"):
        with pytest.raises(UserError, match="does not apply"):
            analyse(name, cars(), ModelSpec("vs ~ mpg", kind=kind))


def test_the_exported_script_gives_the_same_numbers_in_r(tmp_path):
    specs = (
        logistic("y ~ x * g", event="no", level=0.9),
        logistic("y ~ g", firth=True),
        logistic("y ~ x", weights="w", se="HC3", link="probit"),
        logistic("y ~ x + offset(w)", weights="k"),
        logistic("y ~ x + g", cluster="site"),
        logistic("cbind(s, n - s) ~ x + g", link="cloglog"),
        logistic("cbind(s, n - s) ~ x", kind="quasibinomial"),
    )
    documents = [Document(survey()).with_new_model(spec, NAMES) for spec in specs]
    documents.append(Document(survey().counted_by("k")).with_new_model(specs[4], NAMES))
    for document, (errors, printed) in zip(documents, run_scripts(documents, tmp_path), strict=True):
        assert [len(each.table) for each in printed if each.table.name == "auc"] == [2]
        assert len(printed) == 4
        assert not faults(document, errors, printed)
