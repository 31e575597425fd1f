"""The best fit, from given starts, from a grid of candidates, or from nothing at all."""

from collections.abc import Iterator

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.expression import Expression, Operation, evaluate, parameters_in, parts
from regdesk.engine.curves.problem import Problem, sum_of_squares
from regdesk.engine.curves.symmetries import in_order_of

_MOST_ROWS_SEARCHED = 500
_FEWEST_SHARING = 8
_TIE = 1e-9
_DRAWS, _KEPT, _MOST_ROUNDS, _QUIET_ROUNDS = 1500, 24, 10, 2


def from_start(problem: Problem, point: Floats) -> tuple[Floats, float]:
    """Plainly and by projection. The plain fit wins a tie, since it keeps the roles that the start gave."""
    plain, projected = (descend(problem, point[None], 1000, project=project) for project in (False, True))
    with np.errstate(over="ignore"):
        rounding = 1e4 * problem.rounding[0] ** 2
    points, squares = projected if projected[1][0] + rounding < plain[1][0] * (1 - _TIE) else plain
    return in_order_of(problem.shape, points[0], point), float(squares[0])


def thinned(problem: Problem) -> Problem:
    """Enough of the rows to tell a good start from a bad one."""
    if problem.row_count <= _MOST_ROWS_SEARCHED:
        return problem
    return problem.rows(
        np.random.default_rng(0).choice(problem.row_count, _MOST_ROWS_SEARCHED, replace=False)
    )


def scored(problem: Problem, candidates: Floats) -> tuple[Floats, Floats]:
    """Each line's candidates with their linear parameters filled in, and their sums of squares."""
    shape, (count, each, _) = problem.shape, candidates.shape
    points, squares = np.empty(candidates.shape), np.empty((count, each))
    with np.errstate(all="ignore"):
        for run in problem.batches(count, each):
            own = problem.lines(run).for_each_candidate()
            for part in problem.batches(each):
                found, residuals = own.projected(candidates[run, part], shape.linear)
                if (shape.bounded & shape.linear).any():
                    found = np.clip(found, shape.low, shape.high)
                    residuals = own.linearised(found, ())[0]
                points[run, part], squares[run, part] = found, sum_of_squares(residuals)
    return points, squares


def _promising(problem: Problem, candidates: Floats, tries: int) -> Floats:
    """The best few candidates of each line. Lines that share their doses, as a plate's do, share the work."""
    count, shape = len(candidates), problem.shape
    designs: dict[bytes, list[int]] = {}
    if problem.roots is None and count > _FEWEST_SHARING and not (shape.bounded & shape.linear).any():
        for line, key in enumerate(np.hstack([*problem.variables, candidates.reshape(count, -1)])):
            designs.setdefault(key.tobytes(), []).append(line)
    if not 0 < len(designs) * _FEWEST_SHARING <= count:
        points, squares = scored(problem, candidates)
        return np.take_along_axis(points, np.argsort(squares, axis=1)[:, :tries, None], axis=1)
    squares = np.empty(candidates.shape[:2])
    for lines in designs.values():
        points = np.where(shape.linear, 0.0, candidates[lines[0]])
        linear = np.flatnonzero(shape.linear).tolist()
        rest, basis = shape.evaluated(points, problem.variables[:, lines[0]], linear)
        axes = np.asarray(np.linalg.qr(np.nan_to_num(basis).swapaxes(1, 2)).Q, np.float64)
        for run in problem.batches(len(lines), len(points)):
            with np.errstate(all="ignore"):
                targets = problem.outcome[lines[run]] - rest[:, None]
                squares[lines[run]] = (sum_of_squares(targets) - sum_of_squares(targets @ axes)).T
    return np.take_along_axis(candidates, np.argsort(squares, axis=1)[:, :tries, None], axis=1)


def from_candidates(
    problem: Problem,
    candidates: Floats,
    tries: int,
    tolerance: float = 1e-9,
    steps: int = 100,
    project: bool = True,
) -> tuple[Floats, Floats]:
    """For each line, the best point that its `tries` most promising candidates lead to."""
    lines, tries = np.arange(len(candidates)), min(tries, candidates.shape[1])
    starts = _promising(problem, candidates, tries).reshape(-1, problem.shape.size)
    own = problem.lines(lines.repeat(tries))
    if not project:
        starts = descend(own, starts, 0)[0]
    points, squares = descend(own, starts, steps, tolerance, project)
    best = lines * tries + squares.reshape(-1, tries).argmin(axis=1)
    return points[best], squares[best]


