"""The imputed values that an exported R script carries, so that R pools the very same completed data."""

from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.models.pooling.model import PooledModel
from regdesk.project.r_preparation import FileFor
from regdesk.report.r_script_data import comment, reading_lines

IMPUTED_VALUES = "imputed_values"
"""The data frame in which `fit_to_each` looks."""


def imputed_lines(models: Sequence[PooledModel], file_for: FileFor) -> Iterator[str]:
    table = _imputed_values(models)
    yield from comment("regdesk's imputations: a line for each gap of each completed data set.")
    yield from reading_lines(table, file_for(table))


def _imputed_values(models: Sequence[PooledModel]) -> Table:
    texts: dict[str, list[str | None]] = {"model": [], "variable": [], "level": []}
    lines = [np.zeros((3, 0))]
    for model in models:
        for name, filling in model.imputations.fillings.items():
            column, values = model.table[name], filling.values.ravel()
            numbers, places = np.indices(filling.values.shape).reshape(2, -1)
            texts["model"] += [model.name] * len(values)
            texts["variable"] += [name] * len(values)
            texts["level"] += [column.levels[int(each)] if column.is_text else None for each in values]
            shown = np.full(len(values), np.nan) if column.is_text else values
            lines.append(np.array([numbers + 1, filling.rows[places] + 1, shown]))
    model_names, variables, levels = (Column.of_text(name, each) for name, each in texts.items())
    figures = map(Column.numeric, ("imputation", "data_row", "value"), np.hstack(lines))
    return Table.of([model_names, variables, *figures, levels], IMPUTED_VALUES)
