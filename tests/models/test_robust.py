"""Robust and clustered standard errors, against sandwich and lmtest."""

import numpy as np
import pytest

from regdesk.analyses.checking.check_up import check_up
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.report.r_text import words_of
from regdesk.results.result import Sentence
from regdesk.support.errors import UserError
from tests.helpers import groups
from tests.helpers.groups import printed_by_r, unbalanced
from tests.helpers.models import analyse, fault, fit, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json

TABLE = unbalanced()
KINDS = [{"se": se} for se in ("HC0", "HC1", "HC2", "HC3")] + [{"cluster": "site"}, {"cluster": "k"}]
MODELS = [
    ("y ~ x * g + z", None),
    ("y ~ x + h + z", "w"),
    ("log(y) ~ 0 + g + poly(x, 2) + offset(z)", "w0"),
    ("y ~ x + twin + z", "w0"),
    ("y ~ 1", None),
    ("y ~ x", "w"),
]
SPECS = [ModelSpec(formula, weights=weights, **kind) for formula, weights in MODELS for kind in KINDS]


def test_errors_tests_and_intervals_are_those_of_sandwich_and_lmtest():
    def check(spec):
        # sandwich counts rows of weight zero and clusters with no rows, so R is given neither.
        kept = " & ".join(["TRUE", *([f"d${spec.weights} > 0"] if spec.weights else [])])
        columns = ", ".join(f'"{name}"' for name in spec.columns)
        covariance = f"vcovCL(m, ~{spec.cluster})" if spec.cluster else f'vcovHC(m, "{spec.se}")'
        df = f"length(unique(u${spec.cluster})) - 1" if spec.cluster else "df.residual(m)"
        return f"""local({{
            u <- droplevels(d[complete.cases(d[c({columns})]) & {kept}, ])
            m <- lm({spec.formula.replace("poly(x, 2)", "poly(x, 2, coefs = basis)")}, u,
                    weights = {spec.weights or "NULL"})
            v <- sandwich::{covariance}; df <- {df}; t <- lmtest::coeftest(m, v, df)
            exact(cbind(t[, 2:4, drop = FALSE], lmtest::coefci(m, vcov. = v, df = df))) }})"""

    setup = f'd <- {r_data_frame(TABLE)}\nbasis <- attr(poly(d$x, 2), "coefs")'
    for spec, expected in zip(SPECS, r_json(setup, f"list({', '.join(map(check, SPECS))})"), strict=True):
        model = fit_model(TABLE, spec)
        ends = model.wald_intervals()
        ours = np.array([model.std_errors, model.statistics, model.p_values, *ends])[:, model.estimable]
        np.testing.assert_allclose(ours.ravel(), floats(expected), rtol=1e-8, err_msg=str(spec))


def test_the_overall_test_is_waldtests():
    setup = f"d <- na.omit({r_data_frame(TABLE)}[c('y', 'x', 'g', 'z', 'w')])"
    setup += "; m <- lm(y ~ x * g + z, d, weights = w)"
    test = "lmtest::waldtest(m, vcov = sandwich::vcovHC(m, 'HC3'))"
    ours = fit(TABLE, "y ~ x * g + z", weights="w", se="HC3").overall_test
    expected = floats(r_json(setup, f"exact({test}[2, 3:4])"))
    assert [ours.statistic, ours.p_value] == pytest.approx(expected, rel=1e-9)


def test_the_r_calls_print_what_we_print():
    cases = [(analyse(name, TABLE, spec), spec) for spec in SPECS for name in ("summary", "confint")]
    for (_, spec), (ours, theirs) in zip(cases, printed_by_r(TABLE, cases), strict=True):
        if "offset" in spec.formula:
            # R 4.2 lets an offset count towards R².
            ours, theirs = ([line for line in lines if "R-squared" not in line] for lines in (ours, theirs))
        assert ours == theirs, spec


def test_hc0_of_a_mean_has_its_closed_form():
    model = fit(table_of(y=[1, 2, 4, 9]), "y ~ 1", se="HC0")
    assert model.std_errors[0] == pytest.approx((9 + 4 + 0 + 25) ** 0.5 / 4)


@pytest.mark.parametrize("se", ["HC0", "HC1", "HC2", "HC3"])
def test_what_rests_on_one_row_has_no_robust_error_and_the_rest_keeps_its_own(se):
    table = table_of(y=[1, 2, 4, 9, 3], g=list("aaaab"))
    result = analyse("summary", table, ModelSpec("y ~ g", se=se))
    squares = 9 + 4 + 0 + 25
    factor = {"HC0": 1, "HC1": 5 / 3, "HC2": 4 / 3, "HC3": 16 / 9}[se]
    expected = [(squares * factor) ** 0.5 / 4, np.nan]
    assert list(result.tables["coefficients"]["std.error"]) == pytest.approx(expected, nan_ok=True)
    assert np.isnan(result.tables["fit"]["p.value"][0])
    assert any("rests on row 5 alone" in note for note in result.notes)


