"""No intercept, empty cells, confounded terms, centred variables and variables far from zero."""

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.results.plots import Link
from regdesk.results.result import Refusal
from regdesk.support.errors import UserError
from tests.helpers.comparing import words
from tests.helpers.exact import correct_digits, solve_products
from tests.helpers.models import analyse, fault, fit, linear_analyses, table_of
from tests.helpers.oracle import floats, r_json


def test_equal_means_are_no_association_without_an_intercept():
    table = fault("equal-means.csv")
    result = analyse("anova", table, "y ~ 0 + g")
    assert "means are zero" in result.notes[0] and "evidence" not in words(result)
    assert result.tables["anova.with.intercept"]["statistic"][0] == pytest.approx(0, abs=1e-12)
    assert result.tables["effects"]["partial.eta.squared"][0] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("formula", ["y ~ 0 + g", "y ~ 0 + x", "y ~ 0 + x + g"])
def test_no_sentence_takes_a_far_mean_for_association(formula):
    y = 100 + np.tile([-1.0, 0, 1, 0, 1, -1, 1, -1, 0], 4)
    table = table_of(y=y, x=np.tile([50.0, 51, 52], 12), g=list("aaabbbccc") * 4, h=list("p" * 18 + "q" * 18))
    claims = (
        "100.0%",
        " 99.",
        "There is evidence (",
        "p < .001",
        "more than chance",
        "poor explanation",
        "= 1.00",
    )
    for name in ("summary", "rsq", "anova", "tidy", "importance", "null-test", "compare", "by-group"):
        text = words(analyse(name, table, formula, **({"by": "h"} if name == "by-group" else {})))
        assert not any(claim in text for claim in claims), (name, text)


def test_the_null_test_holds_its_level_with_weights_and_no_intercept():
    spec = ModelSpec("y ~ 0 + g", weights="w")
    p_value = analyse("null-test", fault("noise-weights.csv"), spec, seed=1).tables["test"]["p.value"][0]
    assert p_value == pytest.approx(0.14, abs=0.02)
    random, w = np.random.default_rng(1), np.tile([1.0, 2, 9, 30], 6)
    p_values = []
    for _ in range(400):
        table = table_of(y=1e6 + random.normal(size=24) / np.sqrt(w), g=list("abc") * 8, w=w)
        p_values += list(analyse("null-test", table, spec, reps=99, seed=1).tables["test"]["p.value"])
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08


def test_an_empty_cell_is_named_and_both_remedies_work():
    table = fault("empty-cell.csv")
    with pytest.raises(Refusal, match="no row has drug = C with sex = m") as refusal:
        analyse("anova", table, "y ~ drug * sex", type="3")
    second, smaller = (offer.step for offer in refusal.value.offers)
    assert isinstance(second, Link) and analyse("anova", table, "y ~ drug * sex", **second.options).tables
    assert analyse("anova", table, smaller.spec, type="3").tables
    for name in ("summary", "anova", "search", "means"):
        assert any(
            "drug = C with sex = m" in note for note in analyse(name, table, "y ~ drug * sex").notes
        ), name


@pytest.mark.parametrize("terms", ["Group + Mouse", "Mouse + Group"])
def test_a_treatment_confounded_with_the_animals_is_named_with_the_remedy(terms):
    with pytest.raises(Refusal, match="Group is the same within each level of Mouse") as refusal:
        analyse("vif", fault("mice.csv"), f"Weight ~ Day + {terms}")
    spec = refusal.value.offers[0].step.spec
    assert (spec.formula, spec.cluster) == ("Weight ~ Day + Group", "Mouse")


def test_tukeys_family_counts_only_the_means_that_can_be_estimated():
    result = analyse("means", fault("empty-cell.csv"), "y ~ drug * sex")
    pairs = result.tables["pairs"]
    known = ~np.isnan(pairs["p.value"])
    sizes = np.where(np.array(pairs["sex"]) == "f", 3, 2)[known]
    ranges = ", ".join(map(str, np.abs(pairs["statistic"][known]) * 2**0.5))
    code = (
        f"exact(ptukey(c({ranges}), c({', '.join(map(str, sizes))}), {pairs['df'][0]}, lower.tail = FALSE))"
    )
    np.testing.assert_allclose(pairs["p.value"][known], floats(r_json("", code)), rtol=1e-4)


def test_a_new_anova_adjusts_each_term_for_the_others():
    random = np.random.default_rng(1)
    x = random.normal(size=30) + np.arange(30) // 15
    table = table_of(y=x + random.normal(size=30), x=x, g=list("a" * 15 + "b" * 15))
    p_values = analyse("anova", table, "y ~ g + x").tables["anova"]["p.value"][:2]
    np.testing.assert_allclose(p_values, fit(table, "y ~ g + x").p_values[1:])


@pytest.mark.parametrize("centred", ["scale(m, scale = FALSE)", "scale(m)", "I(m - mean(m))", "c"])
def test_the_slope_at_the_mean_of_a_centred_moderator_is_the_coefficient(centred):
    x, m, error = np.random.default_rng(2).normal(size=(3, 50))
    table = table_of(y=np.where(m > 1, np.nan, x * m + error), x=x, m=m, c=m - m.mean())
    model = fit(table, f"y ~ x * {centred}")
    slopes = analyse("slopes", table, model.spec, predictor="x").tables["slopes"]
    assert slopes["estimate"][1] == pytest.approx(model.coefficients[1])
    assert slopes["std.error"][1] == pytest.approx(model.std_errors[1])


