"""Made-up data whose truth is known, for teaching."""

from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel
from regdesk.engine.resampling import random_stream
from regdesk.support.records import dataclass

X1_RANGE = 5.0
X2_SHARE = 0.7
_PIECE_VALUES = 50_000


def sampled_estimates(
    mean: Callable[[Floats, Floats], Floats], noise: float, n: int, reps: int, seed: int
) -> Floats:
    """The intercept and slopes of y ~ x1 + x2, a line each, in the samples where x2 takes both values.

    x1 is uniform, x2 is 0 or 1, and y is `mean(x1, x2)` plus normal noise.
    """
    step = max(1, _PIECE_VALUES // n)

    def of_piece(first: int) -> Floats:
        random, shape = random_stream(seed, first), (step, n)
        x1 = X1_RANGE * (1 - random.random(shape))
        x2 = (random.random(shape) < X2_SHARE).astype(np.float64)
        y = mean(x1, x2) + noise * random.standard_normal(shape)
        usable = np.flatnonzero(np.ptp(x2[: reps - first], axis=1))
        designs = np.stack([np.ones(shape), x1, x2], axis=1)[usable]
        return np.asarray(np.linalg.solve(designs @ designs.mT, designs @ y[usable, :, None])[:, :, 0])

    return np.concatenate(list(in_parallel(of_piece, range(0, reps, step)))).T


@dataclass(frozen=True)
class UniformNoise:
    """A row source whose blocks are drawn afresh, and the same, each time that they are read."""

    row_count: int
    width: int
    seed: int
    repetition: int

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        random_stream(self.seed, self.repetition, rows.start).random(out=out)
        out -= centres[:, None]
