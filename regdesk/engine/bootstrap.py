"""The bootstrap: least-squares refits from resample counts, and any model's intervals and joint tests."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.quantiles import quantiles, quantiles_of_sorted
from regdesk.engine.resampling import Tally, Units, random_stream, resampled_sums
from regdesk.support.records import dataclass

_WIDEST_BY_PAIRS = 48
_STRETCH_ROWS = 2**14
# In orthonormal coordinates a resample's X'X is near the identity, so these need no scale.
_RIDGE = 1e-13
_MOST_MAGNIFICATION = 1e10
_PROBES = 3


@dataclass(frozen=True, eq=False)
class Refits:
    """Of the resamples that keep the fit's rank."""

    steps: Floats
    """A line for each: how far its estimates lie from the fit's, in orthonormal coordinates."""
    sigmas: Floats | None
    lost: int


def refit_resamples(basis: Basis, units: Units, reps: int, seed: int) -> Refits:
    solved = [solve_resamples(*batch)[1:] for batch in resampled_products(basis, units, reps, seed)]
    steps, sigmas = (np.concatenate(parts) for parts in zip(*solved, strict=True))
    return Refits(steps, sigmas, reps - len(steps))


def resampled_products(basis: Basis, units: Units, reps: int, seed: int) -> Iterator[tuple[Floats, Floats]]:
    """Batch by batch, each resample's cross-products of [Q, residual], and its number of rows."""
    size = basis.fit.rank + 1
    upper = np.triu_indices(size)
    places = np.empty((size, size), dtype=np.intp)
    places[upper] = places.T[upper] = np.arange(len(upper[0]))

    # A tally's few rows are slow to read by themselves.
    @lru_cache(maxsize=3)
    def stretch(start: int, stop: int) -> Floats:
        rows = slice(start, min(stop, basis.row_count))
        return np.vstack([basis.block(rows), basis.weighted(basis.fit.residuals[rows], rows)])

    def cross_products(tally: Tally) -> Floats:
        """The upper triangle for [Q, residual], then the number of rows drawn."""
        first, last = tally.rows.start, tally.rows.stop
        start = first - first % _STRETCH_ROWS
        if size > _WIDEST_BY_PAIRS or last > start + _STRETCH_ROWS:
            block = stretch(first, last)
        else:
            block = stretch(start, start + _STRETCH_ROWS)[:, first - start : last - start]
        return (_by_pairs if size <= _WIDEST_BY_PAIRS else _by_resample)(block, tally, upper)

    for sums in resampled_sums(units, cross_products, len(upper[0]) + 1, reps, seed):
        yield sums.take(places, axis=1), sums[:, -1]


def _by_pairs(block: Floats, tally: Tally, upper: tuple[Ints, ...]) -> Floats:
    """One matrix product serves the whole batch, but needs a line for each pair of columns.

    Each column is paired with those up to half way round a ring, which takes one call and so one turn at the
    GIL.
    """
    (size, rows), (first, second) = block.shape, upper
    shifts = size // 2 + 1
    ring = sliding_window_view(np.concatenate([block, block[: shifts - 1]]), size, axis=0).transpose(0, 2, 1)
    pairs = np.empty((shifts * size + 1, rows))
    np.multiply(ring, block, out=pairs[:-1].reshape(shifts, size, rows))
    pairs[-1] = 1
    gaps = second - first
    lines = np.where(gaps < shifts, gaps * size + first, (size - gaps) * size + second)
    return tally.sums(pairs)[:, np.append(lines, -1)]


def _by_resample(block: Floats, tally: Tally, upper: tuple[Ints, ...]) -> Floats:
    rows, cells = np.ascontiguousarray(block.T), upper[0] * len(block) + upper[1]
    sums = np.empty((len(tally.counts), len(cells) + 1))
    for line, counts in zip(sums, tally.row_counts(), strict=True):
        present = np.flatnonzero(counts)
        drawn = rows[present]
        drawn *= np.sqrt(counts[present, None])
        line[:-1], line[-1] = (drawn.T @ drawn).take(cells), counts.sum()
    return sums


