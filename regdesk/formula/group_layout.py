"""What the data say of a model's groups before any fit: which slopes can differ, and which labels recur."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.grouping import lie_in_runs, shared_level_p_value
from regdesk.engine.least_squares import least_squares
from regdesk.formula.bar_edits import (
    Bars,
    Slope,
    cells_of,
    groupings_in,
    names_of,
    slopes_of,
    with_cells,
    with_nesting,
    with_slopes,
    without_grouping,
    without_slope,
)
from regdesk.formula.design import Design
from regdesk.formula.frame import Frame
from regdesk.formula.grouping import Grouping
from regdesk.formula.schema import Variable
from regdesk.formula.syntax import Call, Name, Node, variable_names
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_MOST_UNASKED_COLUMNS, _MOST_UNASKED_CROSSED = 6, 1000
_YES_NO_ROWS_PER_COLUMN, _MOST_CELLS_PER_ROW = 5, 0.9
_MOST_TREATMENTS, _ROWS_SCREENED = 20, 2000
_SAME_GROUP_P = 0.001
"""Strict, since a question too many costs a click, and one too few a wrong test."""


@dataclass(frozen=True)
class PossibleSlope:
    slope: Slope
    width: int
    is_common: bool
    """Its predictors vary within most of the groups."""
    cells: Grouping | None
    """For categories: each group's rows in each. A level for each cell gives the classical ANOVA's tests."""


@dataclass(frozen=True)
class Reuse:
    """Labels that recur under each value of other variables, where they may mean other groups."""

    groups: Node
    outer: tuple[str, ...]
    constant: frozenset[Node]
    """The predictors that would not vary within those other groups."""

    def nested(self, bars: Bars) -> Bars:
        return with_nesting(bars, self.groups, self.outer, self.constant)

    @property
    def pair(self) -> tuple[str, str]:
        """As `ModelSpec.crossed` holds it."""
        return names_of(self.groups)[0], self.outer[0]


def _possible_slopes(
    table: Table, design: Design, groups: Node, grouping: Grouping
) -> Iterator[PossibleSlope]:
    """Of the terms whose every predictor varies within the groups."""
    schema, shares = design.schema, {}
    for index in schema.predictors:
        checkpoint()
        shares[index] = _share_varying(grouping, design.variable(index))
    for term in schema.terms:
        if not (least := min((shares[at] for at in term.variables), default=0)):
            continue
        variables, cells = [schema.variables[at] for at in term.variables], None
        slope = tuple(each.node for each in variables)
        if all(map(_names_categories, variables)):
            checkpoint()
            cells = Grouping.of(table, names_of(cells_of(groups, slope)), design.rows)
        # With one row in each cell, the residual is already the group's own effect.
        if cells is None or cells.count < len(design.rows):
            yield PossibleSlope(slope, len(term.columns), least >= 0.5, cells)


def _names_categories(variable: Variable) -> bool:
    match variable.node:
        case Name() | Call("factor" | "as.factor", (Name(),)):
            return bool(variable.levels)
    return False


def groupings_of(table: Table, design: Design, bars: Bars) -> dict[Node, Grouping]:
    nodes = groupings_in(bars)
    return dict(zip(nodes, Grouping.each_of(table, [*map(names_of, nodes)], design.rows), strict=True))


def _share_varying(grouping: Grouping, values: Floats) -> float:
    """Among the groups of more than one row."""
    differs = np.atleast_2d(values != values.take(grouping.first_places[grouping.codes], axis=-1)).any(axis=0)
    return float(np.count_nonzero(np.bincount(grouping.codes[differs])) / max((grouping.sizes > 1).sum(), 1))


@dataclass(frozen=True)
class GroupLayout:
    groupings: Mapping[Node, Grouping]
    slopes: Mapping[Node, Sequence[PossibleSlope]]
    is_yes_no: bool

    @staticmethod
    def of(table: Table, frame: Frame, bars: Bars) -> "GroupLayout":
        """The frame's rows have a value for every grouping."""
        design, observed = frame.design, frame.observed
        groupings = groupings_of(table, design, bars)
        slopes = {
            groups: [*_possible_slopes(table, design, groups, each)] for groups, each in groupings.items()
        }
        return GroupLayout(groupings, slopes, bool(((observed == 0) | (observed == 1)).all()))

    def cells_in(self, bars: Bars, groups: Node) -> dict[frozenset[Node], Node]:
        """For each term, the grouping that does no more than let its effect differ between these groups."""
        levels = {frozenset(names_of(each)): each for each in groupings_in(bars) if not slopes_of(bars, each)}
        return {
            frozenset(each.slope): cells
            for each in self.slopes.get(groups, ())
            if each.cells and (cells := levels.get(frozenset(names_of(cells_of(groups, each.slope)))))
        }

    def units(self, bars: Bars) -> list[Node]:
        """The groupings that are not just the cells of another."""
        groupings = groupings_in(bars)
        cells = {each for groups in groupings for each in self.cells_in(bars, groups).values()}
        return [groups for groups in groupings if groups not in cells]

    def differing(self, bars: Bars, groups: Node) -> set[frozenset[Node]]:
        """The terms of which each group has its own effect, in either form."""
        return {*map(frozenset, slopes_of(bars, groups)), *self.cells_in(bars, groups)}

    def with_effect(self, bars: Bars, groups: Node, slope: Slope) -> Bars:
        """The parts of an interaction come too."""
        for each in self.slopes.get(groups, ()):
            if set(each.slope) <= set(slope) and frozenset(each.slope) not in self.differing(bars, groups):
                bars = (
                    with_cells(bars, groups, each.slope)
                    if each.cells
                    else with_slopes(bars, groups, [each.slope])
                )
        return bars

    def without_effect(self, bars: Bars, groups: Node, slope: Slope) -> Bars:
        """Interactions that hold it go too."""
        for term, cells in self.cells_in(bars, groups).items():
            if set(slope) <= term:
                bars = without_grouping(bars, cells)
        return without_slope(bars, groups, slope)

    def with_usual_slopes(self, bars: Bars, settled: Collection[tuple[Node, frozenset[Node]]] = ()) -> Bars:
        """Every slope that the data can bear, first predictors first, apart from those already `settled`.

        Taking a slope for the same in all groups, where it is not, makes its test far too ready to find an
        effect. The opposite mistake costs only a little power.
        """
        units, fitted = self.units(bars), list(self.groupings.values())
        grouped_by = {name for groups in units for name in names_of(groups)}
        for groups in units:
            possible = self.slopes[groups]
            for each in possible:
                present, sloped = self.differing(bars, groups), set(map(frozenset, slopes_of(bars, groups)))
                absent = [other for other in possible if frozenset(other.slope) not in present]
                if (
                    each not in absent
                    or not each.is_common
                    or (groups, frozenset(each.slope)) in settled
                    or any(set(other.slope) < set(each.slope) for other in absent)
                    or any(grouped_by.intersection(variable_names(node)) for node in each.slope)
                    or (each.cells and any(_are_same(each.cells, other) for other in fitted))
                ):
                    continue
                width = (
                    1
                    + each.width
                    + sum(other.width for other in possible if frozenset(other.slope) in sloped)
                )
                if each.cells and self._bears_cells(each.cells, possible, fitted):
                    bars = with_cells(bars, groups, each.slope)
                    fitted.append(each.cells)
                elif self._bears(self.groupings[groups], width):
                    bars = with_slopes(bars, groups, [each.slope])
        return bars

    def _bears_cells(
        self, cells: Grouping, possible: Sequence[PossibleSlope], fitted: Sequence[Grouping]
    ) -> bool:
        """Many crossed cells would make the fit slow, where slopes do not."""
        others = [*fitted, *(each.cells for each in possible if each.cells and each.is_common)]
        rows = len(cells.rows) * (1 / _YES_NO_ROWS_PER_COLUMN if self.is_yes_no else _MOST_CELLS_PER_ROW)
        return cells.count < rows and (
            cells.count <= _MOST_UNASKED_CROSSED / 2 or all(cells.lies_within(each) for each in others)
        )

    def _bears(self, grouping: Grouping, width: int) -> bool:
        finest = max(self.groupings.values(), key=lambda each: each.count)
        effects = grouping.count * width
        return (
            width <= min(_MOST_UNASKED_COLUMNS, grouping.count - 1)
            and effects * (_YES_NO_ROWS_PER_COLUMN if self.is_yes_no else 1) < len(grouping.rows)
            and (effects <= _MOST_UNASKED_CROSSED or finest.lies_within(grouping))
        )


