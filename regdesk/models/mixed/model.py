"""What linear and generalised mixed models share."""

from __future__ import annotations

import itertools
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import in_parallel, read_block, row_blocks
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.mixed.profile import Profiles
from regdesk.engine.mixed.structure import Structure
from regdesk.engine.mixed.system import Effects, triangles
from regdesk.formula.design import design_block
from regdesk.formula.frame import Frame
from regdesk.formula.grouping import Grouping
from regdesk.formula.spec import ModelSpec
from regdesk.formula.terms import RandomTerm
from regdesk.models.factored import FactoredModel
from regdesk.models.mixed.columns import RandomSide, smaller_sets
from regdesk.models.model import ModelKind
from regdesk.models.projection import ProjectionModel
from regdesk.models.random_effects import Component, HasGroups, RandomPart, RandomTest
from regdesk.models.residuals import DiagnosticResiduals
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.progress import portion
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property, kept_in

_MANY_GROUPS = 200
_WITHIN = 1e-9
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
        basis = np.empty((plain.rank, plain.n))

        def fill(rows: slice) -> None:
            basis[:, rows] = plain.fit.orthonormal_rows(plain.design, rows)

        # Each block is copied twice on the way, and all should stay in the cache.
        list(in_parallel(fill, row_blocks(plain.n, 8 * plain.design.width)))
        return plain, basis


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
    def unit_count(self) -> int:
        return self.coarsest.count

    @property
    @abstractmethod
    def scaled_residuals(self) -> Floats:
        """Pearson's, over σ."""

    @property
    @abstractmethod
    def working_weights(self) -> Floats:
        """Each row's precision on the scale of the coefficients, times the dispersion."""

    @abstractmethod
    def _drawn_outcome(self, linear: Floats, random: np.random.Generator) -> Floats: ...

    def _against_typical(self, residuals: DiagnosticResiduals) -> DiagnosticResiduals:
        """Groups' effects are shrunken, so even a right model's residuals rise with its fitted values."""
        if not self.model_df:
            return residuals
        return replace(
            residuals,
            fitted_name=f"{residuals.fitted_name}, typical group",
            fitted=self.fixed_predictor[residuals.places],
        )

    def own_columns(self, grouping: Grouping) -> Floats:
        """All those whose coefficients differ between its groups."""
        pairs = zip(self.parts, self.side.structure.terms, strict=True)
        return np.vstack([term.columns for part, term in pairs if part.grouping is grouping])

    @property
    def scarce_groupings(self) -> list[Grouping]:
        """Those whose number of groups could matter to a test."""
        return [each for each in self.groupings if each.count < _MANY_GROUPS]

    @cached_property
    def groups_behind(self) -> Floats:
        found = np.full((2, len(self.names)), np.inf)
        for grouping in self.scarce_groupings:
            own, design = self.own_columns(grouping), read_block(self.design)[self.estimable]
            lines = np.vstack([own, design])
            triangles(lines, grouping.codes, grouping.count, len(own))
            between = self.estimable[
                np.square(lines[len(own) :]).sum(axis=1) <= _WITHIN**2 * np.square(design).sum(axis=1)
            ]
            df = max(grouping.count - math.ceil(len(between) / len(own)), 1)
            found[:, between[df < found[1, between]]] = [[grouping.count], [df]]
        return found

    def effect_uncertainty(
        self, blocks: Sequence[Floats], groups: Mapping[Grouping, Ints]
    ) -> tuple[Floats, Floats]:
        """The new cases join the data as rows of no weight."""
        count = blocks[0].shape[1]
        # An unknown group has no columns, and stands where it keeps the groupings nested.
        stand_in = np.zeros(count, np.intp)
        for grouping in sorted(self.groupings, key=lambda each: each.count):
            stand_in = np.where(groups[grouping] < 0, stand_in, grouping.first_places[groups[grouping]])
        codes = {
            each: np.append(each.codes, np.where(groups[each] < 0, each.codes[stand_in], groups[each]))
            for each in self.groupings
        }
        terms = [
            Effects(
                codes[part.grouping],
                term.count,
                np.hstack([term.columns, part.columns.orthonormal(block) * (groups[part.grouping] >= 0)]),
            )
            for part, term, block in zip(self.parts, self.side.structure.terms, blocks, strict=True)
        ]
        fixed = self.linear_predictor(
            design_block(self.design, np.ones(self.n, bool), slice(0, self.n))
        ).coordinates
        dispersion = self.covariance.dispersion
        factors = [part.factor / math.sqrt(dispersion) for part in self.parts]
        others = np.pad(np.vstack([fixed, np.ones(self.n)]), ((0, 0), (0, count)))
        solved = Structure(terms).system(others, np.pad(self.working_weights, (0, count)))(factors)
        absorbed = sum(
            np.einsum(
                "kn,kjn->jn",
                factor @ factor.T @ term.columns[:, self.n :],
                scores[:, :-1, term.groups[self.n :]],
            )
            for term, factor, scores in zip(terms, factors, solved.scores, strict=True)
        )
        return dispersion * np.maximum(solved.row_variances()[self.n :], 0), np.asarray(absorbed)

    def on_drawn_groups(self, counts: Ints) -> Self:
        repeats = counts[self.coarsest.codes]
        frame = self.frame.taken(np.repeat(np.arange(self.n), repeats))
        copies = np.arange(frame.design.row_count) - np.repeat(np.cumsum(repeats) - repeats, repeats)
        return self._on(replace(frame, design=replace(frame.design, copies=copies)))

    def on_simulated(self, random: np.random.Generator) -> Self:
        effects = [part.factor @ random.normal(size=part.means.shape) for part in self.parts]
        linear = self.fixed_predictor + self.side.structure.on_rows(effects)
        return self._on(replace(self.frame, observed=self._drawn_outcome(linear, random)))

    def _on(self, frame: Frame, spec: ModelSpec | None = None) -> Self:
        return cast(Self, self.kind.fit(self.kind, spec or self.spec, self.table, frame))

    def test_against(self, smaller: Self, scale_from: Self | None = None) -> HypothesisTest:
        larger, smaller = self.comparable([smaller]), smaller.comparable([self])
        gain = max(smaller.deviance - larger.deviance, 0.0)
        count = larger.parameter_count - smaller.parameter_count
        return HypothesisTest(gain if count else math.nan, count, gain=gain)

    def with_random(self, terms: Sequence[RandomTerm], spec: ModelSpec | None = None) -> Self:
        """On the same rows, with other random terms made of the same variables."""
        schema = replace(self.schema, formula=replace(self.schema.formula, random=tuple(terms)))
        frame = replace(self.frame, design=replace(self.design, schema=schema))
        return self._on(frame, spec)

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
                count = math.comb(width + 1, 2) - math.comb(kept + 1, 2)
                gain = 2 * (self.log_likelihood - smaller)
                gain = gain if gain > 1e-8 else 0.0
                # Several variances at once have no simple mixture. Plain χ² errs on the safe side.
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
        critical = normal_quantile((1 + self.spec.level) / 2)
        return kept_in(self._components, self.spec.level, lambda: self._profiled(self._profiles(critical)))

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
