"""A text file as blocks of whole lines in UTF-8, which can be read again and in any order."""

import io
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from regdesk.data.readers.limits import check_memory, check_size
from regdesk.data.readers.reading import FileReading, WrongChoice
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

BLOCK_BYTES = 2**21
Opener = Callable[[], BinaryIO]


@dataclass(frozen=True)
class LineBlock:
    start: int
    stop: int
    first_line: int
    lines: int


@dataclass(frozen=True)
class TextSource:
    open: Opener
    blocks: list[LineBlock]

    @property
    def size(self) -> int:
        return self.blocks[-1].stop if self.blocks else 0

    def read(self, start: int, stop: int) -> bytes:
        with self.open() as file:
            file.seek(start)
            return file.read(stop - start)

    def offset_of(self, line: int) -> int:
        for block in self.blocks:
            if line < block.first_line + block.lines:
                data = np.frombuffer(self.read(block.start, block.stop), np.uint8)
                starts = [0, *(np.flatnonzero(data == ord("\n")) + 1)]
                return block.start + int(starts[max(line - block.first_line, 0)])
        return self.size

    def lines(self, first: int, stop: int) -> list[LineBlock]:
        """The blocks, cut to these lines."""
        start, end = self.offset_of(first), self.offset_of(stop)
        kept = []
        for block in self.blocks:
            top, bottom = max(block.first_line, first), min(block.first_line + block.lines, stop)
            if top < bottom:
                kept.append(LineBlock(max(block.start, start), min(block.stop, end), top, bottom - top))
        return kept


def text_source(opener: Opener, reading: FileReading) -> TextSource:
    """UTF-8 is parsed where it lies, which spares a large file from being held in memory."""
    blocks = _blocks(opener) if reading.options.encoding in (None, "utf-8") else None
    if blocks is not None:
        reading.found(encoding="utf-8")
        return TextSource(opener, blocks)
    with opener() as file:
        check_memory(4 * file.seek(0, io.SEEK_END))
        file.seek(0)
        text = _whole_text(file.read(), reading)
    # DOS programs end a file with Ctrl+Z.
    data = text.rstrip("\0\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").encode()
    if (blocks := _blocks(lambda: io.BytesIO(data))) is None:
        raise _not_text()
    return TextSource(lambda: io.BytesIO(data), blocks)


def decoded(data: bytes) -> "UnicodeDammit":
    """Text whose encoding nobody has named."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])


def _not_text() -> WrongChoice:
    return WrongChoice(
        "is not text or any other data that regdesk knows. If it is text, choose its encoding.", "--encoding"
    )


def _whole_text(data: bytes, reading: FileReading) -> str:
    if encoding := reading.options.encoding:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise WrongChoice(
                f"cannot be read as {encoding} text. Choose another encoding.", "--encoding"
            ) from error
    found = decoded(data)
    if found.contains_replacement_characters:
        raise _not_text()
    reading.found(encoding=found.original_encoding)
    if not str(found.original_encoding).startswith("utf"):
        reading.notices.append(
            f"Read the text as {found.original_encoding}. If letters look wrong, choose another encoding."
        )
    return found.unicode_markup or ""


def _blocks(opener: Opener) -> list[LineBlock] | None:
    """None unless it is all UTF-8 with ordinary line ends."""
    blocks, start, line, size = [], 0, 1, BLOCK_BYTES
    with opener() as file:
        while data := file.read(size):
            checkpoint()
            last = len(data) < size
            end = len(data) if last else _last_row_end(data)
            if end and not _is_utf8_lines(data, end):
                return None
            if end:
                lines = np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord("\n")) + (
                    data[end - 1] != ord("\n")
                )
                blocks.append(LineBlock(start, start + end, line, int(lines)))
                start, line = start + end, line + int(lines)
            if not end or (line > 1 and blocks[-1].lines < 200 and size < 8 * BLOCK_BYTES):
                # Each block costs time for every column, so long lines get larger blocks.
                size *= 2
                check_memory(4 * size)
            file.seek(start)
    check_size(line - 2, 1)
    return blocks


def _last_row_end(data: bytes) -> int:
    """After the last line break that is not inside quotes."""
    end = cut = data.rfind(b"\n") + 1
    if b'"' not in data:
        return end
    quotes = int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord('"')))
    for _ in range(1000):
        if quotes % 2 == 0:
            return cut or end
        previous = data.rfind(b"\n", 0, cut - 1) + 1
        quotes, cut = quotes - data.count(b'"', previous, cut), previous
    # No cell is that long: the odd mark stands for inches or seconds.
    return end


def _is_utf8_lines(data: bytes, end: int) -> bool:
    if b"\0" in data or data.endswith(b"\x1a"):
        return False
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8, end)
        if codes[-1] == ord("\r") or ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
            return False
    try:
        return data.isascii() or bool(data[:end].decode())
    except UnicodeDecodeError:
        return False
