"""Progress and cancellation for long work, without threading a parameter through every function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from regdesk.support.records import dataclass

T = TypeVar("T")

POLL_SECONDS = 0.05
"""How long a thread may wait for another between checkpoints."""


class Cancelled(Exception):
    """Raised at a checkpoint of a job that is no longer wanted."""


@dataclass(eq=False)
class Job:
    """What a watcher on another thread may read (`fraction`) and set (`cancelled`)."""

    cancelled: bool = False
    fraction: float | None = None
    span: tuple[float, float] = (0.0, 1.0)
    """The part of the whole that the work in hand stands for."""
    pooled: bool = False
    """It runs on the threads of `engine.blocks`."""

    def run(self, work: Callable[[], T]) -> T:
        token = _current.set(self)
        try:
            checkpoint()
            return work()
        finally:
            _current.reset(token)


_current: ContextVar[Job | None] = ContextVar("job", default=None)


def can_be_cancelled() -> bool:
    return _current.get() is not None


def is_pooled() -> bool:
    job = _current.get()
    return job is not None and job.pooled


def checkpoint(fraction: float | None = None) -> None:
    """Call a few times a second in any long loop. Does nothing outside a job."""
    job = _current.get()
    if job is None:
        return
    if job.cancelled:
        raise Cancelled
    if fraction is not None:
        job.fraction = job.span[0] + fraction * (job.span[1] - job.span[0])


@contextmanager
def portion(start: float, stop: float) -> Iterator[None]:
    """Progress reported inside counts as this part of the work around it."""
    job = _current.get() or Job()
    low, high = outer = job.span
    job.span = (low + start * (high - low), low + stop * (high - low))
    try:
        checkpoint(0.0)
        yield
    finally:
        job.span = outer
