"""The lines of a fit plot: what runs along the axis, what has a line for each value, and what is held."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from regdesk.analyses.marginal.margin_plots import MOST_LINES
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import chosen_predictor, split_by
from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.syntax import variable_names, walk
from regdesk.models.logged_outcome import logarithm_of
from regdesk.models.model import Model
from regdesk.models.parts import sampled
from regdesk.models.predictors import Predictor, estimates_at, values_in
from regdesk.models.scatter import HasScatter
from regdesk.results.charts import are_spaced_by_ratios, places_along
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

POINTS = 121
_MOST_GROUPS = 48


@dataclass(frozen=True, eq=False)
class Slices:
    grid: ReferenceGrid
    across: str
    split: tuple[str, ...]
    logarithmic: bool = False

    @staticmethod
    def of(model: Model, predictor: Column | None, by: Column | None, scale: str) -> Slices:
        """`scale` is 'linear', 'log', or 'auto'."""
        grid = ReferenceGrid.of(model, {})
        trace = chosen_predictor(grid, by)
        usual = sorted((name for name in grid.values if name != trace), key=lambda name: name in grid.groups)
        across = chosen_predictor(grid, predictor) or next(iter(usual), None)
        if across is None:
            raise UserError(
                f"{model.name} has no {'other ' * bool(trace)}predictor to plot against. Add one to it."
            )
        split = split_by(grid, across, trace, _usual_split(grid, across))
        slices = Slices(grid.spread_out(split), across, tuple(split))
        if slices.count > _MOST_GROUPS:
            raise UserError(
                f"{trace} would need {slices.count:,} lines, and {_MOST_GROUPS} is the most. Filter the rows."
            )
        if scale == "log" and not slices._may_be_logarithmic:
            raise UserError(
                f"A logarithmic axis needs amounts that are not negative, and {across} has others."
            )
        return replace(slices, logarithmic=scale == "log" or (scale == "auto" and slices._calls_for_logs))

    @property
    def model(self) -> Model:
        return self.grid.model

    @property
    def predictor(self) -> Predictor:
        return self.grid.predictors[self.across]

    @property
    def is_grouped(self) -> bool:
        """The axis has groups, and not a range of numbers. Two amounts that are no codes make a range."""
        predictor = self.predictor
        are_codes = predictor.is_categorical or (predictor.low, predictor.high) in ((0, 1), (1, 2))
        return self.across in self.grid.groups and are_codes

    @cached_property
    def count(self) -> int:
        return math.prod(len(self.grid.values[name]) for name in self.split)

    @cached_property
    def held(self) -> dict[str, float]:
        """A number that takes two values is held at one of them, as a category is."""
        return {
            name: each.low if name in self.grid.groups and not each.is_categorical else each.typical
            for name, each in self.grid.predictors.items()
            if name != self.across and name not in self.split
        }

    @cached_property
    def cells(self) -> dict[str, Floats]:
        """For each line."""
        return self.grid.cells(self.split)

    @cached_property
    def labels(self) -> list[str]:
        return list(self.grid.line_names(self.split)) or [""]

    @cached_property
    def x(self) -> Floats:
        """Of each case. NaN where any of its values is imputed, since that is no observation."""
        model = self.model
        x = values_in(self.predictor.source, model.rows)
        if not model.spec.imputations:
            return x
        names = [*variable_names(model.schema.formula.outcome), *self.grid.predictors]
        gaps = [model.table[name].missing()[model.rows] for name in names if name in model.table]
        return np.where(np.any(gaps, axis=0), np.nan, x)

    @cached_property
    def line_of_case(self) -> Ints:
        """Where the lines are for values of a number, the nearest."""
        lines, run = np.zeros(self.model.n, dtype=np.intp), 1
        for name in self.split:
            drawn = self.grid.values[name]
            lines += run * nearest(drawn, values_in(self.grid.predictors[name].source, self.model.rows))
            run *= len(drawn)
        return lines

    @property
    def moves_cases(self) -> bool:
        """Some cases have other values than their line has."""
        varying = (
            name for name in self.held if self.grid.predictors[name].low < self.grid.predictors[name].high
        )
        return any(varying) or not self.grid.groups.issuperset(self.split)

    def values_at(self, x: Floats, lines: Ints) -> dict[str, Floats]:
        held = {name: np.full(len(x), value) for name, value in self.held.items()}
        return {self.across: x, **{name: each[lines] for name, each in self.cells.items()}, **held}

    @cached_property
    def places(self) -> Floats:
        """Where along the axis the model is worked out."""
        low, high = self.predictor.low, self.predictor.high
        if self.is_grouped:
            return self.grid.values[self.across]
        if not self.logarithmic:
            return places_along(np.append(self.x[~np.isnan(self.x)].clip(low, high), [low, high]), POINTS)
        return np.append([0.0] * (low == 0), np.geomspace(self.x[self.x > 0].min(), high, POINTS))

    @cached_property
    def own_places(self) -> Floats:
        """For each line, the `places` moved to within its own group's data. NaN for a group without any."""
        groups = [name for name in self.split if name in self.grid.groups]
        if self.is_grouped or not groups:
            return np.tile(self.places, (self.count, 1))
        low, high = np.full((2, self.count), np.nan)
        np.fmin.at(low, self.line_of_case, self.x)
        np.fmax.at(high, self.line_of_case, self.x)
        # The lines for several values of a number all belong to their group.
        alike = np.all([self.cells[name][:, None] == self.cells[name] for name in groups], axis=0)
        return np.array(
            [self.places.clip(np.fmin.reduce(low[own]), np.fmax.reduce(high[own])) for own in alike]
        )

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """By category of the outcome: for each line, its predictions, lower ends and upper ends."""
        by_line = [
            estimates_at(self.model, self.grid.predictors, self.values_at(x, np.full(len(x), line)))
            for line, x in enumerate(np.where(np.isnan(self.own_places), self.places, self.own_places))
        ]
        level, unseen = self.model.spec.level, np.isnan(self.own_places)[:, None]
        found = {
            key: np.array([[e[key].values, *e[key].interval(level)] for e in by_line]) for key in by_line[0]
        }
        return {key: np.where(np.isinf(each) | unseen, np.nan, each) for key, each in found.items()}

    def along(self, line: int) -> dict[str, Floats]:
        return self.values_at(self.places, np.full(len(self.places), line))

    @property
    def _may_be_logarithmic(self) -> bool:
        return (
            not self.is_grouped
            and self.predictor.source.kind is not Kind.DATE
            and self.predictor.low >= 0 < self.predictor.high
        )

    @property
    def _calls_for_logs(self) -> bool:
        """The formula takes logarithms, or the fit bends over doses that are spaced by ratios."""
        if not self._may_be_logarithmic:
            return False
        doses = np.unique(self.x[sampled(self.model)])
        doses = doses[doses > 0]
        if len(doses) < 4:
            return False
        schema, span = self.model.schema, doses[-1] / doses[0]
        nodes = (node for index in schema.predictors for node in walk(schema.variables[index].node))
        if any(logarithm_of(node) and variable_names(node) == [self.across] for node in nodes):
            return bool(span >= 10)
        model = self.model
        suits = model.suits_log_axis if isinstance(model, HasScatter) else not model.outcome_scale.is_linear
        return are_spaced_by_ratios(doses) and suits


def nearest(values: Floats, to: Floats) -> Ints:
    """For each of `to`, the position of the nearest of `values`, which may be in any order."""
    order = np.argsort(values)
    return order[np.searchsorted((values[order][1:] + values[order][:-1]) / 2, to)]


def _usual_split(grid: ReferenceGrid, across: str) -> list[str]:
    """What interacts with it, and then other groups, while colours can tell the lines apart."""
    if grid.scale.categories:
        return []
    others = [name for name in grid.values if name != across]
    if len(others) == 1 and others[0] in grid.groups and len(grid.values[others[0]]) <= _MOST_GROUPS:
        return others
    split, room = [], MOST_LINES
    partners = grid.partners(across)
    for name in partners or [name for name in others if name in grid.groups][:1]:
        if (count := len(grid.spread_out([name]).values[name])) <= room:
            split.append(name)
            room //= count
    return split
