"""The minimum of a deviance, from its exact gradient, to ten digits."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_SETTLED = 3e-10
_NEARLY_SETTLED = 1e-6
_NUDGE = 1e-5
_FLAT = 1e-9
_MOST_ROUNDS = 200
_STEPS_IN_A_ROUND = 12


class Point(Protocol):
    @property
    def parameters(self) -> Floats: ...

    @property
    def value(self) -> float: ...

    @property
    def gradient(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Slope:
    """The plainest point."""

    parameters: Floats
    value: float
    gradient: Floats


P = TypeVar("P", bound=Point)
Chart = Callable[[Floats], tuple[Floats, Floats]]
"""From parameters: equivalent ones, and a column for each way to move from them."""


class Unsettled(UserError):
    def __init__(self) -> None:
        super().__init__(
            "These data cannot settle how much the groups differ in all the ways that the model allows. Let "
            "fewer slopes differ, or use fewer groupings."
        )


def slope_changes(
    at: Callable[[Floats], P], here: P, moves: Floats, exactly: bool, slow: bool = False
) -> Floats:
    """Of the gradient, a line for each column of `moves`: by central differences if `exactly`.

    `slow` work uses all cores.
    """

    def slope(move: Floats) -> Floats:
        checkpoint()
        return at(here.parameters + _NUDGE * move).gradient

    nudges = [*moves.T, *(-moves.T if exactly else ())]
    slopes = np.reshape(list(in_parallel(slope, nudges) if slow else map(slope, nudges)), (-1, len(moves)))
    changes: Floats = np.subtract(*np.split(slopes, 2)) / 2 if exactly else slopes - here.gradient
    return changes / _NUDGE


def curvature(
    at: Callable[[Floats], P], here: P, basis: Floats, exactly: bool = False, slow: bool = False
) -> Floats:
    """The Hessian, along the basis."""
    changes = slope_changes(at, here, basis, exactly, slow) @ basis
    return (changes + changes.T) / 2


def root_of_inverse(hessian: Floats) -> Floats:
    """T with TT′ its inverse, leaving out any direction in which it is flat."""
    sizes, axes = np.linalg.eigh(hessian)
    return np.asarray(axes[:, sizes > _FLAT] / np.sqrt(sizes[sizes > _FLAT]))


def minimum(
    at: Callable[[Floats], P],
    chart: Chart,
    here: P,
    hessian: Callable[[P, Floats], Floats],
    settled: float = _SETTLED,
) -> P:
    """Newton's method. A Hessian serves, with BFGS updates, for as long as the steps shrink quickly."""
    for _ in range(_MOST_ROUNDS):
        parameters, basis = chart(here.parameters)
        here = here if np.array_equal(parameters, here.parameters) else at(parameters)
        if not basis.size:
            return here
        sizes, axes = np.linalg.eigh(hessian(here, basis))
        inverse = axes / np.maximum(np.abs(sizes), _FLAT * max(sizes[-1], 1)) @ axes.T
        slope, before = here.gradient @ basis, here
        if sizes[0] < -1e-4 * np.sqrt(max(sizes[-1], 1)):
            # The slope is nothing at a zero variance, even where that is the worst choice nearby.
            away = -np.copysign(0.3, slope @ axes[:, 0]) * axes[:, 0]
            here = _lower(at, here, basis, away - inverse @ slope)[0]
            if here.value < before.value - _noise(before):
                continue
            slope = here.gradient @ basis
        last = np.inf
        for _ in range(_STEPS_IN_A_ROUND):
            size = float(np.abs(step := -inverse @ slope).max(initial=0))
            if size < settled:
                return here
            if size > 0.7 * last:
                break
            here, step, is_whole = _lower(at, here, basis, step)
            if not is_whole:
                break
            change = (new := here.gradient @ basis) - slope
            if (bend := float(change @ step)) > 0:
                turn = np.eye(len(step)) - np.outer(step, change) / bend
                inverse = turn @ inverse @ turn.T + np.outer(step, step) / bend
            slope, last = new, size
        if size < _NEARLY_SETTLED or here.value > before.value - _noise(before):
            return here
    raise Unsettled


def _noise(here: Point) -> float:
    return 1e-13 * (abs(here.value) + 100)


def _lower(at: Callable[[Floats], P], here: P, basis: Floats, step: Floats) -> tuple[P, Floats, bool]:
    """Along the step, halved as often as needed. With the step taken, and whether that was all of it."""
    size = float(np.abs(step).max())
    step, is_whole = step / max(size, 1), size <= 1
    for _ in range(20):
        checkpoint()
        there = at(here.parameters + basis @ step)
        # So small a step changes the value by less than its rounding, and the gradient is the better guide.
        if there.value <= here.value + _noise(here) or (
            size < 10 * _NEARLY_SETTLED and np.isfinite(there.value)
        ):
            return there, step, is_whole
        step, is_whole = step / 2, False
    return here, step, False
