"""Cells of text laid out in columns as R's console does, wrapping at 80 characters."""

import re
import unicodedata
from collections.abc import Sequence

CONSOLE_WIDTH = 80

_UNPRINTABLE = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LETTERS = dict(zip("\\\a\b\t\n\v\f\r", "\\abtnvfr", strict=True))


def escaped(text: str) -> str:
    """As R prints a name or cell, so that a line break or tab in it cannot upset the columns."""

    def spelt(match: re.Match[str]) -> str:
        code = ord(match[0])
        return "\\" + _LETTERS.get(match[0], f"{code:03o}" if code < 128 else f"u{code:04x}")

    return _UNPRINTABLE.sub(spelt, text)


def text_width(text: str) -> int:
    """In a monospaced font, where East Asian letters take two places and accents none."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me") else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def pad_left(text: str, width: int) -> str:
    return text.rjust(width) if text.isascii() else " " * (width - text_width(text)) + text


def pad_right(text: str, width: int) -> str:
    return text + " " * (width - text_width(text))


def widest(texts: Sequence[str]) -> int:
    return max(map(len if "".join(texts).isascii() else text_width, texts), default=0)


def matrix_lines(
    row_names: Sequence[str],
    columns: Sequence[Sequence[str]],
    corner: str = "",
    longest: int = CONSOLE_WIDTH - 1,
) -> list[str]:
    """Each column is its heading followed by its cells. Columns that do not fit continue below."""
    margin = widest([corner, *row_names])
    names = [pad_right(name, margin) for name in (corner, *row_names)]
    panels: list[list[list[str]]] = [[names]]
    used = margin
    for column in columns:
        width = widest(column) + 1
        if used + width > longest and len(panels[-1]) > 1:
            panels.append([names])
            used = margin
        panels[-1].append([pad_left(cell, width) for cell in column])
        used += width
    return ["".join(cells) for panel in panels for cells in zip(*panel, strict=True)]


def table_grid(row_names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[str]:
    """`matrix_lines` for names and cells that may hold any text."""
    return matrix_lines(_all_escaped(row_names), list(map(_all_escaped, columns)))


def _all_escaped(texts: Sequence[str]) -> Sequence[str]:
    return list(map(escaped, texts)) if _UNPRINTABLE.search("".join(texts)) else texts


def vector_lines(names: Sequence[str], cells: Sequence[str], gap: int = 1) -> list[str]:
    names, cells = _all_escaped(names), _all_escaped(cells)
    width = widest([*names, *cells])
    across = max(1, CONSOLE_WIDTH // (width + gap))
    return [
        "".join(pad_left(text, width) + " " * gap for text in texts[start : start + across])
        for start in range(0, len(cells), across)
        for texts in (names, cells)
    ]
