"""The data file and its import options, for every command that reads one."""

import argparse
from dataclasses import fields
from pathlib import Path

from regdesk.data.column import SECONDS_IN, Kind
from regdesk.data.readers.options import SEPARATORS, ImportOptions


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a data file or project")
    add = parser.add_argument_group(
        "reading the file (each is worked out from the file unless given)"
    ).add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet or an RData file's data frame, by name or number")
    add("--range", metavar="A5:F44", help="the cells to read; 5:44 is rows only, and B:F columns only")
    add("--header", type=_header, metavar="ROW", help="the number of the row of names, or none")
    add(
        "--header-rows",
        type=_count,
        metavar="N",
        help="how many rows the header takes, with units or questions",
    )
    add("--table", type=_table, metavar="N", help="which of several tables in a file or sheet, or all as one")
    add("--unnamed-column", choices=["first", "last"], help="where the header is one name short")
    add(
        "--exclude-totals",
        choices=["all", "sure", "none"],
        help="which rows that seem to be totals or means are excluded",
    )
    add("--separator", type=_separator, metavar="CHAR", help=f"a character, or {', '.join(SEPARATORS)}")
    add("--decimal", type=_decimal, metavar="MARK", help="the decimal mark: point (.) or comma (,)")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/2024")
    add("--clock", choices=["h:mm", "mm:ss"], help="for durations such as 12:30")
    add("--midnight", choices=["next-day", "same-day"], help="for 00:30 after 23:30")
    add("--duration-unit", choices=list(SECONDS_IN), help="what durations count in models and plots")
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16-le, windows-1250 or shift-jis")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="MARK",
        help="one more mark for a missing value, such as -99",
    )
    add(
        "--not-missing",
        action="append",
        default=[],
        metavar="MARK",
        help="a usual mark, such as NA, that is a label",
    )
    add(
        "--column-type",
        dest="types",
        type=_column_type,
        action="append",
        default=[],
        metavar="COL=TYPE",
        help=", ".join(Kind),
    )
    add("--letter-case", choices=["merge", "keep"], help="for labels that differ only in letter case")
    add("--frequencies", metavar="COL", help="each row stands for this many cases; none ignores a file's own")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number from 1 up")
    return int(text)


def _header(text: str) -> int:
    return 0 if text in ("none", "0") else _count(text)


def _table(text: str) -> int:
    return 0 if text == "all" else _count(text)


def _separator(text: str) -> str:
    return SEPARATORS.get(text, text.replace("\\t", "\t"))


def _decimal(text: str) -> str:
    mark = {"point": ".", "dot": ".", "comma": ","}.get(text, text)
    if mark not in (".", ","):
        raise argparse.ArgumentTypeError("give point or comma")
    return mark


def _column_type(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in list(Kind):
        raise argparse.ArgumentTypeError(f"give a column, = and one of {', '.join(Kind)}")
    return name, kind


def import_options(arguments: argparse.Namespace) -> ImportOptions:
    return ImportOptions(**{field.name: getattr(arguments, field.name) for field in fields(ImportOptions)})
