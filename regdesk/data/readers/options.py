"""How a file is to be read: a plain record of JSON values, saved with the project."""

import re
from dataclasses import fields

from regdesk.data.column import Clock, Unit
from regdesk.data.convention import Convention
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

SPACES = " "
"""As a separator: any run of spaces and tabs."""
ONE_COLUMN = "\x1f"
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": SPACES, "none": ONE_COLUMN}


@dataclass(frozen=True)
class ImportOptions:
    """The user's import choices. The reader infers each that is None."""

    sheet: str | None = None
    """A sheet of a workbook, or a data frame of an RData file."""
    range: str | None = None
    """Such as A5:F44, 5:44 or B:F."""
    header: int | None = None
    """The row that holds the names, as the file numbers it; 0 where there is none."""
    header_rows: int | None = None
    """How many rows the header takes, units and question texts included."""
    table: int | None = None
    """Which of several tables, from 1; 0 reads them as one."""
    unnamed_column: str | None = None
    """“first” or “last”, where the header is one name short."""
    exclude_totals: str | None = None
    """Which rows that seem to sum up others are excluded: “all”, “sure” or “none”."""
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    types: tuple[tuple[str, str], ...] = ()
    """Pairs of a column's name and its Kind."""
    clock: Clock | None = None
    duration_unit: Unit | None = None
    midnight: str | None = None

    def __post_init__(self) -> None:
        # JSON gives lists back.
        object.__setattr__(self, "missing", tuple(self.missing))
        object.__setattr__(self, "not_missing", tuple(self.not_missing))
        object.__setattr__(self, "types", tuple((name, kind) for name, kind in self.types))

    @property
    def convention(self) -> Convention:
        return Convention(**{field.name: getattr(self, field.name) for field in fields(Convention)})


@dataclass(frozen=True)
class Area:
    """Positions from 0; a stop of None is the end."""

    rows: slice
    columns: slice


def area_of(text: str | None) -> Area:
    found = re.fullmatch(
        r"([A-Z]{0,4})([1-9]\d{0,8})?:([A-Z]{0,4})([1-9]\d{0,8})?", re.sub(r"[\s$]", "", text or ":").upper()
    )
    if found:
        left, top, right, bottom = found.groups()
        rows = slice(int(top or 1) - 1, int(bottom) if bottom else None)
        columns = slice(column_number(left or "A") - 1, column_number(right) or None)
        if all(part.stop is None or part.start < part.stop for part in (rows, columns)):
            return Area(rows, columns)
    raise UserError(
        f"“{text}” is not a range. Write its first and last cell, such as A5:F44, or rows, such as 5:44."
    )


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def column_letters(position: int) -> str:
    """A for 0, and AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)
