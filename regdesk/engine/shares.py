"""How the explained sum of squares divides among a model's terms."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.submodels import TermSpace
from regdesk.engine.subsets import every_subset, needs
from regdesk.support.progress import checkpoint, portion

SWEEPS = 100


def average_squares(space: TermSpace) -> Floats:
    """What each term adds, averaged over every order of entry in which interactions follow their parts."""
    rss, ranks = every_subset(space)
    codes = np.arange(len(rss))
    sizes = np.bitwise_count(codes)
    open_to = [
        codes[(codes >> term & 1 == 0) & (codes & needed == needed)]
        for term, needed in enumerate(needs(space.inside))
    ]
    # The number of orders that lead up to each subset, and that lead on from it.
    before, after = (codes == 0).astype(np.float64), (codes == codes[-1]).astype(np.float64)
    for size in range(space.count):
        checkpoint()
        for term, starts in enumerate(open_to):
            early, late = starts[sizes[starts] == size], starts[sizes[starts] == space.count - 1 - size]
            before[early | 1 << term] += before[early]
            after[late] += after[late | 1 << term]
    squares = np.empty(space.count)
    for term, starts in enumerate(open_to):
        ends = starts | 1 << term
        gains = np.maximum(rss[starts] - rss[ends], 0) * (ranks[ends] > ranks[starts])
        squares[term] = (before[starts] * after[ends]) @ gains / after[0]
    return squares


def sampled_squares(space: TermSpace, count: int, seed: int) -> Floats:
    """What each term adds in each of `count` random orders of entry: a line for each order."""
    squares = np.empty((count, space.count))
    for index, times in enumerate(_entry_times(space, count, np.random.default_rng(seed)).T):
        with portion(index / count, (index + 1) / count):
            fit, owners = space.fit(np.argsort(times).tolist())
        squares[index] = np.bincount(owners[fit.kept], fit.effects**2, space.count)
    return squares


def _entry_times(space: TermSpace, count: int, random: np.random.Generator) -> Floats:
    """Redrawing each time between its parts' and its holders' makes all allowed orders equally likely."""
    times = random.random((space.count, count))
    bound = np.flatnonzero(space.inside.any(axis=0) | space.inside.any(axis=1))
    parts = space.inside.sum(axis=0)[bound, None]
    times[bound] = (parts + times[bound]) / (parts.max(initial=0) + 1)
    for _ in range(SWEEPS):
        for term in bound:
            checkpoint()
            low = times[space.inside[:, term]].max(axis=0, initial=0)
            times[term] = random.uniform(low, times[space.inside[term]].min(axis=0, initial=1))
    return times
