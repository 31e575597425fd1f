"""A table whose rows are all in hand: a sheet, pasted cells or a short text file."""

from functools import cache
from itertools import compress

import numpy as np

from regdesk.data.cells.arrow import texts_of
from regdesk.data.column import Column, Kind
from regdesk.data.readers.from_text import column_names, finish_columns, read_column, settle_decimal
from regdesk.data.readers.grid import Grid, show_top
from regdesk.data.readers.heading import Heading, read_heading
from regdesk.data.readers.layout import find_footer, find_table, table_starts
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.options import area_of
from regdesk.data.readers.reading import Reading, Unreadable, WrongChoice
from regdesk.data.readers.rows import Row, filled, text_of
from regdesk.data.readers.totals import END_ROWS, Cells, find_cases
from regdesk.engine.arrays import Floats
from regdesk.progress import checkpoint


def read_grid(whole: Grid, reading: Reading) -> list[Column]:
    show_top(whole, reading)
    area = area_of(reading.options.range)
    grid = whole.within(area)
    if not any(map(filled, grid.rows)):
        if reading.options.range:
            raise WrongChoice(f"has nothing in the range {reading.options.range}. Choose another.", "--range")
        raise Unreadable(
            "is empty" + (f" on the sheet “{reading.options.sheet}”." if reading.options.sheet else ".")
        )
    part, several = range(len(grid.rows)), False
    if area.rows.stop is None and reading.options.header is None:
        part, several = find_table(grid.rows)
    elif area.rows.stop is None and (header := reading.options.header):
        part = range(next((at for at in table_starts(grid.rows) if at > grid.position(header)), part.stop))
    heading = read_heading(grid[: part.stop], part.start, reading)
    data = grid[heading.layout.header.stop : part.stop]
    if not area.rows.stop:
        data = data[: find_footer(data.rows, heading.layout.profile)]
    grid[heading.layout.header.stop + len(data.rows) :].note_left_out("below the data", reading.notices)
    if several:
        reading.several_tables = True
        reading.notices.append(
            "There is more than one table here. The largest was read; a range picks another."
        )
    rows = heading.body.tidy(data).rows
    check_size(len(rows), heading.body.width)
    cells = cache(lambda position: _cells([row[position] for row in rows]))
    cases = find_cases(cells, data[:END_ROWS], data[-END_ROWS:], heading, reading)
    heading.body.note(reading.notices)
    return _columns(list(compress(rows, cases.tolist())), heading, reading)


def _cells(cells: list[object]) -> Cells:
    return _numbers(cells) if _all_numbers(cells) else texts_of(list(map(text_of, cells))).dictionary_encode()


def _numbers(cells: list[object]) -> Floats:
    return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)


def _columns(rows: list[Row], heading: Heading, reading: Reading) -> list[Column]:
    if not rows:
        raise WrongChoice("has column names but no rows of data below them.", "--header")
    cells = []
    for position in range(heading.body.width):
        checkpoint()
        cells.append([row[position] for row in rows])
    used = [at for at, name in enumerate(heading.names) if name or filled(cells[at])]
    names = column_names(heading, used, reading)
    texts = (
        [cell for cell in cells[at] if isinstance(cell, str)] for at in used if not _all_numbers(cells[at])
    )
    settle_decimal(map(texts_of, texts), reading)
    columns = []
    for name, position in zip(names, used, strict=True):
        checkpoint()
        columns.append(_column(name, cells[position], reading))
    return finish_columns(columns, heading, used, rows[:200], reading)


def _column(name: str, cells: list[object], reading: Reading) -> Column:
    kind, convention = reading.kind_of(name), reading.options.convention
    if kind in (None, Kind.NUMERIC) and _all_numbers(cells):
        return Column.numeric(name, _numbers(cells))
    texts = texts_of([text_of(cell, convention.decimal or ".") for cell in cells])
    return read_column(name, texts.dictionary_encode(), reading)


def _all_numbers(cells: list[object]) -> bool:
    types = list(map(type, cells))
    return types.count(float) + types.count(int) + cells.count("") == len(cells)
