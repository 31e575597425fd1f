"""Files in, a Table out."""

from dataclasses import dataclass
from pathlib import Path

from regdesk.data.readers.options import ImportOptions
from regdesk.data.table import Table


@dataclass(frozen=True)
class Imported:
    table: Table
    options: ImportOptions
    notices: tuple[str, ...] = ()
    """What was skipped or converted."""


def read_table(path: Path, options: ImportOptions | None = None) -> Imported:
    from regdesk.data.readers.delimited import read_delimited

    options = options or ImportOptions()
    return Imported(Table.of(read_delimited(path, options), path.stem), options)
