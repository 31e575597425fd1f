"""Files compressed with gzip, bzip2, xz or zstd, as R's are."""

import importlib
import io
from pathlib import Path
from typing import Any

from regdesk.data.readers.limits import check_unpacked
from regdesk.support.progress import checkpoint

_PACKERS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ\0": "lzma",
    b"\x28\xb5\x2f\xfd": "zstd",
}


def _packer(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(8)
    return next((module for start, module in _PACKERS.items() if head.startswith(start)), None)


def is_packed(path: Path) -> bool:
    return _packer(path) is not None


def _opened(path: Path) -> Any:
    if (packer := _packer(path)) == "zstd":
        import pyarrow

        return pyarrow.input_stream(path.open("rb"), compression=packer)
    return importlib.import_module(packer or "io").open(path, "rb")


def unpacked(path: Path, most: int | None = None) -> bytes:
    """The file's content, or its first bytes."""
    with _opened(path) as file:
        if most:
            return bytes(file.read(most))
        content = io.BytesIO()
        while piece := file.read(2**22):
            checkpoint()
            content.write(piece)
            check_unpacked(content.tell())
        return content.getvalue()
