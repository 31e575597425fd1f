"""Recording what a computation reads from a table, to know later whether its result still holds."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_recording: ContextVar[tuple[object, Reads] | None] = ContextVar("recording", default=None)


class Reads:
    """Questions that were put to a table, with its answers. It may be consulted while it still grows."""

    def __init__(self) -> None:
        self._answers: dict[tuple[Callable[..., object], tuple[Hashable, ...]], object] = {}
        self._included: set[Reads] = set()

    def __bool__(self) -> bool:
        return bool(self._answers)

    @contextmanager
    def recording(self, table: object) -> Iterator[None]:
        token = _recording.set((table, self))
        try:
            yield
        finally:
            _recording.reset(token)

    def hold_for(self, table: object) -> bool:
        """In the order of asking, so a question can rely on the earlier answers, such as the rows."""
        return all(
            _same(question(table, *arguments), answer)
            for (question, arguments), answer in self._answers.copy().items()
        ) and all(other.hold_for(table) for other in self._included.copy())


def _same(new: object, old: object) -> bool:
    return new is old or (type(new) is type(old) and not isinstance(new, np.ndarray) and new == old)


def ask(table: object, question: Callable[..., T], *arguments: Hashable) -> T:
    """`question(table, *arguments)`. What is being computed depends on the answer, not on how it was found.

    The question is put again after each edit, on the GUI thread: it must be quick, and use nothing else.
    """
    recording = _recording.get()
    if recording is None or recording[0] is not table:
        return question(table, *arguments)
    token = _recording.set(None)
    try:
        answer = recording[1]._answers[question, arguments] = question(table, *arguments)
    finally:
        _recording.reset(token)
    return answer


def depend_on(reads: Reads) -> None:
    """For a computation that uses the result of another."""
    if recording := _recording.get():
        recording[1]._included.add(reads)


class RecordedField:
    """A field of a frozen dataclass, every use of which is recorded."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            # This tells `dataclass` that the field has no default.
            raise AttributeError(self._name)
        return ask(instance, self._stored)

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = value

    def _stored(self, instance: object) -> object:
        return vars(instance)[self._name]
