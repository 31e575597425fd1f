"""What the data say of a model's groups before any fit: which slopes can differ, and which labels recur."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.bar_edits import Bars, Slope, groupings_in, names_of, slopes_of, with_slopes
from regdesk.formula.design import Design
from regdesk.formula.frame import Frame
from regdesk.formula.grouping import Grouping
from regdesk.formula.syntax import Node, variable_names
from regdesk.support.progress import checkpoint

_MOST_UNASKED_COLUMNS, _MOST_UNASKED_CROSSED = 6, 1000
_YES_NO_ROWS_PER_COLUMN = 5
_MOST_TREATMENTS, _ROWS_SCREENED = 20, 2000


@dataclass(frozen=True)
class PossibleSlope:
    slope: Slope
    width: int
    is_common: bool
    """Its predictors vary within most of the groups."""


@dataclass(frozen=True)
class Reuse:
    """The labels of some groups recur under each value of other variables. They may mean other groups
    there.
    """

    groups: Node
    outer: tuple[str, ...]

    @property
    def pair(self) -> tuple[str, str]:
        """As `ModelSpec.crossed` holds it."""
        return names_of(self.groups)[0], self.outer[0]


def possible_slopes(design: Design, grouping: Grouping) -> list[PossibleSlope]:
    """Of the terms whose every predictor varies within the groups."""
    schema, shares = design.schema, {}
    for index in schema.predictors:
        checkpoint()
        shares[index] = _share_varying(grouping, design.variable(index))
    return [
        PossibleSlope(
            tuple(schema.variables[at].node for at in term.variables), len(term.columns), least >= 0.5
        )
        for term in schema.terms
        if (least := min((shares[at] for at in term.variables), default=0))
    ]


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
        groupings = {each: Grouping.of(table, names_of(each), design.rows) for each in groupings_in(bars)}
        slopes = {groups: possible_slopes(design, grouping) for groups, grouping in groupings.items()}
        return GroupLayout(groupings, slopes, bool(((observed == 0) | (observed == 1)).all()))

    def with_usual_slopes(self, bars: Bars, settled: Collection[tuple[Node, frozenset[Node]]] = ()) -> Bars:
        """Every slope that the data can bear, first predictors first, apart from those already `settled`.

        Taking a slope for the same in all groups, where it is not, makes its test far too ready to find an
        effect. The opposite mistake costs only a little power.
        """
        grouped_by = {name for groups in self.groupings for name in names_of(groups)}
        for groups, possible in self.slopes.items():
            for each in possible:
                present = set(map(frozenset, slopes_of(bars, groups)))
                absent = [other for other in possible if frozenset(other.slope) not in present]
                width = 1 + each.width + sum(other.width for other in possible if other not in absent)
                if (
                    each.is_common
                    and (groups, frozenset(each.slope)) not in settled
                    and not any(set(other.slope) < set(each.slope) for other in absent)
                    and not any(grouped_by.intersection(variable_names(node)) for node in each.slope)
                    and self._bears(self.groupings[groups], width)
                ):
                    bars = with_slopes(bars, groups, [each.slope])
        return bars

    def _bears(self, grouping: Grouping, width: int) -> bool:
        finest = max(self.groupings.values(), key=lambda each: each.count)
        effects = grouping.count * width
        return (
            width <= min(_MOST_UNASKED_COLUMNS, grouping.count - 1)
            and effects * (_YES_NO_ROWS_PER_COLUMN if self.is_yes_no else 1) < len(grouping.rows)
            and (effects <= _MOST_UNASKED_CROSSED or finest.lies_within(grouping))
        )


def reused_labels(
    table: Table, design: Design, groupings: Mapping[Node, Grouping], crossed: Collection[tuple[str, str]]
) -> list[Reuse]:
    """Mice 1 to 5 under each treatment may be five mice or fifteen, and the data cannot tell which.

    `crossed` has the pairs that the user has answered for.
    """
    outers = [*groupings.values(), *_treatments(table, design)]
    taken = {frozenset(names_of(groups)) for groups in groupings}
    found = []
    # People name the larger unit first, so the last is the likeliest to lie within another.
    for groups, inner in reversed(list(groupings.items())):
        finer = [each for each in groupings.values() if each.count > inner.count and each.lies_within(inner)]
        # A pupil who is found in two years shows that the school is the same in both.
        for outer in (each for each in outers if all(part.lies_within(each) for part in finer)):
            own = names_of(groups)
            reuse = Reuse(groups, tuple(each.name for each in outer.columns if each.name not in own))
            if (
                reuse.outer
                and frozenset([*own, *reuse.outer]) not in taken
                and not any(set(pair) == set(reuse.pair) for pair in crossed)
                and _recurs(inner, outer)
            ):
                found.append(reuse)
    return list(dict.fromkeys(found))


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
