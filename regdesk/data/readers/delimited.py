"""Text files with one row to a line."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.column import Column
from regdesk.data.readers.block_parser import LongText
from regdesk.data.readers.grid import TOP_COLUMNS, Grid, show_top
from regdesk.data.readers.heading import read_heading
from regdesk.data.readers.layout import find_footer, table_starts
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.long_table import read_blocks
from regdesk.data.readers.options import area_of
from regdesk.data.readers.packed import is_packed, unpacked
from regdesk.data.readers.reading import Reading, Unreadable, WrongChoice
from regdesk.data.readers.rows import Profile, commonest, filled, is_comment, span
from regdesk.data.readers.separators import find_separator, split_lines, unwrapped
from regdesk.data.readers.short_table import read_grid
from regdesk.data.readers.text_source import Opener, TextSource, text_source
from regdesk.data.readers.totals import END_ROWS

SHORT_BYTES = 2**19
"""Up to this size the text is split into rows all at once; above it, a block at a time."""
_SAMPLE_BYTES, _FEWEST_LINES, _FOOTER_LINES = 2**16, 30, 100


def read_file(path: Path, reading: Reading) -> list[Column]:
    if is_packed(path):
        return read_delimited(partial(io.BytesIO, unpacked(path)), reading)
    return read_delimited(lambda: path.open("rb"), reading)


def read_delimited(opener: Opener, reading: Reading) -> list[Column]:
    source = text_source(opener, reading)
    short = source.size <= SHORT_BYTES
    top = _text(source, 0, source.size) if short else _sample(source, 1)
    if not top.strip():
        raise Unreadable("is empty.")
    separator = reading.options.separator or find_separator(top)
    if reading.options.separator is None and _is_wrapped(top):
        reading.notices.append("Each line was one quoted cell, and was split into columns.")
        return read_delimited(partial(io.BytesIO, unwrapped(_text(source, 0, source.size)).encode()), reading)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise WrongChoice(f"cannot be split at “{separator}”. Choose one plain character.", "--separator")
    reading.found(separator=separator)
    if top.lstrip('"').lower().startswith("sep="):
        top = top[top.find("\n") :]
    if re.search('"[A-Z]{2}"', top) and '"NA"' not in top and "NA" not in reading.options.not_missing:
        # R quotes every label, so there a bare NA is a gap even among codes such as WT and KO.
        reading.found(missing=tuple(dict.fromkeys([*reading.options.missing, "NA"])))
    grid = split_lines(top, separator, whole=short and not reading.options.range)
    chosen_columns = area_of(reading.options.range).columns
    check_size(0, commonest(len(row[chosen_columns]) for row in grid.rows))
    if separator == "," and '"' not in top and reading.options.header is None:
        _check_bare_commas(grid)
    if not short:
        return _read_long(source, grid, separator, reading)
    _check_ending(source, grid, reading)
    return read_grid(grid, reading)


def _check_bare_commas(grid: Grid) -> None:
    """Typed without quotes, 1,75 is two cells, and the extra ones would pass for R's row names."""
    rows = [[str(cell) for cell in row[:TOP_COLUMNS]] for row in grid.rows[:50] if filled(row)]
    if len(rows) < 3 or is_comment(rows[0]):
        return
    names, *data = rows
    if len(names) < 2 or any(sort_of(cell) is not Sort.WORD for cell in names):
        return
    split = all(span(row) > len(names) and re.search(r"\d,\d+(?:,|$)", ",".join(row)) for row in data)
    numbered = all(row[0] == str(at) and len(row) == len(names) + 1 for at, row in enumerate(data, 1))
    if split and not numbered:
        raise WrongChoice(
            f"has {len(names)} names, but more values on every line below them. If a comma in a number such "
            "as 1,75 splits it in two, write decimal points, or put semicolons between the values. "
            "Otherwise choose the header row.",
            "--header",
        )


