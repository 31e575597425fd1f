"""Row blocks: a matrix is visited a cache-sized piece at a time, on all cores, and never held whole."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from regdesk.engine.arrays import Floats, Ints, distinct_values, sums_by
from regdesk.support.progress import POLL_SECONDS, Job, checkpoint, is_pooled
from regdesk.support.records import dataclass

T = TypeVar("T")
S = TypeVar("S")

_WORKERS = min(os.cpu_count() or 1, 8)
_POOL = ThreadPoolExecutor(_WORKERS, thread_name_prefix="blocks")
_BLOCK_VALUES = 800_000
_FEWEST_ROWS = 1024
_FEWEST_ROWS_SHARED = 200_000


class RowSource(Protocol):
    """A matrix that can produce any run of its rows."""

    @property
    def row_count(self) -> int: ...

    @property
    def width(self) -> int: ...

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        """Write the rows into `out`, a line for each column. Subtracting `centres` here saves a pass."""


@dataclass(frozen=True)
class Columns:
    """A row source over columns that are already in memory."""

    columns: Sequence[Floats]

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    @property
    def width(self) -> int:
        return len(self.columns)

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        for line, column, centre in zip(out, self.columns, centres, strict=True):
            np.subtract(column[rows], centre, out=line)


def read_block(
    source: RowSource, rows: slice | None = None, centres: Floats | None = None, spare: int = 0
) -> Floats:
    """The rows (all by default) less any `centres`, transposed, above `spare` unset lines."""
    rows = rows or slice(0, source.row_count)
    block = np.empty((source.width + spare, len(range(rows.start, rows.stop, rows.step or 1))))
    source.fill(rows, np.zeros(source.width) if centres is None else centres, block[: source.width])
    return block


def row_blocks(row_count: int, width: int) -> list[slice]:
    """Of equal size, and an even number of them where there is much to share, so that no core waits."""
    longest = max(_FEWEST_ROWS, _BLOCK_VALUES // max(width, 1))
    pairs = math.ceil(row_count / 2 / longest)
    step = math.ceil(row_count / 2 / pairs) if 2 * row_count > longest else longest
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def in_parallel(work: Callable[[S], T], pieces: Sequence[S]) -> Iterator[T]:
    """Results in the order of `pieces`, so sums do not depend on the number of cores.

    Reports progress and can be cancelled. Called from within `work`, it takes the pieces in turn.
    """
    if len(pieces) == 1 or is_pooled():
        for piece in pieces:
            checkpoint()
            yield work(piece)
        return
    job = Job(pooled=True)
    # Only a few results wait at a time, which bounds memory and makes Cancel prompt.
    waiting: deque[Future[T]] = deque()
    try:
        for index, piece in enumerate(pieces):
            checkpoint(index / len(pieces))
            waiting.append(_submit(job, partial(work, piece)))
            if len(waiting) > 2 * _WORKERS:
                yield _awaited(waiting.popleft())
        while waiting:
            yield _awaited(waiting.popleft())
    finally:
        job.cancelled = True


def for_each(work: Callable[[S], T], pieces: Sequence[S], row_count: int) -> list[T]:
    """For pieces that each visit so many rows. Few rows are not worth handing to another thread."""
    return list((in_parallel if row_count >= _FEWEST_ROWS_SHARED else map)(work, pieces))


def cancellable(work: Callable[[], T]) -> T:
    """For one long numpy call, so that Cancel need not wait for it."""
    if is_pooled():
        return work()
    job = Job(pooled=True)
    try:
        return _awaited(_submit(job, work))
    finally:
        job.cancelled = True


def _submit(job: Job, work: Callable[[], T]) -> Future[T]:
    """With the caller's context, so that what the work reads is recorded as the caller's."""
    context = copy_context()
    return _POOL.submit(lambda: context.run(job.run, work))


def _awaited(future: Future[T]) -> T:
    checkpoint()
    while not wait([future], POLL_SECONDS).done:
        checkpoint()
    return future.result()


def inner_products(lines: Floats, others: Floats) -> Floats:
    """`lines @ others.T`. For a small result `@` keeps the GIL, and the other cores would wait."""
    products: Floats = np.dot(lines, others.T)
    return products


def sums_by_group(lines: Callable[[slice], Floats], groups: Ints, blocks: Sequence[slice]) -> Floats:
    """A row for each group, numbered from 0, and a column for each of the lines that a block gives."""

    def of_block(rows: slice) -> tuple[Ints, Floats]:
        present, codes = distinct_values(groups[rows])
        if len(starts := np.flatnonzero(np.diff(codes, prepend=-1))) == len(present):
            # Each group's rows stand together.
            return present[codes[starts]], np.add.reduceat(lines(rows), starts, axis=1).T
        sums = np.array([sums_by(codes, line) for line in lines(rows)])
        return present, sums.reshape(-1, len(present)).T

    sums = np.zeros((0, 0))
    for present, part in in_parallel(of_block, blocks):
        sums = sums if len(sums) else np.zeros((int(groups.max()) + 1, part.shape[1]))
        sums[present] += part
    return sums


def total(parts: Iterable[Floats]) -> Floats:
    """The sum of at least one freshly made array."""
    remaining = iter(parts)
    result = next(remaining)
    for part in remaining:
        result += part
    return result
