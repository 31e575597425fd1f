"""What the user has said of an equation's parameters: starts, fixed values, bounds and sharing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.curves.expression import Expression, Operation, Parameter, Variable, with_parameters
from regdesk.engine.curves.problem import Shape
from regdesk.formula.spec import ParameterSetting
from regdesk.models.curves.equation import Equation
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

_LARGEST = 1e50
"""Products and squares of larger values overflow."""


@dataclass(frozen=True, eq=False)
class Constraints:
    """Arrays have an entry for each parameter of the equation, and NaN for a value that was not given."""

    equation: Equation
    starts: Floats
    fixed: Floats
    low: Floats
    high: Floats
    shared: Mask
    positive: Mask

    @staticmethod
    def of(equation: Equation, settings: Sequence[ParameterSetting]) -> Constraints:
        names, given = equation.parameters, {setting.name: setting for setting in settings}
        if unknown := [name for name in given if name not in names]:
            advice = suggestion(unknown[0], names) or f" Its parameters are {listed(names, most=20)}."
            raise UserError(f"The curve has no parameter called “{unknown[0]}”.{advice}")
        own = [given.get(name, ParameterSetting(name)) for name in names]
        positive = np.isin(names, equation.curve.positive if equation.curve else ())
        for setting, is_positive in zip(own, positive, strict=True):
            _check(setting, is_positive)
        starts, fixed, low, high = np.array([(s.start, s.fixed, s.low, s.high) for s in own], np.float64).T
        if not np.isnan(fixed).any():
            raise UserError("Every parameter is fixed, which leaves nothing to fit. Free at least one.")
        low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
        return Constraints(equation, starts, fixed, low, high, np.array([s.shared for s in own]), positive)

    @property
    def free(self) -> Mask:
        return np.isnan(self.fixed)

    def layout(self, group_count: int) -> Ints:
        """For each group and parameter, the coefficient that stands for it, or -1 where it is fixed."""
        widths = np.where(self.shared, 1, group_count) * self.free
        places = np.cumsum(widths) - widths + np.arange(group_count)[:, None] * ~self.shared
        return np.where(self.free, places, -1)

    def owners(self, group_count: int) -> Ints:
        """Each coefficient's parameter."""
        return np.repeat(np.arange(len(self.fixed)), np.where(self.shared, 1, group_count) * self.free)

    def shape(self, group_count: int = 1) -> Shape:
        """With groups, its variables are the equation's inputs and then an indicator of each group."""

        def standing_for(fixed: float, places: list[int]) -> Expression:
            if len(set(places)) == 1:
                return fixed if places[0] < 0 else Parameter(places[0])
            indicators = (Variable(self.equation.input_count + group) for group in range(group_count))
            terms = [Operation("*", (Parameter(k), own)) for k, own in zip(places, indicators, strict=True)]
            return reduce(lambda left, right: Operation("+", (left, right)), terms)

        replacements = list(map(standing_for, self.fixed.tolist(), self.layout(group_count).T.tolist()))
        curve, owners = with_parameters(self.equation.expression, replacements), self.owners(group_count)
        signed = np.isin(
            self.equation.parameters, self.equation.curve.keeps_sign if self.equation.curve else ()
        )
        return Shape.of(curve, self.positive[owners], self.low[owners], self.high[owners], signed[owners])

    def with_fixed(self, free_values: Floats) -> Floats:
        """Lines of the free parameters, as lines of all."""
        values = np.tile(self.fixed, (len(free_values), 1))
        values[:, self.free] = free_values
        return values

    def allow(self, values: Floats) -> Mask:
        """For each line of all the parameters."""
        kept = np.where(self.free, (values >= self.low) & (values <= self.high), values == self.fixed)
        return np.asarray(kept.all(axis=1))


def _check(setting: ParameterSetting, positive: bool) -> None:
    name, low, high = setting.name, setting.low, setting.high
    values = [value for value in (setting.start, setting.fixed) if value is not None]
    if not all(1 / _LARGEST <= abs(value) <= _LARGEST for value in (*values, low, high) if value):
        raise UserError(
            f"The values given for {name} must be finite numbers: zero, or of a size from "
            f"{1 / _LARGEST:g} to {_LARGEST:g}."
        )
    if low is not None and high is not None and low >= high:
        raise UserError(f"The lower bound of {name} must be below its upper bound.")
    if positive and any(value is not None and value <= 0 for value in (*values, high)):
        raise UserError(f"In this curve {name} is above zero, so give it a value above zero.")
    if any((low is not None and value < low) or (high is not None and value > high) for value in values):
        raise UserError(f"The value given for {name} lies outside its bounds.")
