"""Tables of marginal means or slopes, and of their pairwise differences, laid out as emmeans does."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.marginal.emmeans_code import emmeans_code, printing_code
from regdesk.analyses.marginal.inferences import Inferences
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.glm.links import LOG, LOGIT
from regdesk.formula.deparse import r_value
from regdesk.models.estimates import Estimates
from regdesk.models.marginal_effects import exposure_name
from regdesk.models.notes import centre_notes
from regdesk.models.predictors import Predictor, combinations, place_text
from regdesk.models.r_blocks import level_argument
from regdesk.models.redundancy import inestimable_reason
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import r_runs
from regdesk.results.result import Field, Note, Part, RCall, ResultTable, Role
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

MOST_PAIRS = 200_000
_ROOM_FOR_NAMES = 21
_CATEGORY = ""
"""Where a cell has the outcome's category. No predictor has this name."""
_KEYS = ("contrast", "estimate", "std.error", "df", "conf.low", "conf.high", "statistic", "p.value")


@dataclass(frozen=True, eq=False)
class Margins:
    """For each value of the first of `shown`, within each combination of the others."""

    grid: ReferenceGrid
    shown: Sequence[str]
    slope_of: str = ""
    """Empty for means."""
    with_pairs: bool = True

    @cached_property
    def _outcome(self) -> dict[str, Predictor]:
        """Its categories, if it has any, split the table as one more predictor would."""
        scale = self.grid.scale
        codes = np.arange(len(scale.categories), dtype=np.int32)
        column = Column("category", Kind.CATEGORICAL, codes, scale.categories)
        return {_CATEGORY: Predictor(column, 0, 0, 0, codes.astype(np.float64))} if len(codes) else {}

    @cached_property
    def cells(self) -> dict[str, Floats]:
        values = {name: self.grid.values[name] for name in self.shown}
        return combinations(values | {key: each.levels for key, each in self._outcome.items()})

    def category(self, cell: int) -> str:
        return self.grid.scale.categories[int(self.cells[_CATEGORY][cell])] if self._outcome else ""

    @property
    def slope_name(self) -> str:
        return self.grid.slope_name(self.slope_of, self.shown)

    @property
    def ratio_name(self) -> str:
        """Empty where pairs are compared by their differences."""
        is_ratio = self.grid.scale.link in (LOG, LOGIT) and not self.slope_of
        return self.grid.model.ratio_name.lower() if is_ratio else ""

    @cached_property
    def estimates(self) -> Estimates:
        return self.grid.slopes(self.slope_of, self.shown) if self.slope_of else self.grid.means(self.shown)

    @cached_property
    def tested(self) -> Inferences:
        model, found = self.grid.model, self.estimates
        tested = Inferences(found.values, found.errors, found.df, model.spec.level)
        if not found.linked:
            return tested
        # Nobody asks whether a chance or a count is zero.
        return replace(
            tested, linked_ends=found.interval(tested.level), linked_statistics=found.values * np.nan
        )

    @property
    def family(self) -> int:
        return len(self.grid.values[self.shown[0]])

    @property
    def pair_count(self) -> int:
        compared = self.with_pairs and self.shown[0] in self.grid.groups
        return compared * math.comb(self.family, 2) * len(self.estimates.predictions) // self.family

    @property
    def has_pairs(self) -> bool:
        return 0 < self.pair_count <= MOST_PAIRS

    @cached_property
    def pair_cells(self) -> tuple[Ints, Ints]:
        starts = np.arange(0, len(self.estimates.predictions), self.family)[:, None]
        first, second = np.triu_indices(self.family, 1)
        return (starts + first).ravel(), (starts + second).ravel()

    @property
    def compared(self) -> Estimates:
        """On the scale where they are subtracted: that of the link, for ratios."""
        linked = self.estimates.linked
        return linked[0] if linked and self.ratio_name else self.estimates

    @property
    def _table_name(self) -> str:
        return "slopes" if self.slope_of else "means"

    @property
    def _pairs_name(self) -> str:
        return "slope.pairs" if self.slope_of else "pairs"

    @property
    def _name_in_r(self) -> str:
        return spare_name(self._table_name, self.grid.model)

    @property
    def compared_code(self) -> str:
        if self.grid.scale.link and not (self.ratio_name or self.slope_of):
            if self.grid.model.spec.imputations:
                return f"pooled_responses({self._name_in_r})"
            return f'emmeans::regrid({self._name_in_r}, "unlink")'
        return self._name_in_r

    @property
    def ratio_heading(self) -> heads.Head:
        return heads.head(
            "odds.ratio" if self.grid.scale.is_chance else "ratio", self.ratio_name.capitalize()
        )

    @cached_property
    def pairs(self) -> Inferences:
        parts, within = [], np.triu_indices(self.family, 1)
        for start in range(0, len(self.estimates.predictions), self.family):
            checkpoint()
            parts.append(self.compared.differences(slice(start, start + self.family), *within))
        values, errors, df = np.concatenate(parts, axis=1)
        # k means make k(k - 1)/2 pairs. Only pairs that can be estimated count.
        counts = np.count_nonzero(~np.isnan(values).reshape(len(parts), -1), axis=1)
        families = np.ceil((1 + np.sqrt(1 + 8 * counts)) / 2).astype(np.intp)
        pairs = Inferences(values, errors, df, self.tested.level, families.repeat(len(within[0])))
        return pairs.as_ratios() if self.ratio_name else pairs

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
        grid, slopes, scale = self.grid, bool(self.slope_of), self.grid.scale
        name = printed = self._name_in_r
        if slopes:
            outcome = grid.model.outcome_label if scale.is_linear else f"the {scale.quantity()}"
            title = f"Slope of {outcome} on {self.slope_name}"
            heading = heads.head(f"{grid.sloped(self.slope_of)}.trend", "Slope")
        elif scale.is_linear:
            title = f"Estimated marginal means of {scale.outcome}"
            heading = heads.head("emmean", "Adjusted *M*")
        else:
            title = f"Estimated {scale.quantity()}{exposure_text(grid)}"
            heading = (
                heads.head("prob", "Probability")
                if scale.is_chance
                else heads.head("response", "Adjusted *M*")
            )
        if scale.categories and not slopes:
            printed = f'emmeans::regrid({name}, "logit", "prob"), type = "response"'
        making = emmeans_code(f"{name} <-", grid, self.shown, self.slope_of)
        yield RCall(
            f"{making}\n{printing_code(grid, printed, self.tested.digits, 'TRUE' * slopes, self.slope_of)}"
        )
        fields = self.cell_fields(self.cells) + self.tested.fields(heading, slopes)
        title += f", by {listed(self.shown)}"
        yield ResultTable(self._table_name, title, tuple(fields), digits=self.tested.digits)
        if self.has_pairs:
            yield from self._pair_parts()

    def _pair_parts(self) -> Iterator[Part]:
        """Beside long names there is no room for both tests and intervals, so each gets a table."""
        within = {by: self.cells[by][self.pair_cells[0]] for by in [*self.cells][1:]}
        labels = [
            Field("contrast", heads.word("contrast"), self._pair_labels(), Role.TEXT),
            *self.cell_fields(within),
        ]
        scale, ratio_name = self.grid.scale, self.ratio_name
        heading = heads.word("estimate")
        name, compared = self._pairs_name, self._table_name
        title = f"Differences between the {'chances' if scale.is_chance and not self.slope_of else compared}"
        if ratio_name:
            heading = self.ratio_heading
            title = f"{ratio_name.capitalize()} for each pair"
        title += " (Tukey)" * self._is_adjusted
        numbers = self.pairs.fields(heading, tests=True)
        if not scale.is_linear:
            numbers.append(
                Field("comparison", None, [ratio_name or "difference"] * len(self.pairs.values), Role.TEXT)
            )
        means = self.compared_code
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
                columns = r_runs(
                    np.flatnonzero([each.key not in hidden for each in (*labels, *numbers[:7])]) + 1
                )
                ratios = f", ratio = {r_value(heading.printed)}" * bool(ratio_name)
                pairs = f"estimable_pairs({means}{level_argument(self.grid.model)}{ratios})"
                pairs += f"[{columns}]" * bool(hidden)
                code = f"print({pairs}, digits = 4, row.names = FALSE)"
            yield RCall(code)
            fields = [replace(field, heading=None) if field.key in hidden else field for field in numbers]
            yield ResultTable(table, title, (*labels, *fields), digits=4)

    def cell_fields(self, cells: Mapping[str, Floats]) -> list[Field]:
        predictors = self.grid.predictors | self._outcome
        reserved = _KEYS if self.grid.scale.is_linear else (*_KEYS, "category", "comparison")
        return [
            predictors[name].field(each, () if name == _CATEGORY else reserved)
            for name, each in cells.items()
        ]

    @property
    def level_labels(self) -> list[str]:
        """As emmeans writes them: 'dose1 - dose2' for bare numbers, brackets where a sign could mislead."""
        predictor = self.grid.predictors[self.shown[0]]
        levels = [predictor.text(value) for value in self.grid.values[predictor.name]]
        if all(re.fullmatch(r"-?[0-9.]+(e[-+][0-9]+)?", level) for level in levels):
            levels = [predictor.name + level for level in levels]
        return [f"({level})" if re.search(r"[-+/*]", level) else level for level in levels]

    def _pair_labels(self) -> list[str]:
        levels = self.level_labels
        first, second = ((cells % self.family).tolist() for cells in self.pair_cells)
        return [
            f"{levels[a]} {'/' if self.ratio_name else '-'} {levels[b]}"
            for a, b in zip(first, second, strict=True)
        ]

    def notes(self) -> Iterator[Note]:
        for texts, table in (
            (grid_notes(self.grid, self.shown, self.slope_of), self._table_name),
            (self._pair_notes(), self._pairs_name),
            (self._table_notes(), self._table_name),
        ):
            yield from (Note(text, under=table) for text in texts)

    @property
    def _lacks_errors(self) -> bool:
        tables = [self.tested, self.pairs] if self.has_pairs else [self.tested]
        return any((np.isnan(each.errors) & ~np.isnan(each.values)).any() for each in tables)

    def _pair_notes(self) -> Iterator[str]:
        if self.has_pairs and self._is_adjusted:
            groups = "the groups that have a mean" if self._lacks_means else f"{self.family} groups"
            yield (
                f"Tests and intervals of {'ratios' if self.ratio_name else 'differences'} are adjusted "
                f"(Tukey) for {groups}."
            )
        if self.has_pairs and self.ratio_name and self.grid.scale.is_chance:
            yield "An odds ratio compares odds, chance / (1 - chance). It is not the ratio of the chances."

    def _table_notes(self) -> Iterator[str]:
        if self.pair_count > MOST_PAIRS:
            yield (
                f"The {self.pair_count:,} pairs are not compared, as the limit is {MOST_PAIRS:,}."
                + advice(f" Give {self.shown[0]} only the values that you want to compare.")
            )
        if len(lost := np.flatnonzero(self.estimates.inestimable)):
            others = f", and in {len(lost) - 1:,} more" * (len(lost) > 1)
            reason = inestimable_reason(self.grid.model)
            yield f"NA where {self.place(lost[0], self.shown)}{others}: {reason}."
        if (np.isnan(self.estimates.predictions) & ~self.estimates.inestimable).any():
            yield "NA marks values for which the formula is undefined, as the logarithm of zero is."
        if self.grid.model.is_robust and self.grid.model.test_df and self._lacks_errors:
            unit = "cluster" if self.grid.model.spec.cluster else "row"
            yield f"An estimate has no robust standard error (NA) where it rests on a single {unit}."
        if not self.grid.model.test_df:
            yield "The model has no residual degrees of freedom, so the intervals and tests are undefined."


