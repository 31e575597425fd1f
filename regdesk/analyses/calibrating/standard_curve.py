"""A model's prediction, turned round to give x from y. It needs nothing but predictions and their errors."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask, ratio, sums_by
from regdesk.engine.distributions import t_critical
from regdesk.models.estimates import Estimates
from regdesk.models.predictors import Predictors, estimates_at, values_in
from regdesk.models.scatter import HasScatter
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

LIMITS = {"LOD": 3.3, "LOQ": 10.0}
"""In standard deviations of a blank, as in the ICH's guideline Q2."""
USUAL_RECOVERY = 80, 120
_HALVINGS = 48
_MOST_CURVES = 48


@dataclass(frozen=True, eq=False)
class StandardCurve:
    """For one group, where the model has groups. Responses are on the scale of the model's outcome."""

    model: HasScatter
    predictors: Predictors
    name: str
    group: Mapping[str, float]
    cases: Ints
    """The places of its standards among the model's cases."""

    @cached_property
    def _levels(self) -> tuple[Floats, Ints, Ints]:
        x = values_in(self.predictors[self.name].source, self.model.rows[self.cases])
        return np.unique(x, return_inverse=True, return_counts=True)

    @property
    def amounts(self) -> Floats:
        """Of the standards, each once, rising."""
        return self._levels[0]

    @property
    def counts(self) -> Ints:
        return self._levels[2]

    def _level_means(self, values: Floats) -> Floats:
        return sums_by(self._levels[1], values[self.cases]) / self.counts

    @property
    def responses(self) -> Floats:
        return self._level_means(self.model.frame.observed)

    @cached_property
    def _log_variances(self) -> Floats:
        weights = self.model.frame.weights
        return np.zeros(len(self.amounts)) if weights is None else np.log(self._level_means(1 / weights))

    def scatter_at(self, x: Floats) -> Floats:
        """The SD of one response. Interpolating the standards' weights in logs is exact for 1/x and 1/x²."""
        places, x = self.amounts, x.clip(self.amounts[0], self.amounts[-1])
        if places[0] > 0:
            places, x = np.log(places), np.log(x)
        return self.model.sigma * np.exp(np.interp(x, places, self._log_variances) / 2)

    def at(self, x: Floats) -> Estimates:
        group = {name: np.full(len(x), value) for name, value in self.group.items()}
        with np.errstate(all="ignore"):
            return estimates_at(self.model, self.predictors, {self.name: x, **group})[""]

    @cached_property
    def _grid(self) -> Floats:
        """Close among the standards and towards zero, and ever wider beyond them."""
        low, high = self.amounts[0], self.amounts[-1]
        beyond = (high - low or 1.0) * np.geomspace(1e-3, 1e6, 91)
        parts = [np.linspace(low, high, 201), high + beyond, low - beyond]
        if low >= 0 < high:
            parts += [np.zeros(1), np.geomspace(self.amounts[self.amounts > 0][0] * 1e-12, high / 1.01, 201)]
        return np.unique(np.concatenate(parts))

    @cached_property
    def _on_grid(self) -> Estimates:
        return self.at(self._grid)

    @cached_property
    def _among_standards(self) -> Mask:
        """For each step of the grid."""
        return np.asarray((self._grid[:-1] >= self.amounts[0]) & (self._grid[1:] <= self.amounts[-1]))

    @cached_property
    def _followed(self) -> Mask:
        """The steps among the standards, and those beyond until the curve turns or ends."""
        rises, followed = np.diff(self._on_grid.values), self._among_standards.copy()
        if not followed.any():
            return followed
        first, last = np.flatnonzero(followed)[[0, -1]]
        for steps in (np.arange(first, -1, -1), np.arange(last, len(rises))):
            signs = np.sign(rises[steps])
            direction = next(iter(signs[signs != 0]), 0)
            followed[steps] |= np.logical_and.accumulate(signs * direction >= 0)
        return np.asarray(followed & ~np.isnan(rises))

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and highest response that it gives."""
        ends = np.append(self._on_grid.values[:-1][self._followed], self._on_grid.values[1:][self._followed])
        return (float(ends.min()), float(ends.max())) if len(ends) else (np.nan, np.nan)

    @property
    def ends_at_zero(self) -> bool:
        """It has no value for a negative amount."""
        return bool(np.isnan(self._on_grid.values[self._grid < 0]).all())

    @property
    def turns(self) -> bool:
        """Among the standards."""
        rises = np.nan_to_num(np.diff(self._on_grid.values)[self._among_standards])
        return bool(min(rises[rises > 0].sum(), -rises[rises < 0].sum()) > 1e-9 * np.abs(rises).sum())

    def crossings(self, y: Floats) -> tuple[Ints, Floats, Floats]:
        """How often it gives each response, and the first and last x at which it does.

        Crossings beyond the standards count only where there is none among them.
        """
        above = self._on_grid.values >= y[:, None]
        crossed = (above[:, 1:] != above[:, :-1]) & self._followed & ~np.isnan(y)[:, None]
        among = crossed & self._among_standards
        crossed = np.where(among.any(axis=1)[:, None], among, crossed)
        counts = crossed.sum(axis=1)
        steps = np.append(crossed.argmax(axis=1), crossed.shape[1] - 1 - crossed[:, ::-1].argmax(axis=1))
        twice = np.tile(y, 2)
        starts_above = self._on_grid.values[steps] >= twice
        roots = _bisected(
            lambda x: (self.at(x).values >= twice) == starts_above, self._grid[steps], self._grid[steps + 1]
        )
        # A curve that jumps past a response never gives it.
        gap = np.abs(self.at(roots).values - twice)
        jumps = gap > 1e-6 * np.abs(np.diff(self._on_grid.values))[steps] + 1e-12 * np.abs(twice)
        counts[jumps.reshape(2, -1).all(axis=0)] = 0
        first, last = np.where(counts > 0, roots.reshape(2, -1), np.nan)
        return counts, first, last

    def amount_for(self, y: Floats) -> Floats:
        """NaN unless it gives that response just once."""
        counts, first, _ = self.crossings(y)
        return np.where(counts == 1, first, np.nan)

    @cached_property
    def read_back(self) -> Floats:
        return self.amount_for(self.responses)

    @property
    def recovery(self) -> Floats:
        """In per cent, and NaN for a blank."""
        return 100 * ratio(self.read_back, np.where(self.amounts == 0, np.nan, self.amounts))

    @property
    def poorly_recovered(self) -> list[float]:
        is_good = (self.recovery >= USUAL_RECOVERY[0]) & (self.recovery <= USUAL_RECOVERY[1])
        return [*self.amounts[~is_good & (self.amounts != 0)].tolist()]

    def _margins(self, x: Floats, found: Estimates, replicates: Floats) -> Floats:
        errors = np.sqrt(found.errors**2 + self.scatter_at(x) ** 2 / replicates)
        margins: Floats = t_critical(self.model.spec.level, self.model.test_df) * errors
        return margins

    def interval(self, x: Floats, y: Floats, replicates: Floats) -> tuple[Floats, Floats]:
        """The run of amounts around x whose prediction interval holds y: Fieller's interval, for a line.

        An end is infinite where the data set no limit.
        """
        grid, on_grid = self._grid, self._on_grid
        ruled_out = np.abs(on_grid.values - y[:, None]) > self._margins(grid, on_grid, replicates[:, None])

        def holds(places: Floats) -> Mask:
            found = self.at(places)
            return np.asarray(np.abs(found.values - y) <= self._margins(places, found, replicates))

        def end(side: int) -> Floats:
            beyond = (ruled_out & (side * grid > side * x[:, None]))[:, ::side]
            limit = _bisected(holds, x, grid[::side][beyond.argmax(axis=1)])
            return np.where(beyond.any(axis=1), limit, side * np.inf)

        least = 0.0 if self.ends_at_zero else -np.inf
        unknown = np.isnan(x + self._margins(x, self.at(x), replicates))
        return np.where(unknown, np.nan, np.maximum(end(-1), least)), np.where(unknown, np.nan, end(1))

    @cached_property
    def limits(self) -> Floats:
        """Where the response is each of LIMITS from a blank's. NaN without a blank, or a σ for one."""
        blank, top = self.at(np.array([0.0, self.amounts[-1]])).values
        if self.amounts[0] < 0 or self.model.is_perfect or self.model.has_rising_scatter:
            return np.full(len(LIMITS), np.nan)
        moves = np.array([*LIMITS.values()]) * self.scatter_at(np.zeros(1))
        first = self.crossings(blank + np.sign(top - blank) * moves)[1]
        return np.where(first > 0, first, np.nan)


