"""Whether a result is for readers, or only for R's text and the JSON, which need no words.

A result is always finished on the thread that computes it: what readers alone see is made then or never.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from regdesk.results.result import Words

T = TypeVar("T")

_has_readers = ContextVar("has_readers", default=True)


@contextmanager
def audience(readers: bool) -> Iterator[None]:
    token = _has_readers.set(readers)
    try:
        yield
    finally:
        _has_readers.reset(token)


def has_readers() -> bool:
    return _has_readers.get()


def for_readers(words: Callable[[T], Iterable[Words]], subject: T) -> list[Words]:
    """Everybody sees the notes, so the type lets none through here. Never keep the answer on a model."""
    return list(words(subject)) if has_readers() else []
