"""A line for each variable, with counts of the levels and a histogram or bar chart."""

from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    MOST_LEVELS,
    MOST_PLOTS,
    complete_rows,
    distribution_plot,
    numbers_in,
    on_rows,
    plot_grid,
    score_notes,
    scores_code,
)
from regdesk.analyses.options import ANY_KIND, Flag, VariableChoices
from regdesk.data.column import Column, Kind, date_text
from regdesk.data.table import Table
from regdesk.engine.blocks import in_parallel
from regdesk.engine.correlation import mean_and_sd
from regdesk.engine.quantiles import quantiles
from regdesk.models.r_blocks import columns_code
from regdesk.results import heads
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import percent
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

_STATISTICS = {"mean": "*M*", "sd": "*SD*", "min": "Min", "median": "*Mdn*", "max": "Max"}


def compute(table: Table, variables: Sequence[Column], plots: bool) -> Result:
    if not variables:
        raise UserError("Choose at least one variable to describe.")
    summary = _variables_table(table, variables)
    counted_levels = [
        c for c in variables if c.used_as is Kind.CATEGORICAL and 0 < len(c.levels) <= MOST_LEVELS
    ]
    ordinal = [column for column in variables if column.is_text and column.kind is Kind.ORDINAL]
    parts: list[Part] = [
        RCall(f"describe_variables({scores_code(table, variables, ordinal)})"),
        summary,
        *(_levels(table, counted_levels) if counted_levels else ()),
        *score_notes(ordinal),
        *_notes(table, variables),
        _reading(table, variables, summary),
        *(_plots(table, variables) if plots else ()),
    ]
    return Result("Descriptives", parts)


def _variables_table(table: Table, variables: Sequence[Column]) -> ResultTable:
    def statistics(column: Column) -> list[float]:
        rows = complete_rows(table, [column])
        if not (len(rows) and (column.used_as is Kind.NUMERIC or column.kind is Kind.ORDINAL)):
            return [len(rows), *[np.nan] * len(_STATISTICS)]
        known = numbers_in(column, rows)
        return [len(known), *mean_and_sd(known), *quantiles(known, [0, 0.5, 1])]

    n, *rest = np.array(list(in_parallel(statistics, variables))).T
    fields = (
        Field("name", "", [column.name for column in variables], Role.LABEL),
        Field("type", heads.word("type"), [column.kind.value for column in variables], Role.TEXT),
        Field("n", heads.N, n, Role.COUNT),
        Field("missing", heads.word("missing"), table.case_count - n, Role.COUNT),
        *(
            Field(key, heads.head(key, _STATISTICS[key]), values)
            for key, values in zip(_STATISTICS, rest, strict=True)
        ),
    )
    return ResultTable("variables", "Variables", fields, Layout.MIXED_UNITS, digits=4)


def _levels(table: Table, variables: Sequence[Column]) -> Iterator[Part]:
    names: list[str] = []
    levels: list[str] = []
    counts, shares = [], []
    for column in variables:
        found = np.bincount(on_rows(column, complete_rows(table, [column])))
        present = np.flatnonzero(found)
        names += [column.name] * len(present)
        levels += [column.levels[code] for code in present]
        counts.append(found[present])
        shares.append(100 * found[present] / found.sum())
    if not names:
        return
    fields = (
        Field("name", heads.word("variable"), names, Role.TEXT),
        Field("level", heads.word("level"), levels, Role.TEXT),
        Field("n", heads.N, np.concatenate(counts), Role.COUNT),
        Field("percent", heads.head("percent", "%"), np.concatenate(shares)),
    )
    yield RCall(f"print(count_levels({columns_code(table, variables)}), row.names = FALSE)")
    yield ResultTable("levels", "Levels of the categorical variables", fields, decimals=1)


def _notes(table: Table, variables: Sequence[Column]) -> Iterator[Note]:
    for column in variables:
        if column.kind is Kind.DURATION:
            yield Note(f"{column.name} is counted in {column.time_unit}.")
        if column.kind is Kind.DATE and len(days := on_rows(column, complete_rows(table, [column]))):
            yield Note(f"{column.name} runs from {date_text(days.min())} to {date_text(days.max())}.")
    if many := [c.name for c in variables if c.used_as is Kind.CATEGORICAL and len(c.levels) > MOST_LEVELS]:
        yield Note(
            f"With more than {MOST_LEVELS} levels, these are not counted level by level: {listed(many)}."
        )
    if stray := [column.name for column in variables if column.stray_text]:
        yield Note(f"Text among the numbers counts as missing in {listed(stray)}.")


def _reading(table: Table, variables: Sequence[Column], summary: ResultTable) -> Reading:
    rows = table.case_count
    missing, deviations = np.asarray(summary["missing"]), np.asarray(summary["sd"])
    texts = [f"{counted(len(variables), 'variable')} on {counted(rows, table.unit)}, with no missing values."]
    if missing.any():
        complete, worst = len(complete_rows(table, variables)), int(missing.argmax())
        texts = [
            f"Of {counted(rows, table.unit)}, {complete:,} ({percent(complete / rows)}) lack nothing. The "
            f"most values are missing from {variables[worst].name}: {missing[worst]:,.0f}."
        ]
    if constant := [variables[index].name for index in np.flatnonzero(deviations == 0).tolist()]:
        texts.append(f"Every value is the same in {listed(constant)}.")
    return Reading(" ".join(texts))


def _plots(table: Table, variables: Sequence[Column]) -> Iterator[Part]:
    drawn = [column for column in variables if column.kind is not Kind.IDENTIFIER]
    plots = list(in_parallel(lambda column: distribution_plot(table, column), drawn[:MOST_PLOTS]))
    return plot_grid("Distributions", plots, len(drawn))


ANALYSIS = Analysis(
    "describe",
    "Descriptives",
    "Each variable's type, missing values, centre and spread, with a histogram or bar chart.",
    "Analyse/Explore the data",
    100,
    (
        VariableChoices("variables", "Variables", kinds=ANY_KIND, ticked=MOST_PLOTS),
        Flag("plots", "Histograms and bar charts", default=True),
    ),
    compute,
)
