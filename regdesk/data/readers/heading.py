"""A table's names, and the shape that they ask of each row below them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from regdesk.data.readers.grid import Grid
from regdesk.data.readers.layout import Layout, find_header
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.names import names_and_labels
from regdesk.data.readers.options import SPACES
from regdesk.data.readers.reading import Reading, WrongChoice
from regdesk.data.readers.rows import Row, filled, is_comment, span, text_of
from regdesk.phrases import counted, listed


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

    def afresh(self) -> "Body":
        """For a second look at some rows, which must not be recorded twice."""
        return Body(self.header, self.width, self.noun, self.spaced)

    def tidy(self, grid: Grid) -> Grid:
        """The rows that hold data, all of one length."""
        rows: dict[int, Row] = {}
        for number, row in zip(grid.numbers, grid.rows, strict=True):
            if not filled(row):
                self.empty += 1
            elif row == self.header or (
                is_comment(row) and (len(row) != self.width or filled(row) == 1 < len(row))
            ):
                self.skipped.append(number)
            elif len(row) == self.width:
                rows[number] = row
            elif span(row) > self.width:
                raise WrongChoice(
                    f"has {span(row)} values on line {number}, but only {counted(self.width, 'column')}. "
                    "A value there may hold the separator without quotes around it. Correct that line, or "
                    "choose another separator or header row.",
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
                if len(row) < min(self.width, span(self.header) or self.width):
                    self.short.append(number)
                rows[number] = [*row[: self.width], *[""] * (self.width - len(row))]
        return Grid(list(rows.values()), list(rows), grid.noun)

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
