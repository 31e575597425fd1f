"""Finding cells by what they hold. Numbers and dates match whole, so that 5 is never found inside 150."""

import re
from dataclasses import field

import numpy as np

from regdesk.data.cells import Convention, date_of, duration_of, number_of
from regdesk.data.column import Column, Kind
from regdesk.data.edits.entry import convention_of
from regdesk.data.edits.kinds import convention_in
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, Mask
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


@dataclass(frozen=True)
class Query:
    text: str
    whole_cell: bool = False
    match_case: bool = False
    variable: str | None = None
    """None searches them all."""
    convention: Convention = field(default_factory=Convention)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        literal = re.escape(self.text)
        return re.compile(rf"\A{literal}\Z" if self.whole_cell else literal, 0 if self.match_case else re.I)

    @cached_property
    def _number(self) -> float | None:
        return number_of(self.text, convention_of([[self.text]], self.convention))

    @cached_property
    def _date(self) -> float | None:
        return date_of(self.text, self.convention)

    def columns(self, table: Table) -> list[Column]:
        return list(table.columns) if self.variable is None else [table[self.variable]]

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def replaced_in(self, text: str, replacement: str) -> str:
        return self._pattern.sub(lambda _: replacement, text)

    def rows_in(self, column: Column) -> Mask:
        checkpoint()
        if column.is_text:
            return np.asarray(np.array([*map(self.finds, column.levels), False])[column.values])
        if column.kind is Kind.DURATION:
            value = duration_of(self.text, convention_in(column, self.convention))
        else:
            value = self._date if column.kind is Kind.DATE else self._number
        wanted = [code for code, text in column.value_labels.items() if self.finds(text)]
        found = np.isin(column.values, wanted if value is None else [value, *wanted])
        found[[row for row, text in column.stray_text.items() if self.finds(text)]] = True
        return found


def next_match(
    table: Table, query: Query, order: Ints, after: tuple[int, int]
) -> tuple[tuple[int, int] | None, int]:
    """The next line of `order` and column, reading across and starting again at the top; and the count."""
    width, places = len(table.columns), {name: place for place, name in enumerate(table.names)}
    firsts, nexts, count = [], [], 0
    for column in query.columns(table):
        cells = np.flatnonzero(query.rows_in(column)[order]) * width + places[column.name]
        count += len(cells)
        firsts += cells[:1].tolist()
        nexts += cells[cells > after[0] * width + min(after[1], width - 1)][:1].tolist()
    return (divmod(min(nexts or firsts), width) if count else None), count
