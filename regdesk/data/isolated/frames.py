"""What passes between the two processes: a JSON value, and bytes that go with it."""

import json
import struct
from typing import IO, Any

Frame = tuple[Any, bytes]
_SIZES = struct.Struct("<QQ")


def write_frame(stream: IO[bytes], message: object, numbers: bytes = b"") -> None:
    text = json.dumps(message, separators=(",", ":")).encode()
    stream.write(_SIZES.pack(len(text), len(numbers)) + text)
    stream.write(numbers)
    stream.flush()


def read_frame(stream: IO[bytes]) -> Frame:
    """Raises EOFError where the other process has ended."""

    def read(size: int) -> bytes:
        if len(content := stream.read(size)) < size:
            raise EOFError
        return content

    text, numbers = map(read, _SIZES.unpack(read(_SIZES.size)))
    return json.loads(text), numbers
