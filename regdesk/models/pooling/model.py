"""A model whose estimates are pooled over its fits to several imputations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.imputation.pooling import given_zero, missing_information, pooled_r_squared
from regdesk.formula.captions import Captions
from regdesk.formula.design import design_for
from regdesk.formula.frame import expand_for
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Name
from regdesk.models.estimates import Estimates
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import ModelKind
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.models.pooling.covariance import PooledCovariance
from regdesk.models.pooling.imputations import Imputations
from regdesk.models.pooling.imputing import learnt_from, names_in
from regdesk.models.pooling.variables import with_values
from regdesk.models.projection import ProjectionModel
from regdesk.models.requirements import require_no_aliases, require_residuals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


def unpooled(spec: ModelSpec) -> ModelSpec:
    """For the fit to one imputation. Every step of a hierarchical regression keeps its rows anyway."""
    return replace(spec, imputations=0, other_steps_use=())


@dataclass(frozen=True, eq=False)
class PooledModel(HasLinearPredictor):
    """Its `table` has the gaps. Its `frame` is that of the first imputation."""

    imputations: Imputations
    first: ProjectionModel
    """The fit to the first imputation. Of the others only the figures below are kept, a line for each."""
    estimates: Floats
    roots: Floats
    """Of the estimates' covariance."""
    dispersions: Floats
    shares: Floats
    """R² and adjusted R². It has no columns unless the model is linear."""
    lender: str = ""
    """The model whose imputations it uses, if they are not its own."""

    @classmethod
    def of(
        cls, kind: ModelKind, plain: ModelKind, spec: ModelSpec, table: Table, imputations: Imputations
    ) -> Self:
        """`plain` is the kind without imputation."""
        own, first, lines = unpooled(spec), None, []
        memory = learnt_from(imputations.table, expand_for(spec.formula, imputations.table).variables)
        for number in range(imputations.count):
            checkpoint(number / imputations.count)
            completed = imputations.completed(number)
            frame = plain.frame_for(completed, own, imputations.used)
            if memory:
                recoded = design_for(replace(frame.design.schema, memory=memory), completed, skip_unseen=True)
                values = {**frame.design.values, **recoded.values}
                frame = replace(frame, design=replace(frame.design, schema=recoded.schema, values=values))
            fit = plain.fit(plain, own, completed, frame)
            assert isinstance(fit, ProjectionModel)
            require_no_aliases(fit, "Pooled estimates")
            require_residuals(fit, "pool")
            first = first or fit
            if fit.names != first.names:
                raise UserError(
                    f"Some imputations give {spec.name} a category that others lack, so they cannot be "
                    "pooled. Merge the rare categories."
                )
            shares = [fit.r_squared, fit.adjusted_r_squared] if isinstance(fit, LinearModel) else []
            root = fit.root_covariance * math.sqrt(fit.dispersion)
            lines.append((fit.coefficients, root, fit.dispersion, shares))
        assert first is not None
        estimates, roots, dispersions, all_shares = (np.array(each) for each in zip(*lines, strict=True))
        frame = replace(first.frame, design=first.design.uncentred())
        return cls(kind, spec, table, frame, imputations, first, estimates, roots, dispersions, all_shares)

    def sharing(self, spec: ModelSpec) -> Self:
        """Another model of this kind and outcome, on these imputations. It uses no other variable."""
        spec = replace(spec, imputations=self.spec.imputations, imputation_seed=self.spec.imputation_seed)
        found = self.of(self.kind, self.first.kind, spec, self.table, self.imputations)
        return replace(found, lender=self.lender or self.name)

    @property
    def one_fit(self) -> ProjectionModel:
        """The first, under this model's present name."""
        return self.first.rebound(unpooled(self.spec), replace(self.first.table, name=self.table.name))

    @cached_property
    def coefficients(self) -> Floats:
        return np.asarray(self.estimates.mean(axis=0))

    @cached_property
    def _pooled(self) -> tuple[Floats, PooledCovariance]:
        return PooledCovariance.of(self.estimates, self.roots, self.df)

    @property
    def root_covariance(self) -> Floats:
        return self._pooled[0]

    @property
    def covariance(self) -> PooledCovariance:
        return self._pooled[1]

    @cached_property
    def missing_information(self) -> Floats:
        """For each coefficient, the fraction."""
        return missing_information(self.covariance.share_between(self.root_covariance.T), self.coefficient_df)

    @property
    def has_r_squared(self) -> bool:
        return bool(self.shares.size and self.schema.intercept and self.model_df)

    def r_squared(self, adjusted: bool = False) -> tuple[float, float, float]:
        """With its interval."""
        return pooled_r_squared(self.shares[:, int(adjusted)], self.n, self.spec.level)

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """D1 for what `terms` add to a model of all the others but `ignored`."""
        kept, zeroed = ([column for term in each for column in term.columns] for each in (terms, ignored))
        estimates, roots = given_zero(self.estimates, self.roots, kept, zeroed)
        root, covariance = PooledCovariance.of(estimates, roots, self.df)
        return covariance.wald_test(root.T, estimates.mean(axis=0))

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        """Pooled on the scale of the link."""
        lines = block[:-1]
        eta = Estimates(
            self.covariance, self.root_covariance.T @ lines, self.coefficients @ lines + block[-1]
        )
        return {"": self.first.mean_from(eta) if response else eta}

    def new_case_errors(self, errors: Floats, weights: Floats) -> Floats | None:
        """The fit's rule, at the mean σ² of the imputations."""
        scale = math.sqrt(self.dispersions.mean() / self.first.dispersion)
        single = self.first.new_case_errors(errors / scale, weights)
        return None if single is None else single * scale

    def predictor_column(self, name: str) -> Column:
        """A gap holds the mean of its imputed numbers, or its first imputed category."""
        if (filling := self.imputations.fillings.get(name)) is None:
            return self.table[name]
        values = filling.values[0] if filling.is_category else filling.values.mean(axis=0)
        return with_values(self.table[name], filling.rows, values)

    @property
    def responses(self) -> dict[str, Floats]:
        """An imputed outcome was not observed."""
        is_observed = ~np.any(
            [self.table[name].missing()[self.rows] for name in self.outcome_columns], axis=0
        )
        return {key: np.where(is_observed, each, np.nan) for key, each in self.first.responses.items()}

    @property
    def outcome_columns(self) -> list[str]:
        return names_in([self.schema.formula.outcome], self.table)

    def determining_columns(self, column: int) -> Ints:
        return np.zeros(0, np.intp)

    @property
    def outcome_scale(self) -> OutcomeScale:
        return self.first.outcome_scale

    @property
    def method(self) -> str:
        return self.one_fit.method

    def method_details(self, captions: Captions) -> Iterable[str]:
        spec, fillings = self.spec, self.imputations.fillings
        if not fillings:
            yield "the rows used lacked nothing, so nothing was imputed"
            return
        each = listed(
            [f"{len(gaps.rows):,} of {captions.of(Name(name)).text}" for name, gaps in fillings.items()],
            len(fillings),
        )
        helpers = [self.table[name].subject for name in spec.helpers if name not in self.imputations.table]
        yield (
            f"missing values ({each}) were taken to be missing at random, and imputed "
            f"{counted(spec.imputations, 'time')} by chained equations compatible with the model"
            + f", with {listed(helpers, len(helpers))} as auxiliary" * bool(helpers)
            + f" (seed {spec.imputation_seed}); estimates were pooled by Rubin's rules"
        )

    @property
    def link_scale(self) -> str:
        return self.first.link_scale

    @property
    def direction(self) -> str:
        return self.first.direction

    @property
    def ratio_name(self) -> str:
        return self.first.ratio_name

    @property
    def outcome_coding(self) -> tuple[str, ...]:
        return self.first.outcome_coding

    @property
    def error_caveat(self) -> str:
        return self.one_fit.error_caveat

    @property
    def least_own_share(self) -> float:
        return self.first.least_own_share

    def refit(self, spec: ModelSpec | None = None, within: Mask | None = None) -> Self:
        """On the same imputations, so only of the same variables."""
        if within is not None:
            raise UserError(f"{self.name} was imputed from all its rows, and cannot be refitted to some.")
        return self.sharing(spec or self.spec)
