"""What linear and generalised mixed models share."""

from __future__ import annotations

import itertools
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.blocks import read_block
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.mixed.profile import Profiles
from regdesk.formula.frame import Frame
from regdesk.formula.spec import ModelSpec
from regdesk.formula.terms import RandomTerm
from regdesk.models.factored import FactoredModel
from regdesk.models.mixed.columns import RandomSide, smaller_sets
from regdesk.models.model import ModelKind
from regdesk.models.projection import ProjectionModel
from regdesk.models.random_effects import Component, HasGroups, RandomPart, RandomTest
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.progress import portion
from regdesk.support.sharing import cached_property

_MOST_PROFILE_WORK = 2e9
"""About five seconds."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedKind(ModelKind):
    plain: ModelKind
    """The kind for the same outcome without groups."""

    def frame_for(self, table: Table, spec: ModelSpec, within: Mask | None = None) -> Frame:
        return self.plain.frame_for(table, spec, within)

    def plain_fit(self, spec: ModelSpec, table: Table, frame: Frame) -> tuple[ProjectionModel, Floats]:
        """With its design in orthonormal coordinates, in which the mixed model is a small step from it."""
        plain = self.plain.fit(self.plain, spec, table, frame)
        assert isinstance(plain, ProjectionModel)
        return plain, plain.fit.orthonormal(read_block(plain.design))


@dataclass(frozen=True, eq=False)
class MixedModel(FactoredModel, HasGroups):
    kind: MixedKind
    plain: ProjectionModel
    """The fit that ignores the groups."""
    side: RandomSide

    @property
    @abstractmethod
    def whitened_parts(self) -> tuple[Sequence[Floats], Sequence[Floats]]:
        """Each term's factor, and each term's means."""

    @cached_property
    def parts(self) -> Sequence[RandomPart]:
        return list(map(RandomPart, self.side.columns, *self.whitened_parts))

    @cached_property
    def group_shifts(self) -> Floats:
        """Zb."""
        return self.side.structure.on_rows([part.means for part in self.parts])

    @property
    def variance_count(self) -> int:
        """Of the parameters of the groups' covariances."""
        return sum(math.comb(len(columns.names) + 1, 2) for columns in self.side.columns)

    @property
    def deviance(self) -> float:
        return -2 * self.log_likelihood

    @property
    def is_singular(self) -> bool:
        return any(part.rank < len(part.factor) for part in self.parts)

    @property
    def unit_count(self) -> int:
        return min(grouping.count for grouping in self.groupings)

    @property
    @abstractmethod
    def scaled_residuals(self) -> Floats:
        """Pearson's, over σ."""

    def test_against(self, smaller: Self, scale_from: Self | None = None) -> HypothesisTest:
        larger, smaller = self.comparable([smaller]), smaller.comparable([self])
        gain, count = (
            max(smaller.deviance - larger.deviance, 0.0),
            larger.parameter_count - smaller.parameter_count,
        )
        return HypothesisTest(gain if count else math.nan, count, gain=gain)

    def with_random(self, terms: Sequence[RandomTerm], spec: ModelSpec | None = None) -> Self:
        """On the same rows, with other random terms made of the same variables."""
        schema = replace(self.schema, formula=replace(self.schema.formula, random=tuple(terms)))
        frame = replace(self.frame, design=replace(self.design, schema=schema))
        return cast(Self, self.kind.fit(self.kind, spec or self.spec, self.table, frame))

    @abstractmethod
    def _log_likelihood_with(self, terms: Sequence[RandomTerm]) -> float:
        """By the same method. There may be no terms."""

    def random_tests(self) -> list[RandomTest]:
        terms, found = self.schema.formula.random, []
        for done, part in enumerate(self.parts):
            columns = part.columns
            widths = {term.variables: term for term in columns.design.schema.terms}
            for slope, remaining in smaller_sets(terms, columns.term):
                with portion(done / len(terms), (done + 1) / len(terms)):
                    smaller = self._log_likelihood_with(remaining)
                width = len(columns.names)
                kept = width - len(widths[slope].columns) if slope else 0
                count, gain = (
                    math.comb(width + 1, 2) - math.comb(kept + 1, 2),
                    2 * (self.log_likelihood - smaller),
                )
                gain = gain if gain > 1e-8 else 0.0
                # With several variances at once there is no simple mixture, and plain χ² errs on the safe
                # side.
                test = HypothesisTest(gain, count, gain=gain, at_boundary=width - kept == 1)
                found.append(RandomTest(part, widths[slope].label if slope else "", remaining, smaller, test))
        return found

    @abstractmethod
    def _profiles(self, critical: float) -> Profiles: ...

    @property
    @abstractmethod
    def _work_of_a_step(self) -> float: ...

    @property
    def has_profiled_components(self) -> bool:
        count = self.variance_count + 1
        return 14 * count * (count + 6) * (self._work_of_a_step + 2e5) < _MOST_PROFILE_WORK

    @cached_property
    def _components(self) -> dict[float, list[Component]]:
        """By confidence level."""
        return {}

    def components(self) -> list[Component]:
        if (level := self.spec.level) not in self._components:
            self._components[level] = self._profiled(self._profiles(normal_quantile((1 + level) / 2)))
        return self._components[level]

    def _profiled(self, profiles: Profiles) -> list[Component]:
        found = []
        for place, part in enumerate(self.parts):
            lines = part.columns.lines
            with portion(place / len(self.parts), (place + 1) / len(self.parts)):
                limits = np.array([profiles.of_deviation(place, line) for line in lines]).tolist()
                found += [
                    Component(part, (at,), float(each), *limits[at])
                    for at, each in enumerate(part.deviations)
                ]
                for first, second in itertools.combinations(range(len(lines)), 2):
                    # With no spread in one of two effects, any correlation fits as well as another.
                    is_known = limits[first][0] > 0 and limits[second][0] > 0
                    ends = (
                        profiles.of_correlation(place, lines[first], lines[second])
                        if is_known
                        else (-1.0, 1.0)
                    )
                    found.append(
                        Component(part, (first, second), float(part.correlations[first, second]), *ends)
                    )
        return found
