"""Vectors and calls in R code, broken into lines."""

from collections.abc import Iterable, Sequence

import numpy as np

from regdesk.engine.arrays import Ints

_WIDTH = 77
_VECTOR_WIDTH, _FIRST_VECTOR_WIDTH = 60, 48
"""A vector does not know how much of its first and last lines the code around it takes."""


def r_vector(items: Iterable[str]) -> str:
    """`c(...)` of pieces of code, on as many lines as it takes."""
    lines: list[list[str]] = [[]]
    room = _FIRST_VECTOR_WIDTH
    for item in items:
        if lines[-1] and len(item) > room:
            lines.append([])
            room = _VECTOR_WIDTH
        lines[-1].append(item)
        room -= len(item) + len(", ")
    return "c(" + ",\n  ".join(map(", ".join, lines)) + ")"


def r_runs(numbers: Ints) -> str:
    """At least one whole number, such as `c(2:7, 9)`."""
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    firsts, lasts = numbers[np.append(0, breaks + 1)].tolist(), numbers[np.append(breaks, -1)].tolist()
    return r_vector(f"{a}:{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def r_positions(positions: Sequence[int]) -> str:
    """Python's positions as R's, such as `2:7`."""
    if len(positions) > 1 and list(positions) == list(range(positions[0], positions[-1] + 1)):
        return f"{positions[0] + 1}:{positions[-1] + 1}"
    return (
        r_vector(str(position + 1) for position in positions)
        if len(positions) != 1
        else str(positions[0] + 1)
    )


def wrapped_call(opening: str, arguments: Iterable[str]) -> str:
    """`opening(arguments)`, broken between arguments. An argument may hold its own places to break: \\n."""
    lines = [f"{opening}("]
    for piece in ",\n".join(arguments).split("\n"):
        if len(lines[-1]) + len(piece) + 1 > _WIDTH:
            lines.append(f"  {piece}")
        else:
            lines[-1] += piece if lines[-1].endswith("(") else f" {piece}"
    return "\n".join(lines) + ")"


def breakable_vector(items: Iterable[str]) -> str:
    """`c(...)` as an argument of `wrapped_call`, which chooses where its lines end."""
    return "c(" + ",\n".join(items) + ")"
