"""The steps of a hierarchical regression all use the rows that are complete for every one of them."""

from contextlib import suppress
from dataclasses import replace

from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import expand_for
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Name, Node
from regdesk.formula.values import gaps_of
from regdesk.support.errors import UserError


def sharing_rows(models: tuple[ModelSpec, ...], table: Table) -> tuple[ModelSpec, ...]:
    """With each one's `other_steps_use` up to date."""
    used = {spec: _expressions(spec, table) for spec in models if spec.hierarchy}

    def updated(spec: ModelSpec) -> ModelSpec:
        steps = [step for step in used if step.hierarchy == spec.hierarchy]
        others = tuple(dict.fromkeys(text for step in steps for text in used[step] if text not in used[spec]))
        return spec if others == spec.other_steps_use else replace(spec, other_steps_use=others)

    return tuple(map(updated, models))


def _expressions(spec: ModelSpec, table: Table) -> dict[str, None]:
    nodes: list[Node] = [Name(spec.cluster)] if spec.cluster else []
    with suppress(UserError):
        nodes += expand_for(spec.formula, table).variables
    return dict.fromkeys(map(deparse, nodes))


def gaps_of_other_steps(table: Table, spec: ModelSpec) -> dict[Node, Mask]:
    """For each variable that only other steps use, the rows that lack it, if any do."""
    found = {}
    for text in spec.other_steps_use:
        # A step that cannot be fitted says so itself, and does not stop the others.
        with suppress(UserError):
            gaps = gaps_of(Scope(table).evaluate(node := parse(text)))
            if gaps.any() and not gaps.all():
                found[node] = gaps
    return found
