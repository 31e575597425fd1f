"""Marginal means, simple slopes, the Johnson-Neyman region and the interaction plot."""

import numpy as np
import pytest

from regdesk.engine.distributions import t_critical
from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import words_of
from regdesk.results.plots import Line
from regdesk.results.result import Reading, Sentence
from regdesk.support.errors import UserError
from tests.helpers.groups import assert_prints_alike, unbalanced
from tests.helpers.models import analyse, case, fit, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json

TABLE = unbalanced()
COLUMNS = ("estimate", "std.error", "conf.low", "conf.high", "statistic", "p.value")


def test_the_numbers_are_those_of_plain_emmeans_calls():
    checks = [
        ("y ~ g + x + h + b", {"weights": "w0"}, "means", 'emmeans(m, "g")'),
        ("y ~ g + x + h + b", {"weights": "w0"}, "pairs", 'pairs(emmeans(m, "g"))'),
        ("y ~ g * h + z", {"weights": "w"}, "pairs", "pairs(emmeans(m, ~ g | h))"),
        ("y ~ g * h + z", {"se": "HC3"}, "means", "emmeans(m, ~ g | h, vcov. = sandwich::vcovHC(m))"),
        ("y ~ x * g + z", {}, "slopes", 'emtrends(m, "g", var = "x")'),
        (
            "y ~ x * g + z",
            {"cluster": "k"},
            "slope.pairs",
            'pairs(emtrends(m, "g", "x", vcov. = sandwich::vcovCL(m, ~k), df = 4))',
        ),
    ]
    calls = [
        f"local({{m <- lm({formula}, d, weights = {settings.get('weights', 'NULL')})\n"
        f"s <- data.frame(summary({call}, infer = TRUE)); exact(as.matrix(s[ncol(s) - c(6, 5, 3:0)]))}})"
        for formula, settings, _, call in checks
    ]
    expected = r_json(f"library(emmeans); d <- {r_data_frame(TABLE)}", f"list({', '.join(calls)})")
    for (formula, settings, name, call), theirs in zip(checks, expected, strict=True):
        table = analyse("means", TABLE, ModelSpec(formula, **settings)).tables[name]
        ours = np.concatenate([table[key] for key in COLUMNS])
        np.testing.assert_allclose(ours, floats(theirs), rtol=2e-6, atol=1e-8, err_msg=call)


def test_r_prints_the_same_for_every_kind_of_model():
    requests = [
        ("means", ModelSpec("log(y) ~ g * h * b + poly(x, 2) + offset(z/9)", level=0.9), {}),
        ("means", ModelSpec("y ~ g * h + x", coding="sum"), {"factor": "h", "overall": True}),
        ("means", ModelSpec("y ~ 0 + factor(k) + g + I(z > 0)", weights="w0", se="HC1"), {}),
        ("means", ModelSpec("y ~ factor(k) * site"), {"at": {"site": ["s1", "s2"]}}),
        ("means", ModelSpec("y ~ g + g:h + x + twin"), {"by": "h"}),
        ("means", ModelSpec("y ~ h * log(x) + z", cluster="site"), {"at": {"x": [2, 5]}}),
        ("means", ModelSpec("y ~ x * z + g", weights="w"), {}),
        ("means", ModelSpec("y ~ h + x + offset(log(x))"), {"at": {"x": [2, 5]}}),
        ("means", ModelSpec("y ~ scale(x) * h + g + cut(z, c(-Inf, 0, Inf))"), {}),
        (
            "means",
            ModelSpec("y ~ h + z + cut(z, c(-9, 0, 9))", weights="w0", cluster="site"),
            {"at": {"z": [-1, 1]}},
        ),
        ("means", ModelSpec("y ~ h * cut(z, c(-9, 0, 9)) + x"), {}),
        ("interaction-plot", ModelSpec("y ~ 0 + x + z + I(x + z) + g + offset(k)"), {}),
        ("slopes", ModelSpec("y ~ z * h + x", se="HC3"), {}),
        ("slopes", ModelSpec("log(y) ~ log(x) * h + g", se="HC3"), {}),
        ("slopes", ModelSpec("y ~ log2(x + 1) * z"), {}),
        ("slopes", ModelSpec("y ~ sqrt(x) * g + offset(log(x))"), {}),
        ("slopes", ModelSpec("y ~ log(x) * z"), {"at": {"z": [1]}}),
        ("slopes", ModelSpec("y ~ z * log10(x)"), {}),
        ("slopes", ModelSpec("y ~ z * poly(x, 2) + g"), {}),
        ("slopes", ModelSpec("y ~ x * h + offset(z)", weights="w0", se="HC1"), {}),
        ("slopes", ModelSpec("y ~ x * z + offset(log(x))"), {}),
        ("slopes", ModelSpec("y ~ I(x - mean(x)) * scale(z) * g"), {}),
        ("slopes", ModelSpec("y ~ x + I(x^2)"), {"predictor": "x", "at": {"x": [2, 8]}}),
        ("interaction-plot", ModelSpec("y ~ x * g"), {}),
    ]
    assert_prints_alike(
        TABLE, [(analyse(name, TABLE, spec, **asked), spec) for name, spec, asked in requests]
    )


