"""What the check-up offers must mend the fault, and must not make a worse one."""

import numpy as np
import pytest

from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.results.checks import Verdict
from regdesk.results.result import Note, Offer, ResultTable
from tests.helpers.curves import curve_spec, fit_curve
from tests.helpers.models import analyse, fit, table_of

DOSES = np.logspace(-2, 2, 8)


def check(model, name):
    return next(found for each in model.kind.checks(model) if (found := each()).name == name)


def calibration(cv, replicates=40, blank=False):
    x = np.array([0.0 if blank else 0.5, 1, 2, 5, 10, 20, 50]).repeat(replicates)
    y = np.random.default_rng(1).gamma(cv**-2, (0.1 + 3 * x) * cv**2)
    return table_of(x=x, y=y)


def offers(name, table, spec, **options):
    return [part for part in analyse(name, table, spec, **options).parts if isinstance(part, Offer)]


def test_weights_from_the_outcome_are_warned_of_as_far_as_they_pull():
    # For gamma scatter, 1/y² weights estimate E(1/y)/E(1/y²), which is (1 − 2 CV²) times the mean.
    model = fit(calibration(0.25, 3000), "y ~ x", weights="1/y^2")
    assert model.pull_of_weights == pytest.approx(2 * 0.25**2, rel=0.06)
    assert "below the data" in " ".join(analyse("confint", model.table, model.spec).notes)
    assert not fit(calibration(0.04), "y ~ x", weights="1/y^2").pull_of_weights
    assert not fit(calibration(0.25), "y ~ x", weights="1/x^2").pull_of_weights


@pytest.mark.parametrize(
    ("cv", "blank", "start", "weights"),
    [
        (0.04, False, None, "1/y^2"),
        (0.25, False, None, "1/x^2"),
        (0.25, False, "1/y^2", "1/x^2"),
        (0.25, True, None, "1/(x + 1)^2"),
    ],
)
def test_the_weights_offered_keep_the_true_slope(cv, blank, start, weights):
    table = calibration(cv, blank=blank)
    (offer,) = offers("read-off", table, ModelSpec("y ~ x", weights=start), response="30")
    assert offer.step.spec.weights == weights
    assert fit(table, "y ~ x", weights=weights).coefficients[1] == pytest.approx(3, rel=0.04)


def test_a_report_keeps_poor_recovery_next_to_the_readings():
    x = np.array([1.0, 2, 5, 10, 20, 50]).repeat(2)
    table = table_of(x=x, y=x + x**2 / 40 + np.tile([0.01, -0.01], 6))
    parts = analyse("read-off", table, "y ~ x", response="3").parts
    at = next(at for at, part in enumerate(parts) if isinstance(part, Note) and "read back" in part.text)
    assert parts[at].warns and "x is 1, 2" in parts[at].text
    assert [part.name for part in parts[:at] if isinstance(part, ResultTable)] == ["unknowns"]


def runs(random, spread, count=3):
    x, run = np.tile(DOSES.repeat(2), count), np.arange(count).repeat(16)
    mean = (5 + 95 * x / (x + 1)) * (1 + spread * np.linspace(-1, 1, count)[run])
    return table_of(x=x, y=mean * random.normal(1, 0.1, len(x)), run=[f"r{each}" for each in run])


def test_runs_that_differ_are_found_under_a_curve_and_its_readings():
    table, spec = runs(np.random.default_rng(1), 0.15, count=12), curve_spec("y ~ x", "logistic4")
    assert check(fit_curve(table, "y ~ x", "logistic4"), "Grouped rows").verdict is Verdict.ALARM
    for name, options in (("summary", {}), ("read-off", {"response": "50"})):
        assert "Rows with the same run" in " ".join(analyse(name, table, spec, **options).notes)
    labels = [offer.label for offer in offers("summary", table, spec)]
    assert labels.count("Fit the curve to each group of run") == 1
    assert check(fit_curve(table, "y ~ x + run", "logistic4"), "Grouped rows").verdict is Verdict.FINE


def test_like_runs_seldom_alarm_though_the_scatter_grows():
    random = np.random.default_rng(2)
    models = (fit_curve(runs(random, 0), "y ~ x", "logistic4") for _ in range(100))
    assert sum(check(model, "Grouped rows").verdict is Verdict.ALARM for model in models) <= 2


@pytest.mark.parametrize(("kind", "name"), [(LINEAR, "Linearity"), ("poisson", "Curvature")])
@pytest.mark.parametrize(
    ("truth", "cure"),
    [
        (lambda x, z: np.log(x) / 2, "y ~ log(x) + z"),
        (lambda x, z: (x - 25) ** 2 / 400, "y ~ x + z + I(x^2)"),
        (lambda x, z: x * z / 1000, "y ~ x + z + x:z"),
    ],
)
def test_the_first_offer_for_a_bend_is_the_true_model(kind, name, truth, cure):
    random = np.random.default_rng(3)
    x = random.uniform(0.2, 50, 400)
    z = x + random.normal(0, 8, 400)
    eta = 3 + truth(x, z)
    y = random.poisson(np.exp(eta)) if kind == "poisson" else eta + random.normal(0, 0.1, 400)
    found = check(fit(table_of(x=x, z=z, y=y), "y ~ x + z", kind=kind), name)
    assert found.offers[0].step.spec.formula == cure


def test_one_pair_of_replicates_clears_no_fit():
    x = np.array([1.0, 2, 3, 4, 5, 5])
    table = table_of(x=x, y=x + np.array([0.3, -0.2, -0.3, 0, 0.05, 0.2]))
    texts = [getattr(part, "text", "") for part in analyse("read-off", table, "y ~ x", response="3").parts]
    assert any("too few replicates to tell" in text for text in texts)
