"""The array types used throughout, and a few operations on them that numpy lacks."""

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


def sums_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """R's `rowsum`, for groups numbered from 0."""
    return np.asarray(np.bincount(groups, values, count), dtype=np.float64)


def distinct_values(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """In order, and each one's place among them. Small whole numbers, as labels usually are, need no sort."""
    low, high = values.min(), values.max()
    if high < low + 4.0 * len(values) and np.array_equal(
        whole := (values - low).astype(np.intp), values - low
    ):
        present = np.bincount(whole) > 0
        return np.flatnonzero(present) + low, (np.cumsum(present) - 1).take(whole)
    return np.unique(values, return_inverse=True)
