"""A line for each variable: its type, gaps, centre and spread."""

import numpy as np

from regdesk.analyses.core.analysis import Analysis
from regdesk.analyses.core.r_code import data_name
from regdesk.analyses.core.result import Field, RCall, Result, ResultTable, Role
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.quantiles import quantiles
from regdesk.progress import checkpoint


def _statistics(column: Column, table: Table) -> list[float]:
    checkpoint()
    known = column.data[table.included() & ~column.missing()]
    counts = [len(known), table.row_count - table.excluded_count - len(known)]
    if column.kind is not Kind.NUMERIC or not len(known):
        return [*counts, *[np.nan] * 5]
    deviation = known.std(ddof=1) if len(known) > 1 else np.nan
    return [*counts, known.mean(), deviation, *quantiles(known, [0, 0.5, 1])]


def compute(table: Table) -> Result:
    n, missing, *rest = np.array([_statistics(column, table) for column in table.columns]).reshape(-1, 7).T
    fields = (
        Field("name", "", table.names, Role.LABEL),
        Field("type", "type", [column.kind.value for column in table.columns], Role.TEXT),
        Field("n", "n", n, Role.COUNT),
        Field("missing", "missing", missing, Role.COUNT),
        *(
            Field(key, key, values)
            for key, values in zip(("mean", "sd", "min", "median", "max"), rest, strict=True)
        ),
    )
    variables = ResultTable("variables", "Variables", fields, digits=4)
    return Result("Descriptives", [RCall(f"summary({data_name(table)})"), variables])


ANALYSIS = Analysis(
    "describe",
    "Descriptives",
    "Each variable's type, missing values, centre and spread.",
    "Analyse/Explore the data",
    100,
    (),
    compute,
)
