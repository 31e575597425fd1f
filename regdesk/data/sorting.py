"""The order of rows by one column."""

import numpy as np

from regdesk.data.column import NO_LEVEL, Column
from regdesk.engine.arrays import Ints


def sorted_order(column: Column, descending: bool) -> Ints:
    """Gaps come last either way, and ties keep their order."""
    keys = np.where(column.data == NO_LEVEL, np.nan, column.data) if column.is_text else column.data
    return np.argsort(-keys if descending else keys, kind="stable")
