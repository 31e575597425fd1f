from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.analyses.analysis import find_analysis
from regdesk.analyses.checking.check_up import check_up
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.kinds import fit_model
from regdesk.report.r_text import result_text
from regdesk.results.checks import Verdict
from regdesk.results.plots import Link
from regdesk.support.errors import UserError
from tests.benchmarks import check_up_rates as rates
from tests.helpers.checking import AWKWARD, assert_among, numbers_printed, unbalanced
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, fit, table_of, textbook


def checks_of(model):
    return {check.name: check for check in check_up(model)}


def after_step(model, name, offer=0):
    step = checks_of(model)[name].offers[offer].step
    return step.spec, checks_of(fit_model(model.table, step.spec))[name].verdict


@pytest.mark.parametrize(("n", "runs"), [(30, 40), (3000, 8)])
def test_correct_models_seldom_raise_an_alarm_and_faults_are_caught(n, runs):
    assert np.mean([rates.alarm_rate(make, n, runs) for make in rates.CORRECT]) < 0.1
    assert np.mean([rates.alarm_rate(make, n, runs // 2) for make in rates.FAULTS]) >= 0.9


def test_many_rows_do_not_turn_harmless_departures_into_alarms():
    random = np.random.default_rng(1)
    x, errors = random.normal(size=100_000), random.standard_t(9, 100_001)
    y = x + 0.04 * x**2 + np.exp(0.05 * x) * (errors[1:] + 0.05 * errors[:-1])
    y[7] += 12
    verdicts = [check.verdict for check in check_up(fit(table_of(x=x, y=y), "y ~ x"))]
    assert verdicts == [*[Verdict.SLIGHT] * 5, Verdict.FINE]


def test_the_textbook_model():
    result = analyse("check-up", textbook(), HAPPINESS)
    checks = result.tables["checks"]
    assert checks["verdict"] == [
        "Looks fine",
        "Needs attention",
        "Only slight",
        "Cannot tell",
        "Looks fine",
        "Only slight",
    ]
    assert (checks["size"][3], checks["size"][5]) == ("rows are sorted by the outcome", "largest VIF 5.89")
    assert len(result.figures) == 6 and max(map(len, result_text(result).splitlines())) <= 80


def test_each_next_step_mends_its_fault():
    random = np.random.default_rng(2)
    spec, verdict = after_step(rates.curved(random, 200), "Linearity")
    assert (spec.formula, verdict) == ("y ~ a + b + I(b^2)", Verdict.FINE)
    spec, verdict = after_step(rates.fanned(random, 200), "Constant variance")
    assert (spec.se, verdict) == ("HC3", Verdict.HANDLED)
    x, error = random.normal(size=(2, 200))
    spec, verdict = after_step(
        fit(table_of(**{"a b": np.exp(x / 3 + error), "x": x}), "`a b` ~ ."), "Normality"
    )
    assert (spec.formula, verdict) == ("log(`a b`) ~ .", Verdict.FINE)
    site = np.arange(200) // 10
    table = table_of(y=x + error + 2 * random.normal(size=20)[site], x=x, site=[f"s{k}" for k in site])
    spec, verdict = after_step(fit(table, "y ~ x"), "Independence", offer=1)
    assert (spec.cluster, verdict) == ("site", Verdict.HANDLED)
    mixed = fit_model(table, checks_of(fit(table, "y ~ x"))["Independence"].offers[0].step.spec)
    assert mixed.spec.formula == "y ~ x + (1 + x | site)"
    assert all(check.verdict is not Verdict.ALARM for check in check_up(mixed))


def test_the_outlier_is_offered_by_its_row_in_the_grid():
    check = checks_of(fit(case("gaps-above-outlier.csv"), REFERENCE))["Influential rows"]
    assert check.verdict is Verdict.ALARM and check.explanation.startswith("Row 11 ")
    assert list(check.offers[0].step.rows) == [10]
    without = check.offers[1].step
    assert (
        "row 11"
        in analyse(
            without.analysis, case("gaps-above-outlier.csv"), REFERENCE, rows=without.options["rows"]
        ).notes[0]
    )


def test_one_wild_row_does_not_turn_the_spread_round():
    x = np.linspace(1, 3, 400)
    y = 10 * x + x * np.random.default_rng(3).normal(size=400)
    y[150] += 50
    check = checks_of(fit(table_of(x=x, y=y), "y ~ x"))["Constant variance"]
    assert "at high fitted values as at low ones" in check.explanation


def test_a_redundant_predictor_is_named():
    check = checks_of(fit(case("dependent-columns.csv"), "yield ~ dose + mass + total"))["Collinearity"]
    assert (
        check.verdict is Verdict.ALARM
        and "total has no estimate (NA): it is determined by dose and mass" in check.explanation
    )


def test_the_r_calls_print_the_further_tests():
    table = unbalanced(60)
    runs = [(fit_model(table, spec), analyse("check-up", table, spec)) for spec in AWKWARD]
    for (_, result), printed in zip(runs, numbers_printed(*runs), strict=True):
        for name in ("squared.term", "glejser"):
            assert_among(
                [result.tables[name][key][0] for key in ("statistic", "p.value")], printed, margin=3e-16
            )


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([0.0, 1.0, 2.0, 3.0, 50.0])] * 3, st.sampled_from("pqr")),
        min_size=3,
        max_size=12,
    ),
    st.sampled_from(
        ["a", "1", "0 + a", "g", "a * g", "a + b", "0 + g + a", "a + I(a^2) + b", "a + offset(b)", "0"]
    ),
    st.sampled_from([{}, {"weights": "b"}, {"se": "HC3"}, {"cluster": "g"}]),
)
def test_any_small_data_gets_results_or_a_reason(rows, terms, choices):
    table = table_of(**dict(zip("yabg", zip(*rows, strict=True), strict=True)))
    context = Context(table, (replace(ModelSpec(f"y ~ {terms}"), **choices),))
    requests = [
        Link(name, {}) for name in ("check-up", "assumptions", "influence", "residual-shape", "null-test")
    ]
    requests += [Link("bootstrap", {"interval": "bca", "sigma": True}), Link("noise-predictors", {})]
    for request in requests:
        try:
            result = find_analysis(request.analysis).run(
                context, {"model": 1, "reps": 20, "seed": 1, **request.options}
            )
        except UserError as error:
            assert str(error).endswith(".")
            continue
        assert " nan" not in result_text(result)
        links = [part.step for part in result.parts if isinstance(getattr(part, "step", None), Link)]
        assert all(find_analysis(link.analysis) for link in links)


