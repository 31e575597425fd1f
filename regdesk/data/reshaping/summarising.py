"""A row for each group."""

from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.edits.shape import free_name
from regdesk.data.reshaping.keys import first_rows, group_numbers, lacking_key, one_for_each_group
from regdesk.data.reshaping.outcome import Outcome, check_size
from regdesk.data.reshaping.recipes import Summarise
from regdesk.data.table import Table
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint


def summarised(table: Table, recipe: Summarise) -> Outcome:
    """The keys and whatever is the same within groups, then each variable's count and statistics."""
    import pandas as pd

    if not recipe.keys:
        raise UserError("Tick the variables that form the groups.")
    if recipe.variables and not recipe.statistics:
        raise UserError("Tick at least one statistic.")
    if twice := [name for name in recipe.variables if name in recipe.keys]:
        raise UserError(f"{twice[0]} forms the groups, so it cannot be summarised too.")
    if table.frequency_column:
        check_size(table.case_count, len(table.columns), "Delete some variables first.")
        cases = table.cases(table.counted())
        if not len(cases):
            raise UserError("No row stands for any cases.")
        wanted = (
            c for c in table.columns if not c.counts_cases or c.name in (*recipe.keys, *recipe.variables)
        )
        table = Table.of(replace(column.take(cases), counts_cases=False) for column in wanted)
    keys = [table[name] for name in recipe.keys]
    groups = group_numbers(key.data for key in keys)
    count = int(groups.max()) + 1
    check_size(count, len(table.columns) + len(recipe.variables) * len(recipe.with_counts), "Tick fewer.")
    others = (column for column in table.columns if column.name not in recipe.variables)
    # A note on one animal says nothing of the others in its group.
    columns, varying = one_for_each_group(others, groups, first_rows(groups, count), gaps_aside=False)
    carried, warnings = tuple(column.name for column in columns), []
    made = [] if recipe.variables else [Column.numeric("n", np.bincount(groups))]
    has_one_count = len(recipe.variables) == 1 and "n" not in recipe.statistics
    grouping = pd.Series(pd.Categorical.from_codes(groups, pd.RangeIndex(count)))
    for name in recipe.variables:
        if (column := table[name]).used_as is not Kind.NUMERIC:
            raise UserError(f"{name} does not hold numbers, so it cannot be summarised.")
        values = pd.Series(column.data).groupby(grouping, observed=False)
        for statistic in recipe.with_counts:
            checkpoint()
            method = {"sd": "std", "n": "count"}.get(statistic, statistic)
            found = values.sum(min_count=1) if statistic == "sum" else values.agg(method)
            kind = Kind.DURATION if column.kind is Kind.DURATION and statistic != "n" else Kind.NUMERIC
            heading = "n" if statistic == "n" and has_one_count else f"{name}_{statistic}"
            summary = Column(heading, kind, np.array(found, np.float64), time_unit=column.time_unit)
            made.append(summary if statistic == "n" else replace(summary, given_unit=column.unit))
    taken = set(carried)
    for column in made:
        taken.add(name := free_name(column.name, taken))
        columns.append(replace(column, name=name))
    if lacking := int(lacking_key(keys).sum()):
        warnings.append(f"Grouped apart, for lack of {' or '.join(recipe.keys)}: {counted(lacking, 'row')}.")
    if gaps := [f"{name} ({n:,})" for name in recipe.variables if (n := table[name].missing_count)]:
        warnings.append(f"Missing values are passed over in {listed(gaps)}.")
    if varying:
        warnings.append(f"Left out, as it varies within groups: {listed([c.name for c in varying])}.")
    return Outcome(columns, warnings, carried)