def _is_wrapped(top: str) -> bool:
    lines = top.split("\n", 10)[:10]
    if not all(re.fullmatch(r'"(?:[^"]|"")*+"\r?|', line) for line in lines):
        return False
    return find_separator(unwrapped("\n".join(lines))) in set(",;\t").intersection(lines[0])


def _text(source: TextSource, start: int, stop: int) -> str:
    return source.read(start, stop).decode().removeprefix("\ufeff")


def _sample(source: TextSource, line: int) -> str:
    start = source.offset_of(line)
    lines = source.read(start, min(start + _SAMPLE_BYTES, source.size)).count(b"\n")
    return _text(source, start, source.offset_of(line + max(lines, _FEWEST_LINES)))


def _read_long(source: TextSource, top: Grid, separator: str, reading: Reading) -> list[Column]:
    show_top(top, reading)
    options, area = reading.options, area_of(reading.options.range)
    first = max(area.rows.start + 1, options.header or 1)
    if first > 1:
        top = split_lines(_sample(source, first), separator, first, whole=False)
    fields = commonest(len(row) for row in top.rows[len(top.rows) // 2 :])
    top = top.within(area)
    if not any(map(filled, top.rows)):
        raise WrongChoice(
            "has nothing where the data should start. Choose another range or header row.", "--range"
        )
    starts = table_starts(top.rows) if options.header is None else [0]
    heading = read_heading(top, starts[-1] if _is_preamble(top[: starts[-1]]) else 0, reading)
    sample = top[heading.layout.header.stop :]
    if not sample.rows:
        raise WrongChoice("has column names but no rows of data below them.", "--header")
    stop = source.blocks[-1].first_line + source.blocks[-1].lines
    if area.rows.stop:
        stop, bottom = min(stop, area.rows.stop + 1), sample[:0]
    else:
        lines = max(_FEWEST_LINES, min(_FOOTER_LINES, len(top.rows)))
        bottom = _bottom(source, max(sample.numbers[0], stop - lines), separator)
        _check_ending(source, bottom, reading)
        footer = bottom[find_footer(bottom.within(area).rows, heading.layout.profile) :]
        footer.note_left_out("below the data", reading.notices)
        stop = footer.numbers[0] if footer.rows else stop
    bottom = bottom[: bottom.position(stop)][-END_ROWS:].within(area)
    blocks = source.lines(sample.numbers[0], stop)
    return read_blocks(
        LongText(source, blocks, fields), sample[: sample.position(stop)], bottom, heading, reading
    )


def _is_preamble(grid: Grid) -> bool:
    return sum(filled(row) > 1 for row in grid.rows) < _FOOTER_LINES


def _bottom(source: TextSource, line: int, separator: str) -> Grid:
    """The rows from about that line on, not starting inside quotes."""
    lines = _text(source, source.offset_of(line), source.size).split("\n")
    quotes = np.cumsum([text.count('"') for text in reversed(lines)])[::-1]
    # With an odd mark in the last line itself, no start is even, and parsing the block reports it.
    skipped = int(np.argmax(quotes[:-1] % 2 == 0)) if len(lines) > 1 else 0
    return split_lines("\n".join(lines[skipped:]), separator, line + skipped, whole=False)


def _check_ending(source: TextSource, grid: Grid, reading: Reading) -> None:
    """A last line that stops short, with no line break, may also stop in the middle of a number."""
    if reading.options.range or len(grid.rows) < 3 or source.read(source.size - 1, source.size) == b"\n":
        return
    *others, last = grid.rows[-20:]
    if all(len(row) > len(last) for row in others) and find_footer(grid.rows, Profile.of(others)) == len(
        grid.rows
    ):
        line = grid.numbers[-1]
        raise WrongChoice(
            f"seems cut off: it ends in the middle of line {line}. Copy or download it again, "
            f"or read only the range 1:{line - 1}.",
            "--range",
        )
