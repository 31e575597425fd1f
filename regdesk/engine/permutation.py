"""What a design explains of an outcome whose link to it has been broken."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.basis import Basis
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.resampling import random_stream
from regdesk.support.progress import portion

_PIECE_VALUES = 100_000
_BATCH_VALUES = 8_000_000


def null_r_squared(basis: Basis, outcome: Floats, replace: bool, reps: int, seed: int) -> Floats:
    """R² for each shuffle of `outcome`, which is centred and weighted. The design has an intercept.

    With `replace` it is resampled instead, and a resample that does not vary has R² 0.
    """
    size = max(1, _BATCH_VALUES // len(outcome))
    found = []
    for start in range(0, reps, size):
        stop = min(start + size, reps)
        halfway = (start + stop) / 2 / reps
        with portion(start / reps, halfway):
            outcomes = _drawn(outcome, replace, range(start, stop), seed)
        with portion(halfway, stop / reps):
            found.append(_r_squared(basis, outcomes))
    return np.concatenate(found)


def _drawn(outcome: Floats, replace: bool, resamples: range, seed: int) -> Floats:
    outcomes = np.empty((len(resamples), len(outcome)))
    step = max(1, _PIECE_VALUES // len(outcome))

    def draw(first: int) -> None:
        random, lines = random_stream(seed, resamples[first]), outcomes[first : first + step]
        if replace:
            lines[:] = outcome[random.integers(len(outcome), size=lines.shape)]
        else:
            lines[:] = outcome
            random.permuted(lines, axis=1, out=lines)

    list(in_parallel(draw, range(0, len(resamples), step)))
    return outcomes


def _r_squared(basis: Basis, outcomes: Floats) -> Floats:
    fit = basis.fit

    def of_block(rows: slice) -> Floats:
        # Turning to orthonormal coordinates once, after summing, saves a product for every row.
        centred = fit.centred_rows(basis.design, rows)
        return outcomes[:, rows] @ basis.weighted(centred, rows).T

    squares = (total(in_parallel(of_block, basis.blocks)) @ fit.inverse_factor) ** 2
    whole = np.einsum("ij,ij->i", outcomes, outcomes)
    tss = whole - squares[:, 0]
    shares: Floats = squares[:, 1:].sum(axis=1) / np.where(tss > 1e-12 * whole, tss, np.inf)
    return np.minimum(shares, 1)
