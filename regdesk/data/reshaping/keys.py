"""Which rows share the values of some variables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.data.column import Column
from regdesk.engine.arrays import Ints, Mask
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint

_MOST_NAMED = 8


def group_numbers(keys: Iterable[NDArray[Any]]) -> Ints:
    """For each row its group, numbered from 0 as they first appear. A gap is a value like any other."""
    import pandas as pd

    groups = None
    for values in keys:
        checkpoint()
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        groups = codes if groups is None else pd.factorize(groups * len(distinct) + codes)[0]
    assert groups is not None
    return np.asarray(groups)


def first_rows(groups: Ints, count: int) -> Ints:
    """For each of `count` groups its first row, or -1 where it has none."""
    import pandas as pd

    rows = np.flatnonzero(~pd.Index(groups).duplicated())
    firsts = np.full(count, -1)
    firsts[groups[rows]] = rows
    return firsts


def lacking_key(keys: Sequence[Column]) -> Mask:
    return np.asarray(np.logical_or.reduce([key.missing() for key in keys]))


def keys_text(keys: Sequence[Column], rows: Ints) -> str:
    """The first few different keys of these rows, as the user knows them."""
    groups = group_numbers(key.values[rows] for key in keys)
    firsts = rows[first_rows(groups, int(groups.max()) + 1)]
    texts = [" / ".join(key.text(row) or "(empty)" for key in keys) for row in firsts[:_MOST_NAMED].tolist()]
    return listed(texts, _MOST_NAMED, len(firsts))


def one_for_each_group(
    columns: Iterable[Column], groups: Ints, firsts: Ints, gaps_aside: bool
) -> tuple[list[Column], list[Column]]:
    """Those with a single value in each group, on a row for each; and those that vary."""
    constant, varying = [], []
    for column in columns:
        checkpoint()
        known, rows = np.flatnonzero(~column.missing()), firsts
        if column.missing_count:
            found = first_rows(groups[known], len(firsts))
            rows = np.where(found < 0, firsts, np.append(known, 0)[found])
        is_whole = gaps_aside or np.array_equal(column.missing(), column.missing()[firsts][groups])
        if is_whole and np.array_equal(column.values[known], column.values[rows][groups[known]]):
            constant.append(column.take(rows))
        else:
            varying.append(column)
    return constant, varying
