"""The distributions of an outcome around its mean, as R's `family` objects.

A binomial outcome is the share of successes, and its weight counts the trials. A quasi family is fitted as
its namesake is: only its dispersion differs.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.glm.links import LOG, LOGIT, ChanceLink, Link
from regdesk.engine.special import special
from regdesk.support.records import dataclass

Sizes = Floats | float


class RowTerms(NamedTuple):
    """What each row of weight 1 adds to a fit. Derivatives are of the log-likelihood in η."""

    deviance: Floats
    score: Floats
    expected: Floats
    observed: Floats
    """Minus the second derivative. It is never negative, so the likelihood has a single peak."""


class Family(ABC):
    """`size` is a row's number of trials if binomial, and its shape (weight / dispersion) if gamma."""

    link: Link

    @abstractmethod
    def terms(self, outcome: Floats, eta: Floats) -> RowTerms: ...

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """Of a row of weight 1, at dispersion 1."""

    @abstractmethod
    def first_means(self, outcome: Floats, weights: Sizes) -> Floats:
        """The outcome, moved to where the link is finite."""

    @abstractmethod
    def edges(self, outcome: Floats) -> Floats:
        """1 or -1 where a row's likelihood keeps rising as η goes that way without end, and otherwise 0."""

    @abstractmethod
    def log_density(self, outcome: Floats, eta: Floats, size: Sizes = 1.0) -> Floats: ...

    @abstractmethod
    def cdf(self, outcome: Floats, mean: Floats, size: Sizes = 1.0) -> tuple[Floats, Floats]:
        """P(Y < outcome) and P(Y ≤ outcome)."""

    @abstractmethod
    def draw(self, random: np.random.Generator, mean: Floats, size: Sizes = 1.0) -> Floats: ...

    def unit_deviance(self, outcome: Floats, eta: Floats) -> Floats:
        return np.maximum(self.terms(outcome, eta).deviance, 0)


def _x_log_x(values: Floats) -> Floats:
    return values * np.log(np.where(values > 0, values, 1))


def _log_gamma(values: Sizes) -> Floats:
    return np.asarray(special().gammaln(values))


def _gap_from_log(ratio: Floats) -> Floats:
    """r - 1 - log r, whose rounding error vanishes as r nears 1."""
    return ratio - 1 - np.log(ratio)


@dataclass(frozen=True)
class Binomial(Family):
    link: ChanceLink = LOGIT

    def terms(self, outcome: Floats, eta: Floats) -> RowTerms:
        log_p, log_q, rise, fall, bend = self.link.tails(eta)
        failures = 1 - outcome
        deviance = -2 * (outcome * log_p + failures * log_q)
        if (outcome * failures).any():
            deviance += 2 * (_x_log_x(outcome) + _x_log_x(failures))
        up, down, expected = outcome * rise, failures * fall, rise * fall
        if bend is None:
            return RowTerms(deviance, up - down, expected, expected)
        return RowTerms(
            deviance, up - down, expected, np.maximum(up * (rise - bend) + down * (fall + bend), 0)
        )

    def variance(self, mean: Floats) -> Floats:
        return np.asarray(mean * (1 - mean))

    def first_means(self, outcome: Floats, weights: Sizes) -> Floats:
        trials = np.minimum(weights, 1e6)
        return np.asarray((trials * outcome + 0.5) / (trials + 1))

    def edges(self, outcome: Floats) -> Floats:
        return np.asarray(outcome == 1, np.float64) - np.asarray(outcome == 0, np.float64)

    def log_density(self, outcome: Floats, eta: Floats, size: Sizes = 1.0) -> Floats:
        tails, trials, successes = self.link.tails(eta), np.round(size), np.round(outcome * size)
        density: Floats = successes * tails.log_p + (trials - successes) * tails.log_q
        if np.any(trials > 1):
            density -= np.log1p(trials) + special().betaln(successes + 1, trials - successes + 1)
        return density

    def cdf(self, outcome: Floats, mean: Floats, size: Sizes = 1.0) -> tuple[Floats, Floats]:
        trials, successes = np.round(size), np.round(outcome * size)

        def up_to(count: Floats) -> Floats:
            inside = special().betainc(np.maximum(trials - count, 1), np.maximum(count + 1, 1), 1 - mean)
            return np.where(count < 0, 0.0, np.where(count >= trials, 1.0, inside))

        return up_to(successes - 1), up_to(successes)

    def draw(self, random: np.random.Generator, mean: Floats, size: Sizes = 1.0) -> Floats:
        trials = np.round(size).astype(np.int64)
        return np.asarray(random.binomial(trials, mean) / trials)


