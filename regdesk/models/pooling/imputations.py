"""The completed copies of a model's data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.models.pooling.variables import with_values
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Filling:
    """Of one variable."""

    rows: Ints
    values: Floats
    """A line for each imputation. Text is given by its codes."""
    is_category: bool


@dataclass(frozen=True, eq=False)
class Imputations:
    table: Table
    """Of the model's own variables, with their gaps."""
    used: Mask
    count: int
    fillings: Mapping[str, Filling]
    """Of the variables that have gaps in the rows used."""

    @property
    def value_count(self) -> int:
        return sum(len(filling.rows) for filling in self.fillings.values())

    def completed(self, number: int) -> Table:
        columns = (
            with_values(column, filling.rows, filling.values[number])
            if (filling := self.fillings.get(column.name))
            else column
            for column in self.table.columns
        )
        return replace(self.table, columns=tuple(columns))
