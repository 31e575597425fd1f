"""How the data were prepared, as a paper's methods say it."""

import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import PureWindowsPath

import numpy as np

from regdesk.data.column import Column, number_text
from regdesk.data.reshaping.recipes import keeps_rows
from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.captions import Captions
from regdesk.formula.conditions import condition_words
from regdesk.formula.functions import ROW_NUMBERS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Name
from regdesk.project.derived import computing_order, excluded_by_hand, names_in, rows_passing
from regdesk.project.document import Document
from regdesk.project.edits.recipes import Binned, Combined, Recoded, Reversed, Scale, Transformed, recognised
from regdesk.project.step_words import left_behind, step_sentence
from regdesk.results.digits import typeset
from regdesk.support.phrases import counted, listed, row_numbers

_MOST_NAMED = 30


def data_sentences(document: Document, used: Collection[str] | None) -> Iterator[str]:
    """Of the variables that are `used`, or of all, and of those that they come from."""
    first = document.steps[0].table if document.steps else document.table
    # Either kind of slash parts the path, as the project may come from another system.
    file = f" ({PureWindowsPath(document.source.path).name})" if document.source else ""
    yield f"The data{file} had {counted(first.row_count, 'row')}."
    said: set[str] = set()
    for step in document.steps:
        # Such a step passes its filters and formulas on to the next stage.
        if not keeps_rows(step.recipe):
            yield from _stage(step.before, None, said)
        yield step_sentence(step, with_exclusions=False)
        if details := [each for each in step.warnings if each != left_behind(step.table)]:
            yield f"({' '.join(details)})"
    yield from _stage(document, used, said)
    if column := document.table.frequency_column:
        table = document.table
        gaps = int(np.count_nonzero(column.missing() & table.included()))
        lacking = f", without the {counted(gaps, 'row')} that gave no number" * bool(gaps)
        yield (
            f"Each row stood for the number of cases in {column.subject}: {table.case_count:,} in "
            f"all{lacking}."
        )


def _stage(document: Document, used: Collection[str] | None, said: set[str]) -> Iterator[str]:
    table = document.table
    captions, computed = Captions.from_columns(table.columns), computing_order(table)
    wanted = set(table.names if used is None else used)
    wanted.update(name for each in document.filters if each.active for name in names_in(each.expression))
    for column in reversed(computed):
        if column.name in wanted:
            wanted.update(names_in(column.expression))
    columns = [column for column in table.columns if column.name in wanted]
    computed = [column for column in computed if column.name in wanted]
    sentences = [
        *_corrections(columns, captions, has_file=document.source is not None),
        *(_computation(column, table, captions) for column in computed[:_MOST_NAMED]),
    ]
    if rest := computed[_MOST_NAMED:]:
        sentences.append(f"Also computed: {_names([column.name for column in rest], captions)}.")
    yield from (sentence for sentence in sentences if sentence not in said)
    said.update(sentences)
    yield from _exclusions(document, captions)


def _names(names: Sequence[str], captions: Captions) -> str:
    return listed([captions.of(Name(name)).text for name in names], _MOST_NAMED)


def _corrections(columns: Sequence[Column], captions: Captions, has_file: bool) -> Iterator[str]:
    if has_file and (edited := [column.name for column in columns if column.edited]):
        yield f"Some values of {_names(edited, captions)} were entered or changed by hand."
    by_codes: dict[tuple[str, ...], list[str]] = {}
    for column in columns:
        codes = (
            *(typeset(number_text(code)) for code in column.missing_codes),
            *(_span(low, high) for low, high in column.missing_ranges),
            *(f"“{level}”" for level in column.missing_levels),
        )
        if codes:
            by_codes.setdefault(codes, []).append(column.name)
    for codes, names in by_codes.items():
        yield f"In {_names(names, captions)}, {listed(codes)} counted as missing."


def _span(low: float, high: float) -> str:
    start, end = (typeset(number_text(each)) for each in (low, high))
    return "values" + f" from {start}" * math.isfinite(low) + f" up to {end}" * math.isfinite(high)


def _computation(column: Column, table: Table, captions: Captions) -> str:
    name = captions.of(Name(column.name)).text
    match recognised(column.expression, table):
        case Scale(items, turned, ends, fewest, is_sum):
            text = (
                f"{name} was the {'sum' if is_sum else 'mean'} of {len(items)} items "
                f"({_names(items, captions)})"
            )
            if turned and ends:
                text += f", with {_names(turned, captions)} reverse-scored {_range(ends)}"
            if fewest == len(items):
                return f"{text}; it needed an answer to every item."
            filled = ", and each gap counted as the mean of the others" * is_sum
            return f"{text}; it needed at least {counted(fewest, 'answer')}{filled}."
        case Combined(items, function, skip_gaps):
            gaps = "using those that had a value" if skip_gaps else "and was missing where any of them was"
            return (
                f"{name} was the {'mean' if function == 'rowMeans' else 'sum'} of {_names(items, captions)}, "
                f"{gaps}."
            )
        case Transformed(_, template) if template == ROW_NUMBERS:
            return f"{name} numbered the rows."
        case Reversed(variable, ends):
            return f"{name} was {_names([variable], captions)}, reverse-scored {_range(ends)}."
        case Binned(variable, points):
            return (
                f"{name} was {captions.of(Name(variable))} in groups, cut after "
                f"{listed(list(map(number_text, points)), _MOST_NAMED)}."
            )
        case Recoded(variable, becomes):
            olds: dict[str, list[str]] = {}
            for old, new in becomes.items():
                olds.setdefault(new, []).append(old)
            pairs = "; ".join(f"{listed(each, _MOST_NAMED)} as {new}" for new, each in olds.items())
            return f"{name} was {_names([variable], captions)} recoded ({pairs})."
    return f"{name} was computed as {captions.of(parse(column.expression))}."


def _range(ends: tuple[float, float]) -> str:
    return f"on a scale from {number_text(ends[0])} to {number_text(ends[1])}"


def _exclusions(document: Document, captions: Captions) -> Iterator[str]:
    """A row is counted under the first reason that applies, so the numbers add up."""
    table = document.table
    if not table.excluded_count:
        return
    by_hand = excluded_by_hand(document)
    totals = by_hand & np.isin(table.row_ids, list(table.set_aside))
    left = ~totals
    if count := _count(totals):
        yield f"Totals and other summaries in the file were set aside ({counted(count, 'row')})."
    for each in document.filters:
        if each.active:
            failing = left & ~rows_passing(each.expression, table)
            left &= ~failing
            unknown = _count(failing & ~rows_passing(f"!({each.expression})", table))
            yield (
                f"Rows were kept only if {condition_words(parse(each.expression), captions)}, which excluded "
                f"{counted(_count(failing), 'row')}"
                + f" ({unknown:,} for lack of a value)" * bool(unknown)
                + "."
            )
    if count := _count(picked := left & by_hand):
        rows = row_numbers(np.flatnonzero(picked)[:8].tolist(), count)
        yield f"Exclusion by hand removed {counted(count, 'row')} ({rows})."
    yield f"That left {counted(table.row_count - table.excluded_count, 'row')}."


def _count(rows: Mask) -> int:
    return int(np.count_nonzero(rows))
