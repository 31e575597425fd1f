"""Work that several threads may ask for at once, and that is done only once."""

import functools
import sys
import threading
from _thread import LockType
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextvars import Context
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from regdesk.support.progress import POLL_SECONDS, Job, can_be_cancelled, checkpoint, is_pooled

__all__ = ["SharedWork", "cached_property", "kept_in", "run_into", "switch_threads_often"]

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class SharedWork(Generic[T]):
    """For a job it runs on a thread of its own while anyone waits, so each waiter can be cancelled alone."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._waiters = 0
        self._attempt: tuple[Future[T], Job] | None = None

    def result(self) -> T:
        checkpoint()
        with self._lock:
            is_first, self._attempt = self._attempt is None, self._attempt or (Future(), Job())
            future, job = self._attempt
            self._waiters += 1
        try:
            if is_first and can_be_cancelled():
                threading.Thread(target=run_into, args=(future, job, self._work), name="shared").start()
            elif is_first:
                Context().run(run_into, future, job, self._work)
            while not wait([future], POLL_SECONDS).done:
                checkpoint(job.fraction)
            return future.result()
        finally:
            with self._lock:
                self._waiters -= 1
                if not self._waiters and (not future.done() or future.exception()):
                    job.cancelled, self._attempt = True, None


def switch_threads_often() -> None:
    # Windows waits in whole milliseconds, and would spin through anything less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.00002)


def run_into(future: Future[T], job: Job, work: Callable[[], T]) -> None:
    try:
        future.set_result(job.run(work))
    except BaseException as error:
        future.set_exception(error)


_UNDER_WAY: dict[tuple[int, Hashable], LockType] = {}


def kept_in(values: dict[K, T], key: K, work: Callable[[], T]) -> T:
    """`values[key]`, which one thread works out while the others wait. Each can be cancelled."""
    place, mine = (id(values), key), threading.Lock()
    mine.acquire()
    # The thread that is at work on it may need the pool, so the pool's own threads do not wait.
    while (first := _UNDER_WAY.setdefault(place, mine)) is not mine and not is_pooled():
        if first.acquire(timeout=POLL_SECONDS):
            first.release()
        else:
            checkpoint()
    try:
        return values[key] if key in values else values.setdefault(key, work())
    finally:
        if first is mine:
            del _UNDER_WAY[place]
            mine.release()


class _CachedProperty(functools.cached_property[Any]):
    """Python 3.11's has one lock for all instances, whose wait cannot be cancelled. Later ones have none."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if getattr(type(instance), name := str(self.attrname)) is not self:
            # Reached through `super()`: the overriding property is under way, and will keep its own value.
            return self.func(instance)
        return kept_in(vars(instance), name, functools.partial(self.func, instance))


if TYPE_CHECKING:
    from functools import cached_property
else:
    cached_property = _CachedProperty
