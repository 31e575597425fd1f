"""From the cells below a heading to columns, the same way for short and long tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import codes_of, pick
from regdesk.data.cells.columns import column_of_codes
from regdesk.data.column import Column, Kind, relabelled
from regdesk.data.readers.arithmetic import Cells
from regdesk.data.readers.from_text import column_names, finish_columns, read_column
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import Heading
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Row, filled
from regdesk.data.readers.totals import set_totals_aside
from regdesk.engine.arrays import Ints
from regdesk.support.progress import checkpoint

_END_ROWS = 25


def columns_of(
    cells: dict[int, Cells], heading: Heading, sample: Sequence[Row], bottom: Grid, reading: Reading
) -> list[Column]:
    """`sample` is the first rows, and `bottom` ends with the last. `cells` is emptied, to save memory."""
    ending = enumerate(reversed(bottom.rows[-_END_ROWS:]))
    set_totals_aside(cells, next((at for at, row in ending if not filled(row)), 0), heading.profile, reading)
    heading.body.note(reading.notices)
    used = [at for at, each in cells.items() if heading.names[at] or not _is_blank(each)]
    aside = np.array(list(reading.set_aside), dtype=np.int64)
    columns = []
    for name, position in zip(column_names(heading, used, reading), used, strict=True):
        checkpoint()
        columns.append(_column(name, cells.pop(position), aside, reading))
    return finish_columns(columns, heading, used, sample, reading)


def _is_blank(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray) and cells.dictionary[:2].to_pylist() == [""]


def _column(name: str, cells: Cells, aside: Ints, reading: Reading) -> Column:
    """The cases alone decide how it is read, so that a total changes no type and no value."""
    if isinstance(cells, np.ndarray):
        return Column.numeric(name, cells)
    if not len(aside):
        return read_column(name, cells, reading)
    cases = np.delete(np.arange(len(cells)), aside)
    column, others = read_column(name, _only(cells, cases), reading), _only(cells, aside)
    kind = Kind.IDENTIFIER if column.is_text else Kind.NUMERIC if column.as_scores else column.kind
    convention = replace(reading.options.convention, duration_unit=column.unit)
    extra = column_of_codes(name, others.dictionary, codes_of(others), kind, convention)
    levels = tuple(dict.fromkeys(column.levels + extra.levels))
    if column.kind is Kind.ORDINAL:
        # Total has no place in the order.
        column = replace(column, missing_levels=column.missing_levels + levels[len(column.levels) :])
    values = np.empty(len(cells), dtype=column.values.dtype)
    values[cases] = column.values
    values[aside] = relabelled(extra.values, extra.levels, levels) if column.is_text else extra.values
    strays = {int(cases[row]): text for row, text in column.stray_text.items()}
    strays |= {int(aside[row]): text for row, text in extra.stray_text.items()}
    return replace(column, values=values, levels=levels, stray_text=dict(sorted(strays.items())))


def _only(cells: pa.DictionaryArray, rows: Ints) -> pa.DictionaryArray:
    """Without the texts that only the other rows have."""
    kept = pick(cells.indices, rows).dictionary_encode()
    return pa.DictionaryArray.from_arrays(kept.indices, cells.dictionary.take(kept.dictionary))
