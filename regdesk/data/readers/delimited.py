"""Text files with one row to a line."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from regdesk.data.column import Column, Kind
from regdesk.data.readers.options import ImportOptions
from regdesk.errors import UserError


def read_delimited(path: Path, options: ImportOptions) -> list[Column]:
    try:
        parsed = pyarrow.csv.read_csv(
            path,
            parse_options=pyarrow.csv.ParseOptions(delimiter=options.separator or ","),
            convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True, null_values=["", "NA"]),
        )
    except (OSError, pa.ArrowInvalid) as error:
        raise UserError(f"“{path.name}” could not be read: {error}") from error
    columns = []
    for name, cells in zip(parsed.column_names, parsed.columns, strict=True):
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            columns.append(Column.numeric(name, cells.to_numpy()))
        else:
            texts = cells.cast(pa.string()).to_pylist()
            unique = len(set(texts)) > 0.9 * len(texts)
            columns.append(Column.of_text(name, texts, Kind.IDENTIFIER if unique else Kind.CATEGORICAL))
    return columns
