"""Variables, stored a few at a time: their values in data/N.parquet and their settings in data/N.json."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdesk.data.cells.arrow import array_of, codes_of, floats_of, texts_of, values_of
from regdesk.data.column import NO_LEVEL, Column, Kind, level_order
from regdesk.project.storage.archive import Archive, Packer, json_bytes
from regdesk.project.storage.parquet import Parquet, add_parquet, text_array
from regdesk.project.storage.records import Decoder, Invalid, fields_of, require

_PART_BYTES = 16 << 20
_PART_COLUMNS = 250
_LEVEL_BYTES = 64


def in_parts(columns: Iterable[Column]) -> Iterator[list[Column]]:
    """Small enough that Cancel is prompt, and that damage in one place loses little."""
    part: list[Column] = []
    filled, names = 0, set[str]()
    for column in columns:
        size = column.values.nbytes + _LEVEL_BYTES * len(column.levels)
        is_of_another_table = part and (len(column) != len(part[0]) or column.name in names)
        if is_of_another_table or (part and (filled + size > _PART_BYTES or len(part) == _PART_COLUMNS)):
            yield part
            part, filled, names = [], 0, set()
        names.add(column.name)
        part.append(column)
        filled += size
    if part:
        yield part


def add_part(packer: Packer, number: int, columns: Sequence[Column]) -> None:
    packer.add(f"data/{number}.json", json_bytes([fields_of(column, ["values"]) for column in columns]))
    arrays = [
        text_array(c.values, c.levels) if c.is_text else array_of(np.asarray(c.values, np.float64))
        for c in columns
    ]
    add_parquet(packer, f"data/{number}.parquet", [column.name for column in columns], arrays)


class StoredColumns:
    def __init__(self, archive: Archive, number: int, decoder: Decoder) -> None:
        self.values = Parquet(archive, f"data/{number}.parquet")
        self._decoder = decoder
        self._settings: list[object] = []
        with suppress(Invalid):
            stored = archive.json(f"data/{number}.json")
            self._settings = stored if isinstance(stored, list) else []

    def column(self, position: int) -> Column:
        require(position < len(self._settings), "a variable has no settings")
        column = self._decoder.record(Column, self._settings[position], values=np.empty(0))
        column = self._filled(column, position)
        require(all(0 <= row < len(column) for row in column.stray_text), "text lies outside the rows")
        return column

    def bare_column(self, position: int) -> Column:
        """From the values alone, where the settings are lost."""
        require(position < len(self.values.names), "a variable is missing")
        column = Column.numeric(self.values.names[position], [])
        if self.values.is_text(position):
            levels = level_order(set(self.values.column(position, None).dictionary.to_pylist()))
            column = replace(column, kind=Kind.CATEGORICAL, levels=levels)
        return self._filled(column, position)

    def _filled(self, column: Column, position: int) -> Column:
        if not column.is_text:
            return replace(column, values=floats_of(self.values.column(position, pa.float64())))
        texts, levels = self.values.column(position, None), texts_of(column.levels)
        require(len(pc.unique(levels)) == len(levels), "a level is repeated")
        codes = codes_of(texts)
        if not texts.dictionary.equals(levels):
            found = pc.index_in(texts.dictionary, value_set=levels)
            require(not found.null_count, "a value is not among the levels")
            codes = np.append(values_of(found, np.int32, NO_LEVEL), np.int32(NO_LEVEL))[codes]
        return replace(column, values=codes)
