"""Saying how cells of text were converted, judged by the first rows."""

import re
from collections.abc import Sequence

from regdesk.data.cells.answers import off_the_scale
from regdesk.data.cells.labels import is_missing
from regdesk.data.cells.numbers import CURRENCY, PERCENT
from regdesk.data.column import Column, Kind
from regdesk.data.readers.reading import FileReading
from regdesk.support.phrases import counted, listed

_NUMBERS, _TEXT = (Kind.NUMERIC,), (Kind.CATEGORICAL, Kind.IDENTIFIER)
_CLOCK_TEXT = (
    "Kept {} as text, since a time such as 12:30 could be h:mm or mm:ss. To use it as a number, "
    "change its type to duration."
)


def note_conversions(
    columns: Sequence[Column], samples: Sequence[Sequence[str]], reading: FileReading
) -> None:
    """Adds a notice for each conversion seen in `samples`, some cells of each column."""
    other = "," if reading.options.decimal == "." else "."
    unread = [{"", *column.stray_text.values()} for column in columns]
    texts = [
        "\n".join(cell for cell in cells if cell not in strays)
        for cells, strays in zip(samples, unread, strict=True)
    ]
    for notice, kinds, pattern in (
        ("Read the comma as the decimal mark in {}.", _NUMBERS if other == "." else (), ","),
        (f"Read “{other}” as grouping thousands in {{}}.", _NUMBERS, rf"[{other}]\d\d\d"),
        ("Read percentages as a spreadsheet does in {}: 12% is 0.12.", _NUMBERS, PERCENT),
        ("Dropped the currency sign in {}.", _NUMBERS, CURRENCY),
        (
            "Read (5) or 5- as −5, as in accounts, in {}.",
            _NUMBERS,
            r"(?m)\([^a-z\n]*\d[^a-z\n]*\)|-(?<=\d-)$",
        ),
        ("Read a score such as 7 / 10 as 7 in {}.", _NUMBERS, " / "),
        ("Moved times that name their offset to UTC in {}.", (Kind.DATE,), r"(?m):\d\d[^-+\n]*[-+]0?[1-9]"),
        (
            _CLOCK_TEXT,
            _TEXT,
            r"\A(?=[^:]*:)(?:(?:\d+(?::[0-5]\d){1,2}|NA)(?:\n|\Z))+\Z",
        ),
        ("Kept codes such as 007 as text in {}.", _TEXT, r"(?m)^0\d+$"),
        (
            f"Kept {{}} as text, since “{other}” is not this file's decimal mark. For numbers, change the "
            "type.",
            _TEXT,
            rf"\A(?=[^{other}]*[{other}])(?:-?\d+(?:[{other}]\d+)?(?:\n|\Z))+\Z",
        ),
    ):
        search = re.compile(pattern).search
        pairs = zip(columns, texts, strict=True)
        if names := [column.name for column, text in pairs if column.kind in kinds and search(text)]:
            reading.note(notice.format(listed(names)), "--column-type" * (notice is _CLOCK_TEXT))
    _note_gaps(columns, samples, reading)
    for column in columns:
        if (
            column.kind is Kind.CATEGORICAL
            and not reading.kind_of(column.name)
            and (odd := off_the_scale(column))
        ):
            reading.notices.append(
                f"{column.name} looks like an answer scale but for {listed([f'“{text}”' for text in odd])}, "
                "so its levels are in alphabetical order, with no scores. To put them in theirs and count "
                "that as missing, change its type to ordinal."
            )


def _note_gaps(columns: Sequence[Column], samples: Sequence[Sequence[str]], reading: FileReading) -> None:
    words = {cell for cells in samples for cell in cells if not cell[-2:].isdigit()}
    categories = [column for column in columns if column.used_as is Kind.CATEGORICAL]
    words = words.difference(["", "NA"], *(column.levels for column in categories))
    if marks := sorted(f"“{word}”" for word in words if is_missing(word)):
        reading.notices.append(f"Read {listed(marks)} as missing.")
    if counts := [f"{counted(count, 'cell')} of {name}" for name, count in reading.na_counts.items()]:
        reading.note(
            f"Read NA as missing in {listed(counts)}. If it is a label, such as North America, make it "
            "a level.",
            "--not-missing NA",
        )
    coded = [column.name for column in categories if "NA" in column.levels]
    if coded and "NA" not in reading.options.not_missing:
        reading.note(
            f"Kept NA as a label in {listed(coded)}, beside similar codes. "
            "If it means “missing”, add it under “Also missing”.",
            "--missing",
        )
