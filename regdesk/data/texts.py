"""Runs of cells as text, without a Python loop over numbers. Loading this loads pyarrow."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdesk.data.cells.arrow import Texts, array_of, pick, texts_of
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.engine.arrays import Ints
from regdesk.engine.blocks import in_parallel

_BLOCK_CELLS, _FEWEST_ROWS = 200_000, 200
Spelling = Callable[[str], str]


def cell_texts(column: Column, rows: Ints, spell: Spelling = str) -> Texts:
    """As entered, with every digit; empty for a gap. `spell` rewrites whatever is text."""
    values = column.values[rows]
    if column.is_text:
        used, places = np.unique(values, return_inverse=True)
        labels = ["" if code == NO_LEVEL else spell(column.levels[code]) for code in used.tolist()]
        return pick(texts_of(labels), places)
    gaps = np.flatnonzero(np.isnan(values))
    is_spelt = column.kind in (Kind.DATE, Kind.DURATION)
    if is_spelt:
        distinct, places = np.unique(np.nan_to_num(values), return_inverse=True)
        texts = texts_of(list(map(column.spell, distinct.tolist())))
    else:
        texts, places = array_of(values + 0.0).cast(pa.string()), np.arange(len(values))
    if not len(gaps):
        return pick(texts, places) if is_spelt else texts
    stray = gaps[[row in column.stray_text for row in rows[gaps].tolist()]] if column.stray_text else gaps[:0]
    places[gaps] = len(texts)
    places[stray] = len(texts) + 1 + np.arange(len(stray))
    words = texts_of(["", *(spell(column.stray_text[row]) for row in rows[stray].tolist())])
    return pick(pa.concat_arrays([texts, words]), places)


def quoted(text: str, separator: str) -> str:
    """As spreadsheets quote a cell."""
    awkward = text.startswith(" ") or any(mark in text for mark in (separator, '"', "\n", "\r"))
    return '"' + text.replace('"', '""') + '"' if awkward else text


def delimited_lines(
    columns: Sequence[Column], rows: Ints, separator: str, spell: Spelling, headings: bool
) -> Iterator[bytes]:
    """UTF-8, many lines at a time, each with its line end."""

    def cell(text: str) -> str:
        return quoted(spell(text), separator)

    if headings:
        yield (separator.join(cell(column.name) for column in columns) + "\n").encode(errors="replace")

    def spelt(block: Ints) -> bytes:
        cells = [cell_texts(column, block, cell) for column in columns]
        return joined_lines([pc.binary_join_element_wise(*cells, texts_of([separator])[0]), "\n"])

    yield from in_blocks(spelt, rows, len(columns))


def in_blocks(spell: Callable[[Ints], bytes], rows: Ints, width: int) -> Iterator[bytes]:
    """The rows a few at a time, on all cores and in order."""
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // width)
    return in_parallel(spell, [rows[start : start + step] for start in range(0, len(rows), step)])


def joined_lines(pieces: Sequence["Texts | str"]) -> bytes:
    """Row after row, each made of its pieces. A `str` is the same in every row."""
    parts = [texts_of([piece])[0] if isinstance(piece, str) else piece for piece in (*pieces, "")]
    lines = pc.binary_join_element_wise(*parts)
    _, offsets, data = lines.buffers()
    return bytes(data[: int(np.frombuffer(offsets, np.int32)[len(lines)])])
