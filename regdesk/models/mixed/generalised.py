"""A logistic or Poisson mixed model. The model without groups says what its outcome and its scale are."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import read_block
from regdesk.engine.mixed.between import scarce_strata
from regdesk.engine.mixed.generalised import GeneralisedProblem, information_triangle
from regdesk.engine.mixed.laplace import Laplace, Mode, Rows
from regdesk.engine.mixed.profile import Profiles
from regdesk.engine.mixed.search import Slope
from regdesk.engine.mixed.system import Effects
from regdesk.formula.frame import Frame
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.formula.terms import RandomTerm
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates
from regdesk.models.few_groups import FewGroupsCovariance, has_few_groups
from regdesk.models.glm.model import GlmModel
from regdesk.models.mixed.columns import RandomSide
from regdesk.models.mixed.model import MixedKind, MixedModel
from regdesk.models.model import ModelKind
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


def allows_quadrature(terms: Sequence[RandomTerm]) -> bool:
    return len(terms) == 1 and not terms[0].terms


def fit_generalised_mixed(
    kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame
) -> GeneralisedMixedModel:
    assert isinstance(kind, MixedKind)
    plain, basis = kind.plain_fit(spec, table, frame)
    assert isinstance(plain, GlmModel)
    is_single = plain.is_binary and frame.weights is None
    side = RandomSide(spec, table, frame.design, has_residual=is_single)
    side.refuse_used_up(basis, plain.working_weights)
    _refuse_settled_groups(plain, side)
    scale = math.sqrt(float(plain.working_weights.sum()))
    rows = Rows(plain.family, plain.frame.observed, plain.frame.weights, plain.eta, basis * scale)
    problem = GeneralisedProblem(side.structure, rows)
    surface, best = problem.best(allows_quadrature(frame.design.schema.formula.random) and not spec.laplace)
    triangle = information_triangle(
        surface.exact_hessian(best, problem.chart(best.parameters)[1]), len(basis)
    )
    fit = plain.fit.reweighted(triangle / scale, scale * best.parameters[side.structure.size :])
    return GeneralisedMixedModel(
        kind, spec, table, plain.frame, fit, plain, side, problem, best, surface.nodes
    )


def _refuse_settled_groups(plain: GlmModel, side: RandomSide) -> None:
    observed = plain.frame.observed
    for grouping in (columns.grouping for columns in side.columns):
        if plain.family.edges(observed).all() and not grouping.varies_within(observed):
            raise UserError(
                f"{plain.outcome_label} is the same in all the rows of each {grouping.title}, so the groups' "
                "levels would explain it entirely. Keep one row of each group, and fit a model without "
                "groups."
            )


@dataclass(frozen=True, eq=False)
class GeneralisedMixedModel(MixedModel):
    plain: GlmModel
    problem: GeneralisedProblem
    best: Slope
    nodes: int

    @property
    def method(self) -> str:
        return "adaptive quadrature" if self.nodes > 1 else "Laplace's approximation"

    @cached_property
    def covariance(self) -> Covariance:
        tiers = list(self._scarce_tiers())
        strata = (
            scarce_strata(tiers, self.fit.orthonormal(read_block(self.design)), self.working_weights)
            if tiers
            else []
        )
        return FewGroupsCovariance.of(self.rank, strata)

    def _scarce_tiers(self) -> Iterator[tuple[Effects, int]]:
        ordered = sorted(self.scarce_groupings, key=lambda each: each.count)
        for place, grouping in enumerate(ordered):
            holding = [each.count for each in ordered[:place] if grouping.lies_within(each)]
            # Of crossed groupings, the first has the intercept.
            units = grouping.count - max(holding, default=min(place, 1))
            yield Effects(grouping.codes, grouping.count, self.own_columns(grouping)), units

    @cached_property
    def _mode(self) -> Mode:
        return Laplace(self.side.structure, self.problem.rows).mode(self.best.parameters)

    @cached_property
    def given_groups(self) -> GlmModel:
        """As a model without groups, in which their effects are known."""
        return replace(self.plain, solution=replace(self.plain.solution, eta=self._mode.eta))

    @property
    def whitened_parts(self) -> tuple[Sequence[Floats], Sequence[Floats]]:
        return self.side.structure.factors(self.best.parameters), self._mode.effects

    @cached_property
    def whitened_covariances(self) -> Sequence[Floats]:
        return self._mode.solved.covariances()

    @cached_property
    def fixed_predictor(self) -> Floats:
        return self._mode.eta - self.group_shifts

    @property
    def fitted(self) -> Floats:
        return self.given_groups.fitted

    @property
    def residuals(self) -> Floats:
        return self.given_groups.residuals

    @cached_property
    def scaled_residuals(self) -> Floats:
        return self._mode.terms.score / np.sqrt(self._mode.weights)

    @property
    def standardised_residuals(self) -> Floats:
        return self.scaled_residuals

    @property
    def diagnostic_residuals(self) -> DiagnosticResiduals:
        return self._against_typical(self.given_groups.diagnostic_residuals)

    @property
    def residual_variance(self) -> float:
        if self.plain.event:
            return math.pi**2 / 3
        return math.log1p(1 / float(np.average(self.frame.observed, weights=self.frame.weights)))

    @property
    def outcome_scale(self) -> OutcomeScale:
        return self.plain.outcome_scale

    @property
    def link_scale(self) -> str:
        return self.plain.link_scale

    @property
    def direction(self) -> str:
        return self.plain.direction

    @property
    def ratio_name(self) -> str:
        return self.plain.ratio_name

    @property
    def outcome_coding(self) -> tuple[str, ...]:
        return self.plain.outcome_coding

    @property
    def is_discrete(self) -> bool:
        return True

    @property
    def working_weights(self) -> Floats:
        return self._mode.weights

    @cached_property
    def leverage(self) -> Floats:
        """Roughly: that through its groups' effects, and what the coefficients take of the rest."""
        own = self._mode.weights * self._mode.solved.row_variances()
        return own + (1 - own) * self.plain.leverage

    def case_variances(self, weights: Floats) -> Floats:
        return np.zeros(len(weights))

    def _drawn_outcome(self, linear: Floats, random: np.random.Generator) -> Floats:
        plain = self.plain
        return plain.family.draw(
            random, plain.link.mean(linear), 1.0 if plain.trials is None else plain.trials
        )

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        eta, link = self.linear_predictor(block), self.plain.link
        return {"": eta.transformed(link.mean, link.slope) if response else eta}

    @property
    def log_likelihood(self) -> float:
        """With all its constants, which lme4 leaves out under quadrature."""
        return self.plain.log_likelihood + (self.plain.deviance - self.best.value) / 2

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """Wald's F where the terms rest on few groups, since a likelihood ratio assumes many."""
        if has_few_groups(self) and (wald := self.wald_term_test(terms, ignored)).is_f:
            return wald
        return super().term_test(terms, ignored)

    @cached_property
    def overall_test(self) -> HypothesisTest:
        """As its terms are tested."""
        return (
            self.term_test(self.schema.terms)
            if self.model_df and self.schema.intercept
            else super().overall_test
        )

    def _log_likelihood_with(self, terms: Sequence[RandomTerm]) -> float:
        return (
            self.with_random(terms, replace(self.spec, laplace=True)) if terms else self.plain
        ).log_likelihood

    @property
    def parameter_count(self) -> int:
        return self.rank + self.variance_count

    def comparable(self, others: Sequence[Self]) -> Self:
        """The error of an approximation must not pass for a difference between the models."""
        if self.nodes == 1 or all(other.nodes > 1 for other in others):
            return self
        return self._on(self.frame, replace(self.spec, laplace=True))

    @property
    def _work_of_a_step(self) -> float:
        structure = self.side.structure
        width = sum(term.width for term in structure.terms)
        of_rows = self.n * (10 * self.nodes if self.nodes > 1 else 100 * width) + structure.dense_size**3 / 2
        return (of_rows + 5e5) * (1 + self.rank / 8)

    def _profiles(self, critical: float) -> Profiles:
        at, weight = self.problem.surface(self.nodes).at, self.problem.weight
        return Profiles(
            self.side.structure, at, self.best.parameters, weight, critical, self.has_profiled_components
        )
