"""The kinds of file that regdesk opens. What a file holds decides, whatever it is called."""

import lzma
import zipfile
import zlib
from pathlib import Path

from regdesk.data.readers.limits import check_unpacked, unpacked_size
from regdesk.data.readers.reading import UnreadableData
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...]
    reader: str
    """The module and function, imported only when needed."""
    choices: tuple[str, ...] = ()
    """The import options that apply, beside missing marks and types."""


_LAYOUT = ("range", "header", "header_rows", "decimal", "date_order", "not_missing")
TEXT = Format(
    "text",
    (".csv", ".tsv", ".txt", ".tab", ".dat", ".prn"),
    "delimited.read_file",
    (*_LAYOUT, "separator", "encoding"),
)
EXCEL = Format("Excel", (".xlsx", ".xlsm", ".xlsb", ".xls"), "workbook.read_workbook", (*_LAYOUT, "sheet"))
ODS = Format("OpenDocument", (".ods",), "workbook.read_workbook", EXCEL.choices)
SPSS = Format("SPSS", (".sav", ".zsav"), "statistical.read_sav", ("encoding",))
PORTABLE = Format("SPSS portable", (".por",), "statistical.read_por")
STATA = Format("Stata", (".dta",), "statistical.read_dta", ("encoding",))
SAS = Format("SAS", (".sas7bdat",), "statistical.read_sas", ("encoding",))
TRANSPORT = Format("SAS transport", (".xpt",), "statistical.read_xpt", ("encoding",))
R = Format("R", (".rds", ".rdata", ".rda"), "r_data.read_r", ("sheet",))
PARQUET = Format("Parquet", (".parquet",), "parquet.read_parquet")
JAMOVI = Format("jamovi", (".omv",), "jamovi.read_jamovi")
JASP = Format("JASP", (".jasp",), "jasp.read_jasp", ("sheet",))
FORMATS = (TEXT, EXCEL, ODS, SPSS, PORTABLE, STATA, SAS, TRANSPORT, R, PARQUET, JAMOVI, JASP)

PROTECTED = "is protected by a password. Open it in the program that made it, and save a copy without one."
_R_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0\0", b"A\n2\n1", b"A\n3\n2")
_STARTS = {
    b"\xd0\xcf\x11\xe0": EXCEL,
    b"$FL2": SPSS,
    b"$FL3": SPSS,
    b"<stata_dta>": STATA,
    b"\0" * 12 + b"\xc2\xea\x81\x60": SAS,
    b"HEADER RECORD*******LIB": TRANSPORT,
    b"PAR1\x15": PARQUET,
    **dict.fromkeys(_R_STARTS[:5], R),
}
_MEMBERS = {
    "xl/workbook.xml": EXCEL,
    "xl/workbook.bin": EXCEL,
    "internal.sqlite": JASP,
    "analyses.json": JASP,
    "xdata.json": JAMOVI,
    "content.xml": ODS,
}
_NOT_DATA = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"{\\rtf": "a word-processor document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<?xml": "an XML document",
    b'{"': "a JSON document",
    b"[{": "a JSON document",
    b"SQLite format": "a database",
    b"version https://git-lfs": "a Git LFS pointer to a file that was not downloaded",
}


def named_format(path: Path) -> Format | None:
    return next((format_ for format_ in FORMATS if path.suffix.lower() in format_.endings), None)


def format_of(path: Path, head: bytes) -> Format:
    """`head` is the start of the file, unpacked if it is compressed."""
    if not head:
        raise UnreadableData("is empty. If it is still being copied or synced, wait and try again.")
    if path.name.startswith("~$"):
        raise UnreadableData(
            f"is the lock file that Excel keeps beside an open workbook. Open “{path.name[2:]}”."
        )
    if head[8:17] == b"ENCRYPTED" or head.startswith(b"PARE\x15"):
        raise UnreadableData(PROTECTED)
    if head.startswith(b"PK\x03\x04"):
        return _format_of_archive(path)
    for start, format_ in _STARTS.items():
        if head.startswith(start):
            return format_
    if b"SPSS PORT FILE" in head[:200] or b"SPSSPORT" in head.replace(b"\r\n", b""):
        return PORTABLE
    if 102 <= head[0] <= 115 and head[1:3] in (b"\1\1", b"\2\1"):
        return STATA
    if named_format(path) is R and head.startswith(_R_STARTS):
        return R
    for start, what in _NOT_DATA.items():
        if head.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(start.lower()):
            raise _not_data(what)
    return TEXT


def _format_of_archive(path: Path) -> Format:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise damaged(named_format(path)) from error
    with archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise UnreadableData(PROTECTED)
        check_unpacked(unpacked_size(path))
        names = {name.lower().replace("\\", "/") for name in archive.namelist()}
    for member, format_ in _MEMBERS.items():
        if member in names:
            return format_
    if "word/document.xml" in names:
        raise _not_data("a Word document")
    raise UnreadableData(
        "is a zip archive with no workbook, jamovi or JASP data in it. Unpack it, and open the file inside."
    )


def _not_data(what: str) -> UnreadableData:
    return UnreadableData(
        f"is {what}, not a table of data. Save or export the table as CSV or xlsx, or copy its cells and "
        "paste them."
    )


def is_sign_of_damage(error: Exception) -> bool:
    """Whether it comes from unpacking, or from a library in the child process."""
    from regdesk.data.isolated.parent import Failed

    unpacking = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
    # zipfile's errors for a version or a name that makes no sense.
    return isinstance(error, (Failed, *unpacking, NotImplementedError, UnicodeDecodeError))


def damaged(format_: Format | None) -> UnreadableData:
    kind = f" as {format_.name} data" if format_ and format_ is not TEXT else ""
    return UnreadableData(
        f"is cut off or damaged, and cannot be read{kind}. Copy, download or save it again."
    )
