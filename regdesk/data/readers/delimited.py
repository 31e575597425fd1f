"""Text files with one row to a line."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np

from regdesk.data.column import Column
from regdesk.data.readers.block_parser import AnotherTable, LongText
from regdesk.data.readers.grid import Grid, show_top
from regdesk.data.readers.heading import read_heading
from regdesk.data.readers.layout import find_footer
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.long_table import read_blocks
from regdesk.data.readers.options import area_of
from regdesk.data.readers.packed import is_packed, unpacked
from regdesk.data.readers.reading import FileReading, UnreadableData, WrongChoice
from regdesk.data.readers.rows import Profile, commonest, filled
from regdesk.data.readers.separators import find_separator, split_lines, unwrapped
from regdesk.data.readers.short_table import read_grid
from regdesk.data.readers.tables import chosen_lines, may_hold_several, table_starts
from regdesk.data.readers.text_source import Opener, TextSource, text_source

SHORT_BYTES = 2**19
"""Up to this size the text is split into rows all at once; above it, a block at a time."""
_SAMPLE_BYTES, _FEWEST_LINES, _FOOTER_LINES = 2**16, 30, 100
_AS_R_QUOTES = re.compile(r'"[^\n]*"\r?\n"[^"\n]*"[^\n]*?[,;\t ][-0-9N]')
"""Names and row names in quotes, and numbers bare."""


def read_file(path: Path, reading: FileReading) -> list[Column]:
    if is_packed(path):
        return read_delimited(partial(io.BytesIO, unpacked(path)), reading)
    return read_delimited(lambda: path.open("rb"), reading)


def read_delimited(opener: Opener, reading: FileReading) -> list[Column]:
    source = text_source(opener, reading)
    short = source.size <= SHORT_BYTES
    top = _text(source, 0, source.size) if short else _sample(source, 1)
    if not top.strip():
        raise UnreadableData("is empty.")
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
    by_r = bool(_AS_R_QUOTES.match(top))
    if not short:
        return _read_long(source, grid, by_r, reading)
    _check_ending(source, grid, reading)
    return read_grid(grid, reading, by_r)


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


def _read_long(source: TextSource, top: Grid, by_r: bool, reading: FileReading) -> list[Column]:
    """Searching every line for further tables is slow, so it waits until parsing has come upon one."""
    show_top(top, reading)
    area, separator = area_of(reading.options.range), reading.options.separator or ","
    lines = range(area.rows.start + 1, source.blocks[-1].first_line + source.blocks[-1].lines)

    def rows_from(line: int) -> Grid:
        return top if line == 1 else split_lines(_sample(source, line), separator, line, whole=False)

    def read(starts: list[int], unsearched: bool) -> list[Column]:
        chosen = chosen_lines(lines, starts, lambda line: rows_from(line).within(area), reading)
        first = max(chosen.start, reading.options.header or 1)
        if first > lines.start:
            rows_from(lines.start).within(area).before(first).note_left_out("above the data", reading.notices)
        columns = _read_lines(source, rows_from(first), chosen.stop, by_r, unsearched, reading)
        if chosen.stop < lines.stop:
            reading.notices.append(f"Left out lines {chosen.stop} to {lines[-1]}, below the data.")
        return columns

    if not may_hold_several(reading):
        return read([], unsearched=False)
    options, notices, opening = reading.options, list(reading.notices), rows_from(lines.start).within(area)
    starts = [opening.numbers[at] for at in table_starts(opening.rows)]
    if options.table is None:
        try:
            columns = read(starts, unsearched=True)
            if reading.options.table is None:
                return columns
        except AnotherTable:
            pass
        reading.options, reading.notices, reading.questions, reading.set_aside = options, notices, [], {}
    return read(
        _all_starts(LongText(source, source.lines(lines.start, lines.stop), 0), opening, reading), False
    )


def _all_starts(text: LongText, opening: Grid, reading: FileReading) -> list[int]:
    area, separator = area_of(reading.options.range), reading.options.separator or ","
    starts: list[int] = []
    names = None
    for block in text.blocks:
        grid = split_lines(_text(text.source, block.start, block.stop), separator, block.first_line)
        wider = text.with_neighbours(grid, block, separator).within(area)
        if names is None and block is not text.blocks[0]:
            names = list(opening.before(min(block.first_line, opening.numbers[0] + _FEWEST_LINES)).rows)
        for at in table_starts(wider.rows, names, max(wider.position(block.first_line), 1)):
            if wider.numbers[at] < block.first_line + block.lines:
                starts.append(wider.numbers[at])
                names = [wider.rows[at]]
    return starts


def _read_lines(
    source: TextSource, top: Grid, stop: int, by_r: bool, unsearched: bool, reading: FileReading
) -> list[Column]:
    """The table that begins in `top`, and ends before the line `stop`."""
    area, separator = area_of(reading.options.range), reading.options.separator or ","
    top = top.before(stop)
    fields = commonest(len(row) for row in top.rows[len(top.rows) // 2 :])
    top = top.within(area)
    if not any(map(filled, top.rows)):
        raise WrongChoice(
            "has nothing where the data should start. Choose another range or header row.", "--range"
        )
    heading = read_heading(top, 0, reading, by_r)
    sample = top[heading.rows.stop :]
    if not sample.rows:
        raise WrongChoice("has column names but no rows of data below them.", "--header")
    stop = min(stop, area.rows.stop + 1) if area.rows.stop else stop
    lines = max(_FEWEST_LINES, min(_FOOTER_LINES, len(top.rows)))
    bottom = _bottom(source, range(max(sample.numbers[0], stop - lines), stop), separator)
    if not area.rows.stop:
        if source.offset_of(stop) == source.size:
            _check_ending(source, bottom, reading)
        footer = bottom[find_footer(bottom.within(area).rows, heading.profile) :]
        footer.note_left_out("below the data", reading.notices)
        stop = footer.numbers[0] if footer.rows else stop
    text = LongText(source, source.lines(sample.numbers[0], stop), fields, unsearched)
    return read_blocks(text, sample.before(stop), bottom.before(stop).within(area), heading, reading)


def _bottom(source: TextSource, wanted: range, separator: str) -> Grid:
    """The rows of about those lines, not starting inside quotes."""
    lines = _text(source, source.offset_of(wanted.start), source.offset_of(wanted.stop)).split("\n")
    quotes = np.cumsum([text.count('"') for text in reversed(lines)])[::-1]
    # With an odd mark in the last line itself, no start is even, and parsing the block reports it.
    skipped = int(np.argmax(quotes[:-1] % 2 == 0)) if len(lines) > 1 else 0
    return split_lines("\n".join(lines[skipped:]), separator, wanted.start + skipped, whole=False)


def _check_ending(source: TextSource, grid: Grid, reading: FileReading) -> None:
    """Refuses a file whose last line is too short and has no line break, as cut off."""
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
