"""A fitted ordinal or multinomial model."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.added_columns import variance_inflations
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.categorical.likelihood import Likelihood
from regdesk.engine.categorical.multinomial import Multinomial
from regdesk.engine.categorical.newton import Maximum, maximise
from regdesk.engine.categorical.ordinal import Ordinal, logistic_tails
from regdesk.engine.categorical.profile import profile_interval
from regdesk.engine.categorical.separation import Separated
from regdesk.engine.distributions import t_critical
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.formula.frame import Frame
from regdesk.formula.restrictions import zero_restrictions
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.models.categorical.outcome import (
    MOST_MULTINOMIAL_CATEGORIES,
    MOST_ORDINAL_CATEGORIES,
    Outcome,
    outcome_of,
)
from regdesk.models.categorical.separation import separation
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates
from regdesk.models.factored import linear_predictor, solved
from regdesk.models.interfaces import HasDiagnostics, HasProfiles, HasSubmodels
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import ModelKind
from regdesk.models.outcome_scale import Measure, OutcomeScale
from regdesk.models.residuals import DiagnosticResiduals, as_cases, case_places, quantile_residuals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.progress import portion
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_COEFFICIENTS = 1000
_LEAST_CHANCE = 1e-300


@dataclass(frozen=True, eq=False)
class CategoryModel(HasSubmodels, HasProfiles, HasDiagnostics):
    """Weights count cases, as they do in `polr` and `multinom`."""

    outcome: Outcome
    basis: Fit
    """Least squares on the design, for what depends on the predictors alone."""
    maximum: Maximum

    likelihood_type: ClassVar[type[Likelihood]]

    @classmethod
    @abstractmethod
    def _outcome_of(cls, spec: ModelSpec, table: Table, frame: Frame) -> Outcome: ...

    @classmethod
    def of(cls, kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame) -> Self:
        if not frame.design.schema.intercept:
            raise UserError("A model of categories needs its intercepts. Turn the intercept on.")
        if spec.se in ("HC2", "HC3") and not spec.cluster:
            raise UserError(
                f"{spec.se} errors need leverages, which a model of categories lacks. Use HC0 or HC1."
            )
        outcome = cls._outcome_of(spec, table, frame)
        frame, basis = solved(
            frame,
            table,
            lambda design: least_squares(design, frame.observed, frame.weights, intercept=True),
            lambda fit, recoding: fit.recoded(recoding, intercept=True),
        )
        design = frame.design
        offset = np.asarray(design.offset()) if design.schema.formula.offsets else None
        likelihood = cls.likelihood_type(design, basis, outcome.codes, frame.weights, offset)
        if likelihood.size > _MOST_COEFFICIENTS:
            raise UserError(
                f"This model has {likelihood.size:,} coefficients, and the limit for a model of categories "
                f"is {_MOST_COEFFICIENTS:,}. Use fewer predictors, or merge categories."
            )
        try:
            return cls(kind, spec, table, frame, outcome, basis, maximise(likelihood))
        except Separated as found:
            raise separation(design, outcome, found) from None

    @property
    def categories(self) -> tuple[str, ...]:
        return self.outcome.categories

    @property
    @abstractmethod
    def columns(self) -> Ints:
        """For each coefficient, its column of the design. A threshold's is the intercept's."""

    @cached_property
    def coefficients(self) -> Floats:
        coefficients = np.full(len(self.columns), np.nan)
        found, errors = self.maximum.coefficients, np.linalg.norm(self.root_covariance, axis=1)
        # Equal counts give a coefficient of zero, which must not print as its rounding error.
        coefficients[np.isin(self.columns, self.basis.kept)] = np.where(
            np.abs(found) < 1e-12 * errors, 0, found
        )
        return coefficients

    @property
    def root_covariance(self) -> Floats:
        return self.maximum.root_covariance

    @cached_property
    def covariance(self) -> Covariance:
        if not self.is_robust:
            return Covariance(1.0, math.inf, None, self._unmeasured)
        robust = self.maximum.score_products(self.clusters)
        if self.clusters is not None:
            last = self.unit_count - 1
            return Covariance(1.0, last, robust * (last + 1) / last, self._unmeasured)
        correction = self.n / self.df if self.spec.se == "HC1" else 1.0
        return Covariance(1.0, math.inf, robust * correction, self._unmeasured)

    @cached_property
    def lone_units(self) -> dict[int, Floats]:
        """As least squares finds them, with the directions that each alone holds among the columns."""
        return LinearModel(self.kind, self.spec, self.table, self.frame, self.basis).lone_units

    def _unmeasured(self) -> Floats:
        directions = np.hstack([np.zeros((self.basis.rank, 0)), *self.lone_units.values()])
        steps = self._as_coefficients(self.basis.root_covariance @ directions)
        return np.asarray(np.linalg.qr(np.linalg.solve(self.root_covariance, steps)).Q, np.float64)

    @abstractmethod
    def _as_coefficients(self, steps: Floats) -> Floats:
        """From columns of multiples of the design's kept columns, the steps that move a logit by them."""

    @property
    def slopes(self) -> Ints:
        return self.estimable[self.columns[self.estimable] > 0]

    @property
    def aliased_columns(self) -> Ints:
        return np.flatnonzero(np.isnan(self.basis.coefficients))

    def determining_columns(self, column: int) -> Ints:
        return self.basis.determining_columns(column)

    def coefficients_of(self, term: Term) -> Sequence[int]:
        return [int(place) for place in np.flatnonzero(np.isin(self.columns, term.columns))]

    @property
    def responses(self) -> dict[str, Floats]:
        codes = self.outcome.codes
        return {name: (codes == code).astype(np.float64) for code, name in enumerate(self.categories)}

    @cached_property
    def chances(self) -> Floats:
        """Fitted: a line for each category."""
        likelihood, parameters = self.maximum.likelihood, self.maximum.parameters

        def of_block(rows: slice) -> Floats:
            return likelihood.probabilities(parameters, likelihood.lines(rows), likelihood.offset_of(rows))

        return np.hstack(list(in_parallel(of_block, likelihood.blocks)))

    @property
    def fitted_responses(self) -> dict[str, Floats]:
        return dict(zip(self.categories, self.chances, strict=True))

    @cached_property
    def chances_up_to(self) -> tuple[Floats, Floats]:
        """Of a category before each row's own, and of one no later."""
        codes = self.outcome.codes
        up_to = total(line * (codes >= code) for code, line in enumerate(self.chances))
        return up_to - self.chances[codes, np.arange(self.n)], up_to

    @cached_property
    def case_weights(self) -> Floats | None:
        return None if self.frame.weights is None else as_cases(self.frame.weights)

    @cached_property
    def diagnostic_residuals(self) -> DiagnosticResiduals:
        """Unordered categories are taken in the order of the summary: any order gives normal residuals."""
        places, (below, up_to) = case_places(self.case_weights), self.chances_up_to
        values = quantile_residuals(below[places], up_to[places], self.rows[places])
        middles = np.arange(1.0, len(self.categories) + 1) @ self.chances
        axis = "Fitted mean category (the first counts as 1)"
        return DiagnosticResiduals(
            "Quantile residual", values, 1.0, axis, middles[places], places, True, False
        )

    @property
    def counts(self) -> Floats:
        """The cases in each category."""
        return self.maximum.likelihood.counts

    @property
    def log_likelihood(self) -> float:
        return self.maximum.log_likelihood

    @property
    def deviance(self) -> float:
        return -2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.counts.sum()) * self.parameter_count + self.deviance

    @cached_property
    def null_deviance(self) -> float:
        """With only the intercepts, and any offset."""
        if not self.model_df:
            return self.deviance
        if self.schema.formula.offsets:
            return self.with_terms([]).deviance
        return -2 * float(self.counts @ np.log(self.counts / self.counts.sum()))

    @cached_property
    def pseudo_r_squared(self) -> dict[str, float]:
        gain, cases = max(self.null_deviance - self.deviance, 0.0), float(self.counts.sum())
        cox_snell = -math.expm1(-gain / cases)
        return {
            "McFadden": gain / self.null_deviance,
            "Cox-Snell": cox_snell,
            "Nagelkerke": cox_snell / -math.expm1(-self.null_deviance / cases),
        }

    @property
    def is_discrete(self) -> bool:
        return True

    @property
    def ratio_name(self) -> str:
        return "Odds ratio"

    @property
    def outcome_coding(self) -> tuple[str, ...]:
        return self.categories

    @cached_property
    def overall_test(self) -> HypothesisTest:
        """A likelihood-ratio test, or with robust errors a Wald test."""
        if self.is_robust or not self.model_df:
            return self.wald_test(zero_restrictions(self.names, self.slopes.tolist()))
        gain = max(self.null_deviance - self.deviance, 0.0)
        return HypothesisTest(gain, self.model_df, gain=gain)

    def _profile_ends(self, level: float) -> Floats:
        ends, critical = np.full((2, len(self.names)), np.nan), t_critical(level, math.inf)
        for place, coefficient in enumerate(self.estimable):
            with portion(place / self.rank, (place + 1) / self.rank):
                ends[:, coefficient] = profile_interval(self.maximum, place, critical)
        return ends

    def on_cases(self, places: Ints) -> Self:
        self._require_among(
            [self.categories[k] for k in np.unique(self.outcome.codes[places])], self.categories
        )
        return super().on_cases(places)

    def _require_among(self, present: Sequence[str], needed: Sequence[str]) -> None:
        if lacking := [category for category in needed if category not in present]:
            raise UserError(f"None of these rows has {plain_name(self.outcome_label)} “{lacking[0]}”.")

    def _placed(self, block: Floats) -> tuple[Estimates, Floats]:
        """Whether each of the design's rows can be estimated, and its coordinates in the likelihood."""
        likelihood = self.maximum.likelihood
        placed = linear_predictor(likelihood.basis, True, self.covariance, block)
        return placed, placed.coordinates * likelihood.scale

    def _estimates(self, placed: Estimates, values: Floats, gradients: Floats) -> Estimates:
        return replace(placed, predictions=values, coordinates=self.maximum.root.T @ gradients)

    @abstractmethod
    def _on_link_scale(self, block: Floats) -> dict[str, Estimates]: ...

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        """Each category's probability. Its interval is made on the scale of its own log odds."""
        if not response:
            return self._on_link_scale(block)
        (placed, lines), fit, found = self._placed(block), self.maximum, {}
        chances = np.maximum(fit.likelihood.probabilities(fit.parameters, lines, block[-1]), _LEAST_CHANCE)
        gradients = fit.likelihood.probability_gradients(fit.parameters, lines, block[-1])
        for place, category in enumerate(self.categories):
            own, rest = chances[place], np.delete(chances, place, axis=0).sum(axis=0)
            # Near certainty, the other categories' gradients hold the digits.
            gradient = np.where(own < 0.5, gradients[place], -np.delete(gradients, place, axis=0).sum(axis=0))
            logits = self._estimates(placed, np.log(own / rest), gradient / (own * rest))
            found[category] = logits.transformed(_chance, lambda logit: _chance(logit) * _chance(-logit))
        return found

    @property
    def outcome_scale(self) -> OutcomeScale:
        return OutcomeScale(plain_name(self.outcome_label), Measure.CHANCE, categories=self.categories)

    def total_prediction(self, block: Floats, multiples: Floats) -> Estimates:
        """The rows are summed before they are put in the covariance's coordinates, which is much quicker."""
        (placed, lines), fit = self._placed(block), self.maximum
        if placed.inestimable.any():
            return super().total_prediction(block, multiples)
        chances = fit.likelihood.probabilities(fit.parameters, lines, block[-1]) @ multiples
        gradients = fit.likelihood.probability_gradients(fit.parameters, lines, block[-1]) @ multiples
        return Estimates(self.covariance, (gradients @ fit.root).T, chances)