def _width(field: Field) -> int:
    longest = max(map(len, field.values)) if field.role is Role.TEXT else 4
    return 1 + max(longest, len(field.printed))


def exposure_text(grid: ReferenceGrid) -> str:
    """' for days of 365', where all the counts are for one exposure."""
    name = exposure_name(grid.model)
    if not name or len(grid.values[name]) > 1:
        return ""
    return f" for {name} of {grid.predictors[name].text(grid.values[name][0])}"


def grid_notes(grid: ReferenceGrid, shown: Sequence[str], slope_of: str = "") -> Iterator[str]:
    """What became of the predictors that are not shown."""
    relevant = grid.partners(slope_of, of_every_term=True) if slope_of else list(grid.values)
    scale = grid.scale
    if slope_of and not scale.is_linear:
        relevant = list(grid.values)
        yield (
            f"The {scale.quantity()} curves with {slope_of}, and the slope is that at the values shown. Such "
            "slopes can differ even with no interaction: the summary and the ANOVA test the interaction "
            "itself."
        )
    elif slope_of and grid.is_tangent(slope_of):
        relevant.append(slope_of)
        yield f"The outcome may curve with {slope_of}. The slope is that of the curve at the value shown."
    hidden = {name: grid.values[name] for name in relevant if name not in shown}
    averaged = [name for name, values in hidden.items() if len(values) > 1]
    held = {
        name: f"{name} = {grid.predictors[name].text(at[0])}" for name, at in hidden.items() if len(at) == 1
    }
    linked = f", on the scale of {grid.model.link_scale}," * bool(scale.link and not slope_of)
    fates = {
        f"Averaged equally{linked} over the levels of": averaged,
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
