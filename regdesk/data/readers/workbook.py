"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.column import Column, duration_text
from regdesk.data.isolated.parent import Child, Failed, Overgrown, opened
from regdesk.data.readers.formats import PROTECTED
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.limits import check_size, unpacked_size
from regdesk.data.readers.options import Area, area_of
from regdesk.data.readers.reading import FileReading, UnreadableData, WrongChoice
from regdesk.data.readers.rows import Profile, filled, is_empty
from regdesk.data.readers.sheet_parts import (
    LONGEST_GAP,
    closed_up,
    hidden_and_merged,
    hidden_rows,
    xlsx_member,
)
from regdesk.data.readers.short_table import read_grid
from regdesk.engine.arrays import Floats
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint

_BYTES_A_CELL = 80
_Rows = list[list[object]]


def read_workbook(path: Path, reading: FileReading) -> list[Column]:
    try:
        with opened("calamine", path, unpacked_size(path)) as child:
            sheet = _chosen_sheet(child, path, reading)
            grid = sheet.grid()
    except Failed as error:
        if error.kind == "PasswordError":
            raise UnreadableData(PROTECTED) from error
        if not isinstance(error, Overgrown) and "Cell limit exceeded" not in str(error):
            raise
        # A zip has checksums, so damage to one shows as such.
        doubt = "" if zipfile.is_zipfile(path) else "is damaged, or "
        message = (
            f"{doubt}has a sheet that stretches over millions of empty cells. Delete stray cells far from "
            "the table, or save it as CSV."
        )
        raise (
            WrongChoice(message, "--sheet") if len(reading.sheets) > 1 else UnreadableData(message)
        ) from error
    reading.found(sheet=sheet.name)
    _note_hidden(sheet.hidden, grid, reading)
    return read_grid(grid, reading, plain=sheet.plain_numbers)


class _Sheet:
    """One that the child process has loaded."""

    def __init__(self, child: Child, path: Path, name: str, wanted: Area) -> None:
        self._child, self.name = child, name
        member = xlsx_member(path, name)
        stand_in, numbers = (member and closed_up(path, member, wanted.columns)) or (b"", None)
        with_merged = bool(stand_in) or not member
        loading = child.ask("load", name, with_merged, content=stand_in)
        # While the child is at work.
        self.hidden, merged = hidden_and_merged(path, member) if member else (hidden_rows(path, name), [])
        (((start, end, loaded_merged), _),) = loading
        self._merged = loaded_merged if with_merged else merged
        top, left, bottom, right = map(int, (*start, *end) if end else (0, 0, -1, -1))
        self._bottom, self._right = bottom + 1, right + 1
        self.height, self.width = self._bottom - top, self._right - left
        self._numbers: Sequence[int] = numbers or range(1, self._bottom + 1)
        self._values, self._is_text = np.empty((0, 0)), np.empty((0, 0), bool)
        """A line for each column: its numbers, and where it has anything but a number or an empty cell."""

    def rows(self, most: int | None = None) -> _Rows:
        """From cell A1 on."""
        check_size(self._bottom, self._right, _BYTES_A_CELL)
        rows: _Rows = []
        shape = self._right, min(self._bottom, most or self._bottom)
        self._values, self._is_text = np.empty(shape), np.ones(shape, bool)
        for (height, columns), content in self._child.ask("cells", self.name, most) if self.height else ():
            checkpoint(len(rows) / self._bottom)
            numbers = iter(np.frombuffer(content).reshape(-1, height))
            run, others = slice(len(rows), len(rows) + height), []
            for at, (places, cells) in enumerate(
                [(None, [""] * height)] * (self._right - len(columns)) + columns
            ):
                values, is_text = self._values[at, run], self._is_text[at, run]
                others.append((range(height) if places is None else places, _plain(cells)))
                if places is not None:
                    values[:], is_text[:] = next(numbers), False
                if places:
                    values[places], is_text[places] = np.nan, [cell != "" for cell in cells]
            block: _Rows = self._values[:, run].T.tolist()
            for at, (places, cells) in enumerate(others):
                for place, cell in zip(places, cells, strict=True):
                    block[place][at] = cell
            rows += block
        return rows

    def plain_numbers(self, row_numbers: Sequence[int]) -> dict[int, Floats]:
        """By their places, columns that have only numbers and empty cells in these rows of the grid."""
        places = np.searchsorted(np.asarray(self._numbers), row_numbers)
        return {
            at: self._values[at].take(places)
            for at, line in enumerate(self._is_text)
            if not line[places].any()
        }

    def grid(self) -> Grid:
        rows = self.rows()
        self._fill_merged_labels(rows)
        empty = [at for at, row in enumerate(rows) if not (row and row[-1]) and is_empty(row)]
        surplus = {
            at for first, at in zip(empty, empty[LONGEST_GAP:], strict=False) if at - first == LONGEST_GAP
        }
        if not surplus:
            return Grid(rows, self._numbers[: len(rows)])
        kept = [at for at in range(len(rows)) if at not in surplus]
        return Grid([rows[at] for at in kept], [self._numbers[at] for at in kept])

    def _fill_merged_labels(self, rows: _Rows) -> None:
        """A group's name merged down its rows belongs to each. A merged number was measured once."""
        for (top, left), (bottom, right) in self._merged:
            if left == right and top < len(rows) and left < self._right and isinstance(rows[top][left], str):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
                self._is_text[left, top : bottom + 1] = True


def _plain(cells: list[Any]) -> list[object]:
    if list not in set(map(type, cells)):
        return cells
    return [_tagged(*cell) if type(cell) is list else cell for cell in cells]


def _tagged(tag: str, value: Any) -> object:
    if tag == "error":
        return value if sort_of(value) is Sort.GAP else "#N/A"
    if tag == "duration":
        return duration_text(value)
    return (date if tag == "date" else datetime).fromisoformat(value)


def _chosen_sheet(child: Child, path: Path, reading: FileReading) -> _Sheet:
    """The user's, or the first with numbers in rows, passing over covers and notes, or the largest."""
    visible: dict[str, bool] = child.answer("sheets")
    reading.sheets, wanted = tuple(visible), area_of(reading.options.range)
    if (name := reading.chosen_sheet()) is not None:
        return _Sheet(child, path, name, wanted)
    sheets, tables = [], []
    for name in [name for name in visible if visible[name]] or visible:
        sheets.append(sheet := _Sheet(child, path, name, wanted))
        profile = Profile.of(sheet.rows(300))
        if profile.value_columns and len(profile.sample) > 2:
            tables.append(sheet)
        if len(tables) > 1:
            break
    if not sheets:
        raise UnreadableData("has no sheet of cells.")
    chosen = tables[0] if tables else max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(tables) > 1 or (not tables and sum(sheet.height > 2 for sheet in sheets) > 1):
        reading.note_other_tables(chosen.name)
    elif sum(sheet.height > 0 for sheet in sheets) > 1:
        reading.notices.append(f"Read the sheet “{chosen.name}”. The others hold no table of numbers.")
    return chosen


def _note_hidden(numbers: list[int], grid: Grid, reading: FileReading) -> None:
    if not (hidden := set(numbers)):
        return
    grid = grid.within(area_of(reading.options.range))
    rows = zip(grid.numbers, grid.rows, strict=True)
    if read := [number for number, row in rows if number in hidden and filled(row)]:
        reading.notices.append(
            f"The sheet hides {counted(len(read), 'row')}, by a filter or by hand: {listed(read)}. Hidden "
            "rows are read like the others."
        )
