"""Balanced designs, whose estimates and tests are those of the classical analysis of variance."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tests.helpers.models import analyse, fit, table_of

DIGITS = 1e-9


def growth(seed=1, groups=15, days=8, spread=1.0):
    random = np.random.default_rng(seed)
    day = np.arange(days, dtype=float)
    levels, slopes = random.normal(size=(2, groups, 1)) * spread
    return day, 20 + 3 * levels + (1 + slopes) * day + random.normal(size=(groups, days))


def long(day, y):
    return table_of(y=y.ravel(), day=np.tile(day, len(y)), g=np.arange(len(y)).repeat(len(day)))


@pytest.mark.parametrize("spread", [1, 1e4])
@pytest.mark.parametrize(
    ("origin", "unit", "scale"), [(0, 1, 1), (2000, 1, 1), (1.7e9, 86400, 1e-9), (0, 1e-6, 1e12)]
)
def test_a_growth_model_is_that_of_each_groups_own_line_in_any_units(spread, origin, unit, scale):
    day, y = growth(spread=spread)
    centred = day - day.mean()
    slopes = y @ centred / (centred @ centred)
    errors = y - y.mean(axis=1, keepdims=True) - np.outer(slopes, centred)
    variance = np.square(errors).sum() / (y.size - 2 * len(y))
    model = fit(long(origin + unit * day, scale * y), "y ~ day + (day | g)")
    per_day = scale / unit
    assert model.sigma**2 == pytest.approx(variance * scale**2, rel=DIGITS)
    assert model.coefficients[1] == pytest.approx(slopes.mean() * per_day, rel=DIGITS)
    assert model.std_errors[1] == pytest.approx(stats.sem(slopes) * per_day, rel=DIGITS)
    of_slopes = slopes.var(ddof=1) - variance / (centred @ centred)
    assert model.parts[0].covariance[1, 1] == pytest.approx(of_slopes * per_day**2, rel=DIGITS)
    assert model.coefficient_df.tolist() == [14, 14]


def mean_square(y, *axes):
    """Of the interaction of these axes."""
    effect = y.mean(axis=tuple(set(range(y.ndim)) - set(axes)), keepdims=True)
    for axis in axes:
        effect = effect - effect.mean(axis=axis, keepdims=True)
    df = np.prod([y.shape[axis] - 1 for axis in axes])
    return np.square(effect).mean() * y.size / df, df


def cube(y, *names):
    places = np.indices(y.shape).reshape(y.ndim, -1)
    return table_of(
        y=y.ravel(),
        **{name: [f"{name}{at}" for at in each] for name, each in zip(names, places, strict=True)},
    )


@pytest.mark.parametrize("type", "123")
def test_a_split_plot_has_the_classical_f_tests(type):
    random = np.random.default_rng(2)
    y = 3 * random.normal(size=(6, 1, 1)) + 2 * random.normal(size=(6, 3, 1)) + random.normal(size=(6, 3, 4))
    tests = analyse("anova", cube(y, "block", "a", "b"), "y ~ a * b + (1 | block/a)", type=type).tables[
        "anova"
    ]
    plots, (of_b, df_b), (of_both, df_both) = (
        mean_square(y, 0, 1),
        mean_square(y, 0, 2),
        mean_square(y, 0, 1, 2),
    )
    within = (of_b * df_b + of_both * df_both) / (df_b + df_both)
    expected = [
        mean_square(y, 1)[0] / plots[0],
        mean_square(y, 2)[0] / within,
        mean_square(y, 1, 2)[0] / within,
    ]
    assert tests["statistic"] == pytest.approx(expected, rel=DIGITS)
    assert tests["df.denominator"] == [10, 45, 45]


def test_two_repeated_factors_have_the_classical_f_tests():
    random = np.random.default_rng(3)
    y = sum(
        size * random.normal(size=shape)
        for size, shape in ((4, (9, 1, 1)), (2, (9, 3, 1)), (2, (9, 1, 4)), (1, (9, 3, 4)))
    )
    formula = "y ~ a * b + (1 | s) + (1 | s:a) + (1 | s:b)"
    tests = analyse("anova", cube(y, "s", "a", "b"), formula, type="3").tables["anova"]
    expected = [mean_square(y, *axes)[0] / mean_square(y, 0, *axes)[0] for axes in ((1,), (2,), (1, 2))]
    assert tests["statistic"] == pytest.approx(expected, rel=DIGITS)
    assert tests["df.denominator"] == [16, 24, 48]


@pytest.mark.parametrize(("across", "spread"), [(7, 1), (110, 1), (110, 30)])
def test_crossed_variances_are_differences_of_mean_squares(across, spread):
    random = np.random.default_rng(4)
    y = spread * (5 * random.normal(size=(120, 1)) + 2 * random.normal(size=(1, across)))
    y = y + random.normal(size=y.shape)
    model, error = fit(cube(y, "a", "b"), "y ~ (1 | b) + (1 | a)"), mean_square(y, 0, 1)[0]
    expected = [(mean_square(y, 0)[0] - error) / across, (mean_square(y, 1)[0] - error) / 120]
    assert [part.variance for part in model.parts] == pytest.approx(expected, rel=DIGITS)


def test_a_zero_variance_gives_the_model_without_groups_and_offers_it():
    y = np.random.default_rng(5).normal(size=(6, 5))
    table = cube(y - 0.9 * y.mean(axis=1, keepdims=True), "g", "day")
    model, result = fit(table, "y ~ (1 | g)"), analyse("summary", table, "y ~ (1 | g)")
    assert model.parts[0].variance == 0
    assert (model.std_errors[0], model.coefficient_df[0]) == pytest.approx((stats.sem(table["y"].data), 29))
    assert any("estimated as zero" in note for note in result.notes)
    assert "y ~ 1" in [
        part.step.spec.formula for part in result.parts if hasattr(getattr(part, "step", None), "spec")
    ]
    assert model.components()[0].low == 0
    assert model.random_tests()[0].test.p_value == 1


def test_the_interval_of_a_standard_deviation_is_where_the_criterion_has_risen_enough():
    random = np.random.default_rng(6)
    y = 2 * random.normal(size=(8, 1)) + random.normal(size=(8, 5))
    between, within = mean_square(y, 0)[0], y.var(axis=1, ddof=1).mean()

    def criterion(spread, sigma):
        total = sigma**2 + 5 * spread**2
        return 7 * (np.log(total) + between / total) + 32 * (np.log(sigma**2) + within / sigma**2)

    def least(function):
        return optimize.minimize_scalar(function, bounds=(0.1, 20), options={"xatol": 1e-10}).fun

    of_groups, of_rows = fit(cube(y, "g", "day"), "y ~ (1 | g)").components()
    most = criterion(of_groups.estimate, of_rows.estimate) + stats.chi2.ppf(0.95, 1)
    for end in (of_groups.low, of_groups.high):
        assert least(lambda sigma, end=end: criterion(end, sigma)) == pytest.approx(most, abs=1e-5)
    for end in (of_rows.low, of_rows.high):
        assert least(lambda spread, end=end: criterion(spread, end)) == pytest.approx(most, abs=1e-5)


def test_quadrature_gives_the_integral_where_laplace_is_poor():
    random = np.random.default_rng(7)
    x = random.normal(size=(60, 3))
    y = (random.logistic(size=x.shape) < x - 1 + 3 * random.normal(size=(60, 1))).astype(float)
    table = table_of(y=y.ravel(), x=x.ravel(), g=np.arange(60).repeat(3))
    model, rough = (fit(table, "y ~ x + (1 | g)", kind="binomial", laplace=each) for each in (False, True))

    def log_likelihood(values):
        def density(u):
            chances = stats.logistic.cdf((2 * y - 1) * (values[0] + values[1] * x + values[2] * u))
            return chances.prod(axis=1) * stats.norm.pdf(u)

        return np.log(integrate.quad_vec(density, -9, 9, epsrel=1e-11)[0]).sum()

    best = np.append(model.coefficients, model.parts[0].deviations)
    assert model.log_likelihood == pytest.approx(log_likelihood(best), abs=1e-7)
    assert optimize.approx_fprime(best, log_likelihood, 1e-6) == pytest.approx(0, abs=1e-4)
    assert abs(rough.log_likelihood - model.log_likelihood) > 0.1


def test_laplaces_errors_are_those_of_its_deviance_written_out_in_full():
    random = np.random.default_rng(8)
    (a, b), x = np.indices((9, 7)).reshape(2, -1), random.normal(size=63)
    y = random.poisson(np.exp(1 + x / 2 + random.normal(size=9)[a] + random.normal(size=7)[b] / 2))
    model = fit(table_of(y=y, x=x, a=a, b=b), "y ~ x + (1 | a) + (1 | b)", kind="poisson")

    def minus_log_likelihood(values):
        z, u = np.hstack([values[2] * np.eye(9)[a], values[3] * np.eye(7)[b]]), np.zeros(16)
        for _ in range(60):
            means = np.exp(values[0] + values[1] * x + z @ u)
            bend = z.T * means @ z + np.eye(16)
            u += np.clip(np.linalg.solve(bend, z.T @ (y - means) - u), -1, 1)
        return (u @ u + np.linalg.slogdet(bend)[1]) / 2 - stats.poisson.logpmf(y, means).sum()

    best, steps = (
        np.append(model.coefficients, [part.deviations[0] for part in model.parts]),
        2e-4 * np.eye(4),
    )
    corners = [(first, second) for first in (1, -1) for second in (1, -1)]
    hessian = [
        [sum(s * t * minus_log_likelihood(best + s * i + t * j) for s, t in corners) for j in steps]
        for i in steps
    ]
    assert model.log_likelihood == pytest.approx(-minus_log_likelihood(best), rel=1e-11)
    errors = analyse("summary", model.table, model.spec).tables["coefficients"]["std.error"]
    assert errors == pytest.approx(4e-4 * np.sqrt(np.linalg.inv(hessian).diagonal()[:2]), rel=1e-5)