def test_awkward_names_reach_r_intact():
    columns = {"=1+1": TABLE["y"].data, "a<b & c": TABLE["x"].data, "if": ["<b>low</b>", 'q"', "NA"] * 30}
    table, spec = table_of(**columns), ModelSpec("`=1+1` ~ `a<b & c` * `if`")
    logged = ModelSpec("`=1+1` ~ log(`a<b & c`) * `if`")
    assert_prints_alike(table, [(analyse("means", table, each), each) for each in (spec, logged)])


def test_many_factors_need_no_full_grid():
    random = np.random.default_rng(1)
    factors = {f"f{number}": random.choice(list("abc"), 300).tolist() for number in range(40)}
    table, spec = table_of(y=random.normal(size=300), **factors), ModelSpec("y ~ . + f0:f1")
    assert_prints_alike(table, [(analyse("means", table, spec), spec)])


def test_two_hundred_groups_have_their_own_means_and_every_pair():
    y = np.random.default_rng(2).normal(size=(200, 3))
    table = table_of(y=y.ravel(), g=[f"g{row // 3:03}" for row in range(600)])
    tables = analyse("means", table, "y ~ g").tables
    np.testing.assert_allclose(tables["means"]["estimate"], y.mean(axis=1), atol=1e-12)
    assert len(tables["pairs"]) == 19_900 and tables["pairs"]["contrast"][-1] == "g198 - g199"
    np.testing.assert_allclose(tables["pairs"]["std.error"], np.sqrt(2 * y.var(axis=1, ddof=1).mean() / 3))


def test_the_johnson_neyman_bounds_solve_the_quadratic():
    model = fit(TABLE, "y ~ z * x")
    b, root = model.coefficients[[1, 3]], model.root_covariance[[1, 3]] * model.sigma
    form = np.outer(b, b) - t_critical(0.95, model.df) ** 2 * root @ root.T
    result = analyse("slopes", TABLE, "y ~ z * x")
    expected = np.sort(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]]))
    np.testing.assert_allclose(result.tables["johnson.neyman"]["bound"], expected, rtol=1e-10)
    assert (
        "compatible with zero from" in [part.text for part in result.parts if isinstance(part, Reading)][-1]
    )


def said(result):
    return " ".join(words_of(part) for part in result.parts if isinstance(part, Reading | Sentence))


@pytest.mark.parametrize("term", ["log(x)", "log10(x)", "log1p(x)", "log(x + 2, 3)", "sqrt(x)"])
def test_a_transformed_predictor_has_the_slope_of_its_transformation(term):
    b = fit(TABLE, f"y ~ {term} * h").coefficients
    result = analyse("slopes", TABLE, f"y ~ {term} * h")
    np.testing.assert_allclose(result.tables["slopes"]["estimate"], [b[1], b[1] + b[3]], rtol=1e-10)
    assert f"on {term}, by h" in result.tables["slopes"].title and f"slopes of {term} were" in said(result)
    assert not any("may curve" in note for note in result.notes)


def test_the_lines_of_a_logged_predictor_are_as_steep_as_its_slopes():
    result = analyse("slopes", TABLE, "y ~ log(x) * h")
    plot = result.figures[0]
    slopes = [np.polyfit(np.log(each.x), each.y, 1)[0] for each in plot.layers if isinstance(each, Line)]
    assert plot.x.logarithmic and slopes == pytest.approx(list(result.tables["slopes"]["estimate"]))


def test_a_tangent_says_where_it_is():
    result = analyse("slopes", TABLE, "y ~ x * h + I(x^2)", at={"x": [4]})
    b = fit(TABLE, "y ~ x * h + I(x^2)").coefficients
    assert result.tables["slopes"]["estimate"][0] == pytest.approx(b[1] + 8 * b[3])
    assert "on x (at x = 4)" in result.tables["slopes"].title
    assert "The simple slopes of x (at x = 4) were" in said(result)
    assert "The difference in the slope of x (at x = 4) between" in said(result)


def two_groups(first, second):
    x, is_b = np.concatenate([first, second]), np.repeat([0, 1], [len(first), len(second)])
    y = is_b * (x + 5) + np.random.default_rng(1).normal(0, 0.1, len(x))
    return analyse("slopes", table_of(y=y, x=x, g=np.where(is_b, "b", "a").tolist()), "y ~ x * g")


def test_a_region_of_difference_stops_where_either_groups_data_do():
    result = two_groups(np.arange(-9.0, 21), np.arange(3.0, 13))
    assert "in which both groups have data" in said(result)
    assert "is positive from 3 to 12 (50.0% of rows)." in said(result)
    # The lines cross at -5, where only one group has rows.
    assert list(result.tables["johnson.neyman"]["in.data"]) == ["no", "no"]
    (line,) = (each for each in result.figures[-1].layers if isinstance(each, Line))
    assert (line.x[0], line.x[-1]) == (3, 12)


