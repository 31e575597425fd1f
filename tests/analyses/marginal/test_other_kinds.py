"""Predictions, means, slopes and marginal effects of every kind of model, on the outcome's own scale."""

import re
from dataclasses import replace

import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.marginal_effects import MarginalEffects
from regdesk.models.outcome_scale import chance_text
from regdesk.project.document import Document
from regdesk.results.plots import Plot, PlotGrid
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.outcomes import drawn_outcome
from tests.helpers.reading import reading_of
from tests.helpers.scripts import faults, run_scripts


def every_outcome(n=240):
    random = np.random.default_rng(3)
    x, z, days = random.uniform(1, 9, n), random.normal(size=n), random.integers(5, 60, n)
    g, h = random.choice(["a", "b", "c"], n, p=[0.45, 0.3, 0.25]), random.choice(["no", "yes"], n)
    eta = 0.25 * (x - 5) * (1 + (h == "yes")) - 0.4 * z + 0.6 * (g == "b") - 0.3
    trials = random.integers(1, 9, n)
    dead = random.binomial(trials, 1 / (1 + np.exp(-eta)))
    z[4] = np.nan
    table = table_of(
        **{"x": x, "z": z, "twin": 2 * x + 1, "g": g.tolist(), "h": h.tolist(), "days": days},
        dead=dead,
        alive=trials - dead,
        gap=np.where(g == "c", "no", h).tolist(),
        k=random.choice([1, 2, 5], n),
        w=random.integers(1, 4, n),
        site=[f"s{k}" for k in random.integers(0, 15, n)],
    )
    drawn = (
        drawn_outcome("binomial", "vote", eta, random),
        drawn_outcome("negative-binomial", "visits", eta + 2 * np.log(days / 30), random),
        drawn_outcome("gamma", "cost", eta / 2, random),
        drawn_outcome("ordinal", "grade", eta, random),
        drawn_outcome("multinomial", "travel", eta, random),
    )
    return replace(table, columns=(*table.columns, *drawn))


TABLE = every_outcome()
NAMES = ("predict", "means", "slopes", "interaction-plot", "marginal-effects")
SPECS = [
    ModelSpec("vote ~ g + x * h + z", kind="binomial"),
    ModelSpec("vote ~ g + x * z", kind="binomial", link="probit", event="no", level=0.9, se="HC3"),
    ModelSpec("cbind(dead, alive) ~ g + log(x) * h", kind="quasibinomial", link="cloglog"),
    ModelSpec("vote ~ g * gap + x * h", kind="binomial", firth=True),
    ModelSpec("visits ~ g + x * h + offset(log(days))", kind="poisson", cluster="site"),
    ModelSpec("visits ~ factor(k) + poly(x, 2) * z + offset(log(days))", kind="negative-binomial"),
    ModelSpec("visits ~ g + h * I(x - mean(x)) + cut(z, c(-9, 0, 9))", kind="quasipoisson", weights="w"),
    ModelSpec("cost ~ g + x * h", kind="gamma", link="inverse"),
    ModelSpec("log(cost + 1) ~ g + z * h + x + twin", kind="gamma"),
    ModelSpec("cost ~ g + x * h + I(x^2)", weights="w", se="HC1"),
    ModelSpec("grade ~ g + x * h + z", kind="ordinal", weights="w", level=0.9),
    ModelSpec("travel ~ g + z * h + log(x)", kind="multinomial", event="car", cluster="site"),
    ModelSpec("cost ~ g + log(x) * z", kind="gamma"),
    ModelSpec("cost ~ g + log(x) * z + (1 | site)"),
]


def test_the_exported_script_gives_every_number(tmp_path):
    documents = []
    for spec in SPECS:
        document = replace(Document(TABLE).with_new_model(spec), blocks=())
        for name in NAMES:
            at = {"at": {"x": [2, 5, 40]}} if name == "predict" else {}
            document = document.with_new_block(name, {"model": document.models[0].id, **at})
        documents.append(document)
    for spec, document, (errors, printed) in zip(
        SPECS, documents, run_scripts(documents, tmp_path), strict=True
    ):
        assert faults(document, errors, printed) == [], spec
        assert {each.block.analysis for each in printed} == {*NAMES} - {"interaction-plot"}


