"""Profile-likelihood intervals, solved for and not interpolated."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.categorical.newton import Maximum, NotConverged, climb, inverse_root

_MOST_STEPS = 200


def profile_interval(fit: Maximum, place: int, critical: float) -> tuple[float, float]:
    """Where the deviance has risen by `critical` squared, for one of `fit.coefficients`. NaN if not found."""
    line = fit.likelihood.reporting[place]
    return -_highest(fit, -line, critical), _highest(fit, line, critical)


def _highest(fit: Maximum, line: Floats, critical: float) -> float:
    """The greatest `line @ parameters` within the likelihood region.

    Each round first makes the other parameters best, then takes a Newton step along the profile. The profile
    is concave, so these steps close in from outside.
    """
    likelihood, target = fit.likelihood, fit.log_likelihood - critical**2 / 2
    floor = target - critical**2
    whitened = line @ fit.root
    first = fit.root @ whitened * (critical / np.linalg.norm(whitened))
    # Far out, the likelihood may be a plane in some direction.
    ridge = 1e-9 * fit.point.information
    try:
        point = climb(likelihood, fit.point, first, floor)
        for _ in range(_MOST_STEPS):
            root = inverse_root(point.information + ridge)
            gradient, direction = point.gradient @ root, line @ root
            spread = float(np.linalg.norm(direction))
            direction /= spread
            slope = float(gradient @ direction)
            sideways = gradient - slope * direction
            gain = float(sideways @ sideways) / 2
            if gain > 1e-2 * min(1.0, slope**2):
                point = climb(likelihood, point, root @ sideways)
                continue
            move = (target - point.log_likelihood - gain) / slope
            if abs(move) * max(1.0, abs(slope)) < 1e-5 and gain < 1e-8:
                return float(line @ point.parameters) + move * spread
            point = climb(likelihood, point, root @ (sideways + move * direction), floor)
    except NotConverged:
        pass
    return math.nan
