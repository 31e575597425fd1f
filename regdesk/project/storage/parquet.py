"""Plain columns to Parquet and back. Nothing but numbers, truth values and text is ever taken from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from regdesk.data.cells.arrow import array_of, texts_of
from regdesk.data.column import NO_LEVEL
from regdesk.project.storage.archive import Allowance, Archive, Packer, TooLarge
from regdesk.project.storage.records import Invalid, require

_CELL_BYTES = 8
_SAMPLE = 1000


def text_array(codes: NDArray[Any], levels: Sequence[str]) -> pa.Array:
    positions = array_of(np.asarray(codes, np.int32), codes != NO_LEVEL)
    return pa.DictionaryArray.from_arrays(positions, texts_of(levels))


def _repeats(array: pa.Array) -> bool:
    """Whether a dictionary of its values would pay for the time that it takes to build."""
    if array.type != pa.float64():
        return bool(pa.types.is_dictionary(array.type))
    sample = np.frombuffer(array.buffers()[1], np.int64, min(len(array), _SAMPLE))
    return 2 * len(np.unique(sample)) < len(sample)


def add_parquet(packer: Packer, member: str, names: Sequence[str], arrays: Sequence[pa.Array]) -> None:
    names = [name.encode(errors="replace").decode() for name in names]
    sink = pa.BufferOutputStream()
    written: list[pq.FileMetaData] = []
    pq.write_table(
        pa.Table.from_arrays(arrays, names),
        sink,
        row_group_size=max(len(arrays[0]), 1),
        use_dictionary=[name for name, array in zip(names, arrays, strict=True) if _repeats(array)],
        write_statistics=False,
        store_schema=False,
        write_page_checksum=True,
        metadata_collector=written,
    )
    _count(written[0], packer.allowance)
    packer.add(member, sink.getvalue().to_pybytes())


def _count(metadata: pq.FileMetaData, allowance: Allowance) -> None:
    """Not column by column: asked about a column whose entry is damaged, pyarrow ends the process."""
    require(metadata.num_row_groups == 1, "the rows are not in one group")
    group = metadata.row_group(0)
    require(group.num_rows == metadata.num_rows >= 0, "the rows do not add up")
    allowance.spend(max(group.total_byte_size, group.num_rows * metadata.num_columns * _CELL_BYTES))


@contextmanager
def _as_invalid() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise Invalid("the Parquet data is damaged") from error


class Parquet:
    """Each page has its own checksum, so damage to one column leaves the others readable."""

    def __init__(self, archive: Archive, member: str) -> None:
        content, self.is_sound = archive.read(member)
        with _as_invalid():
            metadata = pq.read_metadata(pa.BufferReader(content))
            # An Arrow schema is the one place where a file could name an extension type, and so code.
            require(not metadata.metadata, "the Parquet data has extras")
            try:
                _count(metadata, archive.allowance)
            except TooLarge:
                require(self.is_sound, "the sizes are damaged")
                raise
            self._file = pq.ParquetFile(
                pa.BufferReader(content),
                metadata=metadata,
                read_dictionary=list(range(metadata.num_columns)),
                page_checksum_verification=not self.is_sound,
            )
            schema = self._file.schema_arrow
            self.names: list[str] = schema.names
            self._types = schema.types

    def is_text(self, position: int) -> bool:
        return bool(self._types[position] == pa.dictionary(pa.int32(), pa.string()))

    def column(self, position: int, kind: pa.DataType | None) -> pa.Array:
        """A `kind` of None asks for text."""
        require(position < len(self._types), "a column is missing")
        require(self.is_text(position) if kind is None else self._types[position] == kind, "wrong type")
        rows = self._file.metadata.num_rows
        with _as_invalid():
            # Batches stop at the number of rows that was allowed for, whatever the pages hold.
            batches = self._file.reader.iter_batches(max(rows, 1), [0], [position], use_threads=False)
            chunks = pa.chunked_array([batch.column(0) for batch in batches], self._types[position])
            array = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
            array.validate(full=True)
        require(len(array) == rows, "a column is cut short")
        return array
