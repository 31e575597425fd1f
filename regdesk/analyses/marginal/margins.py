"""Tables of marginal means or slopes, and of their pairwise differences, laid out as emmeans does."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.analyses.marginal.emmeans_code import emmeans_code, printing_code
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.engine.arrays import Floats, Ints, Mask, ratio
from regdesk.engine.studentised_range import tukey_critical, tukey_p_values
from regdesk.models.estimates import Estimates
from regdesk.models.notes import centre_notes
from regdesk.models.predictors import place_text
from regdesk.models.r_blocks import level_argument
from regdesk.models.redundancy import inestimable_reason
from regdesk.results import heads
from regdesk.results.r_layout import r_runs
from regdesk.results.result import Field, Note, Part, RCall, ResultTable, Role
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.sharing import cached_property

MOST_PAIRS = 200_000
_ROOM_FOR_NAMES = 21
_KEYS = ("contrast", "estimate", "std.error", "df", "conf.low", "conf.high", "statistic", "p.value")


@dataclass(frozen=True, eq=False)
class Inferences:
    """Estimates with intervals and tests, adjusted by Tukey's method where a family passes 2."""

    values: Floats
    errors: Floats
    df: float
    level: float
    families: Ints | int = 1
    """For each estimate, the number of means among which it is one of all the pairs."""

    def _by_family(self) -> Iterator[tuple[int, Mask]]:
        families = np.broadcast_to(self.families, self.values.shape)
        return ((family, families == family) for family in np.unique(families).tolist())

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        margins = self.errors.copy()
        for family, members in self._by_family():
            margins[members] *= tukey_critical(self.level, family, self.df)
        return self.values - margins, self.values + margins

    @cached_property
    def t_values(self) -> Floats:
        return ratio(self.values, self.errors)

    @cached_property
    def p_values(self) -> Floats:
        p_values = np.empty(len(self.values))
        for family, members in self._by_family():
            p_values[members] = tukey_p_values(self.t_values[members], family, self.df)
        return p_values

    def fields(self, heading: heads.Head, tests: bool) -> list[Field]:
        return [
            Field("estimate", heading, self.values),
            Field("std.error", heads.SE, self.errors),
            Field("df", heads.DF, np.where(np.isnan(self.values), np.nan, self.df), Role.COUNT),
            Field("conf.low", heads.head("lower.CL", "CI lower"), self.ends[0]),
            Field("conf.high", heads.head("upper.CL", "CI upper"), self.ends[1]),
            Field(
                "statistic", heads.head("t.ratio", "*t*") if tests else None, self.t_values, Role.STATISTIC
            ),
            Field("p.value", heads.head("p.value", "*p*") if tests else None, self.p_values, Role.P_VALUE),
        ]

    @property
    def digits(self) -> int:
        """Enough to show two digits of the standard error in each estimate."""
        sizes = np.abs(self.t_values[np.isfinite(self.t_values)])
        return min(max(4, math.ceil(math.log10(sizes.max(initial=1))) + 2), 9)


