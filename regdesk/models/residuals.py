"""Residuals that are normal if the model is right, whatever the outcome's distribution."""

from dataclasses import field

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.distributions import normal_quantile
from regdesk.support.records import dataclass

# Not a seed that anybody's simulated data would share.
_SEED = 0x5EED_D0_5317
_SMALLEST_TAIL = 1e-15
_MOST_REPEATED_CASES = 50_000


@dataclass(frozen=True, eq=False)
class DiagnosticResiduals:
    """Arrays have an entry for each point of the plots."""

    name: str
    values: Floats
    scale: float
    """Their standard deviation."""
    fitted_name: str
    fitted: Floats
    """From the predictors alone, since even a right model's residuals go with the outcome."""
    places: Ints | slice = field(default_factory=lambda: slice(None))
    """Each point's place among the model's rows."""
    is_quantile: bool = False
    shape_is_telling: bool = True
    """False where the residuals are spread normally under a wrong model too."""


def as_cases(weights: Floats) -> Floats | None:
    """Whole weights count cases. Others are scaled to Kish's effective number. None for one case a row."""
    if not np.allclose(weights, np.round(weights), 0, 1e-7):
        weights = weights * (weights.sum() / (weights @ weights))
    return None if np.allclose(weights, 1) else weights


def case_places(weights: Floats | None) -> Ints | slice:
    """Each row as often as its weight, or in proportion to that where the weights are no small counts."""
    if weights is None:
        return slice(None)
    total, ends = float(weights.sum()), np.cumsum(weights)
    count = len(weights)
    if (weights == np.round(weights)).all():
        count = int(min(total, max(count, _MOST_REPEATED_CASES)))
    return np.asarray(np.searchsorted(ends, (np.arange(count) + 0.5) * (ends[-1] / count)))


def quantile_residuals(below: Floats, up_to: Floats, rows: Ints) -> Floats:
    """Dunn and Smyth's: the normal quantile of a chance drawn between P(Y < y) and P(Y ≤ y).

    A row of the table keeps its draw in every model and whatever else is left out, so a plot changes only
    where the fit does.
    """
    random = np.random.default_rng(_SEED)
    draws = random.random(rows[-1] + 1)[rows] if (np.diff(rows) > 0).all() else random.random(len(rows))
    return normal_quantile(np.clip(below + (up_to - below) * draws, _SMALLEST_TAIL, 1 - _SMALLEST_TAIL))
