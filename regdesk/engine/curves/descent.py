"""Levenberg–Marquardt from many points at once, within bounds."""

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves.problem import Problem, Shape, sum_of_squares
from regdesk.support.progress import checkpoint

_FIRST_DAMPING, _LEAST_DAMPING = 1e-3, 1e-13
_LONGEST_LOG_STEP = 2.5


def descend(
    problem: Problem,
    points: Floats,
    steps: int = 200,
    tolerance: float = 1e-13,
    project: bool = True,
    held: Mask | None = None,
) -> tuple[Floats, Floats]:
    """The points reached, and their sums of squares. `held` marks the coordinates of each that stay.

    With `project`, the linear parameters take their best values after every step: variable projection.
    """
    held = np.zeros(points.shape, dtype=bool) if held is None else held
    solved = ~held & problem.shape.linear & ~problem.shape.bounded & project
    reached, squares = np.empty_like(points), np.empty(len(points))
    with np.errstate(all="ignore"):
        for run in problem.batches(len(points)):
            reached[run], squares[run] = _descend(
                problem.lines(run), points[run], steps, tolerance, held[run], solved[run]
            )
    return reached, squares


def pressed(shape: Shape, points: Floats, gradient: Floats) -> Mask:
    """The coordinates that lie on a bound, and would cross it."""
    return ((points <= shape.low) & (gradient <= 0)) | ((points >= shape.high) & (gradient >= 0))


def _examined(problem: Problem, points: Floats, solved: Mask) -> tuple[Floats, Floats, Floats, Floats]:
    """The points after projection, with their sums of squares, J′J and J′r."""
    points = problem.projected(points, solved)[0] if solved.any() else points.copy()
    residuals, jacobian = problem.linearised(points)
    products, gradient = jacobian @ jacobian.swapaxes(1, 2), np.einsum("bki,bi->bk", jacobian, residuals)
    usable = np.isfinite(np.einsum("bkk->b", products))
    return points, np.where(usable, sum_of_squares(residuals), np.inf), products, gradient


def _descend(
    problem: Problem, points: Floats, steps: int, tolerance: float, held: Mask, solved: Mask
) -> tuple[Floats, Floats]:
    shape, diagonal = problem.shape, np.arange(problem.shape.size)
    points, squares, products, gradient = _examined(problem, points, solved)
    damping, lengths = np.full(len(points), _FIRST_DAMPING), np.zeros(points.shape)
    stalled, going = np.zeros(len(points), dtype=bool), np.flatnonzero(np.isfinite(squares))
    # Projection rescales the columns from step to step, so their old lengths must fade.
    memory = 0.3 if solved.any() else 1.0
    floor = np.broadcast_to(problem.rounding**2, len(points))
    for _ in range(steps):
        checkpoint()
        here, matrix, slope = points[going], products[going], gradient[going]
        own = np.sqrt(matrix[:, diagonal, diagonal])
        lengths[going] = scales = np.where(solved[going], own, np.maximum(memory * lengths[going], own))
        units = np.where(held[going] | pressed(shape, here, slope) | (scales < 1e-150), 0.0, 1 / scales)
        matrix *= units[:, :, None]
        matrix *= units[:, None, :]
        matrix[:, diagonal, diagonal] += np.where(solved[going], _LEAST_DAMPING, damping[going, None])
        step = np.linalg.solve(matrix, (slope * units)[..., None])[..., 0] * units
        slight = ~((step * slope).sum(axis=1) > tolerance * squares[going] + floor[going])
        # A slight gain may be the damping's doing, so each point has one more try without it.
        continuing = ~(slight & (stalled[going] | (damping[going] < 1e-5)))
        if not continuing.any():
            break
        going, step, slight = going[continuing], step[continuing], slight[continuing]
        step /= np.maximum(np.abs(step * shape.positive).max(axis=1, keepdims=True) / _LONGEST_LOG_STEP, 1)
        if shape.keeps_sign.any():
            step = np.where(shape.keeps_sign & (step / points[going] <= -1), -0.8 * points[going], step)
        tried = np.minimum(np.maximum(points[going] + step, shape.low), shape.high)
        found = _examined(problem.lines(going), tried, solved[going])
        better, gained = found[1] < squares[going], found[1] < squares[going] * (1 - tolerance) - floor[going]
        for kept, new in zip((points, squares, products, gradient), found, strict=True):
            kept[going[better]] = new[better]
        stalled[going] = (stalled[going] | slight) & ~gained
        changed = np.where(better, damping[going] / 5, np.maximum(damping[going] * 8, 1e-9))
        damping[going] = np.where(slight, _LEAST_DAMPING, np.maximum(changed, _LEAST_DAMPING))
    return points, squares
