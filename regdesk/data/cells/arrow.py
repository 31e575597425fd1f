"""Between Arrow and numpy by their buffers: pyarrow's own conversions import pandas, which takes 0.3 s."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from regdesk.data.column import NO_LEVEL
from regdesk.engine.arrays import Floats, Ints, Mask

_PIECE = 50_000
Texts: TypeAlias = "pa.Array"
"""An Arrow array of strings."""


def texts_of(cells: Sequence[str | None]) -> Texts:
    """An Arrow array of the texts, with "" for None."""
    if len(cells) > _PIECE:
        # In pieces, so that other threads get their turn.
        return pa.concat_arrays([texts_of(cells[at : at + _PIECE]) for at in range(0, len(cells), _PIECE)])
    encoded = [cell.encode(errors="replace") if cell else b"" for cell in cells]
    offsets = np.zeros(len(encoded) + 1, dtype=np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def array_of(values: NDArray[Any], present: Mask | None = None) -> pa.Array:
    """Numbers or truths, null where they are not `present`."""
    content = _packed(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _packed(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, content])


def values_of(array: pa.Array, dtype: DTypeLike, gap: float) -> NDArray[Any]:
    """Fixed-width values, with `gap` for each null. Where there is none, this is a view."""
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()[:2]
    values = np.frombuffer(data, dtype, array.offset + len(array))[array.offset :]
    return np.where(_bits(validity, array), values, gap) if array.null_count else values


def floats_of(array: pa.Array) -> Floats:
    """An Arrow array of numbers, or of plain numeric text, as floats."""
    return values_of(array if array.type == pa.float64() else array.cast(pa.float64()), np.float64, np.nan)


def codes_of(coded: pa.DictionaryArray) -> Ints:
    """Each row's position in the dictionary."""
    return values_of(coded.indices, np.int32, NO_LEVEL)


def mask_of(truths: pa.Array) -> Mask:
    return _bits(truths.buffers()[1], truths) if len(truths) else np.zeros(0, dtype=bool)


def pick(array: pa.Array, rows: Ints | Mask) -> pa.Array:
    return array.take(array_of(np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)))


def _packed(truths: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(truths, bitorder="little"))


def _bits(buffer: pa.Buffer, array: pa.Array) -> Mask:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)
