"""Blocks of lines into columns, on all cores: by Arrow where a block is tidy, and else row by row."""

import re
from dataclasses import field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from regdesk.data.cells.arrow import Texts, floats_of, pick, texts_of
from regdesk.data.cells.labels import USUAL_MARKS
from regdesk.data.cells.numbers import are_codes, numbers_in
from regdesk.data.cells.patterns import matching
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import Body
from regdesk.data.readers.options import SPACES, area_of
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.rows import text_of
from regdesk.data.readers.separators import split_lines
from regdesk.data.readers.tables import table_starts
from regdesk.data.readers.text_source import LineBlock, TextSource
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_LABELS = pa.dictionary(pa.int32(), pa.string())
_NEIGHBOURS = 5
_CACHED_BYTES = 2**18


def _has_leading_zero(data: bytes, separator: int) -> bool:
    """Whether a cell starts like 007. A quote, space, tab or line break can also stand before a cell."""
    if re.match(rb"0\d", data):
        return True
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _CACHED_BYTES):
        part = codes[start : start + _CACHED_BYTES + 2]
        # A quick sieve, which lets through a few other signs.
        found = part[:-2] <= ord(",")
        if separator > ord(","):
            found |= part[:-2] == separator
        found &= part[1:-1] == ord("0")
        found &= part[2:] >= ord("0")
        if found.any():
            before = start + np.flatnonzero(found)
            first = codes[before]
            before = before[((first == separator) | (first <= ord('"'))) & (codes[before + 2] <= ord("9"))]
            # In 2024-01-05 09:30 the zero starts no cell.
            in_time = (codes[before] == ord(" ")) & (
                codes[np.minimum(before + 3, len(codes) - 1)] == ord(":")
            )
            if not in_time.all():
                return True
    return False


