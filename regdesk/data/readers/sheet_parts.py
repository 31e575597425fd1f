"""What calamine does not tell or do, taken from a workbook's own parts: hidden rows and far stray cells."""

import html
import io
import posixpath
import re
import struct
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from regdesk.data.readers.limits import MOST_ROWS
from regdesk.data.readers.options import column_letters, column_number
from regdesk.support.progress import checkpoint

Merged = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from 0, of the first and the last cell."""
LONGEST_GAP = 200
"""A longer run of empty rows or columns says no more about where a table ends."""
_ALWAYS_CHEAP_CELLS = 500_000
_ROW = rb'<(?:\w+:)?row\s(?:[^>]*?\s)?r="(\d+)"'


def xlsx_member(path: Path, sheet: str) -> str | None:
    """The sheet's part of the zip. None for other kinds of workbook."""
    unknown = (zipfile.BadZipFile, KeyError, StopIteration, ElementTree.ParseError)
    with suppress(*unknown), zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        about = next(each.attrib for each in sheets if each.get("name") == sheet)
        link = next(value for key, value in about.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.getinfo(posixpath.normpath(posixpath.join("/xl", target))[1:]).filename
    return None


def closed_up(path: Path, member: str, wanted_columns: slice) -> tuple[bytes, list[int]] | None:
    """For a sheet that is mostly gaps: a workbook without the long ones, and its rows' old numbers.

    calamine holds every cell between the first and the last, so one note in the last row costs gigabytes.
    """
    with zipfile.ZipFile(path) as archive:
        with archive.open(member) as file:
            last = re.search(rb'dimension ref="[A-Z\d]+:([A-Z]+)(\d+)"', file.read(4096))
        cheap = max(_ALWAYS_CHEAP_CELLS, archive.getinfo(member).file_size)
        if not last or column_number(last[1].decode()) * int(last[2]) < cheap:
            return None
        xml = archive.read(member)
        used = _filled_cells(xml)
        used_columns = set(map(column_number, {letters for letters, _ in used}))
        used_rows = {int(number) for _, number in used}
        # Cells that are only formatted stretch the stated size, but cost nothing.
        if not used or max(used_columns) * max(used_rows) < cheap:
            return None
        # Columns that a range names stay where they are.
        last_wanted = wanted_columns.stop or wanted_columns.start
        columns = _near({*range(last_wanted + 1), *used_columns})
        rows = _near({0, *used_rows})

        def moved(place: re.Match[bytes]) -> bytes:
            letters, number = place[1].decode(), int(place[2])
            letters = letters and column_letters(bisect_left(columns, column_number(letters)))
            return f"{letters}{bisect_left(rows, number) + 1}".encode()

        def renumbered(attribute: re.Match[bytes]) -> bytes:
            checkpoint()
            return re.sub(rb"([A-Z]*)(\d+)", moved, attribute[0])

        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as copy:
            copy.writestr(member, re.sub(rb'\s(?:r|ref)="[A-Z\d:]+"(?=[^<>]*>)', renumbered, xml))
            for name in set(archive.namelist()) - {member}:
                if not name.startswith(("xl/worksheets/", "xl/media/")):
                    copy.writestr(name, archive.read(name))
    return packed.getvalue(), rows


def _filled_cells(xml: bytes) -> list[tuple[str, bytes]]:
    """The letters and number of each. None where any cell goes without, as the format allows."""
    tags = re.findall(rb'<(?:\w+:)?c(?=[\s>])(?:[^>]*?\sr="([A-Z]+)(\d+)")?[^>]*(?<!/)>', xml)
    return [(letters.decode(), number) for letters, number in tags] if (b"", b"") not in tags else []


def _near(used: set[int]) -> list[int]:
    """The numbers from 1 on that are used, or follow soon after one that is."""
    kept = [0]
    for number in sorted(used):
        kept += range(max(number, kept[-1] + 1), number + LONGEST_GAP + 1)
    return kept[1:]


def hidden_and_merged(path: Path, member: str) -> tuple[list[int], list[Merged]]:
    """Of an xlsx sheet. calamine would parse all of it a second time for the merged cells."""
    hidden: list[int] = []
    merged: list[Merged] = []
    with zipfile.ZipFile(path) as archive:
        for piece in _pieces(archive, member):
            if b'hidden="' in piece:
                hidden += map(int, re.findall(rb'(?=<[^>]*\shidden="(?:1|true)")' + _ROW, piece))
            if b"mergeCell" in piece:
                for corners in re.findall(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""", piece):
                    left, right = (column_number(letters.decode()) - 1 for letters in corners[::2])
                    merged.append(((int(corners[1]) - 1, left), (int(corners[3]) - 1, right)))
    return hidden, merged


def hidden_rows(path: Path, sheet: str) -> list[int]:
    """In xls and ods files, the numbers of rows that are hidden by hand or by a filter."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return _hidden_in_ods(archive, sheet) if "content.xml" in archive.namelist() else []
    with suppress(LookupError, ValueError, struct.error):
        return _hidden_in_xls(_workbook_stream(path.read_bytes()), sheet)
    return []


def _pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """XML, cut between tags."""
    rest = b""
    with archive.open(member) as file:
        while piece := file.read(2**20):
            checkpoint()
            whole, end, rest = (rest[-(2**16) :] + piece).rpartition(b">")
            yield whole + end


def _hidden_in_ods(archive: zipfile.ZipFile, sheet: str) -> list[int]:
    if not any(b'table:visibility="' in piece for piece in _pieces(archive, "content.xml")):
        return []
    hidden: list[int] = []
    inside, number = False, 1
    for piece in _pieces(archive, "content.xml"):
        for is_row, attributes in re.findall(
            r"<table:table(-row)?(\s[^>]*|)>", piece.decode(errors="replace")
        ):
            if not is_row:
                name = re.search(r'table:name="([^"]*)"', attributes)
                inside, number = bool(name and html.unescape(name[1]) == sheet), 1
            elif inside:
                repeats = re.search(r'number-rows-repeated="(\d+)"', attributes)
                stop = number + (int(repeats[1]) if repeats else 1)
                if re.search(r'table:visibility="(?:collapse|filter)"', attributes):
                    hidden += range(number, min(stop, MOST_ROWS))
                number = stop
    return hidden


def _workbook_stream(content: bytes) -> bytes:
    """An xls file is a small file system, in which a table links each sector of a stream to the next."""
    size = 1 << struct.unpack_from("<H", content, 30)[0]
    directory_start, _, least_size, small_table_start, _, more = struct.unpack_from("<6i", content, 48)

    def integers(part: bytes) -> list[int]:
        return list(np.frombuffer(part, "<i4").tolist())

    def stream(start: int, table: list[int], sectors: bytes = content[size:], size: int = size) -> bytes:
        parts: list[bytes] = []
        while start >= 0 and len(parts) * size < len(sectors):
            parts.append(sectors[start * size : (start + 1) * size])
            start = table[start] if table else -1
        return b"".join(parts)

    table_sectors = integers(content[76:512])
    while more >= 0 and len(table_sectors) * size < len(content):
        *listed, more = integers(stream(more, []))
        table_sectors += listed
    table = integers(b"".join(stream(sector, []) for sector in table_sectors))
    entries = list(struct.iter_unpack("<64s52xiI4x", stream(directory_start, table)))
    names = [name.decode("utf-16-le", "replace").split("\0")[0].lower() for name, _, _ in entries]
    _, start, length = entries[names.index("workbook" if "workbook" in names else "book")]
    if length >= least_size:
        return stream(start, table)
    return stream(start, integers(stream(small_table_start, table)), stream(entries[0][1], table), 64)


def _hidden_in_xls(stream: bytes, sheet: str) -> list[int]:
    sheet_record, end_record = 0x85, 0x0A
    starts, at, record = {}, 0, None
    while record != end_record:
        record, length = struct.unpack_from("<HH", stream, at)
        body, at = stream[at + 4 : at + 4 + length], at + 4 + length
        if record == sheet_record:
            # Excel 95 has no byte for the name's encoding.
            name = body[7:] if length == 7 + body[6] else body[8:]
            starts[name.decode("utf-16-le" if len(name) > body[6] else "latin-1")] = struct.unpack_from(
                "<I", body
            )[0]
    stop = min([len(stream), *(start for start in starts.values() if start > starts[sheet])])
    # A row's record has the type 0x208 and 16 bytes, of which the 13th has the flag.
    rows = re.findall(rb"(?s)\x08\x02\x10\x00(..).{10}(.)", stream[starts[sheet] : stop])
    return [int.from_bytes(number, "little") + 1 for number, flags in rows if flags[0] & 0x20]
