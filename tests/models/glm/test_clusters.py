import numpy as np
import pytest

from tests.helpers.models import fit, table_of


def test_clustered_errors_of_a_mean_count_are_the_jackknife_s():
    totals = np.array([7, 12, 3, 20, 9])
    table = table_of(y=np.ravel([totals - 1, [1] * 5], order="F"), site=np.repeat(range(5), 2))
    # To first order, the log of a mean moves by the mean's relative change.
    without = (totals.sum() - totals) / 4 / totals.mean()
    jackknife = np.sqrt(4 / 5 * ((without - 1) ** 2).sum())
    assert fit(table, "y ~ 1", kind="poisson", cluster="site").std_errors[0] == pytest.approx(jackknife)


def test_a_skewed_predictor_of_twelve_clusters_keeps_its_level():
    random, site, rejected = np.random.default_rng(0), np.repeat(np.arange(12), 6), 0
    for _ in range(400):
        counts = random.poisson(3 * random.gamma(2, 0.5, 12)[site])
        table = table_of(y=counts, x=random.exponential(size=12)[site], site=site)
        rejected += fit(table, "y ~ x", kind="poisson", cluster="site").p_values[1] < 0.05
    assert rejected / 400 < 0.085
