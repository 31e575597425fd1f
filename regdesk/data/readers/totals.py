"""Rows of sums and means that would pass for cases."""

import re
from collections.abc import Sequence

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.cells.numbers import numbers_in
from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.rows import Profile, Row, filled, sort_at, text_of
from regdesk.progress import checkpoint

_SUBTOTALS = (" Total", " Sum", " Result", " Average", " Ergebnis", " Summe", " Mittelwert")
_GROUP_COLUMNS = 3
_MOST_SUMMARIES, _FEWEST_ABOVE, _MOST_ROWS = 5, 3, 50_000


def is_subtotal(row: Row, above: Row) -> bool:
    """A spreadsheet's Subtotals command puts “North Total” below the last row of North."""
    return any(
        isinstance(cell, str) and cell.endswith(_SUBTOTALS) and cell.rpartition(" ")[0] == text_of(group)
        for cell, group in zip(row[:_GROUP_COLUMNS], above, strict=False)
    )


def find_totals(rows: Sequence[Row], profile: Profile) -> int:
    """Where a row of sums or means starts the last few rows, with any spreads and counts below it."""
    start = len(rows)
    for position in range(len(rows) - 1, max(len(rows) - _MOST_SUMMARIES, _FEWEST_ABOVE) - 1, -1):
        row, apart = rows[position], not filled(rows[position - 1])
        if len(rows) > _MOST_ROWS or any(profile.recurs(row, column) for column in range(len(row))):
            break
        columns = [column for column in profile.value_columns if sort_at(row, column) is Sort.VALUE]
        # One number, or a row that starts like all the others, could match by chance.
        likely = (apart and bool(columns)) or (len(columns) > 1 and columns[0] > 0)
        if (
            likely
            and all(_sums_up(rows[: position + 1], column) for column in columns)
            and not all(_is_repeat(rows[: position + 1], column) for column in columns)
        ):
            start = position
    return start


def _is_repeat(rows: Sequence[Row], column: int) -> bool:
    """On a scale from 1 to 5, a last 3 is no mean."""
    return any(row[column : column + 1] == rows[-1][column : column + 1] for row in rows[:-1])


def _sums_up(rows: Sequence[Row], column: int) -> bool:
    checkpoint()
    cells = [text_of(row[column]) if column < len(row) else "" for row in rows]
    decimal = "," if re.search(r",(?!\d{3}\b)", "\n".join(cells)) else "."
    values = numbers_in(texts_of(cells), decimal)
    above, last = values[:-1][np.abs(values[:-1]) < 1e300], values[-1]
    if len(above) < _FEWEST_ABOVE or not np.ptp(above):
        return False
    # A rounded mean counts only where it has more places than the data, or it could be one more case.
    *others, places = (len(re.sub(rf"^[^{decimal}]*|\D", "", cell)) for cell in cells)
    tolerance = max(0.51 * 10.0**-places * (places > max(others)), 1e-9 * abs(last))
    return bool(min(abs(last - above.sum()), abs(last - above.mean())) <= tolerance)
