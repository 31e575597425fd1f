"""Which parameters the data pin down, judged by their 95% profile intervals beside the data's own range."""

import math
from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves.problem import Problem, Shape
from regdesk.engine.curves.solution import Solutions
from regdesk.engine.distributions import f_p_value
from regdesk.support.records import dataclass

LEVEL = 0.95
_WIDEST = 3.0
"""For a height, in ranges of the outcome."""
_WIDEST_BESIDE_ITSELF = 2.0
_WIDEST_FOLD, _LOOSE_FOLD = 5, 100
_DOUBTFUL = 0.4
"""A Wald margin below this share of its yardstick needs no profile to show that the interval is narrow."""
_RESPONSE_P = 0.01
_RUNAWAY = 1e6
_FAR = np.array([1e20, 1e40])


@dataclass(frozen=True, eq=False)
class Determination:
    """Each array has a line for each fit."""

    undetermined: Mask
    """Not to be reported."""
    loose: Mask
    """The estimate stands, but its interval lacks one end or spans more than a hundredfold."""
    ends: Floats
    """As points, by fit, side and parameter. NaN where there was no doubt."""

    @property
    def awkward(self) -> Mask:
        """The fits whose profiles may have more than one branch."""
        return np.asarray((self.undetermined | self.loose).any(axis=1))


def plateaus(shape: Shape, points: Floats, x: Floats, at_zero_too: bool) -> Floats:
    """For each parameter that sets a level at which the curve flattens out, that level. Otherwise NaN."""
    found = np.full(points.shape, np.nan)
    for multiples in (_FAR, 1 / _FAR)[: 1 + at_zero_too]:
        with np.errstate(invalid="ignore", over="ignore"):
            far = np.abs(x).max() * multiples[None, None]
            heights, slopes = shape.evaluated(points, far, range(shape.size))
            is_flat = np.abs(np.diff(heights)) <= 1e-3 * np.abs(points[:, shape.linear]).sum(1, keepdims=True)
            found = np.where(
                is_flat & shape.linear & (np.abs(slopes[..., 1] - 1) < 1e-3), heights[:, 1:], found
            )
    return found


def runaways(problem: Problem, levels: Floats) -> Mask:
    """Plateaus so far off that only rounding stopped the search."""
    outcome = problem.outcome
    return np.asarray(np.abs(levels) > _RUNAWAY * np.abs(outcome).max(axis=1, keepdims=True))


def shows_no_response(problem: Problem, fits: Solutions) -> Mask:
    """The curve accounts for under half of the variation, and by the F test for no more than chance would."""
    totals, added, df = problem.total_squares, max(problem.shape.size - 1, 1), fits.df.astype(float)
    with np.errstate(all="ignore"):
        p_values = f_p_value(np.maximum(totals / fits.squares - 1, 0) * df / added, added, df)
    is_constant = np.ptp(problem.outcome, axis=1) == 0
    return np.asarray(is_constant | ((p_values > _RESPONSE_P) & (2 * fits.squares > totals)))


def determination(
    problem: Problem,
    fits: Solutions,
    margins: Floats,
    ends_of: Callable[[Mask], Floats],
    is_plateau: Mask,
    related: Mask,
    are_heights: bool,
) -> Determination:
    """`margins` are Wald's, `ends_of` profiles the marked parameters, and `related` marks the pairs of
    parameters that belong to one curve. Unless the linear parameters `are_heights`, one may be a mere
    multiplier, and is then judged along with the plateaus.
    """
    shape = problem.shape
    slopes = shape.evaluated(fits.points, problem.variables, np.flatnonzero(shape.linear).tolist())[1]
    sizes = np.where(shape.positive, 1.0, np.abs(fits.points))
    yardsticks = sizes.copy()
    with np.errstate(all="ignore"):
        effects = np.where(is_plateau[:, shape.linear], 1.0, np.abs(slopes).max(axis=2))
        yardsticks[:, shape.linear] = np.ptp(problem.outcome, axis=1, keepdims=True) / effects
        ends = ends_of((margins > _DOUBTFUL * np.where(shape.linear, yardsticks / 2, sizes)) & ~fits.lost)
        widths = ends[:, 1] - ends[:, 0]
    wide_itself = widths > np.where(shape.positive, math.log(_WIDEST_FOLD), _WIDEST_BESIDE_ITSELF * sizes)
    sizes_at_ends = np.abs(ends)
    wide_itself |= ~shape.positive & (sizes_at_ends.max(axis=1) > _WIDEST_FOLD * sizes_at_ends.min(axis=1))
    wide = shape.linear & (widths > _WIDEST * yardsticks)
    heights = (wide & (is_plateau | are_heights | np.isinf(widths))) | (shape.linear & fits.lost)
    resting = (wide | ~shape.linear) & wide_itself & (heights @ related)
    # With no nonlinear parameter it is a linear model, whose standard errors tell the whole story.
    undetermined = fits.lost | np.isinf(ends).all(axis=1) | ((heights | resting) & ~shape.linear.all())
    loose = np.isinf(widths) | (shape.positive & (widths > math.log(_LOOSE_FOLD)))
    return Determination(undetermined, loose & ~undetermined, ends)