def _chance(logits: Floats) -> Floats:
    return logistic_tails(logits)[0]


class OrdinalModel(CategoryModel):
    """The slopes come first, then the thresholds."""

    likelihood_type = Ordinal

    @property
    def link_scale(self) -> str:
        return "cumulative log odds"

    @property
    def direction(self) -> str:
        return f"with a positive slope favouring the categories towards “{self.categories[-1]}”"

    @classmethod
    def _outcome_of(cls, spec: ModelSpec, table: Table, frame: Frame) -> Outcome:
        return outcome_of(table, frame, MOST_ORDINAL_CATEGORIES)

    @cached_property
    def names(self) -> Sequence[str]:
        return (*self.schema.names[1:], *map("|".join, itertools.pairwise(self.categories)))

    def coefficient_captions(self, columns: Sequence[str]) -> Sequence[str]:
        cuts = itertools.pairwise(self.categories)
        return [*columns[1:], *(f"Threshold: {below} | {above}" for below, above in cuts)]

    @cached_property
    def columns(self) -> Ints:
        return np.append(np.arange(1, self.design.width), np.zeros(len(self.categories) - 1, dtype=np.intp))

    def _as_coefficients(self, steps: Floats) -> Floats:
        return np.vstack([steps[1:], *[-steps[:1]] * (len(self.categories) - 1)])

    def _on_link_scale(self, block: Floats) -> dict[str, Estimates]:
        """x′β and the offset: the log odds of lying above any cut, but for that cut's threshold."""
        (placed, lines), fit, slopes = self._placed(block), self.maximum, self.model_df
        gradients = np.zeros((self.rank, block.shape[1]))
        gradients[:slopes] = lines[1:] + np.outer(fit.likelihood.reporting[-1, :slopes], block[0])
        return {"": self._estimates(placed, fit.parameters @ gradients + block[-1], gradients)}

    def variance_inflations(self, terms: Sequence[Term]) -> Floats:
        """From the covariance of the slopes, as `car::vif` has it."""
        basis, root = self.maximum.likelihood.basis, self.maximum.root[: self.model_df]
        factor = basis.factor.copy()
        factor[1:] = np.linalg.solve(np.linalg.qr(root.T).R.T, factor[1:])
        return variance_inflations(replace(basis, factor=factor), [term.columns for term in terms], True)


