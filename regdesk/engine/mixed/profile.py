"""Intervals for the standard deviations and correlations of effects, and for σ.

On the right axes, holding any one of them is a linear constraint on the parameters.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.mixed.search import Slope, curvature, minimum, root_of_inverse
from regdesk.engine.mixed.structure import Structure
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

_SETTLED = 1e-6
_MOST_STEPS = 40

_Constraint = Callable[[float], tuple[Floats, float]]
"""From a value to hold: a line and what it must give, times the parameters."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """Of a deviance in each term's σΛ, then other parameters. A `line` picks one of a term's effects."""

    structure: Structure
    at: Callable[[Floats], Slope]
    best: Floats
    weight: float
    """Of a row, where σ is 1."""
    critical: float
    """The normal quantile for the level."""
    exactly: bool
    """Otherwise the deviance is taken as quadratic in log SD and in Fisher's z."""

    def of_deviation(self, term: int, line: Floats) -> tuple[float, float]:
        centre, basis = self._chart(term, line[None])
        factor = self.structure.factors(centre)[term]
        unit = np.eye(len(line))[0]
        holding = self._only(term, np.outer(line, unit))
        value = float(np.linalg.norm(line @ factor))
        if not self.exactly:
            margin = self._margin(centre, basis, holding / value) if value else math.nan
            return value * math.exp(-margin), value * math.exp(min(margin, 700))
        step = float(np.linalg.norm(holding @ basis)) / 4
        low, high = (
            self._limit(centre, basis, lambda at: (holding, at), value, step, end) for end in (0, math.inf)
        )
        return low, high

    def of_correlation(self, term: int, first: Floats, second: Floats) -> tuple[float, float]:
        """Neither deviation may have zero in its interval."""
        centre, basis = self._chart(term, np.array([first, second]))
        along, across = (self._only(term, np.outer(second, unit)) for unit in np.eye(len(first))[:2])
        x, y = float(along @ centre), float(across @ centre)
        angle = math.atan2(x, y)
        if not self.exactly:
            if not y:
                return math.nan, math.nan
            margin = self._margin(centre, basis, (along - x / y * across) / math.hypot(x, y))
            return math.tanh(math.asinh(x / y) - margin), math.tanh(math.asinh(x / y) + margin)

        def constraint(at: float) -> tuple[Floats, float]:
            return along * math.cos(at) - across * math.sin(at), 0.0

        step = min(math.cos(angle) + 1e-3, 1) / 4
        low, high = (
            self._limit(centre, basis, constraint, angle, step, side * math.pi / 2) for side in (-1, 1)
        )
        return math.sin(low), math.sin(high)

    def of_last(self) -> tuple[float, float]:
        """The last parameter."""
        centre, basis = self.structure.chart(self.best, self.weight)
        holding, value = np.eye(len(centre))[-1], float(centre[-1])
        margin = self._margin(centre, basis, holding)
        if not self.exactly:
            return value - margin, value + margin
        ends = (value - 10, math.inf)
        low, high = (self._limit(centre, basis, lambda at: (holding, at), value, margin, end) for end in ends)
        return low if low > ends[0] else -math.inf, high

    def _only(self, term: int, matrix: Floats) -> Floats:
        line = np.zeros(len(self.best))
        self.structure.factors(line)[term][:] = matrix
        return line

    def _chart(self, term: int, lines: Floats) -> tuple[Floats, Floats]:
        """The term's factor is a lower triangle, on axes of which the first few span the lines."""
        centre, whole = self.structure.chart(self.best, self.weight)
        factor, effects = self.structure.factors(centre)[term], self.structure.terms[term]
        axes, triangle = np.linalg.qr(lines.T, mode="complete")
        axes[:, : len(lines)] *= np.sign(triangle.diagonal())
        lower = np.linalg.qr((axes.T @ factor).T).R.T
        factor[:] = axes @ (lower * np.where(lower.diagonal() < 0, -1, 1))
        error = math.sqrt(effects.count / len(effects.groups) / self.weight)
        scaled = axes * np.hypot(np.linalg.norm(lower, axis=1), error)
        units = np.eye(effects.width)
        own = [
            self._only(term, np.outer(scaled[:, row], units[column]))
            for row, column in np.transpose(np.tril_indices(effects.width))
        ]
        is_other = ~(self._only(term, np.ones_like(factor)) @ np.abs(whole)).astype(bool)
        return centre, np.column_stack([*own, whole[:, is_other]])

    def _margin(self, centre: Floats, basis: Floats, gradient: Floats) -> float:
        root = root_of_inverse(curvature(self.at, self.at(centre), basis, slow=self.structure.is_slow))
        return self.critical * math.sqrt(2) * float(np.linalg.norm(gradient @ basis @ root))

    def _limit(
        self, centre: Floats, basis: Floats, constraint: _Constraint, value: float, step: float, end: float
    ) -> float:
        """Where the profile has risen enough, between `value` and `end`. It is `end` if it never does."""
        from scipy.optimize import brentq

        least, inside = self.at(centre).value, [centre]

        @cache
        def excess(held: float) -> float:
            if held == value:
                return -self.critical
            line, target = constraint(held)
            normal = line @ basis
            start = inside[-1] + basis @ normal * (target - line @ inside[-1]) / (normal @ normal)
            free = basis @ np.linalg.qr(normal[:, None], mode="complete").Q[:, 1:]
            found = minimum(
                self.at, lambda at: (at, free), self.at(start), partial(curvature, self.at), _SETTLED
            )
            if (rise := math.sqrt(max(found.value - least, 0)) - self.critical) < 0:
                inside.append(found.parameters)
            return rise

        near, step = value, math.copysign(step, end - value)
        try:
            for _ in range(_MOST_STEPS):
                far = min(near + step, end) if step > 0 else max(near + step, end)
                if excess(far) > 0:
                    return float(brentq(excess, near, far, xtol=abs(step) * 1e-7))
                if far == end:
                    break
                near, step = far, 2 * step
        except UserError:
            return math.nan
        return end
