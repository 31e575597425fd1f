"""Logistic and Poisson mixed models with few groups: what the user is told must hold its level."""

import numpy as np
import pytest
from scipy import stats

from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.results.result import ResultTable
from tests.helpers.models import analyse, table_of

SPEC = ModelSpec("y ~ x + arm + (1 | g)", kind="poisson")


def counts(random, groups=8, size=6, level=1.0, slopes=0.0, arms=2):
    g, x = np.repeat(np.arange(groups), size), np.tile(np.linspace(-1, 1, size), groups)
    levels, own = random.normal(size=(2, groups))[:, g]
    y = random.poisson(np.exp(level + 0.5 * levels + slopes * own * x))
    return table_of(y=y, x=x, arm=[f"a{each % arms}" for each in g], g=[f"g{each}" for each in g])


def tables(name, table, spec=SPEC):
    found = (part for part in analyse(name, table, spec).parts if isinstance(part, ResultTable))
    return {each.name: {field.key: field.values for field in each.fields} for each in found}


@pytest.mark.parametrize("arms", [2, 3])
def test_huge_counts_give_the_classical_test_of_the_groups_log_means(arms):
    table = counts(np.random.default_rng(1), groups=6, level=9, arms=arms)
    logs = np.log(table["y"].data.reshape(6, -1).mean(axis=1))
    expected = stats.f_oneway(*(logs[arm::arms] for arm in range(arms)))
    model = fit_model(table, SPEC)
    test = model.term_test(model.schema.terms[1:])
    assert (test.statistic, test.df2, test.p_value) == pytest.approx(
        (expected.statistic, 6 - arms, expected.pvalue), rel=1e-3
    )


def test_a_slope_that_differs_gets_the_t_test_of_the_groups_slopes():
    table = counts(np.random.default_rng(2), size=3, level=11, slopes=0.3)
    expected = stats.ttest_1samp(np.log(table["y"].data.reshape(8, 3)) @ [-1, 0, 1], 0)
    model = fit_model(table, ModelSpec("y ~ x + (x | g)", kind="poisson"))
    assert (model.statistics[1], model.coefficient_df[1]) == pytest.approx((expected.statistic, 7), rel=0.01)


def test_the_summary_keeps_glmers_table_and_the_paper_follows_the_one_beneath():
    found = tables("summary", counts(np.random.default_rng(3)))
    glmer, few, paper = found["coefficients"], found["few.groups"], found["regression"]
    assert "df" not in glmer and glmer["p.value"] == pytest.approx(2 * stats.norm.sf(abs(glmer["statistic"])))
    assert few["term"] == ["(Intercept)", "arma1"]
    assert few["std.error"][1] == pytest.approx(glmer["std.error"][2] * np.sqrt(8 / 6))
    assert list(paper["p.value"]) == pytest.approx(
        [few["p.value"][0], glmer["p.value"][1], few["p.value"][1]]
    )
    assert list(paper["df"]) == pytest.approx([6, np.inf, 6], rel=0.01)
    margin = np.log(found["ratios"]["conf.high"][1] / found["ratios"]["estimate"][1])
    assert margin == pytest.approx(stats.t.ppf(0.975, 6) * few["std.error"][1])


def test_with_many_groups_nothing_changes():
    table = counts(np.random.default_rng(3), groups=60)
    assert "few.groups" not in (found := tables("summary", table))
    assert list(tables("tidy", table)["coefficients"]["p.value"]) == list(found["coefficients"]["p.value"])


def test_a_predictor_that_hardly_varies_within_groups_rests_on_them_too():
    random, g = np.random.default_rng(4), np.repeat(np.arange(8), 6)
    y = random.poisson(np.exp(2 + random.normal(size=8)[g]))
    table = table_of(y=y, age=30 + 3 * g + random.uniform(size=48) / 10, g=[f"g{each}" for each in g])
    assert fit_model(table, ModelSpec("y ~ age + (1 | g)", kind="poisson")).coefficient_df[
        1
    ] == pytest.approx(6)


def test_false_positives_between_six_groups_are_near_one_in_twenty():
    random = np.random.default_rng(5)
    models = [fit_model(counts(random, groups=6), SPEC) for _ in range(200)]
    z_values = [each.coefficients[2] / np.linalg.norm(each.root_covariance[2]) for each in models]
    assert np.mean(np.abs(z_values) > 1.96) > 0.1
    assert 0.01 <= np.mean([each.p_values[2] < 0.05 for each in models]) <= 0.07
