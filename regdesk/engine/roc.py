"""How well scores rank events above non-events."""

from __future__ import annotations

import math

import numpy as np

from regdesk.engine.arrays import Floats, Ints, sums_by
from regdesk.engine.distributions import normal_quantile
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Ranking:
    """Weighted counts at each distinct score, from the lowest up."""

    scores: Floats
    events: Floats
    others: Floats
    places: Ints
    """Of each entry's score."""

    @staticmethod
    def of(scores: Floats, events: Floats, others: Floats) -> Ranking:
        distinct, places = np.unique(scores, return_inverse=True)
        return Ranking(distinct, sums_by(places, events), sums_by(places, others), places)

    def curve(self) -> tuple[Floats, Floats]:
        """The false and true positive rates as the cut-off falls, from (0, 0) to (1, 1)."""
        false, true = (np.append(0, np.cumsum(each[::-1])) for each in (self.others, self.events))
        return false / false[-1], true / true[-1]

    def groups(self, count: int) -> Ints:
        """For each entry, one of at most `count` groups of nearly equal size. Equal scores stay together."""
        if len(self.scores) <= count:
            return self.places
        wanted = np.floor(share_below(self.events + self.others) * count + 1e-9)
        return np.asarray(np.append(0, np.cumsum(np.diff(wanted) > 0))[self.places])

    def placements(self) -> Floats:
        """Each entry's share of non-events below it, and of events above it. Ties count half."""
        return np.array([share_below(self.others), 1 - share_below(self.events)])[:, self.places]


def area_under_curve(
    scores: Floats, counts: Floats, clusters: Ints | None = None, alike: Floats | None = None
) -> tuple[float, float]:
    """P(an event scores above a non-event) + P(they tie) / 2, and its standard error.

    `counts` has a line of events and a line of non-events. The error is DeLong's, or with `clusters`
    Obuchowski's (1997). Entries with the same value in `alike` tie, whatever their scores.
    """
    ranking, totals = Ranking.of(scores, *counts), counts.sum(axis=1)
    right = ranking.placements()
    if alike is not None:
        groups = Ranking.of(alike, *counts)
        # This order differs from that of the groups only within them.
        within = Ranking.of(groups.places * float(len(ranking.scores)) + ranking.places, *counts)
        right += groups.placements() - within.placements()
    area = float(counts[0] @ right[0] / totals[0])
    if clusters is None:
        if totals.min() < 2:
            return area, math.nan
        return area, math.sqrt(((counts * (right - area) ** 2).sum(axis=1) / (totals * (totals - 1))).sum())
    holding = np.array([np.count_nonzero(sums_by(clusters, each)) for each in counts])
    if holding.min() < 2:
        return area, math.nan
    sums = np.array([sums_by(clusters, each) for each in counts * (right - area)]) / totals[:, None]
    products, count = sums @ sums.T, sums.shape[1]
    variance = holding / (holding - 1) @ np.diag(products) + 2 * count / (count - 1) * products[0, 1]
    return area, math.sqrt(max(variance, 0.0))


def share_below(counts: Floats) -> Floats:
    """Of the whole, with half of each count itself."""
    return np.asarray((np.cumsum(counts) - counts / 2) / counts.sum())


def area_interval(area: float, error: float, level: float) -> tuple[float, float]:
    """Symmetric in the logit, so it stays between 0 and 1. NaN where the error shows nothing."""
    if not (error > 1e-12 and 0 < area < 1):
        return math.nan, math.nan
    odds_factor = math.exp(min(normal_quantile((1 + level) / 2) * error / (area * (1 - area)), 700))
    return area / (area + (1 - area) * odds_factor), area / (area + (1 - area) / odds_factor)
