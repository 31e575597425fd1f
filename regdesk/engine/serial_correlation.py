"""The Durbin-Watson test. A is the matrix for which e'Ae sums the squared steps between neighbours."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel

FEWEST_FOR_NORMAL = 100


def durbin_watson(basis: Basis, residuals: Floats) -> tuple[float, float]:
    """The statistic of weighted residuals, and the chance of one as small. Needs two residual df."""
    steps = np.diff(residuals)
    statistic = float(steps @ steps / (residuals @ residuals))
    if len(residuals) < FEWEST_FOR_NORMAL:
        return statistic, _chance_negative(_eigenvalues(basis) - statistic)
    mean, variance = _moments(basis)
    return statistic, math.erfc((mean - statistic) / math.sqrt(2 * variance)) / 2


def _eigenvalues(basis: Basis) -> Floats:
    """Of A within the space of the residuals."""
    whole = np.linalg.qr(basis.block(slice(0, basis.row_count)).T, mode="complete")[0]
    steps = np.diff(whole[:, basis.fit.rank :], axis=0)
    return np.asarray(np.linalg.eigvalsh(steps.T @ steps), dtype=np.float64)


def _chance_negative(multiples: Floats) -> float:
    """That the sum of these multiples of independent χ²(1) is negative.

    Inverts the moment generating function along a line through its saddle point,
    which keeps the digits of a tiny tail.
    """
    if multiples.min() > -1e-12 or multiples.max() < 1e-12:
        return float(multiples.max() < 1e-12)
    if multiples.sum() < 0:
        return 1 - _chance_negative(-multiples)

    def log_integrand(points: np.ndarray) -> np.ndarray:
        return np.asarray(-np.log(1 + 2 * np.outer(points, multiples)).sum(axis=1) / 2 - np.log(points))

    candidates = np.linspace(0.005, 0.995, 199) / (-2 * multiples.min())
    saddle = candidates[log_integrand(candidates).argmin()]
    step = 0.05
    stretch = np.arange(step / 2, 36, step)
    width = min(saddle, 1 / (-2 * multiples.min()) - saddle)
    heights = np.exp(log_integrand(saddle + 1j * width * np.sinh(stretch))).real
    return float(heights @ np.cosh(stretch) * width * step / math.pi)


def _moments(basis: Basis) -> tuple[float, float]:
    """The statistic's mean and variance for independent errors, from Q'AQ and the norm of AQ."""
    n, rank = basis.row_count, basis.fit.rank

    def of_block(rows: slice) -> tuple[Floats, float]:
        wider = basis.block(slice(max(rows.start - 1, 0), min(rows.stop + 1, n)))
        # Repeating the first and last rows makes their outward steps zero.
        steps = np.diff(np.pad(wider, ((0, 0), (int(rows.start == 0), int(rows.stop == n))), mode="edge"))
        return steps[:, 1:] @ steps[:, 1:].T, float(np.square(np.diff(steps)).sum())

    inner, norm = np.zeros((rank, rank)), 0.0
    for products, squares in in_parallel(of_block, basis.blocks):
        inner += products
        norm += squares
    trace = 2 * (n - 1) - float(inner.trace())
    trace_of_square = 2 * (3 * n - 4) - 2 * norm + float(np.square(inner).sum())
    df = n - rank
    return trace / df, 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
