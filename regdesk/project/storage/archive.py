"""A zip file's members, in memory only, within limits, and as far as a damaged file still has them."""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from regdesk.project.storage.records import Invalid, require
from regdesk.support.errors import UserError

MOST_BYTES = 8 << 30
"""For all that a project unpacks to: a thousand million cells."""
MOST_MEMBER_BYTES = 512 << 20
_MOST_MEMBERS = 10_000
_SIGNATURE = b"PK\x03\x04"
_HEADER = struct.Struct("<4s4xH4xIIIHH")
_UNSTATED = (0, 0xFFFFFFFF)
"""As a size in a member's own header, where another program has packed the zip afresh."""
_STRIDE = 1 << 20


class TooLarge(UserError):
    def __init__(self) -> None:
        super().__init__(
            f"A project can hold {MOST_BYTES >> 30} GB of data, with {MOST_MEMBER_BYTES >> 20} MB in any one "
            "variable, and this one is larger. Split the data over several projects."
        )


class Allowance:
    """Saving counts as opening does, so that nothing is saved that would then be refused."""

    def __init__(self) -> None:
        self._left = MOST_BYTES

    def spend(self, size: int) -> None:
        if size > min(self._left, MOST_MEMBER_BYTES):
            raise TooLarge
        self._left -= size


def json_bytes(value: object) -> bytes:
    """Piece by piece: one call of `json.dumps` on a million labels would hold up the window."""
    text = io.StringIO()
    json.dump(value, text)
    return text.getvalue().encode()


class Packer(zipfile.ZipFile):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, "w")
        self.allowance = Allowance()

    def add(self, name: str, content: bytes) -> None:
        """With no date, user or system in its header."""
        member = zipfile.ZipInfo(name)
        member.create_system = 0
        packed_already = name.endswith(".parquet")
        if not packed_already:
            self.allowance.spend(len(content))
        self.writestr(member, content, zipfile.ZIP_STORED if packed_already else zipfile.ZIP_DEFLATED, 1)


class _Member(NamedTuple):
    start: int
    method: int
    crc: int
    packed: int
    size: int


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.allowance = Allowance()
        self.is_whole = True
        try:
            self._members = dict(self._listed())
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError, struct.error):
            self.is_whole = False
            self._members = dict(self._found())

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def _listed(self) -> Iterator[tuple[str, _Member]]:
        with zipfile.ZipFile(self._file) as index:
            require(len(index.filelist) <= _MOST_MEMBERS, "too many members")
            for each in index.filelist:
                name, member = self._header(each.header_offset)
                sizes_agree = member.size in (each.file_size, *_UNSTATED) and member.packed in (
                    each.compress_size,
                    *_UNSTATED,
                )
                require(name == each.filename and sizes_agree, "the index is wrong")
                yield name, member._replace(crc=each.CRC, packed=each.compress_size, size=each.file_size)

    def _header(self, offset: int) -> tuple[str, _Member]:
        require(offset >= 0, "the index is wrong")
        self._file.seek(offset)
        _, method, crc, packed, size, name_size, extra_size = _HEADER.unpack(self._file.read(_HEADER.size))
        name = self._file.read(name_size).decode(errors="replace")
        return name, _Member(self._file.tell() + extra_size, method, crc, packed, size)

    def _found(self) -> Iterator[tuple[str, _Member]]:
        """The index is at the end, which a file cut short lacks. Each member has a header of its own too."""
        offset = 0
        for _ in range(_MOST_MEMBERS):
            self._file.seek(offset)
            piece = self._file.read(_STRIDE)
            if len(piece) < _HEADER.size:
                return
            at = piece.find(_SIGNATURE)
            if at >= 0:
                with suppress(struct.error):
                    yield self._header(offset + at)
            offset += at + 1 if at >= 0 else len(piece) - len(_SIGNATURE)

    def read(self, name: str) -> tuple[bytes, bool]:
        """The content, and whether its checksum is right."""
        require(name in self._members, f"{name} is missing")
        member = self._members[name]
        size = max(member.size, member.packed)
        if size > MOST_MEMBER_BYTES:
            require(self.is_whole, f"{name} has a damaged header")
            raise TooLarge
        if not name.endswith(".parquet"):
            self.allowance.spend(member.size)
        self._file.seek(member.start)
        content = self._file.read(member.packed)
        if member.method != zipfile.ZIP_STORED:
            try:
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, member.size + 1)
            except zlib.error as error:
                raise Invalid(f"{name} does not unpack") from error
        return content, len(content) == member.size and zlib.crc32(content) == member.crc

    def json(self, name: str) -> Any:
        content, sound = self.read(name)
        require(sound, f"{name} is damaged")
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"{name} is not JSON") from error
