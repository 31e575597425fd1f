"""The deviance of a logistic or Poisson mixed model by Laplace's approximation, with its exact gradient."""

import math

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.glm.families import Binomial, Family, RowTerms
from regdesk.engine.mixed.search import Slope, Unsettled, slope_changes
from regdesk.engine.mixed.structure import Structure, packed
from regdesk.engine.mixed.system import Solved, System
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_SETTLED = 1e-11
_MOST_STEPS = 200
_LEAST_WEIGHT = 1e-15


@dataclass(frozen=True, eq=False)
class Rows:
    """The data. The link is the family's canonical one."""

    family: Family
    outcome: Floats
    weights: Floats | None
    start: Floats
    """The linear predictor, with any offset, where the free parameters are zero."""
    design: Floats
    """A line for each free parameter, of a size about 1."""

    def terms(self, eta: Floats) -> RowTerms:
        """Weighted. `eta` may have several lines."""
        with np.errstate(over="ignore", invalid="ignore"):
            found = self.family.terms(self.outcome, eta)
        if self.weights is None:
            return found
        deviance, score, weight = (each * self.weights for each in found[:3])
        return RowTerms(deviance, score, weight, weight)


@dataclass(frozen=True, eq=False)
class Mode:
    """The likeliest effects for given parameters."""

    eta: Floats
    terms: RowTerms
    weights: Floats
    solved: Solved
    pulls: list[Floats]
    """Z′ times the scores."""
    effects: list[Floats]
    value: float


class Laplace:
    """Each search for a mode begins at the last, so it serves one thread."""

    def __init__(self, structure: Structure, rows: Rows) -> None:
        self.structure, self.rows = structure, rows
        self._last = np.zeros(len(rows.outcome))

    def mode(self, parameters: Floats) -> Mode:
        """By Newton's method, halving any step that raises the penalised deviance."""
        structure, factors = self.structure, self.structure.factors(parameters)
        fixed = self.rows.start + parameters[structure.size :] @ self.rows.design
        shifts, units, value = self._last, np.zeros(0), math.inf
        terms = self.rows.terms(fixed + shifts)
        for _ in range(_MOST_STEPS):
            checkpoint()
            weights = np.maximum(terms.expected, _LEAST_WEIGHT)
            solved = structure.system((shifts + terms.score / weights)[None], weights)(factors)
            pulls = [each[:, 0] for each in solved.scores]
            spherical = [factor.T @ pull for factor, pull in zip(factors, pulls, strict=True)]
            effects = [factor @ each for factor, each in zip(factors, spherical, strict=True)]
            new_shifts, new_units = structure.on_rows(effects), packed(spherical)
            if np.abs(new_shifts - shifts).max() < _SETTLED:
                self._last = shifts
                value = float(terms.deviance.sum() + new_units @ new_units) + solved.log_determinant
                return Mode(fixed + shifts, terms, weights, solved, pulls, effects, value)
            if not len(units):
                # The last mode's effects are no choice under these parameters, and none at all are.
                shifts, units = np.zeros_like(shifts), np.zeros_like(new_units)
                value = float(self.rows.terms(fixed).deviance.sum())
            for _ in range(60):
                terms = self.rows.terms(fixed + new_shifts)
                if (new_value := float(terms.deviance.sum() + new_units @ new_units)) <= value * (1 + 1e-12):
                    break
                new_shifts, new_units = (new_shifts + shifts) / 2, (new_units + units) / 2
            shifts, units, value = new_shifts, new_units, new_value
        raise Unsettled

    def at(self, parameters: Floats) -> Slope:
        """One more solution accounts for how the mode, by moving the weights, changes the determinant."""
        structure, mode, factors = self.structure, self.mode(parameters), self.structure.factors(parameters)
        changes = mode.solved.row_variances()
        if isinstance(family := self.rows.family, Binomial):
            changes *= 1 - 2 * family.link.mean(mode.eta)
        tugs = [each[:, 0] for each in structure.system(changes[None], mode.weights)(factors).scores]
        absorbed = structure.on_rows(
            [factor @ factor.T @ tug for factor, tug in zip(factors, tugs, strict=True)]
        )
        of_free = self.rows.design @ (mode.weights * (changes - absorbed) - 2 * mode.terms.score)
        of_factors = [
            2 * information + (tug @ pull.T + pull @ (tug - 2 * pull).T) @ factor
            for information, tug, pull, factor in zip(
                mode.solved.information, tugs, mode.pulls, factors, strict=True
            )
        ]
        return Slope(parameters, mode.value, packed(of_factors, of_free))

    def system(self, mode: Mode) -> System:
        """Of the design, at the mode's weights."""
        return self.structure.system(self.rows.design, mode.weights)

    def rough_hessian(self, here: Slope, basis: Floats) -> Floats:
        """The free parameters come last in the basis. Among them X′V⁻¹X is near enough for a search."""
        count = basis.shape[1] - len(self.rows.design)
        hessian = np.zeros((basis.shape[1],) * 2)
        if count < len(hessian):
            solved = self.system(self.mode(here.parameters))(self.structure.factors(here.parameters))
            hessian[count:, count:] = 2 * solved.products
        hessian[:count] = slope_changes(self.at, here, basis[:, :count], exactly=False) @ basis
        hessian[count:, :count] = hessian[:count, count:].T
        return (hessian + hessian.T) / 2
