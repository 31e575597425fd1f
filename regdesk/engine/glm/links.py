"""Links between a mean and the linear predictor η, as R's `make.link`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.special import special
from regdesk.support.records import dataclass

_LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Link:
    name: str
    predictor: Callable[[Floats], Floats]
    """η from the mean."""
    mean: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The derivative of the mean in η."""


class Tails(NamedTuple):
    """A chance p and its complement q, in forms that keep their digits however near 0 either is."""

    log_p: Floats
    log_q: Floats
    rise: Floats
    """p′/p."""
    fall: Floats
    """p′/q."""
    bend: Floats | None
    """p″/p′. None for the logit, whose observed information is the expected one."""


@dataclass(frozen=True)
class ChanceLink(Link):
    tails: Callable[[Floats], Tails]


def _exp(eta: Floats) -> Floats:
    return np.exp(np.minimum(eta, _LARGEST_EXPONENT))


def _logistic(eta: Floats) -> Floats:
    return 1 / (1 + _exp(-eta))


def _logit_tails(eta: Floats) -> Tails:
    # In place where possible: fresh arrays would cost more than the arithmetic.
    odds = np.abs(eta)
    np.exp(np.negative(odds, out=odds), out=odds)
    total, positive = odds + 1, eta > 0
    p, q = np.maximum(odds, positive), np.maximum(odds, ~positive, out=odds)
    p /= total
    q /= total
    log_p = np.minimum(eta, 0)
    log_q = log_p - eta
    log_p -= np.log(total, out=total)
    log_q -= total
    return Tails(log_p, log_q, q, p, None)


def _probit_tails(eta: Floats) -> Tails:
    rise, fall = (math.sqrt(2 / math.pi) / special().erfcx(side / math.sqrt(2)) for side in (-eta, eta))
    return Tails(special().log_ndtr(eta), special().log_ndtr(-eta), rise, fall, -eta)


def _cloglog_tails(eta: Floats) -> Tails:
    hazard = _exp(np.maximum(eta, -_LARGEST_EXPONENT))
    p = -np.expm1(-hazard)
    log_p = np.log(p) + np.minimum(eta + _LARGEST_EXPONENT, 0)
    return Tails(log_p, -hazard, hazard * np.exp(-hazard) / p, hazard, 1 - hazard)


LOGIT = ChanceLink(
    "logit",
    lambda mean: np.log(mean) - np.log1p(-mean),
    _logistic,
    lambda eta: _logistic(eta) * _logistic(-eta),
    _logit_tails,
)
PROBIT = ChanceLink(
    "probit",
    normal_quantile,
    lambda eta: np.asarray(special().ndtr(eta)),
    lambda eta: np.exp(-np.square(eta) / 2) / math.sqrt(2 * math.pi),
    _probit_tails,
)
CLOGLOG = ChanceLink(
    "cloglog",
    lambda mean: np.log(-np.log1p(-mean)),
    lambda eta: -np.expm1(-_exp(eta)),
    lambda eta: np.exp(eta - _exp(eta)),
    _cloglog_tails,
)
LOG = Link("log", np.log, _exp, _exp)
INVERSE = Link("inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / np.square(eta))

LINKS = {link.name: link for link in (LOGIT, PROBIT, CLOGLOG, LOG, INVERSE)}
