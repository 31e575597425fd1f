"""The covariance of a model's estimates, from which every standard error and Wald test follows."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import row_blocks
from regdesk.engine.cholesky import invert_triangle
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_ONLY_ROUNDING = 1e-13
"""A robust variance this small beside the classical one is really zero, as with too few clusters."""
_MOST_UNMEASURED = 0.1
"""The share of an estimate's variance that may come from lone rows, and so be missed by a robust error."""
_DOUBTFUL = 1e-7


@dataclass(frozen=True, eq=False)
class Covariance:
    """In orthonormal coordinates: those in which the classical covariance is `dispersion` times the identity.

    They keep their digits however collinear the predictors are. A combination of the coefficients is a
    column of such coordinates.
    """

    dispersion: float
    df: float
    """Of t and F. Infinite for z and χ². Where each combination has its own, only a guide to their size."""
    robust: Floats | None
    """The sandwich estimate, where the model has robust or clustered errors."""
    find_unmeasured: Callable[[], Floats]
    """Columns for the directions that rest on one row or cluster, where no residual shows variation."""

    has_own_df: ClassVar[bool] = False
    """True for a subclass that gives each combination its `df_of`, and each `wald_test` its own too."""

    def df_of(self, coordinates: Floats) -> Floats:
        return np.full(coordinates.shape[1], float(self.df))

    def df_of_differences(self, coordinates: Floats, first: Ints, second: Ints) -> Floats:
        if not self.has_own_df:
            return np.full(len(first), float(self.df))
        blocks = row_blocks(len(first), len(coordinates))
        pieces = (self.df_of(coordinates[:, first[at]] - coordinates[:, second[at]]) for at in blocks)
        return np.concatenate([np.zeros(0), *pieces])

    @cached_property
    def _unmeasured(self) -> Floats:
        return self.find_unmeasured()

    def rests_on_one_unit(self, coordinates: Floats) -> Mask:
        """For each combination."""
        unseen = np.square(self._unmeasured.T @ coordinates).sum(axis=0)
        return np.asarray(unseen > _MOST_UNMEASURED * np.square(coordinates).sum(axis=0))

    def any_rests_on_one_unit(self, space: Floats) -> bool:
        """For any combination of these orthonormal columns."""
        overlap = self._unmeasured.T @ space
        return bool(overlap.size and np.linalg.norm(overlap, 2) ** 2 > _MOST_UNMEASURED)

    def errors(self, coordinates: Floats) -> Floats:
        classical: Floats = self.dispersion * np.einsum("ij,ij->j", coordinates, coordinates)
        if self.robust is None:
            return np.sqrt(classical)
        robust: Floats = np.einsum("ij,ij->j", coordinates, self.robust @ coordinates)
        known = (robust >= _ONLY_ROUNDING * classical) & ~self.rests_on_one_unit(coordinates)
        return np.sqrt(np.where(known, robust, np.nan))

    def between(self, coordinates: Floats) -> Floats:
        """The covariance matrix of some combinations."""
        moved = self.dispersion * coordinates if self.robust is None else self.robust @ coordinates
        return coordinates.T @ moved

    def errors_of_differences(self, coordinates: Floats, first: Ints, second: Ints) -> Floats:
        """From the combinations' covariance, so that the cost of a pair does not grow with the model."""

        def of_pairs(products: Floats) -> Floats:
            squares: Floats = products[first, first] + products[second, second] - 2 * products[first, second]
            return squares

        sizes = of_pairs(coordinates.T @ coordinates)
        if self.robust is None:
            return np.sqrt(np.maximum(self.dispersion * sizes, 0))
        variances = of_pairs(coordinates.T @ self.robust @ coordinates)
        unseen = self._unmeasured.T @ coordinates
        errors = np.sqrt(np.maximum(variances, 0))
        # A difference may be only rounding, or rest on one row or cluster.
        doubtful = (variances < _DOUBTFUL * self.dispersion * sizes) | (
            of_pairs(unseen.T @ unseen) > _DOUBTFUL * sizes
        )
        errors[doubtful] = self.errors(coordinates[:, first[doubtful]] - coordinates[:, second[doubtful]])
        return errors

    def wald_test(self, coordinates: Floats, departures: Floats) -> HypothesisTest:
        """d′V⁻¹d, for independent combinations whose estimates lie d from their values under the null."""
        if not len(departures):
            return HypothesisTest(math.nan, 0, self.df)
        if self.robust is None:
            space, triangle = None, np.asarray(np.linalg.qr(coordinates, mode="r"), np.float64)
        else:
            space, triangle = (np.asarray(each, np.float64) for each in np.linalg.qr(coordinates))
        checkpoint()
        return self.test_along(space, departures @ invert_triangle(triangle))

    def test_along(self, space: Floats | None, distances: Floats) -> HypothesisTest:
        """The same for orthonormal combinations, which classical errors need not be given."""
        gain, value = float(distances @ distances), math.nan
        if self.robust is None or self.dispersion == 0:
            value = gain / self.dispersion if self.dispersion else math.inf if gain else math.nan
        elif len(distances) and space is not None and not self.any_rests_on_one_unit(space):
            sizes, directions = np.linalg.eigh(space.T @ self.robust @ space)
            if sizes[0] > _ONLY_ROUNDING * max(sizes[-1], self.dispersion):
                value = float(np.sum((distances @ directions) ** 2 / sizes))
        return HypothesisTest.of_chi_squared(value, len(distances), self.df, gain)
