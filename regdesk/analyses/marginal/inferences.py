"""Estimates with their intervals and tests, in emmeans' columns."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask, ratio
from regdesk.engine.studentised_range import tukey_critical, tukey_p_values
from regdesk.results import heads
from regdesk.results.result import Field, Role
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


@dataclass(frozen=True, eq=False)
class Inferences:
    """Estimates with intervals and tests, adjusted by Tukey's method where a family passes 2."""

    values: Floats
    errors: Floats
    df: Floats
    level: float
    families: Ints | int = 1
    """For each estimate, the number of means among which it is one of all the pairs."""
    linked_ends: tuple[Floats, Floats] | None = None
    linked_statistics: Floats | None = None
    """Where intervals and tests were made on another scale than that of the values, or adjusted otherwise."""
    adjusted_p: Floats | None = None

    def as_ratios(self) -> "Inferences":
        """Of differences between logarithms."""
        with np.errstate(over="ignore"):
            ratios, low, high = np.exp([self.values, *self.ends])
        errors = ratios * self.errors
        return replace(
            self, values=ratios, errors=errors, linked_ends=(low, high), linked_statistics=self.t_values
        )

    def _by_family(self) -> Iterator[tuple[int, Mask]]:
        families = np.broadcast_to(self.families, self.values.shape)
        return ((family, families == family) for family in np.unique(families).tolist())

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        if self.linked_ends:
            return self.linked_ends
        margins = self.errors.copy()
        for family, members in self._by_family():
            margins[members] *= tukey_critical(self.level, family, self.df[members])
        return self.values - margins, self.values + margins

    @cached_property
    def t_values(self) -> Floats:
        return ratio(self.values, self.errors) if self.linked_statistics is None else self.linked_statistics

    @cached_property
    def p_values(self) -> Floats:
        if self.adjusted_p is not None:
            return self.adjusted_p
        p_values = np.empty(len(self.values))
        for family, members in self._by_family():
            p_values[members] = tukey_p_values(self.t_values[members], family, self.df[members])
        return p_values

    def fields(self, heading: heads.Head, tests: bool) -> list[Field]:
        is_t = bool(np.isfinite(self.df).any()) or not np.isinf(self.df).any()
        statistic = heads.head("t.ratio", "*t*") if is_t else heads.head("z.ratio", "*z*")
        ends = ("lower.CL", "upper.CL") if is_t else ("asymp.LCL", "asymp.UCL")
        lower, upper = heads.interval_heads(self.level, *ends)
        return [
            Field("estimate", heading, self.values),
            Field("std.error", heads.SE, self.errors),
            Field(
                "df", heads.DF if is_t else None, np.where(np.isnan(self.values), np.nan, self.df), Role.COUNT
            ),
            Field("conf.low", lower, self.ends[0]),
            Field("conf.high", upper, self.ends[1]),
            Field("statistic", statistic if tests else None, self.t_values, Role.STATISTIC),
            Field("p.value", heads.head("p.value", "*p*") if tests else None, self.p_values, Role.P_VALUE),
        ]

    @property
    def digits(self) -> int:
        """Enough to show two digits of the standard error in each estimate."""
        sizes = np.abs(self.t_values[np.isfinite(self.t_values)])
        return min(max(4, math.ceil(math.log10(sizes.max(initial=1))) + 2), 9)
