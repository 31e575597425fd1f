"""A linear mixed model, with Satterthwaite's degrees of freedom."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.added_columns import places_of
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.engine.mixed.linear import LinearProblem, NoResidual, Satterthwaite, Trial
from regdesk.engine.mixed.profile import Profiles
from regdesk.formula.frame import Frame
from regdesk.formula.schema import Coding, Term
from regdesk.formula.spec import ModelSpec
from regdesk.formula.terms import RandomTerm
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates
from regdesk.models.interfaces import HasTerms
from regdesk.models.mixed.columns import RandomSide
from regdesk.models.mixed.model import MixedKind, MixedModel
from regdesk.models.model import ModelKind
from regdesk.models.random_effects import Component
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


@dataclass(frozen=True, eq=False)
class SatterthwaiteCovariance(Covariance):
    find_approximation: Callable[[], Satterthwaite]
    has_own_df = True

    @cached_property
    def _approximation(self) -> Satterthwaite:
        return self.find_approximation()

    def df_of(self, coordinates: Floats) -> Floats:
        return self._approximation.df_of(coordinates) if len(coordinates) else super().df_of(coordinates)

    def wald_test(self, coordinates: Floats, departures: Floats) -> HypothesisTest:
        test = super().wald_test(coordinates, departures)
        return replace(test, df2=self._approximation.joint_df(coordinates)) if test.df1 else test


def fit_linear_mixed(kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> LinearMixedModel:
    assert isinstance(kind, MixedKind)
    side = RandomSide(spec, table, frame.design, has_residual=True)
    plain, basis = kind.plain_fit(spec, table, frame)
    side.refuse_used_up(basis, frame.weights)
    if plain.is_perfect:
        raise UserError(
            f"The predictors fit {plain.outcome_label} exactly, so nothing is left for groups to explain."
        )
    problem = LinearProblem(
        side.structure, np.vstack([basis, plain.fit.residuals]), frame.weights, not spec.ml
    )
    try:
        best = problem.best()
    except NoResidual:
        titles = listed([*dict.fromkeys(columns.grouping.title for columns in side.columns)])
        raise UserError(
            f"Once each {titles} has its own coefficients, {plain.outcome_label} has no variation left. If "
            "it was measured once for each group and copied to its rows, keep one row of each group and fit "
            "a model without groups. Otherwise let fewer slopes differ."
        ) from None
    fit = plain.fit.reweighted(best.triangle, best.coefficients)
    fit = replace(fit, residuals=fit.residuals - best.coefficients @ basis, rss=best.squares)
    return LinearMixedModel(kind, spec, table, plain.frame, fit, plain, side, problem, best)


@dataclass(frozen=True, eq=False)
class LinearMixedModel(MixedModel):
    """The residuals of `fit` are from the fixed part alone."""

    problem: LinearProblem
    best: Trial

    @property
    def sigma(self) -> float:
        return math.sqrt(self.best.variance)

    @property
    def method(self) -> str:
        return "maximum likelihood" if self.spec.ml else "REML"

    @cached_property
    def covariance(self) -> Covariance:
        problem, best = self.problem, self.best

        def approximation() -> Satterthwaite:
            basis = problem.chart(best.parameters)[1]
            return Satterthwaite.of(problem, best, basis, problem.hessian(best, basis, exactly=True))

        return SatterthwaiteCovariance(
            best.variance, self.df, None, lambda: np.zeros((self.rank, 0)), approximation
        )

    @property
    def whitened_parts(self) -> tuple[Sequence[Floats], Sequence[Floats]]:
        return [self.sigma * factor for factor in self.best.factors], self.best.effects

    @cached_property
    def whitened_covariances(self) -> Sequence[Floats]:
        return [self.best.variance * each for each in self.best.solved.covariances()]

    @cached_property
    def fixed_predictor(self) -> Floats:
        return self.frame.observed - self.fit.residuals

    @cached_property
    def residuals(self) -> Floats:
        return self.fit.residuals - self.group_shifts

    @cached_property
    def fitted(self) -> Floats:
        return self.frame.observed - self.residuals

    @cached_property
    def scaled_residuals(self) -> Floats:
        return self.plain.weighted(self.residuals) / self.sigma

    @property
    def standardised_residuals(self) -> Floats:
        return self.scaled_residuals

    @cached_property
    def diagnostic_residuals(self) -> DiagnosticResiduals:
        name = "Residual" if self.frame.weights is None else "Weighted residual"
        values = self.plain.weighted(self.residuals)
        # The groups' own effects take up part of each error, so the residuals spread less than σ.
        return self._against_typical(
            DiagnosticResiduals(name, values, float(values.std()), "Fitted value", self.fitted)
        )

    @property
    def residual_variance(self) -> float:
        return self.best.variance * (
            1.0 if self.frame.weights is None else float((1 / self.frame.weights).mean())
        )

    @property
    def working_weights(self) -> Floats:
        return self.frame.weights_or_ones

    def case_variances(self, weights: Floats) -> Floats:
        return self.best.variance / self.new_case_weights(weights)

    def _drawn_outcome(self, linear: Floats, random: np.random.Generator) -> Floats:
        return random.normal(linear, self.sigma / np.sqrt(self.working_weights))

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        return {"": self.linear_predictor(block)}

    def _log_likelihood_of(self, trial: Trial) -> float:
        """Under REML it depends on the scale of the design's columns."""
        of_design = float(np.linalg.slogdet(self.plain.fit.inverse_factor).logabsdet) * trial.is_reml
        return (self.frame.sum_of_log_weights - trial.value) / 2 + of_design

    @cached_property
    def log_likelihood(self) -> float:
        return self._log_likelihood_of(self.best)

    def _log_likelihood_with(self, terms: Sequence[RandomTerm]) -> float:
        if terms:
            return self.with_random(terms).log_likelihood
        return self._log_likelihood_of(self.problem.at(np.zeros_like(self.best.parameters)))

    @property
    def parameter_count(self) -> int:
        return self.rank + self.variance_count + 1

    def comparable(self, others: Sequence[Self]) -> Self:
        """REML likelihoods of different predictors are of different data."""
        if self.spec.ml:
            return self
        return self._on(self.frame, replace(self.spec, ml=True))

    @cached_property
    def _unweighted(self) -> Fit:
        if self.frame.weights is None:
            return self.plain.fit
        return least_squares(self.design.uncentred(), self.frame.observed, None, self.schema.intercept)

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """Written as lmerTest writes it, since the df of a joint test depend on how it is written."""
        tested, later = (
            places_of(self.fit, [k for term in each for k in term.columns]) for each in (terms, ignored)
        )
        if len(later):
            lines = self._sequential_lines(tested, later)
        elif len(terms) == 1 and len(tested) == len(terms[0].columns):
            lines = self._against_first_levels(terms[0]) @ np.eye(self.rank)[tested]
        else:
            return HasTerms.term_test(self, terms)
        return self._test_of(lines)

    def sequential_tests(self) -> list[HypothesisTest]:
        tested = (places_of(self.fit, term.columns) for term in self.schema.terms)
        later = (np.flatnonzero(self.fit.kept >= term.columns.stop) for term in self.schema.terms)
        return [self._test_of(self._sequential_lines(*each)) for each in zip(tested, later, strict=True)]

    def _test_of(self, lines: Floats) -> HypothesisTest:
        return self.covariance.wald_test(
            (lines @ self.root_covariance).T, lines @ self.coefficients[self.estimable]
        )

    def _sequential_lines(self, tested: Ints, later: Ints) -> Floats:
        """What least squares would test of these coefficients, ignoring the later ones."""
        order = np.concatenate([np.setdiff1d(np.arange(self.rank), [*tested, *later]), tested, later])
        triangle = np.asarray(
            np.linalg.qr(self._unweighted.reported_factor[:, self.fit.kept[order]], mode="r")
        )
        lines = (triangle / triangle.diagonal()[:, None])[self.rank - len(tested) - len(later) :][
            : len(tested)
        ]
        return np.asarray(lines[:, np.argsort(order)])

    def _against_first_levels(self, term: Term) -> Floats:
        """Turns sum-coded coefficients into differences from the first level."""
        parts = []
        for index, every_level in zip(term.variables, term.every_level, strict=True):
            variable = self.schema.variables[index]
            is_summed = variable.levels and variable.coding is Coding.SUM and not every_level
            size = len(variable.suffixes(every_level))
            parts.append(
                (variable.contrasts[:, 1:] - variable.contrasts[:, :1]).T if is_summed else np.eye(size)
            )
        whole = np.ones((1, 1))
        for part in parts:
            whole = np.asarray(np.kron(part, whole), np.float64)
        return whole

    @property
    def _work_of_a_step(self) -> float:
        structure = self.side.structure
        of_groups = sum(term.count * term.width * (term.width + self.rank) for term in structure.terms)
        return 10 * of_groups + structure.dense_size**3 / 10 + 50 * self.n * (not structure.is_nested)

    def _profiles(self, critical: float) -> Profiles:
        best = np.append(self.sigma * self.best.parameters, math.log(self.sigma))
        weight = self.problem.weight / self.best.variance
        return Profiles(
            self.side.structure, self.problem.unprofiled, best, weight, critical, self.has_profiled_components
        )

    def _profiled(self, profiles: Profiles) -> list[Component]:
        return [
            *super()._profiled(profiles),
            Component(None, (), self.sigma, *map(math.exp, profiles.of_last())),
        ]
