"""From a column for each occasion to a row for each, and back."""

from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.edits.shape import free_name, on_rows_or_blank
from regdesk.data.reshaping.columns import end_to_end, grouped_if_repeated
from regdesk.data.reshaping.keys import first_rows, group_numbers, keys_text, lacking_key, one_for_each_group
from regdesk.data.reshaping.numbered_names import numbers_in
from regdesk.data.reshaping.outcome import Outcome, check_size
from regdesk.data.reshaping.recipes import Stack, Unstack
from regdesk.data.table import Table
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint


def stacked(table: Table, recipe: Stack) -> Outcome:
    """The rows that come from one row stay together."""
    if len(recipe.columns) < 2:
        raise UserError("Tick at least two columns to stack.")
    parts, chosen = [table[name] for name in recipe.columns], set(recipe.columns)
    if table.frequency_column in parts:
        raise UserError("The variable that counts each row's cases cannot be stacked. Leave it unticked.")
    others = [column for column in table.columns if column.name not in chosen]
    check_size(table.row_count * len(parts), len(others) + 2, "Stack fewer columns, or delete others first.")
    if recipe.rows_to:
        numbers = tuple(map(str, range(1, table.row_count + 1)))
        others.insert(
            0, Column(recipe.rows_to, Kind.CATEGORICAL, np.arange(len(numbers), dtype=np.int32), numbers)
        )
    rows = np.arange(table.row_count).repeat(len(parts))
    places = np.tile(np.arange(len(parts), dtype=np.int32), table.row_count)
    warnings: list[str] = []
    values = end_to_end(parts, warnings).take(places.astype(np.intp) * table.row_count + rows)
    label = values.label if all(part.label == values.label for part in parts) else ""
    units = {part.unit for part in parts if part.kind is Kind.NUMERIC}
    values = replace(values, label=label, given_unit=units.pop() if len(units) == 1 else "")
    columns: list[Column] = []
    for column in others:
        checkpoint(len(columns) / len(others))
        columns.append(column.take(rows))
    columns += [_names(recipe).take(places), replace(values, name=recipe.values_to)]
    return Outcome(list(map(grouped_if_repeated, columns)), warnings)


def _names(recipe: Stack) -> Column:
    if not recipe.numbered:
        codes = np.arange(len(recipe.columns), dtype=np.int32)
        return Column(recipe.names_to, Kind.CATEGORICAL, codes, recipe.columns)
    if (numbers := numbers_in(recipe.columns)) is None:
        raise UserError(f"The names {listed(recipe.columns)} do not differ by just one number.")
    return Column.numeric(recipe.names_to, numbers)


def unstacked(table: Table, recipe: Unstack) -> Outcome:
    """Each variable's new columns stand last, in the order of the levels or numbers that name them."""
    if not recipe.keys or not recipe.values:
        raise UserError("Tick the values to spread out, and what identifies a row of the result.")
    roles = [*recipe.keys, recipe.names_from, *recipe.values]
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise UserError(f"{twice[0]} is chosen twice. A variable can have only one part in this.")
    placing, warnings = [*recipe.keys, recipe.names_from], []
    if (lacking := lacking_key([table[name] for name in placing])).any():
        if lacking.all():
            raise UserError(f"No row has a value of each of {listed(placing)}.")
        warnings.append(f"Left out for lack of {' or '.join(placing)}: {counted(int(lacking.sum()), 'row')}.")
        table = Table.of(column.take(np.flatnonzero(~lacking)) for column in table.columns)
    keys, names = [table[name] for name in recipe.keys], table[recipe.names_from]
    groups = group_numbers(key.data for key in keys)
    distinct = np.unique(names.data)
    count, width = int(groups.max()) + 1, len(distinct)
    advice = f"{names.name} has {width:,} different values: is it the variable that names the occasions?"
    check_size(count, len(table.columns) + width * len(recipe.values), advice)
    cells = np.searchsorted(distinct, names.data) * count + groups
    rows = first_rows(cells, width * count)
    if len(repeated := np.flatnonzero(rows[cells] != np.arange(len(cells)))):
        raise UserError(
            f"Several rows have the same {listed(placing)}: {keys_text([*keys, names], repeated)}. Tick a "
            "further variable that tells them apart, or summarise by group first."
        )
    others = (column for column in table.columns if column.name not in (recipe.names_from, *recipe.values))
    columns, varying = one_for_each_group(others, groups, first_rows(groups, count), gaps_aside=True)
    if table.frequency_column and table.frequency_column.name not in [column.name for column in columns]:
        raise UserError(
            f"Rows that stand for different numbers of cases ({table.frequency_column.name}) cannot merge."
        )
    if varying:
        warnings.append(
            f"Left out, as it varies between the rows that merge: {listed([c.name for c in varying])}."
        )
    if empty := int(np.count_nonzero(rows < 0)):
        warnings.append(f"Empty, for lack of a row: {counted(empty * len(recipe.values), 'cell')}.")
    carried = tuple(column.name for column in columns)
    taken = set(carried)
    for name in recipe.values:
        for value, positions in zip(distinct.tolist(), rows.reshape(width, count), strict=True):
            checkpoint()
            heading = names.levels[value] if names.is_text else names.spell(value)
            heading = heading if heading[:1].isalpha() else f"{names.name}_{heading}"
            taken.add(
                heading := free_name(heading if len(recipe.values) == 1 else f"{name}_{heading}", taken)
            )
            columns.append(replace(on_rows_or_blank(table[name], positions), name=heading))
    return Outcome(columns, warnings, carried)
