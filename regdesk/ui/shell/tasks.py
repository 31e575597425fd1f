"""Running Qt-free work off the GUI thread. For each key, only the latest request is answered."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from regdesk.support.errors import UserError, explain_fault
from regdesk.support.progress import Cancelled, Job
from regdesk.support.records import dataclass
from regdesk.support.sharing import run_into
from regdesk.ui.shell.threads import give_way

T = TypeVar("T")


@dataclass(eq=False)
class Task:
    key: Hashable
    title: str
    done: Callable[[Any], object]
    failed: Callable[[UserError], object]
    cancelled: Callable[[], object] | None
    owner: QObject | None
    job: Job = field(default_factory=Job)


class Tasks(QObject):
    changed = Signal()
    failed = Signal(UserError)
    """For a task that does not handle its own failure."""
    _finished = Signal(Task, Future)
    _asked = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[Hashable, Task] = {}
        self.patient = True
        """False while the data is so large that waiting for any work would only hold the window up."""
        self._prompt = ThreadPoolExecutor(6, "tasks", give_way)
        self.urgent: frozenset[Hashable] = frozenset()
        """The keys of queued tasks that go before the others."""
        self._waiting: dict[Task, Callable[[], Any]] = {}
        self._turn = threading.Lock()
        # Results queue among themselves, so that many of them never hold up an edit or a preview.
        self._queued = ThreadPoolExecutor(2, "results", give_way)
        self._arrived: deque[tuple[Task, Future[Any]]] = deque()
        self._next_turn = QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self._deliver_next)
        self._finished.connect(self._arrive, Qt.ConnectionType.QueuedConnection)
        self._asked.connect(self._start_queued, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: Hashable,
        title: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[UserError], object] | None = None,
        *,
        cancelled: Callable[[], object] | None = None,
        owner: QObject | None = None,
        patience: float = 0,
    ) -> None:
        """The callbacks run on the GUI thread, unless `owner` has been deleted meanwhile.

        A task with a `title` shows in the status bar, and the user can cancel it. Work that ends within
        `patience` seconds is answered before this returns, so that small jobs do not flicker.
        """
        self.drop(key)
        task = self.running[key] = Task(key, title, done, failed or self.failed.emit, cancelled, owner)
        future = self._prompt.submit(task.job.run, work)
        if patience and self.patient and wait([future], patience).done:
            self._deliver(task, future)
            return
        future.add_done_callback(partial(self._report, task))
        self.changed.emit()

    def queue(
        self,
        key: Hashable,
        title: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        cancelled: Callable[[], object],
    ) -> None:
        """As `start`, for work that waits its turn."""
        self.drop(key)
        task = self.running[key] = Task(key, title, done, self.failed.emit, cancelled, None)
        with self._turn:
            self._waiting[task] = work
        # Begun at once, it would slow the window through the rest of the change that asked for it.
        self._asked.emit()
        self.changed.emit()

    def _start_queued(self) -> None:
        if self._waiting:
            self._queued.submit(self._take_turn)

    def _take_turn(self) -> None:
        with self._turn:
            first = next(iter(self._waiting))
            task = next((each for each in self._waiting if each.key in self.urgent), first)
            work = self._waiting.pop(task)
        future: Future[Any] = Future()
        run_into(future, task.job, work)
        self._report(task, future)

    def _report(self, task: Task, future: Future[Any]) -> None:
        if not task.job.cancelled:
            self._finished.emit(task, future)

    def drop(self, key: Hashable) -> None:
        """Stop a task without telling anyone."""
        if task := self.running.pop(key, None):
            task.job.cancelled = True
            self.changed.emit()

    def cancel_all(self) -> None:
        """Also what a form has left behind, which would keep a shared fit going."""
        for task in [task for task in self.running.values() if task.title or not _is_wanted(task)]:
            self.drop(task.key)
            if task.cancelled and _is_wanted(task):
                task.cancelled()

    def shut_down(self) -> None:
        for key in list(self.running):
            self.drop(key)
        for executor in (self._prompt, self._queued):
            executor.shutdown(cancel_futures=True)
        self._waiting.clear()

    def _arrive(self, task: Task, future: Future[Any]) -> None:
        self._arrived.append((task, future))
        if not self._next_turn.isActive():
            self._next_turn.start()

    def _deliver_next(self) -> None:
        """One to a turn of the event loop, so that clicks and painting get in between."""
        arrival = self._arrived.popleft()
        if self._arrived:
            self._next_turn.start()
        self._deliver(*arrival)

    def _deliver(self, task: Task, future: Future[Any]) -> None:
        if self.running.get(task.key) is not task:
            return
        del self.running[task.key]
        error = future.exception()
        if _is_wanted(task) and not isinstance(error, Cancelled):
            if error is None:
                task.done(future.result())
            else:
                task.failed(explain_fault(error))
        self.changed.emit()


def _is_wanted(task: Task) -> bool:
    return task.owner is None or isValid(task.owner)
