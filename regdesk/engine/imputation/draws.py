"""Draws of a regression's parameters from their posterior, so that imputations carry their uncertainty."""

import math
from collections.abc import Callable

import numpy as np

from regdesk.engine.arrays import Floats, Ints

_RIDGE = 1e-8
"""For each row. It only lets predictors be collinear."""
_LOGIT_PRECISION = 1 / 2.5**2
"""Of the prior for a standardised predictor's log odds. It keeps a separated category's draws finite."""
_MOST_STEPS, _SETTLED = 30, 0.05

Objective = Callable[[Floats], tuple[float, Floats, Floats]]
"""Minus the log posterior, its gradient and its Hessian."""


def linear_fit(products: Floats, target: int, given: Ints, rows: float) -> tuple[Floats, float, Floats]:
    """From cross-products of standardised lines: slopes, the residual sum of squares, and (X′X)⁻¹'s root."""
    inner = products[given[:, None], given]
    inner.flat[:: len(given) + 1] += _RIDGE * rows
    inverse = np.linalg.inv(np.linalg.cholesky(inner))
    effects = inverse @ products[given, target]
    return effects @ inverse, max(products[target, target] - effects @ effects, _RIDGE * rows), inverse.T


def linear_draw(
    random: np.random.Generator, products: Floats, target: int, given: Ints, rows: int
) -> tuple[Floats, float]:
    """Slopes and σ."""
    slopes, squares, root = linear_fit(products, target, given, rows)
    sigma = math.sqrt(squares / random.chisquare(rows - len(given)))
    return slopes + sigma * (root @ random.standard_normal(len(given))), sigma


def peak(objective: Objective, start: Floats) -> tuple[Floats, Floats]:
    """By Newton's method, to well within a standard error. Also gives a root of the covariance there."""
    at, (loss, gradient, hessian) = start, objective(start)
    for _ in range(_MOST_STEPS):
        root = np.linalg.inv(np.linalg.cholesky(hessian)).T
        distance = gradient @ root
        step = root @ distance
        if distance @ distance < _SETTLED * len(at):
            return at - step, root
        for _ in range(_MOST_STEPS):
            if (found := objective(at - step))[0] <= loss:
                at, (loss, gradient, hessian) = at - step, found
                break
            step = step / 2
    return at, root


def log_chances(slopes: Floats, lines: Floats) -> Floats:
    """Of each category, in a multinomial logit whose first category has no slopes."""
    logits = np.vstack([np.zeros(lines.shape[1]), slopes.reshape(-1, len(lines)) @ lines])
    logits -= logits.max(axis=0)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))


def category_objective(lines: Floats, codes: Ints, levels: int) -> Objective:
    """The first of the lines is the constant."""
    width, rows = lines.shape
    chosen = codes == np.arange(1, levels)[:, None]
    precision = np.tile(np.append(_LOGIT_PRECISION / 16, np.full(width - 1, _LOGIT_PRECISION)), levels - 1)

    def objective(slopes: Floats) -> tuple[float, Floats, Floats]:
        logs = log_chances(slopes, lines)
        chances = np.exp(logs[1:])
        weighted = (chances[:, None] * lines).reshape(-1, rows)
        hessian = np.diag(precision) - weighted @ weighted.T
        for start in range(0, len(slopes), width):
            own = slice(start, start + width)
            hessian[own, own] += weighted[own] @ lines.T
        loss = precision @ slopes**2 / 2 - logs[codes, np.arange(rows)].sum()
        return float(loss), ((chances - chosen) @ lines.T).ravel() + precision * slopes, hessian

    return objective


def choose(random: np.random.Generator, log_weights: Floats) -> Ints:
    """For each column, a line in proportion to its weight. NaN is no weight; with none at all, the first."""
    log_weights = np.where(np.isfinite(log_weights), log_weights, -1e300)
    totals = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    chosen = (totals < random.random(totals.shape[1]) * totals[-1]).sum(axis=0)
    return np.where(log_weights.max(axis=0) > -1e300, chosen, 0)
