"""What a least-squares fit offers, be it a line or a curve, to the analyses that calibrate."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import f_p_value
from regdesk.formula.syntax import Node
from regdesk.models.interfaces import HasResiduals
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.checks import ALARM_LEVEL
from regdesk.support.sharing import cached_property

_FEWEST_IN_HALF = 3
_RATIO_THAT_MATTERS = 2


class HasScatter(HasResiduals):
    """Each case scatters about its prediction by itself, with variance σ² over its weight."""

    @property
    def method(self) -> str:
        return "least squares"

    @property
    def sigma(self) -> float:
        return math.sqrt(self.covariance.dispersion)

    @property
    @abstractmethod
    def weighted_residuals(self) -> Floats: ...

    @property
    def diagnostic_residuals(self) -> DiagnosticResiduals:
        name = "Residual" if self.frame.weights is None else "Weighted residual"
        return DiagnosticResiduals(name, self.weighted_residuals, self.sigma, "Fitted value", self.fitted)

    @property
    def written_curves(self) -> Sequence[Node]:
        """For each group, its equation's right side with the estimates in it. Empty for a model of terms."""
        return ()

    @property
    def suits_log_axis(self) -> bool:
        """Over doses that are spaced by ratios. A straight line would look bent there."""
        return False

    @cached_property
    def centred_r_squared(self) -> float:
        """Against predicting the mean, also with no intercept, where it can be negative."""
        return self._share_explained()

    def _share_explained(self) -> float:
        outcome, weights = self.frame.observed - self.design.offset(), self.frame.weights
        if not np.ptp(outcome):
            return math.nan
        departures = outcome - np.average(outcome, weights=weights)
        return 1 - float(
            np.average(self.residuals**2, weights=weights) / np.average(departures**2, weights=weights)
        )

    @cached_property
    def has_rising_scatter(self) -> bool:
        """Without weights, and so clearly that σ overstates the scatter of low responses."""
        high = self.fitted > np.median(self.fitted)
        if (
            self.frame.weights is not None
            or self.is_perfect
            or min(high.sum(), (~high).sum()) < _FEWEST_IN_HALF
        ):
            return False
        of_high, of_low = (float(np.square(self.residuals[half]).mean()) for half in (high, ~high))
        times, df = of_high / max(of_low, 1e-300), self.df / 2
        return times > _RATIO_THAT_MATTERS**2 and f_p_value(times, df, df) < ALARM_LEVEL

    def new_case_errors(self, errors: Floats, weights: Floats) -> Floats:
        """√(SE² + σ²/w)."""
        return np.sqrt(errors**2 + self.sigma**2 / self.new_case_weights(weights))
