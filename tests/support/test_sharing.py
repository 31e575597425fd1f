import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from regdesk.engine.blocks import cancellable, in_parallel
from regdesk.support.progress import Cancelled, Job, checkpoint
from regdesk.support.sharing import SharedWork, cached_property

LONG = 30


class Slow:
    """Work that goes on until it is released or cancelled."""

    def __init__(self):
        self.started, self.release, self.stopped = threading.Event(), threading.Event(), threading.Event()
        self.calls = 0

    def __call__(self):
        self.calls += 1
        self.started.set()
        try:
            while not self.release.wait(0.002):
                checkpoint(0.5)
        finally:
            self.stopped.set()
        return 7


@pytest.fixture
def slow():
    return Slow()


@pytest.fixture
def threads(slow):
    with ThreadPoolExecutor(4) as pool:
        yield pool
        slow.release.set()


def waiting(threads, work):
    """Returns once the progress of the shared work has reached this waiter."""
    job = Job()
    future = threads.submit(job.run, work)
    while job.fraction is None and not future.done():
        threading.Event().wait(0.002)
    return job, future


def cancel(job, future):
    job.cancelled = True
    assert isinstance(future.exception(LONG), Cancelled)


@pytest.mark.parametrize("leaver", [0, 1])
def test_one_waiter_leaves_and_the_work_goes_on_for_the_other(slow, threads, leaver):
    shared = SharedWork(slow)
    waiters = [waiting(threads, shared.result) for _ in range(2)]
    cancel(*waiters.pop(leaver))
    slow.release.set()
    assert (waiters[0][1].result(LONG), shared.result(), slow.calls) == (7, 7, 1)


def test_work_stops_when_nobody_waits_and_starts_again_on_request(slow, threads):
    shared = SharedWork(slow)
    cancel(*waiting(threads, shared.result))
    assert slow.stopped.wait(LONG)
    slow.release.set()
    assert (shared.result(), slow.calls) == (7, 2)


def test_parallel_work_may_be_nested(threads):
    def inner(row):
        return sum(in_parallel(lambda column: cancellable(lambda: row * column), range(20)))

    assert threads.submit(list, in_parallel(inner, range(20))).result(LONG) == list(range(0, 3800, 190))


def test_cancel_reaches_work_inside_a_block(slow, threads):
    job = Job()
    future = threads.submit(job.run, lambda: list(in_parallel(lambda _: slow(), range(2))))
    assert slow.started.wait(LONG)
    cancel(job, future)
    assert slow.stopped.wait(LONG)


class Holder:
    def __init__(self, work):
        self.work = work

    @cached_property
    def value(self):
        return self.work()


def test_a_cached_property_holds_up_only_its_own_readers_who_can_cancel(slow, threads):
    holder = Holder(slow)
    _, first = waiting(threads, lambda: holder.value)
    assert threads.submit(lambda: Holder(lambda: 1).value).result(LONG) == 1
    cancel(*waiting(threads, lambda: (checkpoint(0.0), holder.value)))
    _, third = waiting(threads, lambda: (checkpoint(0.0), holder.value)[1])
    slow.release.set()
    assert (first.result(LONG), third.result(LONG), slow.calls) == (7, 7, 1)


def test_blocks_do_not_wait_for_a_property_that_needs_their_threads(slow, threads):
    holder = Holder(slow)
    waiting(threads, lambda: holder.value)
    holder.work = lambda: 7
    assert threads.submit(list, in_parallel(lambda _: holder.value, range(20))).result(LONG) == [7] * 20


def test_a_cached_property_can_build_on_the_one_that_it_overrides():
    class Plain:
        @cached_property
        def size(self):
            return 1

    class Larger(Plain):
        @cached_property
        def size(self):
            return super().size + 1

    larger = Larger()
    assert (larger.size, larger.size, Plain().size) == (2, 2, 1)
