"""The array types used throughout, and a few operations on them that numpy lacks."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


@lru_cache(2)
def every_position(count: int) -> Ints:
    """Read-only, so that a table and all its models of complete data share one."""
    positions = np.arange(count)
    positions.flags.writeable = False
    return positions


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
    if -(2**52) < low <= high < min(low + 4.0 * len(values), 2**52):
        whole = values.astype(np.intp)
        if values.dtype.kind == "i" or np.array_equal(whole, values):
            whole -= int(low)
            present = np.bincount(whole) > 0
            places = whole if present.all() else (np.cumsum(present) - 1).take(whole)
            return np.flatnonzero(present) + low, places
    return np.unique(values, return_inverse=True)
