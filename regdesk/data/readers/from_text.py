"""The last steps from cells to columns, which short and long tables share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regdesk.data.cells.answers import MOST_ANSWERS, on_shared_scales
from regdesk.data.cells.arrow import Texts, codes_of
from regdesk.data.cells.columns import column_of, column_of_codes
from regdesk.data.cells.numbers import decimal_mark
from regdesk.data.column import Column, Kind
from regdesk.data.edits.kinds import with_kind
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


def read_column(name: str, cells: pa.DictionaryArray, reading: Reading) -> Column:
    codes, options = codes_of(cells), reading.options
    column = column_of_codes(name, cells.dictionary, codes, reading.kind_of(name), options.convention)
    if (
        column.kind is Kind.CATEGORICAL
        and column.missing_count
        and "NA" not in (*column.levels, *options.missing)
    ):
        places = [at for at, text in enumerate(cells.dictionary.to_pylist()) if text.strip() == "NA"]
        if count := sum(int(np.count_nonzero(codes == at)) for at in places):
            reading.na_counts[name] = count
    return column


def finish_columns(
    columns: list[Column], heading: Heading, used: list[int], sample: Sequence[Row], reading: Reading
) -> list[Column]:
    """Add the labels, and say what was converted."""
    columns = [replace(column, label=heading.labels[at]) for column, at in zip(columns, used, strict=True)]
    columns = _with_codes_read_alike(columns, reading)
    columns = on_shared_scales(columns, [column.name for column in columns if reading.kind_of(column.name)])
    samples = [[cell for row in sample if isinstance(cell := row[at], str)] for at in used]
    note_conversions(columns, samples, reading)
    if heading.rows and not heading.names[used[0]] and reading.kind_of(columns[0].name) is None:
        columns[0] = _as_row_names(columns[0])
    return columns


def _with_codes_read_alike(columns: list[Column], reading: Reading) -> list[Column]:
    """A code such as QNS that stands for no value among measurements is no third group beside 0 and 1."""
    strays = {
        text for column in columns if column.kind is Kind.NUMERIC for text in column.stray_text.values()
    }
    codes = set(filter(re.compile("[A-Z]{2,5}").fullmatch, strays))
    convention = reading.options.convention

    def alike(column: Column) -> Column:
        is_open = column.kind is Kind.CATEGORICAL and reading.kind_of(column.name) is None
        if not is_open or len(column.levels) > MOST_ANSWERS or codes.isdisjoint(column.levels):
            return column
        others = column_of("", [level for level in column.levels if level not in codes], None, convention)
        if others.kind is not Kind.NUMERIC or others.missing_count or not len(others):
            return column
        reading.na_counts.pop(column.name, None)
        return with_kind(column, Kind.NUMERIC, convention)

    return list(map(alike, columns)) if codes else columns


def _as_row_names(column: Column) -> Column:
    """R and pandas number the rows in a first column that has no name. It measures nothing."""
    values = column.values
    if column.kind is not Kind.NUMERIC or not (np.abs(values) < 2**31).all() or (values % 1).any():
        return column
    ordered, codes = np.unique(values.astype(np.int64), return_inverse=True)
    if len(ordered) < len(values):
        return column
    return Column(column.name, Kind.IDENTIFIER, codes.astype(np.int32), tuple(map(str, ordered.tolist())))
