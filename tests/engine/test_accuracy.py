import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.engine.blocks import Columns
from regdesk.engine.least_squares import least_squares
from regdesk.support.errors import UserError
from tests.helpers.exact import correct_digits, exact_fit, solve_products
from tests.helpers.models import fit, table_of
from tests.helpers.paths import shared

NIST = {
    "Norris": "y ~ x1",
    "Pontius": "y ~ x1 + I(x1^2)",
    "NoInt1": "y ~ 0 + x1",
    "NoInt2": "y ~ 0 + x1",
    "Filip": "y ~ poly(x1, 10, raw = TRUE)",
    "Longley": "y ~ .",
    **{f"Wampler{number}": "y ~ poly(x1, 5, raw = TRUE)" for number in range(1, 6)},
}


def nist_problem(name):
    """The data, and the certified coefficients and standard errors."""
    path = shared(f"nist/{name}.dat")
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)", path.read_text(), re.MULTILINE), dtype=float)
    y, *xs = np.loadtxt(path, skiprows=60).T
    return table_of(y=y, **{f"x{i}": x for i, x in enumerate(xs, start=1)}), tuple(certified.T)


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(name):
    table, (coefficients, errors) = nist_problem(name)
    model = fit(table, NIST[name])
    assert correct_digits(model.coefficients, coefficients) >= 13
    assert correct_digits(model.std_errors, errors) >= 12


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 6), st.integers(0, 8), st.booleans())
def test_agrees_with_exact_arithmetic(seed, width, collinearity, origin, weighted):
    random = np.random.default_rng(seed)
    common = random.normal(size=25)
    xs = (common + random.normal(size=(width, 25)) / 10**collinearity + 10**origin) * 10.0 ** random.integers(
        -8, 8, (width, 1)
    )
    y, weights = common + random.normal(size=25), random.uniform(0.1, 5, 25) if weighted else None
    design = np.vstack([np.ones(25), xs])
    found = least_squares(Columns(design), y, weights, True)
    truth, errors = exact_fit(design[found.kept], y, weights)
    assert found.rank == width + 1 or collinearity + origin > 12
    assert np.all(np.abs(found.coefficients[found.kept] - truth) <= 1e-12 * np.maximum(np.abs(truth), errors))


def test_ill_conditioned_million_rows_against_exact_arithmetic():
    random = np.random.default_rng(5)
    x = random.integers(9000, 9400, 1_000_000)
    noise = random.integers(-(10**6), 10**6, len(x))
    y = 7 + 3 * x - 2 * x**2 + x**3 + noise
    model = fit(table_of(y=y, x=x), "y ~ x + I(x^2) + I(x^3)")
    levels, codes = np.unique(x, return_inverse=True)
    counts, sums = (
        np.bincount(codes).tolist(),
        np.bincount(codes, y.astype(float) % 2**20).astype(int).tolist(),
    )
    uppers = np.bincount(codes, (y >> 20).astype(float)).astype(int).tolist()
    totals = [low + (high << 20) for low, high in zip(sums, uppers, strict=True)]
    moment = [sum(n * v**k for n, v in zip(counts, levels.tolist(), strict=True)) for k in range(7)]
    with_y = [sum(t * v**k for t, v in zip(totals, levels.tolist(), strict=True)) for k in range(4)]
    products = [[*moment[i : i + 4], with_y[i]] for i in range(4)] + [
        [*with_y, sum(v * v for v in y.tolist())]
    ]
    coefficients, errors = solve_products(products, len(x))
    assert correct_digits(model.coefficients, coefficients) >= 11.5
    assert correct_digits(model.std_errors, errors) >= 12


def test_wide_aliased_design_crosses_panels():
    random = np.random.default_rng(1)
    design = np.vstack([np.ones(400), random.normal(size=(150, 400))])
    design[70], design[120] = design[3] - design[60], design[100] * 3
    y = random.normal(size=400)
    found = least_squares(Columns(design), y, None, True)
    assert np.flatnonzero(np.isnan(found.coefficients)).tolist() == [70, 120]
    assert found.coefficients[found.kept] == pytest.approx(np.linalg.lstsq(design[found.kept].T, y)[0])
    kept = design[found.kept]
    assert found.root_covariance @ found.root_covariance.T == pytest.approx(np.linalg.inv(kept @ kept.T))


def test_difference_of_far_times_is_aliased_despite_their_rounding():
    random = np.random.default_rng(2)
    start, duration = 1.7e9 + random.uniform(0, 500, 30), random.uniform(0, 9, 30)
    table = table_of(y=random.normal(size=30), start=start, end=start + duration, duration=duration)
    assert np.isnan(fit(table, "y ~ .").fit.coefficients).tolist() == [False, False, False, True]


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_values_whose_squares_do_not_fit_are_refused(scale):
    with pytest.raises(UserError, match="values of x are too large or too small"):
        fit(table_of(y=[1, 3, 2, 5], x=np.arange(4) * scale), "y ~ x")
