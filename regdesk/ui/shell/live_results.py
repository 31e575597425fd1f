"""Keeping every block's result up to date with the document."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import field
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from regdesk.data.reads import Reads
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.results import Computed, Request, compute_block, failure_of, request_of, title_of
from regdesk.project.running import RunningEstimate, Stage, estimate_at, stages_of
from regdesk.support.errors import UserError
from regdesk.support.progress import POLL_SECONDS, checkpoint
from regdesk.support.records import dataclass
from regdesk.ui.shell.tasks import Tasks

SLOW_SECONDS = 0.25
"""A result that has been under way for this long gets running estimates."""
_MANY_ROWS = 100_000
"""With so many it is sure to be slow, and its first estimate goes ahead of it."""


class WasCancelled(UserError):
    """The user stopped this result's computation."""


@dataclass(eq=False)
class _Pending:
    request: Request
    block: Block
    reads: Reads = field(default_factory=Reads)
    waiters: list[Callable[[Computed], object]] = field(default_factory=list)
    slow_from: float = math.inf
    stages: list[Stage] | None = None
    """Those still to come, once it has proved slow."""
    estimate: RunningEstimate | None = None
    may_go_on: threading.Event = field(default_factory=threading.Event)


class LiveResults(QObject):
    """A result is current while its block asks the same, and what it read from the table is unchanged."""

    changed = Signal(list)
    """With the ids of the blocks that it concerns."""

    def __init__(self, tasks: Tasks, document: Document, context: Context) -> None:
        super().__init__(tasks)
        self._tasks, self._document, self._context = tasks, document, context
        self._wanted: dict[int, Request] = {}
        self._askers: dict[Request, list[int]] = {}
        self._current: dict[Request, Computed] = {}
        self._latest: dict[int, Computed] = {}
        self._pending: dict[Request, _Pending] = {}
        self._in_view: frozenset[int] = frozenset()
        self._watch = QTimer(self, interval=20)
        self._watch.timeout.connect(self._notice_slow)

    def latest(self, block_id: int) -> Computed | None:
        """Possibly out of date: see `is_current`."""
        return self._latest.get(block_id)

    def is_current(self, block_id: int) -> bool:
        return self._wanted.get(block_id) in self._current

    def estimate(self, block_id: int) -> RunningEstimate | None:
        """Only to be shown, and marked as what it is. `latest` never gives one."""
        pending = self._pending.get(self._wanted[block_id]) if block_id in self._wanted else None
        return pending.estimate if pending else None

    def put_first(self, block_ids: Iterable[int]) -> None:
        """Those that the user can see."""
        self._in_view = frozenset(block_ids)
        self._tasks.urgent = frozenset(self._wanted[key] for key in self._in_view if key in self._wanted)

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
        wanted = self._askers = {}
        for block_id, request in self._wanted.items():
            wanted.setdefault(request, []).append(block_id)
        for request, pending in list(self._pending.items()):
            if pending.estimate:
                # If the user has stopped there, it is the result.
                self._current.setdefault(pending.estimate.computed.request, pending.estimate.computed)
                if edited and not self._survives_edit(pending.estimate.computed):
                    pending.estimate = None
            # One that has read nothing is still in the queue, and may as well start from the new table.
            if request not in wanted or (edited and not (pending.reads and pending.reads.hold_for(table))):
                self._tasks.drop(request)
                self._tasks.drop(self._pending.pop(request))
        self._current = {
            request: computed
            for request, computed in self._current.items()
            if request in wanted and (not edited or self._survives_edit(computed))
        }
        self._latest = {key: computed for key, computed in self._latest.items() if key in self._wanted}
        self.put_first(self._in_view)
        for block in sorted(document.blocks, key=lambda block: block.id not in self._in_view):
            self.request(block)
        self._publish(wanted)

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
            pending = self._pending[request] = _Pending(request, block)
            stopped = WasCancelled("This was cancelled before it finished.")

            def work() -> Computed:
                is_slow = document.table.row_count >= _MANY_ROWS and bool(stages_of(document, block, context))
                pending.slow_from = time.monotonic() + (0 if is_slow else SLOW_SECONDS)
                while is_slow and not pending.may_go_on.wait(POLL_SECONDS):
                    checkpoint()
                return compute_block(document, block, context, pending.reads)

            def cancelled() -> None:
                self._arrive(Computed(request, pending.reads, failure_of(block, stopped), stopped))

            self._tasks.queue(request, title_of(block), work, self._arrive, cancelled)
            if not self._watch.isActive():
                self._watch.start()
        self._pending[request].waiters += waiters

    def _notice_slow(self) -> None:
        for pending in self._pending.values():
            if pending.stages is None and time.monotonic() >= pending.slow_from:
                pending.stages = stages_of(self._document, pending.block, self._context)
                self._next_stage(pending)
        if not self._pending:
            self._watch.stop()

    def _next_stage(self, pending: _Pending) -> None:
        def done(estimate: RunningEstimate) -> None:
            pending.may_go_on.set()
            # Too few resamples may fail where more will not.
            if not estimate.computed.error and self._survives_edit(estimate.computed):
                pending.estimate = estimate
                self._publish([pending.request])
            self._next_stage(pending)

        if pending.stages:
            work = partial(estimate_at, pending.stages.pop(0), self._document, pending.block, self._context)
            self._tasks.start(pending, "", work, done)
        else:
            pending.may_go_on.set()

    def _arrive(self, computed: Computed) -> None:
        pending = self._pending.pop(computed.request)
        self._tasks.drop(pending)
        if not (isinstance(computed.error, WasCancelled) or computed.reads.hold_for(self._document.table)):
            # It went on to read something that had been edited meanwhile.
            self.request(pending.block, *pending.waiters)
            return
        self._current[computed.request] = computed
        for waiter in pending.waiters:
            waiter(computed)
        self._publish([computed.request])

    def _publish(self, requests: Iterable[Request]) -> None:
        block_ids = [block_id for request in requests for block_id in self._askers.get(request, ())]
        for block_id in block_ids:
            if computed := self._current.get(self._wanted[block_id]):
                self._latest[block_id] = computed
        self.changed.emit(block_ids)