def _are_same(one: Grouping, other: Grouping) -> bool:
    return one.count == other.count and one.lies_within(other)


def reused_labels(
    table: Table, frame: Frame, groupings: Mapping[Node, Grouping], crossed: Collection[tuple[str, str]]
) -> list[Reuse]:
    """Mice 1 to 5 under each treatment may be five mice or fifteen, and the labels cannot tell which.

    `crossed` has the pairs that the user has answered for.
    """
    answered, taken = set(map(frozenset, crossed)), {frozenset(names_of(groups)) for groups in groupings}
    # Cells that follow from one answer say nothing about the next question.
    units = {
        groups: each
        for groups, each in groupings.items()
        if not (each.outer_count and frozenset([each.columns[0].name, each.columns[-1].name]) in answered)
    }
    design = frame.design
    treatments, found = list(_treatments(table, design)), []
    # People name the larger unit first, so the last is the likeliest to lie within another.
    for groups, inner in reversed(list(units.items())):
        own = names_of(groups)
        finer = [each for each in units.values() if each.count > inner.count and each.lies_within(inner)]
        larger = [each for each in units.values() if _recurs(inner, each)]
        for outer in (
            *larger,
            *_likeliest(design, inner, [each for each in treatments if _recurs(inner, each)]),
        ):
            names = tuple(each.name for each in outer.columns if each.name not in own)
            if (
                names
                # A pupil who is found in two years shows that the school is the same in both.
                and all(part.lies_within(outer) for part in finer)
                and frozenset([*own, *names]) not in taken
                and frozenset([own[0], names[0]]) not in answered
                and not _keep_their_levels(frame, inner, outer)
            ):
                nested, schema = Grouping.of(table, [*own, *names], design.rows), design.schema
                constant = (at for at in schema.predictors if not nested.varies_within(design.variable(at)))
                found.append(Reuse(groups, names, frozenset(schema.variables[at].node for at in constant)))
    return list(dict.fromkeys(found))


