"""Files in, a Table out. Nothing heavy is imported until a file is read."""

import importlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from regdesk.data.column import Column
from regdesk.data.readers.formats import TEXT, Format, damaged, format_of, named_format
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.packed import unpacked
from regdesk.data.readers.reading import Reading, Unreadable
from regdesk.data.table import Table
from regdesk.errors import UserError
from regdesk.progress import Cancelled


@dataclass(frozen=True)
class Imported:
    table: Table
    options: ImportOptions
    """What to read the file with again: the user's choices, and the sheet."""
    notices: tuple[str, ...] = ()
    """What was skipped or converted."""
    found: ImportOptions = field(default_factory=ImportOptions)
    """The choices in force, the reader's own included."""
    format: Format = TEXT
    sheets: tuple[str, ...] = ()
    several_tables: bool = False
    """The file holds other tables worth choosing, and the options did not say which is wanted."""
    top: list[list[str]] = field(default_factory=list)
    """The first rows of a text file or sheet, as they stand."""


def read_table(path: Path, options: ImportOptions | None = None) -> Imported:
    """Raises UserError, which is an `Ambiguity` where an answer to its question would settle it."""
    reading = Reading(options or ImportOptions())
    name = Path(path.name.removesuffix(".gz")).stem
    return _imported(f"“{path.name}”", name, reading, lambda: _read_file(path, reading))


def read_text(text: str, options: ImportOptions | None = None, name: str = "pasted") -> Imported:
    """A table from the clipboard: cells from a spreadsheet, or the lines of a text file."""
    reading = Reading(options or ImportOptions())
    return _imported("The pasted text", name, reading, lambda: (_read_pasted(text, reading), TEXT))


def _read_pasted(text: str, reading: Reading) -> list[Column]:
    from regdesk.data.cells import split_range
    from regdesk.data.readers.delimited import SHORT_BYTES, read_delimited
    from regdesk.data.readers.grid import Grid, read_grid

    if reading.options.separator is None and "\t" in text and len(text) < SHORT_BYTES:
        rows = [[cell.strip() for cell in row] for row in split_range(text)]
        reading.found(separator="\t")
        return read_grid(Grid(rows, range(1, len(rows) + 1)), reading)
    data = text.encode(errors="replace")
    reading.found(encoding=None)
    return read_delimited(lambda: io.BytesIO(data), reading)


def _imported(
    subject: str, name: str, reading: Reading, read: Callable[[], tuple[list[Column], Format]]
) -> Imported:
    from regdesk.data.readers.finishing import finished

    chosen = reading.options
    try:
        columns, format_ = read()
        table = Table.of(finished(columns, reading), name)
    except Unreadable as error:
        error.args = (f"{subject} {error}",)
        raise
    except MemoryError as error:
        raise UserError(
            f"{subject} does not fit in the free memory. Close other programs and try again."
        ) from error
    kept = replace(chosen, sheet=reading.options.sheet)
    notices = tuple(reading.notices)
    return Imported(
        table, kept, notices, reading.options, format_, reading.sheets, reading.several_tables, reading.top
    )


def _read_file(path: Path, reading: Reading) -> tuple[list[Column], Format]:
    format_ = named = named_format(path)
    try:
        if path.is_dir():
            raise Unreadable("is a folder. Choose a data file inside it.")
        if path.exists() and not path.is_file():
            raise Unreadable("is not an ordinary file. Save the data to a file, and open that.")
        format_ = format_of(path, unpacked(path, 1024))
        module, function = format_.reader.split(".")
        columns = getattr(importlib.import_module(f"{__name__}.{module}"), function)(path, reading)
        if named and named is not format_:
            if format_ is TEXT and len(columns) < 2:
                raise _mislabelled(named)
            reading.notices.insert(
                0, f"“{path.name}” is not what its name says: it was read as {format_.name} data."
            )
        return columns, format_
    except FileNotFoundError as error:
        raise Unreadable(
            f"was not found in {path.absolute().parent}. It may have been moved or renamed."
        ) from error
    except PermissionError as error:
        raise Unreadable(
            "is locked by another program, or you do not have permission to read it. Close it there, or "
            "open a copy."
        ) from error
    except Unreadable as error:
        if named and named is not TEXT and format_ is TEXT:
            raise _mislabelled(named) from error
        raise
    except (UserError, Cancelled, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise Unreadable(
                f"could not be read: {error.strerror}. Copy it to this computer and try again."
            ) from error
        # Each library has its own errors for a damaged file, and some have only Python's general ones.
        raise damaged(format_) from error


def _mislabelled(named: Format) -> Unreadable:
    return Unreadable(
        f"is not the {named.name} file that its name says, or is damaged. Save or download it again."
    )
