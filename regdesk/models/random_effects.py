"""What an analysis may ask of a model whose rows come in groups."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from regdesk.engine.arrays import Floats, Ints, ratio
from regdesk.engine.distributions import t_critical, t_p_value
from regdesk.engine.mixed.system import times
from regdesk.formula.design import Design
from regdesk.formula.grouping import Grouping
from regdesk.formula.terms import RandomTerm
from regdesk.models.interfaces import HasResiduals, HasSubmodels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_PERFECT = 1e-9


@dataclass(frozen=True, eq=False)
class RandomColumns:
    """Those of one term. They are fitted as orthonormal ones, so that no unit or origin matters."""

    term: RandomTerm
    label: str
    """lme4's: `g`, and `g.1` for a second term with those groups."""
    grouping: Grouping
    design: Design
    centres: Floats
    whitener: Floats

    @property
    def names(self) -> Sequence[str]:
        return self.design.schema.names

    def orthonormal(self, block: Floats) -> Floats:
        """Of rows of its design, transposed."""
        return self.whitener @ (block - self.centres[:, None])

    @cached_property
    def lines(self) -> Floats:
        """Each gives the effect of one of its own columns, from those of the orthonormal ones."""
        lines = self.whitener.T.copy()
        lines[0] -= self.centres @ lines
        return lines


