"""R's serialisation format. Vectors, lists and attributes are kept; code and environments are passed over.

A workspace may hold objects of any type beside its data, and there is no way past one but through it.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.data.column import number_text
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import UnreadableData
from regdesk.data.readers.text_source import decoded
from regdesk.engine.arrays import Floats
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass


class Type(IntEnum):
    SYMBOL = 1
    PAIRS = 2
    CLOSURE = 3
    ENVIRONMENT = 4
    PROMISE = 5
    CALL = 6
    SPECIAL = 7
    BUILTIN = 8
    TEXT = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    COMPLEX = 15
    TEXTS = 16
    DOTS = 17
    LIST = 19
    EXPRESSION = 20
    BYTECODE = 21
    POINTER = 22
    WEAK_REFERENCE = 23
    RAW = 24
    S4 = 25
    ALTERNATIVE = 238
    PAIRS_WITH_ATTRIBUTES = 239
    CALL_WITH_ATTRIBUTES = 240
    BASE_ENVIRONMENT = 241
    EMPTY_ENVIRONMENT = 242
    REPEATED_CODE = 243
    CODE_TO_REPEAT = 244
    PERSISTENT = 247
    PACKAGE = 248
    NAMESPACE = 249
    BASE_NAMESPACE = 250
    MISSING_ARGUMENT = 251
    UNBOUND = 252
    GLOBAL_ENVIRONMENT = 253
    NULL = 254
    REFERENCE = 255


_LINKED = (Type.PAIRS, Type.CLOSURE, Type.PROMISE, Type.CALL, Type.DOTS)
_LINKED_CODE = (Type.PAIRS, Type.CALL, Type.PAIRS_WITH_ATTRIBUTES, Type.CALL_WITH_ATTRIBUTES)
_BARE = (Type.BASE_ENVIRONMENT, Type.EMPTY_ENVIRONMENT, *range(Type.BASE_NAMESPACE, Type.REFERENCE))
_DTYPES: dict[int, str] = {Type.LOGICAL: ">i4", Type.INTEGER: ">i4", Type.DOUBLE: ">f8"}
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_LATIN1, _UTF8, _ASCII = 1 << 14, 1 << 15, 1 << 18
_NO_INTEGER = -(2**31)
_TWO_INTEGERS = struct.Struct(">ii")


@dataclass(eq=False)
class RObject:
    type: int
    value: Any = None
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def __getitem__(self, attribute: str) -> "RObject":
        return self.attributes.get(attribute, NULL)

    def numbers(self) -> Floats:
        if self.type not in _DTYPES:
            return np.empty(0)
        if isinstance(self.value, range):
            check_size(len(self.value), 1)
            return np.arange(self.value.start, self.value.stop, self.value.step, dtype=np.float64)
        # R's NA is a signalling NaN, which makes later arithmetic warn.
        with np.errstate(invalid="ignore"):
            gaps = np.isnan(self.value) if self.type == Type.DOUBLE else self.value == _NO_INTEGER
            return np.where(gaps, np.nan, self.value)

    def texts(self) -> list[str]:
        """NA is empty text."""
        if self.type != Type.TEXTS:
            return []
        if isinstance(self.value, RObject):
            return ["" if np.isnan(number) else number_text(number) for number in self.value.numbers()]
        return list(self.value)


NULL = RObject(Type.NULL)


def parse(content: bytes) -> RObject:
    """An rds file's object, or an RData file's as pairs of a name and an object."""
    start = 5 if content.startswith(b"RD") else 0
    parser = (_TextParser if content[start : start + 1] == b"A" else _Parser)(content, start + 2)
    version, _writer, _oldest_reader = (parser.integer() for _ in range(3))
    if version == 3:
        parser.string(parser.integer())  # The writer's encoding.
    try:
        return parser.item()
    except RecursionError as error:
        raise UnreadableData(
            "holds an object nested too deeply to read. In R, save the data frame alone with saveRDS()."
        ) from error


class _Parser:
    def __init__(self, content: bytes, start: int) -> None:
        self._content, self._at = content, start
        self._references: list[RObject] = []

    def integer(self) -> int:
        self._at += 4
        return int(struct.unpack_from(">i", self._content, self._at - 4)[0])

    def array(self, dtype: str, length: int) -> NDArray[Any]:
        values = np.frombuffer(self._content, dtype, length, self._at)
        self._at += values.nbytes
        return values

    def string(self, length: int) -> bytes:
        return self.array("u1", length).tobytes()

    def raw(self, length: int) -> None:
        self.array("u1", length)

    def texts(self, length: int) -> list[str]:
        content, at, unpack, texts = self._content, self._at, _TWO_INTEGERS.unpack_from, []
        for count in range(length):
            if not count % 50_000:
                checkpoint(at / len(content))
            flags, size = unpack(content, at)
            start = at + 8
            at = start + size if size > 0 else start
            texts.append(content[start:at].decode() if flags & _ASCII else _text(content[start:at], flags))
        if at > len(content):
            raise EOFError
        self._at = at
        return texts

    def length(self) -> int:
        length = self.integer()
        if length == -1:
            length = (self.integer() << 32) + self.integer() % 2**32
        if not 0 <= length <= len(self._content):
            raise EOFError
        return length

    def item(self, flags: int | None = None) -> RObject:
        checkpoint(self._at / len(self._content))
        flags = self.integer() if flags is None else flags
        kind = flags & 255
        if kind in _BARE:
            return NULL
        if kind == Type.REFERENCE:
            return self._references[(flags >> 8 or self.integer()) - 1]
        if kind in _LINKED:
            return self._linked(flags)
        if kind == Type.ALTERNATIVE:
            return self._alternative()
        item = RObject(kind)
        if kind in (Type.ENVIRONMENT, Type.POINTER, Type.WEAK_REFERENCE):
            self._references.append(item)
        item.value = self._value(kind, flags)
        if kind in (Type.SYMBOL, Type.PERSISTENT, Type.PACKAGE, Type.NAMESPACE):
            self._references.append(item)
        if flags & _HAS_ATTRIBUTES:
            item.attributes = dict(self.item().value or ())
        return item

    def _value(self, kind: int, flags: int) -> Any:
        match kind:
            case Type.LOGICAL | Type.INTEGER | Type.DOUBLE:
                return self.array(_DTYPES[kind], self.length())
            case Type.TEXTS:
                return self.texts(self.length())
            case Type.LIST | Type.EXPRESSION:
                return [self.item() for _ in range(self.length())]
            case Type.SYMBOL:
                return self.texts(1)[0]
            case Type.TEXT | Type.SPECIAL | Type.BUILTIN:
                return _text(self.string(size), flags) if (size := self.integer()) >= 0 else ""
            case Type.COMPLEX:
                self.array(">f8", 2 * self.length())
            case Type.RAW:
                self.raw(self.length())
            case Type.PERSISTENT | Type.PACKAGE | Type.NAMESPACE:
                self.integer()
                self.texts(self.length())
            case Type.ENVIRONMENT:
                self.integer()  # Whether it is locked.
                for _ in ("enclosure", "frame", "hash table", "attributes"):
                    self.item()
            case Type.POINTER:
                for _ in ("protected object", "tag"):
                    self.item()
            case Type.BYTECODE:
                self.integer()  # How many of its calls are repeated.
                self._pass_bytecode()
            case Type.S4 | Type.WEAK_REFERENCE:
                pass
            case _:
                raise ValueError(f"R has no type {kind}")
        return None

    def _linked(self, flags: int) -> RObject:
        """In a loop, since a workspace links thousands of objects."""
        item = RObject(flags & 255, [])
        while flags & 255 in _LINKED:
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item() if flags & _HAS_TAG else NULL
            item.value.append((tag.value if tag.type == Type.SYMBOL else "", self.item()))
            flags = self.integer()
        if (last := self.item(flags)) is not NULL:
            item.value.append(("", last))
        return item

    def _alternative(self) -> RObject:
        """A vector that R keeps in a short form, such as 1:1000. Other packages' forms are not read."""
        about, state, attributes = self.item(), self.item(), dict(self.item().value or ())
        form = about.value[0][1].value
        if form in ("compact_intseq", "compact_realseq"):
            length, first, step = map(int, state.numbers())
            return RObject(Type.DOUBLE, range(first, first + length * step, step), attributes)
        if form == "deferred_string":
            return RObject(Type.TEXTS, state.value[0][1], attributes)
        if form.startswith("wrap_"):
            wrapped = state.value[0][1] if state.type == Type.PAIRS else state.value[0]
            return RObject(wrapped.type, wrapped.value, attributes)
        return RObject(Type.ALTERNATIVE)

    def _pass_bytecode(self) -> None:
        self.item()
        for _ in range(self.length()):
            if (kind := self.integer()) == Type.BYTECODE:
                self._pass_bytecode()
            else:
                self._pass_constant(kind)

    def _pass_constant(self, kind: int) -> None:
        while kind in _LINKED_CODE or kind == Type.CODE_TO_REPEAT:
            if kind == Type.CODE_TO_REPEAT:
                _place, kind = self.integer(), self.integer()
            if kind in (Type.PAIRS_WITH_ATTRIBUTES, Type.CALL_WITH_ATTRIBUTES):
                self.item()
            self.item()  # The tag.
            self._pass_constant(self.integer())
            kind = self.integer()
        if kind == Type.REPEATED_CODE:
            self.integer()
        else:
            self.item()


