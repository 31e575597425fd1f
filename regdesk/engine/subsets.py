"""Every subset of a model's terms. A subset's code has bit i set where it holds term i."""

import numpy as np

from regdesk.engine.added_columns import NEGLIGIBLE
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.submodels import TermSpace
from regdesk.support.progress import checkpoint

_BATCH_VALUES = 200_000


def every_subset_work(space: TermSpace) -> float:
    """Roughly, the arithmetic operations that `every_subset` takes."""
    later = np.cumsum(np.sort(np.bincount(space.owners)))[::-1].astype(np.float64)
    return float(2.0 ** np.arange(space.count) @ later**3)


def every_subset(space: TermSpace) -> tuple[Floats, Ints]:
    """The RSS and rank of each subset, by code.

    Terms are settled one at a time on a stack of triangular factors. Taking a column strikes out the first
    row and column; leaving it needs a small QR. So the stack doubles as its triangles shrink.
    """
    widths = np.bincount(space.owners)
    order = np.argsort(-widths, kind="stable").tolist()
    rss, ranks = np.empty(2**space.count), np.empty(2**space.count, np.intp)
    square = np.zeros((len(space.lines) + 1,) * 2)
    square[: len(space.outcome)] = np.column_stack([space.lines[space.columns_of(order)].T, space.outcome])
    pending = [(0, _triangular(square[None]), np.zeros(1, np.intp), np.zeros(1, np.intp))]
    done = 0
    while pending:
        checkpoint(done / len(rss))
        place, stack, codes, sizes = pending.pop()
        if place == space.count:
            rss[codes], ranks[codes], done = stack[:, 0, 0] ** 2, sizes, done + len(codes)
            continue
        width = int(widths[order[place]])
        taken, gained = _take(stack, width, space.aliased)
        halves = [
            (_triangular(stack[:, :, width:]), codes, sizes),
            (taken, codes | 1 << order[place], sizes + gained),
        ]
        if taken.size < _BATCH_VALUES:
            stacks, code_lists, size_lists = zip(*halves, strict=True)
            halves = [(np.concatenate(stacks), np.concatenate(code_lists), np.concatenate(size_lists))]
        pending += [(place + 1, *half) for half in halves]
    return rss, ranks


def _triangular(stack: Floats) -> Floats:
    return np.asarray(np.linalg.qr(stack, mode="r"), np.float64)


def _take(stack: Floats, width: int, aliased: bool) -> tuple[Floats, Ints]:
    """What the first columns leave of the others, and the rank that they add."""
    gained = np.full(len(stack), width)
    if not aliased:
        return stack[:, width:, width:], gained
    for _ in range(width):
        checkpoint()
        idle = np.abs(stack[:, 0, 0]) <= NEGLIGIBLE
        passed_over = _triangular(stack[idle, :, 1:])
        stack = stack[:, 1:, 1:].copy()
        stack[idle] = passed_over
        gained -= idle
    return stack, gained


def needs(inside: Mask) -> list[int]:
    """For each term, the code of those that must be in a model before it."""
    return [sum(1 << int(term) for term in np.flatnonzero(column)) for column in inside.T]


def hierarchical(inside: Mask) -> Mask:
    """By code, whether a subset has the parts of each of its interactions."""
    codes = np.arange(2 ** len(inside))
    allowed = np.ones(len(codes), dtype=bool)
    for term, needed in enumerate(needs(inside)):
        if needed:
            allowed &= (codes >> term & 1 == 0) | (codes & needed == needed)
    return allowed
