"""The body of a long text file, read a block at a time.

A column that the first rows show to be plain numbers is parsed straight into its final array. If a later
block says otherwise, that column is read again as text, so the result is that of a short file.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from regdesk.data.cells.arrow import pick
from regdesk.data.cells.numbers import seems_grouped
from regdesk.data.column import Column, Kind
from regdesk.data.readers.block_parser import BlockParser, LongText, check_one_table
from regdesk.data.readers.from_text import column_names, finish_columns, read_column, settle_decimal
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import Heading
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import Reading
from regdesk.data.readers.rows import Row, text_of
from regdesk.data.readers.totals import END_ROWS, Cells, find_cases
from regdesk.engine.arrays import Mask
from regdesk.progress import checkpoint

_SAMPLE_CELLS = 4000


def read_blocks(text: LongText, top: Grid, bottom: Grid, heading: Heading, reading: Reading) -> list[Column]:
    """`top` and `bottom` are the first and the last lines of the data."""
    width = heading.body.width
    check_size(text.line_count, width)
    check_one_table(top, heading.body.header, reading)
    sample = heading.body.afresh().tidy(top).rows[: max(12, _SAMPLE_CELLS // width)]
    cells = _parsed(text, sample, heading, reading)
    cases = find_cases(cells.__getitem__, top[:END_ROWS], bottom, heading, reading)
    heading.body.note(reading.notices)
    if not cases.all():
        for position in cells:
            checkpoint()
            cells[position] = _only(cells[position], cases)
    texts = {at: each for at, each in sorted(cells.items()) if not isinstance(each, np.ndarray)}
    used = [at for at in range(width) if heading.names[at] or texts[at].dictionary[:2].to_pylist() != [""]]
    settle_decimal([coded.dictionary for coded in texts.values()], reading)
    del texts
    columns = []
    for name, position in zip(column_names(heading, used, reading), used, strict=True):
        checkpoint()
        columns.append(_column(name, cells.pop(position), reading))
    return finish_columns(columns, heading, used, sample, reading)


def _parsed(text: LongText, sample: Sequence[Row], heading: Heading, reading: Reading) -> dict[int, Cells]:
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


def _only(cells: Cells, rows: Mask) -> Cells:
    """Texts that only the other rows had are forgotten, so that Total is not left as a level."""
    if isinstance(cells, np.ndarray):
        return cells[rows]
    kept = pick(cells.indices, rows).dictionary_encode()
    return pa.DictionaryArray.from_arrays(kept.indices, cells.dictionary.take(kept.dictionary))


def _column(name: str, cells: Cells, reading: Reading) -> Column:
    if isinstance(cells, np.ndarray):
        return Column.numeric(name, cells)
    return read_column(name, cells, reading)


def _evident_decimal(columns: list[list[str]], separator: str | None) -> str | None:
    """The mark, where plain numbers such as 0.5 in the first rows leave no doubt."""
    text = "\n".join(cell for cells in columns for cell in cells)
    marks = set(re.findall(r"(?m)^-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+(?:[eE][-+]?\d+)?$", text))
    only_points = re.search(r"(?m)^-?\d+\.\d+$", text) and not re.search(r"\d,\d", text)
    if not marks and only_points and separator != ";":
        return None if any(seems_grouped(cells, ".") for cells in columns) else "."
    return marks.pop() if len(marks) == 1 else None