def test_no_step_is_offered_that_would_be_refused():
    x = np.linspace(1, 3, 60)
    table = table_of(x=x, z=np.cos(7 * x), y=5 - x**4 + np.sin(40 * x))
    for formula in ("y ~ 0 + x:z", "y ~ poly(x, 2)"):
        check = checks_of(fit(table, formula))["Linearity"]
        assert check.is_concern and not check.offers


@pytest.mark.parametrize("far", ["y", "x"])
def test_a_curve_is_found_far_from_zero_with_an_intercept_for_each_group(far):
    random = np.random.default_rng(2)
    x, g = random.normal(size=60), list("pqr") * 20
    columns = {"x": x, "y": x + 0.5 * x**2 + random.normal(size=60), "z": random.normal(size=60)}
    near = checks_of(fit(table_of(**columns, g=g), "y ~ g + x + z"))["Linearity"]
    columns[far] = 1.7e9 + 100 * columns[far]
    moved = checks_of(fit(table_of(**columns, g=g), "y ~ 0 + g + x + z"))["Linearity"]
    assert [test.statistic for test in moved.tests] == pytest.approx([t.statistic for t in near.tests], 1e-5)


def test_names_lose_their_backticks_in_sentences():
    random = np.random.default_rng(2)
    x = random.normal(size=60)
    table = table_of(**{"y": x**2 + random.normal(size=60) / 99, "a b": x, "c d": x + random.random(60) / 9})
    checks = check_up(fit(table, "y ~ `a b` + `c d`"))
    texts = " ".join(text for c in checks for text in (c.explanation, *(offer.label for offer in c.offers)))
    assert "bend with a b" in texts and " overlaps with" in texts and "`" not in texts
