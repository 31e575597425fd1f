"""The ordinal and multinomial fits against closed forms, differences and their own definitions."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from regdesk.engine.blocks import Columns, read_block
from regdesk.engine.categorical.brant import slopes_by_cut
from regdesk.engine.categorical.multinomial import Multinomial
from regdesk.engine.categorical.newton import NotConverged, maximise
from regdesk.engine.categorical.ordinal import Ordinal
from regdesk.engine.categorical.profile import profile_interval
from regdesk.engine.categorical.separation import Separated
from regdesk.engine.least_squares import least_squares

both = pytest.mark.parametrize("kind", [Ordinal, Multinomial])


def likelihood_of(kind, columns, codes, weights=None, offset=None):
    codes = np.asarray(codes)
    design = Columns([np.ones(len(codes)), *np.asarray(columns, float)])
    return kind(design, least_squares(design, codes * 1.0, weights, True), codes, weights, offset)


def sample(seed, n=150, width=3, levels=4):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(width, n))
    latent = random.normal(size=width) @ columns / width**0.5 + random.logistic(size=n)
    codes = np.searchsorted(np.quantile(latent, np.arange(1, levels) / levels), latent)
    return columns, codes, random.integers(1, 4, n) * 1.0, random.normal(size=n) / 3


def errors_of(fit):
    return np.linalg.norm(fit.root_covariance, axis=1)


def plain_log_probabilities(kind, coefficients, columns, offset):
    """Straight from the definitions, a line for each category."""
    if kind is Ordinal:
        slopes, cuts = np.split(coefficients, [len(columns)])
        below = expit(np.r_[-np.inf, cuts, np.inf][:, None] - slopes @ columns - offset)
        return np.log(np.maximum(np.diff(below, axis=0), 1e-300))
    by_category = coefficients.reshape(-1, len(columns) + 1)
    logits = np.vstack([0 * offset, by_category[:, :1] + by_category[:, 1:] @ columns + offset])
    return logits - logsumexp(logits, axis=0)


def differences(function, at, step=1e-5):
    return np.array([(function(at + d) - function(at - d)) / (2 * step) for d in np.eye(len(at)) * step])


def test_a_table_of_counts_gives_its_log_odds_ratios():
    counts = np.array([[12.0, 7, 30], [5, 19, 11]])
    fit = maximise(likelihood_of(Multinomial, [[0, 0, 0, 1, 1, 1]], [0, 1, 2] * 2, counts.ravel()))
    logits, variances = np.log(counts[:, 1:] / counts[:, :1]), 1 / counts[:, 1:] + 1 / counts[:, :1]
    assert fit.coefficients == pytest.approx(np.c_[logits[0], logits[1] - logits[0]].ravel(), rel=1e-13)
    assert errors_of(fit) ** 2 == pytest.approx(np.c_[variances[0], variances.sum(axis=0)].ravel(), rel=1e-13)


def test_thresholds_alone_are_the_cumulative_logits():
    counts = np.array([3.0, 40, 1, 16])
    fit = maximise(likelihood_of(Ordinal, [], range(4), counts))
    below = np.cumsum(counts)[:-1]
    assert fit.coefficients == pytest.approx(np.log(below / (60 - below)), rel=1e-13)
    assert errors_of(fit) ** 2 == pytest.approx(1 / below + 1 / (60 - below), rel=1e-13)


@both
@pytest.mark.parametrize("seed", range(3))
def test_derivatives_are_those_of_the_definition(kind, seed):
    columns, codes, weights, offset = sample(seed)
    likelihood = likelihood_of(kind, columns, codes, weights, offset)
    fit, rows = maximise(likelihood), slice(0, len(codes))

    def logs(parameters):
        return plain_log_probabilities(kind, likelihood.reporting @ parameters, columns, offset)

    def own(parameters):
        return logs(parameters)[codes, np.arange(len(codes))] * weights

    at, lines = fit.parameters, likelihood.coordinates(read_block(likelihood.design))
    scores = differences(own, at)
    assert fit.log_likelihood == pytest.approx(own(at).sum(), rel=1e-13)
    assert likelihood.scores(at, rows) == pytest.approx(scores, abs=1e-7)
    assert np.abs(likelihood.scores(at, rows).sum(axis=1)).max() < 1e-10
    curvature = differences(lambda moved: likelihood.scores(moved, rows).sum(axis=1), at)
    assert fit.point.information == pytest.approx(-curvature, abs=1e-6)
    assert likelihood.probabilities(at, lines, offset) == pytest.approx(np.exp(logs(at)), rel=1e-11)
    gradients = differences(lambda moved: np.exp(logs(moved)), at).transpose(1, 0, 2)
    assert likelihood.probability_gradients(at, lines, offset) == pytest.approx(gradients, abs=1e-8)
    clusters = np.arange(len(codes)) // 2
    sums = fit.root.T @ (scores[:, ::2] + scores[:, 1::2])
    assert fit.score_products(clusters) == pytest.approx(sums @ sums.T, abs=1e-7)


@both
@pytest.mark.parametrize("seed", range(5))
def test_units_and_origins_leave_slopes_and_errors_alone(kind, seed):
    columns, codes, weights, _ = sample(seed)
    columns = np.round(columns * 1024)
    units = np.array([1e7, 2.0**-40, 1.0])
    plain = maximise(likelihood_of(kind, columns, codes, weights))
    moved = maximise(
        likelihood_of(kind, (columns + np.array([[0], [0], [1e10]])) * units[:, None], codes, weights)
    )
    slopes = np.arange(3) if kind is Ordinal else np.arange(12).reshape(3, 4)[:, 1:]
    assert moved.coefficients[slopes] * units == pytest.approx(plain.coefficients[slopes], rel=1e-11, abs=0)
    assert errors_of(moved)[slopes] * units == pytest.approx(errors_of(plain)[slopes], rel=1e-11, abs=0)


@both
def test_many_blocks_an_aliased_column_and_a_poor_start_give_the_same_fit(kind):
    columns, codes, _, _ = sample(1)
    small = maximise(likelihood_of(kind, columns, codes, np.full(len(codes), 500.0)))
    large = likelihood_of(kind, np.tile([*columns, columns[0] - columns[1]], 500), np.tile(codes, 500))
    assert len(large.blocks) > 1
    fit = maximise(large, small.coefficients * 8)
    assert fit.coefficients == pytest.approx(small.coefficients, rel=1e-11)
    assert errors_of(fit) == pytest.approx(errors_of(small), rel=1e-11)


@both
@pytest.mark.parametrize("seed", range(3))
def test_the_deviance_has_risen_by_the_critical_value_at_profile_limits(kind, seed):
    columns, codes, _, offset = sample(seed, n=30, width=2, levels=3)
    fit = maximise(likelihood_of(kind, columns, codes, None, offset))
    for place in (1, 3):
        low, high = profile_interval(fit, place, 1.96)
        assert low < fit.coefficients[place] < high
        for limit in (low, high):

            def deviance(others, place=place, limit=limit):
                logs = plain_log_probabilities(kind, np.insert(others, place, limit), columns, offset)
                return -2 * logs[codes, np.arange(30)].sum()

            start = np.delete(fit.coefficients + (limit - fit.coefficients[place]) * (kind is Ordinal), place)
            least = minimize(deviance, start, method="BFGS", jac="3-point", tol=1e-9).fun
            assert least + 2 * fit.log_likelihood == pytest.approx(1.96**2, abs=1e-8)


def test_brant_compares_the_log_odds_ratios_of_a_table():
    counts = np.array([[12.0, 7, 30], [5, 19, 11]])
    fit = maximise(likelihood_of(Ordinal, [[0, 0, 0, 1, 1, 1]], [0, 1, 2] * 2, counts.ravel()))
    difference, variance = 0.0, 0.0
    for sign, (a, b, c) in zip((-1, 1), counts, strict=True):
        difference += sign * (np.log((b + c) / a) - np.log(c / (a + b)))
        gradient = np.array([1 / (a + b) - 1 / a, 1 / (b + c) + 1 / (a + b), 1 / (b + c) - 1 / c])
        variance += gradient**2 @ [a, b, c]
    assert slopes_by_cut(fit).test() == pytest.approx((difference**2 / variance, 1), rel=1e-10)


def separation_of(likelihood):
    with pytest.raises(Separated) as raised:
        maximise(likelihood)
    return set(raised.value.columns) - {0}, raised.value.ruled_out


@both
@pytest.mark.parametrize("unit", [1.0, 1e9])
def test_a_predictor_that_orders_the_categories_is_named(kind, unit):
    columns, _, _, _ = sample(2, n=60)
    codes = np.digitize(columns[1], [-0.5, 0.5])
    named, ruled_out = separation_of(likelihood_of(kind, columns * unit, codes))
    assert named == {2}
    assert (ruled_out == (codes != np.arange(3)[:, None])).all()


@pytest.mark.parametrize("n", [80, 30_000])
def test_a_group_that_lacks_a_category_separates_only_the_multinomial_model(n):
    columns, codes, _, _ = sample(3, n=n)
    group = (np.arange(n) < 20) & (codes != 3)
    named, ruled_out = separation_of(likelihood_of(Multinomial, [*columns, group], codes))
    assert named == {4}
    assert (ruled_out == np.outer([0, 0, 0, 1], group)).all()
    assert errors_of(maximise(likelihood_of(Ordinal, [*columns, group], codes))).max() < 1


@pytest.mark.parametrize("end", [0, 3])
def test_a_group_all_at_one_end_separates_the_ordinal_model(end):
    columns, codes, _, _ = sample(4)
    group = (np.arange(len(codes)) < 30) & (codes == end)
    named, ruled_out = separation_of(likelihood_of(Ordinal, [group, *columns], codes))
    assert named == {1}
    assert (ruled_out == np.outer(np.arange(4) != end, group)).all()


@both
def test_the_least_overlap_is_no_separation(kind):
    x, codes = np.arange(300.0), np.repeat([0, 1, 2], 100)
    x[[99, 100, 199, 200]] = [99.501, 99.5, 199.501, 199.5]
    likelihood = likelihood_of(kind, [x], codes)
    fit = maximise(likelihood)
    assert np.abs(fit.scores(slice(0, 300)).sum(axis=1)).max() < 1e-9
    assert np.abs(fit.coefficients).max() > 1000


@both
@pytest.mark.parametrize("wild", [1e4, 1e9])
def test_a_wild_value_in_a_row_that_it_predicts_costs_no_digits(kind, wild):
    columns, codes, _, _ = sample(5, width=1)
    plain = maximise(likelihood_of(kind, columns, codes))
    fit = maximise(
        likelihood_of(
            kind, [[*columns[0], wild]], [*codes, 3 * (plain.coefficients[-1 * (kind is Multinomial)] > 0)]
        )
    )
    assert fit.coefficients == pytest.approx(plain.coefficients, rel=1e-11)
    assert errors_of(fit) == pytest.approx(errors_of(plain), rel=1e-11)


def test_a_threshold_that_the_data_cannot_place_is_no_result():
    x = np.array([0.0, 1, 2, 3, 4, 5, 5000, 5001])
    with pytest.raises(NotConverged):
        maximise(likelihood_of(Ordinal, [x], [0, 0, 1, 0, 1, 1, 2, 2]))
