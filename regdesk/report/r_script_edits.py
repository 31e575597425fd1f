"""R code that takes a reshaping step's result to the data as the user has edited it since."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from regdesk.data.column import NO_LEVEL, Column, Kind, relabelled
from regdesk.data.edits.matching import matching_rows
from regdesk.data.edits.shape import gaps_for, on_rows_or_blank
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.deparse import r_value
from regdesk.models.r_code import data_name
from regdesk.report.r_script_data import factor_code, missing_lines, place_of, r_texts
from regdesk.results.r_layout import r_runs, r_vector

_MOST_SPELT = 100
"""Values written into the script for one variable. With more, it is read from a file."""


def edit_lines(made: Table, table: Table, factors: Mapping[str, Column]) -> tuple[list[str], list[Column]]:
    """Also gives the columns that no short code can make. R has the levels of those in `factors` already."""
    data, lines = data_name(table), []
    stored = [column for column in table.columns if not column.expression]
    origins = {c: made[name] for c in stored if (name := c.source_name or c.name) in made}
    if table.row_count != made.row_count:
        alike = {column: origin for column, origin in origins.items() if column.is_text == origin.is_text}
        rows = matching_rows(list(alike.values()), list(alike), made.row_count, table.row_count).old_rows
        origins = {column: on_rows_or_blank(origin, rows) for column, origin in origins.items()}
        numbers = np.where(rows < 0, made.row_count, rows) + 1
        chosen = r_runs(numbers) if len(numbers) else "0"
        lines.append(f"{data} <- {data}[{chosen}, , drop = FALSE]  # rows were deleted or inserted")
    changes = {c: _changes(c, origin, place_of(c, table), factors) for c, origin in origins.items()}
    followed = {column: change for column, change in changes.items() if change is not None}
    names, old_names = [column.name for column in followed], [origins[column].name for column in followed]
    lines.append(f"{data} <- {data}[{r_texts(old_names) if names else 0}]")
    lines += [f"names({data}) <- {r_texts(names)}"] * (names != old_names)
    lines.append(f"rownames({data}) <- NULL")
    lines += [line for change in followed.values() for line in change]
    return lines, [column for column in stored if column not in followed]


def _changes(column: Column, origin: Column, place: str, factors: Mapping[str, Column]) -> list[str] | None:
    code, values = place, origin.data
    if column.is_text and origin.is_text and not column.renamed_levels:
        values = relabelled(values, origin.levels, column.levels)
    elif column.is_text or origin.is_text:
        known = np.flatnonzero(~origin.missing())
        if len(np.unique(values[known])) > _MOST_SPELT:
            return None
        olds, news = _commonest_pairs(values[known], column.values[known])
        lookup = f"match({place}, {_vector(origin, olds)})"
        if not origin.is_text and (olds % 1).any():
            # R's arithmetic may differ from ours in the last digits.
            lookup = f"match(signif({place}, 12), signif({_vector(origin, olds)}, 12))"
        code = f"{_vector(column, news)}[{lookup}]" if len(olds) else f"rep(NA, length({place}))"
        code = code if column.is_text else f"as.numeric({code})"
        values = gaps_for(column, len(column))
        values[known] = news[np.searchsorted(olds, origin.data[known])]
    found, wanted = replace(column, values=values).data, column.data
    differs = (found != wanted) & ~(np.isnan(found) & np.isnan(wanted))
    if column.kind is Kind.IDENTIFIER or (column.is_text and not column.levels):
        # R is not given its levels, so it would keep a name that was cleared.
        differs |= (wanted == NO_LEVEL) & ~origin.missing()
    edited = np.flatnonzero(differs)
    if len(edited) > _MOST_SPELT:
        return None
    if len(edited):
        code = f"replace(as.vector({code}), {r_runs(edited + 1)}, {_vector(column, wanted[edited])})"
    had = factors.get(origin.name)
    if column.is_text and (
        code != place or had is None or (had.kind, had.levels) != (column.kind, column.levels)
    ):
        code = factor_code(code, column)
    lines = [f"{place} <- {code}" + "  # edited cells" * bool(len(edited))] * (code != place)
    is_declared = not np.array_equal(found, values, equal_nan=True)
    return [*lines, *(missing_lines(column, place) if is_declared else ())]


def _commonest_pairs(olds: Ints, news: Ints) -> tuple[Ints, Ints]:
    """Each old value, in rising order, with what it has mostly become. The rest were edited."""
    distinct, places = np.unique(olds, return_inverse=True)

    def commonest() -> Iterator[float]:
        for place in range(len(distinct)):
            values, counts = np.unique(news[places == place], return_counts=True)
            yield values[counts.argmax()]

    return distinct, np.fromiter(commonest(), news.dtype)


def _vector(column: Column, values: Ints) -> str:
    if not column.is_text:
        return r_vector(map(r_value, values.tolist()))
    return r_vector(r_value(None if code == NO_LEVEL else column.levels[code]) for code in values.tolist())
