"""From the cells below a heading to columns, the same way for short and long tables."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regdesk.data.cells.answers import MOST_ANSWERS, as_answers, on_shared_scales
from regdesk.data.cells.arrow import Texts, codes_of, pick
from regdesk.data.cells.columns import as_plain_numbers, column_of, column_of_codes
from regdesk.data.cells.durations import clock_named, past_midnight
from regdesk.data.cells.numbers import decimal_mark
from regdesk.data.column import Column, Kind, relabelled
from regdesk.data.edits.kinds import with_kind
from regdesk.data.readers.arithmetic import Cells
from regdesk.data.readers.conversions import note_conversions
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.heading import TableHeader
from regdesk.data.readers.names import unique_names
from regdesk.data.readers.reading import FileReading
from regdesk.data.readers.rows import Row, filled
from regdesk.data.readers.totals import set_totals_aside
from regdesk.engine.arrays import Ints
from regdesk.support.progress import checkpoint

_END_ROWS = 25


def settle_decimal(columns: Iterable[Texts], reading: FileReading) -> None:
    """Finds the file's decimal mark. Between semicolons, 2.664 is as ambiguous as 2,664."""
    if reading.options.decimal is None:
        doubtful = ",." if reading.options.separator == ";" else ","
        reading.found(decimal=decimal_mark(columns, doubtful) or ".")


def columns_of(
    cells: dict[int, Cells], heading: TableHeader, sample: Sequence[Row], bottom: Grid, reading: FileReading
) -> list[Column]:
    """`sample` is the first rows, and `bottom` ends with the last. `cells` is emptied, to save memory."""
    ending = enumerate(reversed(bottom.rows[-_END_ROWS:]))
    set_totals_aside(cells, next((at for at, row in ending if not filled(row)), 0), heading.profile, reading)
    heading.body.note(reading.notices)
    used = [at for at, each in cells.items() if heading.names[at] or not _is_blank(each)]
    aside = np.array(list(reading.set_aside), dtype=np.int64)
    names = unique_names([heading.names[at] for at in used], reading.notices)
    cases = np.delete(np.arange(len(cells[0])), aside) if len(aside) else aside
    # The cases alone decide how a column is read, so that a total changes no type, level or score.
    columns, totals = [], []
    for name, at in zip(names, used, strict=True):
        checkpoint()
        whole = cells.pop(at)
        columns.append(
            _column(name, heading.labels[at], _only(whole, cases) if len(aside) else whole, reading)
        )
        totals += [_only(whole, aside)] if len(aside) else []
    columns = on_shared_scales(_with_codes_read_alike(columns, reading), list(filter(reading.kind_of, names)))
    samples = [[cell for row in sample if isinstance(cell := row[at], str)] for at in used]
    note_conversions(columns, samples, reading)
    if heading.rows and not heading.names[used[0]] and reading.kind_of(names[0]) is None:
        columns[0] = _as_row_names(columns[0])
    for at, others in enumerate(totals):
        columns[at] = _with_totals(columns[at], cases, others, aside, reading)
    return columns


def _is_blank(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray) and cells.dictionary[:2].to_pylist() == [""]


def _only(cells: Cells, rows: Ints) -> Cells:
    """These rows, without the texts that only other rows have."""
    if isinstance(cells, np.ndarray):
        return cells[rows]
    kept = pick(cells.indices, rows).dictionary_encode()
    return pa.DictionaryArray.from_arrays(kept.indices, cells.dictionary.take(kept.dictionary))


def _column(name: str, label: str, cells: Cells, reading: FileReading) -> Column:
    if isinstance(cells, np.ndarray):
        return replace(Column.numeric(name, cells), label=label)
    texts, codes, kind = cells.dictionary, codes_of(cells), reading.kind_of(name)
    convention = reading.options.convention
    if (clock := clock_named(f"{name} {label}")) and ":" in "".join(texts[:MOST_ANSWERS].to_pylist()):
        kind, convention = kind or Kind.DURATION, replace(convention, clock=convention.clock or clock)
    column = column_of_codes(name, texts, codes, kind, convention)
    if column.kind is Kind.DURATION:
        column = past_midnight(column, convention)
    elif kind is Kind.NUMERIC and column.missing_count == len(column):
        answers = as_answers(column_of_codes(name, texts, codes, Kind.CATEGORICAL, convention), insisted=True)
        column = as_plain_numbers(answers) if answers else column
    elif column.kind is Kind.CATEGORICAL and column.missing_count:
        places = [at for at, text in enumerate(texts.to_pylist()) if text.strip() == "NA"]
        if places and "NA" not in (*column.levels, *convention.missing):
            reading.na_counts[name] = int(np.isin(codes, places).sum())
    return replace(column, label=label)


def _with_totals(column: Column, cases: Ints, totals: Cells, aside: Ints, reading: FileReading) -> Column:
    """The column of the `cases`, with the cells of the rows set `aside` back in their places."""
    kind = Kind.IDENTIFIER if column.is_text else Kind.NUMERIC if column.as_scores else column.kind
    convention = replace(reading.options.convention, duration_unit=column.time_unit, clock=column.clock)
    if isinstance(totals, np.ndarray):
        extra = with_kind(Column.numeric("", totals), kind, convention)
    else:
        extra = column_of_codes("", totals.dictionary, codes_of(totals), kind, convention)
    levels = tuple(dict.fromkeys(column.levels + extra.levels))
    if column.kind is Kind.ORDINAL:
        # Total has no place in the order.
        column = replace(column, missing_levels=column.missing_levels + levels[len(column.levels) :])
    values = np.empty(len(cases) + len(aside), dtype=column.values.dtype)
    values[cases] = column.values
    values[aside] = relabelled(extra.values, extra.levels, levels) if column.is_text else extra.values
    strays = {int(cases[row]): text for row, text in column.stray_text.items()}
    strays |= {int(aside[row]): text for row, text in extra.stray_text.items()}
    return replace(column, values=values, levels=levels, stray_text=dict(sorted(strays.items())))


def _with_codes_read_alike(columns: list[Column], reading: FileReading) -> list[Column]:
    """Makes numeric a column of numbers and codes, such as QNS, that other columns have as gaps."""
    strays = {
        text for column in columns if column.kind is Kind.NUMERIC for text in column.stray_text.values()
    }
    codes = set(filter(re.compile("[A-Z]{2,5}").fullmatch, strays))
    convention = reading.options.convention

    def alike(column: Column) -> Column:
        is_open = column.kind is Kind.CATEGORICAL and reading.kind_of(column.name) is None
        if not is_open or len(column.levels) > MOST_ANSWERS or codes.isdisjoint(column.levels):
            return column
        others = column_of("", [level for level in column.levels if level not in codes], None, convention)
        if others.kind is not Kind.NUMERIC or others.missing_count or not len(others):
            return column
        reading.na_counts.pop(column.name, None)
        return with_kind(column, Kind.NUMERIC, convention)

    return list(map(alike, columns)) if codes else columns


def _as_row_names(column: Column) -> Column:
    """Makes an identifier of distinct whole numbers, which R and pandas write as row names."""
    values = column.values
    if column.kind is not Kind.NUMERIC or not (np.abs(values) < 2**31).all() or (values % 1).any():
        return column
    ordered, codes = np.unique(values.astype(np.int64), return_inverse=True)
    if len(ordered) < len(values):
        return column
    return Column(column.name, Kind.IDENTIFIER, codes.astype(np.int32), tuple(map(str, ordered.tolist())))
