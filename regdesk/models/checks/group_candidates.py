"""The variables that could be what groups a model's rows."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.edits.kinds import as_labels
from regdesk.engine.arrays import Floats, Ints, distinct_values
from regdesk.engine.correlation import correlation
from regdesk.engine.grouping import follows, lie_in_runs
from regdesk.formula.parser import parse
from regdesk.formula.syntax import variable_names
from regdesk.models.model import Model
from regdesk.models.parts import sampled
from regdesk.support.progress import checkpoint

_FEWEST_GROUPS, _FEWEST_WHEN_NESTED = 5, 4
_UNEVEN, _NEAR = 0.4, 0.6
"""A coefficient of variation, and a correlation."""


def group_count(column: Column, rows: Ints, groups: Ints) -> int:
    """Without the rows that have a gap."""
    return int(groups.max()) + 1 - (int(column.missing()[rows].sum()) if column.missing_count else 0)


def could_be_units(
    model: Model, residuals: Floats, column: Column, groups: Ints, codes: Floats | None
) -> bool:
    """Not a missing predictor, as a few categories or a measurement are, nor bands of the outcome."""
    known = group_count(column, model.rows, groups)
    if known < _FEWEST_GROUPS:
        return False
    for values in (model.frame.observed, residuals):
        means = np.bincount(groups, values) / np.bincount(groups)
        if codes is not None and follows(codes[:known], means[:known]):
            return False
    if codes is not None and _is_quantity(model, groups, codes):
        return False
    count = int(groups.max()) + 1
    lowest, highest = np.full(count, math.inf), np.full(count, -math.inf)
    np.minimum.at(lowest, groups, model.frame.observed)
    np.maximum.at(highest, groups, model.frame.observed)
    order = np.argsort(lowest)
    return bool((highest[order[:-1]] > lowest[order[1:]]).any())


def _is_quantity(model: Model, groups: Ints, codes: Floats) -> bool:
    """Like years of service beside age: scattered, in a histogram's uneven heaps, and near a predictor."""
    sizes = np.bincount(groups)
    if lie_in_runs(groups) or sizes.std() < _UNEVEN * sizes.mean():
        return False
    rows = sampled(model)
    return any(
        abs(correlation(codes[groups[rows]], line)) > _NEAR
        for index in model.schema.predictors
        if not model.schema.variables[index].levels
        for line in np.atleast_2d(model.design.variable(index, rows))
    )


def grouping_candidates(
    model: Model, fewest: int = _FEWEST_WHEN_NESTED
) -> Iterator[tuple[Column, Ints, Floats | None]]:
    """Each variable whose values repeat, with every row's group and, if it is numeric, each group's value."""
    table = model.table
    inside = {name for node in model.schema.formula.variables for name in variable_names(node)}
    inside.update(model.spec.columns)
    inside.update(name for text in model.spec.other_steps_use for name in variable_names(parse(text)))
    for name in (waiting := list(inside)):
        if name in table and table[name].expression:
            sources = set(variable_names(parse(table[name].expression))) - inside
            inside |= sources
            waiting += sources
    # Giving each animal its own level leaves the effects of the other predictors to differ between them.
    units = {
        names[0]
        for index in model.schema.predictors
        if len(model.schema.variables[index].levels) >= _FEWEST_GROUPS
        and len(names := variable_names(model.schema.variables[index].node)) == 1
        and sum(index in term.variables for term in model.schema.terms) == 1
        and table[names[0]].kind is not Kind.ORDINAL
    }
    rows = model.rows if table.frequencies is None else np.unique(model.rows)
    for column in map(as_labels, table.columns_where(_may_hold_groups, tuple(rows[:50].tolist()))):
        if column.name in units:
            coded = _coded(column, model.rows)
            if coded and not _within_clusters(model, coded[0]):
                yield column, *coded
        if column.name in inside or column.counts_cases:
            continue
        if coded := _coded(column, model.rows):
            repeats = coded[0].max() < 0.9 * len(rows)
            if (
                repeats
                and group_count(column, model.rows, coded[0]) >= fewest
                and not _within_clusters(model, coded[0])
            ):
                yield column, *coded


def _may_hold_groups(column: Column, rows: tuple[int, ...]) -> bool:
    # The first row settles it for nearly every measurement.
    return column.is_text or (not column.data.item(rows[0]) % 1 > 0 and _are_whole(column.data.take(rows)))


def _are_whole(values: Floats) -> bool:
    return not (np.abs(values - np.round(values)) > 0).any()


def _coded(column: Column, rows: Ints) -> tuple[Ints, Floats | None] | None:
    """A row with a gap is a group of its own."""
    checkpoint()
    values, gaps = column.data[rows], column.missing()[rows] if column.missing_count else None
    known = values if gaps is None else values[~gaps]
    if 2 * len(known) < len(rows) or not (column.is_text or _are_whole(known)):
        return None
    codes, groups = distinct_values(known)
    if gaps is not None:
        known_groups, groups = groups, len(codes) - 1 + np.cumsum(gaps)
        groups[~gaps] = known_groups
        codes = np.append(codes, np.full(len(rows) - len(known), np.median(codes)))
    ordered = (column.kind is Kind.ORDINAL or not column.is_text) and codes.min() < codes.max()
    return groups, codes.astype(np.float64) if ordered else None


def _within_clusters(model: Model, groups: Ints) -> bool:
    if model.clusters is None:
        return False
    of_group = np.zeros(int(groups.max()) + 1, dtype=np.intp)
    of_group[groups] = model.clusters
    return bool((of_group[groups] == model.clusters).all())
