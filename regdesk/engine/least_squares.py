"""Ordinary and weighted least squares, from cross-products gathered in row blocks.

Plain doubles and one step of refinement serve where a condition estimate shows that they keep
13 digits. Any other problem is solved in twofold precision.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import (
    RowSource,
    cancellable,
    in_parallel,
    inner_products,
    read_block,
    row_blocks,
    total,
)
from regdesk.engine.cholesky import back_substitute, factorise, invert_triangle
from regdesk.engine.twofold import Twofold, cross_products, exact_product, exact_sum
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_AMPLIFICATION = 1000.0
_MOST_CANCELLATION = 300.0
_FARTHEST_ORIGIN = 1e11
_SAMPLE_ROWS = 512
_SAFE_MAGNITUDE = 1e120


class OutOfRange(UserError):
    """A column's squares would overflow or vanish. `column` is the design's width for the outcome."""

    def __init__(self, column: int) -> None:
        super().__init__("Some values are too large or too small to compute with.")
        self.column = column


@dataclass(frozen=True, eq=False)
class Recoding:
    """The columns that coefficients are reported for, as combinations of those that were fitted."""

    forward: Floats
    """reported = fitted @ forward."""
    backward: Floats
    """Its inverse."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A least-squares solution. With an intercept, columns are measured from `centres` inside it."""

    coefficients: Floats
    """One for each column of the design; NaN where the column is aliased."""
    kept: Ints
    residuals: Floats
    """Observed minus fitted, unweighted."""
    rss: float
    centres: Floats
    """For each column of the design, then the outcome; zeros without an intercept."""
    factor: Floats
    """Q' times the weighted, centred [design, outcome]: rank rows. Its kept columns are triangular.
    Any sub-model can be fitted on this small matrix in place of the data."""
    inverse_factor: Floats
    remainders: Floats
    """What rounding took from each coefficient, which a recoding's cancellations would expose."""
    recoding: Recoding | None = None
    """With one, `coefficients`, `root_covariance` and `reported_factor` are of the reported columns."""

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def effects(self) -> Floats:
        """Their squares are the sequential sums of squares of the kept columns after the intercept."""
        return self.factor[:, -1]

    @cached_property
    def root_covariance(self) -> Floats:
        """T with T T' = (X'WX)⁻¹. It turns a step in orthonormal coordinates into one in coefficients."""
        return self._root if self.recoding is None else self._backward @ self._root

    @cached_property
    def _root(self) -> Floats:
        root = self.inverse_factor.copy()
        root[:1] -= self.centres[self.kept] @ self.inverse_factor
        return root

    @property
    def _backward(self) -> Floats:
        assert self.recoding
        return np.asarray(self.recoding.backward[np.ix_(self.kept, self.kept)])

    def duals(self, places: Ints) -> Floats:
        """Columns with the span of `root_covariance[places].T`, which may be nearly parallel if recoded."""
        if self.recoding is None:
            return np.asarray(self._root[places].T)
        lines = self._backward[places]
        duals: Floats = self._root.T @ np.linalg.solve(lines[:, places], lines).T
        return duals

    @cached_property
    def reported_factor(self) -> Floats:
        """As `factor`, without the outcome."""
        return self.factor[:, :-1] if self.recoding is None else self.factor[:, :-1] @ self.recoding.forward

    def recoded(self, recoding: Recoding, intercept: bool) -> "Fit | None":
        """None where the reported columns would not have the same ones aliased."""
        aliased, in_order = np.isnan(self.coefficients), not np.tril(recoding.forward, -1).any()
        if aliased.any() and (not in_order or recoding.forward[np.ix_(aliased, ~aliased)].any()):
            return None
        coefficients, known = self.coefficients.copy(), np.nan_to_num(self.coefficients)
        for column in self.kept[np.count_nonzero(recoding.backward[self.kept], axis=1) > 1]:
            line = recoding.backward[column]
            products = exact_product(line, known)
            coefficients[column] = math.fsum([*products.high, *products.low, line @ self.remainders])
        fit = replace(self, coefficients=coefficients, recoding=recoding)
        if in_order:
            return fit
        # A power comes before a lower one: turn the coordinates, so that `effects` stay sequential.
        turn, first = np.eye(self.rank), int(intercept)
        turn[first:, first:] = np.linalg.qr(fit.reported_factor[first:, first:]).Q
        return replace(fit, factor=turn.T @ self.factor, inverse_factor=self.inverse_factor @ turn)

    def reweighted(self, triangle: Floats, shift: Floats) -> "Fit":
        """The same design under another covariance, with the solution moved by `shift`.

        Both are in this fit's orthonormal coordinates, where the new information is triangle′triangle.
        """
        coefficients, factor = self.coefficients.copy(), self.factor.copy()
        coefficients[self.kept] += self.root_covariance @ shift
        factor[:, -1] += shift
        inverse = self.inverse_factor @ invert_triangle(triangle)
        return replace(self, coefficients=coefficients, factor=triangle @ factor, inverse_factor=inverse)

    def orthonormal(self, block: Floats) -> Floats:
        """Design rows (transposed, unweighted) in coordinates where X'WX is the identity.

        Work in these stays accurate however collinear or far from zero the predictors are.
        """
        return self.inverse_factor.T @ self._centred(block)

    def centred_rows(self, design: RowSource, rows: slice) -> Floats:
        """The kept columns, transposed and measured from their centres."""
        block = read_block(design, rows, self.centres[:-1])
        return block if self.rank == len(block) else block[self.kept]

    def orthonormal_rows(self, design: RowSource, rows: slice) -> Floats:
        """As `orthonormal`, with one copy fewer."""
        return self.inverse_factor.T @ self.centred_rows(design, rows)

    def predict(self, block: Floats) -> Floats:
        return self.effects @ self.orthonormal(block) + float(self.centres[-1])

    def determining_columns(self, aliased: int) -> Ints:
        """The kept columns of which an aliased one is a combination."""
        multiples = self.inverse_factor @ self.factor[:, aliased]
        shares = np.abs(multiples) * np.linalg.norm(self.factor[:, self.kept], axis=0)
        return self.kept[np.flatnonzero(shares > 1e-7 * shares.max(initial=0))]

    def _centred(self, block: Floats) -> Floats:
        if self.rank < len(block):
            block = block[self.kept]
        return block - self.centres[self.kept, None]


