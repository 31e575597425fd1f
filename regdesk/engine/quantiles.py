"""Sample quantiles."""

from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats


def quantiles(values: Floats, probabilities: Sequence[float]) -> Floats:
    """R's default (type 7), of at least one value, none missing."""
    # A vectorised sort beats np.quantile's repeated selection, and does not hold the GIL.
    return quantiles_of_sorted(np.sort(values), probabilities)


def quantiles_of_sorted(ordered: Floats, probabilities: Sequence[float]) -> Floats:
    places = np.multiply(probabilities, len(ordered) - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    share = places % 1
    between: Floats = (1 - share) * below + share * above
    return np.where(below == above, below, between)
