"""Columns put end to end, or onto other rows, with their labels, levels and missing codes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind, level_counts, relabelled
from regdesk.data.edits.kinds import in_unit
from regdesk.data.edits.shape import filled, gaps_for
from regdesk.data.ordinal import scores_of
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint


def as_new(column: Column) -> Column:
    """With no memory of a file, an expression or edits: a step's result is where its history starts."""
    if column.expression or column.edited or column.source_name or column.renamed_levels:
        return replace(column, expression="", ends_from=(), edited=False, source_name="", renamed_levels=())
    return column


def grouped_if_repeated(column: Column) -> Column:
    """An identifier that names several rows has become a group, which models can use."""
    repeats = column.kind is Kind.IDENTIFIER and level_counts(column).max(initial=0) > 1
    return replace(column, kind=Kind.CATEGORICAL) if repeats else column


def blank_like(column: Column, count: int) -> Column:
    return replace(column, values=gaps_for(column, count), stray_text={})


def _nature(column: Column) -> str:
    if column.is_text:
        return "categories or text"
    return {Kind.DATE: "dates", Kind.DURATION: "durations"}.get(column.kind, "numbers")


def check_alike(one: Column, other: Column, where: str = "") -> None:
    if _nature(one) != _nature(other):
        raise UserError(
            f"{one.name} holds {_nature(one)}, but {other.name}{where} holds {_nature(other)}. Give them the "
            "same type first."
        )


def end_to_end(columns: Sequence[Column], warnings: list[str]) -> Column:
    """Under the name and settings of the first that holds anything. Every value keeps its meaning."""
    checkpoint()
    held = [column for column in columns if filled(column).any()] or [columns[0]]
    first, holding = held[0], set(held)
    for column in held:
        check_alike(first, column)
    parts = [column if column in holding else blank_like(first, len(column)) for column in columns]
    if first.kind is Kind.DURATION:
        parts = [in_unit(part, first.time_unit) for part in parts]
    elif len(units := list(dict.fromkeys(column.unit for column in held if column.unit))) > 1:
        warnings.append(f"{first.name} and what joins it are in different units: {listed(units)}.")
    labels = _shared_labels(parts)
    if labels is None:
        warnings.append(
            f"Codes or scores mean different things in {first.name} and what joins it, so they go."
        )
    joined = _texts(parts, labels) if first.is_text else _numbers(parts, labels)
    if not any(part.missing_codes or part.missing_ranges or part.missing_levels for part in parts):
        return joined
    if joined.missing_count == sum(part.missing_count for part in parts):
        return joined
    warnings.append(
        f"What marks a missing value in {first.name} or in what joins it is a real value in the other, so "
        "the marked cells are emptied."
    )
    emptied = [
        replace(p, values=p.data, missing_codes=(), missing_ranges=(), missing_levels=()) for p in parts
    ]
    return end_to_end(emptied, [])


def _shared_labels(parts: Sequence[Column]) -> dict[float, str] | None:
    """None where two parts give a code different labels, or a label different codes."""
    labels: dict[float, str] = {}
    for part in parts:
        known = set(labels.values())
        for code, text in part.value_labels.items():
            if labels[code] != text if code in labels else text in known:
                return None
            labels[code] = text
    return labels


def _numbers(parts: Sequence[Column], labels: dict[float, str] | None) -> Column:
    first, starts = parts[0], np.cumsum([0, *map(len, parts)]).tolist()
    are_scores = labels is not None and all(part.as_scores for part in parts)
    return replace(
        first,
        kind=Kind.NUMERIC if first.as_scores and not are_scores else first.kind,
        as_scores=are_scores,
        values=np.concatenate([part.values for part in parts]),
        value_labels=labels or {},
        missing_codes=tuple(dict.fromkeys(code for part in parts for code in part.missing_codes)),
        missing_ranges=tuple(dict.fromkeys(span for part in parts for span in part.missing_ranges)),
        stray_text={
            start + row: text
            for start, part in zip(starts, parts, strict=False)
            for row, text in part.stray_text.items()
        },
    )


def _texts(parts: Sequence[Column], labels: dict[float, str] | None) -> Column:
    first = parts[0]
    levels = tuple(dict.fromkeys(level for part in parts for level in part.levels))
    kind = first.kind if all(part.kind is first.kind for part in parts) else Kind.CATEGORICAL
    if kind is Kind.ORDINAL and labels is None:
        kind = Kind.CATEGORICAL
    elif kind is Kind.ORDINAL and levels != first.levels:
        scores = {level: s for part in parts for level, s in zip(part.levels, scores_of(part), strict=True)}
        order = [scores[level] for level in first.levels if level not in first.missing_levels]
        levels = tuple(sorted(levels, key=scores.__getitem__, reverse=order[:1] > order[-1:]))
    codes = [
        p.values if p.levels == levels[: len(p.levels)] else relabelled(p.values, p.levels, levels)
        for p in parts
    ]
    return replace(
        first,
        kind=kind,
        values=np.concatenate(codes),
        levels=levels,
        value_labels=labels or {},
        missing_levels=tuple(dict.fromkeys(level for part in parts for level in part.missing_levels)),
    )