def timed(origin):
    random = np.random.default_rng(3)
    t, u = random.integers(0, 7200, (2, 90)).astype(float)
    y = np.sin(t / 2000) + u / 7200 + random.normal(size=90)
    return table_of(y=y, t=t + origin, u=u + origin, g=list("abc") * 30)


FAR_FORMULAS = [
    "y ~ (t + I(t^2)) * g",
    "y ~ t + I(t^2) + I(t^3) + I(t^4)",
    "y ~ poly(t, 3, raw = TRUE) * g",
    "y ~ I(t^2) + t + g",
    "y ~ 0 + g + t + I(t^2) + I(t^3)",
    "y ~ g / (t + I(t^2))",
    "y ~ t * u * g",
    "y ~ t + u + I(t * u) + I(t^2) + I(u^2)",
]


@pytest.mark.parametrize("coding", ["treatment", "sum"])
@pytest.mark.parametrize("formula", FAR_FORMULAS)
def test_unix_times_fit_as_centred_ones_do(formula, coding):
    far, near = (fit(timed(origin), formula, coding=coding, se="HC3") for origin in (1.7e9, -3600))
    assert far.fit.rank == far.design.width
    for quantity in ("fitted", "leverage"):
        np.testing.assert_allclose(getattr(far, quantity), getattr(near, quantity), rtol=1e-10, atol=1e-12)
    assert far.overall_test.statistic == pytest.approx(near.overall_test.statistic)
    ends = [
        analyse("predict", model.table, model.spec, at={"t": [origin + 100]}).tables["predictions"][
            "conf.low"
        ]
        for model, origin in ((far, 1.7e9), (near, -3600))
    ]
    np.testing.assert_allclose(*ends, rtol=1e-8)


def test_the_raw_coefficients_and_sums_of_squares_are_those_of_exact_arithmetic():
    table = timed(1.7e9)
    t, y = [int(each) for each in table["t"].data], (table["y"].data * 2**20).round()
    lines = [[1] * 90, [v**3 for v in t], t, [v**2 for v in t], [int(v) for v in y]]
    products = [[sum(map(int.__mul__, a, b)) for b in lines] for a in lines]
    model = fit(table_of(y=y, t=table["t"].data), "y ~ I(t^3) + t + I(t^2)")
    coefficients, errors = solve_products(products, 90)
    assert correct_digits(model.coefficients, coefficients) > 12 < correct_digits(model.std_errors, errors)
    cube_alone = np.corrcoef([v - lines[1][0] + 0.0 for v in lines[1]], y)[0, 1] ** 2 * model.tss
    first = analyse("anova", model.table, model.spec, type="1").tables["anova"]["sumsq"][0]
    assert first == pytest.approx(cube_alone, rel=1e-6)


def test_tests_that_do_not_depend_on_the_origin_are_the_same_from_any():
    def p_values(origin):
        table, formula = timed(origin), "y ~ (t + I(t^2) + I(t^3)) * g"
        joint = analyse("joint-test", table, formula, test="t:gb, I(t^2):gb, I(t^3):gb")
        return [
            joint.tables["anova"]["p.value"][1],
            *analyse("anova", table, formula).tables["anova"]["p.value"][3:7:3],
        ]

    np.testing.assert_allclose(p_values(1.7e9), p_values(-3600), rtol=1e-8)


@pytest.mark.parametrize(
    "name", [name for name, analysis in linear_analyses().items() if analysis.needs_model]
)
def test_every_analysis_takes_a_curve_in_unix_time(name):
    table, spec = fault("one-row-level.csv"), ModelSpec("y ~ (t + I(t^2)) * g")
    assert fit_model(table, spec).r_squared == pytest.approx(0.3863197, abs=5e-8)
    keys = {option.key for option in catalogue()[name].options}
    few = {key: value for key, value in (("reps", 50), ("rows", [0])) if key in keys}
    assert analyse(name, table, spec, **few).parts


def test_standardising_powers_that_only_rounding_tells_apart_is_refused():
    with pytest.raises(UserError, match="select t and click Centre"):
        analyse("standardized", timed(1.7e9), "y ~ t + I(t^2) + I(t^3)")


def test_a_curve_in_the_calendar_year_is_tested_as_a_whole():
    year = np.arange(1990.0, 2020)
    table = table_of(y=(year - 1980) ** 2 + 9 * np.cos(year * 5), year=year)
    model = fit(table, "y ~ year + I(year^2) + I(year^3)")
    result = analyse("anova", table, model.spec)
    assert f"F(3, 26) = {model.overall_test.statistic:.2f}" in result.notes[0]
    assert "association with y for year." in words(result) and "no association" not in words(result)


def test_a_centre_that_is_not_the_mean_of_the_rows_used_is_named():
    table = table_of(y=[1, 3, 2, 5, np.nan], x=[1, 2, 3, 4, 20])
    notes = analyse("summary", table, "y ~ scale(x, scale = FALSE)").notes
    assert any("centred at 6.00" in note and "its mean is 2.50" in note for note in notes)
