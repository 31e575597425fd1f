"""Runs of cells as text, without a Python loop over numbers. Loading this loads pyarrow."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdesk.data.cells.arrow import Texts, pick, texts_of
from regdesk.data.column import NO_LEVEL, Column, Kind, date_text
from regdesk.engine.arrays import Ints
from regdesk.progress import checkpoint

_BLOCK_CELLS = 200_000
Spelling = Callable[[str], str]


def cell_texts(column: Column, rows: Ints, spell: Spelling = str) -> Texts:
    """As entered, with every digit; empty for a gap. `spell` rewrites whatever is no number or date."""
    values = column.values[rows]
    if column.is_text:
        used, places = np.unique(values, return_inverse=True)
        labels = ["" if code == NO_LEVEL else spell(column.levels[code]) for code in used.tolist()]
        return pick(texts_of(labels), places)
    gaps = np.flatnonzero(np.isnan(values))
    if column.kind is Kind.DATE:
        distinct, places = np.unique(np.nan_to_num(values), return_inverse=True)
        texts = texts_of([date_text(days) for days in distinct.tolist()])
    else:
        numbers = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values + 0.0)])
        texts, places = numbers.cast(pa.string()), np.arange(len(values))
    if not len(gaps):
        return pick(texts, places)
    stray = gaps[np.isin(rows[gaps], list(column.stray_text))]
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
    between, end, nothing = texts_of([separator, "\n", ""])
    step = max(1000, _BLOCK_CELLS // len(columns))
    for start in range(0, len(rows), step):
        cells = []
        for column in columns:
            checkpoint(start / len(rows))
            cells.append(cell_texts(column, rows[start : start + step], cell))
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, between), nothing, end)
        _, offsets, data = lines.buffers()
        yield data[: int(np.frombuffer(offsets, np.int32)[len(lines)])].to_pybytes()
