"""Dataclasses to JSON values and back, by their type hints, so that a new field is saved with no more code.

A file only ever supplies values. Which classes are built is decided by the hints.
"""

import dataclasses
import math
import types
import typing
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from functools import cache
from typing import Any, Literal, TypeVar

T = TypeVar("T")
_NOT_FINITE = ("inf", "-inf", "nan")
_LARGEST_WHOLE = 2**63 - 1


class Invalid(ValueError):
    """A stored value is not of the type or in the range that belongs there."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Invalid(what)


def _hints_of(record: type) -> dict[str, Any]:
    hints = typing.get_type_hints(record)
    return {field.name: hints[field.name] for field in dataclasses.fields(record)}


hints_of: Callable[[type], dict[str, Any]] = cache(_hints_of)


def _keys_of(record: type) -> dict[str, str]:
    """By field. One that has been renamed keeps its key."""
    return {field.name: field.metadata.get("saved_as", field.name) for field in dataclasses.fields(record)}


keys_of: Callable[[type], dict[str, str]] = cache(_keys_of)


def fields_of(record: object, without: Collection[str] = ()) -> dict[str, Any]:
    hints, keys = hints_of(type(record)), keys_of(type(record))
    return {
        keys[name]: encode(hint, getattr(record, name)) for name, hint in hints.items() if name not in without
    }


def encode(hint: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if value is None or hint is Any:
        return value
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    if origin in (types.UnionType, typing.Union):
        present = [argument for argument in arguments if argument is not type(None)]
        return encode(present[0] if len(present) == 1 else type(value), value)
    if origin in (Mapping, dict):
        pairs = [[encode(arguments[0], key), encode(arguments[1], item)] for key, item in value.items()]
        return dict(pairs) if arguments[0] is str else pairs
    if origin is tuple and arguments[-1] is not Ellipsis:
        return [encode(argument, item) for argument, item in zip(arguments, value, strict=True)]
    if origin in (tuple, list, frozenset):
        items = sorted(value) if origin is frozenset else value
        return list(items) if arguments[0] is str else [encode(arguments[0], item) for item in items]
    return _encode_single(hint, value)


def _encode_single(hint: Any, value: Any) -> Any:
    if hint is float:
        return float(value) if math.isfinite(value) else str(float(value))
    if hint in (int, bool, str):
        return hint(value)
    if isinstance(value, Enum):
        return value.value
    if typing.get_origin(hint) is Literal:
        return value
    raise TypeError(f"A project cannot hold a {hint}")


class Decoder:
    def __init__(self) -> None:
        self.unknown: set[str] = set()
        """Fields that were passed over, which a later release must have written."""

    def record(self, kind: type[T], stored: object, **given: object) -> T:
        """`given` are fields that are kept elsewhere. One that the file lacks takes its default."""
        if not isinstance(stored, dict):
            raise Invalid(f"a {kind.__name__} is not a record")
        hints, keys = hints_of(kind), keys_of(kind)
        self.unknown |= stored.keys() - keys.values()
        names = [name for name, key in keys.items() if key in stored and name not in given]
        values = {name: self.value(hints[name], stored[keys[name]]) for name in names}
        try:
            return kind(**values, **given)
        except TypeError as error:
            raise Invalid(f"a {kind.__name__} is incomplete") from error

    def value(self, hint: Any, stored: Any) -> Any:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is None:
            return self._single(hint, stored)
        if origin in (types.UnionType, typing.Union):
            return self._either(arguments, stored)
        if origin is Literal:
            require(stored in arguments, "a choice is unknown")
            return stored
        if origin in (Mapping, dict) and arguments[0] is str:
            require(isinstance(stored, dict), "a record was expected")
            return {key: self.value(arguments[1], item) for key, item in stored.items()}
        require(isinstance(stored, list), "a list was expected")
        if origin in (Mapping, dict):
            return dict(self._row(arguments, pair) for pair in stored)
        if origin is tuple and arguments[-1] is not Ellipsis:
            return self._row(arguments, stored)
        if arguments[0] is str:
            require(all(type(item) is str for item in stored), "text was expected")
            return origin(stored)
        return origin(self.value(arguments[0], item) for item in stored)

    def _row(self, hints: tuple[Any, ...], stored: Any) -> tuple[Any, ...]:
        require(isinstance(stored, list) and len(stored) == len(hints), "a list has the wrong length")
        return tuple(map(self.value, hints, stored))

    def _either(self, hints: tuple[Any, ...], stored: Any) -> Any:
        try:
            return self.value(hints[0], stored)
        except Invalid:
            if len(hints) == 1:
                raise
            return self._either(hints[1:], stored)

    def _single(self, hint: Any, stored: Any) -> Any:
        if type(stored) is int:
            require(abs(stored) <= _LARGEST_WHOLE or hint is Any, "a number is too large")
        if hint is Any or type(stored) is hint:
            return stored
        if hint is float and (type(stored) is int or stored in _NOT_FINITE):
            return float(stored)
        if dataclasses.is_dataclass(hint) and isinstance(hint, type):
            return self.record(hint, stored)
        require(issubclass(hint, Enum) and stored in [each.value for each in hint], "a value is mistyped")
        return hint(stored)
