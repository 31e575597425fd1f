"""The check-up and the diagnostic plots of every kind of model but the linear."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from regdesk.analyses.checking.check_up import check_up, overall
from regdesk.formula.spec import ModelSpec
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.kinds import fit_model, kinds
from regdesk.project.document import Document
from regdesk.report.r_text import result_text
from regdesk.results.checks import Verdict
from regdesk.support.errors import UserError
from tests.benchmarks import check_up_rates as rates
from tests.benchmarks import other_kinds as made
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.scripts import faults, run_scripts

ANALYSES = ("check-up", "diagnostics", "observed-predicted")
RIGHT = [make for make in made.CORRECT if not make.__name__.startswith("linear")]


def sample(make, n=300, seed=1):
    return make(np.random.default_rng(seed), n)


def checks_of(model):
    return {check.name: check for check in check_up(model)}


def test_right_models_seldom_raise_an_alarm():
    assert np.mean([rates.alarm_rate(make, 150, 6) for make in made.CORRECT]) < 0.1
    assert rates.alarm_rate(made.logistic_rare_events, 40, 40) < 0.1


@pytest.mark.parametrize("make", [make for make in made.FAULTS if make is not made.slipped_count])
def test_each_fault_is_caught_and_its_remedy_mends_it(make):
    model, name = sample(make, 400), made.FAULTS[make]
    check = checks_of(model)[name]
    assert check.verdict is Verdict.ALARM and check.plot().layers
    mended = [checks_of(fit_model(model.table, offer.step.spec)).get(name) for offer in check.offers]
    # Zeros that no count could have made need the last remedy, robust errors.
    best = mended[-1 if name == "Zeros" else 0]
    assert best is None or not best.is_concern


def test_a_curve_is_named_and_a_slip_is_found_by_its_row():
    assert checks_of(sample(made.curved_logistic))["Curvature"].offers[0].label == "Add a squared term for b"
    model = sample(made.slipped_count, 100)
    check = checks_of(model)["Influential rows"]
    assert check.verdict is Verdict.ALARM and list(check.offers[0].step.rows) == [model.residuals.argmax()]


def test_few_events_are_mended_by_firths_method():
    a, b = np.random.default_rng(1).normal(size=(2, 100))
    model = fit(table_of(y=1.0 * (np.arange(100) < 8), a=a, b=b), "y ~ a + b", kind="binomial")
    check = checks_of(model)["Number of events"]
    assert (check.verdict, check.size) == (Verdict.ALARM, "4.0 for each slope")
    assert checks_of(model.refit(check.offers[0].step.spec))["Number of events"].verdict is Verdict.HANDLED


def test_a_curve_that_separates_the_outcomes_comes_with_firths_method():
    x = np.linspace(-2, 2, 200)
    check = checks_of(fit(table_of(x=x, y=1.0 * (abs(x) > 1)), "y ~ x", kind="binomial"))["Curvature"]
    assert check.verdict is Verdict.ALARM and check.offers[0].step.spec.firth


def test_with_equal_means_the_dispersion_is_fishers_index():
    y = np.random.default_rng(1).poisson(6, 50) * 1.0
    test = checks_of(fit(table_of(y=y), "y ~ 1", kind="poisson"))["Dispersion"].tests[0]
    index = y.var(ddof=1) / y.mean()
    above = stats.chi2.sf(49 * index, 49)
    assert (test.statistic, test.p_value) == pytest.approx((index, 2 * min(above, 1 - above)))


def test_weights_that_count_cases_give_the_verdicts_and_points_of_the_cases():
    y, x = np.random.default_rng(1).poisson(3, 500) * 1.0, np.arange(500) % 2.0
    (values, groups), counts = np.unique([y, x], axis=1, return_counts=True)
    whole = fit(table_of(y=y, x=x), "y ~ x", kind="poisson")
    counted = fit(table_of(y=values, x=groups, w=counts * 1.0), "y ~ x", kind="poisson", weights="w")
    for name in ("Dispersion", "Zeros"):
        assert checks_of(counted)[name].tests[0].p_value == pytest.approx(
            checks_of(whole)[name].tests[0].p_value
        )
    assert len(counted.diagnostic_residuals.values) == 500
    assert "Could not be checked: influential rows." in overall(counted, check_up(counted))


@pytest.mark.parametrize("make", RIGHT)
def test_a_right_models_residuals_are_normal_at_low_and_high_fitted_values(make):
    residuals = sample(make, 2000).diagnostic_residuals
    for half in np.split(residuals.values[np.argsort(residuals.fitted)] / residuals.scale, 2):
        assert stats.kstest(half, "norm").statistic < 0.07


def test_a_residual_lies_between_its_chances_and_keeps_its_draw_when_other_rows_go():
    model = sample(made.poisson)

    def draws(model):
        y, mean = model.frame.observed, model.fitted
        chances = stats.norm.cdf(model.diagnostic_residuals.values)
        return (chances - stats.poisson.cdf(y - 1, mean)) / stats.poisson.pmf(y, mean)

    assert 0 < draws(model).min() < draws(model).max() < 1
    assert draws(model.refit(within=np.arange(300) >= 10)) == pytest.approx(draws(model)[10:])


def test_a_plot_that_cannot_apply_says_why():
    assert "not defined for an ordinal" in DIAGNOSTICS["leverage"].plot(sample(made.ordinal)).message


def test_the_script_gives_the_tests_in_r(tmp_path):
    makers = (*RIGHT, made.overdispersed_counts, made.excess_zeros_negative_binomial)
    models = [sample(make, 200) for make in makers]
    cases = [(model.table, model.spec) for model in models]
    for make in (made.poisson, made.ordinal, made.multinomial):
        cases.append((sample(make).table, replace(sample(make).spec, cluster="site")))
        cases.append((sample(make).table, replace(sample(make).spec, weights="batch")))
    documents = [Document(table).with_new_model(spec, ANALYSES) for table, spec in cases]
    runs = run_scripts(documents, tmp_path)
    assert [fault for each, run in zip(documents, runs, strict=True) for fault in faults(each, *run)] == []


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([0.0, 1.0, 2.0, 3.0, 50.0])] * 3, st.sampled_from("pqr")),
        min_size=4,
        max_size=24,
    ),
    st.sampled_from(sorted(kinds())),
    st.sampled_from(["y", "y", "I(y + 1)", "I(y > 1)", "cbind(y, b)"]),
    st.sampled_from(
        ["a", "1", "0 + a", "g", "a * g", "a + b", "a + I(a^2)", "a + offset(b / 9)", "poly(a, 2)"]
    ),
    st.sampled_from([{}, {}, {"weights": "b"}, {"se": "HC1"}, {"cluster": "g"}, {"firth": True}]),
)
def test_any_small_data_gets_results_or_a_reason(rows, kind, outcome, terms, choices):
    table = table_of(**dict(zip("yabg", zip(*rows, strict=True), strict=True)))
    for name in ANALYSES:
        try:
            result = analyse(name, table, ModelSpec(f"{outcome} ~ {terms}", kind=kind, **choices))
        except UserError as error:
            assert str(error).endswith(".")
            return
        assert " nan" not in result_text(result)


@pytest.mark.parametrize("kind", ["binomial", "ordinal", "multinomial"])
def test_a_wild_predictor_with_the_wrong_answer_is_found(kind):
    random = np.random.default_rng(1)
    x = random.normal(size=150)
    y = np.searchsorted([0] if kind == "binomial" else [-1, 1], 2 * x + random.logistic(size=150)) * 1.0
    x[7], y[7] = 12, 0
    check = checks_of(fit(table_of(x=x, y=y), "y ~ x", kind=kind))["Influential rows"]
    assert check.verdict is Verdict.ALARM and list(check.offers[0].step.rows) == [7]


@pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
def test_the_summary_of_categories_names_the_groups(kind):
    model = sample(made.grouped_ordinal)
    result = analyse("summary", model.table, replace(model.spec, kind=kind))
    assert any(note.startswith("Rows with the same animal") for note in result.notes)
