"""Settings for several variables at once, which the editor shows as if they were one."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from regdesk.data.cells import Convention
from regdesk.data.cells.answers import ordered
from regdesk.data.column import Column, Kind, level_counts, level_order, number_text
from regdesk.data.edits.kinds import missing_codes_text
from regdesk.data.ordinal import scores_of
from regdesk.project.document import Document
from regdesk.project.edits.variables import Level, Settings, drafted, with_settings
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

MOST_LEVELS = 1000


@dataclass(frozen=True)
class Pooled:
    """What drafts of the variables have between them. None stands where they differ."""

    drafts: Sequence[Column]
    levels: tuple[Level, ...]
    counts: dict[str, int]
    missing_codes: str | None
    disagree: bool
    """Some variable has another order of the levels, or other scores."""


def _has_listed_levels(column: Column) -> bool:
    return column.used_as is Kind.CATEGORICAL and len(column.levels) <= MOST_LEVELS and not column.expression


def _common_order(columns: Sequence[Column]) -> tuple[str, ...]:
    """One that keeps each variable's own, where there is such an order."""
    levels = tuple(dict.fromkeys(level for column in columns for level in column.levels))
    if len(columns) > 1 and all(column.levels == level_order(column.levels) for column in columns):
        return level_order(levels)
    sorter = TopologicalSorter[str](dict.fromkeys(levels, ()))
    for column in columns:
        for lower, higher in pairwise(column.levels):
            sorter.add(higher, lower)
    try:
        return tuple(sorter.static_order())
    except CycleError:
        return levels


def _common_scores(columns: Sequence[Column], whole: Column) -> dict[str, float]:
    """The variables' own where those agree, and otherwise those that all their levels would get together."""
    pairs = {pair for column in columns for pair in zip(column.levels, scores_of(column), strict=True)}
    if len(pairs) == len(dict(pairs)):
        return dict(pairs)
    whole = ordered(whole)
    return dict(zip(whole.levels, scores_of(whole), strict=True))


def pooled(drafts: Sequence[Column]) -> Pooled:
    listed = list(filter(_has_listed_levels, drafts))
    if len({level for column in listed for level in column.levels}) > MOST_LEVELS:
        listed = []
    order, scores = _common_order(listed), {}
    ticks: dict[str, set[bool]] = {level: set() for level in order}
    counts = dict.fromkeys(order, 0)
    for column in listed:
        for level, count in zip(column.levels, level_counts(column).tolist(), strict=True):
            ticks[level].add(level in column.missing_levels)
            counts[level] += count
    if listed and all(column.kind is Kind.ORDINAL for column in listed):
        missing = tuple(level for level in order if True in ticks[level])
        whole = Column(
            "", Kind.CATEGORICAL, np.arange(len(order), dtype=np.int32), order, missing_levels=missing
        )
        scores = _common_scores(listed, whole)
        along = [scores[level] for level in order if level not in missing]
        if (
            len(listed) > 1
            and len(set(along)) == len(along)
            and along not in (sorted(along), sorted(along)[::-1])
        ):
            order = tuple(sorted(order, key=scores.__getitem__))

    def differs(column: Column) -> bool:
        own = set(column.levels)
        in_order = column.levels == tuple(level for level in order if level in own)
        return not in_order or bool(
            scores and scores_of(column) != [scores[level] for level in column.levels]
        )

    levels = tuple(
        Level(
            level,
            level,
            True in ticks[level] if len(ticks[level]) == 1 else None,
            number_text(scores[level]) if scores else None,
        )
        for level in order
    )
    codes = {missing_codes_text(column) for column in drafts if not column.is_text}
    return Pooled(drafts, levels, counts, codes.pop() if len(codes) == 1 else None, any(map(differs, listed)))


@dataclass(frozen=True)
class SharedSettings:
    """None leaves each variable as it is."""

    settings: Settings
    """Its name, label and type are not used."""
    kind: Kind | None
    as_scores: bool | None
    same_order: bool
    """Whether every variable gets the order and scores of the levels in `settings`."""


def with_shared_settings(
    document: Document, names: Sequence[str], shared: SharedSettings, convention: Convention
) -> Document:
    """A computed variable keeps its type and levels."""
    given = {level.old: level for level in shared.settings.levels}
    for done, name in enumerate(names):
        checkpoint(done / len(names))
        column = document.table[name]
        kind = column.kind if column.expression else shared.kind or column.kind
        draft = drafted(document.table, name, kind, shared.settings.unit, convention)
        own = [level for level in draft.levels if level in given] if _has_listed_levels(draft) else []
        if shared.same_order:
            own = sorted(own, key=list(given).index)
        levels = (given[level] if shared.same_order else replace(given[level], score=None) for level in own)
        settings = replace(
            shared.settings,
            name=name,
            label=column.label,
            given_unit=column.given_unit,
            kind=kind,
            levels=tuple(levels),
            as_scores=column.as_scores if shared.as_scores is None else shared.as_scores,
        )
        document = with_settings(document, name, settings, convention)
    return document
