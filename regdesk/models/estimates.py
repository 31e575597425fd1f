"""Estimated quantities with their errors: combinations of coefficients, predictions, means and slopes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field, replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.distributions import t_critical
from regdesk.engine.glm.links import LOGIT
from regdesk.models.covariance import Covariance
from regdesk.support.records import dataclass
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
    """For each aliased column, how far the quantity is from the relation that it obeys in the data."""
    allowances: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    """How far rounding could take it."""
    linked: tuple[Estimates, Curve] | None = None
    """The same quantities on a scale where intervals are symmetric, and the way back from there."""

    @cached_property
    def df(self) -> Floats:
        return self.linked[0].df if self.linked else self.covariance.df_of(self.coordinates)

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

    def combined(self, combine: Curve) -> Estimates:
        """`combine` is linear, along the last axis. What takes in an inestimable quantity is inestimable."""
        lost = np.isnan(combine(np.where(self.inestimable, np.nan, 0.0)))
        return _without(lost, self.covariance, combine(self.coordinates), combine(self.values))

    def minus(self, other: Estimates) -> Estimates:
        return side_by_side([self, other]).combined(lambda both: np.subtract(*np.split(both, 2, axis=-1)))

    def as_chances(self) -> Estimates:
        """With intervals that are symmetric in the log odds, and so stay between 0 and 1."""
        chances = self.predictions.clip(1e-300, 1 - 1e-16)
        coordinates = self.coordinates / (chances * (1 - chances))
        logits = replace(self, coordinates=coordinates, predictions=LOGIT.predictor(chances))
        return replace(self, linked=(logits, LOGIT.mean))

    def differences(self, cells: slice, first: Ints, second: Ints) -> tuple[Floats, Floats, Floats]:
        """Values, standard errors and df of first minus second, both counted within `cells`."""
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
        df = self.covariance.df_of_differences(coordinates, first, second)
        return values, np.where(np.isnan(values), np.nan, errors), df


def side_by_side(parts: Sequence[Estimates]) -> Estimates:
    """Of one model. Their intervals become symmetric."""
    lost = np.concatenate([part.inestimable for part in parts])
    coordinates = np.hstack([part.coordinates for part in parts])
    return _without(lost, parts[0].covariance, coordinates, np.concatenate([part.values for part in parts]))


def _without(lost: Mask, covariance: Covariance, coordinates: Floats, values: Floats) -> Estimates:
    """`lost` marks the inestimable, whose values are already NaN."""
    return Estimates(covariance, coordinates, values, lost[None].astype(np.float64), np.zeros((1, len(lost))))
