"""The lines of a mixed model's groups, each over the stretch where that group has rows."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.marginal.margin_plots import BESIDE
from regdesk.analyses.plotting.slices import Slices, nearest
from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.grouping import Grouping
from regdesk.models.group_predictions import own_means
from regdesk.models.predictors import table_at
from regdesk.models.random_effects import HasGroups
from regdesk.support.records import dataclass

_POINTS = 25


@dataclass(frozen=True, eq=False)
class OwnLine:
    group: int
    line: int
    """Which of the fit's lines it goes with."""
    x: Floats
    y: Floats
    typical: Floats


def usual_grouping(model: HasGroups, across: str) -> Grouping:
    """One whose slopes along the axis differ, or else the finest that is more than single rows."""
    sloped = [part.grouping for part in model.parts if across in part.columns.design.schema.predictor_columns]
    return next(iter([*sloped, *(each for each in model.groupings if each.count < model.n), model.coarsest]))


def own_lines(slices: Slices, grouping: Grouping, groups: Ints) -> Iterator[OwnLine]:
    """With the effects of the groups that hold each. Those of other groupings are typical."""
    model, spans = slices.model, []
    assert isinstance(model, HasGroups)
    for group in groups.tolist():
        cases = np.flatnonzero((grouping.codes == group) & ~np.isnan(slices.x))
        for line in np.unique(slices.line_of_case[cases]).tolist():
            x = np.unique(slices.x[cases[slices.line_of_case[cases] == line]])
            if not slices.is_grouped:
                x = (np.geomspace if slices.logarithmic and x[0] > 0 else np.linspace)(x[0], x[-1], _POINTS)
            spans.append((group, line, x))
    sizes = [len(x) for _, _, x in spans]
    of_point, lines = np.repeat([span[:2] for span in spans], sizes, axis=0).T
    cases_drawn = table_at(
        slices.grid.predictors, slices.values_at(np.concatenate([x for _, _, x in spans]), lines)
    )
    firsts = grouping.first_places[of_point]
    held_by = {each: each.codes[firsts] for each in model.groupings if grouping.lies_within(each)}
    heights = (np.split(own_means(model, cases_drawn, each), np.cumsum(sizes)[:-1]) for each in (held_by, {}))
    for (group, line, x), y, typical in zip(spans, *heights, strict=True):
        at = nearest(slices.places, x) + BESIDE * (line - (slices.count - 1) / 2) if slices.is_grouped else x
        order = np.argsort(at)
        if not np.ptp(at):
            # A group with one place on the axis gets a short level stroke.
            half = (
                BESIDE / 2
                if slices.is_grouped
                else abs(at[0]) / 20
                if slices.logarithmic
                else np.ptp(slices.places) / 60
            )
            at, order = at[0] + np.array([-half, half]), np.zeros(2, np.intp)
        yield OwnLine(group, line, np.sort(at), y[order], typical[order])


def evenly_chosen(grouping: Grouping, most: int) -> Ints:
    return np.unique(np.linspace(0, grouping.count - 1, min(most, grouping.count)).round().astype(np.intp))
