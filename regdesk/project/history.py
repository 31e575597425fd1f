"""Undo and redo over whole documents, which share whatever a step left unchanged."""

from dataclasses import dataclass

from regdesk.project.document import Document

MOST_STEPS = 500
MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class _Step:
    name: str
    before: Document
    after: Document
    replaced_bytes: int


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
        kept = {id(column.values) for column in document.table.columns}
        replaced = sum(c.values.nbytes for c in self.document.table.columns if id(c.values) not in kept)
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
