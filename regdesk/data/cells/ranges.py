"""Cells as spreadsheets put them on the clipboard."""

import re

_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"(?=[\t\r\n]|\Z)|([^\t\r\n]*))(\t|\r\n|\r|\n|\Z)')


def split_range(text: str) -> list[list[str]]:
    """Rows of equal length. Quotes count only around a whole cell, so `5" disk` stays as it is."""
    rows: list[list[str]] = []
    row: list[str] = []
    for found in _CELL.finditer(text):
        quoted, bare, end = found.groups()
        if found.group() or row:
            row.append(bare if quoted is None else quoted.replace('""', '"'))
            if end != "\t":
                rows.append(row)
                row = []
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
