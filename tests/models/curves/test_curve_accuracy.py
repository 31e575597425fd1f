"""NIST's certified problems through the command line, and automatic starts on simulated data."""

import json
import os

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.models.curves.gallery import GALLERY
from tests.helpers.curves import NIST, fit_curve, nist_problem, simulated

SAMPLES = int(os.environ.get("REGDESK_CURVES", "12"))


def digits(found, certified):
    return -np.log10(np.abs(np.array(found, float) / certified - 1).max() + 1e-16)


def summary_of(name, folder, capsys, *flags):
    csv, formula, _ = nist_problem(name)
    (path := folder / "data.csv").write_text(csv)
    assert main(["fit", str(path), formula, "--curve", "typed", "--json", *flags]) == 0
    summary = json.loads(capsys.readouterr().out)["summary"]
    return {row["term"]: row for row in summary["coefficients"]}


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", NIST)
def test_nist_from_each_start(name, start, tmp_path, capsys):
    certified = nist_problem(name)[2]
    starts = ",".join(f"{term}={numbers[start]}" for term, numbers in certified.items())
    found = summary_of(name, tmp_path, capsys, "--start", starts)
    _, _, values, errors = np.array(list(certified.values())).T
    assert digits([found[term]["estimate"] for term in certified], values) >= 9
    # Lanczos1's residuals are close to the rounding of its data.
    assert digits([found[term]["std.error"] for term in certified], errors) >= (
        2 if name == "Lanczos1" else 8
    )


@pytest.mark.parametrize("name", NIST)
def test_nist_with_no_start(name, tmp_path, capsys):
    certified = {term: numbers[2] for term, numbers in nist_problem(name)[2].items()}
    found = {term: row["estimate"] for term, row in summary_of(name, tmp_path, capsys).items()}
    if name == "ENSO":
        # Nothing says which cycle is the first.
        found, certified = (dict(enumerate(sorted(each.values()))) for each in (found, certified))
    assert digits([found[term] for term in certified], list(certified.values())) >= 9


def best_known(table, curve, means):
    """From the parameters of the true curve, by scipy's own solver."""
    from scipy.optimize import least_squares

    truth = fit_curve(table.with_column(table["y"].numeric("y", means)), "y ~ x", curve)
    assert np.abs(truth.fitted - means).max() < 1e-6 * np.ptp(means)
    origin, problem = truth.solution.points[0], truth.problem
    units = np.where(
        problem.shape.positive,
        1,
        np.abs(origin) + np.linalg.norm(truth.solution.roots[0], axis=1) * np.ptp(means) / 100,
    )

    def residuals(moves):
        heights = problem.shape.evaluated(origin + moves * units, problem.variables[:, 0], ())[0]
        return (table["y"].data - heights) / np.ptp(means)

    return 2 * least_squares(residuals, 0 * origin, method="lm").cost * np.ptp(means) ** 2


@pytest.mark.parametrize("curve", GALLERY)
def test_the_automatic_start_reaches_the_best_fit_in_any_units(curve):
    random, missed = np.random.default_rng(16), []
    for sample in range(SAMPLES):
        table, means = simulated(curve, random)
        if fit_curve(table, "y ~ x", curve).deviance > best_known(table, curve, means) * (1 + 1e-6):
            missed.append(sample)
    print(f"{curve}: {len(missed)} of {SAMPLES} missed", missed)
    assert len(missed) <= SAMPLES // 100
