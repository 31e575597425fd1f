"""Tests and intervals of changes in a count, an amount or a chance.

Such a change is the product of one on the scale of the link, which is nearly normal, and a rate that is
uncertain and lopsided. Estimate ± t × error would let doubt about the rate pass for doubt about the effect.
"""

from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.distributions import t_critical
from regdesk.engine.glm.links import LOG, LOGIT
from regdesk.models.estimates import Estimates
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.support.records import dataclass

_LEAST_STATISTIC = 1e-3
"""Nearer to zero, the rate is rounding error over rounding error."""


@dataclass(frozen=True, eq=False)
class Effect:
    size: Estimates
    """On the outcome's own scale."""
    linked: Estimates
    """Zero where `size` is, on a scale where Wald's test holds its level."""

    @property
    def statistics(self) -> Floats:
        return np.sign(self.size.values) * np.abs(ratio(self.linked.values, self.linked.errors))

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Fieller's for linked / rate, with lognormal limits for the rate. It has zero if the test does."""
        size, linked = self.size, self.linked
        if linked is size:
            return size.interval(level)
        critical, errors = t_critical(level, linked.df), size.covariance.errors
        with np.errstate(all="ignore"):
            is_clear = (np.abs(self.statistics) > _LEAST_STATISTIC) & (size.values != 0)
            of_linked, of_size = (
                np.where(is_clear, each.coordinates / each.values, 0) for each in (linked, size)
            )
            own, rate = errors(of_linked), errors(of_linked - of_size)
            correlation = np.nan_to_num((own**2 + rate**2 - errors(of_size) ** 2) / (2 * own * rate))
            margin, below, above = critical * own, -np.expm1(-critical * rate), np.expm1(critical * rate)

            def root(reach: Floats) -> Floats:
                half = 1 - correlation.clip(-1, 1) * margin * reach
                found: Floats = half + np.sqrt(np.maximum(half**2 - (1 - margin**2) * (1 - reach**2), 0))
                return found

            near = (1 - margin**2) / root(np.where(margin < 1, above, below))
            ends = np.sort(size.values * np.array([near, root(below) / (1 - below**2)]), axis=0)
        low, high = np.where(is_clear, ends, size.interval(level))
        return low, high


def linked_change(scale: OutcomeScale, before: Estimates, after: Estimates) -> Estimates:
    """In a mean's log or a chance's log odds."""
    link = LOGIT if scale.is_chance else LOG
    with np.errstate(all="ignore"):
        before, after = (
            each.transformed(link.predictor, lambda means: 1 / link.slope(link.predictor(means)))
            for each in (before, after)
        )
        return after.minus(before)


def linked_slope(scale: OutcomeScale, mean: Estimates, slope: Estimates) -> Estimates:
    """Of a mean's log or a chance's log odds."""
    means = mean.values
    rate, bend = (means * (1 - means), 1 - 2 * means) if scale.is_chance else (means, 1.0)
    with np.errstate(all="ignore"):
        values = slope.values / rate
        coordinates = (slope.coordinates - values * bend * mean.coordinates) / rate
    return replace(slope, coordinates=coordinates, predictions=values)
