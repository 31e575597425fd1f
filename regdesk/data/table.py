"""The data: columns of equal length, with row ids that survive edits. Never changed once made."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.reads import Reads, RecordedField, ask
from regdesk.engine.arrays import Ints, Mask, every_position
from regdesk.support.errors import UserError
from regdesk.support.phrases import row_numbers, suggestion
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

MOST_CASES = 50_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """A row is named by its position everywhere; users see position + 1."""

    columns: tuple[Column, ...]
    """A result that uses this depends on every column. `table[name]` and `columns_where` depend on fewer."""
    if not TYPE_CHECKING:
        columns = RecordedField()
    row_ids: Ints
    name: str = "data"
    excluded: Mask | None = None
    """Rows that stay in the grid but take no part in any analysis; None where there are none."""
    set_aside: Mapping[int, str] = field(default_factory=dict)
    """By row id, why the reader excluded a row, such as “Total”. It is kept when the row is put back."""

    @staticmethod
    def of(columns: Iterable[Column], name: str = "data") -> Table:
        held = tuple(columns)
        return Table(held, every_position(len(held[0]) if held else 0), name)

    @property
    def row_count(self) -> int:
        return len(self.row_ids)

    @cached_property
    def excluded_count(self) -> int:
        return 0 if self.excluded is None else int(np.count_nonzero(self.excluded))

    @contextmanager
    def read_into(self, reads: Reads) -> Iterator[None]:
        """Whatever runs inside depends on the columns that it looks at, and always on the rows."""
        with reads.recording(self):
            for name in (*(each.name for each in fields(self) if each.name != "columns"), "frequency_column"):
                ask(self, getattr, name)
            yield

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def _find(self, name: str) -> Column | None:
        return self._by_name.get(name)

    def columns_where(self, test: Callable[..., bool], *arguments: Hashable) -> tuple[Column, ...]:
        """Those that pass `test(column, *arguments)`, which must be quick and use nothing else."""
        return ask(self, Table._passing, test, *arguments)

    def _passing(self, test: Callable[..., bool], *arguments: Hashable) -> tuple[Column, ...]:
        """Kept, since after an edit every result asks again."""
        if (key := (test, *arguments)) not in self._passed:
            self._passed[key] = tuple(column for column in self.columns if test(column, *arguments))
        return self._passed[key]

    @cached_property
    def _passed(self) -> dict[tuple[Hashable, ...], tuple[Column, ...]]:
        return {}

    @property
    def names(self) -> list[str]:
        return list(ask(self, Table._names))

    def _names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    def __contains__(self, name: str) -> bool:
        return ask(self, Table._find, name) is not None

    def __getitem__(self, name: str) -> Column:
        if (column := ask(self, Table._find, name)) is None:
            raise UserError(f"There is no variable called “{name}”.{suggestion(name, self.names)}")
        return column

    def included(self) -> Mask:
        """A new mask of the rows that analyses may use."""
        return np.ones(self.row_count, dtype=bool) if self.excluded is None else ~self.excluded

    def with_rows_set_aside(self, reasons: Mapping[int, str]) -> Table:
        """Of a table that has just been read."""
        excluded = np.isin(self.row_ids, list(reasons)) if reasons else None
        return replace(self, excluded=excluded, set_aside=reasons)

    def reason_excluded(self, row: int) -> str:
        """Empty unless the reader set the row aside, and it is still out."""
        is_out = self.excluded is not None and self.excluded[row]
        return self.set_aside.get(int(self.row_ids[row]), "") if is_out else ""

    @cached_property
    def frequency_column(self) -> Column | None:
        return next((c for c in self.columns if c.counts_cases and c.used_as is Kind.NUMERIC), None)

    @cached_property
    def frequencies(self) -> Ints | None:
        """How many cases each row stands for, where that is not one. A gap stands for none."""
        if (column := self.frequency_column) is None:
            return None
        counts = np.fmax(column.data, 0)
        if counts.sum() > MOST_CASES:
            raise UserError(
                f"{column.name} counts {counts.sum():,.0f} cases, and the limit is {MOST_CASES:,}."
            )
        return np.asarray(counts, np.intp)

    @property
    def unit(self) -> str:
        """What an analysis counts."""
        return "row" if self.frequency_column is None else "case"

    def counted(self) -> Mask:
        """A new mask of the included rows that stand for at least one case."""
        if self.frequency_column is None or self.frequencies is None:
            return self.included()
        given = self.frequency_column.data
        if len(wrong := np.flatnonzero(self.included() & (np.abs(given - self.frequencies) > 0))):
            raise UserError(
                f"{self.frequency_column.name} says how many cases each row stands for, so it must hold "
                f"whole numbers from 0, and it does not in {row_numbers(wrong[:8].tolist(), len(wrong))}. "
                "For survey weights, use it as the model's weights with robust errors."
            )
        return self.included() & (self.frequencies > 0)

    def cases(self, wanted: Mask) -> Ints:
        """The position of each wanted row that is included, once for each case that it stands for."""
        wanted = wanted if self.excluded is None else wanted & ~self.excluded
        rows = every_position(len(wanted)) if wanted.all() else np.flatnonzero(wanted)
        return rows if self.frequencies is None else rows.repeat(self.frequencies[rows])

    @cached_property
    def case_count(self) -> int:
        """Of the rows included."""
        if self.frequencies is None:
            return self.row_count - self.excluded_count
        return int(self.frequencies[self.counted()].sum())

    def counted_by(self, name: str | None) -> Table:
        """With this variable, or none, saying how many cases each row stands for."""
        if name is not None and (self[name].used_as is not Kind.NUMERIC or self[name].expression):
            remedy = "Turn it into plain values first" if self[name].expression else "Choose a numeric one"
            raise UserError(f"{name} cannot count the cases of each row. {remedy}.")
        columns = tuple(
            c if c.counts_cases == (c.name == name) else replace(c, counts_cases=c.name == name)
            for c in self.columns
        )
        return self if columns == self.columns else replace(self, columns=columns)

    def with_column(self, column: Column) -> Table:
        """Replace the column of that name, or add it at the end."""
        if column.name in self and self[column.name] is column:
            return self
        return replace(self, columns=tuple({each.name: each for each in (*self.columns, column)}.values()))

    @property
    def label_column(self) -> Column | None:
        """The column that names the rows, such as `country`."""
        found: Column | None = ask(self, getattr, "_first_identifier")
        return found

    @cached_property
    def _first_identifier(self) -> Column | None:
        return next((column for column in self.columns if column.kind is Kind.IDENTIFIER), None)

    def row_label(self, row: int) -> str:
        """The row's name where it has one, else its number."""
        named = "" if self.label_column is None else self.label_column.text(row)
        return named or str(row + 1)