class MultinomialModel(CategoryModel):
    """Every category after the reference has a coefficient for each column of the design."""

    likelihood_type = Multinomial

    @property
    def link_scale(self) -> str:
        return "log odds of each category"

    @property
    def direction(self) -> str:
        return f"against “{self.categories[0]}”"

    @classmethod
    def _outcome_of(cls, spec: ModelSpec, table: Table, frame: Frame) -> Outcome:
        if frame.design.schema.formula.offsets:
            raise UserError(
                "A multinomial model takes no offset, as each category would need its own. Remove it."
            )
        return outcome_of(table, frame, MOST_MULTINOMIAL_CATEGORIES, spec.event)

    def refit(self, spec: ModelSpec | None = None, within: Mask | None = None) -> Self:
        """Rows that lack the reference are refused: the same names would then mean other coefficients."""
        fit = super().refit(spec, within)
        if fit.outcome_label == self.outcome_label and fit.spec.event == self.spec.event:
            self._require_among(fit.categories, self.categories[:1])
        return fit

    @cached_property
    def names(self) -> Sequence[str]:
        return [f"{category}:{name}" for category in self.categories[1:] for name in self.schema.names]

    def coefficient_captions(self, columns: Sequence[str]) -> Sequence[str]:
        return [f"{caption}, for {category}" for category in self.categories[1:] for caption in columns]

    @property
    def equations(self) -> Sequence[str]:
        return [f"{category} vs {self.categories[0]}" for category in self.categories[1:]]

    @cached_property
    def columns(self) -> Ints:
        return np.tile(np.arange(self.design.width), len(self.categories) - 1)

    def _as_coefficients(self, steps: Floats) -> Floats:
        return np.asarray(np.kron(np.eye(len(self.categories) - 1), steps), np.float64)

    def _on_link_scale(self, block: Floats) -> dict[str, Estimates]:
        """The log odds of each other category against the reference."""
        (placed, lines), found = self._placed(block), {}
        for unit, category in zip(np.eye(len(self.categories) - 1), self.categories[1:], strict=True):
            gradients = np.asarray(np.kron(unit[:, None], lines), np.float64)
            found[category] = self._estimates(placed, self.maximum.parameters @ gradients, gradients)
        return found

    def variance_inflations(self, terms: Sequence[Term]) -> Floats:
        """Of the predictors themselves, since each has several coefficients."""
        return variance_inflations(self.basis, [term.columns for term in terms], True)