def solve_resamples(products: Floats, row_counts: Floats) -> tuple[Mask, Floats, Floats]:
    """Which keep the rank, and the steps and σ of those.

    A singular system shows itself by magnifying arbitrary right sides. The ridge keeps it solvable.
    """
    rank = products.shape[1] - 1
    sides = np.empty((len(products), rank, 1 + _PROBES))
    sides[:, :, 0] = products[:, -1, :-1]
    sides[:, :, 1:] = random_stream(0).standard_normal((rank, _PROBES))
    solutions = np.linalg.solve(products[:, :-1, :-1] + _RIDGE * np.eye(rank), sides)
    probed, steps = solutions[:, :, 1:], solutions[:, :, 0]
    kept = np.einsum("ijk,ijk->i", probed, probed) < _MOST_MAGNIFICATION**2
    rss = np.maximum(products[:, -1, -1] - np.einsum("ij,ij->i", steps, sides[:, :, 0]), 0)
    return kept, steps[kept], np.sqrt(rss / np.where(row_counts > rank, row_counts - rank, np.nan))[kept]


def accelerations(basis: Basis, units: Units) -> Floats:
    """BCa's constant for each estimable coefficient, then for σ, from each unit's empirical influence."""
    fit = basis.fit
    # Scaling changes no skewness, and keeps cubes in range.
    directions = fit.root_covariance / np.abs(fit.root_covariance).max(axis=1, keepdims=True)
    scale = math.sqrt(fit.rss / basis.row_count)

    def influences(group: range, rows: slice) -> Floats:
        residuals = basis.weighted(fit.residuals[rows], rows) / scale
        values = np.vstack([directions @ basis.block(rows) * residuals, residuals**2 - 1])
        if units.starts is None:
            return values
        return units.tally(group, rows, np.eye(len(group))).sums(values).T

    def of_group(group: range) -> Floats:
        values = total(influences(group, rows) for rows in units.blocks(group))
        squares = values * values
        return np.array([squares.sum(axis=1), (squares * values).sum(axis=1)])

    return acceleration(*total(in_parallel(of_group, units.groups())))


def acceleration(squares: Floats, cubes: Floats) -> Floats:
    """From the sums of the influences' squares and cubes."""
    return np.asarray(cubes / (6 * np.where(squares > 0, squares, 1) ** 1.5))


def percentile_interval(draws: Floats, level: float) -> Floats:
    return quantiles(draws, [(1 - level) / 2, (1 + level) / 2])


def bca_interval(draws: Floats, estimate: float, skew: float, level: float) -> Floats:
    """NaN where the resamples all lie to one side of the estimate, or the correction breaks down."""
    ordered = np.sort(draws)
    bias = normal_quantile(float(np.searchsorted(ordered, estimate)) / len(draws))
    ends = bias + normal_quantile(np.array([(1 - level) / 2, (1 + level) / 2]))
    if not math.isfinite(bias + skew) or (skew * ends >= 1).any():
        return np.full(2, np.nan)
    corrected = bias + ends / (1 - skew * ends)
    return quantiles_of_sorted(ordered, [math.erfc(-z / math.sqrt(2)) / 2 for z in corrected])


def resampling_p_value(as_extreme: int, reps: int) -> float:
    """The sample itself counts as one of the resamples, so p is never 0."""
    return (1 + as_extreme) / (1 + reps)


@dataclass(frozen=True, eq=False)
class Cloud:
    """The resamples of a few combinations of the coefficients, measured by their own covariance."""

    root: Floats
    """Times its transpose it is the covariance."""
    distances: Floats
    """Each resample's squared Mahalanobis distance from the estimate."""

    def distance(self, departures: Floats) -> float:
        return float(np.square(np.linalg.solve(self.root, departures)).sum())

    def as_far(self, distance: float) -> int:
        return int(np.count_nonzero(self.distances >= distance))

    def ellipse(self, level: float) -> Floats:
        """For two combinations: the outline, about the estimate, that holds this share of the resamples."""
        angles = np.linspace(0, 2 * math.pi, 181)
        radius = math.sqrt(quantiles(self.distances, [level])[0])
        return np.asarray(radius * self.root @ np.array([np.cos(angles), np.sin(angles)]))


def cloud_of(steps: Floats, coordinates: Floats) -> Cloud | None:
    """Combinations are given as `Fit.orthonormal` gives them. None where the resamples do not span them."""
    axes, triangle = np.linalg.qr(coordinates)
    along = steps @ axes
    covariance = np.atleast_2d(np.cov(along, rowvar=False))
    if np.linalg.matrix_rank(covariance, rtol=1e-12, hermitian=True) < coordinates.shape[1]:
        return None
    root = np.linalg.cholesky(covariance)
    whitened = along @ np.linalg.inv(root).T
    return Cloud(triangle.T @ root, np.einsum("ij,ij->i", whitened, whitened))
