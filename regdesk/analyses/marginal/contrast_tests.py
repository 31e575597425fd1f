"""Contrasts among marginal means, with tests and intervals that allow for their number."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.analyses.marginal.inferences import Inferences
from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import t_critical, t_p_value
from regdesk.engine.dunnett import LargestT
from regdesk.engine.studentised_range import at_each_df
from regdesk.models.estimates import Estimates
from regdesk.support.progress import checkpoint


def contrasts_among(means: Estimates, weights: Floats) -> Estimates:
    """Each line of `weights`, within each run of as many means as it has columns."""

    def combine(values: Floats, weights: Floats = weights) -> Floats:
        runs = values.reshape(*values.shape[:-1], -1, weights.shape[1])
        # A mean that is missing spoils only the contrasts that use it.
        sums = np.where(np.isnan(runs) @ (weights.T != 0), np.nan, np.nan_to_num(runs) @ weights.T)
        return sums.reshape(*values.shape[:-1], -1)

    if means.linked or not len(means.departures):
        return means.combined(combine)
    # What cannot be estimated in the means may cancel in a contrast.
    coordinates, predictions, departures = map(
        combine, (means.coordinates, means.predictions, means.departures)
    )
    return Estimates(
        means.covariance, coordinates, predictions, departures, combine(means.allowances, np.abs(weights))
    )


def adjusted(found: Estimates, size: int, method: str, level: float) -> Inferences:
    """Each run of `size` contrasts is a family, in which only those that can be tested count."""
    plain = Inferences(found.values, found.errors, found.df, level)
    if method == "none":
        return plain
    t_values, df = plain.t_values, found.df
    p_values, multiples = np.full((2, len(df)), np.nan)
    for start in range(0, len(df), size):
        checkpoint()
        family = start + np.flatnonzero(~np.isnan(t_values[start : start + size]))
        if (count := len(family)) == 0:
            continue
        alone = t_p_value(t_values[family], df[family])
        multiples[family] = t_critical(1 - (1 - level) / count, df[family])
        p_values[family] = _holm(alone) if method == "holm" else np.minimum(count * alone, 1)
        if method == "dunnett" and count > 1 and found.errors[family].all():
            largest = LargestT(found.covariance.between(found.coordinates[:, family] / found.errors[family]))
            multiples[family] = at_each_df(partial(largest.critical, level), df[family])
            p_values[family] = [largest.p_value(t_values[k], df[k]) for k in family]
    margins = multiples * found.errors
    return replace(plain, linked_ends=(found.values - margins, found.values + margins), adjusted_p=p_values)


def _holm(p_values: Floats) -> Floats:
    order, raised = np.argsort(p_values), np.empty(len(p_values))
    raised[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)


def cohens_d(found: Estimates, sigma: float, sigma_df: int, level: float) -> Inferences:
    """Its error allows for that of σ, by the delta method."""
    sizes = found.values / sigma
    return Inferences(sizes, np.hypot(found.errors / sigma, sizes / math.sqrt(2 * sigma_df)), found.df, level)
