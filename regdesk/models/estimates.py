"""Estimated quantities with their errors: combinations of coefficients, predictions, means and slopes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.distributions import t_critical
from regdesk.models.covariance import Covariance
from regdesk.support.sharing import cached_property

Curve = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each array has a column for each quantity."""

    covariance: Covariance
    coordinates: Floats
    """The gradient of each, in the covariance's orthonormal coordinates."""
    predictions: Floats
    """With aliased coefficients taken as zero, which means nothing unless the quantity is estimable."""
    departures: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    """For each aliased column, how far the quantity is from the relation that the column obeys in the
    data.
    """
    allowances: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    """How far rounding could take it."""
    linked: tuple[Estimates, Curve] | None = None
    """The same quantities on a scale where intervals are symmetric, and the way back from there."""

    @property
    def df(self) -> float:
        return self.covariance.df

    @cached_property
    def inestimable(self) -> Mask:
        return np.broadcast_to(
            (np.abs(self.departures) > self.allowances).any(axis=0), self.predictions.shape
        )

    @cached_property
    def values(self) -> Floats:
        return np.where(self.inestimable, np.nan, self.predictions)

    @cached_property
    def errors(self) -> Floats:
        return np.where(np.isnan(self.values), np.nan, self.covariance.errors(self.coordinates))

    @property
    def leverage(self) -> Floats:
        """x′(X′WX)⁻¹x: how far each lies from the centre of the data."""
        squares: Floats = np.square(self.linked[0].coordinates if self.linked else self.coordinates).sum(
            axis=0
        )
        return squares

    def interval(self, level: float) -> tuple[Floats, Floats]:
        if self.linked:
            low, high = map(self.linked[1], self.linked[0].interval(level))
            return np.minimum(low, high), np.maximum(low, high)
        margin = t_critical(level, self.df) * self.errors
        return self.values - margin, self.values + margin

    def transformed(self, function: Curve, derivative: Curve) -> Estimates:
        """Errors follow by the delta method, and intervals by transforming their ends."""
        coordinates = self.coordinates * derivative(self.predictions)
        return replace(
            self, coordinates=coordinates, predictions=function(self.predictions), linked=(self, function)
        )

    def differences(self, cells: slice, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Values and standard errors of first minus second, both counted within `cells`."""
        coordinates = self.coordinates[:, cells]
        # What the cells share would only cancel.
        errors = self.covariance.errors_of_differences(
            coordinates - np.nan_to_num(coordinates[:, :1]), first, second
        )
        values = self.predictions[cells][first] - self.predictions[cells][second]
        if len(self.departures):
            gaps, allowed = self.departures[:, cells], self.allowances[:, cells]
            for line in np.flatnonzero((np.abs(gaps) > allowed).any(axis=1)):
                apart = (
                    np.abs(gaps[line, first] - gaps[line, second])
                    > allowed[line, first] + allowed[line, second]
                )
                # Through a curve, what two inestimable quantities share no longer cancels.
                lost = self.inestimable[cells]
                values[lost[first] | lost[second] if self.linked else apart] = np.nan
        return values, np.where(np.isnan(values), np.nan, errors)