class _Counts(Family):
    def first_means(self, outcome: Floats, weights: Sizes) -> Floats:
        return outcome + 0.1

    def edges(self, outcome: Floats) -> Floats:
        return np.where(outcome == 0, -1.0, 0.0)

    @abstractmethod
    def _up_to(self, count: Floats, mean: Floats) -> Floats: ...

    def cdf(self, outcome: Floats, mean: Floats, size: Sizes = 1.0) -> tuple[Floats, Floats]:
        below = np.where(outcome >= 1, self._up_to(np.maximum(outcome - 1, 0), mean), 0.0)
        return below, self._up_to(outcome, mean)


@dataclass(frozen=True)
class Poisson(_Counts):
    link = LOG

    def terms(self, outcome: Floats, eta: Floats) -> RowTerms:
        mean, seen = LOG.mean(eta), outcome > 0
        logs = eta - np.log(np.where(seen, outcome, 1))
        half = np.where(seen, outcome * (np.expm1(logs) - logs), mean)
        return RowTerms(2 * half, outcome - mean, mean, mean)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def log_density(self, outcome: Floats, eta: Floats, size: Sizes = 1.0) -> Floats:
        return outcome * eta - LOG.mean(eta) - _log_gamma(outcome + 1)

    def _up_to(self, count: Floats, mean: Floats) -> Floats:
        return np.asarray(special().pdtr(count, mean))

    def draw(self, random: np.random.Generator, mean: Floats, size: Sizes = 1.0) -> Floats:
        return np.asarray(random.poisson(mean), np.float64)


@dataclass(frozen=True)
class NegativeBinomial(_Counts):
    theta: float
    link = LOG

    def terms(self, outcome: Floats, eta: Floats) -> RowTerms:
        mean, theta = LOG.mean(eta), self.theta
        share = theta / (theta + mean)
        apart = np.log1p(outcome / theta) - np.log1p(mean / theta)
        half = _x_log_x(outcome) - outcome * eta - (outcome + theta) * apart
        expected = mean * share
        return RowTerms(
            2 * half, (outcome - mean) * share, expected, expected * share * (1 + outcome / theta)
        )

    def variance(self, mean: Floats) -> Floats:
        return mean + np.square(mean) / self.theta

    def log_density(self, outcome: Floats, eta: Floats, size: Sizes = 1.0) -> Floats:
        theta = self.theta
        ways: Floats = -np.log(theta + outcome) - special().betaln(theta, outcome + 1)
        ways -= (outcome + theta) * np.log1p(LOG.mean(eta) / theta)
        return ways + outcome * (eta - math.log(theta))

    def _up_to(self, count: Floats, mean: Floats) -> Floats:
        return np.asarray(special().betainc(self.theta, count + 1, self.theta / (self.theta + mean)))

    def draw(self, random: np.random.Generator, mean: Floats, size: Sizes = 1.0) -> Floats:
        return np.asarray(random.poisson(random.gamma(self.theta, mean / self.theta)), np.float64)


def scaled_poisson_cdf(outcome: Floats, mean: Floats, dispersion: float) -> tuple[Floats, Floats]:
    """As `Family.cdf`, of the negative binomial whose variance is `dispersion` (above 1) times its mean."""
    shape = mean / (dispersion - 1)
    below, up_to = (special().betainc(shape, np.maximum(outcome + k, 1), 1 / dispersion) for k in (0, 1))
    return np.where(outcome >= 1, below, 0.0), up_to


@dataclass(frozen=True)
class Gamma(Family):
    link: Link = LOG

    def terms(self, outcome: Floats, eta: Floats) -> RowTerms:
        mean = self.link.mean(eta)
        ratio = outcome / mean
        deviance = 2 * _gap_from_log(ratio)
        if self.link is LOG:
            return RowTerms(deviance, ratio - 1, np.ones_like(ratio), ratio)
        information = np.square(mean)
        return RowTerms(deviance, mean - outcome, information, information)

    def variance(self, mean: Floats) -> Floats:
        return np.square(mean)

    def first_means(self, outcome: Floats, weights: Sizes) -> Floats:
        return outcome

    def edges(self, outcome: Floats) -> Floats:
        return np.zeros_like(outcome)

    def log_density(self, outcome: Floats, eta: Floats, size: Sizes = 1.0) -> Floats:
        scaled = size * outcome / self.link.mean(eta)
        return np.asarray(size * np.log(scaled) - scaled - np.log(outcome) - _log_gamma(size))

    def cdf(self, outcome: Floats, mean: Floats, size: Sizes = 1.0) -> tuple[Floats, Floats]:
        chance = np.asarray(special().gammainc(size, size * outcome / mean))
        return chance, chance

    def draw(self, random: np.random.Generator, mean: Floats, size: Sizes = 1.0) -> Floats:
        return np.asarray(random.gamma(size, mean / size))
