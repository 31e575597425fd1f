"""Several tables in one file or sheet, and the choice between them."""

from collections.abc import Callable, Sequence

from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.layout import are_periods
from regdesk.data.readers.options import area_of
from regdesk.data.readers.questions import Answer
from regdesk.data.readers.reading import FileReading, WrongChoice
from regdesk.data.readers.rows import (
    Row,
    columns_with,
    filled,
    first_text,
    is_comment,
    quoted,
    shape_of,
    sort_at,
    span,
)
from regdesk.data.readers.summary_words import statistic_named
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_TOP_ROWS = 30
_ROWS_TO_DATA = 4


def may_hold_several(reading: FileReading) -> bool:
    """Whether to look for more tables: not if the user gave a last row, or no header."""
    return area_of(reading.options.range).rows.stop is None and reading.options.header != 0


def table_starts(rows: Sequence[Row], names: Sequence[Row] | None = None, first: int = 1) -> list[int]:
    """The positions, from `first` on, of the rows that begin another table: its names, or data below a title.

    The table's own `names` again only show that files were joined, unless they have a new title.
    """
    starts, after_gap = [], False
    usual = max((columns_with(row, Sort.VALUE) for row in rows[len(rows) // 2 :][:5]), key=len, default=[])
    last = usual[-1] if len(usual) > 1 else None
    for at, row in enumerate(rows):
        # Its ends spare nearly every row a count.
        if (len(row) < 2 or row[0] == "" or row[-1] == "") and (cells := filled(row)) < 2:
            after_gap = after_gap or not cells
            continue
        # The first letter spares nearly every row a closer look.
        worded = (
            last is not None and last < len(row) and type(cell := row[last]) is str and cell[:1].isalpha()
        )
        if at >= first and (after_gap or worded) and _heads(rows, at, after_gap):
            own = rows[: min(at, _TOP_ROWS)] if names is None else names
            if row not in own or (after_gap and _titled(rows, at)):
                starts.append(at)
                names = [row]
        elif at >= first and after_gap and _resumes_under_title(rows, at):
            starts.append(at)
        after_gap = False
    return starts


def _resumes_under_title(rows: Sequence[Row], at: int) -> bool:
    """Whether data has stopped, and goes on at this row after an empty one and a title, with no names."""
    above = [row for row in rows[max(at - 6, 0) : at] if not is_comment(row)]
    last = max((place for place, row in enumerate(above) if filled(row) > 1), default=-1)
    titles = [row for row in above[last + 1 :] if filled(row)]
    if last < 0 or not titles or statistic_named(first_text(rows[at])):
        return False
    # P7 with no values, below P6, is a case.
    labels = {shape_of(first_text(row)) for row in (above[last], rows[at])}
    is_title = columns_with(titles[0], Sort.WORD) and shape_of(first_text(titles[0])) not in labels
    values = set(columns_with(rows[at], Sort.VALUE))
    return bool(is_title and values.intersection(columns_with(above[last], Sort.VALUE)))


def _titled(rows: Sequence[Row], at: int) -> bool:
    return any(filled(row) == 1 and not is_comment(row) for row in rows[max(at - 2, 0) : at])


def _heads(rows: Sequence[Row], at: int, after_gap: bool) -> bool:
    row, below = rows[at], rows[at + 1 : at + 1 + _ROWS_TO_DATA]
    if is_comment(row):
        return False
    if columns_with(row, Sort.VALUE):
        return (
            after_gap and sort_at(row, 0) is not Sort.VALUE and are_periods(row, [*below, *rows[at - 2 : at]])
        )
    words = columns_with(row, Sort.WORD)
    data = next((other for other in below if columns_with(other, Sort.VALUE)), ())
    values = columns_with(data, Sort.VALUE)
    named = [row[column] for column in set(words).intersection(values)]
    if any(row[column] == data[column] for column in words if column < len(data)):
        return False
    if 0 in words and "0" in (shape := shape_of(row[0])) and shape == shape_of(data[0] if data else ""):
        # P6 above P7 is a case, whatever stands in for its numbers.
        return False
    if after_gap:
        return len(set(named)) > (len(named) > 1)
    return len(set(named)) == len(values) > 1 and values == columns_with(rows[at - 1], Sort.VALUE)


@dataclass(frozen=True)
class TableLines:
    """The lines from the start of one table to the start of the next."""

    lines: range
    top: Grid

    @cached_property
    def _rows(self) -> list[Row]:
        return [
            row
            for row in self.top.rows
            if filled(row) > 1 and not is_comment(row) and not first_text(row).endswith((":", "="))
        ]

    @property
    def width(self) -> int:
        return sorted(map(span, self._rows))[len(self._rows) // 2] if len(self._rows) > 1 else 0

    @property
    def size(self) -> int:
        return (len(self._rows) + max(len(self.lines) - _TOP_ROWS, 0)) * self.width**2

    def rivals(self, main: "TableLines") -> bool:
        """Whether it could be the data, and is no mere block of titles, settings or notes."""
        data = self._rows[1:]
        if self.lines.start > main.lines.start and self._rows and columns_with(self._rows[0], Sort.VALUE):
            return True
        sorts = [[sort_at(row, column) for row in data] for column in range(self.width)]
        if not any(Sort.VALUE in each and each[1:].count(Sort.WORD) * 4 < len(each) for each in sorts):
            return len(data) > 2 and self.size >= main.size / 2
        if 5 * self.size >= main.size or self.width == main.width:
            return True
        return len(data) > 2 and (self.lines.start > main.lines.start or 4 * self.width > main.width)

    def __str__(self) -> str:
        last = self.lines[-1]
        if self.top.numbers[-1] == last:
            last = max(n for n, row in zip(self.top.numbers, self.top.rows, strict=True) if filled(row) > 1)
        return f"{self.top.noun}s {self.lines.start} to {last}, which begin {quoted(self._rows[0])}"


def chosen_lines(
    lines: range, starts: list[int], rows_from: Callable[[int], Grid], reading: FileReading
) -> range:
    """The lines of the table to read. `starts` are those on which further tables begin."""
    options, parts = reading.options, []
    for start, stop in zip([lines.start, *starts], [*starts, lines.stop], strict=True):
        top = rows_from(start)[:_TOP_ROWS]
        parts.append(TableLines(range(start, stop), top.before(stop)))
    largest = max(parts, key=lambda part: part.size)
    tables = [part for part in parts if part is largest or part.rivals(largest)]
    headed = [part for part in parts if (options.header or 0) in part.lines]
    if options.table is None and len(tables) > 1 and (not headed or headed[0] in tables):
        _ask_which(tables, (headed or [largest])[0], reading)
    number = reading.options.table
    if number and number > len(tables):
        raise WrongChoice(f"holds {counted(len(tables), 'table')}, so there is no table {number}.", "--table")
    if number == 0:
        return range((headed or tables)[0].lines.start, max(part.lines.stop for part in headed + tables))
    return (headed or [tables[(number or 1) - 1]])[0].lines


def _ask_which(tables: list[TableLines], likeliest: TableLines, reading: FileReading) -> None:
    answers = [
        Answer(f"Table {number}: {table}", {"table": number})
        for number, table in sorted(enumerate(tables, 1), key=lambda pair: pair[1] is not likeliest)
    ]
    if len({table.width for table in tables} - {0}) == 1:
        answers.append(Answer("All of it, as one table under the first names", {"table": 0}))
    reading.ask(f"There seem to be {len(tables)} tables here. Which do you want?", *answers)
