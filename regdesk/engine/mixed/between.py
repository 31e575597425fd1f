"""Which directions of the coefficients are comparisons between groups, and how many df those leave."""

import math
from collections.abc import Iterable

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.mixed.system import Effects, triangles
from regdesk.support.records import dataclass

ENOUGH_DF = 50
"""From here on, a z test at 5% errs in no more than about 6% of samples."""
_MOST_WITHIN = 0.5
"""A direction compares groups unless over this share of its information comes from within them."""


@dataclass(frozen=True, eq=False)
class Stratum:
    """What rests on the groups of one grouping, and on no coarser one."""

    space: Floats
    """Orthonormal columns."""
    units: int
    """The groups, less those of a grouping that holds them."""
    df: int

    @property
    def inflation(self) -> float:
        """Maximum likelihood divides the groups' sum of squares by their number, and not by its df."""
        return self.units / self.df


def scarce_strata(tiers: Iterable[tuple[Effects, int]], design: Floats, weights: Floats) -> list[Stratum]:
    """Those with too few df for z. `design` has a line for each orthonormal coordinate of the fit.

    `tiers` has each grouping's own columns, the fewest groups first, and its number of units.
    """
    roots, rest, found = np.sqrt(weights), np.eye(len(design)), []
    for tier, units in tiers:
        between, within = _parted(tier, tier.columns * roots, rest.T @ design * roots)
        space, rest = rest @ between, rest @ within
        of_levels = _parted(tier, roots[None], space.T @ design * roots)[0]
        # The groups' levels and each of their slopes are regressions of their own.
        spent = max(of_levels.shape[1], math.ceil(space.shape[1] / tier.width))
        if spent and (df := max(units - spent, 1)) < ENOUGH_DF:
            found.append(Stratum(space, max(units, df), df))
    return found


def _parted(tier: Effects, own: Floats, design: Floats) -> tuple[Floats, Floats]:
    """The directions that would lose most of their information if each group had `own`, and the others."""
    lines = np.vstack([own, design])
    triangles(lines, tier.groups, tier.count, len(own))
    left = lines[len(own) :]
    shares, axes = np.linalg.eigh(left @ left.T)
    return axes[:, shares < _MOST_WITHIN], axes[:, shares >= _MOST_WITHIN]
