"""The textbook's values, closed forms and awkward fits, for the analyses that read a model."""

import numpy as np
import pytest
from scipy import special, stats

from regdesk.engine.r_squared import r_squared_cdf, r_squared_interval
from regdesk.formula.spec import ModelSpec
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text, table_lines, words_of
from regdesk.results.plots import Intervals, Points, Rule
from regdesk.results.result import Sentence
from regdesk.support.errors import UserError
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, expected_output, fit, table_of, textbook
from tests.helpers.r_output import our_lines
from tests.helpers.random_models import random_case
from tests.helpers.reading import reading_of, study

NAMES = ("tidy", "standardized", "rsq", "vif", "anova", "partial", "controlling", "observed-predicted")


def layer(plot, kind):
    return next(layer for layer in plot.layers if isinstance(layer, kind))


@pytest.mark.parametrize(
    ("name", "formula", "call"),
    [
        ("tidy", HAPPINESS, "broom::tidy(M1, conf.int = TRUE)"),
        ("tidy", "happiness ~ lgdp", "broom::tidy(M2, conf.int = TRUE)"),
        (
            "standardized",
            HAPPINESS,
            "broom::tidy(update(M1, data = as.data.frame(scale(whr2024[-1]))), conf.int = TRUE)[-1, ]",
        ),
        ("vif", HAPPINESS, "car::vif(M1)"),
    ],
)
def test_the_textbook_text(name, formula, call):
    first, *_ = analyse(name, textbook(), formula).tables.values()
    assert table_lines(first) == expected_output(call)


def test_the_coefficient_plot_shows_the_standardised_intervals():
    plot = analyse("standardized", textbook(), HAPPINESS).figures[0]
    marks, place = layer(plot, Intervals), plot.y.categories.index("support")
    assert [marks.estimates[place], marks.low[place], marks.high[place]] == pytest.approx(
        [0.426, 0.289, 0.562], abs=5e-4
    )


def test_standardising_says_when_it_changes_the_model():
    def changed(formula):
        return any("different model" in note for note in analyse("standardized", study(), formula).notes)

    assert [changed(formula) for formula in ("y ~ a * b", "y ~ a + a:b", "y ~ 0 + a")] == [False, True, True]


def test_r_squared_of_the_textbook():
    result = analyse("rsq", textbook(), HAPPINESS)
    intervals, test = result.tables["intervals"], result.tables["fit"]
    found = np.array([intervals[key] for key in ("estimate", "conf.low", "conf.high")]).T
    assert found == pytest.approx(np.array([[0.826, 0.752, 0.868], [0.818, 0.740, 0.861]]), abs=5e-4)
    assert [test[key][0] for key in ("rss", "tss", "statistic")] == pytest.approx(
        [31.829, 183.094, 98.217], abs=5e-4
    )
    assert test["p.value"][0] == pytest.approx(1.07e-44, rel=5e-3, abs=0)
    assert [words_of(part) for part in result.parts if isinstance(part, Sentence)] == [
        "R² = .83, 95% CI [.75, .87], adjusted R² = .82, F(6, 124) = 98.22, p < .001."
    ]


@pytest.mark.parametrize(
    ("observed", "true", "n", "predictors"),
    [
        (0.3, 0.0, 20, 3),
        (0.8, 0.75, 131, 6),
        (0.9995, 0.999, 6, 1),
        (0.999, 0.998, 31, 28),
        (0.5, 0.4995, 10**5, 20),
    ],
)
def test_spaced_terms_give_the_whole_sum(observed, true, n, predictors):
    terms = np.arange(200_000)
    weights = stats.nbinom.pmf(terms, (n - 1) / 2, 1 - true)
    whole = weights @ special.betainc(predictors / 2 + terms, (n - predictors - 1) / 2, observed)
    assert r_squared_cdf(observed, true, n, predictors) == pytest.approx(whole, abs=1e-7)


@pytest.mark.parametrize("observed", [0.2, 0.9, 0.999999])
def test_the_interval_of_ten_million_rows_is_fishers(observed):
    n = 10**7
    ends = np.tanh(np.arctanh(observed**0.5) + np.array([-1.959964, 1.959964]) / n**0.5) ** 2
    assert 1 - np.array(r_squared_interval(observed, n, 1, 0.95)) == pytest.approx(1 - ends, rel=1e-6)


def test_the_interval_stops_at_zero():
    assert r_squared_interval(0.1, 30, 3, 0.95)[0] == 0
    assert r_squared_interval(-0.05, 30, 3, 0.95) == (0, 0)


def test_uncentred_r_squared_is_said_to_be_so():
    result = analyse("rsq", case("clean.csv"), "yield ~ 0 + dose")
    assert result.tables["fit"]["r.squared"][0] == pytest.approx(0.7381902728)
    assert result_json(result)["intervals"][0]["conf.low"] is None
    assert "uncentred" in result.notes[0]


def test_sequential_sums_follow_the_order_typed():
    table = analyse("anova", case("clean.csv"), "yield ~ dose + group + mass", type="1").tables["anova"]
    assert list(table["term"]) == ["dose", "group", "mass", "Residuals"]
    assert table["sumsq"][:3] == pytest.approx([367.28865, 49.82275, 54.36101], abs=5e-6)


def test_robust_errors_start_at_a_type_that_uses_them():
    spec = ModelSpec(REFERENCE, se="HC3")
    result = analyse("anova", case("clean.csv"), spec)
    assert result.tables["anova"]["statistic"][0] == pytest.approx(
        fit(case("clean.csv"), REFERENCE, se="HC3").statistics[1] ** 2
    )
    assert "no robust form" in analyse("anova", case("clean.csv"), spec, type="1").notes[0]