def least_squares(design: RowSource, outcome: Floats, weights: Floats | None, intercept: bool) -> Fit:
    """Weights are positive. With `intercept`, the design's first column holds ones."""
    problem = _Problem(design, outcome, weights, intercept)
    products = problem.products()
    magnitudes = np.sqrt(products.diagonal()) + np.abs(problem.centres) * math.sqrt(products[0, 0])
    return _solve_in_doubles(problem, products, magnitudes) or _solve_in_twofold(problem, magnitudes)


class _Problem:
    """The passes over the rows of [design, outcome]."""

    def __init__(self, design: RowSource, outcome: Floats, weights: Floats | None, intercept: bool) -> None:
        self.design, self.outcome = design, outcome
        self.root_weights = None if weights is None else np.sqrt(weights)
        self.blocks = row_blocks(len(outcome), design.width + 1)
        # Any value near the middle removes a far origin, so a sample will do.
        sampled = slice(0, len(outcome), max(1, len(outcome) // _SAMPLE_ROWS))
        sample = self._read(sampled)
        sizes = np.abs(sample).max(axis=1)
        _refuse_any((sizes > _SAFE_MAGNITUDE) | ((sizes > 0) & (sizes < 1 / _SAFE_MAGNITUDE)))
        self.centres = np.zeros(design.width + 1)
        if intercept:
            shares = np.ones(sample.shape[1]) if weights is None else weights[sampled]
            # Measuring from the first row makes a constant column exactly zero.
            self.centres[1:] = (sample[:, 0] + (sample - sample[:, :1]) @ (shares / shares.sum()))[1:]
        is_whole = sampled.step == 1 and len(self.blocks) == 1
        self._whole = sample - self.centres[:, None] if is_whole else None

    def _read(self, rows: slice) -> Floats:
        block = read_block(self.design, rows, spare=1)
        block[-1] = self.outcome[rows]
        return block

    def _centred(self, rows: slice) -> Floats:
        """Not to be written to."""
        if self._whole is not None:
            return self._whole
        block = read_block(self.design, rows, self.centres[:-1], spare=1)
        np.subtract(self.outcome[rows], self.centres[-1], out=block[-1])
        return block

    def weighted(self, values: Floats, rows: slice = slice(None)) -> Floats:
        return values if self.root_weights is None else values * self.root_weights[rows]

    def products(self) -> Floats:
        def of_block(rows: slice) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):
                block = self.weighted(self._centred(rows), rows)
                return inner_products(block, block)

        products = total(in_parallel(of_block, self.blocks))
        _refuse_any(~(products.diagonal() < 1e280))
        return products

    def residuals(self, solution: Floats) -> tuple[Floats, Floats]:
        """The residuals, and X'W times them."""
        residuals = np.empty(len(self.outcome))
        multiples = np.append(-solution, 1.0)

        def of_block(rows: slice) -> Floats:
            block = self._centred(rows)
            residuals[rows] = multiples @ block
            return inner_products(block[:-1], self.weighted(self.weighted(residuals[rows], rows), rows))

        return residuals, total(in_parallel(of_block, self.blocks))

    def _centred_exactly(self, rows: slice) -> Twofold:
        return exact_sum(self._read(rows), -self.centres[:, None])

    def twofold_products(self) -> Twofold:
        def of_block(rows: slice) -> Twofold:
            block = self._centred_exactly(rows)
            if self.root_weights is not None:
                block *= Twofold.of(self.root_weights[rows])
            return cross_products(block)

        return reduce(operator.add, in_parallel(of_block, self.blocks))

    def twofold_residuals(self, kept: list[int], solution: Twofold) -> Floats:
        def of_block(rows: slice) -> Floats:
            block = self._centred_exactly(rows)
            remainder = block[-1]
            for index, column in enumerate(kept):
                remainder -= block[column] * solution[index]
            return remainder.high

        return np.concatenate(list(in_parallel(of_block, self.blocks)))

    def fit(self, kept: Ints, solution: Twofold, residuals: Floats, factor: Floats, inverse: Floats) -> Fit:
        coefficients = np.full(self.design.width, np.nan)
        remainders = np.zeros(self.design.width)
        coefficients[kept], remainders[kept] = solution.high, solution.low
        if self.centres.any():
            moved = exact_product(solution.high, -self.centres[kept])
            small = solution.low[0] - solution.low @ self.centres[kept]
            pieces = [solution.high[0], self.centres[-1], small, *moved.high, *moved.low]
            coefficients[0] = math.fsum(pieces)
            remainders[0] = math.fsum([*pieces, -coefficients[0]])
        weighted = self.weighted(residuals)
        return Fit(
            coefficients,
            kept,
            residuals,
            float(weighted @ weighted),
            self.centres,
            factor,
            inverse,
            remainders,
        )


def _refuse_any(out_of_range: np.ndarray) -> None:
    if out_of_range.any():
        raise OutOfRange(int(out_of_range.argmax()))


def _unless_cancelled(work: Callable[[], Floats], width: int) -> Floats:
    return cancellable(work) if width > 1000 else work()


def _solve_in_doubles(problem: _Problem, products: Floats, magnitudes: Floats) -> Fit | None:
    """None where doubles could lose more than three digits."""
    spreads = np.sqrt(products.diagonal())
    if (spreads * _FARTHEST_ORIGIN <= magnitudes).any():
        return None
    try:
        factor = _unless_cancelled(
            lambda: np.asarray(np.linalg.cholesky(products), dtype=np.float64), len(products)
        ).T
    except np.linalg.LinAlgError:
        return None
    inverse = invert_triangle(factor[:-1, :-1])
    scaled = inverse * spreads[:-1, None]
    inflation = _unless_cancelled(lambda: scaled @ scaled.T, len(products))
    amplification = ((inflation**2).sum(axis=1) / inflation.diagonal()).max(initial=0)
    solution = inverse @ factor[:-1, -1]
    cancellation = (np.abs(solution) @ spreads[:-1] + spreads[-1]) / factor[-1, -1]
    if not (amplification < _MOST_AMPLIFICATION and cancellation < _MOST_CANCELLATION):
        return None
    residuals, gradient = problem.residuals(solution)
    refined = exact_sum(solution, inverse @ (gradient @ inverse))
    return problem.fit(np.arange(len(solution)), refined, residuals, factor[:-1], inverse)


def _solve_in_twofold(problem: _Problem, magnitudes: Floats) -> Fit:
    factor, kept = factorise(problem.twofold_products(), magnitudes)
    solution = back_substitute(factor[:, kept], factor[:, -1])
    residuals = problem.twofold_residuals(kept, solution)
    # Left as they are, the last traces of rounding would give an exact fit a pattern to plot and test.
    if len(kept) == len(residuals) or np.linalg.norm(problem.weighted(residuals)) < 1e-24 * magnitudes[-1]:
        residuals[:] = 0
    inverse = invert_triangle(factor.high[:, kept])
    return problem.fit(np.array(kept, dtype=np.intp), solution, residuals, factor.high, inverse)
