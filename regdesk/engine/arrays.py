"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """As in R, 0/0 is NaN and 1/0 is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(top, bottom)