def test_vifs_are_marked_above_5_and_10():
    # Orthogonal columns make the VIF of each pair 1 + k².
    u = np.linalg.qr(np.c_[np.ones(20), np.random.default_rng(0).normal(size=(20, 6))])[0].T[1:]
    table = table_of(y=u[5], a=u[0], b=2.5 * u[0] + u[1], c=u[2], d=4 * u[2] + u[3], e=u[4])
    tables = analyse("vif", table, "y ~ .").tables
    assert tables["vif"]["vif"] == pytest.approx([7.25, 7.25, 17, 17, 1])
    assert tables["tolerance"]["mark"] == ["above 5", "above 5", "above 10", "above 10", "up to 5"]


def test_partial_correlation_of_the_textbook():
    result = analyse("partial", textbook(), HAPPINESS)
    lgdp = result_json(result)["correlations"][0]
    assert [lgdp[key] for key in ("zero.order", "estimate", "p.value", "n")] == pytest.approx(
        [0.8, 0.136, 0.128, 131], abs=5e-4
    )
    assert lgdp["statistic"] == pytest.approx(1.53, abs=5e-3)
    points = layer(result.figures[0], Points)
    assert np.corrcoef(points.x, points.y)[0, 1] == pytest.approx(lgdp["estimate"])
    assert "compatible with a partial correlation of zero" in reading_of(result)


def test_controlling_in_the_textbook():
    result = analyse("controlling", textbook(), HAPPINESS)
    assert "lgdp changes most: from 1.88 to 0.328" in reading_of(result)
    assert len(result.figures[0].plots) == 6


def test_an_added_variable_plot_holds_the_two_residuals():
    table = study()
    plot = (
        analyse("controlling", table, ModelSpec("y ~ a + g", weights="w"), predictor="a").figures[0].plots[0]
    )
    points = layer(plot, Points)
    rest = np.eye(3)[table["g"].data[points.rows]]
    roots = np.sqrt(table["w"].data[points.rows])
    for name, drawn in (("a", points.x), ("y", points.y)):
        values = table[name].data[points.rows]
        assert drawn == pytest.approx(
            values - rest @ np.linalg.lstsq(rest * roots[:, None], values * roots)[0]
        )
    assert layer(plot, Rule).slope == pytest.approx(np.polyfit(points.x, points.y, 1, w=roots)[0])


def test_observed_against_predicted_keeps_the_grids_rows():
    table = case("gaps-above-outlier.csv")
    result = analyse("observed-predicted", table, REFERENCE)
    points, rule = layer(result.figures[0], Points), layer(result.figures[0], Rule)
    assert points.y == pytest.approx(table["yield"].data[points.rows])
    assert (rule.x, rule.slope) == (rule.y, 1)
    assert "row 11" in reading_of(result)


@pytest.mark.parametrize("name", ["vif", "partial", "anova", "standardized"])
def test_origin_and_unit_change_nothing(name):
    random = np.random.default_rng(1)
    y, a, b = random.integers(100, size=(3, 30)).astype(float)
    near, far = (
        analyse(name, table_of(y=y, a=a + shift, b=b * unit), "y ~ a + b")
        for shift, unit in ((0, 1), (1e12, 1e-20))
    )
    # The VIFs are followed by condition indices, which are not centred.
    stop = 4 if name == "vif" else None
    assert our_lines(near, stop=stop) == our_lines(far, stop=stop)


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("vif", "y ~ a", "at least two"),
        ("vif", "y ~ a + b + sum", "determined by a and b. Leave out sum"),
        ("controlling", "y ~ a", "Nothing is controlled"),
        ("partial", "y ~ 0 + a + b", "intercept"),
        ("rsq", "y ~ 1", "need a predictor"),
        ("standardized", "I(0 * y + 1) ~ a", "same in every row"),
        ("anova", "sum ~ a + b", "exactly"),
    ],
)
def test_what_cannot_apply_says_why(name, formula, message):
    with pytest.raises(UserError, match=message):
        analyse(name, study(), formula)


def awkward_fits():
    yield from map(random_case, range(25))
    tiny = table_of(y=[1, 2, 4], a=[0, 1, 5], b=[3, 1, 2], one=[1, 1, 1], g=["u", "v", "v"])
    for formula in (
        "y ~ a + b",
        "y ~ a + one",
        "one ~ a + b",
        "y ~ one",
        "y ~ 0",
        "y ~ 1",
        "a ~ I(2 * a) + b",
        "y ~ g",
    ):
        yield from ((tiny, ModelSpec(formula, se=se)) for se in ("classical", "HC3"))
    yield study(), ModelSpec("y ~ a * g * h", cluster="h")
    yield study(), ModelSpec("sum ~ a + b + g")


def test_awkward_fits_give_a_result_or_a_reason():
    for table, spec in awkward_fits():
        for name, options in (
            *((name, {}) for name in NAMES),
            ("anova", {"type": "2"}),
            ("anova", {"type": "3"}),
        ):
            try:
                result = analyse(name, table, spec, **options)
            except UserError:
                continue
            assert " nan" not in result_text(result), (name, spec)
            assert "undefined" not in reading_of(result), (name, spec)


def test_an_interval_whose_search_passes_where_scipy_gives_nan():
    observed = 0.02452561981862392
    assert r_squared_cdf(observed, 0.9999999990245256, 84, 5) == 0
    low, high = r_squared_interval(observed, 84, 5, 0.9)
    assert low == 0 and r_squared_cdf(observed, high, 84, 5) == pytest.approx(0.05)