def test_no_analysis_gives_a_one_row_level_a_robust_or_resampled_error():
    table, spec = fault("one-row-level.csv"), ModelSpec("y ~ x + g1", se="HC1")
    means = analyse("means", table, spec).tables
    assert np.isnan(means["means"]["conf.low"]).tolist() == [False, False, False, True]
    assert np.isnan(means["pairs"]["p.value"]).tolist() == ["solo" in c for c in means["pairs"]["contrast"]]
    assert np.isnan(analyse("anova", table, spec).tables["anova"]["p.value"]).tolist() == [False, True, True]
    assert np.isnan(analyse("predict", table, spec, at={"g1": ["solo"]}).tables["predictions"]["conf.low"][0])
    resampled = analyse("bootstrap", table, "y ~ x + g1", reps=200).tables["coefficients"]
    assert np.isnan(resampled["std.error"]).tolist() == [False, False, False, False, True]


def test_the_check_up_gives_no_advice_that_leads_to_such_an_error():
    x = np.arange(1.0, 61)
    table = table_of(y=x + x**2 * np.cos(x * 7), x=x, g=["a", "b"] * 29 + ["a", "solo"])
    (check,) = (each for each in check_up(fit(table, "y ~ x + g")) if each.name == "Constant variance")
    assert check.is_concern and "row 60" in check.explanation
    assert not any("robust" in offer.label for offer in check.offers)


def test_one_treated_cluster_has_no_clustered_error():
    random = np.random.default_rng(1)
    site = np.arange(60) // 5
    table = table_of(y=random.normal(size=60), x=random.normal(size=60), treated=site == 0, site=site)
    assert np.isnan(fit(table, "y ~ x + treated", cluster="site").std_errors).tolist() == [False, False, True]
    assert np.isfinite(fit(table, "y ~ x + factor(site)", cluster="site").std_errors[1])


def test_one_cluster_is_refused():
    with pytest.raises(UserError, match="at least two clusters"):
        analyse("summary", table_of(y=[1, 2, 4], c=[1, 1, 1]), ModelSpec("y ~ 1", cluster="c"))


@pytest.mark.parametrize(
    "name",
    [
        "summary",
        "predict",
        "means",
        "slopes",
        "interaction-plot",
        "by-group",
        "tidy",
        "standardized",
        "joint-test",
        "anova",
        "rsq",
    ],
)
@pytest.mark.parametrize(("choice", "label"), [({"se": "HC3"}, "HC3"), ({"cluster": "k"}, "clustered")])
def test_whatever_can_be_copied_names_the_errors(name, choice, label):
    result = analyse(name, groups.unbalanced(), ModelSpec("y ~ x * h", **choice))
    texts = [figure.title for figure in result.figures]
    texts += [words_of(part) for part in result.parts if isinstance(part, Sentence)]
    texts += [t.title for t in result.tables.values() if any("std.error" in f.key for f in t.fields)]
    assert texts and all(label in text for text in texts)


def test_groups_that_are_single_clusters_cannot_be_told_apart():
    """Each cluster's residuals sum to zero, so the sandwich is zero but for rounding."""
    result = analyse("means", TABLE, ModelSpec("y ~ g", cluster="g"))
    assert np.isfinite(result.tables["pairs"]["estimate"]).all()
    assert np.isnan(result.tables["pairs"]["p.value"]).all()
    assert any("single cluster" in note for note in result.notes)


def test_captions_of_tests_name_the_errors():
    small, large = ModelSpec("y ~ x", se="HC3"), ModelSpec("y ~ x + h", "M2", 2, se="HC3")
    tables = analyse("compare", TABLE, small, large).tables
    captioned = [tables[name] for name in ("anova", "change", "side.by.side")]
    captioned += [
        analyse("partial", TABLE, large).tables["correlations"],
        analyse("rsq", TABLE, large).tables["fit"],
    ]
    assert all(table.title.endswith("(HC3 robust standard errors)") for table in captioned)
    mixed = analyse("compare", TABLE, "y ~ x", large).tables
    assert mixed["change"].title.endswith("(HC3 robust standard errors for M2)")
    assert "HC3" not in mixed["criteria"].title
