"""Keeping every block's result up to date with the document."""

from collections.abc import Callable, Hashable

from PySide6.QtCore import QObject, Signal

from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.results import Outcome, compute_block, inputs_of, title_of
from regdesk.results.result import Note, Result
from regdesk.support.errors import UserError
from regdesk.ui.shell.tasks import Tasks


class WasCancelled(UserError):
    """The user stopped this result's computation."""


class LiveResults(QObject):
    """Outcomes are filed under their inputs, so one that is out of date cannot pass for current."""

    changed = Signal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self._wanted: dict[int, Hashable] = {}
        self._by_inputs: dict[Hashable, Outcome] = {}
        self._latest: dict[int, Outcome] = {}
        self._waiting: dict[Hashable, list[Callable[[Outcome], object]]] = {}

    def latest(self, block_id: int) -> Outcome | None:
        """Possibly out of date: see `is_current`."""
        return self._latest.get(block_id)

    def is_current(self, block_id: int) -> bool:
        return self._wanted.get(block_id) in self._by_inputs

    def forget(self) -> None:
        self._latest.clear()

    def retry(self, document: Document, context: Context) -> None:
        """Start again whatever was cancelled."""
        self._by_inputs = {k: v for k, v in self._by_inputs.items() if not isinstance(v.error, WasCancelled)}
        self.follow(document, context)

    def follow(self, document: Document, context: Context) -> None:
        self._wanted = {block.id: inputs_of(document, block) for block in document.blocks}
        wanted = set(self._wanted.values())
        for inputs in self._waiting.keys() - wanted:
            self._tasks.drop(inputs)
            del self._waiting[inputs]
        self._by_inputs = {inputs: outcome for inputs, outcome in self._by_inputs.items() if inputs in wanted}
        self._latest = {key: outcome for key, outcome in self._latest.items() if key in self._wanted}
        for block in document.blocks:
            self.request(document, block, context, lambda _: None)
        self._publish()

    def request(
        self, document: Document, block: Block, context: Context, done: Callable[[Outcome], object]
    ) -> None:
        """The block need not be in the document yet. If it joins it, this computation is the one used."""
        inputs = inputs_of(document, block)
        if inputs in self._by_inputs:
            done(self._by_inputs[inputs])
            return
        if inputs not in self._waiting:
            title = title_of(block)
            stopped = WasCancelled("This was cancelled before it finished.")
            self._tasks.start(
                inputs,
                title,
                lambda: compute_block(document, block, context),
                self._arrive,
                cancelled=lambda: self._arrive(Outcome(inputs, Result(title, [Note(str(stopped))]), stopped)),
                queued=True,
            )
        self._waiting.setdefault(inputs, []).append(done)

    def _arrive(self, outcome: Outcome) -> None:
        self._by_inputs[outcome.inputs] = outcome
        for done in self._waiting.pop(outcome.inputs, []):
            done(outcome)
        self._publish()

    def _publish(self) -> None:
        for block_id, inputs in self._wanted.items():
            if inputs in self._by_inputs:
                self._latest[block_id] = self._by_inputs[inputs]
        self.changed.emit()
