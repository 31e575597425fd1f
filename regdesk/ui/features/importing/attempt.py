"""One try at reading, whatever came of it."""

from dataclasses import dataclass
from pathlib import Path

from regdesk.data.readers import Imported, read_source
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.reading import Reading
from regdesk.support.errors import UserError


@dataclass(frozen=True)
class Attempt:
    source: Path | str
    """A file, or pasted text."""
    options: ImportOptions
    reading: Reading
    result: Imported | UserError


def attempt(source: Path | str, options: ImportOptions) -> Attempt:
    reading = Reading(options)
    try:
        return Attempt(source, options, reading, read_source(source, reading))
    except UserError as error:
        # The traceback would keep all that had been read in memory.
        return Attempt(source, options, reading, error.with_traceback(None))


def source_name(source: Path | str) -> str:
    return source.name if isinstance(source, Path) else "Pasted cells"
