"""A Result's tables at full precision."""

import math
from typing import Any

from regdesk.report.cells import is_textual, numbers_of
from regdesk.results.result import Field, Result, Role


def _values(field: Field) -> list[Any]:
    if is_textual(field):
        return [value if value is None or isinstance(value, int) else str(value) for value in field.values]
    whole = field.role is Role.COUNT
    return [
        None if not math.isfinite(value) else int(value) if whole and value.is_integer() else value
        for value in numbers_of(field)
    ]


def result_json(result: Result) -> dict[str, list[dict[str, Any]]]:
    """{table: [row, ...]}, with None for NA. JSON has no infinity, so that is None too."""
    return {
        name: [
            dict(zip((field.key for field in table.fields), row, strict=True))
            for row in zip(*map(_values, table.fields), strict=True)
        ]
        for name, table in result.tables.items()
    }
