"""One curve fitted to each of many groups, all at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.determination import LEVEL, determination, reportable_ends, shows_no_response
from regdesk.engine.curves.plateaus import runaways, unseen_plateaus
from regdesk.engine.curves.problem import Problem, Shape
from regdesk.engine.curves.profile import critical_values, quick_profile_ends
from regdesk.models.curves.fitting import separate_fits
from regdesk.models.curves.model import CurveModel
from regdesk.support.records import dataclass

_PRECISION, _ROUGH_PRECISION = 1e-4, 0.03


@dataclass(frozen=True, eq=False)
class SeparateFits:
    """Arrays have a line for each group. One that could not be fitted has NaN."""

    shape: Shape
    points: Floats
    errors: Floats
    """Of the points."""
    key_ends: Floats
    """The profile interval of one parameter."""
    undetermined: Mask
    loose: Mask
    unresponsive: Mask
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


def fit_separately(model: CurveModel, groups: Ints, count: int, key: int) -> SeparateFits:
    """`groups` numbers each of the model's rows from 0, and is negative for a row in no group."""
    whole = model.one_curve_problem
    shape = whole.shape
    typical = model.solution.points[0, model.free_layout[0]]
    points, errors = np.full((2, count, shape.size), np.nan)
    squares, totals = np.full((2, count), np.nan)
    ends, df = np.full((count, 2, shape.size), np.nan), np.zeros(count, np.intp)
    vague, loose = np.zeros((2, *points.shape), dtype=bool)
    flat, settled = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
    for chosen, problem in _stacked(whole, groups, count):
        found = separate_fits(model.constraints, problem, typical)
        usable, levels = np.isfinite(found.squares), model.plateaus_at(found.points)
        points[chosen], errors[chosen] = np.where(usable[:, None], [found.points, found.errors], np.nan)
        squares[chosen], df[chosen] = np.where(usable, found.squares, np.nan), found.df
        away = runaways(problem, levels) & ~found.exact[:, None]
        found = replace(found, lost=found.lost | away | (away.any(axis=1, keepdims=True) & shape.positive))
        critical = critical_values(found, LEVEL)
        # Where nothing responds, the profiles would be slow to say so.
        flat[chosen] = shows_no_response(problem, found) & usable & _is_shapeless_when_flat(model, shape)
        active = ~flat[chosen]
        judged = determination(
            problem,
            found,
            np.where(active, critical, np.nan)[:, None] * found.errors,
            partial(quick_profile_ends, problem, found, critical, precision=_ROUGH_PRECISION),
            np.isfinite(levels),
            unseen_plateaus(problem, found.points, levels, model.is_of_log_dose),
            np.ones((1, shape.size), dtype=bool),
            are_heights=model.equation.curve is not None,
        )
        vague[chosen], loose[chosen] = judged.undetermined | ~active[:, None], judged.loose
        wanted = (np.arange(shape.size) == key) & ~vague[chosen].all(axis=1, keepdims=True)
        ends[chosen] = quick_profile_ends(
            problem, found, critical_values(found, model.spec.level), wanted, _PRECISION, judged.awkward
        )
        settled[chosen], totals[chosen] = found.converged | model.has_corners, problem.total_squares
    key_ends = reportable_ends(shape.values(ends)[..., key].T, vague[:, key]).T
    return SeparateFits(shape, points, errors, key_ends, vague, loose, flat, squares, totals, df, settled)


def _is_shapeless_when_flat(model: CurveModel, shape: Shape) -> bool:
    """Flat data leave a sigmoid without a middle, but still tell of a growth rate or a Vmax."""
    curve = model.equation.curve
    if curve:
        return (
            curve.key in curve.positive
            and not shape.linear.all()
            and (curve.logarithmic or shape.linear.sum() > 1)
        )
    return bool(shape.linear.sum() > 1 and not shape.linear.all())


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
