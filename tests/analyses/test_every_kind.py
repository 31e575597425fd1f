"""What intervals, tests and comparisons say of models that are not linear, and what they decline to say."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.project.derived import refreshed
from regdesk.project.document import Document
from regdesk.project.hierarchy import with_steps
from regdesk.project.results import context_for
from regdesk.report.r_text import result_text
from regdesk.support.errors import UserError
from tests.helpers.every_kind import KINDS, outcomes, specs_of
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json

TABLE = outcomes()
RATIOS = {
    "probit": None,
    "cloglog": "Hazard ratio",
    "gamma": "Ratio of means",
    **dict.fromkeys(("poisson", "negative-binomial", "quasipoisson"), "Rate ratio"),
}


def compared(*specs, table=TABLE):
    return analyse("compare", table, *specs, models=[spec.id for spec in specs], folds=2)


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_are_the_same_everywhere_and_ratios_are_rightly_named(kind):
    (spec,) = specs_of(kind, "x + g")
    confint, tidy, sides = analyse("confint", TABLE, spec), analyse("tidy", TABLE, spec), compared(spec)
    ends = confint.tables["intervals"]
    for key in ("conf.low", "conf.high"):
        assert list(tidy.tables["coefficients"][key]) == list(ends[key])
        assert list(sides.tables["coefficients"][key][-len(ends) :]) == list(ends[key])
    name, text = RATIOS.get(kind, "Odds ratio"), result_text(confint).lower()
    assert ("odds" in text) == (name == "Odds ratio")
    assert "risk" not in text
    if name is None:
        assert "ratios" not in confint.tables | tidy.tables
        return
    ratios = tidy.tables["ratios"]
    assert ratios.shown[1].printed == name
    assert {term.split(":")[-1] for term in ratios["term"]} == {"x", "gb", "gc"}
    places = [list(ends["term"]).index(term) for term in ratios["term"]]
    assert ratios["conf.low"] == pytest.approx(np.exp(ends["conf.low"][places]))


def test_terms_are_tested_as_car_tests_r_s_own_fits():
    formula = "x * g + z"
    wanted = r_json(
        f"d <- {r_data_frame(TABLE)}; fit <- glm(agrees ~ {formula}, binomial, d, epsilon = 1e-14)",
        f"""lapply(list(
          ordinal = car::Anova(MASS::polr(grade ~ {formula}, d))[[1]],
          multinomial = car::Anova(nnet::multinom(grade ~ {formula}, d, trace = FALSE))[[1]],
          "negative-binomial" = car::Anova(MASS::glm.nb(count ~ {formula}, d))[[1]],
          gamma = car::Anova(glm(amount ~ {formula}, Gamma("log"), d), test.statistic = "F")[1:4, 3],
          logistic = car::Anova(fit, test = "Wald", vcov. = sandwich::vcovHC(fit))$Chisq), exact)""",
    )
    for kind, statistics in wanted.items():
        (spec,) = specs_of(kind, formula, **{"se": "HC3"} if kind == "logistic" else {})
        found = analyse("anova", TABLE, spec, type="2").tables["anova"]["statistic"]
        assert found == pytest.approx(floats(statistics), rel=1e-4, abs=1e-4), kind


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("logistic", "trials", "different outcomes"),
        ("logistic", "probit", "code agrees differently"),
        ("logistic", "firth", "not all penalised"),
        ("poisson", "quasipoisson", "do not all have a likelihood"),
        ("poisson", None, "against a density"),
    ],
)
def test_likelihoods_that_cannot_be_compared_are_not(first, second, cause):
    (other,) = specs_of(second, "x + h", first=2) if second else [ModelSpec("count ~ x + h", "M2", 2)]
    result = compared(*specs_of(first, "x"), other)
    assert set(result.tables) == {"fit", "side.by.side", "coefficients"}
    assert cause in " ".join(result.notes)


@pytest.mark.parametrize("kind", ["firth", "quasipoisson"])
def test_a_penalised_or_quasi_model_is_tested_but_has_no_criteria(kind):
    small, large = specs_of(kind, "x", "x + h")
    result = compared(small, large)
    assert not {"AIC", "BIC"} & {field.key for field in result.tables["criteria"].fields}
    of_term = analyse("anova", TABLE, large, type="2").tables["anova"]["p.value"][1]
    assert result.tables["anova"]["p.value"][-1] == pytest.approx(of_term)


@pytest.mark.parametrize(
    "specs",
    [
        [*specs_of("logistic", "x"), *specs_of("cloglog", "x + h", first=2)],
        [*specs_of("ordinal", "x"), *specs_of("multinomial", "x + h", first=2)],
        [ModelSpec("amount ~ x"), *specs_of("gamma", "x + h", first=2)],
        specs_of("poisson", "x + offset(log(time))", "x + h"),
    ],
)
def test_other_links_kinds_and_offsets_are_ranked_but_not_tested(specs):
    result = compared(*specs)
    assert "anova" not in result.tables
    assert np.isfinite(result.tables["criteria"]["AIC"]).all()


@pytest.mark.parametrize("kind", ["logistic", "ordinal"])
def test_nesting_is_seen_where_the_formulas_do_not_show_it(kind):
    hidden, plain = (compared(*specs_of(kind, "x", larger)) for larger in ("poly(x, 2)", "x + I(x^2)"))
    assert hidden.tables["anova"]["statistic"][1] == pytest.approx(plain.tables["anova"]["statistic"][1])


@pytest.mark.parametrize(("predictors", "df"), [("x", 1), ("x + h", 2)])
def test_poisson_against_negative_binomial_is_a_boundary_test(predictors, df):
    table = outcomes(n=30, gaps=False)
    specs = [*specs_of("negative-binomial", predictors), *specs_of("poisson", "x", first=2)]
    (chisq,) = floats(
        r_json(
            f"d <- {r_data_frame(table)}",
            f"exact(2 * (logLik(MASS::glm.nb(count ~ {predictors}, d)) - logLik(glm(count ~ x, poisson, "
            "d))))",
        )
    )
    test = compared(*specs, table=table).tables["anova"]
    assert (test["statistic"][0], test["df"][0]) == (pytest.approx(chisq, rel=1e-6), df)
    fewer = stats.chi2.sf(chisq, df - 1) if df > 1 else 0
    assert test["p.value"][0] == pytest.approx((stats.chi2.sf(chisq, df) + fewer) / 2, rel=1e-5)
    assert "anova" not in compared(*(replace(spec, se="HC0") for spec in specs), table=table).tables


@pytest.mark.parametrize("kind", ["binomial", "ordinal", "multinomial"])
def test_a_separated_refit_is_never_a_result(kind):
    # In group a, and so without group b, x tells the outcomes apart exactly.
    split, mixed = ["p"] * 3 + ["q"] * 3 + ["r"] * 3, list("qrprpqpqr")
    table = table_of(y=split + mixed, x=[*range(9)] * 2, g=["a"] * 9 + ["b"] * 9, z=[1] * 9 + [np.nan] * 9)
    spec = ModelSpec("y ~ x", kind=kind, event="r" if kind == "binomial" else None)
    groups = analyse("by-group", table, spec, by="g")
    assert list(groups.tables["fit"]["group"]) == ["b"]
    assert "1 group could not be fitted. Where g is “a”" in " ".join(groups.notes)
    with pytest.raises(UserError, match="M1 cannot be fitted without rows 10"):
        analyse("without-rows", table, spec, rows=list(range(9, 18)))


def test_groups_with_other_categories_are_not_set_against_each_other():
    table = table_of(y=list("pqrrqpqpr" + "prsrpsspr"), x=[*range(9)] * 2, g=["a"] * 9 + ["b"] * 9)
    text = result_text(analyse("by-group", table, ModelSpec("y ~ x", kind="multinomial"), by="g"))
    assert "fits differ in the outcome's" in text
    assert "slopes run" not in text


def test_a_row_s_pull_is_close_to_what_leaving_it_out_does():
    (spec,) = specs_of("trials", "x")
    rows = analyse("influence", TABLE, spec).tables["rows"]
    row = int(np.argmax(rows[".cooksd"]))
    fits = analyse("without-rows", TABLE, spec, rows=[row]).tables["coefficients"]
    moved = (fits["estimate"][1] - fits["estimate"][3]) / fits["std.error"][1]
    assert rows["dfbetas.x"][row] == pytest.approx(moved, rel=0.05)


def test_blocks_are_tested_step_by_step_on_their_common_rows():
    (spec,) = specs_of("ordinal", "x + h + z")
    document = refreshed(with_steps(Document(TABLE), spec, ["grade ~ x", "grade ~ x + h"], None))
    steps = catalogue()["compare"].run(context_for(document), document.blocks[-1].options).tables["anova"]
    sequential = analyse("anova", TABLE, spec, type="1").tables["anova"]
    assert steps["statistic"][1:] == pytest.approx(sequential["statistic"][1:])


def test_a_saturated_table_of_trials_is_the_g_test():
    table = table_of(wins=[12, 5, 9], losses=[8, 15, 3], g=list("abc"))
    g_test = stats.chi2_contingency([[12, 5, 9], [8, 15, 3]], lambda_="log-likelihood")
    (spec,) = specs_of("trials", "g")
    for result in (analyse("anova", table, spec, type="2"), compared(spec, table=table)):
        assert result.tables["anova"]["p.value"][-1] == pytest.approx(g_test.pvalue)
    with pytest.raises(UserError, match="fits every row exactly"):
        analyse("anova", table, replace(spec, kind="quasibinomial"), type="2")


@pytest.mark.parametrize("analysis", ["summary", "confint", "anova", "joint-test"])
def test_inference_from_overdispersed_counts_carries_a_warning(analysis):
    def warns(kind, **settings):
        return "times as much" in " ".join(
            analyse(analysis, TABLE, *specs_of(kind, "x + h", **settings)).notes
        )

    assert warns("poisson")
    assert not warns("poisson", se="HC3")
    assert not any(map(warns, ["trials", "logistic", "quasipoisson", "negative-binomial"]))


def null_p_values(kind, times, n=70, **settings):
    """Of a rare level and of a skewed predictor that overlaps the real one. Neither matters."""
    found = []
    for seed in range(times):
        (spec,) = specs_of(kind, "x + g + income", **settings)
        try:
            found.append(analyse("anova", outcomes(seed, n), spec, type="2").tables["anova"]["p.value"][1:3])
        except UserError:
            continue
    return np.array(found)


@pytest.mark.parametrize("kind", ["firth", "quasibinomial", "gamma", "ordinal"])
def test_terms_that_do_not_matter_are_found_about_one_time_in_twenty(kind):
    p_values = null_p_values(kind, 100)
    assert len(p_values) > 90
    assert 0.01 < np.mean(p_values < 0.05) < 0.11
