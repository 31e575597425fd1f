"""A Table out, as a file for other programs."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.errors import UserError
from regdesk.phrases import listed

FORMATS = {"csv": "Comma-separated text", "xlsx": "Excel workbook", "sav": "SPSS data", "dta": "Stata data"}


def write_table(table: Table, path: Path) -> list[str]:
    """Every row, in the format of the path's suffix. Returns notices of what the format could not hold.

    A file already there is replaced only once the new one is whole.
    """
    from regdesk.data.writers import labelled, sheets

    writers: dict[str, Callable[[Sequence[Column], Path], list[str]]] = {
        "csv": sheets.write_csv,
        "xlsx": sheets.write_xlsx,
        "sav": labelled.write_sav,
        "dta": labelled.write_dta,
    }
    suffix = path.suffix[1:].lower()
    if suffix not in writers:
        raise UserError(f"“{path.name}” must end in one of {listed([f'.{kind}' for kind in FORMATS])}.")
    if not table.columns:
        raise UserError("There is no data to export yet.")
    draft = path.with_name(f".{secrets.token_hex(4)}.{suffix}")
    try:
        draft.touch()
        try:
            notices = writers[suffix](table.columns, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"“{path.name}” could not be written: {error.strerror or error}. "
            "Close it if another program has it open, or choose another folder."
        ) from error
    return notices
