"""Inserting, deleting, filtering and excluding rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from regdesk.analyses.options import RowChoices
from regdesk.data.edits.shape import with_blank_rows, with_only_rows
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.project.derived import refreshed
from regdesk.project.document import Block, Document, Filter
from regdesk.project.edits.recipes import with_scores_followed


def with_table(document: Document, table: Table) -> Document:
    """Rows that have gone are forgotten everywhere, since later rows may get their ids."""
    if table is document.table:
        return document
    changed = replace(document, table=with_scores_followed(table, document.table))
    if table.row_ids is not document.table.row_ids:

        def remaining(ids: Iterable[int]) -> list[int]:
            wanted = np.fromiter(ids, np.int64)
            return list(wanted[np.isin(wanted, table.row_ids)].tolist())

        def pruned(block: Block) -> Block:
            lists = {o.key: remaining(ids) for o, ids in block.given() if isinstance(o, RowChoices) and ids}
            return replace(block, options={**block.options, **lists}) if lists else block

        excluded_ids = frozenset(remaining(document.excluded_ids))
        changed = replace(changed, excluded_ids=excluded_ids, blocks=tuple(map(pruned, document.blocks)))
        if table.set_aside:
            reasons = {row_id: table.set_aside[row_id] for row_id in remaining(table.set_aside)}
            changed = replace(changed, table=replace(changed.table, set_aside=reasons))
    return refreshed(changed, document)


def with_rows_inserted(document: Document, position: int, count: int) -> Document:
    return with_table(document, with_blank_rows(document.table, position, count))


def without_rows(document: Document, ids: Ints) -> Document:
    kept = np.flatnonzero(~np.isin(document.table.row_ids, ids))
    return with_table(document, with_only_rows(document.table, kept))


def with_rows_excluded(document: Document, ids: Ints, excluded: bool = True) -> Document:
    before, given = document.excluded_ids, ids.tolist()
    after = before.union(given) if excluded else before.difference(given)
    return (
        document if len(after) == len(before) else refreshed(replace(document, excluded_ids=after), document)
    )


def with_totals_put_back(document: Document) -> Document:
    return with_rows_excluded(document, np.array(list(document.table.set_aside)), excluded=False)


def with_filters(document: Document, filters: Iterable[Filter]) -> Document:
    wanted = tuple(filters)
    return document if wanted == document.filters else refreshed(replace(document, filters=wanted), document)


def with_every_row(document: Document) -> Document:
    """Filters are switched off, and kept."""
    filters = tuple(replace(each, active=False) for each in document.filters)
    return refreshed(replace(document, filters=filters, excluded_ids=frozenset()), document)
