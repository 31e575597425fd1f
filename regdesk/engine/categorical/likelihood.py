"""What the two models share: their rows, in coordinates that do not depend on units, and sums over them."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import RowSource, in_parallel, row_blocks
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_HELD_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Point:
    """The log-likelihood, its gradient and minus its Hessian, at some parameters."""

    parameters: Floats
    log_likelihood: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    """Its parameters multiply `coordinates`; `reporting` turns them into the coefficients that R prints."""

    design: RowSource
    """It begins with an intercept."""
    basis: Fit
    """Any least-squares fit on this design, with weights of the same sum. Only its `kept` are fitted."""
    codes: Ints
    """Each row's category, from 0. Every category occurs."""
    weights: Floats | None = None
    """Positive numbers of cases."""
    offset: Floats | None = None

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.codes, self.weights).astype(np.float64)

    @property
    def category_count(self) -> int:
        return len(self.counts)

    @cached_property
    def scale(self) -> float:
        return math.sqrt(self.counts.sum())

    def parameters_of(self, coefficients: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.reporting, coefficients), np.float64)

    def refocused(self, parameters: Floats) -> Self:
        """On a basis made for the rows whose category is in doubt.

        A wild value leaves the other rows' coordinates nearly alike, though it may tell the fit nothing.
        """

        def doubt(rows: slice) -> Floats:
            probabilities = self.probabilities(parameters, self.lines(rows), self.offset_of(rows))
            return self.weighted(np.maximum(1 - probabilities.max(axis=0), 1e-20), rows)

        weights = np.concatenate(list(in_parallel(doubt, self.blocks)))
        weights *= self.counts.sum() / weights.sum()
        basis = least_squares(self.design, self.codes.astype(np.float64), weights, intercept=True)
        if not np.array_equal(basis.kept, self.basis.kept):
            return self
        return replace(self, basis=replace(basis, recoding=self.basis.recoding))

    def coordinates(self, block: Floats) -> Floats:
        """Design rows (transposed) as uncorrelated lines of mean square one. The intercept's is ones."""
        lines = self.basis.orthonormal(block)
        lines *= self.scale
        return lines

    @property
    def _to_columns(self) -> Floats:
        """Turns multiples of the coordinates into multiples of the kept columns."""
        return self.basis.root_covariance * self.scale

    @cached_property
    def blocks(self) -> list[slice]:
        return row_blocks(len(self.codes), max(self.design.width, self.size))

    @cached_property
    def _held(self) -> dict[int, Floats]:
        return {}

    def lines(self, rows: slice) -> Floats:
        """The coordinates of one of `blocks`. A small design's are cached, so do not write to them."""
        if rows.start in self._held:
            return self._held[rows.start]
        lines = self.basis.orthonormal_rows(self.design, rows)
        lines *= self.scale
        if len(self.codes) * len(lines) <= _MOST_HELD_VALUES:
            self._held[rows.start] = lines
        return lines

    def weighted(self, values: Floats, rows: slice) -> Floats:
        return values if self.weights is None else values * self.weights[rows]

    def offset_of(self, rows: slice) -> Floats | float:
        return 0.0 if self.offset is None else self.offset[rows]

    def at(self, parameters: Floats) -> Point:
        """One pass over the rows. Impossible parameters have a log-likelihood of minus infinity."""
        gradient, information = np.zeros(self.size), np.zeros((self.size, self.size))
        if not self.allows(parameters):
            return Point(parameters, -math.inf, gradient, information)
        logs = []
        for part in in_parallel(lambda rows: self._of_block(parameters, rows), self.blocks):
            logs.append(part.log_likelihood)
            gradient += part.gradient
            information += part.information
        return Point(parameters, math.fsum(logs), gradient, information)

    def allows(self, parameters: Floats) -> bool:
        return bool(np.isfinite(parameters).all())

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of parameters."""

    @property
    @abstractmethod
    def reporting(self) -> Floats: ...

    @abstractmethod
    def start(self) -> Floats: ...

    @abstractmethod
    def _of_block(self, parameters: Floats, rows: slice) -> Point: ...

    @abstractmethod
    def scores(self, parameters: Floats, rows: slice) -> Floats:
        """Each row's share of the gradient, weight included: a line for each parameter."""

    @abstractmethod
    def probabilities(self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0) -> Floats:
        """A line for each category, at any coordinates."""

    @abstractmethod
    def probability_gradients(
        self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0
    ) -> Floats:
        """Indexed by category, parameter and row."""

    @property
    @abstractmethod
    def columns(self) -> Ints:
        """For each coefficient, its column of the design. A threshold's is the intercept's."""

    @property
    @abstractmethod
    def margin_count(self) -> int: ...

    @abstractmethod
    def margin(self, which: int, columns: Floats, codes: Ints) -> Floats:
        """For each row, a linear form in the coefficients of the kept columns: a line for each coefficient.

        No row becomes less likely along a direction that makes none of its margins negative.
        """

    @abstractmethod
    def ruled_out(self, endless: Mask) -> Mask:
        """By category and row, what has no chance once these margins (by margin and row) are infinite."""
