"""A variable that names groups holds labels, so “207a” among its numbers is a group and no gap."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from regdesk.data.edits.kinds import as_labels
from regdesk.data.table import Table
from regdesk.formula.bar_edits import groupings_in, names_of
from regdesk.formula.bars import bars_in, has_groups, with_random_terms
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import variable_names
from regdesk.support.errors import UserError


def with_group_labels(table: Table, models: Sequence[ModelSpec], expressions: Iterable[str] = ()) -> Table:
    """A variable stays numeric where a model, a computed column or one of `expressions` needs its numbers."""
    # A formula that cannot be read says so when it is fitted.
    with suppress(UserError):
        names = {name for spec in models for name in _grouped_by(spec) if name in table}
        if mixed := [table[name] for name in names if table[name].stray_text]:
            texts = [*expressions, *(column.expression for column in table.columns)]
            texts += (text for spec in models for text in _computed_by(spec))
            needed = {name for text in texts if text for name in variable_names(parse(text))}
            for column in (column for column in mixed if column.name not in needed):
                table = table.with_column(as_labels(column))
    return table


def _grouped_by(spec: ModelSpec) -> Iterator[str]:
    yield from filter(None, [spec.cluster])
    if has_groups(spec.formula):
        for groups in groupings_in(tuple(bars_in(parse(spec.formula)))):
            yield from names_of(groups)


def _computed_by(spec: ModelSpec) -> Iterator[str]:
    yield spec.weights or ""
    yield with_random_terms(spec.formula, []) if has_groups(spec.formula) else spec.formula
    yield from (deparse(bar.effects) for bar in bars_in(parse(spec.formula)))
