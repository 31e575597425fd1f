"""The groups that a model's rows come in, and the columns whose coefficients differ between them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, distinct_values
from regdesk.engine.mixed.system import parents_of
from regdesk.formula.bar_edits import outer_count
from regdesk.formula.design import Design
from regdesk.formula.frame import refuse_case_conflicts
from regdesk.formula.schema import code_terms
from regdesk.formula.syntax import Name
from regdesk.formula.terms import RandomTerm
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_FIRST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: Sequence[Column]
    """A group is a combination of their values."""
    rows: Ints
    """In the table."""
    codes: Ints
    """For each of `rows`, from 0, in the order of the columns' values."""
    count: int
    outer_count: int = 0
    """How many of the first columns make another of the model's groupings."""

    @staticmethod
    def of(table: Table, names: Sequence[str], rows: Ints, copies: Ints | None = None) -> "Grouping":
        """The rows have a value for each of the variables. `copies` is as a Design has it."""
        columns = [table[name] for name in names]
        found, codes = distinct_values(columns[0].data.take(rows))
        for column in columns[1:]:
            values, own = distinct_values(column.data.take(rows))
            found, codes = distinct_values(codes * len(values) + own)
        if copies is not None:
            found, codes = distinct_values(codes * (int(copies.max()) + 1) + copies)
        for column in (column for column in columns if column.has_levels_alike_but_for_case):
            present = np.flatnonzero(np.bincount(column.data.take(rows))).tolist()
            refuse_case_conflicts(table, Name(column.name), tuple(column.levels[code] for code in present))
        return Grouping(columns, rows, codes, len(found))

    @staticmethod
    def each_of(
        table: Table, named: Sequence[Sequence[str]], rows: Ints, copies: Ints | None = None
    ) -> "list[Grouping]":
        """The groupings of one model."""
        return [
            replace(Grouping.of(table, names, rows, copies), outer_count=outer_count(names, named))
            for names in named
        ]

    @property
    def title(self) -> str:
        """'cask within batch', for `cask:batch`, and for `batch:cask` beside `batch`."""
        names = [column.name for column in self.columns]
        inner = [" and ".join(names[self.outer_count :])] if self.outer_count else []
        return " within ".join([*inner, *names[: self.outer_count or None]])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def first_places(self) -> Ints:
        """Of each group's first row, among `rows`."""
        places = np.empty(self.count, np.intp)
        places[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return places

    def name_of(self, group: int) -> str:
        row = int(self.rows[self.first_places[group]])
        return ":".join(column.text(row) for column in self.columns)

    def lies_within(self, other: "Grouping") -> bool:
        return parents_of(self.codes, self.count, other.codes) is not None

    def varies_within(self, values: Floats) -> bool:
        """In any group. The last axis has an entry for each row."""

        def among(rows: slice) -> bool:
            own, codes = values[..., rows], self.codes[rows]
            one_each = np.empty((*own.shape[:-1], self.count), own.dtype)
            one_each[..., codes] = own
            return bool((own != one_each.take(codes, axis=-1)).any())

        # The first rows nearly always show it.
        return among(slice(_FIRST_ROWS)) or among(slice(None))


def random_design(design: Design, term: RandomTerm) -> Design:
    """On the rows of the model's own design."""
    schema = design.schema
    formula = replace(schema.formula, terms=term.terms, intercept=term.intercept, offsets=(), random=())
    return replace(design, schema=code_terms(formula, schema.variables, schema.memory), centred={})
