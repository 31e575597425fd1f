"""The body of a long text file, read a block at a time.

A column that the first rows show to be plain numbers is parsed straight into its final array. If a later
block says otherwise, that column is read again as text, so the result is that of a short file.
"""

import re
from collections.abc import Sequence

import numpy as np

from regdesk.data.cells.numbers import seems_grouped
from regdesk.data.column import Column, Kind
from regdesk.data.readers.arithmetic import Cells
from regdesk.data.readers.assembling import columns_of, settle_decimal
from regdesk.data.readers.block_parser import BlockParser, LongText
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import TableHeader
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.rows import Row, text_of

_SAMPLE_CELLS = 4000


def read_blocks(
    text: LongText, top: Grid, bottom: Grid, heading: TableHeader, reading: FileReading
) -> list[Column]:
    """`top` and `bottom` are the first and the last lines of the data."""
    width = heading.body.width
    check_size(text.line_count, width)
    sample = heading.body.afresh().tidy(top).rows[: max(12, _SAMPLE_CELLS // width)]
    cells = dict(sorted(_parsed(text, sample, heading, reading).items()))
    settle_decimal([each.dictionary for each in cells.values() if not isinstance(each, np.ndarray)], reading)
    return columns_of(cells, heading, sample, bottom, reading)


def _parsed(
    text: LongText, sample: Sequence[Row], heading: TableHeader, reading: FileReading
) -> dict[int, Cells]:
    positions = range(heading.body.width)
    first_cells = [[text_of(row[position]) for row in sample] for position in positions]
    if reading.options.decimal is None:
        reading.found(decimal=_evident_decimal(first_cells, reading.options.separator))
    parser = BlockParser(text, heading.body, reading)
    for position, name in enumerate(heading.names):
        if name and reading.kind_of(name) in (None, Kind.NUMERIC):
            parser.expect_numbers(position, first_cells[position])
    texts = parser.run([position for position in positions if position not in parser.numbers])
    if parser.doubted:
        again = BlockParser(text, heading.body.afresh(), reading, untidy=parser.untidy)
        texts |= again.run(sorted(parser.doubted))
    return {**parser.numbers, **texts}


def _evident_decimal(columns: list[list[str]], separator: str | None) -> str | None:
    """The mark, where plain numbers such as 0.5 in the first rows leave no doubt."""
    text = "\n".join(cell for cells in columns for cell in cells)
    marks = set(re.findall(r"(?m)^-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+(?:[eE][-+]?\d+)?$", text))
    only_points = re.search(r"(?m)^-?\d+\.\d+$", text) and not re.search(r"\d,\d", text)
    if not marks and only_points and separator != ";":
        return None if any(seems_grouped(cells, ".") for cells in columns) else "."
    return marks.pop() if len(marks) == 1 else None
