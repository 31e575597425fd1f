"""In the child: SPSS, Stata and SAS files, through pyreadstat."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat
from pyreadstat._readstat_parser import parser_entry_point

from regdesk.data.isolated.frames import Frame


class _WatchedFile(io.BufferedReader):
    """pyreadstat holds the interpreter except while it calls this, which lets progress be reported."""

    done = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.done += size or 0
        return super().read(size)


class Source:
    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._file: _WatchedFile | None = None
        self._size = 1

    @property
    def progress(self) -> float:
        return min(self._file.done / self._size, 1) if self._file else 0

    def _read(self, parser: str, encoding: str | None, **settings: Any) -> Any:
        # The public read_por has no `user_missing`, and so blanks the codes.
        settings |= {"parser_format": parser, "encoding": encoding}
        settings |= {"user_missing": parser in ("sav/zsav", "por"), "disable_datetime_conversion": True}
        self._size = self._path.stat().st_size
        with _WatchedFile(io.FileIO(self._path)) as self._file:
            return parser_entry_point(self._file, output_format="dict", **settings)

    def shape(self, parser: str, encoding: str | None) -> Iterator[Frame]:
        """Rows, where the file tells, and the bytes that each column stores for one."""
        about = self._read(parser, encoding, metadataonly=True)[1]
        yield [about.number_rows, list(about.variable_storage_width.values())], b""

    def variables(self, parser: str, encoding: str | None) -> Iterator[Frame]:
        cells, about = self._read(parser, encoding)
        for name, label in zip(about.column_names, about.column_labels, strict=True):
            is_text = about.readstat_variable_types[name] == "string"
            variable = {
                "name": name,
                "label": label or "",
                "format": about.original_variable_types.get(name) or "",
                "measure": about.variable_measure.get(name),
                "label_set": about.variable_to_label.get(name),
                "labels": list(about.variable_value_labels.get(name, {}).items()),
                "missing": [(limits["lo"], limits["hi"]) for limits in about.missing_ranges.get(name, ())],
                "texts": cells.pop(name) if is_text else None,
            }
            yield variable, b"" if is_text else np.array(cells.pop(name), dtype=np.float64).tobytes()

    def label_sets(self) -> Iterator[Frame]:
        """Of a SAS catalogue."""
        sets = pyreadstat.read_sas7bcat(str(self._path), output_format="dict")[1].value_labels
        yield {name: list(labels.items()) for name, labels in sets.items()}, b""