@dataclass(frozen=True, eq=False)
class Margins:
    """For each value of the first of `shown`, within each combination of the others."""

    grid: ReferenceGrid
    shown: Sequence[str]
    slope_of: str = ""
    """Empty for means."""

    @cached_property
    def cells(self) -> dict[str, Floats]:
        return self.grid.cells(self.shown)

    @cached_property
    def estimates(self) -> Estimates:
        return self.grid.slopes(self.slope_of, self.shown) if self.slope_of else self.grid.means(self.shown)

    @cached_property
    def tested(self) -> Inferences:
        model = self.grid.model
        return Inferences(self.estimates.values, self.estimates.errors, model.test_df, model.spec.level)

    @property
    def family(self) -> int:
        return len(self.grid.values[self.shown[0]])

    @property
    def pair_count(self) -> int:
        compared = self.shown[0] in self.grid.groups
        return compared * math.comb(self.family, 2) * len(self.estimates.predictions) // self.family

    @property
    def has_pairs(self) -> bool:
        return 0 < self.pair_count <= MOST_PAIRS

    @cached_property
    def pair_cells(self) -> tuple[Ints, Ints]:
        starts = np.arange(0, len(self.estimates.predictions), self.family)[:, None]
        first, second = np.triu_indices(self.family, 1)
        return (starts + first).ravel(), (starts + second).ravel()

    @cached_property
    def pairs(self) -> Inferences:
        parts, within = [], np.triu_indices(self.family, 1)
        for start in range(0, len(self.estimates.predictions), self.family):
            checkpoint()
            parts.append(self.estimates.differences(slice(start, start + self.family), *within))
        values, errors = np.concatenate(parts, axis=1)
        # k means make k(k - 1)/2 pairs. Only pairs that can be estimated count.
        counts = np.count_nonzero(~np.isnan(values).reshape(len(parts), -1), axis=1)
        families = np.ceil((1 + np.sqrt(1 + 8 * counts)) / 2).astype(np.intp)
        return Inferences(values, errors, self.tested.df, self.tested.level, families.repeat(len(within[0])))

    @property
    def _lacks_means(self) -> bool:
        return int(np.min(self.pairs.families)) < self.family > 2

    @property
    def _is_adjusted(self) -> bool:
        return int(np.max(self.pairs.families)) > 2

    def place(self, cell: int, names: Sequence[str]) -> str:
        return place_text(self.grid.predictors, {name: self.cells[name] for name in names}, cell)

    def parts(self) -> Iterator[Part]:
        """The calls and the tables."""
        grid, slopes = self.grid, bool(self.slope_of)
        outcome, name = grid.model.outcome_label, spare_name("slopes" if slopes else "means", grid.model)
        title = (
            f"Slope of {outcome} on {self.slope_of}" if slopes else f"Estimated marginal means of {outcome}"
        )
        making = emmeans_code(f"{name} <-", grid, self.shown, self.slope_of)
        yield RCall(f"{making}\n{printing_code(grid, name, self.tested.digits, 'TRUE' * slopes)}")
        fields = self._fields(self.cells) + self.tested.fields(
            heads.head(f"{self.slope_of}.trend", "Slope") if slopes else heads.head("emmean", "Adjusted *M*"),
            slopes,
        )
        title += f", by {listed(self.shown)}"
        yield ResultTable("slopes" if slopes else "means", title, tuple(fields), digits=self.tested.digits)
        if self.has_pairs:
            yield from self._pair_parts(name)

    def _pair_parts(self, means: str) -> Iterator[Part]:
        """Beside long names there is no room for both tests and intervals, so each gets a table."""
        within = {by: self.cells[by][self.pair_cells[0]] for by in self.shown[1:]}
        labels = [
            Field("contrast", heads.word("contrast"), self._pair_labels(), Role.TEXT),
            *self._fields(within),
        ]
        numbers = self.pairs.fields(heads.word("estimate"), tests=True)
        name, compared = ("slope.pairs", "slopes") if self.slope_of else ("pairs", "means")
        title = f"Differences between the {compared}{' (Tukey)' * self._is_adjusted}"
        views: dict[str, tuple[str, tuple[str, ...]]] = (
            {name: ("TRUE", ())}
            if sum(map(_width, labels)) <= _ROOM_FOR_NAMES
            else {
                name: ("", ("conf.low", "conf.high")),
                f"{name}.intervals": ("c(TRUE, FALSE)", ("statistic", "p.value")),
            }
        )
        for table, (infer, hidden) in views.items():
            code = printing_code(self.grid, f"pairs({means})", 4, infer)
            if self._lacks_means:
                columns = r_runs(np.flatnonzero([each.key not in hidden for each in (*labels, *numbers)]) + 1)
                pairs = f"estimable_pairs({means}{level_argument(self.grid.model)})"
                pairs += f"[{columns}]" * bool(hidden)
                code = f"print({pairs}, digits = 4, row.names = FALSE)"
            yield RCall(code)
            fields = [replace(field, heading=None) if field.key in hidden else field for field in numbers]
            yield ResultTable(table, title, (*labels, *fields), digits=4)

    def _fields(self, cells: Mapping[str, Floats]) -> list[Field]:
        return [self.grid.predictors[name].field(values, _KEYS) for name, values in cells.items()]

    def _pair_labels(self) -> list[str]:
        """As emmeans writes them: 'dose1 - dose2' for bare numbers, brackets where a sign could mislead."""
        predictor = self.grid.predictors[self.shown[0]]
        levels = [predictor.text(value) for value in self.grid.values[predictor.name]]
        if all(re.fullmatch(r"-?[0-9.]+(e[-+][0-9]+)?", level) for level in levels):
            levels = [predictor.name + level for level in levels]
        levels = [f"({level})" if re.search(r"[-+/*]", level) else level for level in levels]
        first, second = ((cells % self.family).tolist() for cells in self.pair_cells)
        return [f"{levels[a]} - {levels[b]}" for a, b in zip(first, second, strict=True)]

    def notes(self) -> Iterator[Note]:
        return map(Note, (*grid_notes(self.grid, self.shown, self.slope_of), *self._table_notes()))

    @property
    def _lacks_errors(self) -> bool:
        tables = [self.tested, self.pairs] if self.has_pairs else [self.tested]
        return any((np.isnan(each.errors) & ~np.isnan(each.values)).any() for each in tables)

    def _table_notes(self) -> Iterator[str]:
        if self.has_pairs and self._is_adjusted:
            groups = "the groups that have a mean" if self._lacks_means else f"{self.family} groups"
            yield f"Tests and intervals of differences are adjusted (Tukey) for {groups}."
        if self.pair_count > MOST_PAIRS:
            yield (
                f"The {self.pair_count:,} pairs are not compared, as the limit is {MOST_PAIRS:,}. "
                f"Give {self.shown[0]} only the values that you want to compare."
            )
        if len(lost := np.flatnonzero(self.estimates.inestimable)):
            others = f", and in {len(lost) - 1:,} more" * (len(lost) > 1)
            reason = inestimable_reason(self.grid.model)
            yield f"NA where {self.place(lost[0], self.shown)}{others}: {reason}."
        if np.isnan(self.estimates.predictions).any():
            yield "NA marks values for which the formula is undefined, as the logarithm of zero is."
        if self.grid.model.is_robust and self.tested.df and self._lacks_errors:
            unit = "cluster" if self.grid.model.spec.cluster else "row"
            yield f"An estimate has no robust standard error (NA) where it rests on a single {unit}."
        if not self.tested.df:
            yield "The model has no residual degrees of freedom, so the intervals and tests are undefined."


