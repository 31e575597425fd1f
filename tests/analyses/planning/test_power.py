import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.cli.main import main
from regdesk.engine.power import MOST_CASES, PlannedTest
from regdesk.project.document import Document
from regdesk.report.r_text import words_of
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.scripts import faults, run_scripts

# The options; then u, the predictors in all, f², α and the power.
PLANS = [
    ({}, (3, 3, 0.13 / 0.87, 0.05, 0.8)),
    ({"predictors": 12, "r2": 0.02, "power": 0.95, "alpha": 0.001}, (12, 12, 0.02 / 0.98, 0.001, 0.95)),
    ({"effect": "change", "predictors": 7, "tested": 2, "r2": 0.4}, (2, 7, 0.05 / 0.6, 0.05, 0.8)),
    ({"effect": "coefficient", "beta": 0.3, "overlap": 0.5, "r2": 0.25}, (1, 3, 0.06, 0.05, 0.8)),
]


def power(**options):
    return analyse("power", table_of(), **options)


def test_sample_sizes_are_those_of_pwr_rounded_up():
    calls = ", ".join(f"pwr::pwr.f2.test({u}, NULL, {f2}, {a}, {want})$v" for _, (u, _, f2, a, want) in PLANS)
    for (options, plan), df in zip(PLANS, floats(r_json("", f"exact(c({calls}))")), strict=True):
        assert power(**options).tables["power"]["n"] == [math.ceil(df) + plan[1] + 1]


def test_the_r_script_prints_every_number(tmp_path):
    document = Document(table_of(y=[1, 2]))
    for options, _ in PLANS:
        for find in ("sample-size", "power"):
            document = document.with_new_block("power", options | {"find": find})
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert len(printed) == 8 and faults(document, errors, printed) == []


def test_the_power_with_sampled_predictors_is_how_often_simulated_studies_succeed():
    random, n, beta, overlap, r2 = np.random.default_rng(1), 25, 0.55, 0.36, 0.6
    z, own, noise = random.normal(size=(3, 20_000, n))
    x, y = (
        0.6 * z + 0.8 * own,
        math.sqrt(r2 - beta**2 * 0.64) * z + beta * 0.8 * own + math.sqrt(1 - r2) * noise,
    )
    centred = np.stack([x, y, z], axis=1) - np.stack([x, y, z], axis=1).mean(axis=2, keepdims=True)
    inverse = np.linalg.inv(centred @ centred.swapaxes(1, 2))
    partial = inverse[:, 0, 1] ** 2 / (inverse[:, 0, 0] * inverse[:, 1, 1])
    test = PlannedTest(2, 1, beta**2 * (1 - overlap) / (1 - r2), 0.05)
    found = (partial / (1 - partial) * (n - 3) > test.critical(n)).mean()
    assert test.power_if_sampled(n) == pytest.approx(found, abs=0.01) and test.power(n) > found + 0.02


@given(st.integers(1, 100), st.floats(-6, 2), st.floats(0.001, 0.2), st.floats(0.5, 0.999), st.booleans())
def test_the_sample_size_is_the_least_that_is_enough(predictors, log_effect, alpha, wanted, sampled):
    test = PlannedTest(predictors, 1 + predictors // 3, 10**log_effect, alpha)
    n, power_of = test.cases_for(wanted, sampled), test.power_if_sampled if sampled else test.power
    assert n > MOST_CASES or power_of(n) >= wanted
    assert n == test.fewest or alpha < power_of(n - 1) < wanted


def test_the_sentence_has_every_assumption():
    assert words_of(power(**PLANS[2][0]).parts[-1]) == (
        "A sample of 124 complete cases is needed for 80% power to detect an increase in R² of .05 from 2 "
        "predictors in a linear regression with 7 predictors in all and R² = .40 (f² = 0.0833), at α = .05, "
        "treating the predictors as fixed."
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"effect": "change", "tested": 3}, "must be fewer"),
        ({"effect": "change", "change": 0.2}, "cannot be more"),
        ({"effect": "coefficient", "beta": 0.5}, "alone adds 0.225"),
        ({"effect": "coefficient", "predictors": 1}, "With one predictor"),
        ({"effect": "coefficient", "beta": 0.001, "overlap": 0.9}, "more than 10,000,000"),
        ({"find": "power", "sample_size": 4}, "at least 5"),
    ],
)
def test_an_impossible_plan_is_refused(options, reason):
    with pytest.raises(UserError, match=reason):
        power(**options)


def test_the_command_needs_no_file_and_ignores_no_flag(capsys):
    assert main(["power", "--predictors", "3", "--r2", "0.13", "--json"]) == 0
    # Cohen's medium effect with three predictors, by pwr.
    assert json.loads(capsys.readouterr().out)["power"]["power"][0]["n"] == 77
    assert main(["power", "--sample-size", "50"]) == 2
    assert "--sample-size applies only with --find power" in capsys.readouterr().err
