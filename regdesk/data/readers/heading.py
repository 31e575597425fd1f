"""A table's names, and the shape that they ask of each row below them."""

import re
from collections.abc import Sequence
from dataclasses import field

from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.layout import find_header
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.names import names_and_labels
from regdesk.data.readers.options import SPACES, column_letters
from regdesk.data.readers.questions import Answer, Question
from regdesk.data.readers.reading import FileReading, WrongChoice
from regdesk.data.readers.rows import (
    Profile,
    Row,
    filled,
    is_empty,
    is_remark,
    quoted,
    sort_at,
    span,
    text_of,
)
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass


@dataclass
class Body:
    """What each row of data must be like, and a record of those that were not."""

    header: Sequence[Row]
    width: int
    noun: str
    spaced: bool
    """Spaces separate the cells, so an empty one leaves no trace."""
    skipped: list[int] = field(default_factory=list)
    short: list[int] = field(default_factory=list)
    empty: int = 0

    def afresh(self) -> "Body":
        """A copy with no rows recorded, for reading some rows a second time."""
        return Body(self.header, self.width, self.noun, self.spaced)

    def tidy(self, grid: Grid) -> Grid:
        """The rows that hold data, all of one length."""
        rows: dict[int, Row] = {}
        # Where files were joined, the names come again, and any units with them.
        again, repeating = self.header if self.width > 1 else (), False
        for number, row in zip(grid.numbers, grid.rows, strict=True):
            # Its ends spare nearly every row a closer look.
            if len(row) == self.width and row[0] and row[-1] and row not in again:
                rows[number], repeating = row, False
            elif is_empty(row):
                self.empty += 1
            elif (repeating := row in again[: 1 + repeating * len(again)]) or is_remark(row, self.width):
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
                if len(row) < min(self.width, span(self.header[0]) if self.header else self.width):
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
class TableHeader:
    rows: range
    """Empty where the columns have no names; it then starts where the data does."""
    profile: Profile
    names: list[str]
    """Blank where the file gives none."""
    labels: list[str]
    body: Body


def read_heading(grid: Grid, start: int, reading: FileReading, by_r: bool = False) -> TableHeader:
    """Of the table that begins at or below the position `start`. `by_r` says that R wrote it."""
    options = reading.options
    if options.header and not (grid.numbers[0] <= options.header <= grid.numbers[-1]):
        raise WrongChoice(
            f"has no {grid.noun} {options.header} to take the names from.", "--header and --range"
        )
    chosen = (
        None if options.header is None else grid.position(options.header) - start if options.header else -1
    )
    layout = find_header(grid.rows[start:], chosen, options.header_rows)
    rows, *others = (range(each.start + start, each.stop + start) for each in layout.headers)
    if others:
        _ask_about_header(grid, [rows, *others], reading)
    header = list(grid.rows[rows.start : rows.stop])
    grid[: rows.start].note_left_out("above the data", reading.notices)
    if len(header) > 1:
        first, last = grid.numbers[rows.start], grid.numbers[rows.start + len(header) - 1]
        reading.notices.append(
            f"Took {grid.noun}s {first} to {last} as the header: names, then units or labels."
        )
    reading.found(header=grid.numbers[rows.start] if header else 0, header_rows=len(header) or None)
    if not header and chosen is None:
        reading.notices.append(
            "The first row holds data, not names, so the columns are called V1, V2 and so on."
        )
    whole = header and _with_every_name(header, grid.rows[rows.stop : rows.stop + 200], by_r, reading)
    width = max(map(len, whole or layout.profile.sample or grid.rows))
    check_size(0, width)
    if len(header) == 1 and options.range is None:
        _ask_if_side_by_side(header[0])
    names, labels = names_and_labels(whole, width)
    body = Body(header, width, grid.noun, options.separator == SPACES)
    return TableHeader(rows, layout.profile, names, labels, body)


