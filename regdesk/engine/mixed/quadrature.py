"""A logistic or Poisson deviance with one random intercept, by adaptive Gauss-Hermite quadrature."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import in_parallel, inner_products, total
from regdesk.engine.mixed.laplace import Rows
from regdesk.engine.mixed.search import Slope
from regdesk.engine.mixed.system import Effects

_BLOCK_ROWS = 2500


@cache
def _rule(count: int) -> tuple[Floats, Floats]:
    """Columns of nodes for a standard normal, and of the logs of their weights over its density."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes[:, None], (np.log(weights / math.sqrt(2 * math.pi)) + nodes**2 / 2)[:, None]


class Quadrature:
    """The parameters are the intercepts' standard deviation, and then the free ones."""

    def __init__(self, intercepts: Effects, rows: Rows) -> None:
        order, sizes = np.argsort(intercepts.groups, kind="stable"), np.bincount(intercepts.groups)
        starts = np.append(0, np.cumsum(sizes))
        edges = [*np.unique(starts[:-1] // _BLOCK_ROWS, return_index=True)[1].tolist(), len(sizes)]
        self._blocks = [
            _Block(rows, order[starts[first] : starts[last]], sizes[first:last])
            for first, last in itertools.pairwise(edges)
        ]

    def _sums(self, nodes: int, parameters: Floats, with_hessian: bool) -> Floats:
        return total(in_parallel(lambda block: block.sums(nodes, parameters, with_hessian), self._blocks))

    def at(self, nodes: int, parameters: Floats) -> Slope:
        sums = self._sums(nodes, parameters, with_hessian=False)
        return Slope(parameters, float(sums[0]), sums[1:])

    def hessian(self, nodes: int, here: Slope, basis: Floats) -> Floats:
        return basis.T @ self._sums(nodes, here.parameters, with_hessian=True) @ basis


class _Block:
    """Some whole groups, with the rows of each together."""

    def __init__(self, rows: Rows, places: Ints, sizes: Ints) -> None:
        self._rows = replace(
            rows,
            outcome=rows.outcome[places],
            weights=None if rows.weights is None else rows.weights[places],
            start=rows.start[places],
            design=rows.design.take(places, axis=1),
        )
        self._sizes, self._starts, self._modes = sizes, np.cumsum(sizes) - sizes, np.zeros(len(sizes))

    def _totals(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _on_rows(self, values: Floats) -> Floats:
        return values.repeat(self._sizes, axis=-1)

    def _peaks(self, fixed: Floats, spread: float) -> tuple[Floats, Floats]:
        """Each group's likeliest effect in standard deviations, and the width of its bell.

        The slope falls as the effect rises, so its sign brackets the peak, and keeps Newton's method safe.
        """
        modes, low, high = self._modes, np.full(len(self._modes), -np.inf), np.full(len(self._modes), np.inf)
        longest = 2 / max(abs(spread), 1e-9)
        for _ in range(200):
            terms = self._rows.terms(fixed + self._on_rows(spread * modes))
            slopes = spread * self._totals(terms.score) - modes
            bends = spread**2 * self._totals(terms.expected) + 1
            if np.abs(slopes / np.sqrt(bends)).max() < 1e-6:
                break
            low, high = np.where(slopes > 0, modes, low), np.where(slopes < 0, modes, high)
            modes = modes + np.clip(slopes / bends, -longest, longest)
            astray = (modes < low) | (modes > high)
            modes[astray] = (low[astray] + high[astray]) / 2
        self._modes = modes + slopes / bends
        return self._modes, 1 / np.sqrt(bends)

    def sums(self, count: int, parameters: Floats, with_hessian: bool) -> Floats:
        """The deviance followed by its gradient, or else its Hessian by Louis's formula."""
        design, spread = self._rows.design, float(parameters[0])
        fixed = self._rows.start + parameters[1:] @ design
        (nodes, log_weights), (modes, widths) = _rule(count), self._peaks(fixed, spread)
        effects = modes + widths * nodes
        terms = self._rows.terms(fixed + self._on_rows(spread * effects))
        logs = np.nan_to_num(log_weights - (self._totals(terms.deviance) + effects**2) / 2, nan=-np.inf)
        shares = np.exp(logs - (highest := logs.max(axis=0)))
        shares /= (sums := shares.sum(axis=0))
        of_rows = self._on_rows(shares)
        scores, weights = terms.score, terms.expected
        if not shares.all():
            scores, weights = (np.where(of_rows > 0, each, 0) for each in (scores, weights))
        of_spread = self._totals(scores) * effects
        if not with_hessian:
            of_free = design @ np.einsum("kn,kn->n", of_rows, scores)
            value = (highest + np.log(sums * widths)).sum()
            return np.asarray(-2 * np.array([value, (shares * of_spread).sum(), *of_free]))
        slopes = np.array([of_spread, *(self._totals(scores * line) for line in design)])
        slopes -= (slopes * shares).sum(axis=1, keepdims=True)
        slopes = (slopes * np.sqrt(shares)).reshape(len(slopes), -1)
        expected, weights = np.empty((len(slopes),) * 2), weights * of_rows
        expected[0, 0] = (self._totals(weights) * effects**2).sum()
        expected[0, 1:] = expected[1:, 0] = design @ np.einsum("kn,kn->n", weights, self._on_rows(effects))
        expected[1:, 1:] = inner_products(design * weights.sum(axis=0), design)
        return np.asarray(2 * (expected - inner_products(slopes, slopes)))
