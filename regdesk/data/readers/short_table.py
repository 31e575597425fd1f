"""A table whose rows are all in hand: a sheet, pasted cells or a short text file."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import cast

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import Column, Kind
from regdesk.data.readers.arithmetic import Cells
from regdesk.data.readers.assembling import columns_of, settle_decimal
from regdesk.data.readers.grid import Grid, show_top
from regdesk.data.readers.heading import TableHeader, read_heading
from regdesk.data.readers.layout import find_footer
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.options import area_of
from regdesk.data.readers.reading import FileReading, UnreadableData, WrongChoice
from regdesk.data.readers.rows import Row, filled, text_of
from regdesk.data.readers.tables import chosen_lines, may_hold_several, table_starts
from regdesk.engine.arrays import Floats
from regdesk.support.progress import checkpoint


def read_grid(
    whole: Grid,
    reading: FileReading,
    by_r: bool = False,
    plain: Callable[[Sequence[int]], Mapping[int, Floats]] = lambda numbers: {},
) -> list[Column]:
    """`plain` gives the columns of `whole` that are already read as numbers, for these row numbers."""
    show_top(whole, reading)
    area = area_of(reading.options.range)
    grid = whole.within(area)
    if not any(map(filled, grid.rows)):
        if reading.options.range:
            raise WrongChoice(f"has nothing in the range {reading.options.range}. Choose another.", "--range")
        raise UnreadableData(
            "is empty" + (f" on the sheet “{reading.options.sheet}”." if reading.options.sheet else ".")
        )
    lines = range(grid.numbers[0], grid.numbers[-1] + 1)
    starts = [grid.numbers[at] for at in table_starts(grid.rows)] if may_hold_several(reading) else []
    lines = chosen_lines(lines, starts, lambda line: grid[grid.position(line) :], reading)
    stop = grid.position(lines.stop)
    heading = read_heading(grid[:stop], grid.position(lines.start), reading, by_r)
    data = grid[heading.rows.stop : stop]
    if not area.rows.stop:
        data = data[: find_footer(data.rows, heading.profile)]
    grid[heading.rows.stop + len(data.rows) :].note_left_out("below the data", reading.notices)
    tidy = heading.body.tidy(data)
    if not (rows := tidy.rows):
        raise WrongChoice("has column names but no rows of data below them.", "--header")
    check_size(len(rows), heading.body.width)
    found, places = plain(tidy.numbers), range(len(whole.rows[0]))[area.columns]
    ready = {at: found[place] for at, place in enumerate(places) if place in found}
    return columns_of(_cells(rows, ready, heading, reading), heading, rows[:200], data, reading)


def _cells(
    rows: Sequence[Row], ready: Mapping[int, Floats], heading: TableHeader, reading: FileReading
) -> dict[int, Cells]:
    """The rows as columns. Numbers among text become text, with the file's decimal mark."""
    cells: dict[int, Cells] = {}
    mixed = {}
    for at, name in enumerate(heading.names):
        checkpoint()
        may_be_numbers = bool(name) and reading.kind_of(name) in (None, Kind.NUMERIC)
        if may_be_numbers and at in ready and not np.isnan(ready[at]).all():
            cells[at] = ready[at]
            continue
        column = list(map(itemgetter(at), rows))
        types = set(map(type, column))
        if types == {str}:
            cells[at] = texts_of(cast("list[str]", column)).dictionary_encode()
        elif may_be_numbers and _all_numbers(column, types):
            numbers = [np.nan if cell == "" else cell for cell in column] if str in types else column
            cells[at] = np.fromiter(numbers, np.float64, len(rows))
        else:
            mixed[at] = column
    texts = {at: each.dictionary for at, each in cells.items() if not isinstance(each, np.ndarray)}
    texts |= {at: texts_of([cell for cell in each if isinstance(cell, str)]) for at, each in mixed.items()}
    settle_decimal((texts[at] for at in sorted(texts)), reading)
    for at, column in mixed.items():
        checkpoint()
        cells[at] = texts_of(
            [text_of(cell, reading.options.decimal or ".") for cell in column]
        ).dictionary_encode()
    return dict(sorted(cells.items()))


def _all_numbers(cells: list[object], types: set[type]) -> bool:
    """Or empty."""
    if not types <= {float, int, str}:
        return False
    return str not in types or not any(cell for cell in cells if type(cell) is str)
