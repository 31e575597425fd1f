"""A curve fitted by nonlinear least squares."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine import influence
from regdesk.engine.arrays import Floats, Ints, Mask, ratio
from regdesk.engine.curves.descent import descend
from regdesk.engine.curves.determination import (
    LEVEL,
    Determination,
    determination,
    reportable_ends,
    shows_no_response,
)
from regdesk.engine.curves.expression import NOT_SMOOTH, Operation, parts
from regdesk.engine.curves.plateaus import plateaus, runaways, unseen_plateaus
from regdesk.engine.curves.problem import Problem, Shape
from regdesk.engine.curves.profile import critical_values, profile_ends, quick_profile_ends
from regdesk.engine.curves.solution import Solutions, polished
from regdesk.formula.captions import Captions
from regdesk.formula.deparse import r_value
from regdesk.formula.frame import Frame
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Name, Node, variable_names
from regdesk.models.covariance import Covariance
from regdesk.models.curves.constraints import Constraints
from regdesk.models.curves.equation import Equation, equation_of, number_node
from regdesk.models.curves.fitting import best_fit
from regdesk.models.curves.posing import checked_groups, problem_of, with_indicators
from regdesk.models.estimates import Estimates
from regdesk.models.interfaces import HasProfiles
from regdesk.models.model import ModelKind
from regdesk.models.scatter import HasScatter
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property, kept_in

_FAR = 5
"""So many times its own range from zero."""
_MOST_VALUES_ALWAYS_PROFILED = 2000


@dataclass(frozen=True, eq=False)
class CurveModel(HasScatter, HasProfiles):
    """Its coefficients are the free parameters, with one for each group where they are not shared."""

    constraints: Constraints
    problem: Problem
    solution: Solutions

    @classmethod
    def of(cls, kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> Self:
        constraints = Constraints.of(equation_of(spec, table), spec.parameters)
        groups = checked_groups(constraints, spec, frame)
        problem = problem_of(constraints.shape(1 if groups is None else int(groups.max()) + 1), frame)
        model = cls(kind, spec, table, frame, constraints, problem, best_fit(constraints, problem, groups))
        _refuse_far_origin(model)
        return model

    def on_cases(self, places: Ints) -> Self:
        """From its own estimates."""
        problem = self.problem.rows(places)
        found = polished(problem, self.solution.points, precision=5e-5)
        if not found.converged[0]:
            found = polished(problem, descend(problem, found.points, tolerance=1e-10)[0], precision=5e-5)
        refit = replace(self, frame=self.frame.taken(places), problem=problem, solution=found)
        if (lost := found.lost[0] | self.lost).any():
            raise UserError(f"These rows cannot determine {refit.named(lost)}.")
        return refit

    def form(self, captions: Captions) -> str:
        equation = self.equation
        right = captions.of(equation.written([Name(name) for name in equation.parameters])).text
        title = f" ({equation.curve.title})" if equation.curve else ""
        return (
            f"a nonlinear regression{title}, {captions.of(self.schema.variables[0].node).text} = "
            f"{right.replace(' * ', ' × ')}"
        )

    def method_details(self, captions: Captions) -> Iterable[str]:
        settings = self.spec.parameters
        if groups := self.equation.groups:
            shared = [each.name for each in settings if each.shared]
            yield (
                f"each {captions.of(groups)} had its own curve"
                + f", but all shared {listed(shared)}" * bool(shared)
            )
        for each in settings:
            bounds = [
                f"at {end} {value:g}"
                for end, value in (("least", each.low), ("most", each.high))
                if value is not None
            ]
            if bounds and each.fixed is None:
                yield f"the parameter {each.name} was constrained to be {' and '.join(bounds)}"

    @property
    def equation(self) -> Equation:
        return self.constraints.equation

    @property
    def shape(self) -> Shape:
        return self.problem.shape

    @property
    def levels(self) -> tuple[str, ...]:
        """Of its groups, or none."""
        return self.schema.variables[-1].levels if self.equation.groups else ()

    @cached_property
    def layout(self) -> Ints:
        return self.constraints.layout(len(self.levels) or 1)

    @cached_property
    def owners(self) -> Ints:
        return self.constraints.owners(len(self.levels) or 1)

    @cached_property
    def names(self) -> Sequence[str]:
        taken = {name for node in self.schema.formula.variables for name in variable_names(node)}
        names = []
        for place, owner in enumerate(self.owners.tolist()):
            name = self.equation.parameters[owner]
            if self.levels and not self.constraints.shared[owner]:
                name += f".{self.levels[place - self.layout[0, owner]]}"
            # R could not tell a parameter from a variable of the same name.
            names.append(name + "_" * (name in taken))
        return names

    def coefficient_captions(self, columns: Sequence[str]) -> Sequence[str]:
        captions = []
        for place, owner in enumerate(self.owners.tolist()):
            is_own = self.levels and not self.constraints.shared[owner]
            group = f" ({self.levels[place - self.layout[0, owner]]})" if is_own else ""
            captions.append(self.equation.parameters[owner] + group)
        return captions

    def named(self, chosen: Mask) -> str:
        return listed([self.names[place] for place in np.flatnonzero(chosen).tolist()])

    @cached_property
    def values(self) -> Floats:
        """Where the search ended, also for the coefficients that have no best value."""
        return self.shape.values(self.solution.points[0])

    @property
    def parameter_values(self) -> Floats:
        """For each group, those of every parameter of the equation."""
        return np.where(self.layout < 0, self.constraints.fixed, self.values[self.layout])

    @property
    def written_curves(self) -> Sequence[Node]:
        if self.undetermined.any():
            return ()
        numbers = ([number_node(float(f"{value:.4g}")) for value in line] for line in self.parameter_values)
        return [self.equation.written(line) for line in numbers]

    @property
    def suits_log_axis(self) -> bool:
        return self.equation.curve is None or self.equation.curve.logarithmic

    def plateaus_at(self, points: Floats) -> Floats:
        """For lines of one curve's free parameters: the level that each sets far along x, or NaN."""
        if self.equation.input_count > 1:
            return np.full(points.shape, np.nan)
        return plateaus(self.constraints.shape(), points, self.problem.variables[0], self.is_of_log_dose)

    @property
    def is_of_log_dose(self) -> bool:
        return bool(self.equation.curve and self.equation.curve.logarithmic)

    @cached_property
    def free_layout(self) -> Ints:
        return self.layout[:, self.constraints.free]

    @cached_property
    def plateaus(self) -> Floats:
        """For each coefficient."""
        levels = np.full(self.shape.size, np.nan)
        levels[self.free_layout] = self.plateaus_at(self.solution.points[0, self.free_layout])
        return levels

    @cached_property
    def members(self) -> Mask:
        """For each group, its coefficients."""
        return np.asarray((self.free_layout[..., None] == np.arange(self.shape.size)).any(axis=1))

    @cached_property
    def group_rows(self) -> Mask:
        if not self.levels:
            return np.ones((1, self.problem.row_count), dtype=bool)
        return np.asarray(self.problem.variables[self.equation.input_count :, 0] > 0)

    @cached_property
    def shares_covered(self) -> Floats:
        """For each plateau, how much of the way to it the fitted values go. NaN for other coefficients."""
        shares = np.full(self.shape.size, np.nan)
        for rows, own in zip(self.group_rows, self.members, strict=True):
            heights, levels = self.fitted[rows], self.plateaus[own]
            whole = np.maximum(heights.max(), levels) - np.minimum(heights.min(), levels)
            shares[own] = np.fmax(shares[own], ratio(np.full(len(whole), np.ptp(heights)), whole))
        return shares

    @cached_property
    def one_curve_problem(self) -> Problem:
        """All its rows, with no groups."""
        variables = self.problem.variables[: self.equation.input_count]
        return replace(self.problem, shape=self.constraints.shape(), variables=variables)

    def _unseen_plateaus(self) -> Mask:
        """One that groups share need be seen in only one of them."""
        unseen = np.isfinite(self.plateaus)
        if not unseen.any():
            return unseen
        for rows, own in zip(self.group_rows, self.free_layout, strict=True):
            problem, points = self.one_curve_problem.rows(np.flatnonzero(rows)), self.solution.points[:, own]
            unseen[own] &= unseen_plateaus(problem, points, self.plateaus[None, own], self.is_of_log_dose)[0]
        return unseen

    @cached_property
    def lost(self) -> Mask:
        away = runaways(self.problem, self.plateaus[None])[0] & ~self.solution.exact[0]
        beside = away @ (self.members.T @ self.members) & self.shape.positive
        return np.asarray(self.solution.lost[0] | away | beside)

    @cached_property
    def determination(self) -> Determination:
        critical = critical_values(self.solution, LEVEL)

        def ends_of(wanted: Mask) -> Floats:
            if self.is_perfect or self.problem.row_count * self.shape.size > _MOST_VALUES_ALWAYS_PROFILED:
                return quick_profile_ends(self.problem, self.solution, critical, wanted, 1e-3)
            return self._profiled(LEVEL)[None]

        return determination(
            self.problem,
            replace(self.solution, lost=self.lost[None]),
            critical[:, None] * self.solution.errors,
            ends_of,
            np.isfinite(self.plateaus)[None],
            self._unseen_plateaus()[None],
            self.members,
            are_heights=self.equation.curve is not None,
        )

    @property
    def undetermined(self) -> Mask:
        return np.asarray(self.determination.undetermined[0])

    @property
    def on_bounds(self) -> Mask:
        point = self.solution.points[0]
        return np.asarray((point <= self.shape.low) | (point >= self.shape.high))

    @cached_property
    def coefficients(self) -> Floats:
        return np.where(self.lost, np.nan, self.values)

    @cached_property
    def std_errors(self) -> Floats:
        return np.where(self.undetermined, np.nan, self.covariance.errors(self.whole_root.T))

    @cached_property
    def whole_root(self) -> Floats:
        """`root_covariance`, with lines for the lost coefficients too."""
        scales = np.where(self.shape.positive, self.values, 1.0)
        with np.errstate(over="ignore"):
            return np.asarray(self.solution.roots[0] * scales[:, None])

    @property
    def root_covariance(self) -> Floats:
        return self.whole_root[self.estimable]

    @cached_property
    def covariance(self) -> Covariance:
        dispersion = self.deviance / self.df if self.df else math.nan
        return Covariance(dispersion, self.df, None, lambda: np.zeros((self.shape.size, 0)))

    @property
    def df(self) -> int:
        return int(self.solution.df[0])

    @property
    def parameter_count(self) -> int:
        return self.shape.size + 1

    @property
    def slopes(self) -> Ints:
        return self.estimable

    @property
    def has_aliases(self) -> bool:
        return False

    @property
    def aliased_columns(self) -> Ints:
        return np.zeros(0, dtype=np.intp)

    def determining_columns(self, column: int) -> Ints:
        return self.aliased_columns

    @property
    def log_likelihood(self) -> float:
        if not self.deviance:
            return math.inf
        return (
            self.frame.sum_of_log_weights - self.n * (math.log(2 * math.pi * self.deviance / self.n) + 1)
        ) / 2

    @cached_property
    def least_own_share(self) -> float:
        lengths = np.linalg.norm(self.problem.linearised(self.solution.points)[1][0], axis=1)
        return float(1 / np.linalg.norm(self.solution.roots[0] * lengths[:, None], axis=1).max(initial=1))

    @property
    def deviance(self) -> float:
        return float(self.solution.squares[0])

    @property
    def is_perfect(self) -> bool:
        return bool(self.solution.exact[0]) or not self.df

    @property
    def has_corners(self) -> bool:
        return any(
            isinstance(part, Operation) and part.name in NOT_SMOOTH for part in parts(self.shape.curve)
        )

    @cached_property
    def error_caveat(self) -> str:
        if self.undetermined.any():
            them = "it" if self.undetermined.sum() == 1 else "them"
            return (
                f"The data cannot determine {self.named(self.undetermined)}: very different values fit about "
                f"as well, so there is no usable estimate of {them}, or of anything worked out from {them}."
            )
        if not (self.solution.converged[0] or self.has_corners):
            return "The search did not settle, so these may not be the best values."
        return ""

    @property
    def caveat_advice(self) -> str:
        if not self.undetermined.any():
            return "Give starting values."
        names = [self.equation.parameters[owner] for owner in self.owners[self.undetermined].tolist()]
        if self.equation.curve is None:
            for name in names:
                if len(name) > 2 and (advice := suggestion(name, self.table.names)):
                    return f"{name} is no variable, so it was fitted as a parameter.{advice}"
            if self.solution.converged[0] and (self.lost & self.shape.linear).any() and self.lost.sum() > 1:
                return f"Look for parameters that do the same job, and drop one. {self.remedy}"
        elif not self.levels and shows_no_response(self.problem, self.solution)[0]:
            x, y = (plain_name(self.schema.variables[index].label) for index in (1, 0))
            return f"{y} shows no clear response to {x}, so there is no curve to describe."
        return self.remedy

    @property
    def remedy(self) -> str:
        x = plain_name(self.schema.variables[1].label)
        return (
            f"Measure more values of {x}, on to where the curve levels off and across its steep part. Or fix "
            "a plateau or another parameter at a known value, or choose a simpler curve."
        )

    def _profiled(self, level: float) -> Floats:
        """As points."""
        critical = critical_values(self.solution, level)
        return kept_in(
            self._profiled_points, level, lambda: profile_ends(self.problem, self.solution, critical)[0]
        )

    @cached_property
    def _profiled_points(self) -> dict[float, Floats]:
        return {}

    def _profile_ends(self, level: float) -> Floats:
        return reportable_ends(self.all_profile_ends(level), self.undetermined)

    def all_profile_ends(self, level: float) -> Floats:
        """Also those that are not to be reported."""
        if self.is_perfect:
            return np.full((2, self.shape.size), np.nan)
        return self.shape.values(self._profiled(level))

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        inputs, dummies = np.split(block[1:-1], [self.equation.input_count])
        if self.levels:
            contrasts = self.schema.variables[-1].contrasts
            nearness = contrasts.T @ dummies - np.square(contrasts).sum(axis=0)[:, None] / 2
            inputs = with_indicators(inputs, nearness.argmax(axis=0), len(self.levels))
        heights, gradients = self.shape.evaluated(self.solution.points[0], inputs, range(self.shape.size))
        known = np.isfinite(heights)
        if self.equation.curve and self.equation.curve.of_doses:
            known &= inputs[0] >= 0
        coordinates = self.solution.roots[0].T @ np.where(known & np.isfinite(gradients), gradients, np.nan)
        return {"": Estimates(self.covariance, coordinates, np.where(known, heights, np.nan))}

    @cached_property
    def fitted(self) -> Floats:
        return np.array(self.shape.evaluated(self.solution.points, self.problem.variables, ())[0][0])

    @cached_property
    def residuals(self) -> Floats:
        return self.frame.observed - self.fitted

    @cached_property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.problem.roots is None else self.residuals * self.problem.roots[0]

    @cached_property
    def leverage(self) -> Floats:
        """In the plane that touches the curve's surface at the fit."""
        jacobian = self.problem.linearised(self.solution.points)[1][0]
        hat = np.square(self.solution.roots[0].T @ jacobian).sum(axis=0)
        return np.where(hat > 1 - 1e-8, 1.0, hat)

    @cached_property
    def standardised_residuals(self) -> Floats:
        scale = math.nan if self.is_perfect else self.sigma
        return influence.standardised(self.weighted_residuals, self.leverage, scale)


def _refuse_far_origin(model: CurveModel) -> None:
    """An exponential's value at zero, from years or clock times, is past what a number can hold."""
    operations = {part.name for part in parts(model.equation.expression) if isinstance(part, Operation)}
    curve, x, label = model.equation.curve, model.design.variable(1), model.schema.variables[1].label
    if "exp" not in operations or (curve and not curve.from_zero) or np.abs(x).min() <= _FAR * np.ptp(x):
        return
    sizes = np.abs(model.values[model.shape.linear])
    if (np.abs(np.log10(sizes[sizes > 0])) > 100).any() or (curve and model.lost.any()):
        start = f"{'-' if x.min() > 0 else '+'} {r_value(abs(float(x.min())))}"
        raise UserError(
            f"{label} is so far from zero that the curve cannot be followed back to there. Count it from its "
            f"first value: write I({label} {start}) in its place."
        )
