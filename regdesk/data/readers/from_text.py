"""The last steps from cells to columns, which short and long tables share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells.arrow import Texts
from regdesk.data.cells.numbers import decimal_mark
from regdesk.data.column import Column, Kind
from regdesk.data.readers.conversions import note_conversions
from regdesk.data.readers.heading import Heading
from regdesk.data.readers.names import unique_names
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Row


def column_names(heading: Heading, used: list[int], reading: Reading) -> list[str]:
    return unique_names([heading.names[position] for position in used], reading.notices)


def settle_decimal(columns: Iterable[Texts], reading: Reading) -> None:
    """Semicolons come with decimal commas, so there even a point is in doubt."""
    if reading.options.decimal is None:
        doubtful = ",." if reading.options.separator == ";" else ","
        reading.found(decimal=decimal_mark(columns, doubtful) or ".")


def finish_columns(
    columns: list[Column], heading: Heading, used: list[int], sample: Sequence[Row], reading: Reading
) -> list[Column]:
    """Add the labels, and say what was converted."""
    columns = [replace(column, label=heading.labels[at]) for column, at in zip(columns, used, strict=True)]
    samples = [[cell for row in sample if isinstance(cell := row[at], str)] for at in used]
    note_conversions(columns, samples, reading)
    if heading.layout.header and not heading.names[used[0]] and reading.kind_of(columns[0].name) is None:
        columns[0] = _as_row_names(columns[0])
    return columns


def _as_row_names(column: Column) -> Column:
    """R and pandas number the rows in a first column that has no name. It measures nothing."""
    values = column.values
    if column.kind is not Kind.NUMERIC or not (np.abs(values) < 2**31).all() or (values % 1).any():
        return column
    ordered, codes = np.unique(values.astype(np.int64), return_inverse=True)
    if len(ordered) < len(values):
        return column
    return Column(column.name, Kind.IDENTIFIER, codes.astype(np.int32), tuple(map(str, ordered.tolist())))
