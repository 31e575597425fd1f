"""Undo and redo over whole documents, which share whatever a step left unchanged."""

import sys

from regdesk.project.document import Document
from regdesk.support.records import dataclass

MOST_STEPS = 500
MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class _Step:
    name: str
    before: Document
    after: Document
    replaced_bytes: int


def _bulk(document: Document) -> dict[int, int]:
    """The bytes of each piece that can grow with the rows, by its identity."""
    table, columns = document.table, document.stored_columns
    arrays = [table.row_ids, table.excluded, *(column.values for column in columns)]
    collections = [document.excluded_ids, *(column.levels for column in columns)]
    sizes = {id(array): array.nbytes for array in arrays if array is not None}
    return sizes | {id(collection): sys.getsizeof(collection) for collection in collections}


class History:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    @property
    def undo_name(self) -> str | None:
        return self._done[-1].name if self._done else None

    @property
    def redo_name(self) -> str | None:
        return self._undone[-1].name if self._undone else None

    def record(self, name: str, document: Document) -> None:
        if document is self.document:
            return
        kept = _bulk(document)
        replaced = sum(size for identity, size in _bulk(self.document).items() if identity not in kept)
        self._done.append(_Step(name, self.document, document, replaced))
        self._undone.clear()
        self.document = document
        while (
            len(self._done) > MOST_STEPS or sum(step.replaced_bytes for step in self._done[:-1]) > MOST_BYTES
        ):
            del self._done[0]

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self.document = self._undone[-1].before

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self.document = self._done[-1].after