@dataclass(frozen=True, eq=False)
class RandomPart:
    """One term as fitted. The fields are of its orthonormal columns, and the properties of its own."""

    columns: RandomColumns
    factor: Floats
    """Times its transpose, the covariance of a group's effects."""
    means: Floats
    """The likeliest effects, with a column for each group."""

    @property
    def grouping(self) -> Grouping:
        return self.columns.grouping

    @cached_property
    def covariance(self) -> Floats:
        root = self.columns.lines @ self.factor
        return root @ root.T

    @property
    def deviations(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlations(self) -> Floats:
        found = ratio(self.covariance, np.outer(self.deviations, self.deviations))
        return np.where(np.abs(found) > 1 - 1e-15, np.sign(found), found)

    @property
    def effects(self) -> Floats:
        """R's `ranef`, transposed."""
        return self.columns.lines @ self.means

    @cached_property
    def rank(self) -> int:
        """Below its number of columns, the fit is at the boundary: lme4's “singular”."""
        sizes = np.linalg.svd(self.factor, compute_uv=False)
        return int(np.count_nonzero(sizes > _PERFECT * sizes[0]))

    @property
    def variance(self) -> float:
        """What it adds to a row's, on average."""
        return float(np.square(self.factor).sum())

    def variances_at(self, block: Floats) -> Floats:
        """What it adds to that of each of these rows of its design, transposed."""
        return np.asarray(np.square(self.factor.T @ self.columns.orthonormal(block)).sum(axis=0))


@dataclass(frozen=True)
class Component:
    """A standard deviation or a correlation, with its interval."""

    part: RandomPart | None
    """None for the residual."""
    places: tuple[int, ...]
    """Among the part's columns: one, or the two that are correlated."""
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class RandomTest:
    """Of what is lost without a grouping's levels, or without one slope's differing between its groups."""

    part: RandomPart
    slope: str
    """The term's label. Empty where the whole part goes."""
    remaining: tuple[RandomTerm, ...]
    log_likelihood: float
    """Of the smaller model."""
    test: HypothesisTest


class HasGroups(HasSubmodels, HasResiduals):
    """`predict` is for a typical group, with effects of zero. `fitted` has those of each row's groups."""

    @property
    @abstractmethod
    def parts(self) -> Sequence[RandomPart]:
        """In lme4's order: the most groups first."""

    @property
    def groupings(self) -> list[Grouping]:
        return list(dict.fromkeys(part.grouping for part in self.parts))

    @property
    def coarsest(self) -> Grouping:
        return min(self.groupings, key=lambda grouping: grouping.count)

    @cached_property
    def is_crossed(self) -> bool:
        """No grouping holds all the others, so no groups are independent of one another."""
        return not all(each.lies_within(self.coarsest) for each in self.groupings)

    @property
    @abstractmethod
    def groups_behind(self) -> Floats:
        """Two lines: the fewest groups that each coefficient is a comparison of, and the df that those leave.

        Infinite where there are many, or the comparison is within groups.
        """

    @abstractmethod
    def effect_uncertainty(
        self, blocks: Sequence[Floats], groups: Mapping[Grouping, Ints]
    ) -> tuple[Floats, Floats]:
        """Of the sum of new cases' effects, given each part's columns and each case's groups (-1 for none).

        Its variance were the coefficients known; and the coordinates of the error in the fixed part that the
        estimated effects take back.
        """

    @abstractmethod
    def case_variances(self, weights: Floats) -> Floats:
        """Of single cases around their group's line. Zero where not on the scale of the coefficients."""

    @abstractmethod
    def on_drawn_groups(self, counts: Ints) -> Self:
        """Fitted again with each of the coarsest groups so many times, every copy as a group of its own."""

    @abstractmethod
    def on_simulated(self, random: np.random.Generator) -> Self:
        """Fitted again to an outcome drawn from itself, with new effects for all groups."""

    @property
    @abstractmethod
    def fixed_predictor(self) -> Floats:
        """Xβ plus any offset."""

    @property
    @abstractmethod
    def residual_variance(self) -> float:
        """Of an average row, on the coefficients' scale. For yes/no or counts, Nakagawa's latent one."""

    @property
    @abstractmethod
    def whitened_covariances(self) -> Sequence[Floats]:
        """For each part, the covariance of each group's `means`, given the data and the coefficients."""

    def effect_errors(self, place: int) -> Floats:
        """The conditional standard deviations of that part's `effects`."""
        lines = self.parts[place].columns.lines
        variances: Floats = np.einsum("ijg,ij->ig", times(lines, self.whitened_covariances[place]), lines)
        return np.sqrt(np.maximum(variances, 0))

    @property
    @abstractmethod
    def has_profiled_components(self) -> bool:
        """A model too large for that has Wald's intervals, for log SD and Fisher's z."""

    @abstractmethod
    def components(self) -> list[Component]:
        """At the model's confidence level."""

    @abstractmethod
    def random_tests(self) -> list[RandomTest]: ...

    @property
    @abstractmethod
    def method(self) -> str:
        """Completes 'fitted by …'."""

    @abstractmethod
    def comparable(self, others: Sequence[Self]) -> Self:
        """Itself, or itself fitted again so that its likelihood can be set beside theirs."""

    @cached_property
    def variance_shares(self) -> tuple[float, float, float]:
        """Of the predictors, the groups and the residual. They sum to 1."""
        fixed = float(np.var(self.fixed_predictor - self.design.offset(), ddof=1)) if self.model_df else 0.0
        random = sum(part.variance for part in self.parts)
        whole = fixed + random + self.residual_variance
        return fixed / whole, random / whole, self.residual_variance / whole

    @property
    def marginal_r_squared(self) -> float:
        return self.variance_shares[0]

    @property
    def conditional_r_squared(self) -> float:
        return 1 - self.variance_shares[2]

    @property
    def icc(self) -> float:
        """The groups' share of what the predictors leave."""
        _, random, residual = self.variance_shares
        return random / (random + residual)


def widened_level(level: float, groups: Floats, df: Floats) -> Floats:
    """The level that a large-sample interval must claim to reach `level` with so few groups.

    It is Hesterberg's expansion: t in place of z, and a variance divided by its df and not by the groups.
    """
    is_few = np.isfinite(df)
    groups, df = np.where(is_few, groups, 1), np.where(is_few, df, 1)
    return np.where(is_few, 1 - t_p_value(t_critical(level, df) * np.sqrt(groups / df), np.inf), level)