def test_the_numbers_are_those_of_emmeans_on_r_s_own_fits():
    logistic = SPECS[0]
    counts = ModelSpec("visits ~ g + x + offset(log(days))", kind="poisson")
    ordinal, nominal = (
        ModelSpec(f"{y} ~ g + x * h + z", kind=k)
        for y, k in (("grade", "ordinal"), ("travel", "multinomial"))
    )
    by_g = {"factor": "g"}
    checks = [
        (logistic, "means", by_g, "means", 'emmeans(logit, "g", type = "response")'),
        (logistic, "means", by_g, "pairs", 'pairs(emmeans(logit, "g", type = "response"))'),
        (logistic, "slopes", {}, "slopes", 'emtrends(logit, "h", "x", 1e-4, regrid = "response")'),
        (
            counts,
            "means",
            {"at": {"days": [30]}},
            "means",
            'emmeans(count, "g", offset = log(30), type = "r")',
        ),
        (counts, "means", {}, "pairs", 'pairs(emmeans(count, "g", type = "response"))'),
        (ordinal, "means", by_g, "pairs", 'pairs(emmeans(ord, ~ g | grade, mode = "prob"))'),
        (nominal, "means", by_g, "pairs", "pairs(emmeans(nom, ~ g | travel, df = Inf))"),
        (
            nominal,
            "means",
            by_g,
            "means",
            'update(regrid(emmeans(nom, ~ g | travel, df = Inf), "logit"), type = "r")',
        ),
    ]
    setup = f"""library(emmeans); d <- {r_data_frame(TABLE)}
        logit <- glm(vote ~ g + x * h + z, binomial, d, epsilon = 1e-14)
        count <- glm(visits ~ g + x + offset(log(days)), poisson, d, epsilon = 1e-14)
        ord <- MASS::polr(grade ~ g + x * h + z, d, Hess = TRUE, control = list(reltol = 1e-14))
        nom <- nnet::multinom(travel ~ g + x * h + z, d, reltol = 1e-14, trace = FALSE)
        ends <- function(grid) {{ s <- data.frame(confint(grid))
          exact(as.matrix(s[ncol(s) - c(4, 3, 1, 0)])) }}"""
    expected = r_json(setup, f"list({', '.join(f'ends({check[-1]})' for check in checks)})")
    for (spec, name, options, table, call), theirs in zip(checks, expected, strict=True):
        found = analyse(name, TABLE, spec, **options).tables[table]
        ours = np.concatenate([found[key] for key in ("estimate", "std.error", "conf.low", "conf.high")])
        np.testing.assert_allclose(ours, floats(theirs), rtol=1e-4, atol=1e-5, err_msg=call)


def two_by_two():
    return table_of(y=["yes"] * 31 + ["no"] * 69 + ["yes"] * 88 + ["no"] * 112, g=["a"] * 100 + ["b"] * 200)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_two_groups_give_their_shares_and_the_textbook_error(link):
    spec = ModelSpec("y ~ g", kind="binomial", link=link)
    found = analyse("marginal-effects", two_by_two(), spec).tables["marginal.effects"]
    error = np.sqrt(0.31 * 0.69 / 100 + 0.44 * 0.56 / 200)
    assert [found["estimate"][0], found["std.error"][0]] == pytest.approx([0.13, error], rel=1e-9)
    low, high = 100 * found["conf.low"][0], 100 * found["conf.high"][0]
    # Newcombe's interval, from Wilson's for each share.
    assert [low, high] == pytest.approx([1.27, 23.75], abs=0.4)
    assert (
        "The chance that y is yes is 31.0% where g is a, and 44.0% where it is b: 13.0 percentage "
        f"points higher (95% CI {low:.2f} to {high:.1f} higher)."
    ) in reading_of(analyse("summary", two_by_two(), spec))


def test_an_odds_ratio_is_worded_as_odds():
    text = reading_of(analyse("means", two_by_two(), ModelSpec("y ~ g", kind="binomial")))
    assert "chance that y is yes is 31.0% where g is a, and 44.0% where g is b" in text
    assert "The odds that y is yes are 1.75 times as large for b as for a (95% CI 1.05 to 2.91)" in text


@pytest.mark.parametrize("term", ["x", "log(x)"])
def test_slopes_keep_their_digits_over_many_orders_of_magnitude(term):
    x = np.geomspace(1e-14, 1, TABLE.row_count)
    table, spec = table_of(y=TABLE["visits"].data, x=x), ModelSpec(f"y ~ {term}", kind="poisson")
    model = fit_model(table, spec)
    expected = model.coefficients[1] * np.mean(model.fitted / (1 if term == "x" else x))
    found = analyse("marginal-effects", table, spec).tables["marginal.effects"]
    assert found["estimate"][0] == pytest.approx(expected, rel=1e-6)


