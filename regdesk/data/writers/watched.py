"""Lets pyreadstat be followed and cancelled while it writes. Loading this loads pandas."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from regdesk.support.progress import checkpoint


class WatchedFrame(pd.DataFrame):
    """pyreadstat draws its rows from `itertuples`, which is the only call that it makes back to us."""

    def itertuples(self, index: bool = True, name: str | None = "Pandas") -> Iterator[Any]:
        count = len(self)
        for position, row in enumerate(super().itertuples(index, name)):
            if position % 64 == 0:
                checkpoint(position / count)
            yield row
