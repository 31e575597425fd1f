import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.engine.basis import Basis
from regdesk.engine.blocks import Columns
from regdesk.engine.bootstrap import accelerations, bca_interval, refit_resamples
from regdesk.engine.least_squares import least_squares
from regdesk.engine.resampling import Units, resampled_sums
from regdesk.support.progress import Cancelled, Job

REPS = 12


def drawn_counts(units, seed):
    def spread_out(tally):
        counts = np.zeros((len(tally.counts), units.row_count))
        counts[:, tally.rows] = tally.row_counts()
        return counts

    return np.concatenate(list(resampled_sums(units, spread_out, 1, REPS, seed)))


@settings(max_examples=25)
@given(
    st.sampled_from([9, 140, 5000]),
    st.sampled_from([1, 4, 55]),
    st.sampled_from([0, 2, 7]),
    st.integers(0, 99),
)
def test_each_refit_is_the_fit_to_the_rows_drawn(n, width, clusters, seed):
    random, width = np.random.default_rng(seed), min(width, n - 3)
    design = np.column_stack([np.ones(n), random.lognormal(size=(n, width - 1))])
    outcome, weights = random.normal(size=n), random.uniform(0.1, 4, n)
    starts = (
        np.append(0, np.sort(random.choice(np.arange(1, n), clusters, replace=False))) if clusters else None
    )
    source, units = Columns(design.T), Units(n, starts)
    fit = least_squares(source, outcome, weights, intercept=True)
    refits = refit_resamples(Basis(source, fit, weights), units, REPS, seed)
    expected, sigmas = [], []
    for counts in drawn_counts(units, seed):
        assert counts[slice(None) if starts is None else starts].sum() == units.count
        roots = np.sqrt(counts * weights)
        solution, _, rank, _ = np.linalg.lstsq(design * roots[:, None], outcome * roots, rcond=1e-9)
        if rank == width:
            expected.append(solution)
            rss, df = np.square((outcome - design @ solution) * roots).sum(), counts.sum() - width
            sigmas.append(np.sqrt(rss / df) if df else np.nan)
    assert refits.lost == REPS - len(expected)
    estimates = fit.coefficients + refits.steps @ fit.root_covariance.T
    assert estimates == pytest.approx(np.reshape(expected, (-1, width)), rel=1e-5, abs=1e-7)
    assert refits.sigmas == pytest.approx(sigmas, abs=1e-4, nan_ok=True)


def test_counts_are_multinomial_across_blocks():
    units, marked = Units(2500), (np.arange(2500) < 1100).astype(float)[None]
    sums = np.concatenate(list(resampled_sums(units, lambda t: t.sums(marked[:, t.rows]), 1, 4000, 1)))
    assert sums.mean() == pytest.approx(1100, abs=1.5)
    assert sums.var() == pytest.approx(2500 * 0.44 * 0.56, rel=0.08)


def test_the_acceleration_of_a_mean_is_a_sixth_of_its_skewness():
    values = np.random.default_rng(1).exponential(size=3000)
    source, centred = Columns([np.ones(3000)]), values - values.mean()
    basis = Basis(source, least_squares(source, values, None, intercept=True), None)
    for starts in (None, np.array([0, 5, 2900, 2950])):
        sums = centred if starts is None else np.add.reduceat(centred, starts)
        expected = (sums**3).sum() / 6 / (sums**2).sum() ** 1.5
        assert accelerations(basis, Units(3000, starts))[0] == pytest.approx(expected)


def test_bca_follows_efrons_formula():
    # pnorm(z0 + z / (1 - 0.1 * z)) for z = z0 + qnorm(c(0.025, 0.975)) and z0 = qnorm(0.6)
    uniform = np.linspace(0, 1, 100_001)
    assert bca_interval(uniform, 0.6, 0.1, 0.95) == pytest.approx([0.114202, 0.999018], abs=1e-4)
    assert np.isnan(bca_interval(uniform, -1, 0.1, 0.95)).all()


def test_a_long_run_reports_progress_and_stops_when_cancelled():
    job, calls = Job(), []

    def summarise(tally):
        calls.append(tally.rows)
        job.cancelled = len(calls) >= 3
        return tally.counts[:, :1].copy()

    with pytest.raises(Cancelled):
        job.run(lambda: list(resampled_sums(Units(1_000_000), summarise, 1, 10_000, 1)))
    assert len(calls) < 30 and 0 < job.fraction < 0.01
