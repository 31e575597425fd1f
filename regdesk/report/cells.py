"""Reading a result table's columns, for any view."""

import math
from dataclasses import replace

import numpy as np

from regdesk.results.result import MOST_ROWS_SHOWN, Field, ResultTable, Role


def is_textual(field: Field) -> bool:
    return field.role in (Role.LABEL, Role.TEXT)


def numbers_of(field: Field) -> list[float]:
    numbers: list[float] = np.asarray(field.values, dtype=np.float64).tolist()
    return numbers


def labels_of(table: ResultTable) -> list[str]:
    """The row names; blank where the table has none."""
    for field in table.shown:
        if field.role is Role.LABEL:
            return [str(value) for value in field.values]
    return [""] * len(table)


def first_rows(table: ResultTable, most: int = MOST_ROWS_SHOWN) -> ResultTable:
    def cut(field: Field) -> Field:
        by_row = ("values", "published", "upper", "marks")
        return replace(field, **{name: getattr(field, name)[:most] for name in by_row})

    return table if len(table) <= most else replace(table, fields=tuple(map(cut, table.fields)))


def gap_texts(table: ResultTable) -> list[str]:
    """What R prints for a gap in each row: NA throughout an aliased one, NaN beside a known estimate."""
    for field in table.fields:
        if field.key == "estimate":
            return ["NA" if math.isnan(estimate) else "NaN" for estimate in numbers_of(field)]
    return ["NA"] * len(table)
