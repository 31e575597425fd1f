"""The body of a long text file, parsed by Arrow a block at a time on all cores.

A column that the first rows show to be plain numbers is parsed straight into its final array. If a later
block says otherwise, that column is read again as text, so the result is that of a short file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from regdesk.data.cells.arrow import Texts, floats_of, pick, texts_of, values_of
from regdesk.data.cells.columns import column_of_codes
from regdesk.data.cells.labels import USUAL_MARKS
from regdesk.data.cells.numbers import are_codes, numbers_in, seems_grouped
from regdesk.data.cells.patterns import matching
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.readers.grid import Body, Heading, column_names, finish_columns, settle_decimal
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.options import SPACES, area_of
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Row, text_of
from regdesk.data.readers.separators import split_lines
from regdesk.data.readers.text_source import Block, TextSource
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel
from regdesk.progress import checkpoint

_LABELS = pa.dictionary(pa.int32(), pa.string())
_SAMPLE_CELLS = 4000
_CACHED_BYTES = 2**18


def read_blocks(
    source: TextSource,
    blocks: list[Block],
    heading: Heading,
    fields: int,
    sample: Sequence[Row],
    reading: Reading,
) -> list[Column]:
    """`fields` is how many a line of data has, those outside the chosen range included."""
    width = heading.body.width
    check_size(sum(block.lines for block in blocks), width)
    sample = sample[: max(12, _SAMPLE_CELLS // width)]
    cells = [[text_of(row[position]) for row in sample] for position in range(width)]
    if reading.options.decimal is None:
        reading.found(decimal=_evident_decimal(cells, reading.options.separator))
    parser = _Parser(source, blocks, heading.body, fields, reading)
    for position, name in enumerate(heading.names):
        if name and reading.kind_of(name) in (None, Kind.NUMERIC):
            parser.expect_numbers(position, cells[position])
    texts = parser.run([position for position in range(width) if position not in parser.numbers])
    heading.body.note(reading.notices)
    numbers = {at: values for at, values in parser.numbers.items() if at not in parser.doubted}
    if parser.doubted:
        again = _Parser(source, blocks, replace(heading.body, skipped=[], short=[]), fields, reading)
        again.untidy = parser.untidy
        texts |= again.run(sorted(parser.doubted))
    used = [at for at in range(width) if heading.names[at] or texts[at].dictionary[:2].to_pylist() != [""]]
    settle_decimal([coded.dictionary for coded in texts.values()], reading)
    columns = []
    for name, position in zip(column_names(heading, used, reading), used, strict=True):
        checkpoint()
        if position in numbers:
            columns.append(Column.numeric(name, numbers[position]))
        else:
            coded = texts.pop(position)
            codes = values_of(coded.indices, np.int32, NO_LEVEL)
            columns.append(
                column_of_codes(
                    name, coded.dictionary, codes, reading.kind_of(name), reading.options.convention
                )
            )
    return finish_columns(columns, heading, used, sample, reading)


def _evident_decimal(columns: list[list[str]], separator: str | None) -> str | None:
    """The mark, where plain numbers such as 0.5 in the first rows leave no doubt."""
    text = "\n".join(cell for cells in columns for cell in cells)
    marks = set(re.findall(r"(?m)^-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+(?:[eE][-+]?\d+)?$", text))
    only_points = re.search(r"(?m)^-?\d+\.\d+$", text) and not re.search(r"\d,\d", text)
    if not marks and only_points and separator != ";":
        return None if any(seems_grouped(cells, ".") for cells in columns) else "."
    return marks.pop() if len(marks) == 1 else None


def _has_leading_zero(data: bytes, separator: int) -> bool:
    """Whether a cell starts like 007. A quote, space, tab or line break can also stand before a cell."""
    if re.match(rb"0\d", data):
        return True
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _CACHED_BYTES):
        part = codes[start : start + _CACHED_BYTES + 2]
        found = (part[:-2] == separator) | (part[:-2] <= ord('"'))
        found &= part[1:-1] == ord("0")
        found &= part[2:] - np.uint8(ord("0")) < 10
        if found.any():
            # In 2024-01-05 09:30 the zero starts no cell.
            before = start + np.flatnonzero(found)
            in_time = (codes[before] == ord(" ")) & (
                codes[np.minimum(before + 3, len(codes) - 1)] == ord(":")
            )
            if not in_time.all():
                return True
    return False


@dataclass
class _Parser:
    source: TextSource
    blocks: list[Block]
    body: Body
    fields: int
    reading: Reading
    numbers: dict[int, Floats] = field(default_factory=dict)
    whole_numbers: set[int] = field(default_factory=set)
    """Columns in which a later 007 would be a code."""
    doubted: set[int] = field(default_factory=set)
    untidy: set[Block] = field(default_factory=set)
    """Blocks that Arrow cannot be left to parse."""

    def __post_init__(self) -> None:
        options = self.reading.options
        self._separator = options.separator or ","
        self._columns = area_of(options.range).columns
        self._decimal = options.decimal or "."
        self._gaps = {*USUAL_MARKS, *options.missing} - set(options.not_missing)
        fraction = rf"(?:[{self._decimal}]\d+)?(?:[eE][-+]?\d+)?" if options.decimal else ""
        self._plain = re.compile(rf"-?(?:0|[1-9]\d*){fraction}", re.ASCII).fullmatch

    def expect_numbers(self, position: int, sample: list[str]) -> None:
        filled = [cell for cell in sample if cell not in self._gaps]
        if filled and all(map(self._plain, filled)):
            self.numbers[position] = np.empty(sum(block.lines for block in self.blocks))
            if all(cell.isdigit() for cell in filled) or self.reading.options.decimal is None:
                self.whole_numbers.add(position)

    def run(self, text_columns: list[int]) -> dict[int, pa.DictionaryArray]:
        """Fills `numbers`, and gives the other columns as text."""
        pieces: dict[int, list[pa.Array]] = {position: [] for position in text_columns}
        count = 0
        for block, (rows, texts) in zip(
            self.blocks, in_parallel(lambda block: self._parse(block, text_columns), self.blocks), strict=True
        ):
            start = block.first_line - self.blocks[0].first_line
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

    def _parse(self, block: Block, text_columns: list[int]) -> tuple[int, dict[int, pa.Array]]:
        data = self.source.read(block.start, block.stop)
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
        start = block.first_line - self.blocks[0].first_line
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
        names = {position: str(position + self._columns.start) for position in kinds}
        if self._columns == slice(0, None) and self.fields != self.body.width:
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(self.fields))),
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
        if (0 not in numeric or 0 in as_text or parsed[0].null_count) and self._has_empty_row(data):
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
        names = [text_of(name).encode() for name in self.body.header[:2]]
        return (
            not any_numbers
            and bool(names)
            and any(mark.join(names) in data for mark in (separator, b'"%s"' % separator))
        )

    def _has_empty_row(self, data: bytes) -> bool:
        row = self._separator.encode() * (self.fields - 1)
        return any(
            data.startswith(row + end) or b"\n" + row + end in data
            for end in (b"\r\n" if b"\r" in data else b"\n",)
        )

    def _by_rows(
        self, data: bytes, block: Block, numeric: list[int], text_columns: list[int]
    ) -> dict[int, pa.Array]:
        grid = split_lines(data.decode(), self._separator, block.first_line)
        rows = self.body.tidy(replace(grid, rows=[row[self._columns] for row in grid.rows]))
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
        dressed = not matching(pick(texts, ~np.isnan(values)), f"[-+0-9eE {self._decimal}]+").all()
        if stray or dressed or (position in self.whole_numbers and are_codes(texts)):
            self.doubted.add(position)
        return values
