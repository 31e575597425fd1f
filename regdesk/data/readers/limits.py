"""The largest data that regdesk opens."""

import zipfile
from pathlib import Path

from regdesk.data.readers.reading import UnreadableData

MOST_ROWS = 50_000_000
MOST_COLUMNS = 50_000
MOST_UNPACKED = 4_000_000_000
_ALWAYS_FITS = 250_000_000
_SMALLER = "Save the part that you need as a smaller file."


def check_size(rows: int, columns: int, bytes_a_cell: int = 9) -> None:
    for count, most, noun in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise UnreadableData(f"has {count:,} {noun}, and regdesk opens at most {most:,}. {_SMALLER}")
    check_memory(rows * columns * bytes_a_cell)


def check_memory(needed: int) -> None:
    if needed > _ALWAYS_FITS:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise UnreadableData(
                f"needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
                "Close other programs, or save the part that you need as a smaller file."
            )


def check_unpacked(size: int) -> None:
    if size > MOST_UNPACKED:
        raise UnreadableData(
            f"unpacks to more than {MOST_UNPACKED / 1e9:.0f} GB, the most that regdesk opens. {_SMALLER}"
        )
    check_memory(size)


def unpacked_size(path: Path) -> int:
    """The size of a zip archive's contents, or of any other file itself."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
