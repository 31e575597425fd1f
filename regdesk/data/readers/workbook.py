"""Excel and OpenDocument workbooks."""

from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.column import Column
from regdesk.data.readers.formats import PROTECTED
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import Reading, Unreadable
from regdesk.data.readers.rows import Profile
from regdesk.data.readers.short_table import read_grid
from regdesk.progress import checkpoint

_BYTES_A_CELL = 80


def read_workbook(path: Path, reading: Reading) -> list[Column]:
    try:
        rows = _chosen_rows(path, reading)
    except PasswordError as error:
        raise Unreadable(PROTECTED) from error
    except CalamineError as error:
        if "Cell limit exceeded" not in str(error):
            raise
        raise Unreadable(
            "has a sheet that stretches over more than 100,000,000 cells, the most that regdesk opens. "
            "Delete stray cells far from the table, or save it as CSV."
        ) from error
    return read_grid(Grid(rows, range(1, len(rows) + 1)), reading)


def _chosen_rows(path: Path, reading: Reading) -> list[list[object]]:
    with _workbook(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        reading.sheets = tuple(sheet.name for sheet in sheets)
        if (name := reading.chosen_sheet()) is not None:
            rows = _rows(_load(book, name))
        else:
            shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            name, rows = _first_table(book, shown or list(reading.sheets), reading)
    reading.found(sheet=name)
    return rows


def _workbook(path: Path) -> CalamineWorkbook:
    """Given a path, calamine goes by its ending, which may lie. But only then does it notice a password."""
    try:
        with path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        return CalamineWorkbook.from_path(path)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    checkpoint()
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(
    book: CalamineWorkbook, names: list[str], reading: Reading
) -> tuple[str, list[list[object]]]:
    """The first sheet with numbers in rows, passing over covers and notes; failing that, the largest."""
    sheets: dict[str, CalamineSheet] = {}
    tables = []
    for name in names:
        sheets[name] = sheet = _load(book, name)
        profile = Profile.of(_rows(sheet, 300))
        if profile.value_columns and len(profile.sample) > 2:
            tables.append(name)
        if len(tables) > 1:
            break
    if not sheets:
        raise Unreadable("has no sheet of cells.")
    name = tables[0] if tables else max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if len(tables) > 1 or (not tables and sum(sheet.height > 2 for sheet in sheets.values()) > 1):
        reading.note_other_tables(name)
    elif sum(sheet.height > 0 for sheet in sheets.values()) > 1:
        reading.notices.append(f"Read the sheet “{name}”. The others hold no table of numbers.")
    return name, _rows(sheets[name])


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[object]]:
    """From cell A1 on."""
    if sheet.start is None or sheet.end is None:
        return []
    width = sheet.end[1] + 1
    check_size(sheet.end[0] + 1, width, _BYTES_A_CELL)
    rows: list[list[object]] = []
    for cells in sheet.iter_rows(preserve_errors=True):
        if len(rows) % 1024 == 0:
            checkpoint(len(rows) / (sheet.end[0] + 1))
        row = [cell if type(cell) is float else _plain(cell) for cell in cells]
        rows.append([""] * (width - len(row)) + row)
        if len(rows) == most:
            return rows
    _fill_merged_labels(sheet, rows)
    return rows


def _plain(cell: object) -> object:
    if isinstance(cell, CellError):
        return cell.value if sort_of(cell.value) is Sort.GAP else "#N/A"
    return cell.strip() if isinstance(cell, str) else cell


def _fill_merged_labels(sheet: CalamineSheet, rows: list[list[object]]) -> None:
    """A group's name merged down its rows belongs to each. A merged number was measured once."""
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
