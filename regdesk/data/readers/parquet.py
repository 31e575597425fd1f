"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from regdesk.data.cells.arrow import floats_of, values_of
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.readers.formats import PARQUET, damaged
from regdesk.data.readers.limits import check_size, check_unpacked
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.stored import coded_text_column, factor_column, named_columns, text_column
from regdesk.data.readers.zones import local_days
from regdesk.support.progress import checkpoint

_UNITS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def read_parquet(path: Path, reading: FileReading) -> list[Column]:
    columns, left_out = [], []
    with path.open("rb") as file:
        # Asking for a column chunk's metadata would end the process where the file is damaged.
        about = pyarrow.parquet.read_metadata(file)
        schema = about.schema.to_arrow_schema()
        # Text stays packed as the file has it: spread over its rows, it can take a thousand times the room.
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        parquet = pyarrow.parquet.ParquetFile(
            file, metadata=about, read_dictionary=texts, page_checksum_verification=True
        )
        names = schema.names
        check_size(about.num_rows, len(names))
        check_unpacked(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        distinct = list(dict.fromkeys(names))
        for position, name in enumerate(distinct):
            checkpoint(position / len(distinct))
            table = parquet.read([name])
            if table.num_rows != about.num_rows:
                raise damaged(PARQUET)
            for found, cells in zip(table.column_names, table.columns, strict=True):
                if found != name:
                    continue
                cells.validate(full=True)
                if (column := _column(name, cells.combine_chunks(), name in texts)) is not None:
                    columns.append(column)
                else:
                    left_out.append(name)
    return named_columns(columns, reading, left_out)


def _column(name: str, cells: pa.Array, is_text: bool = False) -> Column | None:
    kind, types = cells.type, pa.types
    if types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return None
    if types.is_dictionary(kind):
        codes = values_of(cells.indices.cast(pa.int32()), np.int32, NO_LEVEL)
        if is_text:
            return coded_text_column(name, cells.dictionary.cast(pa.string()), codes)
        return factor_column(name, cells.dictionary.cast(pa.string()).to_pylist(), codes, kind.ordered)
    if types.is_boolean(kind):
        return factor_column(name, ["FALSE", "TRUE"], values_of(cells.cast(pa.int32()), np.int32, NO_LEVEL))
    if types.is_date(kind):
        return _column(name, cells.cast(pa.timestamp("ms")))
    if types.is_timestamp(kind) or types.is_duration(kind) or types.is_time(kind):
        counts = cells.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
        seconds = floats_of(counts.cast(pa.float64(), safe=False)) / _UNITS_A_SECOND[kind.unit]
        if types.is_timestamp(kind):
            return Column(name, Kind.DATE, local_days(seconds, kind.tz or "UTC"))
        return Column.duration(name, seconds, "seconds")
    if types.is_decimal(kind):
        # Through text, which rounds correctly.
        return Column.numeric(name, floats_of(cells.cast(pa.string())))
    if types.is_floating(kind) or types.is_integer(kind) or types.is_null(kind):
        try:
            return Column.numeric(name, floats_of(cells))
        except pa.ArrowInvalid:
            pass  # Integers too long to hold exactly are identifiers.
    return text_column(name, cells.cast(pa.string()))
