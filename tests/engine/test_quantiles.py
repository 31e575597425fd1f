import numpy as np
import pytest

from regdesk.engine.quantiles import quantiles

RANDOM = np.random.default_rng(3)
SHAPES = {
    "single": np.array([4.0]),
    "small": RANDOM.normal(size=17),
    "large": RANDOM.lognormal(size=200_001),
    "sorted": np.arange(100_000.0),
    "tied": RANDOM.integers(3, size=100_000).astype(float),
    # The sample sees only the first of every ten.
    "periodic": np.tile(np.arange(10.0), 8192) + RANDOM.random(81_920),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_quantiles_are_numpys(shape):
    probabilities = [0, 0.001, 0.25, 0.5, 0.75, 0.975, 1]
    assert quantiles(SHAPES[shape], probabilities) == pytest.approx(
        np.quantile(SHAPES[shape], probabilities), rel=1e-14
    )
