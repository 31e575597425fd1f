"""`dataclass`, with the methods that need no compiling shared among all classes.

The standard one compiles six methods for a frozen class, which took two fifths of the time to load regdesk.
This compiles only `__init__`. It is mypy that keeps a frozen class from being changed.
"""

import dataclasses
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass"]


def _dataclass(cls: Any = None, /, *, frozen: bool = False, eq: bool = True, **options: bool) -> Any:
    if cls is None:
        return partial(_dataclass, frozen=frozen, eq=eq, **options)
    # Without a docstring, one would be made by inspecting the signature.
    cls.__doc__ = cls.__doc__ or cls.__name__
    cls = dataclasses.dataclass(cls, repr=False, eq=False, **options)
    cls.__repr__ = _repr
    if eq:
        key = attrgetter("__class__", *(each.name for each in dataclasses.fields(cls) if each.compare))
        cls.__eq__ = lambda one, other: key(one) == key(other) if type(one) is type(other) else NotImplemented
        cls.__hash__ = (lambda record: hash(key(record))) if frozen else None
    return cls


def _repr(record: Any) -> str:
    shown = (
        f"{each.name}={getattr(record, each.name)!r}" for each in dataclasses.fields(record) if each.repr
    )
    return f"{type(record).__qualname__}({', '.join(shown)})"


if TYPE_CHECKING:
    from dataclasses import dataclass
else:
    dataclass = _dataclass
