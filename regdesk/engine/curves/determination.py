"""Which parameters the data pin down, judged by their 95% profile intervals beside the data's own range."""

import math
from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves.problem import Problem
from regdesk.engine.curves.profile import critical_values, quick_profile_ends
from regdesk.engine.curves.solution import Solutions
from regdesk.engine.distributions import f_p_value
from regdesk.support.records import dataclass

LEVEL = 0.95
_EXTRAPOLATED_LEVEL = 0.999
"""Among the fits whose 95% interval happens to bound an unseen plateau, about half miss it."""
_WIDEST = 3.0
"""For a height, in ranges of the outcome."""
_WIDEST_BESIDE_ITSELF = 2.0
_WIDEST_FOLD, _LOOSE_FOLD = 5, 100
_DOUBTFUL = 0.4
"""A Wald margin below this share of its yardstick needs no profile to show that the interval is narrow."""
_RESPONSE_P = 0.01
_ROUGHLY = 0.03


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


def reportable_ends(ends: Floats, undetermined: Mask | bool) -> Floats:
    """`ends` is a line of lower ends and one of upper. What is undetermined keeps only an interval that is
    open on one side: a second end would make it look known, and may be there only because the curve
    happened to bend.
    """
    return np.where(undetermined & (np.isfinite(ends) & (ends != 0)).all(axis=0), np.nan, ends)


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
    unseen: Mask,
    members: Mask,
    are_heights: bool,
) -> Determination:
    """`margins` are Wald's, `ends_of` profiles the marked parameters, `unseen` marks the plateaus
    that no data lie on, and `members` each curve's parameters. Unless the linear parameters `are_heights`,
    one may be a mere multiplier, and is then judged along with the plateaus.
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
    resting = (wide | ~shape.linear) & wide_itself & (heights @ members.T @ members)
    # With no nonlinear parameter it is a linear model, whose standard errors tell the whole story.
    undetermined = fits.lost | np.isinf(ends).all(axis=1) | ((heights | resting) & ~shape.linear.all())
    open_ended = unseen & heights | _spans_too_far(problem, fits, unseen & ~heights & np.isfinite(margins))
    # A parameter that curves share can be known from any one of them.
    unreached = open_ended | (~shape.linear & ~(~(open_ended @ members.T) @ members))
    undetermined |= unreached
    loose = np.isinf(widths) | (shape.positive & (widths > math.log(_LOOSE_FOLD)))
    return Determination(undetermined, loose & ~undetermined, ends)


def _spans_too_far(problem: Problem, fits: Solutions, wanted: Mask) -> Mask:
    """Of the `wanted` plateaus, by the stricter interval."""
    if not wanted.any():
        return wanted
    critical = critical_values(fits, _EXTRAPOLATED_LEVEL)
    ends = quick_profile_ends(problem, fits, critical, wanted, _ROUGHLY)
    return np.asarray(ends[:, 1] - ends[:, 0] > _WIDEST * np.ptp(problem.outcome, axis=1, keepdims=True))
