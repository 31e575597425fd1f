"""Rubin's total covariance, in coordinates where the mean covariance within imputations is the identity."""

from __future__ import annotations

import math

import numpy as np

from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.imputation.pooling import barnard_rubin_df, d1_df, whitened
from regdesk.models.covariance import Covariance
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class PooledCovariance(Covariance):
    """`robust` is the total covariance, and `df` are those of complete data."""

    robust: Floats
    count: int

    has_own_df = True

    @staticmethod
    def of(estimates: Floats, roots: Floats, df: float) -> tuple[Floats, PooledCovariance]:
        """With each estimate's gradient in its coordinates."""
        root, total = whitened(estimates, roots)
        return root, PooledCovariance(1.0, df, total, lambda: np.zeros((len(root), 0)), len(estimates))

    def share_between(self, coordinates: Floats) -> Floats:
        """λ: the part of each combination's variance that the gaps cause."""
        total = np.einsum("ij,ij->j", coordinates, self.robust @ coordinates)
        return np.maximum(1 - ratio(np.square(coordinates).sum(axis=0), total), 0)

    def df_of(self, coordinates: Floats) -> Floats:
        return barnard_rubin_df(np.nan_to_num(self.share_between(coordinates)), self.count, self.df)

    def test_along(self, space: Floats | None, distances: Floats) -> HypothesisTest:
        """D1, of Li, Raghunathan and Rubin."""
        if space is None or not (tested := len(distances)):
            return HypothesisTest(math.nan, 0, self.df)
        increase = max(float(np.trace(space.T @ self.robust @ space)) / tested - 1, 0.0)
        statistic = float(distances @ distances) / (tested * (1 + increase))
        return HypothesisTest(statistic, tested, d1_df(increase, tested, self.count, self.df))