def from_nothing(problem: Problem, given: Floats) -> Floats:
    """A seeded random search, for one line. `given` holds values to begin with, and NaN for the rest.

    Each round redraws a few parameters of the best fits so far, which finds peaks and cycles one at a time.
    """
    shape, random = problem.shape, np.random.default_rng(0)
    nonlinear = np.flatnonzero(~shape.linear)
    if not len(nonlinear):
        return descend(problem, shape.points(np.nan_to_num(given))[None])[0].ravel()
    drawer = _Drawer(problem, random)
    best, least, quiet = np.zeros((0, shape.size)), np.zeros(0), 0
    for _ in range(_MOST_ROUNDS):
        candidates = drawer.points(_DRAWS)
        if len(best):
            parents = best[random.integers(min(len(best), 4), size=_DRAWS)]
            inherited: Mask = random.random(candidates.shape) > random.choice([1.0, 0.5, 0.25], (_DRAWS, 1))
            inherited[np.arange(_DRAWS), random.choice(nonlinear, _DRAWS)] = False
            candidates = np.where(inherited, parents, candidates)
        else:
            candidates = np.where(np.isnan(given), candidates, shape.points(given))
        (points,), (squares,) = scored(problem, candidates[None])
        order = np.argsort(squares)
        # The very best tend to share a basin, so half are drawn from further down.
        chosen = np.append(order[: _KEPT // 2], random.choice(order[: _DRAWS // 4], _KEPT // 2))
        points, squares = descend(problem, np.vstack([best[:1], points[chosen]]), 40, 1e-8)
        quiet = quiet + 1 if len(least) and not squares.min() < least[0] * (1 - 1e-5) else 0
        points, squares = np.vstack([best, points]), np.append(least, squares)
        distinct = _distinct(problem, points, squares)
        best, least = points[distinct], squares[distinct]
        if quiet >= min(_QUIET_ROUNDS + len(nonlinear) // 2, len(nonlinear)) and np.isfinite(least[0]):
            break
    return np.asarray(best[0])


def _distinct(problem: Problem, points: Floats, squares: Floats) -> Ints:
    """The best first. Of fits that are as good as each other, the smoothest: cycles have faster aliases."""
    order = np.argsort(squares)
    ranks = np.cumsum(np.append(0, squares[order][1:] > squares[order][:-1] * (1 + 1e-5)))
    here, nearby = (
        problem.shape.evaluated(points[order], problem.variables * k, ())[0] for k in (1, 1 + 1e-7)
    )
    with np.errstate(invalid="ignore"):
        ranked = np.lexsort((sum_of_squares(nearby - here), ranks))
    return np.asarray(order[ranked[np.unique(ranks, return_index=True)[1]]])


class _Drawer:
    """Draws values of the sizes that the data suggest, and most often those that the equation suggests."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self._shape, self._random = problem.shape, random
        variables = problem.variables[:, 0]
        self._general = [np.ones(1), np.ones(1), problem.outcome[0]]
        self._own: dict[int, list[Floats]] = {}
        with np.errstate(all="ignore"):
            for x in variables:
                self._general += [x, x, x - x.min(), 1 / x, 1 / (x - x.min())]
            for index, values in _suggestions(self._shape.curve, variables):
                self._own.setdefault(index, []).append(values)

    def points(self, count: int) -> Floats:
        values = np.zeros((count, self._shape.size))
        for index in np.flatnonzero(~self._shape.linear).tolist():
            values[:, index] = self._like(self._general, count)
            if index in self._own:
                suggested = self._random.random(count) < 0.7
                values[suggested, index] = self._like(self._own[index], count)[suggested]
        points = self._shape.points(values)
        low, high = self._shape.low, self._shape.high
        with np.errstate(invalid="ignore"):
            between = low + (high - low) * self._random.random(points.shape)
        return np.where(np.isfinite(between) & (points != values), between, points)

    def _like(self, samples: list[Floats], count: int) -> Floats:
        random, drawn = self._random, []
        for sample in samples:
            usable = sample[np.isfinite(sample) & (sample != 0)]
            drawn.append(random.choice(usable, count) if len(usable) else np.ones(count))
        values = np.array(drawn)[random.integers(len(drawn), size=count), np.arange(count)]
        spread = random.choice([0.02, 0.5, 1.2], count)
        signs = np.where((random.random(count) < 0.3) & (spread > 0.1), -1, 1)
        with np.errstate(over="ignore"):
            return np.asarray(values * signs * 10 ** (spread * random.normal(size=count)))


def _suggestions(curve: Expression, variables: Floats) -> Iterator[tuple[int, Floats]]:
    """What is added to x, or divides it, is of its size; what multiplies it is of the inverse size."""
    for node in parts(curve):
        if not (isinstance(node, Operation) and len(node.operands) == 2):
            continue
        for own, other in (node.operands, node.operands[::-1]):
            if node.name == "^" and own is node.operands[1] and len(inside := parameters_in(own)) == 1:
                yield inside.pop(), np.ones(1)
            elif not parameters_in(other) and np.ndim(data := evaluate(other, (), variables)[0]):
                yield from ((index, 1 / data if node.name == "*" else data) for index in parameters_in(own))