def test_a_poisson_slope_is_the_coefficient_times_the_mean_count():
    spec = ModelSpec("visits ~ x + g + offset(log(days))", kind="poisson")
    result = analyse("marginal-effects", TABLE, spec)
    found = result.tables["marginal.effects"]
    assert list(found["term"]) == ["x", "g", "g"]
    expected = fit_model(TABLE, spec).coefficients[1] * TABLE["visits"].data.mean()
    assert found["estimate"][0] == pytest.approx(expected, rel=1e-8)
    assert f"average exposure, where days is {TABLE['days'].data.mean():.1f}" in reading_of(result)


@pytest.mark.parametrize("spec", [SPECS[0], SPECS[4], SPECS[7], SPECS[10]], ids=lambda spec: spec.kind)
def test_only_a_linear_model_has_a_prediction_interval(spec):
    result = analyse("predict", TABLE, spec, at={"x": [-30, 5, 12]})
    found = result.tables["predictions"]
    assert "pred.low" not in {field.key for field in found.fields} and "new case" not in reading_of(result)
    low, fit, high = (
        found[key][~np.isnan(found["estimate"])] for key in ("conf.low", "estimate", "conf.high")
    )
    assert len(fit) and (low >= 0).all() and (low <= fit).all() and (fit <= high).all()


def test_plots_name_what_they_show():
    def figure(spec, **options):
        parts = analyse("interaction-plot", TABLE, spec, **options).parts
        return next(part for part in parts if isinstance(part, Plot | PlotGrid))

    assert figure(SPECS[0]).y.label == "Chance that vote is yes"
    assert figure(SPECS[4], at={"days": [7]}).y.label == "Mean count of visits for days of 7"
    assert [plot.title for plot in figure(SPECS[11]).plots] == [
        f"travel is {k}" for k in ("car", "bus", "on foot")
    ]
    assert figure(SPECS[10], predictor="z").legend == ("1", "2", "3")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["binomial", "ordinal", "multinomial"])
def test_separated_data_give_no_result(name, kind):
    x = np.arange(30.0)
    y = ["a"] * 15 + ["b"] * 15 if kind == "binomial" else ["a"] * 10 + ["b"] * 10 + ["c"] * 10
    with pytest.raises(UserError, match=r"\bx\b"):
        analyse(name, table_of(y=y, x=x, g=["u", "v"] * 15), ModelSpec("y ~ x * g", kind=kind))


def test_a_large_model_s_words_say_that_they_rest_on_a_sample():
    table, spec = every_outcome(12_000), ModelSpec("vote ~ h + x", kind="binomial")
    text = reading_of(analyse("summary", table, spec))
    assert "a random 10,000 of the rows" in text
    exact = analyse("marginal-effects", table, spec).tables["average.predictions"]["from"][0]
    assert float(re.search(r"is ([\d.]+)% where h is no", text)[1]) == pytest.approx(100 * exact, abs=0.5)


@pytest.mark.parametrize("kind", ["binomial", "poisson", "ordinal"])
def test_intervals_of_marginal_effects_cover_the_truth(kind):
    random, n, samples = np.random.default_rng(5), 300, 200
    x, g = random.normal(size=n), random.integers(0, 2, n)

    def eta(x, g):
        return 0.7 * x + 0.5 * g - 0.4 * x * g - 0.3

    def mean(x, g):
        """Of an ordinal outcome, the chance of the top category."""
        return (np.exp(eta(x, g)) if kind == "poisson" else 1 / (1 + np.exp(-eta(x, g)))).mean()

    truth, covered = np.array([(mean(x + 1e-5, g) - mean(x - 1e-5, g)) / 2e-5, mean(x, 1) - mean(x, 0)]), []
    for _ in range(samples):
        cuts = [-1, 0] if kind == "ordinal" else [0]
        y = (
            random.poisson(np.exp(eta(x, g)))
            if kind == "poisson"
            else np.digitize(eta(x, g) + random.logistic(size=n), cuts)
        )
        effects = MarginalEffects(
            fit_model(table_of(y=y, x=x, g=g), ModelSpec("y ~ x * g", kind=kind)), np.arange(n)
        )
        number, group = effects.predictors
        found = [*effects.slopes([number]), effects.changes(effects.comparisons(group))[0].effect]
        low, high = np.array([each.interval(0.95) for each in found])[:, :, -1].T
        covered.append((low < truth) & (truth < high))
    # Three standard errors of the share.
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.047)


def test_no_chance_is_rounded_to_certainty():
    texts = [chance_text(chance) for chance in (0.314, 0.0004, 0.9996, 1e-9, 1.0)]
    assert texts == ["31.4%", "0.040%", "99.960%", "under 0.0001%", "over 99.9999%"]
