"""What holds for columns from any kind of file: the user's types and missing marks, and no infinity."""

from dataclasses import replace
from itertools import compress

import numpy as np

from regdesk.data.cells.answers import as_answers, has_unknown_order
from regdesk.data.cells.arrow import texts_of
from regdesk.data.cells.columns import column_of_codes, without_missing_codes
from regdesk.data.column import Column, Kind, number_text
from regdesk.data.edits.kinds import in_unit, with_kind
from regdesk.data.ordinal import answers_text
from regdesk.data.readers.limits import check_size
from regdesk.data.readers.reading import FileReading, UnreadableData, WrongChoice
from regdesk.data.readers.stored import as_categories
from regdesk.engine.blocks import for_each
from regdesk.support.phrases import listed, row_numbers, suggestion
from regdesk.support.progress import checkpoint

_USUAL_CODES = (-99, -999, -9999)
_MOST_NAMED = 5


def finished(columns: list[Column], reading: FileReading) -> list[Column]:
    if not columns or not len(columns[0]):
        raise UnreadableData("holds no data.")
    check_size(len(columns[0]), len(columns), 0)
    names = [column.name for column in columns]
    folded = {name.casefold() for name in names}
    for name, _ in reading.options.types:
        if name.casefold() not in folded:
            raise WrongChoice(
                f"has no column “{name}” to give a type to.{suggestion(name, names)}", "--column-type"
            )
    done = []
    for column in for_each(_finite, columns, len(columns[0])):
        checkpoint()
        column = _with_missing_marks(_with_kind(column, reading), reading)
        unit = reading.options.duration_unit
        done.append(in_unit(column, unit) if unit and column.kind is Kind.DURATION else column)
    _note_durations(done, reading)
    _note_orders(done, reading)
    _note_strays(done, reading)
    if coded := list(compress(names, for_each(_looks_coded, done, len(done[0])))):
        reading.note(
            f"The only negative value in {listed(coded)} is a code such as -99. It was read as a number: "
            "if it means “missing”, add it under “Also missing”.",
            "--missing",
        )
    return done


def _finite(column: Column) -> Column:
    if column.is_text or not (rows := np.flatnonzero(np.isinf(column.values))).size:
        return column
    strays = {row: "Inf" if column.values[row] > 0 else "-Inf" for row in rows.tolist()}
    values = np.where(np.isinf(column.values), np.nan, column.values)
    return replace(column, values=values, stray_text=dict(sorted({**column.stray_text, **strays}.items())))


def _with_kind(column: Column, reading: FileReading) -> Column:
    """Applies the user's type to a column from a file that stores types."""
    kind = reading.kind_of(column.name)
    if kind is None or kind is column.kind:
        return column
    is_scale = kind is Kind.NUMERIC and not column.value_labels and as_answers(column, insisted=True)
    if is_scale or {kind, column.kind} & {Kind.ORDINAL, Kind.DURATION}:
        return with_kind(column, kind, reading.options.convention)
    if column.is_text and kind.is_text:
        return replace(column, kind=kind)
    if column.kind is Kind.NUMERIC and kind is Kind.CATEGORICAL:
        return as_categories(column)
    convention = reading.options.convention
    if column.is_text:
        behind = {label: number_text(code) for code, label in column.value_labels.items()}
        texts, codes = [behind.get(level, level) for level in column.levels], column.data
    else:
        distinct, codes = np.unique(column.data, return_inverse=True)
        texts = ["" if np.isnan(value) else column.spell(value) for value in distinct]
    if column.value_labels or not column.is_text:
        convention = replace(convention, decimal=".")
    changed = column_of_codes(column.name, texts_of(texts), codes, kind, convention)
    return replace(changed, label=column.label, value_labels=column.value_labels)


def _with_missing_marks(column: Column, reading: FileReading) -> Column:
    if not (marks := reading.options.missing):
        return column
    if column.used_as is Kind.NUMERIC and column.kind is not Kind.DURATION:
        return replace(column, values=without_missing_codes(column.values, reading.options.convention))
    coded = [label for code, label in column.value_labels.items() if number_text(code) in marks]
    more = [
        level for level in (*marks, *coded) if level in column.levels and level not in column.missing_levels
    ]
    return replace(column, missing_levels=(*column.missing_levels, *more))


def _note_durations(columns: list[Column], reading: FileReading) -> None:
    if titles := [column.title for column in columns if column.kind is Kind.DURATION]:
        reading.choices += ("duration_unit", "clock") if reading.options.clock else ("duration_unit",)
        reading.note(
            f"Read {listed(titles)} as time elapsed. Variable settings change the unit.", "--duration-unit"
        )


def _note_orders(columns: list[Column], reading: FileReading) -> None:
    orders: dict[str, list[str]] = {}
    for column in columns:
        chosen = reading.kind_of(column.name)
        if chosen and has_unknown_order(column):
            reading.notices.append(
                f"The order of {column.name} is not known, and is only alphabetical: {answers_text(column)}. "
                "Give the right one in Variable settings, or in a formula with factor(…, levels = c(…))."
            )
        elif column.kind is Kind.ORDINAL and (scale := answers_text(column)):
            use = "numbers" if column.as_scores else "groups"
            orders.setdefault(f"ordinal, in use as {use}: {scale}", []).append(column.name)
        elif chosen is Kind.NUMERIC and column.value_labels:
            orders.setdefault(f"scores: {answers_text(column)}", []).append(column.name)
    for order, names in list(orders.items())[:_MOST_NAMED]:
        reading.notices.append(f"Read {listed(names)} as {order}.")


def _note_strays(columns: list[Column], reading: FileReading) -> None:
    notices, aside = reading.notices, reading.set_aside.keys()
    columns = [column for column in columns if not column.stray_text.keys() <= aside]
    for column in columns[:_MOST_NAMED]:
        rows = [row for row in column.stray_text if row not in aside]
        examples = listed(
            [f"“{text[:30]}”" for text in dict.fromkeys(column.stray_text[row] for row in rows[:3])]
        )
        among = {Kind.DATE: "dates", Kind.DURATION: "durations"}.get(column.kind, "numbers")
        notices.append(
            f"{column.name} has text among its {among}, which counts as missing: {examples} in "
            f"{row_numbers(rows)}."
        )
    if more := [column.name for column in columns[_MOST_NAMED:]]:
        notices.append(f"Text also counts as missing in {listed(more)}.")


def _looks_coded(column: Column) -> bool:
    if column.kind is not Kind.NUMERIC or (lowest := np.fmin.reduce(column.data)) not in _USUAL_CODES:
        return False
    return bool(((column.data < 0) == (column.data == lowest)).all())
