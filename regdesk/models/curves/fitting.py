"""Finds an equation's best fit: to one set of rows, to groups together, or to many groups each alone."""

from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.curves import search, symmetries
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.problem import Problem
from regdesk.engine.curves.solution import Solutions, finished, polished
from regdesk.models.curves.constraints import Constraints
from regdesk.support.errors import UserError
from regdesk.support.progress import portion

_FEW_ROWS = 2000
"""With more, the search ends within a tiny share of a standard error, and not at the last digit."""
_THOROUGH = 8
"""How many times as many candidates a single fit follows."""


def best_fit(constraints: Constraints, problem: Problem, groups: Ints | None) -> Solutions:
    """`problem` has the shape for these groups, which are numbered from 0."""
    point = _single(constraints, problem) if groups is None else _together(constraints, problem, groups)
    found = finished(problem, point[None], 1e-14 if problem.row_count <= _FEW_ROWS else 1e-9)
    if not np.isfinite(found.squares[0]):
        raise UserError(
            "The curve cannot be computed for every row, whatever its parameters. Look for the logarithm or "
            "root of a negative number, a division by zero, or values so far from zero that they overflow."
        )
    return found


def _single(constraints: Constraints, problem: Problem) -> Floats:
    """A full start is followed, unless it leads nowhere and the automatic search does better."""
    shape, given = problem.shape, constraints.starts[constraints.free]
    if np.isnan(given[~shape.linear]).any() or np.isnan(given).all():
        return _automatic(constraints, problem)[0]
    with np.errstate(all="ignore"):
        start = problem.projected(shape.points(given)[None], np.isnan(given))[0][0]
    point, squares = search.from_start(problem, np.clip(start, shape.low, shape.high))
    found = polished(problem, point[None], precision=1e-6)
    if found.converged[0] and not found.lost.any():
        return point
    other, other_squares = _automatic(constraints, problem)
    return other if other_squares < squares * (1 - 1e-9) else point


def _automatic(constraints: Constraints, problem: Problem) -> tuple[Floats, float]:
    sample, curve = search.thinned(problem), constraints.equation.curve
    if curve:
        points = search.from_candidates(
            sample, _candidates(constraints, sample), _THOROUGH * curve.tries, 1e-6, 40
        )[0]
        points, squares = descend(problem, points, 1000, 1e-11 if problem.row_count <= _FEW_ROWS else 1e-8)
        return _canonical(constraints, problem, points)[0], float(squares[0])
    point, least = search.from_start(
        problem, search.from_nothing(sample, constraints.starts[constraints.free])
    )
    return symmetries.canonical(problem, point), least


def _candidates(constraints: Constraints, problem: Problem) -> Floats:
    curve, x = constraints.equation.curve, problem.variables[0]
    assert curve
    with np.errstate(all="ignore"):
        grids = curve.candidates(x, problem.outcome)
    values = np.zeros((len(x), next(iter(grids.values())).shape[-1], len(curve.meanings)))
    for index, name in enumerate(curve.meanings):
        start = constraints.starts[index]
        values[..., index] = grids.get(name, 0.0) if np.isnan(start) else start
    points = problem.shape.points(values[..., constraints.free])
    if constraints.free.all() and np.isnan(constraints.starts).all() and not problem.shape.bounded.any():
        return points
    # Fixed values and bounds make some candidates the same.
    return points[:, np.sort(np.unique(points[0], axis=0, return_index=True)[1])]


def _usual_values(constraints: Constraints, values: Floats, x: Floats) -> Floats:
    """Lines of all the parameters, each in its canonical form where the constraints allow that."""
    if not (curve := constraints.equation.curve):
        return values
    with np.errstate(all="ignore"):
        usual = curve.canonical(dict(zip(curve.meanings, values.T, strict=True)), x)
    lines = np.column_stack([usual[name] for name in curve.meanings])
    # Rounding must not pass for a change to a fixed value.
    lines = np.where(np.isclose(lines, values, 1e-12, 0), values, lines)
    return np.where(constraints.allow(lines)[:, None], lines, values)


def _canonical(constraints: Constraints, problem: Problem, points: Floats) -> Floats:
    values = constraints.with_fixed(problem.shape.values(points))
    return problem.shape.points(_usual_values(constraints, values, problem.variables[0])[:, constraints.free])


def _together(constraints: Constraints, problem: Problem, groups: Ints) -> Floats:
    """From each group's own fit, from the fit to all, and from mixtures of the two."""
    count, inputs = int(groups.max()) + 1, problem.variables[: constraints.equation.input_count]
    pooled, own = replace(problem, shape=constraints.shape(), variables=inputs), []
    for group in range(count):
        with portion(group / (count + 1), (group + 1) / (count + 1)):
            own.append(_single(constraints, pooled.rows(np.flatnonzero(groups == group))))
    alone, layout = np.array(own), constraints.layout(count)[:, constraints.free]
    common, shared = _single(constraints, pooled), constraints.shared[constraints.free]
    mixtures = [np.where(shared, line, alone) for line in (np.median(alone, axis=0), common, *alone[:4])]
    lines = np.array([*mixtures[: None if shared.any() else 1], np.broadcast_to(common, alone.shape)])
    starts = np.zeros((len(lines), problem.shape.size))
    starts[:, layout] = lines
    points, squares = descend(problem, starts, 500)
    point = points[squares.argmin()]
    usual = _canonical(constraints, pooled, point[layout])
    if (usual == usual[0])[:, shared].all():
        point[layout] = usual
    return np.asarray(point)


def separate_fits(constraints: Constraints, problem: Problem, typical: Floats) -> Solutions:
    """Of each line of the problem. `typical` is a point that suits them roughly.

    All take the quick way together, and those that it leaves unsettled are searched thoroughly.
    """
    curve, sample = constraints.equation.curve, search.thinned(problem)
    if curve:
        candidates, tries = _candidates(constraints, sample), curve.tries
    else:
        factors = np.exp(
            np.random.default_rng(0).normal(size=(60, len(typical))) * np.linspace(0, 2, 60)[:, None]
        )
        shaken = np.clip(typical * factors, problem.shape.low, problem.shape.high)
        candidates, tries = np.broadcast_to(shaken, (len(problem.outcome), *shaken.shape)), 3
    points = search.from_candidates(sample, candidates, tries, 1e-6, 15, project=False)[0]
    found = polished(problem, _canonical(constraints, problem, points), precision=1e-5)
    if not len(unsettled := np.flatnonzero(~found.converged | found.lost.any(axis=1))):
        return found
    again = search.from_candidates(sample.lines(unsettled), candidates[unsettled], 4 * tries, steps=60)[0]
    own = problem.lines(unsettled)
    return found.with_lines(unsettled, finished(own, _canonical(constraints, own, again), precision=1e-7))
