"""Reliability, descriptives by group, and ordinal items as scores."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from regdesk.cli.main import main
from regdesk.data.column import Column
from regdesk.data.ordinal import as_ordinal, with_scores
from regdesk.engine import reliability
from regdesk.engine.group_tests import independence_test
from regdesk.report.json_view import result_json
from regdesk.report.publication import publication_table
from regdesk.report.r_text import table_lines
from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json, r_prints
from tests.helpers.paths import CASES

ITEMS = ["q1", "q2", "q3", "q4", "q5"]


def survey(n=150):
    """q2 is worded backwards, and q5 is ordinal with uneven scores."""
    random = np.random.default_rng(3)
    trait = random.normal(size=(n, 1))
    answers = np.clip(np.round(3 + trait * [1, -0.8, 0.6, 1.1, 0.7] + random.normal(size=(n, 5))), 1, 5)
    answers[random.random(answers.shape) < 0.03] = np.nan
    table = table_of(
        **dict(zip(ITEMS, answers.T, strict=True)),
        dose=random.exponential(0.01, n),
        sex=random.choice(["f", "m"], n).tolist(),
        site=random.choice(["a", "b", "c", None], n).tolist(),
        rare=["yes"] * 5 + ["no"] * (n - 5),
    )
    letters = Column.of_text("q5", [None if np.isnan(x) else "ABCDE"[int(x) - 1] for x in answers[:, 4]])
    return table.with_column(with_scores(as_ordinal(letters), [0, 2, 3, 4, 7]))


def in_r(table):
    return f"d <- {r_data_frame(table)}\nd$q5 <- c(0, 2, 3, 4, 7)[d$q5]\n"


def assert_r_prints_its_tables(table, result):
    printed = "\n".join(r_prints(table, result))
    for each in result.tables.values():
        assert "\n".join(table_lines(each)) in printed


def test_reliability_agrees_with_psych():
    table = survey()
    result = analyse("reliability", table, variables=ITEMS, reversed=["q2"])
    expected = r_json(
        in_r(table)
        + """x <- na.omit(d[1:5]); x$q2 <- 6 - x$q2
        a <- psych::alpha(x); f <- psych::fa(x, fm = "ml"); s <- sapply(x, sd); ci <- a$feldt
        common <- sum(f$loadings * s)^2""",
        """lapply(list(c(nrow(x), a$total$raw_alpha, unlist(c(ci$lower.ci, ci$upper.ci))),
        a$item.stats$r.drop, a$alpha.drop$raw_alpha,
        common / (common + sum(f$uniquenesses * s^2))), exact)""",
    )
    scale, items = result.tables["scale"], result.tables["items"]
    n, alpha = scale["n"][0], scale["alpha"][0]
    low, high = reliability.feldt_interval(alpha, n, 5, 0.95)
    assert low - 0.03 < scale["conf.low"][0] <= low < high <= scale["conf.high"][0] < high + 0.03
    ours = [[n, alpha, low, high]]
    for values, theirs in zip([*ours, items["item.rest"], items["alpha.without"]], expected, strict=False):
        np.testing.assert_allclose(values, floats(theirs), rtol=1e-10)
    np.testing.assert_allclose(scale["omega"], floats(expected[3]), rtol=1e-5)
    assert_r_prints_its_tables(table, result)


def test_the_interval_covers_alpha_for_skewed_items_where_feldts_does_not():
    random = np.random.default_rng(1)

    def symptoms(n):
        items = np.searchsorted([0.6, 1.4, 2.1, 2.8], random.normal(size=n) + random.normal(size=(5, n)))
        return items - items.mean(axis=1, keepdims=True)

    true, ours, feldts = reliability.alpha(np.cov(symptoms(200_000))), [], []
    for items in map(symptoms, [200] * 600):
        alpha = reliability.alpha(np.cov(items))
        ours.append(np.searchsorted(reliability.alpha_interval(alpha, items, 0.95), true) == 1)
        feldts.append(np.searchsorted(reliability.feldt_interval(alpha, 200, 5, 0.95), true) == 1)
    assert np.mean(feldts) < 0.90 < 0.92 < np.mean(ours) < 0.97


def test_an_item_that_runs_backwards_is_found_and_offered():
    result = analyse("reliability", survey(), variables=ITEMS)
    (offer,) = (part for part in result.parts if isinstance(part, Offer))
    assert offer.step.options["reversed"] == ["q2"]
    mended = analyse("reliability", survey(), **offer.step.options)
    assert not [part for part in mended.parts if isinstance(part, Offer)]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.floats(0.3, 0.9), st.floats(0.1, 10)), min_size=3, max_size=8))
def test_omega_recovers_an_exact_one_factor_model_and_is_at_least_alpha(items):
    loadings, units = np.array(items).T
    covariance = (np.outer(loadings, loadings) + np.diag(1 - loadings**2)) * np.outer(units, units)
    exact = (loadings @ units) ** 2 / covariance.sum()
    assert reliability.omega(covariance) == pytest.approx(exact, rel=1e-5)
    assert reliability.alpha(covariance) <= exact + 1e-12


def test_awkward_items_get_a_reason():
    table = table_of(
        a=[1, 2, 3, 5], b=[5, 4, 3, 1], c=[1, 3, 2, 50], same=[2] * 4, few=[1, 2, np.nan, np.nan]
    )
    opposed = analyse("reliability", table, variables=["a", "b"])
    assert result_json(opposed)["scale"][0]["alpha"] is None
    assert "c runs from 1 to 50" in " ".join(analyse("reliability", table, variables=["a", "b", "c"]).notes)
    for names, reason in ((["a", "same"], "Leave out same"), (["a", "few"], "2 do"), (["a"], "from 2")):
        with pytest.raises(UserError, match=reason):
            analyse("reliability", table, variables=names)


def test_ordinal_items_have_means_and_correlations():
    table = survey()
    described = analyse("describe", table, variables=["q5", "sex"])
    correlated = analyse("correlations", table, variables=["q5", "q1"])
    expected = r_json(in_r(table), 'exact(c(mean(d$q5, na.rm = TRUE), cor(d$q5, d$q1, use = "pair")))')
    ours = [described.tables["variables"]["mean"][0], correlated.tables["pairs"]["estimate"][0]]
    np.testing.assert_allclose(ours, floats(expected))
    assert "Scores of q5: A = 0, B = 2, C = 3, D = 4, E = 7." in correlated.notes
    assert_r_prints_its_tables(table, correlated)


@pytest.mark.parametrize(("group", "ordinal"), [("sex", "means"), ("site", "counts"), (None, "means")])
def test_r_prints_the_same_table_one(group, ordinal):
    table = survey()
    variables = ["q1", "q5", "dose", "sex", "site", "rare"]
    result = analyse("describe-groups", table, variables=variables, group=group, tests=True, ordinal=ordinal)
    assert_r_prints_its_tables(table, result)


def test_r_too_keeps_a_p_value_just_below_five_per_cent_from_reading_as_it():
    # The variance is 10, so Welch's t is half the shift, on 8 df, whose critical value is 2.306.
    first = np.array([0, 1, 2, 4, 8])
    table = table_of(y=np.r_[first, first + 2 * 2.309], g=list("aaaaabbbbb"))
    result = analyse("describe-groups", table, variables=["y"], group="g", tests=True)
    assert result.tables["table"]["p"][1] == ".0498"
    assert_r_prints_its_tables(table, result)


def test_figures_and_tests_by_group_agree_with_r():
    table = survey()
    by_sex, by_site = (
        result_json(
            analyse("describe-groups", table, variables=["dose", "rare", "site"], group=g, tests=True)
        )
        for g in ("sex", "site")
    )
    expected = r_json(
        in_r(table),
        """exact(unlist(c(psych::describe(d$dose[d$sex == "m"], type = 2)[
        c("mean", "sd", "skew", "kurtosis")], t.test(dose ~ sex, d)[1:3], fisher.test(d$rare, d$sex)$p.value,
        chisq.test(d$site, d$sex)[1:3], oneway.test(dose ~ site, d)[1:3],
        summary(lm(dose ~ site, d))$r.squared)))""",
    )
    t, fisher, chi = by_sex["tests"]
    ours = [by_sex["amounts"][1][key] for key in ("mean", "sd", "skewness", "kurtosis")]
    ours += [
        t["statistic"],
        t["df1"],
        t["p.value"],
        fisher["p.value"],
        chi["statistic"],
        chi["df1"],
        chi["p.value"],
    ]
    ours += [by_site["tests"][0][key] for key in ("statistic", "df1", "df2", "p.value", "effect")]
    np.testing.assert_allclose(ours, floats(expected), rtol=1e-9)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=4, max_size=4))
def test_small_tables_of_counts_get_an_exact_test(cells):
    counts = np.reshape(cells, (2, 2))
    test, pearson = independence_test(counts), stats.chi2_contingency(counts, correction=False)
    expected = stats.fisher_exact(counts) if pearson.expected_freq.min() < 5 else pearson
    assert test.p_value == pytest.approx(expected.pvalue)


def test_boxes_end_at_the_last_value_within_reach_and_outliers_keep_their_rows():
    table = table_of(y=[0, 50, 1, 2, 3, 4, 7, np.nan], g=list("baaaaabc"))
    result = analyse("describe-groups", replace(table, excluded=np.arange(8) == 0), group="g", tests=True)
    boxes, outliers = result.figures[0].plots[0].layers
    assert (boxes.low.tolist(), boxes.medians.tolist(), boxes.high.tolist()) == ([1, 7], [3, 7], [4, 7])
    assert (outliers.rows.tolist(), outliers.y.tolist()) == ([1], [50])
    assert publication_table(result.tables["table"]).rows[1][1:4] == ("12.00 (21.27)", "7.00 (—)", "— (—)")
    assert "Too few rows, or too little variation, for a test of y." in result.notes


def test_both_run_from_the_command_line(capsys):
    shown = ["--show", "describe-groups,reliability", "--variables", "yield,dose", "--reversed", "dose"]
    main(["fit", str(CASES / "clean.csv"), "yield ~ dose", *shown, "--group", "group", "--tests", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert [row["method"] for row in found["describe-groups"]["tests"]] == ["welch.f", "welch.f"]
    assert [row["reversed"] for row in found["reliability"]["items"]] == ["no", "yes"]


def test_likely_codes_are_named_and_give_no_advice_on_reversing():
    table = table_of(a=[1, 2, 3, 5, 99], b=[2, 2, 3, 99, 1], c=[99, 3, 2, 4, 5])
    notes = " ".join(analyse("reliability", table, variables=["a", "b", "c"]).notes)
    assert "99 looks like a code" in notes and "Running against" not in notes


def test_table_one_starts_without_identifiers_and_rounds_a_half_up_in_both_views():
    ages = [21] * 39 + [22]
    table = table_of(number=range(40), RatID=ages, paid=[age * 100 - 2079 for age in ages], age=ages)
    found = analyse("describe-groups", table).tables["table"]
    assert list(found["variable"]) == ["n", "paid, M (SD)", "age, M (SD)"]
    assert found["all"][2].startswith("21.03 ")