def test_groups_that_do_not_overlap_have_no_region():
    result = two_groups(np.arange(10.0), np.arange(20.0, 30))
    assert "johnson.neyman" not in result.tables and "share no range of x" in " ".join(result.notes)


def test_a_region_narrower_than_the_search_grid_is_found():
    x, z = np.random.default_rng(3).normal(size=(2, 200))
    bounds = analyse("slopes", table_of(y=x * (z - 0.3) + 1e-5 * np.sin(9 * x), x=x, z=z), "y ~ x * z")
    assert list(bounds.tables["johnson.neyman"]["bound"]) == pytest.approx([0.3, 0.3], abs=1e-4)


def test_slopes_keep_their_digits_far_from_the_origin():
    table = case("unix-time.csv").with_column(table_of(g=list("ab") * 6)["g"])
    b = fit(table, "temp ~ time * g").fit.coefficients
    ours = analyse("slopes", table, "temp ~ time * g").tables["slopes"]["estimate"]
    np.testing.assert_allclose(ours, [b[1], b[1] + b[3]], rtol=1e-8)


def test_an_empty_cell_is_na_with_the_reason():
    table = table_of(y=[1, 2, 3, 5, 8, 9], g=list("aabbaa"), h=list("uuuuvv"))
    result = analyse("means", table, "y ~ g * h")
    assert list(result.tables["means"]["estimate"]) == pytest.approx([1.5, 4, 8.5, np.nan], nan_ok=True)
    assert any("NA where g is b and h is v" in note for note in result.notes)


def test_the_plot_has_a_line_for_each_group_with_its_slope():
    (plot,) = analyse("interaction-plot", TABLE, "y ~ x * g").figures
    b = fit(TABLE, "y ~ x * g").fit.coefficients
    slopes = [np.polyfit(layer.x, layer.y, 1)[0] for layer in plot.layers if isinstance(layer, Line)]
    assert plot.legend == ("g = high", "g = low", "g = mid-way")
    assert slopes == pytest.approx([b[1], b[1] + b[4], b[1] + b[5]])


@pytest.mark.parametrize(
    ("name", "formula", "options", "message"),
    [
        ("means", "y ~ x + z", {}, "no categorical predictor and no interaction"),
        ("means", "y ~ g", {"factor": "h"}, "h is not a predictor"),
        ("means", "y ~ g + h", {"factor": "g", "by": "g"}, "chosen twice"),
        ("slopes", "y ~ g * h", {}, "numeric predictor that interacts"),
        ("slopes", "y ~ factor(k) * h", {"predictor": "k"}, "treats k as groups"),
        ("interaction-plot", "y ~ 1", {}, "no predictor to plot"),
    ],
)
def test_what_cannot_apply_says_why(name, formula, options, message):
    with pytest.raises(UserError, match=message):
        analyse(name, TABLE, formula, **options)


def test_a_number_cut_into_bands_has_no_slope():
    formula = "y ~ h * cut(z, c(-9, 0, 9))"
    assert "slopes" not in analyse("means", TABLE, formula).tables
    with pytest.raises(UserError, match="uses z only to make groups"):
        analyse("slopes", TABLE, formula, predictor="z")


@pytest.mark.parametrize("formula", ["y ~ x * z + I(x^2)", "y ~ poly(x, 3) * z"])
def test_the_slope_of_a_curve_over_a_day_of_unix_time(formula):
    x, z, noise = np.random.default_rng(0).uniform(-1, 1, (3, 90))
    near, far = (
        analyse(
            "slopes", table_of(y=x + x * x + noise, x=origin + unit * x, z=z), formula, predictor="x"
        ).tables["slopes"]["estimate"]
        * unit
        for origin, unit in ((0, 1), (1.7e9, 43_200))
    )
    assert far == pytest.approx(near, rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "without", "options"),
    [
        ("y ~ x * h + g + z", "x + h + g + z", {}),
        ("y ~ z * g + x", "z + g + x", {}),
        ("y ~ z * h * b + x", "(z + h + b)^2 + x", {"predictor": "z"}),
        ("y ~ w * h * b + x", "w * b + h * b + x", {"predictor": "w", "by": "h"}),
    ],
)
def test_simple_slopes_warn_where_their_interaction_is_not_significant(formula, without, options):
    code = f"exact(unlist(anova(lm(y ~ {without}, d), lm({formula}, d))[2, c(3, 1, 5, 6)]))"
    df1, df2, f, p = floats(r_json(f"d <- {r_data_frame(TABLE)}", code))
    (warning,) = [
        note for note in analyse("slopes", TABLE, formula, **options).notes if "interaction" in note
    ]
    assert f"not significant, F({df1:.0f}, {df2:.0f}) = {f:.2f}, p = {f'{p:.3f}'[1:]}." in warning


def test_simple_slopes_of_a_significant_interaction_have_no_such_warning():
    assert not any("not significant" in note for note in analyse("slopes", TABLE, "y ~ x * g + z").notes)
