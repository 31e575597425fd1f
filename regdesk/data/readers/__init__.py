"""Files in, a Table out. Nothing heavy is imported until a file is read."""

import importlib
import io
import zlib
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path

from regdesk.data.column import Column, with_gaps
from regdesk.data.convention import Ambiguity
from regdesk.data.readers.formats import (
    EXCEL,
    ODS,
    TEXT,
    Format,
    damaged,
    format_of,
    is_sign_of_damage,
    named_format,
)
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.packed import unpacked
from regdesk.data.readers.reading import FileReading, UnreadableData
from regdesk.data.table import Table
from regdesk.support.errors import UserError, with_flags
from regdesk.support.phrases import listed
from regdesk.support.progress import Cancelled, checkpoint
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Imported:
    table: Table
    options: ImportOptions
    """What to read the file with again: the user's choices, the answers taken, and the sheet."""
    notices: tuple[str, ...] = ()
    """What was skipped or converted."""
    several_tables: bool = False
    """The file holds other tables worth choosing, and the options did not say which is wanted."""
    na_among_labels: bool = False
    """NA was read as missing where it could be a label."""
    stamp: str = ""
    """The file's `stamp_of`, where the caller has taken it."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """As in `FileReading`."""

    def for_console(self) -> list[str]:
        return [with_flags(each, self.flags.get(each, "")) for each in self.notices]


def stamp_of(path: Path) -> str:
    """Of the content, since copying and syncing change a file's times. Empty where it cannot be read."""
    size = checksum = 0
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            while piece := file.read(1 << 20):
                checkpoint()
                size, checksum = size + len(piece), zlib.crc32(piece, checksum)
    except OSError:
        return ""
    return f"{size}:{checksum:08x}"


def read_table(path: Path, options: ImportOptions | None = None) -> Imported:
    """Raises UserError, which is an `Ambiguity` or a `Question` where an answer would settle it."""
    return _unaided(path, options)


def read_text(text: str, options: ImportOptions | None = None) -> Imported:
    """A table from the clipboard: cells from a spreadsheet, or the lines of a text file."""
    return _unaided(text, options)


def _unaided(source: Path | str, options: ImportOptions | None) -> Imported:
    """Reads with no preview, so the first question is raised and not answered."""
    reading = FileReading(options or ImportOptions())
    try:
        imported = read_source(source, reading)
    except UserError:
        # An error may only follow from the likelier answer.
        if not reading.questions:
            raise
    if reading.questions:
        raise reading.questions[0]
    return imported


def read_source(source: Path | str, reading: FileReading) -> Imported:
    """A file or pasted text. `reading` is left holding what was found, also after an error."""
    from regdesk.data.readers.finishing import finished

    chosen = reading.options
    subject = f"“{source.name}”" if isinstance(source, Path) else "The pasted text"
    try:
        if isinstance(source, Path):
            name, columns = Path(source.name.removesuffix(".gz")).stem, _read_file(source, reading)
        else:
            name, columns = "pasted", _read_pasted(source, reading)
        table = Table.of(finished(columns, reading), name).with_rows_set_aside(reading.set_aside)
    except UnreadableData as error:
        error.args = (f"{subject} {error}",)
        raise
    except Ambiguity as doubt:
        # The countries that write decimal commas, and so semicolons, put the day before the month.
        if "dmy" in doubt.answers and (reading.options.separator == ";" or reading.options.decimal == ","):
            doubt.answers = {"dmy": doubt.answers["dmy"], **doubt.answers}
        raise
    except MemoryError as error:
        raise UserError(
            f"{subject} does not fit in free memory. Close other programs and try again."
        ) from error
    _note_sparse_columns(table, reading)
    kept = replace(chosen, sheet=reading.options.sheet)
    for question in reading.questions:
        kept = question.answers[0].given(kept)
    return Imported(
        table,
        kept,
        tuple(reading.notices),
        reading.several_tables,
        bool(reading.na_counts),
        flags=reading.flags,
    )


def _note_sparse_columns(table: Table, reading: FileReading) -> None:
    sparse = [column for column in with_gaps(table.columns) if 2 * column.missing_count > table.row_count]
    if empty := [column.name for column in sparse if column.missing_count == table.row_count]:
        reading.notices.append(f"Every value is missing in {listed(empty, 30)}.")
    counts = [f"{c.name} ({c.missing_count:,})" for c in sparse if c.missing_count < table.row_count]
    if counts:
        reading.notices.append(f"Most of the {table.row_count:,} values are missing in {listed(counts, 30)}.")


def _read_pasted(text: str, reading: FileReading) -> list[Column]:
    from regdesk.data.cells import split_range
    from regdesk.data.readers.delimited import SHORT_BYTES, read_delimited
    from regdesk.data.readers.grid import Grid
    from regdesk.data.readers.short_table import read_grid

    reading.choices = tuple(choice for choice in TEXT.choices if choice != "encoding")
    if reading.options.separator is None and "\t" in text and len(text) < SHORT_BYTES:
        rows = [[cell.strip() for cell in row] for row in split_range(text)]
        if '"' not in (first := text.partition("\n")[0]):
            # Padded to the width of the others, a header that is one name short would not show.
            del rows[0][first.count("\t") + 1 :]
        reading.found(separator="\t")
        return read_grid(Grid(rows, range(1, len(rows) + 1)), reading)
    data = text.encode(errors="replace")
    reading.found(encoding=None)
    return read_delimited(lambda: io.BytesIO(data), reading)


def _read_file(path: Path, reading: FileReading) -> list[Column]:
    format_ = named = named_format(path)
    try:
        if path.is_dir():
            raise UnreadableData("is a folder. Choose a data file inside it.")
        if path.exists() and not path.is_file():
            raise UnreadableData("is not an ordinary file. Save the data to a file, and open that.")
        format_ = format_of(path, unpacked(path, 1024))
        reading.choices = format_.choices
        module, function = format_.reader.split(".")
        columns: list[Column] = getattr(importlib.import_module(f"{__name__}.{module}"), function)(
            path, reading
        )
        if named and named is not format_:
            if format_ is TEXT and len(columns) < 2:
                raise _mislabelled(named)
            reading.notices.insert(
                0, f"“{path.name}” is not what its name says: it was read as {format_.name} data."
            )
        return columns
    except FileNotFoundError as error:
        raise UnreadableData(
            f"was not found in {path.absolute().parent}. It may have been moved or renamed."
        ) from error
    except PermissionError as error:
        raise UnreadableData(
            "is locked by another program, or you do not have permission to read it. Close it there, or "
            "open a copy."
        ) from error
    except UnreadableData as error:
        if named and named is not TEXT and format_ is TEXT:
            raise _mislabelled(named) from error
        raise
    except (UserError, Cancelled, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadableData(
                f"could not be read: {error.strerror}. Copy it to this computer and try again."
            ) from error
        if format_ in (TEXT, EXCEL, ODS) and not is_sign_of_damage(error):
            raise  # In laying out the cells, which is a fault of ours.
        # Each library has its own errors for a damaged file, and some have only Python's general ones.
        raise damaged(format_) from error


def _mislabelled(named: Format) -> UnreadableData:
    return UnreadableData(
        f"is not the {named.name} file that its name says, or is damaged. Save or download it again."
    )
