"""From rows of cells to columns, for sheets, pasted cells and text files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from regdesk.data.cells.arrow import Texts, texts_of
from regdesk.data.cells.columns import column_of_texts
from regdesk.data.cells.numbers import decimal_mark
from regdesk.data.column import Column, Kind
from regdesk.data.readers.conversions import note_conversions
from regdesk.data.readers.layout import Layout, find_footer, find_header, find_table, table_starts
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.names import names_and_labels, unique_names
from regdesk.data.readers.options import SPACES, Area, area_of
from regdesk.data.readers.reading import Reading, Unreadable, WrongChoice
from regdesk.data.readers.rows import Row, filled, first_text, is_comment, span, text_of
from regdesk.data.readers.totals import find_totals, is_subtotal
from regdesk.phrases import counted, listed
from regdesk.progress import checkpoint

TOP_ROWS, TOP_COLUMNS = 100, 200


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Row]
    numbers: Sequence[int]
    """Of the rows, as the file numbers them."""
    noun: str = "row"

    def __getitem__(self, part: slice) -> "Grid":
        return replace(self, rows=self.rows[part], numbers=self.numbers[part])

    def within(self, area: Area) -> "Grid":
        part = self[
            slice(
                *(
                    None if edge is None else self.position(edge + 1)
                    for edge in (area.rows.start, area.rows.stop)
                )
            )
        ]
        if area.columns == slice(0, None):
            return part
        return replace(part, rows=[row[area.columns] for row in part.rows])

    def position(self, number: int) -> int:
        return int(np.searchsorted(self.numbers, number))

    def note_left_out(self, where: str, notices: list[str]) -> None:
        kept = [at for at, row in enumerate(self.rows) if filled(row)]
        if kept:
            first, last, text = self.numbers[kept[0]], self.numbers[kept[-1]], first_text(self.rows[kept[0]])
            lines = f"{self.noun} {first}" if first == last else f"{self.noun}s {first} to {last}"
            more = "…" * (len(text) > 50 or first < last)
            notices.append(f"Left out {lines}, {where}: “{text[:50]}{more}”.")


@dataclass
class Body:
    """What each row of data must be like, and a record of those that were not."""

    header: Row
    width: int
    noun: str
    spaced: bool
    """Spaces separate the cells, so an empty one leaves no trace."""
    skipped: list[int] = field(default_factory=list)
    short: list[int] = field(default_factory=list)
    empty: int = 0

    def tidy(self, grid: Grid) -> list[Row]:
        """The rows that hold data, all of one length."""
        rows = []
        for number, row in zip(grid.numbers, grid.rows, strict=True):
            if not filled(row):
                self.empty += 1
            elif row == self.header or (
                is_comment(row) and (len(row) != self.width or filled(row) == 1 < len(row))
            ):
                self.skipped.append(number)
            elif len(row) == self.width:
                rows.append(row)
            elif span(row) > self.width:
                raise WrongChoice(
                    f"has {span(row)} values on line {number}, but only {counted(self.width, 'column')}. "
                    "A value "
                    "there may hold the separator without quotes around it. Correct that line, or choose "
                    "another separator or header row.",
                    "--separator and --header",
                )
            elif self.spaced:
                raise WrongChoice(
                    f"has {counted(len(row), 'value')} on line {number}, but {self.width} columns. With only "
                    "spaces between values, it is unclear which are missing. Write NA in each gap, or save "
                    "the table as CSV.",
                    "--separator and --range",
                )
            else:
                self.short += [number] * (len(row) < min(self.width, span(self.header) or self.width))
                rows.append([*row[: self.width], *[""] * (self.width - len(row))])
        return rows

    def note(self, notices: list[str]) -> None:
        if self.skipped:
            notices.append(f"Left out comments or repeated headers: {self._lines(self.skipped)}.")
        if self.short:
            notices.append(
                f"Too few values on {self._lines(self.short)}: the last columns are missing there."
            )
        if self.empty:
            notices.append(f"Left out {counted(self.empty, 'empty row')}.")

    def _lines(self, numbers: list[int]) -> str:
        return f"{self.noun}{'s' * (len(numbers) > 1)} {listed(sorted(numbers))}"


@dataclass(frozen=True)
class Heading:
    layout: Layout
    names: list[str]
    """Blank where the file gives none."""
    labels: list[str]
    body: Body


def show_top(grid: Grid, reading: Reading) -> None:
    top = grid[: grid.position(TOP_ROWS + 1)]
    reading.top = [[] for _ in range(top.numbers[-1] if top.rows else 0)]
    for number, row in zip(top.numbers, top.rows, strict=True):
        reading.top[number - 1] = [text_of(cell) for cell in row[:TOP_COLUMNS]]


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
    end = len(data.rows)
    if not area.rows.stop:
        profile = heading.layout.profile
        end = find_totals(data.rows[: find_footer(data.rows, profile)], profile)
    grid[heading.layout.header.stop + end :].note_left_out("below the data", reading.notices)
    if several:
        reading.several_tables = True
        reading.notices.append(
            "There is more than one table here. The largest was read; a range picks another."
        )
    rows = heading.body.tidy(data[:end])
    cases = rows[:1] + [row for above, row in pairwise(rows) if not is_subtotal(row, above)]
    if len(cases) < len(rows):
        reading.notices.append(f"Left out {counted(len(rows) - len(cases), 'row')} of subtotals.")
    heading.body.note(reading.notices)
    return _columns(cases, heading, reading)


def read_heading(grid: Grid, start: int, reading: Reading) -> Heading:
    """Of the table that begins at or below the position `start`."""
    options = reading.options
    chosen = None if options.header is None else grid.position(options.header) if options.header else -1
    if options.header and not (grid.numbers[0] <= options.header <= grid.numbers[-1]):
        raise WrongChoice(
            f"has no {grid.noun} {options.header} to take the names from.", "--header and --range"
        )
    layout = find_header(grid.rows[start:], chosen, options.header_rows)
    layout = replace(layout, header=range(layout.header.start + start, layout.header.stop + start))
    header, profile = list(grid.rows[layout.header.start : layout.header.stop]), layout.profile
    grid[: layout.header.start].note_left_out("above the data", reading.notices)
    if len(header) > 1:
        first, last = grid.numbers[layout.header.start], grid.numbers[layout.header.start + len(header) - 1]
        reading.notices.append(
            f"Took {grid.noun}s {first} to {last} as the header: names, then units or labels."
        )
    reading.found(header=grid.numbers[layout.header.start] if header else 0, header_rows=len(header) or None)
    if not header and chosen is None:
        reading.notices.append(
            "The first row holds data, not names, so the columns are called V1, V2 and so on."
        )
    if header and _has_row_names(header[0], grid.rows[layout.header.stop :][:200]):
        header = [["", *row] for row in header]
    width = max(map(len, header or profile.sample or grid.rows))
    check_size(0, width)
    names, labels = names_and_labels(header, width)
    return Heading(
        layout,
        names,
        labels,
        Body(header[0] if header else (), width, grid.noun, options.separator == SPACES),
    )


def _has_row_names(header: Row, data: Sequence[Row]) -> bool:
    """R writes one name fewer than there are fields."""
    rows = [row for row in data if len(row) > 1]
    firsts = {text_of(row[0]) for row in rows}
    return (
        len(header) > 1
        and len(firsts) == len(rows)
        and all(len(row) == len(header) + 1 for row in rows)
        and any(row[-1] != "" for row in rows)
        and not any(re.fullmatch(r"-?\d+\.\d+", first) for first in firsts)
    )


def _columns(rows: list[Row], heading: Heading, reading: Reading) -> list[Column]:
    check_size(len(rows), heading.body.width)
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


def column_names(heading: Heading, used: list[int], reading: Reading) -> list[str]:
    return unique_names([heading.names[position] for position in used], reading.notices)


def settle_decimal(columns: Iterable[Texts], reading: Reading) -> None:
    """Semicolons come with decimal commas, so there even a point is in doubt."""
    if reading.options.decimal is None:
        doubtful = ",." if reading.options.separator == ";" else ","
        reading.found(decimal=decimal_mark(columns, doubtful) or ".")


def _column(name: str, cells: list[object], reading: Reading) -> Column:
    kind, convention = reading.kind_of(name), reading.options.convention
    if kind in (None, Kind.NUMERIC) and _all_numbers(cells):
        return Column.numeric(name, np.array([np.nan if cell == "" else cell for cell in cells]))
    return column_of_texts(
        name, texts_of([text_of(cell, convention.decimal or ".") for cell in cells]), kind, convention
    )


def _all_numbers(cells: list[object]) -> bool:
    types = list(map(type, cells))
    return types.count(float) + types.count(int) + cells.count("") == len(cells)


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
