"""In the child: workbooks, through calamine."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice
from operator import countOf
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regdesk.data.isolated.frames import Frame
from regdesk.support.sharing import cached_property

_CELLS_A_FRAME = 50_000
_AS_THEY_ARE = {str, float, int, bool}
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}
"""By the year in which a workbook's calendar starts."""


class Source:
    progress = None

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._sheets: dict[str, CalamineSheet] = {}

    @cached_property
    def _book(self) -> CalamineWorkbook:
        """Given a path, calamine is quicker and sees a password, but goes by the ending, which may lie."""
        try:
            return CalamineWorkbook.from_path(self._path)
        except CalamineError:
            with suppress(CalamineError), self._path.open("rb") as file:
                return CalamineWorkbook.from_filelike(file)
            raise

    def sheets(self) -> Iterator[Frame]:
        """Whether each sheet of cells is visible, by its name."""
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        yield {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}, b""

    def load(self, name: str, with_merged: bool, stand_in: bytes = b"") -> Iterator[Frame]:
        """The sheet's first and last cell, and its merged cells. `stand_in` is a workbook to take it from."""
        book = CalamineWorkbook.from_filelike(io.BytesIO(stand_in)) if stand_in else self._book
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=with_merged)
            merged = sheet.merged_cell_ranges if with_merged else []
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        self._sheets[name] = sheet
        yield [sheet.start, sheet.end, merged], b""

    def cells(self, name: str, most_rows: int | None) -> Iterator[Frame]:
        """Runs of rows, column by column: the numbers as bytes, and the places and values of other cells.

        A column with no number in the run has no places, and no bytes.
        """
        sheet = self._sheets[name]
        rows = islice(sheet.iter_rows(preserve_errors=True), most_rows)
        timed: set[int] = set()
        while run := list(islice(rows, max(_CELLS_A_FRAME // sheet.width, 20))):
            columns: list[object] = []
            numbers = bytearray()
            packed = struct.Struct(f"{len(run)}d").pack
            for position, column in enumerate(zip(*run, strict=True)):
                if countOf(map(type, column), float) == len(run):
                    numbers += packed(*column)
                    columns.append(([], []))
                    continue
                cells, types, places = list(column), set(map(type, column)), None
                if time in types or timedelta in types:
                    timed.add(position)
                if float in types:
                    places = [at for at, cell in enumerate(cells) if type(cell) is not float]
                    others = [cells[at] for at in places]
                    for at in places:
                        cells[at] = 0
                    numbers += packed(*cells)
                    cells = others
                if types <= {str, float}:
                    columns.append((places, list(map(str.strip, cells))))
                else:
                    columns.append((places, [_for_json(cell, position in timed) for cell in cells]))
            yield [len(run), columns], bytes(numbers)


def _for_json(cell: Any, among_times: bool) -> object:
    """What JSON has no type for is a pair of a word and a value."""
    if type(cell) in _AS_THEY_ARE:
        return cell.strip() if type(cell) is str else cell
    if isinstance(cell, CellError):
        return "error", cell.value
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell) - datetime.min
    elif among_times and isinstance(cell, date) and cell.year in _DAY_ZERO:
        # In the format h:mm:ss, 25 hours is 1 o'clock on the calendar's first day.
        cell = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO[cell.year]
    if isinstance(cell, timedelta):
        return "duration", cell.total_seconds()
    return type(cell).__name__, cell.isoformat()