def _ask_if_side_by_side(names: Row) -> None:
    """Two or more names that come again, in the same order, head another table."""
    named = [at for at, name in enumerate(names) if name != ""]
    texts = [names[at] for at in named]
    size = texts.index(texts[0], 1) if texts and texts[0] in texts[1:] else 0
    if size < 2 or texts != texts[:size] * (len(texts) // size):
        return

    def answer(meaning: str, columns: list[int]) -> Answer:
        first, last = column_letters(columns[0]), column_letters(columns[-1])
        return Answer(f"{meaning}: columns {first} to {last}", {"range": f"{first}:{last}"})

    tables = [answer(f"Table {at // size + 1}", named[at : at + size]) for at in range(0, len(named), size)]
    raise Question(
        f"There seem to be {len(tables)} tables side by side, each headed {quoted(texts[:size])}. "
        "Which do you want?",
        *tables,
        answer("One table, in which each row is one case", [0, len(names) - 1]),
    )


def _ask_about_header(grid: Grid, headers: list[range], reading: FileReading) -> None:
    top = min(header.start for header in headers)
    unnamed = not all(headers)

    def answer(header: range) -> Answer:
        if not header:
            return Answer("Data: the columns have no names", {"header": 0})
        choices = {"header": grid.numbers[header.start], "header_rows": len(header)}
        if unnamed or header.start > top:
            return Answer("The names of the columns" + ", below a title" * (not unnamed), choices)
        return Answer("Units or descriptions of the columns" if len(header) > 1 else "Ordinary data", choices)

    at = top if unnamed else min(header.stop for header in headers)
    reading.ask(f"What is {grid.noun} {grid.numbers[at]}, {quoted(grid.rows[at])}?", *map(answer, headers))


def _with_every_name(header: list[Row], data: Sequence[Row], by_r: bool, reading: FileReading) -> list[Row]:
    """With a blank for the name that is lacking, where the rows have one field more than the header."""
    count = len(header[0])
    rows = [row for row in data if filled(row) > 1 and not is_remark(row, count + 1)]
    longer = [row for row in rows if len(row) == count + 1]
    if 2 * len(longer) <= len(rows) or count < 2 or not any(row[-1] != "" for row in longer):
        return header
    firsts = [text_of(row[0]) for row in longer]
    # R writes no name above its row names, which all differ.
    distinct = len(set(firsts)) == len(firsts)
    lasts = [sort_at(row, count) for row in longer]
    remarks = 2 * lasts.count(Sort.BLANK) >= len(lasts) and Sort.VALUE not in lasts
    unnamed = reading.options.unnamed_column or (
        "first" if by_r and distinct else "last" if remarks else None
    )
    if unnamed is None:
        first_is_likelier = (distinct and sort_at(longer[0], 0) is not Sort.VALUE) or firsts[:2] == ["1", "2"]
        _ask_about_short_header(header[0], longer, first_is_likelier, reading)
        unnamed = reading.options.unnamed_column
    return [["", *row] if unnamed == "first" else [*row, ""] for row in header]


def _ask_about_short_header(
    names: Row, rows: list[Row], first_is_likelier: bool, reading: FileReading
) -> None:
    text = (
        f"The header is one name short: it has {len(names)} names, above rows of {len(names) + 1} values. "
        "Which column has no name?"
    )
    lines = (",".join(map(text_of, row)) for row in rows)
    if reading.options.separator == "," and all(re.search(r"\d,\d+(?:,|$)", line) for line in lines):
        text += (
            " (If a comma in a number such as 1,75 splits it in two, neither is right: save the file with "
            "decimal points, or with semicolons between the values.)"
        )
    name, row = quoted(names[:1]), rows[0]
    answers = [
        Answer(f"The last, so {name} begins with {quoted(row[:1])}", {"unnamed_column": "last"}),
        Answer(
            f"The first, which names the rows, so {name} begins with {quoted(row[1:2])}",
            {"unnamed_column": "first"},
        ),
    ]
    reading.ask(text, *(answers[::-1] if first_is_likelier else answers))