def _keep_their_levels(frame: Frame, inner: Grouping, outer: Grouping) -> bool:
    """A label that is high under one value of `outer` is high under the others, as only one group would be.

    The predictors are allowed for first, since different groups with one label may have had the same dose.
    """
    design = frame.design
    residuals = least_squares(design.uncentred(), frame.observed, None, design.schema.intercept).residuals
    return shared_level_p_value(residuals, inner.codes, outer.codes) < _SAME_GROUP_P


def _likeliest(design: Design, inner: Grouping, outers: Sequence[Grouping]) -> list[Grouping]:
    """First those that keep each group's rows together. Beside one, a number with more values is a time."""
    variables = design.schema.variables
    categories = {name for each in variables if each.levels for name in variable_names(each.node)}
    together = [each for each in outers if lie_in_runs(inner.codes * each.count + each.codes)]
    most = min((each.count for each in together), default=_MOST_TREATMENTS)
    kept = (
        each
        for each in outers
        if each.columns[0].name in categories or each.count <= most or each in together
    )
    return sorted(
        kept, key=lambda each: (each not in together, each.columns[0].name not in categories, each.count)
    )


def _treatments(table: Table, design: Design) -> Iterator[Grouping]:
    """The predictors that have few values."""
    for name in design.schema.predictor_columns:
        column = table[name]
        has_few = len(np.unique(column.data.take(design.rows[:_ROWS_SCREENED]))) <= _MOST_TREATMENTS
        if has_few and not (column.missing_count and column.missing()[design.rows].any()):
            checkpoint()
            yield Grouping.of(table, [name], design.rows)


def _recurs(inner: Grouping, outer: Grouping) -> bool:
    """Most labels meet most values of `outer`, and in several rows, as they would if each were a group."""
    rows, possible = len(inner.rows), inner.count * outer.count
    if possible > 2 * rows:
        return False
    cells = np.count_nonzero(np.bincount(inner.codes * outer.count + outer.codes))
    return bool(max(inner.count, outer.count, possible / 2) < cells <= rows / 1.5)
