"""Keeping every block's result up to date with the document."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from regdesk.data.reads import Reads
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.results import Computed, Request, compute_block, failure_of, request_of, title_of
from regdesk.support.errors import UserError
from regdesk.ui.shell.tasks import Tasks


class WasCancelled(UserError):
    """The user stopped this result's computation."""


@dataclass(eq=False)
class _Pending:
    block: Block
    reads: Reads = field(default_factory=Reads)
    waiters: list[Callable[[Computed], object]] = field(default_factory=list)


class LiveResults(QObject):
    """A result is current while its block asks the same, and what it read from the table is unchanged."""

    changed = Signal()

    def __init__(self, tasks: Tasks, document: Document, context: Context) -> None:
        super().__init__(tasks)
        self._tasks, self._document, self._context = tasks, document, context
        self._wanted: dict[int, Request] = {}
        self._current: dict[Request, Computed] = {}
        self._latest: dict[int, Computed] = {}
        self._pending: dict[Request, _Pending] = {}

    def latest(self, block_id: int) -> Computed | None:
        """Possibly out of date: see `is_current`."""
        return self._latest.get(block_id)

    def is_current(self, block_id: int) -> bool:
        return self._wanted.get(block_id) in self._current

    def forget(self) -> None:
        self._latest.clear()

    def retry(self) -> None:
        """Start again whatever was cancelled."""
        self._current = {k: v for k, v in self._current.items() if not isinstance(v.error, WasCancelled)}
        self.follow(self._document, self._context)

    def follow(self, document: Document, context: Context) -> None:
        table, edited = document.table, document.table is not self._document.table
        self._document, self._context = document, context
        self._wanted = {block.id: request_of(document, block) for block in document.blocks}
        wanted = set(self._wanted.values())
        for request, pending in list(self._pending.items()):
            # One that has read nothing is still in the queue, and may as well start from the new table.
            if request not in wanted or (edited and not (pending.reads and pending.reads.hold_for(table))):
                self._tasks.drop(request)
                del self._pending[request]
        self._current = {
            request: computed
            for request, computed in self._current.items()
            if request in wanted and (not edited or self._survives_edit(computed))
        }
        self._latest = {key: computed for key, computed in self._latest.items() if key in self._wanted}
        for block in document.blocks:
            self.request(block)
        self._publish()

    def _survives_edit(self, computed: Computed) -> bool:
        return not isinstance(computed.error, WasCancelled) and computed.reads.hold_for(self._document.table)

    def request(self, block: Block, *waiters: Callable[[Computed], object]) -> None:
        """The block need not be in the document yet. If it joins it, this computation is the one used."""
        document, context = self._document, self._context
        request = request_of(document, block)
        if computed := self._current.get(request):
            for waiter in waiters:
                waiter(computed)
            return
        if request not in self._pending:
            pending = self._pending[request] = _Pending(block)
            stopped = WasCancelled("This was cancelled before it finished.")
            self._tasks.start(
                request,
                title_of(block),
                lambda: compute_block(document, block, context, pending.reads),
                self._arrive,
                cancelled=lambda: self._arrive(
                    Computed(request, pending.reads, failure_of(block, stopped), stopped)
                ),
                queued=True,
            )
        self._pending[request].waiters += waiters

    def _arrive(self, computed: Computed) -> None:
        pending = self._pending.pop(computed.request)
        if not (isinstance(computed.error, WasCancelled) or computed.reads.hold_for(self._document.table)):
            # It went on to read something that had been edited meanwhile.
            self.request(pending.block, *pending.waiters)
            return
        self._current[computed.request] = computed
        for waiter in pending.waiters:
            waiter(computed)
        self._publish()

    def _publish(self) -> None:
        for block_id, request in self._wanted.items():
            if request in self._current:
                self._latest[block_id] = self._current[request]
        self.changed.emit()
