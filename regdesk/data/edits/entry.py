"""Putting typed or pasted text into cells."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells import Ambiguity, Convention, column_of, convention_for
from regdesk.data.column import NO_LEVEL, Column, Kind, number_text
from regdesk.data.edits.kinds import codes_of_levels, convention_in
from regdesk.data.edits.levels import in_order_of, with_newcomers_placed
from regdesk.data.edits.shape import filled, gaps_for, without_emptied_levels
from regdesk.data.texts import cell_texts
from regdesk.engine.arrays import Ints

_MOST_ROWS_RETYPED = 5000
_FEW = 10


def convention_of(columns: Iterable[Sequence[str]], answered: Convention) -> Convention:
    """The cells' own decimal mark or, where they are ambiguous, the one answered earlier."""
    try:
        return convention_for(columns, replace(answered, decimal=None))
    except Ambiguity:
        if answered.decimal is None:
            raise
        return answered


def with_cells(column: Column, rows: Ints, texts: Sequence[str], convention: Convention) -> Column:
    """A text for each row, or one for them all. The same column comes back where nothing changes."""
    changed = column
    if not any(texts):
        incoming = Column("", column.used_as, gaps_for(column, len(texts)))
    elif column.automatic_kind and _holds_nothing_else(column, rows):
        incoming = column_of("", texts, None, convention)
        empty = replace(incoming, values=gaps_for(incoming, len(column)), levels=(), stray_text={})
        changed = with_contents(column, empty)
    else:
        if column.is_text and "NA" in column.levels:
            convention = replace(convention, not_missing=("NA",))
        incoming = typed_values(column, texts, convention)
        if column.kind is Kind.DURATION:
            changed = replace(column, clock=incoming.clock)
    if len(texts) == 1:
        incoming = incoming.take(np.zeros(len(rows), dtype=np.intp))
    changed = (
        _with_labels(changed, rows, incoming) if changed.is_text else _with_values(changed, rows, incoming)
    )
    if (
        changed.automatic_kind
        and len(changed) <= _MOST_ROWS_RETYPED
        and (changed.is_text or (changed.stray_text and not changed.as_scores))
    ):
        changed = _retyped(changed, convention)
    return column if same_cells(changed, column) else replace(changed, edited=True)


def typed_values(column: Column, texts: Sequence[str], convention: Convention) -> Column:
    """The texts as cells of this column, with its labels and its unit understood."""
    kind = column.used_as if column.kind is Kind.ORDINAL else column.kind
    return column_of("", _with_labels_understood(column, texts), kind, convention_in(column, convention))


def with_contents(column: Column, source: Column) -> Column:
    """The type and cells of `source`, under the column's own name and settings."""
    is_ordinal = Kind.ORDINAL in (column.kind, source.kind)
    return replace(
        column,
        kind=source.kind,
        values=source.values,
        levels=source.levels,
        stray_text=source.stray_text,
        time_unit=source.time_unit,
        clock=source.clock,
        as_scores=source.as_scores,
        value_labels=source.value_labels if is_ordinal else column.value_labels,
        missing_levels=source.missing_levels if is_ordinal else column.missing_levels,
        missing_codes=source.missing_codes if is_ordinal else column.missing_codes,
    )


def same_cells(one: Column, other: Column) -> bool:
    alike = (one.kind, one.levels, one.stray_text) == (other.kind, other.levels, other.stray_text)
    return alike and np.array_equal(one.values, other.values, equal_nan=True)


def _holds_nothing_else(column: Column, rows: Ints) -> bool:
    others = filled(column)
    others[rows] = False
    return not others.any()


def _with_labels_understood(column: Column, texts: Sequence[str]) -> Sequence[str]:
    """Where codes have labels, either may be typed."""
    if not column.value_labels:
        return texts
    meant = codes_of_levels(column)
    if column.is_text:
        meant = {number_text(code): text for code, text in column.value_labels.items()}
        meant |= {level: level for level in column.levels}
    if column.kind is Kind.ORDINAL:
        answers = {text: text for text in column.value_labels.values()} if column.is_text else meant
        folded = {text.casefold(): answer for text, answer in answers.items()}
        return [meant.get(text.strip()) or folded.get(text.strip().casefold(), text) for text in texts]
    return [meant.get(text.strip(), text) for text in texts]


def _with_values(column: Column, rows: Ints, incoming: Column) -> Column:
    values = column.values.copy()
    values[rows] = incoming.data
    stray = dict(column.stray_text)
    for row in rows[np.isin(rows, list(stray))].tolist():
        del stray[row]
    stray |= {int(rows[place]): text for place, text in incoming.stray_text.items()}
    return replace(column, values=values, stray_text=stray)


def _with_labels(column: Column, rows: Ints, incoming: Column) -> Column:
    if len(incoming.levels) <= _FEW:
        # Searching a million identifiers is far quicker than indexing them.
        places = {level: column.levels.index(level) for level in incoming.levels if level in column.levels}
    else:
        places = {level: code for code, level in enumerate(column.levels)}
    added = tuple(level for level in incoming.levels if level not in places)
    places |= {level: code for code, level in enumerate(added, start=len(column.levels))}
    values = column.values.copy()
    values[rows] = np.array([*map(places.__getitem__, incoming.levels), NO_LEVEL])[incoming.values]
    changed = without_emptied_levels(replace(column, values=values, levels=column.levels + added), column)
    if added and changed.kind is Kind.ORDINAL:
        return with_newcomers_placed(changed, column.levels)
    return in_order_of(changed, changed.levels[: -len(added)]) if added else changed


def _retyped(column: Column, convention: Convention) -> Column:
    """With the type that reading its cells from a file would give."""
    texts = cell_texts(column, np.arange(len(column))).to_pylist()
    convention = convention_in(column, convention)
    if column.is_text:
        convention = convention_of([texts], convention)
    read = column_of("", texts, None, convention if column.is_text else replace(convention, decimal="."))
    if column.is_text and read.is_text and Kind.ORDINAL not in (column.kind, read.kind):
        return replace(column, kind=read.kind)
    return with_contents(column, read)


def begins_with_names(columns: Sequence[Sequence[str]], row_count: int, convention: Convention) -> bool:
    """Whether cells pasted as new columns, beside `row_count` rows, are headed by their names."""
    tops = column_of("", [cells[0] for cells in columns], Kind.NUMERIC, convention)
    if len(columns[0]) < 2 or 2 * len(tops.stray_text) <= len(tops):
        return False
    if len(columns[0]) == row_count + 1:
        return True
    below = (column_of("", cells[1:200], None, convention) for cells in columns)
    return any(
        not body.is_text and column_of("", cells[:1], body.kind, convention).stray_text
        for cells, body in zip(columns, below, strict=True)
    )
