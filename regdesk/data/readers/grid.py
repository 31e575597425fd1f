"""Rows of cells with their numbers, from a sheet, pasted cells or a text file."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from regdesk.data.readers.options import Area
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.rows import Row, filled, first_text, text_of
from regdesk.support.records import dataclass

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
        stop = None if area.rows.stop is None else self.position(area.rows.stop + 1)
        part = self[self.position(area.rows.start + 1) : stop]
        if area.columns == slice(0, None):
            return part
        return replace(part, rows=[row[area.columns] for row in part.rows])

    def before(self, number: int) -> "Grid":
        return self[: self.position(number)]

    def position(self, number: int) -> int:
        return bisect_left(self.numbers, number)

    def note_left_out(self, where: str, notices: list[str]) -> None:
        kept = [at for at, row in enumerate(self.rows) if filled(row)]
        if kept:
            first, last, text = self.numbers[kept[0]], self.numbers[kept[-1]], first_text(self.rows[kept[0]])
            lines = f"{self.noun} {first}" if first == last else f"{self.noun}s {first} to {last}"
            more = "…" * (len(text) > 50 or first < last)
            notices.append(f"Left out {lines}, {where}: “{text[:50]}{more}”.")


def show_top(grid: Grid, reading: FileReading) -> None:
    top = grid.before(TOP_ROWS + 1)
    reading.top = [[] for _ in range(top.numbers[-1] if top.rows else 0)]
    for number, row in zip(top.numbers, top.rows, strict=True):
        reading.top[number - 1] = [text_of(cell) for cell in row[:TOP_COLUMNS]]