@dataclass(frozen=True)
class LongText:
    source: TextSource
    blocks: list[LineBlock]
    """Those that hold the data, without the header and the footer."""
    fields: int
    """How many a line has, those outside the chosen range included."""
    unsearched: bool = False
    """Nobody has looked through the blocks for further tables."""

    @property
    def line_count(self) -> int:
        return sum(block.lines for block in self.blocks)

    def with_neighbours(self, grid: Grid, block: LineBlock, separator: str) -> Grid:
        """The block's rows, and a few from either side, since a table can start at a block's edge."""
        start, stop = self.blocks[0].start, self.blocks[-1].stop
        reach = max(4096, _NEIGHBOURS * (block.stop - block.start) // block.lines)
        before = self.source.read(max(block.start - reach, start), block.start)
        after = self.source.read(block.stop, min(block.stop + reach, stop))
        above, below = (
            split_lines(data.decode(errors="replace"), separator, line, whole=False) if data else grid[:0]
            for data, line in (
                (before, block.first_line - before.count(b"\n")),
                (after, block.first_line + block.lines),
            )
        )
        # The outermost lines may be cut short.
        parts = above[block.start - reach > start :], grid, below[: -1 if block.stop + reach < stop else None]
        rows = [row for part in parts for row in part.rows]
        numbers = [n for part in parts for n in part.numbers]
        return Grid(rows, numbers, grid.noun)


class AnotherTable(Exception):
    """The lines that were taken for one table hold the start of another."""


@dataclass
class BlockParser:
    text: LongText
    body: Body
    reading: FileReading
    numbers: dict[int, Floats] = field(default_factory=dict)
    whole_numbers: set[int] = field(default_factory=set)
    """Columns in which a later 007 would be a code."""
    doubted: set[int] = field(default_factory=set)
    untidy: set[LineBlock] = field(default_factory=set)
    """Blocks that Arrow cannot be left to parse."""

    def __post_init__(self) -> None:
        options = self.reading.options
        self._separator = options.separator or ","
        self._area = area_of(options.range)
        self._decimal = options.decimal or "."
        self._gaps = {*USUAL_MARKS, *options.missing} - set(options.not_missing)
        fraction = rf"(?:[{self._decimal}]\d+)?(?:[eE][-+]?\d+)?" if options.decimal else ""
        self._plain = re.compile(rf"-?(?:0|[1-9]\d*){fraction}", re.ASCII).fullmatch

    def expect_numbers(self, position: int, sample: list[str]) -> None:
        present = [cell for cell in sample if cell not in self._gaps]
        if present and all(map(self._plain, present)):
            self.numbers[position] = np.empty(self.text.line_count)
            if all(cell.isdigit() for cell in present) or self.reading.options.decimal is None:
                self.whole_numbers.add(position)

    def run(self, text_columns: list[int]) -> dict[int, pa.DictionaryArray]:
        """Fills `numbers`, and gives the other columns as text."""
        pieces: dict[int, list[pa.Array]] = {position: [] for position in text_columns}
        count = 0
        for block, (rows, texts) in zip(
            self.text.blocks,
            in_parallel(lambda block: self._parse(block, text_columns), self.text.blocks),
            strict=True,
        ):
            start = block.first_line - self.text.blocks[0].first_line
            if start > count:
                for values in self.numbers.values():
                    values[count : count + rows] = values[start : start + rows]
            count += rows
            for position, piece in texts.items():
                pieces[position].append(piece)
        self.numbers = {position: values[:count] for position, values in self.numbers.items()}
        joined = {}
        for position in text_columns:
            checkpoint()
            joined[position] = (
                pa.chunked_array(pieces.pop(position), _LABELS).unify_dictionaries().combine_chunks()
            )
        return joined

    def _parse(self, block: LineBlock, text_columns: list[int]) -> tuple[int, dict[int, pa.Array]]:
        data = self.text.source.read(block.start, block.stop)
        if block.start == 0:
            data = data.removeprefix("\ufeff".encode())
        if self.reading.options.decimal is None and self._separator != "," and b"." in data:
            self.doubted.update(self.numbers)
        numeric = [position for position in self.numbers if position not in self.doubted]
        if not numeric and not text_columns:
            return 0, {}
        parsed = None if block in self.untidy else self._by_arrow(data, block.lines, numeric, text_columns)
        if parsed is None:
            self.untidy.add(block)
            parsed = self._by_rows(data, block, numeric, text_columns)
        start = block.first_line - self.text.blocks[0].first_line
        for position in numeric:
            values = parsed[position]
            self.numbers[position][start : start + len(values)] = values
            if position in self.whole_numbers and self._not_simply_whole(values):
                self.doubted.add(position)
        rows = len(next(iter(parsed.values())))
        return rows, {position: parsed[position] for position in text_columns}

    def _not_simply_whole(self, values: Floats) -> bool:
        """Too long to be held exactly, or with a mark that no earlier cell has shown to be decimal."""
        undecided = self.reading.options.decimal is None
        return bool((np.abs(values) >= 1e15).any()) or (undecided and bool((values > np.floor(values)).any()))

    def _by_arrow(
        self, data: bytes, lines: int, numeric: list[int], text_columns: list[int]
    ) -> dict[int, pa.Array] | None:
        if self._needs_tidying(data, bool(numeric)):
            return None
        whole = [position for position in numeric if position in self.whole_numbers]
        as_text = whole if whole and _has_leading_zero(data, ord(self._separator)) else []
        kinds = {position: pa.float64() for position in numeric} | dict.fromkeys(text_columns, _LABELS)
        kinds |= dict.fromkeys(as_text, pa.string())
        names = {position: str(position + self._area.columns.start) for position in kinds}
        if self._area.columns == slice(0, None) and self.text.fields != self.body.width:
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(self.text.fields))),
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types={names[position]: kind for position, kind in kinds.items()},
                    include_columns=list(names.values()),
                    null_values=sorted(self._gaps),
                    decimal_point=self._decimal,
                ),
            )
        except (pa.ArrowInvalid, pa.ArrowKeyError):
            return None
        parsed = {
            position: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for position, column in zip(kinds, table.columns, strict=True)
        }
        if b'"' in data and (table.num_rows < lines or data[data.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2):
            # Arrow lets a stray quotation mark swallow the rows after it.
            return None
        gaps_throughout = all(at in as_text or parsed[at].null_count for at in numeric)
        if gaps_throughout and (table.num_rows < lines or self._has_empty_row(data)):
            # An empty line may part two tables, and the second one's names or title would pass.
            return None
        for position in numeric:
            cells = parsed[position]
            parsed[position] = (
                self._checked_numbers(position, cells) if position in as_text else floats_of(cells)
            )
        return parsed

    def _needs_tidying(self, data: bytes, any_numbers: bool) -> bool:
        """Whether the block may hold what Arrow would take without complaint, but wrongly."""
        separator = self._separator.encode()
        if b"#" in data and (data.startswith(b"# ") or b"\n# " in data):
            return True
        if b'"' in data and self._separator != SPACES and b" " in data and separator + b' "' in data:
            return True
        # A repeated header is an error among numbers, but would pass among text.
        names = [text_of(name).encode() for row in self.body.header[:1] for name in row[:2]]
        return (
            not any_numbers
            and bool(names)
            and any(mark.join(names) in data for mark in (separator, b'"%s"' % separator))
        )

    def _has_empty_row(self, data: bytes) -> bool:
        row = self._separator.encode() * (self.text.fields - 1)
        row += b"\r\n" if b"\r" in data else b"\n"
        return data.startswith(row) or b"\n" + row in data

    def _by_rows(
        self, data: bytes, block: LineBlock, numeric: list[int], text_columns: list[int]
    ) -> dict[int, pa.Array]:
        grid = split_lines(data.decode(), self._separator, block.first_line)
        if self.text.unsearched:
            wider = self.text.with_neighbours(grid, block, self._separator).within(self._area)
            if table_starts(wider.rows, self.body.header):
                raise AnotherTable
        rows = self.body.tidy(grid.within(self._area)).rows
        parsed = {at: texts_of([text_of(row[at]) for row in rows]).dictionary_encode() for at in text_columns}
        for position in numeric:
            parsed[position] = self._checked_numbers(
                position, texts_of([text_of(row[position]) for row in rows])
            )
        return parsed

    def _checked_numbers(self, position: int, texts: Texts) -> Floats:
        """Anything but numbers and gaps puts the whole column in doubt."""
        values = numbers_in(texts, self._decimal)
        stray = not self._gaps.issuperset(pick(texts, np.isnan(values)).unique().to_pylist())
        dressed = not matching(pick(texts, ~np.isnan(values)), f"[-+0-9eE {self._decimal}]*[0-9] *").all()
        if stray or dressed or (position in self.whole_numbers and are_codes(texts)):
            self.doubted.add(position)
        return values
