"""Errors and df for a fit by maximum likelihood whose z tests would assume more groups than it has."""

import math
from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.mixed.between import Stratum
from regdesk.models.covariance import Covariance
from regdesk.models.model import Model
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.records import dataclass

_AS_GOOD_AS_Z = 1000


@dataclass(frozen=True, eq=False)
class FewGroupsCovariance(Covariance):
    """`robust` is the classical covariance with each stratum's part enlarged.

    A combination's df are Welch's, from the share of its variance in each stratum. One within groups keeps
    its classical error, and z.
    """

    strata: Sequence[Stratum]
    has_own_df = True

    @classmethod
    def of(cls, rank: int, strata: Sequence[Stratum]) -> Covariance:
        """The classical one where there are none."""
        classical = Covariance(1.0, math.inf, None, lambda: np.zeros((rank, 0)))
        if not strata:
            return classical
        enlarged = np.eye(rank) + sum((each.inflation - 1) * each.space @ each.space.T for each in strata)
        return cls(1.0, math.inf, enlarged, classical.find_unmeasured, strata)

    def df_of(self, coordinates: Floats) -> Floats:
        variances, spread = np.square(self.errors(coordinates)), np.zeros(coordinates.shape[1])
        for each in self.strata:
            own = each.inflation * np.square(each.space.T @ coordinates).sum(axis=0)
            spread += np.square(ratio(own, variances)) / each.df
        return _df_from(spread)

    def test_along(self, space: Floats | None, distances: Floats) -> HypothesisTest:
        test = super().test_along(space, distances)
        if space is None or not math.isfinite(test.statistic):
            return test
        whole, spread = self.between(space), 0.0
        for each in self.strata:
            overlap = each.space.T @ space
            shares = np.linalg.solve(whole, each.inflation * overlap.T @ overlap)
            spread += float(np.trace(shares @ shares)) / each.df / test.df1
        df = float(_df_from(np.array(spread)))
        return HypothesisTest.of_chi_squared(test.chi_squared, test.df1, df, test.gain)


def _df_from(spread: Floats) -> Floats:
    is_few = spread > 1 / _AS_GOOD_AS_Z
    return np.where(is_few, 1 / np.where(is_few, spread, 1), np.inf)


def has_few_groups(model: Model) -> bool:
    """Some of its errors and tests then differ from glmer's."""
    return isinstance(model.covariance, FewGroupsCovariance)


def slopes_rest_on_few_groups(model: Model) -> bool:
    return has_few_groups(model) and bool(np.isfinite(model.coefficient_df[model.slopes]).any())
