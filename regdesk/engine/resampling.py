"""Sums over resamples drawn with replacement, from how often each row or cluster is drawn.

Every piece of work has its own random stream, so a seed gives the same result on any number of cores.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import in_parallel, total
from regdesk.support.records import dataclass

_BLOCK_ROWS = 1024
_MOST_COUNTS = 300_000
_MOST_SUMS = 1_500_000
_COUNTS_IN_CACHE = 32_000


def random_stream(seed: int, *place: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=place)))


@dataclass(frozen=True, eq=False)
class Tally:
    """How often a batch of resamples draws the units of one block of rows."""

    rows: slice
    counts: Floats
    """A line for each resample and a column for each unit."""
    starts: Ints | None
    """Where in the block each cluster starts. None where the units are the rows."""

    def sums(self, values: Floats) -> Floats:
        """For each resample, the sum of each line of `values`."""
        by_unit = values if self.starts is None else np.add.reduceat(values, self.starts, axis=1)
        return self.counts @ by_unit.T

    def row_counts(self) -> Floats:
        if self.starts is None:
            return self.counts
        return np.repeat(self.counts, np.diff(self.starts, append=self.rows.stop - self.rows.start), axis=1)


@dataclass(frozen=True, eq=False)
class Units:
    """What is drawn: single rows, or clusters that are each a run of rows."""

    row_count: int
    starts: Ints | None = None
    """The first row of each cluster."""

    @property
    def count(self) -> int:
        return self.row_count if self.starts is None else len(self.starts)

    def groups(self) -> list[range]:
        """Runs of whole units, of about a block of rows each."""
        firsts = np.arange(0, self.row_count, _BLOCK_ROWS)
        cuts = firsts if self.starts is None else np.searchsorted(self.starts, firsts)
        return [range(*ends) for ends in pairwise(np.unique(np.append(cuts, self.count)).tolist())]

    def blocks(self, group: range) -> list[slice]:
        """Several only where large clusters make the group long."""
        if self.starts is None:
            return [slice(group.start, group.stop)]
        first = int(self.starts[group.start])
        stop = int(self.starts[group.stop]) if group.stop < self.count else self.row_count
        step = 2 * _BLOCK_ROWS
        return [slice(start, min(start + step, stop)) for start in range(first, stop, step)]

    def tally(self, group: range, rows: slice, counts: Floats) -> Tally:
        if self.starts is None:
            return Tally(rows, counts, None)
        starts = self.starts[group.start : group.stop]
        present = slice(np.searchsorted(starts, rows.start, "right") - 1, np.searchsorted(starts, rows.stop))
        return Tally(rows, counts[:, present], np.maximum(starts[present] - rows.start, 0))


def resampled_sums(
    units: Units, summarise: Callable[[Tally], Floats], width: int, reps: int, seed: int
) -> Iterator[Floats]:
    """Batch by batch, the total over the blocks of `summarise`, which gives `width` sums a resample."""
    groups = units.groups()
    blocks = [(number, rows) for number, group in enumerate(groups) for rows in units.blocks(group)]
    sizes = np.array([len(group) for group in groups])
    batch_size = max(1, min(_MOST_COUNTS // int(sizes.max()), _MOST_SUMS // max(width, len(groups))))
    batches = range(0, reps, batch_size)

    # Sharing out the draws among the groups first lets each be drawn alone, in cache.
    @lru_cache(maxsize=4)
    def shares(batch: int) -> Ints:
        size = min(batch_size, reps - batches[batch])
        return random_stream(seed, batch).multinomial(units.count, sizes / units.count, size)

    def of_piece(piece: int) -> Floats:
        batch, block = divmod(piece, len(blocks))
        number, rows = blocks[block]
        counts = _counts(random_stream(seed, batch, number), shares(batch)[:, number], len(groups[number]))
        return summarise(units.tally(groups[number], rows, counts))

    parts = in_parallel(of_piece, range(len(batches) * len(blocks)))
    for _ in batches:
        yield total(islice(parts, len(blocks)))


def _counts(random: np.random.Generator, draws: Ints, unit_count: int) -> Floats:
    """For each number of draws, how many fall on each unit."""
    counts = np.empty((len(draws), unit_count))
    step = max(1, _COUNTS_IN_CACHE // unit_count)
    for first in range(0, len(draws), step):
        lines = counts[first : first + step].reshape(-1)
        cells = np.repeat(np.arange(0, len(lines), unit_count), draws[first : first + step])
        cells += random.integers(unit_count, size=len(cells))
        lines[:] = np.bincount(cells, minlength=len(lines))
    return counts