class _TextParser(_Parser):
    """What `ascii = TRUE` writes: a line for each number or string."""

    def _line(self) -> bytes:
        start, self._at = self._at, self._content.index(b"\n", self._at) + 1
        return self._content[start : self._at].strip()

    def integer(self) -> int:
        return _NO_INTEGER if (line := self._line()) == b"NA" else int(line)

    def _double(self) -> float:
        line = self._line().decode()
        return np.nan if line == "NA" else float.fromhex(line) if "x" in line else float(line)

    def array(self, dtype: str, length: int) -> NDArray[Any]:
        read = self._double if "f" in dtype else self.integer
        return np.array([read() for _ in _watched(length)], dtype)

    def string(self, length: int) -> bytes:
        escaped = re.sub(rb"\\(.)", lambda found: b"?" if found[1] == b"?" else found[0], self._line())
        return escaped.decode("unicode_escape").encode("latin-1")

    def raw(self, length: int) -> None:
        for _ in _watched(length):
            self._line()

    def texts(self, length: int) -> list[str]:
        return [self._value(Type.TEXT, self.integer()) for _ in _watched(length)]


def _watched(length: int) -> Iterator[int]:
    for count in range(length):
        checkpoint()
        yield count


def _text(content: bytes, flags: int) -> str:
    if content.isascii() or flags & (_UTF8 | _LATIN1):
        return content.decode("cp1252" if flags & _LATIN1 else "utf-8", "replace")
    # R before 4.2 on Windows leaves text in the system's code page unmarked.
    return str(decoded(content).unicode_markup)
