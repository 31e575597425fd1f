"""Options that give predictors values, typed or as whole rows, and the option that picks a predictor."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regdesk.analyses.options import ANY_KIND, Option, VariableChoice, VariableChoices
from regdesk.data.column import Column, Kind, number_text
from regdesk.data.convention import Ambiguity, Convention
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Question
from regdesk.data.table import Table
from regdesk.data.typed_lists import settled, split_list
from regdesk.engine.arrays import Floats
from regdesk.models.cache import Context
from regdesk.models.predictors import Predictor
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

MOST_ROWS = 200_000
_PLAIN_SPELLING = "Write numbers as 2664.5, dates as 2024-03-31, and durations as 1:30:00."

Cell = str | float | None
Cells = Mapping[str, Sequence[Cell]]


@dataclass(frozen=True)
class PredictorChoice(VariableChoice):
    """One of the predictors of the analysis's `model`, or None to leave the choice to the analysis."""

    kinds: tuple[Kind, ...] = ANY_KIND
    rank: int | None = None


@dataclass(frozen=True)
class PredictorChoices(VariableChoices):
    """Some of the predictors of the analysis's `model`. None is chosen at first."""

    kinds: tuple[Kind, ...] = ANY_KIND
    ticked: int = 0


@dataclass(frozen=True)
class _CellsByName(Option):
    """Stores and receives a list of cells for each of some variables. `read_values` gives their meaning."""

    def resolve(self, value: Any, context: Context) -> Any:
        value = value or {}
        lists = isinstance(value, dict) and all(isinstance(cells, list) for cells in value.values())
        if not (
            lists and all(set(map(type, cells)) <= {str, int, float, type(None)} for cells in value.values())
        ):
            raise UserError("The stored values cannot be read. Edit this result and enter them again.")
        return value

    def columns(self, value: Any) -> list[str]:
        return list(value or {})

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return value and {new if name == old else name: cells for name, cells in value.items()}

    def with_levels_renamed(self, value: Any, column: str, renames: Mapping[str, str]) -> Any:
        if not value or column not in value:
            return value
        return {**value, column: [renames.get(_text_of(cell), cell) for cell in value[column]]}


@dataclass(frozen=True)
class TypedValues(_CellsByName):
    key: str = "at"
    label: str = "Values"
    averaged: bool = True
    """Categories that are given no value are averaged over, and not held at their reference level."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        typed: dict[str, list[str]] = {}
        for text in texts:
            # A name may itself hold “=”.
            known = [name for name in context.table.names if text.startswith(f"{name}=")]
            name = max(known, key=len) if known else text.partition("=")[0]
            given = text[len(name) + 1 :]
            # The flag's own syntax is V,V.
            values = (
                split_values(given, context.table[name], decimal_commas=False) if known else split_list(given)
            )
            if not (name and values):
                raise UserError(f"Write --{self.key} as NAME=VALUE,VALUE, such as dose=1,2. “{text}” is not.")
            typed.setdefault(name if known else name.strip(), []).extend(values)
        return typed


@dataclass(frozen=True)
class NewRows(_CellsByName):
    """Rows from a file or the clipboard. They are stored whole, so that a project needs no other file."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        from regdesk.data.readers import read_table

        try:
            # A row to predict may well lie at the means of the others.
            imported = read_table(Path(texts[-1]), ImportOptions(exclude_totals="none"))
        except Ambiguity as doubt:
            raise UserError(f"In the new rows: {doubt} {_PLAIN_SPELLING}") from None
        except Question as doubt:
            raise UserError(
                f"In the new rows: {doubt} Save them as one plain table under its names."
            ) from None
        for notice in imported.notices:
            print(f"Note: In the new rows: {notice}", file=sys.stderr)
        return stored_rows(imported.table, context.table)

    def resolve(self, value: Any, context: Context) -> Any:
        rows = super().resolve(value, context)
        if len(set(map(len, rows.values())) - {0}) > 1:
            raise UserError("The columns of the new rows differ in length. Load them again.")
        return rows


