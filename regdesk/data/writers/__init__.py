"""A Table out, as a file for other programs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.support.atomic import writing
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

FORMATS = {"csv": "Comma-separated text", "xlsx": "Excel workbook", "sav": "SPSS data", "dta": "Stata data"}


def write_table(table: Table, path: Path) -> list[str]:
    """Every row, in the format of the path's suffix. Returns notices of what the format could not hold.

    A file already there is replaced only once the new one is whole.
    """
    from regdesk.data.writers import excel, labelled, sheets

    writers: dict[str, Callable[[Sequence[Column], BinaryIO], list[str]]] = {
        "csv": sheets.write_csv,
        "xlsx": excel.write_xlsx,
        "sav": labelled.write_sav,
        "dta": labelled.write_dta,
    }
    suffix = path.suffix[1:].lower()
    if suffix not in writers:
        raise UserError(f"“{path.name}” must end in one of {listed([f'.{kind}' for kind in FORMATS])}.")
    if not table.columns:
        raise UserError("There is no data to export yet.")
    with writing(path) as file:
        return writers[suffix](table.columns, file)
