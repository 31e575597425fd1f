"""What a least-squares fit offers, be it a line or a curve, to the analyses that calibrate."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.models.model import HasResiduals


class HasScatter(HasResiduals):
    """Each case scatters about its prediction by itself, with variance σ² over its weight."""

    @property
    def sigma(self) -> float:
        return math.sqrt(self.covariance.dispersion)

    def new_case_errors(self, errors: Floats, weights: Floats) -> Floats:
        """√(SE² + σ²/w), with the typical weight for an unknown one, and NaN for an impossible one."""
        weights = np.where(np.isnan(weights), self.typical_weight, weights)
        return np.sqrt(
            errors**2 + self.sigma**2 / np.where((weights > 0) & (weights < np.inf), weights, np.nan)
        )
