"""Linear mixed models, by REML or ML, with β and σ profiled out."""

import math
from contextlib import suppress

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.mixed.search import Slope, curvature, minimum, root_of_inverse
from regdesk.engine.mixed.structure import Structure, packed, rescaled
from regdesk.engine.mixed.system import Solved, as_rows, times
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_ONLY_ROUNDING = 1e-14
_FIRST_STEPS = 3
_FEW_DF, _FAR = 20, 20.0
_SMALL_GAIN = 1e-3
_WHOLE = 1e-6


class NoResidual(UserError):
    """The groups' effects account for every row exactly."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The best fit with given Λ. Lists have an entry for each term."""

    parameters: Floats
    factors: list[Floats]
    solved: Solved
    triangle: Floats
    """R, with R′R = X′V⁻¹X."""
    inverse: Floats
    coefficients: Floats
    squares: float
    """r′V⁻¹r, of the residuals from the fixed part."""
    df: int
    """What `squares` is divided by for σ²."""
    is_reml: bool

    @property
    def variance(self) -> float:
        return self.squares / self.df

    @property
    def determinants(self) -> float:
        return self.solved.log_determinant + 2 * self.is_reml * float(np.log(self.triangle.diagonal()).sum())

    @cached_property
    def value(self) -> float:
        """-2 log-likelihood, but for the weights and for the scale of the design."""
        return self.determinants + self.df * (1 + math.log(2 * math.pi * self.variance))

    @cached_property
    def pulls(self) -> list[Floats]:
        """Z′V⁻¹r, by group."""
        return [np.append(-self.coefficients, 1) @ each for each in self.solved.scores]

    @property
    def effects(self) -> list[Floats]:
        """Their conditional means."""
        return [factor @ (factor.T @ pull) for factor, pull in zip(self.factors, self.pulls, strict=True)]

    @cached_property
    def overlaps(self) -> list[Floats]:
        """Z′V⁻¹X R⁻¹, by group."""
        return [self.inverse.T @ each[:, :-1] for each in self.solved.scores]

    @cached_property
    def of_determinants(self) -> list[Floats]:
        """Half their slope in Λ."""
        if not self.is_reml:
            return self.solved.information
        flat = (each.reshape(len(each), -1) for each in self.overlaps)
        return [
            information - lines @ lines.T @ factor
            for information, lines, factor in zip(self.solved.information, flat, self.factors, strict=True)
        ]

    @cached_property
    def of_squares(self) -> list[Floats]:
        """Minus half their slope in Λ."""
        return [pull @ pull.T @ factor for factor, pull in zip(self.factors, self.pulls, strict=True)]

    def slope_at(self, variance: float) -> Floats:
        """Of the deviance, with σ² held."""
        return 2 * (packed(self.of_determinants) - packed(self.of_squares) / variance)

    @cached_property
    def gradient(self) -> Floats:
        return self.slope_at(self.variance)


