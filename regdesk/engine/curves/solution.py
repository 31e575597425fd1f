"""The last digits of a minimum, by Gauss–Newton, and what the data leave undetermined there."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.descent import descend, pressed
from regdesk.engine.curves.problem import Problem, sum_of_squares
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_RIDGE = 1e-13
"""Keeps the triangle invertible where parameters are redundant."""
_REDUNDANT = 1e-8
"""A column of the Jacobian with no more than this share of its length to itself."""
_STATIONARY = 1e-4
_MOST_STEPS = 200
_MOST_CATCHING_UP = 3


@dataclass(frozen=True, eq=False)
class Solutions:
    """Each array has a line for each fit."""

    points: Floats
    squares: Floats
    """Infinite where the curve could not be computed."""
    roots: Floats
    """T, with TT′ = (J′J)⁻¹ for the points."""
    df: Ints
    offsets: Floats
    """‖Q′r‖ / ‖r‖, which is zero at a smooth minimum."""
    exact: Mask
    """The residuals are only rounding."""
    lost: Mask
    """The parameters that have no best value: others can stand in for them, or they run off without end."""

    @property
    def converged(self) -> Mask:
        return (self.offsets < _STATIONARY) | self.exact

    @property
    def errors(self) -> Floats:
        """Of the points."""
        return _errors(self.roots, self.squares, self.df)

    def with_lines(self, places: Ints, others: "Solutions") -> "Solutions":
        arrays = {name: values.copy() for name, values in vars(self).items()}
        for name, values in arrays.items():
            values[places] = getattr(others, name)
        return Solutions(**arrays)


def _errors(roots: Floats, squares: Floats, df: Ints) -> Floats:
    with np.errstate(all="ignore"):
        return np.sqrt(sum_of_squares(roots) * np.where(df > 0, squares / df, np.nan)[:, None])


def _factored(problem: Problem, points: Floats, on_bounds_too: bool = False) -> tuple[Floats, ...]:
    """The sums of squares; R for the Jacobian with columns of length 1; Q′r; the columns' lengths."""
    residuals, jacobian = problem.linearised(points)
    size, squares, lengths = problem.shape.size, sum_of_squares(residuals), np.sqrt(sum_of_squares(jacobian))
    usable = np.isfinite(squares + lengths.sum(axis=1))
    ignored = (lengths < 1e-150) | ~usable[:, None]
    if problem.shape.bounded.any() and not on_bounds_too:
        ignored |= pressed(problem.shape, points, np.einsum("bki,bi->bk", jacobian, residuals))
    lengths = np.where(ignored, 1.0, lengths)
    stacked = np.zeros((len(points), size + 1, problem.row_count + size))
    stacked[:, :size, size:] = np.where(ignored[..., None], 0.0, jacobian / lengths[..., None])
    stacked[:, size, size:] = np.where(usable[:, None], residuals, 0.0)
    stacked[:, :size, :size] = _RIDGE * np.eye(size)
    triangle = np.asarray(np.linalg.qr(stacked.swapaxes(1, 2), mode="r"), np.float64)
    return np.where(usable, squares, np.inf), triangle[:, :size, :size], triangle[:, :size, size], lengths


def polished(problem: Problem, points: Floats, precision: float = 1e-14) -> Solutions:
    """Steps are taken while ‖Q′r‖ shrinks, since the sum of squares shows no progress past 8 digits."""
    with np.errstate(all="ignore"):
        shape, points = problem.shape, points.copy()
        noise = np.broadcast_to(problem.rounding, len(points))
        state = squares, triangles, effects, lengths = _factored(problem, points)
        going = np.arange(len(points))
        for _ in range(_MOST_STEPS):
            checkpoint()
            going = going[sum_of_squares(effects[going]) > precision**2 * squares[going]]
            if not len(going):
                break
            steps = np.linalg.solve(triangles[going], effects[going, :, None])[..., 0] / lengths[going]
            tried = np.clip(points[going] + steps, shape.low, shape.high)
            found = _factored(problem.lines(going), tried)
            better = sum_of_squares(found[2]) < sum_of_squares(effects[going])
            better &= np.sqrt(found[0]) <= np.sqrt(squares[going]) * (1 + 1e-10) + noise[going]
            going = going[better]
            for kept, new in zip((points, *state), (tried, *found), strict=True):
                kept[going] = new[better]

        offsets = np.sqrt(sum_of_squares(effects) / squares)
        inverses = np.asarray(np.linalg.inv(triangles), np.float64)
        steps = np.einsum("bij,bj->bi", inverses, effects) / lengths
        if shape.bounded.any():
            _, triangles, _, lengths = _factored(problem, points, on_bounds_too=True)
            inverses = np.asarray(np.linalg.inv(triangles), np.float64)
        roots = inverses / lengths[..., None]
        cases = problem.row_count if problem.roots is None else np.count_nonzero(problem.roots, axis=-1)
        df = cases - (np.abs(np.einsum("bkk->bk", triangles)) > 100 * _RIDGE).sum(axis=1)
        exact, sizes = np.sqrt(squares) <= noise, np.where(shape.positive, 1.0, np.abs(points))
        running = (np.abs(steps) > sizes) & ~(_errors(roots, squares, df) < 10 * sizes)
        running &= (~(offsets < _STATIONARY) & ~exact)[:, None]
        # On a logarithmic scale a parameter can go so far that the curve no longer feels it.
        running |= shape.positive & (lengths < 1e4 * noise[:, None])
        lost = running | (sum_of_squares(inverses) > _REDUNDANT**-2)
    return Solutions(points, squares, roots, df, offsets, exact, lost)


def finished(problem: Problem, points: Floats, precision: float) -> Solutions:
    """Polished. A parameter that runs off takes up every step, so it is held while the others catch up."""
    found, size = polished(problem, points, precision), problem.shape.size
    for _ in range(_MOST_CATCHING_UP):
        running = found.lost & ~problem.shape.linear & ~found.converged[:, None]
        if not len(lines := np.flatnonzero(running.any(axis=1))):
            break
        # All at once, and each by itself.
        held = running[lines, None] & np.vstack([np.ones(size, dtype=bool), np.eye(size, dtype=bool)])
        line, way = np.nonzero(held.any(axis=2))
        reached, squares = descend(
            problem.lines(lines[line]), found.points[lines[line]], 30, 1e-10, held=held[line, way]
        )
        order = np.lexsort((squares, line))
        best = order[np.unique(line[order], return_index=True)[1]]
        if not (better := squares[best] < found.squares[lines] * (1 - 1e-8)).any():
            break
        found = found.with_lines(
            lines[better], polished(problem.lines(lines[better]), reached[best[better]], precision)
        )
    return found
