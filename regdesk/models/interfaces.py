"""What some kinds of model can give beyond `Model`: terms, a likelihood, residuals."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np

from regdesk.engine.arrays import Floats, ratio
from regdesk.formula.restrictions import zero_restrictions
from regdesk.formula.schema import Term
from regdesk.models.model import Model
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.sharing import cached_property, kept_in


class HasTerms(Model):
    """Its coefficients belong to the terms of a formula."""

    def coefficients_of(self, term: Term) -> Sequence[int]:
        return term.columns

    @abstractmethod
    def variance_inflations(self, terms: Sequence[Term]) -> Floats:
        """Fox and Monette's generalised VIF of each, given the others. None is aliased."""

    def with_terms(self, terms: Sequence[Term]) -> Self:
        """On the same rows, with only these of its terms, each coded as it is here."""
        frame = replace(self.frame, design=self.design.with_terms(terms))
        return cast(Self, self.kind.fit(self.kind, self.spec, self.table, frame))

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """What `terms` add to a model of all the others but `ignored`. By default, a Wald test."""

        def wald(tested: Sequence[Term]) -> HypothesisTest:
            columns = np.intersect1d(
                [k for term in tested for k in self.coefficients_of(term)], self.estimable
            )
            return self.wald_test(zero_restrictions(self.names, columns.astype(np.intp).tolist()))

        return added_test(wald([*terms, *ignored]), wald(ignored) if ignored else None)

    def sequential_tests(self) -> list[HypothesisTest]:
        """Each term after those before it."""
        terms = self.schema.terms
        return [self.term_test([term], terms[place + 1 :]) for place, term in enumerate(terms)]


def added_test(whole: HypothesisTest, part: HypothesisTest | None) -> HypothesisTest:
    """What the rest of a Wald test adds to a part of it."""
    if part is None or not part.df1:
        return whole
    value, count = max(whole.chi_squared - part.chi_squared, 0.0), whole.df1 - part.df1
    value = math.nan if math.isnan(whole.chi_squared + part.chi_squared) else value
    return HypothesisTest.of_chi_squared(value, count, whole.df2, max(whole.gain - part.gain, 0.0))


class HasLikelihood(Model):
    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """NaN for a quasi-likelihood."""

    @property
    @abstractmethod
    def deviance(self) -> float:
        """R's `deviance`: for least squares, the residual sum of squares."""

    @property
    def is_discrete(self) -> bool:
        """Its likelihood is a probability, which cannot be compared with a density."""
        return False

    @property
    def extends_kind(self) -> str:
        """The kind that it becomes where a further parameter is at the end of its range, if there is one."""
        return ""

    @property
    def parameter_count(self) -> int:
        """With those of the variance, where it has any."""
        return self.rank

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.n) * self.parameter_count - 2 * self.log_likelihood

    def test_against(self, smaller: Self, scale_from: Self | None = None) -> HypothesisTest:
        """The likelihood-ratio test of a model that is nested in this one, on the same rows.

        It is an F test where the dispersion is estimated, by this model or by `scale_from`.
        """
        covariance, gain = (scale_from or self).covariance, max(smaller.deviance - self.deviance, 0.0)
        count = self.rank - smaller.rank
        value = float(ratio(np.array(gain), np.array(covariance.dispersion))) if count else math.nan
        return HypothesisTest.of_chi_squared(value, count, covariance.df, gain)


class HasProfiles(HasLikelihood):
    """Its intervals follow the likelihood, unless its errors are robust."""

    @abstractmethod
    def _profile_ends(self, level: float) -> Floats:
        """A line of lower ends, and one of upper."""

    @property
    def has_profile_intervals(self) -> bool:
        return not self.is_robust

    @cached_property
    def _profiles(self) -> dict[float, Floats]:
        """By confidence level."""
        return {}

    def confidence_intervals(self) -> tuple[Floats, Floats]:
        if not self.has_profile_intervals:
            return super().confidence_intervals()
        low, high = kept_in(self._profiles, self.spec.level, lambda: self._profile_ends(self.spec.level))
        return low, high


class HasSubmodels(HasTerms, HasLikelihood):
    """Leaving out terms gives smaller models, which their likelihoods can compare."""

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        """A likelihood-ratio test, or with robust errors a Wald test."""
        if self.is_robust:
            return super().term_test(terms, ignored)
        kept = [term for term in self.schema.terms if term not in ignored]
        larger = self.with_terms(kept) if ignored else self
        return larger.test_against(self.with_terms([term for term in kept if term not in terms]), self)


class HasDiagnostics(Model):
    """It has residuals that read like a linear model's."""

    @property
    @abstractmethod
    def diagnostic_residuals(self) -> DiagnosticResiduals: ...

    @property
    @abstractmethod
    def fitted_responses(self) -> dict[str, Floats]:
        """What it predicts of each of `responses`."""


class HasResiduals(HasDiagnostics):
    @property
    @abstractmethod
    def fitted(self) -> Floats:
        """On the outcome's own scale."""

    @property
    @abstractmethod
    def residuals(self) -> Floats:
        """Observed minus fitted."""

    @cached_property
    def responses(self) -> dict[str, Floats]:
        return {"": self.fitted + self.residuals}

    @property
    def fitted_responses(self) -> dict[str, Floats]:
        return {"": self.fitted}

    @property
    @abstractmethod
    def standardised_residuals(self) -> Floats:
        """R's `rstandard`."""