def _bisected(holds: Callable[[Floats], Mask], inside: Floats, outside: Floats) -> Floats:
    """Where a condition ends, between places at which it holds and places at which it does not."""
    for _ in range(_HALVINGS):
        checkpoint()
        middle = (inside + outside) / 2
        held = holds(middle)
        inside, outside = np.where(held, middle, inside), np.where(held, outside, middle)
    return (inside + outside) / 2


def standard_curves(model: HasScatter, predictors: Predictors, name: str) -> list[StandardCurve]:
    """One for each combination of the other predictors, in order of appearance."""
    others = [other for other in predictors if other != name]
    columns = {other: values_in(predictors[other].source, model.rows) for other in others}
    which = np.zeros(model.n, dtype=np.intp)
    for values in columns.values():
        codes = np.unique(values, return_inverse=True)[1]
        which = np.unique(which * model.n + codes, return_inverse=True)[1]
    if len(firsts := np.sort(np.unique(which, return_index=True)[1])) > _MOST_CURVES:
        raise UserError(
            f"{model.name} has {len(firsts):,} curves, and {_MOST_CURVES} is the most. Filter the rows."
        )
    return [
        StandardCurve(
            model,
            predictors,
            name,
            {other: float(values[first]) for other, values in columns.items()},
            np.flatnonzero(which == which[first]),
        )
        for first in firsts
    ]
