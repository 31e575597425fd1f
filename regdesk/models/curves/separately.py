"""One curve fitted to each of many groups, all at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.problem import Problem, Shape, sum_of_squares
from regdesk.engine.curves.profile import undetermined
from regdesk.engine.distributions import t_critical
from regdesk.models.curves.fitting import separate_fits
from regdesk.models.curves.model import CurveModel


@dataclass(frozen=True, eq=False)
class SeparateFits:
    """Arrays have a line for each group. One that could not be fitted has NaN."""

    shape: Shape
    points: Floats
    errors: Floats
    """Of the points."""
    undetermined: Mask
    squares: Floats
    total_squares: Floats
    df: Ints
    settled: Mask

    @property
    def fitted(self) -> Mask:
        return np.isfinite(self.squares)

    @property
    def estimates(self) -> Floats:
        return np.where(self.undetermined, np.nan, self.shape.values(self.points))

    @property
    def std_errors(self) -> Floats:
        return self.errors * np.where(self.shape.positive | self.undetermined, self.estimates, 1.0)

    def intervals(self, level: float) -> tuple[Floats, Floats]:
        """Wald's, on the logarithmic scale for a parameter that must be positive."""
        critical = t_critical(level, np.where(self.df > 0, self.df, np.nan))
        margins = np.where(self.undetermined, np.nan, critical[:, None] * self.errors)
        return self.shape.values(self.points - margins), self.shape.values(self.points + margins)


def fit_separately(model: CurveModel, groups: Ints, count: int) -> SeparateFits:
    """`groups` numbers each of the model's rows from 0, and is negative for a row in no group."""
    shape = model.constraints.shape()
    whole = replace(
        model.problem, shape=shape, variables=model.problem.variables[: model.equation.input_count]
    )
    typical = model.solution.points[0, model.layout[0, model.constraints.free]]
    points, errors = np.full((2, count, shape.size), np.nan)
    squares, totals = np.full((2, count), np.nan)
    vague, df, settled = (
        np.zeros(points.shape, dtype=bool),
        np.zeros(count, np.intp),
        np.ones(count, dtype=bool),
    )
    for chosen, problem in _stacked(whole, groups, count):
        found = separate_fits(model.constraints, problem, typical)
        usable = np.isfinite(found.squares)
        points[chosen], errors[chosen] = np.where(usable[:, None], [found.points, found.errors], np.nan)
        squares[chosen], df[chosen] = np.where(usable, found.squares, np.nan), found.df
        vague[chosen], settled[chosen] = undetermined(problem, found), found.converged | model.has_corners
        roots = np.ones_like(problem.outcome) if problem.roots is None else problem.roots
        means = np.average(problem.outcome, axis=1, weights=roots**2, keepdims=True)
        totals[chosen] = sum_of_squares((problem.outcome - means) * roots)
    return SeparateFits(shape, points, errors, vague, squares, totals, df, settled)


def _stacked(whole: Problem, groups: Ints, count: int) -> Iterator[tuple[Ints, Problem]]:
    """The groups that have rows enough, those of like size together, with a line for each."""
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    sizes = np.bincount(groups[order], minlength=count)
    firsts, classes = np.cumsum(sizes) - sizes, np.ceil(np.log2(np.maximum(sizes, 32)))
    enough = sizes >= whole.shape.size
    for size_class in np.unique(classes[enough]):
        chosen = np.flatnonzero(enough & (classes == size_class))
        places = np.arange(sizes[chosen].max())
        rows, real = order[firsts[chosen, None] + places % sizes[chosen, None]], places < sizes[chosen, None]
        roots = real * (1.0 if whole.roots is None else whole.roots[0, rows])
        is_plain = whole.roots is None and real.all()
        yield (
            chosen,
            Problem(
                whole.shape, whole.variables[:, 0, rows], whole.outcome[0, rows], None if is_plain else roots
            ),
        )