def _width(field: Field) -> int:
    longest = max(map(len, field.values)) if field.role is Role.TEXT else 4
    return 1 + max(longest, len(field.printed))


def grid_notes(grid: ReferenceGrid, shown: Sequence[str], slope_of: str = "") -> Iterator[str]:
    """What became of the predictors that are not shown."""
    relevant = grid.partners(slope_of, of_every_term=True) if slope_of else list(grid.values)
    if slope_of and not grid.is_straight(slope_of):
        relevant.append(slope_of)
        yield f"The outcome may curve with {slope_of}. The slope is that of the curve at the value shown."
    hidden = {name: grid.values[name] for name in relevant if name not in shown}
    averaged = [name for name, values in hidden.items() if len(values) > 1]
    held = {
        name: f"{name} = {grid.predictors[name].text(at[0])}" for name, at in hidden.items() if len(at) == 1
    }
    fates = {
        "Averaged equally over the levels of": averaged,
        "Held fixed:": [text for name, text in held.items() if name in grid.moved],
        "Held at the mean:": [text for name, text in held.items() if name not in grid.moved],
    }
    if hidden:
        yield " ".join(f"{fate} {listed(names)}." for fate, names in fates.items() if names)
    if not slope_of and (partners := [name for name in grid.partners(shown[0], True) if name not in shown]):
        yield f"{shown[0]} interacts with {listed(partners)}, so the differences are not the same everywhere."
    yield from centre_notes(grid.model)
    for name in grid.moved:
        predictor, values = grid.predictors[name], grid.values[name]
        if values.min() < predictor.low or values.max() > predictor.high:
            yield (
                f"Extrapolation: a value of {name} is outside the range of the data ({predictor.range_text})."
            )
