"""The Johnson-Neyman region: the values of a moderator at which an effect's interval leaves out zero."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.marginal.emmeans_code import emmeans_code
from regdesk.analyses.marginal.inferences import Inferences
from regdesk.analyses.marginal.margin_plots import grid_axis, spaced
from regdesk.analyses.marginal.margins import Margins
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.models.predictors import values_in
from regdesk.models.r_blocks import level_argument
from regdesk.results import heads
from regdesk.results.plots import Axis, Band, Ink, Layer, Line, Plot, Rule
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Reading, ResultTable, Role, Verbatim
from regdesk.results.wording import level_text, percent
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_POINTS = 129


@dataclass(frozen=True)
class _Bound:
    place: float
    side: int
    """1 where the interval's lower end is zero, -1 where its upper end is."""
    bracket: tuple[float, float]


@dataclass(frozen=True, eq=False)
class JohnsonNeyman:
    grid: ReferenceGrid
    focus: str
    """A number, whose effect is its slope; or one of two groups, whose effect is second minus first."""
    moderator: str

    @property
    def _is_slope(self) -> bool:
        return self.focus not in self.grid.groups

    def effects(self, places: Floats) -> Inferences:
        grid = self.grid.at(self.moderator, places)
        if self._is_slope:
            return Margins(grid, [self.moderator], self.focus).tested
        pairs = Margins(grid, [self.focus, self.moderator]).pairs
        return Inferences(-pairs.values, pairs.errors, pairs.df, pairs.level)

    @cached_property
    def _span(self) -> tuple[float, float]:
        """Of the moderator. A difference is within the data only where both groups have some."""
        moderator, rows = self.grid.predictors[self.moderator], self.grid.model.rows
        if self._is_slope:
            return moderator.low, moderator.high
        data, groups = (values_in(self.grid.predictors[n].source, rows) for n in (self.moderator, self.focus))
        own = [data[(groups == group) & ~np.isnan(data)] for group in self.grid.values[self.focus]]
        return (
            max(float(each.min(initial=np.inf)) for each in own),
            min(float(each.max(initial=-np.inf)) for each in own),
        )

    @cached_property
    def _seen(self) -> Floats:
        return spaced(self.grid, self.moderator, *self._span, _POINTS)

    @cached_property
    def bounds(self) -> list[_Bound]:
        """Each end of the interval is searched apart, as both may cross zero between two trials."""
        places = self._seen
        if self.grid.is_straight(self.moderator):
            beyond = np.ptp(places) * np.geomspace(0.01, 1000, 60)
            places = np.concatenate([places[0] - beyond[::-1], places, places[-1] + beyond])
        found = [
            _Bound(
                self._crossing(end, *places[index : index + 2]),
                1 - 2 * end,
                (places[index], places[index + 1]),
            )
            for end, values in enumerate(self.effects(places).ends)
            for index in _sign_changes(values)
        ]
        return sorted(found, key=lambda bound: bound.place)

    def _crossing(self, end: int, low: float, high: float) -> float:
        for _ in range(3):
            places = np.linspace(low, high, _POINTS)
            values = self.effects(places).ends[end]
            index = [*_sign_changes(values), 0][0]
            low, high = places[index : index + 2]
        below, above = values[index : index + 2]
        return float(low if below == above else low + (high - low) * np.clip(below / (below - above), 0, 1))

    @cached_property
    def _inside(self) -> list[float]:
        return [bound.place for bound in self.bounds if self._seen[0] < bound.place < self._seen[-1]]

    @property
    def _effect_label(self) -> str:
        scale = self.grid.model.outcome_scale
        linked = f" in {self.grid.model.link_scale}" * bool(scale.link)
        if self._is_slope:
            return f"slope of {self.grid.slope_name(self.focus, [self.moderator])}{linked}"
        first, second = map(self.grid.predictors[self.focus].level_name, self.grid.values[self.focus])
        return f"difference{linked or f' in {scale.outcome}'} ({second} minus {first})"

    def parts(self) -> Iterator[Part]:
        if not self._is_slope and self._span[0] >= self._span[1]:
            yield Note(
                f"The groups of {self.focus} share no range of {self.moderator}, so any difference between "
                "them at one value of it is an extrapolation. There is no Johnson-Neyman region.",
                warns=True,
            )
            return
        effects = self.effects(self._seen)
        if np.isnan(effects.errors).all():
            return
        if self.bounds:
            places = np.array([bound.place for bound in self.bounds])
            bounds = self.grid.predictors[self.moderator].field(places)
            inside = ["yes" if place in self._inside else "no" for place in places.tolist()]
            data = "the data" if self._is_slope else "both groups' data"
            fields = (
                Field("bound", heads.word("bound"), bounds.values, bounds.role),
                Field("in.data", heads.head("in.data", f"Within {data}"), inside, Role.TEXT),
            )
            yield RCall(self._code())
            yield ResultTable("johnson.neyman", f"Johnson-Neyman bounds on {self.moderator}", fields)
        others = [
            name for name in self.grid.partners(self.focus, of_every_term=True) if name != self.moderator
        ]
        if others and not self._is_slope:
            yield Note(
                f"This difference also depends on {listed(others)}, which is averaged over or held fixed."
            )
        yield self._reading()
        marks = " Vertical lines mark where it leaves or reaches zero." * bool(self._inside)
        band = f"The band is the {level_text(effects.level)} confidence interval of the {self._effect_label}."
        yield Verbatim("", published=band + marks)
        yield self._plot(effects)

    def _code(self) -> str:
        effect, bounds = spare_name("effect", self.grid.model), self.bounds
        shown, slope_of = ([self.moderator], self.focus) if self._is_slope else ([self.focus], "")
        arguments = [
            effect,
            "from = " + breakable_vector(f"{bound.bracket[0]:.12g}" for bound in bounds),
            "to = " + breakable_vector(f"{bound.bracket[1]:.12g}" for bound in bounds),
            "side = " + breakable_vector(str(bound.side) for bound in bounds),
            "range = "
            + breakable_vector(map(r_value, self._seen[[0, -1]].tolist()))
            + level_argument(self.grid.model),
            *([] if self._is_slope else ["pairs = TRUE"]),
        ]
        definition = emmeans_code(f"{effect} <- function(value)", self.grid, shown, slope_of, self.moderator)
        return f"{definition}\n{wrapped_call('johnson_neyman', arguments)}"

    def _reading(self) -> Reading:
        moderator = self.grid.predictors[self.moderator]
        edges = [self._seen[0], *self._inside, self._seen[-1]]
        low, high = self.effects((np.array(edges[:-1]) + edges[1:]) / 2).ends
        data = values_in(moderator.source, self.grid.model.rows)
        within = data[(data >= edges[0]) & (data <= edges[-1])]
        shares = np.bincount(np.searchsorted(self._inside, within), minlength=len(low)) / len(data)
        signs = ["positive" if a > 0 else "negative" if b < 0 else "" for a, b in zip(low, high, strict=True)]
        spans = [
            f"from {moderator.text(start)} to {moderator.text(stop)} ({percent(shares[index])} of rows)"
            for index, (start, stop) in enumerate(itertools.pairwise(edges))
        ]
        stretches = [
            f"{sign or 'compatible with zero'} {span}" for sign, span in zip(signs, spans, strict=True)
        ]
        verdicts = [
            f"{f'significantly {sign}' if sign else 'not significant'} {span}"
            for sign, span in zip(signs, spans, strict=True)
        ]
        span = f"the observed values of {self.moderator}"
        if self._span != (moderator.low, moderator.high):
            span = f"the range of {self.moderator} in which both groups have data"
        return Reading(
            f"Johnson-Neyman: over {span}, and with {level_text(self.grid.model.spec.level)} confidence at "
            f"each value, the {self._effect_label} is {'; '.join(stretches)}.",
            published=f"By the Johnson-Neyman method, over {span}, the {self._effect_label} was "
            f"{'; '.join(verdicts)}.",
        )

    def _plot(self, effects: Inferences) -> Plot:
        moderator, known = self.grid.predictors[self.moderator], np.isfinite(effects.errors)
        layers: list[Layer] = [
            Rule(),
            Band(self._seen[known], effects.ends[0][known], effects.ends[1][known]),
            Line(self._seen, effects.values),
            *(Rule(x=x, slope=math.inf, colour=Ink.ALERT, label=moderator.text(x)) for x in self._inside),
        ]
        label = self._effect_label
        title = f"Johnson-Neyman plot ({self.grid.model.name})"
        x = grid_axis(self.grid, self.moderator)
        return Plot(title, x, Axis(label[0].upper() + label[1:]), tuple(layers))


def _sign_changes(values: Floats) -> list[int]:
    known = ~np.isnan(values)
    changes: list[int] = np.flatnonzero(np.diff(values > 0) & known[:-1] & known[1:]).tolist()
    return changes