class LinearProblem:
    def __init__(self, structure: Structure, others: Floats, weights: Floats | None, reml: bool) -> None:
        """`others` is a design that is about orthonormal, then the outcome's residuals from it."""
        self.structure, self._system, self._reml = structure, structure.system(others, weights), reml
        self._df = others.shape[1] - reml * (len(others) - 1)
        self.weight = 1.0 if weights is None else float(weights.mean())
        self._total = float(others[-1] @ (others[-1] if weights is None else others[-1] * weights))

    def at(self, parameters: Floats) -> Trial:
        solved = self._system(factors := self.structure.factors(parameters))
        try:
            whole = np.asarray(np.linalg.cholesky(solved.products), np.float64).T
        except np.linalg.LinAlgError:
            raise NoResidual from None
        if (squares := float(whole[-1, -1] ** 2)) <= _ONLY_ROUNDING * self._total:
            raise NoResidual
        inverse = invert_triangle(triangle := whole[:-1, :-1])
        coefficients = inverse @ whole[:-1, -1]
        return Trial(
            parameters, factors, solved, triangle, inverse, coefficients, squares, self._df, self._reml
        )

    def chart(self, parameters: Floats, snap: bool = False) -> tuple[Floats, Floats]:
        return self.structure.chart(parameters, self.weight, snap)

    def unprofiled(self, parameters: Floats) -> Slope:
        """At σΛ for each term, and then log σ."""
        sigma = math.exp(parameters[-1])
        here = self.at(parameters[:-1] / sigma)
        value = here.determinants + here.squares / sigma**2 + here.df * math.log(2 * math.pi * sigma**2)
        slopes = here.slope_at(sigma**2)
        of_sigma = 2 * (here.df - here.squares / sigma**2) - slopes @ here.parameters
        return Slope(parameters, value, np.append(slopes / sigma, of_sigma))

    def hessian(self, here: Trial, basis: Floats, exactly: bool = False) -> Floats:
        return curvature(self.at, here, basis, exactly, self.structure.is_slow)

    def best(self) -> Trial:
        found = minimum(self.at, self.chart, self._first(), self.hessian)
        if self._df < _FEW_DF:
            # So few rows may fit best with little noise and large effects, far from the nearest peak.
            with suppress(UserError):
                other = minimum(self.at, self.chart, self._alike(_FAR), self.hessian)
                found = other if other.value < found.value - _WHOLE else found
        snapped = self.chart(found.parameters, snap=True)[0]
        return found if np.array_equal(snapped, found.parameters) else self.at(snapped)

    def _alike(self, size: float) -> Trial:
        """With every effect this many times a row's error."""
        spread = size / math.sqrt(self.weight)
        return self.at(packed([spread * np.eye(term.width) for term in self.structure.terms]))

    def _first(self) -> Trial:
        here = self._alike(1)
        for _ in range(_FIRST_STEPS):
            parts = zip(here.factors, here.of_determinants, here.of_squares, strict=True)
            moved = [rescaled(each, each.T @ due, each.T @ seen / here.variance) for each, due, seen in parts]
            there = self.at(self.chart(packed(moved))[0])
            if there.value > here.value:
                break
            here, gain = there, here.value - there.value
            if gain < _SMALL_GAIN * here.df:
                break
        return here


@dataclass(frozen=True, eq=False)
class Satterthwaite:
    """The df of a combination: how well its variance is known, from how well the model's variances are."""

    df: int
    """Were only σ² unknown."""
    slopes: Floats
    """Of the covariance of the orthonormal coordinates, relative to itself, in independent directions."""

    @staticmethod
    def of(problem: LinearProblem, best: Trial, basis: Floats, hessian: Floats) -> "Satterthwaite":
        count, slopes = len(best.triangle), []
        for move in (basis @ root_of_inverse(hessian)).T:
            slope = -2 * float(packed(best.of_squares) @ move) / best.squares * np.eye(count)
            for factor, change, overlap in zip(
                best.factors, problem.structure.factors(move), best.overlaps, strict=True
            ):
                half = as_rows(times(factor.T, overlap)) @ as_rows(times(change.T, overlap)).T
                slope += half + half.T
            slopes.append(slope)
        return Satterthwaite(best.df, np.reshape(slopes, (len(slopes), count, count)))

    def df_of(self, coordinates: Floats) -> Floats:
        squares, spread = np.square(coordinates).sum(axis=0), np.full(coordinates.shape[1], 1 / self.df)
        for slope in self.slopes:
            spread += (
                np.einsum("ij,ij->j", coordinates, slope @ coordinates) / np.where(squares > 0, squares, 1)
            ) ** 2
        return _snapped(1 / spread)

    def joint_df(self, coordinates: Floats) -> float:
        """Fai and Cornelius's: that of the F whose mean is that of the independent parts' t², averaged."""
        each = self.df_of(np.asarray(np.linalg.svd(coordinates, full_matrices=False).U, np.float64))
        if np.ptp(each) < _WHOLE * each[0]:
            return float(each[0])
        if each.min() <= 2:
            return 2.0
        mean = float((each / (each - 2)).mean())
        return 2 * mean / (mean - 1)


def _snapped(df: Floats) -> Floats:
    """A balanced design's df are whole numbers."""
    return np.where(np.abs(df - df.round()) < _WHOLE * df, df.round(), df)
