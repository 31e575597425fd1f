"""The reweighting loop against closed forms, and its behaviour where the likelihood has no peak."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

from regdesk.engine.blocks import Columns
from regdesk.engine.glm.families import Binomial, Gamma, NegativeBinomial, Poisson
from regdesk.engine.glm.fitting import fit_glm
from regdesk.engine.glm.links import CLOGLOG, INVERSE, PROBIT
from regdesk.engine.glm.newton import NotConverged
from regdesk.engine.glm.profile import penalised_rise, profile_limits
from regdesk.engine.glm.separation import Separated
from regdesk.engine.glm.theta import NotOverdispersed, with_theta
from regdesk.engine.least_squares import least_squares

FAMILIES = [
    Binomial(),
    Binomial(PROBIT),
    Binomial(CLOGLOG),
    Poisson(),
    NegativeBinomial(2.0),
    Gamma(),
    Gamma(INVERSE),
]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{type(f).__name__}-{f.link.name}")


def design_of(*columns):
    return Columns([np.ones(len(columns[0])), *(np.asarray(column, float) for column in columns)])


def fitted(columns, outcome, family=FAMILIES[0], **settings):
    return fit_glm(design_of(*columns), np.asarray(outcome, float), family, intercept=True, **settings)


def errors(fit):
    return np.linalg.norm(fit.working.root_covariance, axis=1)


def simulated(family, rows=200, seed=1):
    random = np.random.default_rng(seed)
    # Multiples of 2⁻¹⁰, so that a far origin loses none of their digits.
    columns = random.integers(0, 1024, (3, rows)) / 1024
    eta = np.array([0.9, -0.6, 0.3]) @ columns + (family.link is INVERSE)
    return columns, family.draw(random, family.link.mean(eta))


def test_a_two_by_two_table_gives_the_log_odds_ratio_and_woolfs_error():
    counts = np.array([12.0, 5, 7, 21])
    fit = fitted([[0, 0, 1, 1]], [0, 1, 0, 1], weights=counts)
    assert fit.working.coefficients == pytest.approx([math.log(5 / 12), math.log(21 * 12 / 35)], rel=1e-13)
    assert errors(fit)[1] == pytest.approx(math.sqrt((1 / counts).sum()), rel=1e-12)


@pytest.mark.parametrize("large", [40.0, 4e12])
def test_two_rates_give_their_ratio_however_far_apart(large):
    fit = fitted([[0, 0, 1, 1]], [large, 2 * large, 1, 2], Poisson(), offset=np.log([1, 2, 3, 3]))
    assert fit.working.coefficients == pytest.approx([math.log(large), math.log(0.5 / large)], rel=1e-12)
    assert errors(fit) == pytest.approx(np.sqrt([1 / 3 / large, 1 / 3 / large + 1 / 3]), rel=1e-10)


@each_family
def test_groups_are_fitted_at_their_means(family):
    columns, outcome = simulated(family)
    group = columns[0] > 0.5
    fit = fitted([group], outcome, family)
    means = np.where(group, outcome[group].mean(), outcome[~group].mean())
    assert family.link.mean(fit.eta) == pytest.approx(means, rel=1e-11)


@each_family
@pytest.mark.parametrize("rows", [200, 60_000])
def test_the_working_fit_is_least_squares_on_the_working_outcome(family, rows):
    columns, outcome = simulated(family, rows)
    columns = [columns[0], columns[1], columns[0] - 2 * columns[1] + 3, columns[2]]
    fit = fitted(columns, outcome, family)
    mean, slope = family.link.mean(fit.eta), family.link.slope(fit.eta)
    weights = slope**2 / family.variance(mean)
    expected = least_squares(design_of(*columns), fit.eta + (outcome - mean) / slope, weights, True)
    assert fit.working_weights == pytest.approx(weights, rel=1e-11)
    assert fit.working.coefficients == pytest.approx(expected.coefficients, rel=1e-10, nan_ok=True)
    assert errors(fit) == pytest.approx(np.linalg.norm(expected.root_covariance, axis=1), rel=1e-11)
    assert fit.working.rss == pytest.approx(expected.rss, rel=1e-11)
    assert list(fit.working.determining_columns(3)[-2:]) == [1, 2]
    assert np.allclose(fit.working.predict(np.array(design_of(*columns).columns)), fit.eta, atol=1e-11)


@each_family
def test_units_origins_and_near_collinearity_change_nothing(family):
    (a, b, c), outcome = simulated(family)
    plain, moved = (
        fitted([a, b, c], outcome, family),
        fitted([a * 1e-9, b + 2.0**30, c * 1e12], outcome, family),
    )
    units = np.array([1e-9, 1, 1e12])
    assert moved.working.coefficients[1:] * units == pytest.approx(plain.working.coefficients[1:], rel=1e-11)
    assert errors(moved)[1:] * units == pytest.approx(errors(plain)[1:], rel=1e-11)
    close = fitted([a, b, a + c * 2.0**-14], outcome, family)
    assert close.working.coefficients[3] / 2**14 == pytest.approx(plain.working.coefficients[3], abs=1e-10)
    assert errors(close)[3] == pytest.approx(errors(plain)[3] * 2**14, rel=1e-10)


@each_family
def test_any_start_reaches_the_same_peak(family):
    columns, outcome = simulated(family)
    cold = fitted(columns, outcome, family)
    assert fitted(columns, outcome, family, start=cold.working.coefficients).steps == 1
    far = fitted(columns, outcome, family, start=np.array([30.0, -50, 20, 10]))
    assert far.working.coefficients == pytest.approx(cold.working.coefficients, rel=1e-11)


def test_one_wild_value_is_neither_separation_nor_a_loss_of_digits():
    (a, _, _), outcome = simulated(Binomial())
    wild, plain = fitted([[*a, 1e9]], [*outcome, 1]), fitted([a], outcome)
    assert plain.working.coefficients[1] > 0
    assert wild.working.coefficients == pytest.approx(plain.working.coefficients, rel=1e-11)


@each_family
def test_profile_limits_raise_the_deviance_by_the_amount_asked(family):
    columns, outcome = simulated(family, 40)
    fit = fitted(columns, outcome, family)
    for limit in profile_limits(fit, fit.working, 3.84)[1]:
        start = np.array([10.0, 0, 0]) if family.link is INVERSE else None
        held = fitted(columns[1:], outcome, family, offset=limit * columns[0], start=start)
        assert held.deviance - fit.deviance == pytest.approx(3.84, rel=1e-8)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    group, outcome = np.repeat([0, 1], 10), np.repeat([0, 1], [5, 15])
    fit = fitted([group], outcome, firth=True)
    assert fit.working.coefficients == pytest.approx([0, math.log(21)], rel=1e-12, abs=1e-13)

    def deviance(a, b):
        return 2 * np.array([5.5, 5.5, 10.5, 0.5]) @ np.logaddexp(0, [-a, a, -a - b, a + b])

    for limit in profile_limits(fit, fit.working, 3.84)[1]:
        held = optimize.minimize_scalar(deviance, args=(limit,)).fun
        assert held - deviance(0, math.log(21)) == pytest.approx(3.84, rel=1e-8)
    null = fit_glm(Columns([np.ones(20)]), outcome.astype(float), Binomial(), intercept=True, firth=True)
    assert penalised_rise(fit, null) == pytest.approx(
        deviance(math.log(16 / 6), 0) - deviance(0, math.log(21))
    )


def test_firth_adds_a_half_to_each_groups_count():
    fit = fitted([[0, 0, 1, 1, 1]], [3, 4, 0, 0, 0], Poisson(), firth=True)
    assert np.exp(np.cumsum(fit.working.coefficients)) == pytest.approx([7.5 / 2, 0.5 / 3], rel=1e-12)


@pytest.mark.parametrize("family", FAMILIES[:5])
@pytest.mark.parametrize("rows", [200, 60_000])
def test_a_group_of_zeros_is_separation(family, rows):
    columns, outcome = simulated(family, rows)
    group = np.arange(rows) < 3
    with pytest.raises(Separated) as caught:
        fitted([columns[0], group, columns[1]], np.where(group, 0, outcome), family)
    assert list(caught.value.columns) == [2]
    assert (caught.value.rows == group).all()


def test_complete_separation_names_only_the_columns_that_it_needs():
    (a, b, c), _ = simulated(Binomial())
    with pytest.raises(Separated) as caught:
        fitted([a * 1e6, b, c + 1e6], a + c > 1.0001)
    assert list(caught.value.columns) == [1, 3]
    assert caught.value.rows.all()


def test_separation_on_one_predictor_is_exactly_a_lack_of_overlap():
    random, verdicts = np.random.default_rng(4), []
    for _ in range(60):
        x, outcome = random.permutation([0, 1, 2, 2, 2 + 1e-6, 3, 4]), np.arange(7) < random.integers(1, 4)
        apart = x[outcome].min() >= x[~outcome].max() or x[outcome].max() <= x[~outcome].min()
        try:
            fitted([x], outcome)
            verdicts.append((apart, False))
        except Separated:
            verdicts.append((apart, True))
    assert set(verdicts) == {(True, True), (False, False)}


def test_a_model_that_cannot_give_positive_means_does_not_converge():
    with pytest.raises(NotConverged):
        fit_glm(Columns([np.array([-1.0, 1, 2])]), np.array([1.0, 2, 3]), Gamma(INVERSE), intercept=False)


def test_theta_solves_its_likelihood_equation():
    outcome = np.array([0, 0, 1, 1, 2, 3, 5, 8, 13, 0, 4, 21])
    fit, _ = with_theta(fit_glm(Columns([np.ones(12)]), outcome.astype(float), Poisson(), intercept=True))
    steps = np.concatenate([np.arange(count) for count in outcome])
    theta = optimize.brentq(
        lambda t: (1 / (t + steps)).sum() - 12 * math.log1p(outcome.mean() / t), 0.1, 9, xtol=1e-15
    )
    assert fit.family.theta == pytest.approx(theta, rel=1e-11)


def test_counts_that_vary_too_little_have_no_theta():
    with pytest.raises(NotOverdispersed):
        with_theta(fitted([[0, 0, 0, 1, 1, 1]], [4, 5, 4, 7, 8, 7], Poisson()))


@pytest.mark.parametrize(
    ("family", "size", "scale", "law"),
    [
        (Binomial(PROBIT), 7.0, 7, stats.binom(7, 0.4)),
        (Poisson(), 1.0, 1, stats.poisson(0.4)),
        (NegativeBinomial(2.0), 1.0, 1, stats.nbinom(2, 2 / 2.4)),
    ],
)
def test_distributions_of_counts(family, size, scale, law):
    counts, mean = np.arange(8.0), np.full(8, 0.4)
    density = family.log_density(counts / scale, family.link.predictor(mean), size)
    assert density == pytest.approx(law.logpmf(counts))
    assert np.allclose(family.cdf(counts / scale, mean, size), [law.cdf(counts - 1), law.cdf(counts)])
    draws = scale * family.draw(np.random.default_rng(0), np.full(50_000, 0.4), size)
    assert (draws.mean(), draws.var()) == pytest.approx(law.stats(), rel=0.05)


def test_the_gamma_distribution():
    amounts, mean, law = np.array([0.1, 1, 9]), np.full(3, 2.0), stats.gamma(3, scale=2 / 3)
    assert Gamma().log_density(amounts, np.log(mean), 3.0) == pytest.approx(law.logpdf(amounts))
    assert Gamma().cdf(amounts, mean, 3.0)[1] == pytest.approx(law.cdf(amounts))
    draws = Gamma().draw(np.random.default_rng(0), np.full(50_000, 2.0), 3.0)
    assert (draws.mean(), draws.var()) == pytest.approx(law.stats(), rel=0.05)
