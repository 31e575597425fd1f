"""A generalised linear model."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.data.table import Table
from regdesk.engine import influence
from regdesk.engine.arrays import Floats, Mask, ratio
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.glm.families import (
    Binomial,
    Family,
    Gamma,
    NegativeBinomial,
    Poisson,
    Sizes,
    scaled_poisson_cdf,
)
from regdesk.engine.glm.fitting import GlmFit, fit_glm
from regdesk.engine.glm.links import INVERSE, LINKS, Link
from regdesk.engine.glm.profile import penalised_rise, profile_limits
from regdesk.engine.glm.separation import Separated
from regdesk.engine.glm.theta import NotOverdispersed, with_theta
from regdesk.engine.imputation.outcome import GeneralisedOutcome, Outcome
from regdesk.engine.least_squares import Fit, Recoding
from regdesk.formula.design import Design
from regdesk.formula.frame import Frame
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.models.estimates import Estimates
from regdesk.models.factored import solved
from regdesk.models.glm.outcomes import BinomialFrame, Event, as_kind
from regdesk.models.glm.separation import separation
from regdesk.models.interfaces import HasProfiles
from regdesk.models.model import ModelKind
from regdesk.models.outcome_scale import Measure, OutcomeScale
from regdesk.models.projection import ProjectionModel
from regdesk.models.residuals import DiagnosticResiduals, as_cases, case_places, quantile_residuals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Offer, Refusal
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, with_article
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

CHANCE_MODELS = {"logit": "logistic", "probit": "probit", "cloglog": "complementary log-log"}
_MOST_QUICK_PROFILE_WORK = 5e7
"""Rows × coefficients² × (1 + coefficients/100), at which profiling them all takes about a second."""
_MOST_BORROWED = 4
_SCALE_NAMES = {"logit": "log odds"}
_CLEAR_OVERDISPERSION = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmKind(ModelKind):
    model: type[GlmModel]
    family: Callable[[Link], Family]
    r_family: str
    checked: Callable[[Frame, ModelSpec, Table], Frame]
    """Refuses an impossible outcome, and finishes coding it."""
    is_quasi: bool = False
    has_theta: bool = False

    def title_with(self, link: str | None) -> str:
        of_link = CHANCE_MODELS.get(link or self.links[0])
        return of_link if of_link and not self.is_quasi else self.title

    def link_of(self, spec: ModelSpec) -> Link:
        name = spec.link or self.links[0]
        if name not in self.links:
            known = f"links are {listed(self.links)}" if len(self.links) > 1 else f"link is {self.links[0]}"
            raise UserError(f"There is no {name} link for {with_article(self.title)} model: its {known}.")
        if spec.firth and not ("firth" in self.settings and name == self.links[0]):
            raise UserError("Firth's method is for logistic and Poisson models, with their usual links.")
        return LINKS[name]

    def outcome_equation(self, spec: ModelSpec, observed: Floats, weights: Floats) -> Outcome:
        family = NegativeBinomial(1.0) if self.has_theta else self.family(self.link_of(spec))
        return GeneralisedOutcome(observed, weights, family, self.is_quasi or isinstance(family, Gamma))

    def frame_for(self, table: Table, spec: ModelSpec, within: Mask | None = None) -> Frame:
        return self.checked(super().frame_for(table, spec, within), spec, table)


def fit_generalised(
    kind: ModelKind, spec: ModelSpec, table: Table, frame: Frame, held: Family | None = None
) -> GlmModel:
    """A `held` family is used as it is, so θ is not estimated again."""
    assert isinstance(kind, GlmKind)
    family, schema = held or kind.family(kind.link_of(spec)), frame.design.schema
    _refuse_one_outcome(frame, family)
    offset = np.asarray(frame.design.offset()) if schema.formula.offsets else None

    def solve(design: Design) -> tuple[GlmFit, Fit, float]:
        fit = fit_glm(
            design,
            frame.observed,
            family,
            intercept=schema.intercept,
            weights=frame.weights,
            offset=offset,
            firth=spec.firth,
        )
        fit, theta_error = with_theta(fit) if kind.has_theta and held is None else (fit, math.nan)
        return fit, fit.working, theta_error

    def recode(found: tuple[GlmFit, Fit, float], recoding: Recoding) -> tuple[GlmFit, Fit, float] | None:
        fit = found[1].recoded(recoding, schema.intercept)
        return None if fit is None else (found[0], fit, found[2])

    try:
        centred, (solution, fit, theta_error) = solved(frame, table, solve, recode)
    except Separated as found:
        raise separation(found, frame, spec, "firth" in kind.settings) from None
    except NotOverdispersed as error:
        offer = Offer("Use a Poisson model", as_kind(spec, "poisson"))
        raise Refusal(f"{error} A Poisson model suffices.", [offer]) from None
    return kind.model(kind, spec, table, centred, fit, solution, theta_error)


def _refuse_one_outcome(frame: Frame, family: Family) -> None:
    if np.ptp(frame.observed) or not family.edges(frame.observed[:1]).any():
        return
    if isinstance(frame, BinomialFrame):
        which = "every" if frame.observed[0] else "no"
        raise UserError(
            f"The event ({frame.event.text}) happens in {which} case, and a model needs both outcomes."
        )
    label = plain_name(frame.design.schema.variables[0].label)
    raise UserError(f"{label} is 0 in every row used, so there is nothing to explain.")


@dataclass(frozen=True, eq=False)
class GlmModel(ProjectionModel, HasProfiles):
    """A binomial outcome is the share of events: so are `frame.observed`, `fitted` and predictions."""

    kind: GlmKind
    solution: GlmFit
    theta_error: float
    """NaN unless θ was estimated."""

    @property
    def family(self) -> Family:
        return self.solution.family

    @property
    def method(self) -> str:
        if self.spec.firth:
            return "maximum likelihood with Firth's penalty"
        return "quasi-likelihood" if self.kind.is_quasi else super().method

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def event(self) -> Event | None:
        return self.frame.event if isinstance(self.frame, BinomialFrame) else None

    @property
    def trials(self) -> Floats | None:
        """For successes out of trials."""
        return self.frame.trials if isinstance(self.frame, BinomialFrame) else None

    @property
    def is_binary(self) -> bool:
        return self.event is not None and self.trials is None

    @property
    def settles_every_row(self) -> bool:
        """Complete separation, which only Firth's method can fit."""
        if not (self.spec.firth and self.is_binary and self.model_df):
            return False
        is_event = self.frame.observed == 1
        return bool(self.eta[is_event].min() > self.eta[~is_event].max())

    @property
    def theta(self) -> float:
        return self.family.theta if isinstance(self.family, NegativeBinomial) else math.inf

    @property
    def ratio_name(self) -> str:
        """What exp(coefficient) is. Empty where it means nothing."""
        of_log = "Ratio of means" if isinstance(self.family, Gamma) else "Rate ratio"
        return {"logit": "Odds ratio", "cloglog": "Hazard ratio", "log": of_log}.get(self.link.name, "")

    @property
    def link_scale(self) -> str:
        of_chances = {"logit": "log odds", "probit": "probits", "cloglog": "complementary log-logs"}
        return of_chances.get(self.link.name, f"{self.link.name} means")

    @property
    def direction(self) -> str:
        return f"for the event “{self.event.text}”" if self.event else ""

    @property
    def outcome_coding(self) -> tuple[str, ...]:
        return (self.event.text,) if self.event else ()

    @property
    def error_caveat(self) -> str:
        is_counted = self.trials is not None or isinstance(self.family, Poisson)
        if not (is_counted and self.known_dispersion and self.df) or self.is_robust:
            return ""
        # A few events where almost none are expected would swell Pearson's χ² alone.
        excess = min(self.fit.rss, self.deviance)
        if excess < _CLEAR_OVERDISPERSION * self.df or HypothesisTest(excess, self.df).p_value > 0.001:
            return ""
        return (
            f"The counts vary {self.fit.rss / self.df:.1f} times as much as {self.name} allows, so its "
            "p-values may be far too small and its intervals too narrow."
        )

    @property
    def canonical_link(self) -> str:
        return self.link.name if self.link.name == "logit" or isinstance(self.family, Poisson) else ""

    @property
    def is_discrete(self) -> bool:
        return not isinstance(self.family, Gamma)

    @property
    def extends_kind(self) -> str:
        return "poisson" if self.kind.has_theta else ""

    @cached_property
    def studentised_residuals(self) -> Floats:
        """Williams's: the root of the fall in deviance that one step towards leaving the row out gives."""
        squares = self.deviance_residuals**2 / self.dispersion + self.leverage * self.standardised_pearson**2
        return np.copysign(np.sqrt(squares), self.residuals)

    @property
    def working_weights(self) -> Floats:
        return self.solution.working_weights

    @property
    def known_dispersion(self) -> float | None:
        return None if self.kind.is_quasi or isinstance(self.family, Gamma) else 1.0

    @cached_property
    def is_perfect(self) -> bool:
        if self.known_dispersion:
            return False
        outcome = self.weighted(self.frame.observed / self.link.slope(self.eta))
        return self.fit.rss <= 1e-26 * float(outcome @ outcome)

    @property
    def eta(self) -> Floats:
        """The linear predictor, with any offset."""
        return self.solution.eta

    @cached_property
    def fitted(self) -> Floats:
        return self.link.mean(self.eta)

    @property
    def residuals(self) -> Floats:
        return self.frame.observed - self.fitted

    @property
    def outcome_scale(self) -> OutcomeScale:
        outcome, event = plain_name(self.outcome_label), self.event
        if event is None:
            return OutcomeScale(
                outcome, Measure.MEAN if isinstance(self.family, Gamma) else Measure.COUNT, self.link
            )
        text = f"that {event.text}" if self.is_binary else f"of “{event.text}” in one trial"
        text = f"behind the proportion {event.text}" if event.level is None else text
        return OutcomeScale(outcome, Measure.CHANCE, self.link, text)

    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        eta = self.linear_predictor(block)
        return {"": self.mean_from(eta) if response else eta}

    def mean_from(self, eta: Estimates) -> Estimates:
        if self.link is INVERSE:
            # No mean is negative, and where an interval reaches η = 0 the mean has no upper limit.
            eta = replace(eta, predictions=np.where(eta.predictions > 0, eta.predictions, np.nan))
            return eta.transformed(lambda values: ratio(np.ones(1), np.maximum(values, 0)), self.link.slope)
        return eta.transformed(self.link.mean, self.link.slope)

    @cached_property
    def _per_design_line(self) -> Estimates:
        return self.linear_predictor(np.eye(self.design.width + 1))

    def total_prediction(self, block: Floats, multiples: Floats) -> Estimates:
        """The rows are summed before they are put in the covariance's coordinates, which is much quicker."""
        if self.has_aliases or self.link is INVERSE:
            return super().total_prediction(block, multiples)
        lines = self._per_design_line
        eta = lines.predictions @ block
        gradient = lines.coordinates @ (block @ (multiples * self.link.slope(eta)))
        return Estimates(self.covariance, gradient[:, None], np.array([multiples @ self.link.mean(eta)]))

    def _deviance_at(self, eta: Floats) -> float:
        """`eta` has a value for each row, or one for all."""

        def of_block(rows: slice) -> float:
            with np.errstate(all="ignore"):
                each = self.family.unit_deviance(
                    self.frame.observed[rows], eta[rows] if len(eta) > 1 else eta
                )
            return float(each.sum() if self.frame.weights is None else each @ self.frame.weights[rows])

        return sum(in_parallel(of_block, row_blocks(self.n, 10)))

    @cached_property
    def deviance_residuals(self) -> Floats:
        if not (self.df or self.spec.firth):
            return np.zeros(self.n)
        signs = -self.fit.residuals if self.link is INVERSE else self.fit.residuals
        return np.copysign(np.sqrt(self.solution.row_deviances), signs)

    @property
    def deviance(self) -> float:
        return self.solution.deviance if self.df or self.spec.firth else 0.0

    @property
    def null_df(self) -> int:
        return self.n - self.schema.intercept

    @cached_property
    def null_deviance(self) -> float:
        """With only its intercept and offset, if it has them. θ is held, and nothing is penalised."""
        if not self.schema.intercept:
            return self._deviance_at(np.atleast_1d(self.design.offset()))
        if self.schema.formula.offsets:
            return self._at_this_theta((), replace(self.spec, firth=False)).deviance
        mean = np.average(self.frame.observed, weights=self.frame.weights, keepdims=True)
        return self._deviance_at(self.link.predictor(mean))

    @cached_property
    def log_likelihood(self) -> float:
        """A gamma model's is at the dispersion deviance / n, as in R."""
        if self.kind.is_quasi:
            return math.nan
        if self.is_binary:
            return -self.deviance / 2
        weights = self.frame.weights_or_ones
        size: Sizes = 1.0
        if self.trials is not None:
            size, weights = self.trials, weights / self.trials
        elif isinstance(self.family, Gamma):
            if self.is_perfect or not self.deviance:
                return math.inf
            size = float(weights.sum()) / self.deviance
        return float(weights @ self.family.log_density(self.frame.observed, self.eta, size))

    @property
    def parameter_count(self) -> int:
        return self.rank + isinstance(self.family, Gamma | NegativeBinomial)

    @cached_property
    def pseudo_r_squared(self) -> dict[str, float]:
        """By name, the one to lead with first. Successes out of trials give what their single cases would."""
        if not (self.schema.intercept and self.model_df and self.null_deviance > 0):
            return {}
        gain = self.null_deviance - self.deviance
        if not isinstance(self.family, Binomial) or self.kind.is_quasi:
            return {"Deviance": gain / self.null_deviance}
        events = (
            self.frame.observed if self.frame.weights is None else self.frame.observed * self.frame.weights
        )
        others = (1.0 if self.frame.weights is None else self.frame.weights) - events
        cases, of_cases = float(events.sum() + others.sum()), self.null_deviance
        if self.trials is not None:
            shares = np.array([self.frame.observed, 1 - self.frame.observed])
            of_cases -= 2 * float((np.array([events, others]) * np.log(shares + (shares == 0))).sum())
        cox_snell = -math.expm1(-gain / cases)
        return {
            "McFadden": gain / of_cases,
            "Cox-Snell": cox_snell,
            "Nagelkerke": cox_snell / -math.expm1(-of_cases / cases),
            "Tjur": float(self.fitted @ events / events.sum() - self.fitted @ others / others.sum()),
        }

    def _profile_ends(self, level: float) -> Floats:
        """With θ and the dispersion held, as in R."""
        rise = math.nan if self.is_perfect else normal_quantile((1 + level) / 2) ** 2 * self.dispersion
        return profile_limits(self.solution, self.fit, rise).T

    @property
    def summary_has_profiles(self) -> bool:
        """A summary must come at once, so that of a very large model has Wald's intervals."""
        work = self.n * self.rank**2 * (1 + self.rank / 100)
        return not self.is_robust and (self.spec.firth or work <= _MOST_QUICK_PROFILE_WORK)

    def _at_this_theta(self, terms: Sequence[Term], spec: ModelSpec | None = None) -> GlmModel:
        frame = replace(self.frame, design=self.design.with_terms(terms))
        return fit_generalised(self.kind, spec or self.spec, self.table, frame, self.family)

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """θ is held, as by R's `drop1` and `anova` of one model."""
        if self.is_robust or not self.kind.has_theta:
            return super().term_test(terms, ignored)
        kept = [term for term in self.schema.terms if term not in ignored]
        larger = self._at_this_theta(kept) if ignored else self
        return larger.test_against(self._at_this_theta([term for term in kept if term not in terms]))

    def test_against(self, smaller: Self, scale_from: Self | None = None) -> HypothesisTest:
        """Each model has its own θ. Under Firth's method both have this model's penalty."""
        count = self.rank - smaller.rank
        if self.spec.firth and count:
            gain = penalised_rise(self.solution, smaller.solution)
        elif smaller.theta != self.theta and count:
            gain = max(2 * (self.log_likelihood - smaller.log_likelihood), 0.0)
        else:
            return super().test_against(smaller, scale_from)
        return HypothesisTest(gain, count, gain=gain)

    @cached_property
    def overall_test(self) -> HypothesisTest:
        """The likelihood-ratio test against the null deviance. With robust errors, Wald's."""
        if self.is_robust or not self.model_df:
            return super().overall_test
        if self.spec.firth:
            return self.test_against(self.with_terms(()))
        gain = max(self.null_deviance - self.deviance, 0.0)
        value = math.nan if self.is_perfect else gain / self.dispersion
        return HypothesisTest.of_chi_squared(value, self.model_df, self.test_df, gain)

    @property
    def sizes(self) -> Sizes:
        """What the family's `cdf` and `draw` need of each row: its trials, or its gamma shape."""
        if isinstance(self.family, Gamma):
            return (1.0 if self.frame.weights is None else self.frame.weights) / self.dispersion
        return 1.0 if self.trials is None else self.trials

    @cached_property
    def case_weights(self) -> Floats | None:
        """How many cases each row stands for. None for one each, or where a weight is a precision."""
        weights = self.frame.weights
        if weights is None or not (self.known_dispersion or self.is_binary):
            return None
        return as_cases(weights if self.trials is None else weights / self.trials)

    @cached_property
    def has_whole_counts(self) -> bool:
        trials = 1.0 if self.trials is None else self.trials
        counts = self.frame.observed * trials
        return all(np.allclose(each, np.round(each), 0, 1e-7) for each in (counts, trials))

    def _chances(self) -> tuple[Floats, Floats] | None:
        """P(Y < y) and P(Y ≤ y). A quasi family borrows a distribution, if one is near enough to its own."""
        observed, dispersion = self.frame.observed, self.dispersion
        if self.is_perfect or not dispersion > 0:
            return None
        if self.kind.is_quasi and not self.is_binary:
            own_weights = self.frame.weights is not None and not np.array_equal(
                self.frame.weights, self.sizes
            )
            if own_weights or not self.has_whole_counts or (self.event and dispersion > _MOST_BORROWED):
                return None
            if dispersion > 1 and not self.event:
                return scaled_poisson_cdf(observed, self.fitted, dispersion)
        return self.family.cdf(observed, self.fitted, self.sizes)

    @cached_property
    def diagnostic_residuals(self) -> DiagnosticResiduals:
        axis = f"Fitted value ({_SCALE_NAMES.get(self.link.name, f'{self.link.name} scale')})"
        if (chances := self._chances()) is None:
            scale = math.sqrt(self.dispersion)
            return DiagnosticResiduals("Deviance residual", self.deviance_residuals, scale, axis, self.eta)
        places = case_places(self.case_weights)
        values = quantile_residuals(chances[0][places], chances[1][places], self.rows[places])
        scale = float(values.std()) if self.kind.is_quasi else 1.0
        return DiagnosticResiduals(
            "Quantile residual", values, scale, axis, self.eta[places], places, True, not self.is_binary
        )

    @cached_property
    def standardised_residuals(self) -> Floats:
        scale = math.nan if self.is_perfect else math.sqrt(self.dispersion)
        return influence.standardised(self.deviance_residuals, self.leverage, scale)
