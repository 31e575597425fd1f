"""What a least-squares fit offers, be it a line or a curve, to the analyses that calibrate."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column
from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import f_p_value
from regdesk.formula.evaluate import Scope
from regdesk.formula.syntax import Name, Node, variable_names
from regdesk.formula.values import numbers_of
from regdesk.models.interfaces import HasResiduals
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.checks import ALARM_LEVEL
from regdesk.support.sharing import cached_property

_FEWEST_IN_HALF = 3
_RATIO_THAT_MATTERS = 2
_PULL_THAT_MATTERS = 0.02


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

    @cached_property
    def pull_of_weights(self) -> float:
        """How far below the data the fit lies, as a share, where weights such as 1/y² favour low readings.

        0 unless it is enough to matter. Weights made from the fitted values would favour none.
        """
        outcome, rule = self.schema.formula.outcome, self.spec.weight_node
        if not (rule and isinstance(outcome, Name) and outcome.name in variable_names(rule)):
            return 0.0
        values = self.table[outcome.name].data.copy()
        values[self.rows] = self.fitted
        others = [self.table[name] for name in {*variable_names(rule)} - {outcome.name} if name in self.table]
        as_fitted = replace(self.table, columns=(Column.numeric(outcome.name, values), *others))
        with np.errstate(all="ignore"):
            fair = np.broadcast_to(numbers_of(Scope(as_fitted).evaluate(rule)), len(values))
            pulls = np.nan_to_num(fair[self.rows] * self.fitted, posinf=0) * (self.fitted > 0)
            share = float(pulls @ self.residuals / (pulls @ self.frame.observed))
        return share if share > _PULL_THAT_MATTERS else 0.0

    def new_case_errors(self, errors: Floats, weights: Floats) -> Floats:
        """√(SE² + σ²/w)."""
        return np.sqrt(errors**2 + self.sigma**2 / self.new_case_weights(weights))