def split_values(
    text: str, column: Column, decimal_commas: bool = True, are_codes: bool = False
) -> list[str]:
    """A level stays whole."""
    if column.is_text:
        return [text.strip()] if text.strip() in column.levels else split_list(text)
    return split_list(settled(text, column.data, decimal_commas=decimal_commas, are_codes=are_codes))


def joined_values(cells: Sequence[Cell]) -> str:
    """What `split_values` reads back."""
    texts = [_text_of(cell) for cell in cells]
    return "; ".join(texts) + ";" * (len(texts) == 1) if any("," in t for t in texts) else ", ".join(texts)


def stored_rows(rows: Table, data: Table) -> dict[str, list[Cell]]:
    """Under the data's own spelling of each name. Of a column that the data lack, only the name is kept."""
    if not 0 < rows.row_count <= MOST_ROWS:
        raise UserError(
            f"There are {rows.row_count:,} new rows. From 1 to {MOST_ROWS:,} can be predicted at once."
        )
    spellings = {name.casefold(): name for name in data.names} | {name: name for name in data.names}
    stored: dict[str, list[Cell]] = {}
    for column in rows.columns:
        name = spellings.get(column.name) or spellings.get(column.name.casefold())
        stored[name or column.name] = _cells_of(column) if name else []
    if not any(stored.values()):
        raise UserError(
            f"The first of the new rows must name the predictors, but {listed(rows.names, most=4)} "
            "are not variables of the data."
        )
    return stored


def _cells_of(column: Column) -> list[Cell]:
    gaps = column.missing().tolist()
    # Durations and answers go by their text, since other data may count or score them otherwise.
    cells = column.data.tolist()
    if column.as_scores:
        cells = [column.value_labels.get(score, score) for score in cells]
    elif column.kind is not Kind.NUMERIC:
        cells = [column.text(row) for row in range(len(column))]
    return [column.stray_text.get(row) if gaps[row] else cell for row, cell in enumerate(cells)]


def _text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else number_text(cell)


def read_values(predictor: Predictor, cells: Sequence[Cell], in_rows: bool = False) -> Floats:
    """Only rows may have gaps. Anything else that the predictor cannot take is refused by name."""
    values = level_positions(predictor, cells) if predictor.source.is_text else _numbers(predictor, cells)
    known = np.isin(values, predictor.levels) if predictor.is_categorical else np.isfinite(values)
    for row in np.flatnonzero(~known).tolist():
        if not (in_rows and cells[row] is None):
            place = f" (new row {row + 1})" if in_rows else ""
            raise UserError(_refusal(predictor, _text_of(cells[row]), place))
    return values


def level_positions(predictor: Predictor, cells: Sequence[Cell]) -> Floats:
    positions = {level: float(code) for code, level in enumerate(predictor.source.levels)}
    found = {cell: positions.get(_text_of(cell), np.nan) for cell in set(cells)}
    for cell in [cell for cell, position in found.items() if cell is not None and np.isnan(position)]:
        from regdesk.data.cells import label_of

        found[cell] = positions.get(label_of(_text_of(cell)), np.nan)
    return np.array([found[cell] for cell in cells])


def _numbers(predictor: Predictor, cells: Sequence[Cell]) -> Floats:
    values = np.array([None if isinstance(cell, str) else cell for cell in cells], dtype=np.float64)
    if texts := {row: cell for row, cell in enumerate(cells) if isinstance(cell, str)}:
        from regdesk.data.edits.entry import typed_values

        try:
            values[list(texts)] = typed_values(predictor.source, list(texts.values()), Convention()).data
        except Ambiguity as doubt:
            raise UserError(f"{doubt} {_PLAIN_SPELLING}") from None
    return values


def _refusal(predictor: Predictor, text: str, place: str) -> str:
    if not predictor.is_categorical:
        needed = "a date, such as 2024-03-31" if predictor.source.kind is Kind.DATE else "a number"
        return f"{predictor.name} needs {needed}, and “{text}”{place} is not one."
    levels = [predictor.text(level) for level in predictor.levels]
    return (
        f"The model has never seen the level “{text}” of {predictor.name}{place}."
        f"{suggestion(text, levels) if predictor.source.is_text else ''} Its levels are {listed(levels)}."
    )
