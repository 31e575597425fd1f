"""The thread that keeps a recovery folder in step with a window's work."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from regdesk.project.document import Document
from regdesk.project.recovery.store import Origin, Store, remove
from regdesk.project.storage.contents import View
from regdesk.support.atomic import CannotWrite
from regdesk.support.errors import explain_fault
from regdesk.support.progress import Cancelled, Job
from regdesk.support.records import dataclass

_REST_SECONDS = 0.5
_BEAT_SECONDS = 3.0
_STOP_SECONDS = 10.0
_LARGE_BYTES = 16 << 20


@dataclass(frozen=True, eq=False)
class Work:
    document: Document
    view: View
    origin: Origin
    is_unsaved: bool
    recovered_from: Path | None = None
    """A folder to remove once this work is safe elsewhere."""


class Autosaver:
    """It always takes the latest work, and an edit never postpones or interrupts a write."""

    def __init__(self, root: Path, report: Callable[[str], object]) -> None:
        """`report` gets the cause when writing starts to fail, and "" when it works again."""
        self._root, self._report = root, report
        self._latest: Work | None = None
        self._kept: Work | None = None
        self._removed: Path | None = None
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._job = Job()
        self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
        self._thread.start()

    def keep(self, work: Work) -> None:
        self._latest = work
        self._wake.set()

    def stop(self) -> None:
        """For a clean exit: the recovery files go."""
        self._job.cancelled = True
        self._stopping.set()
        self._wake.set()
        self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        store = Store(self._root)
        trouble, is_idle = "", False
        while not self._stopping.is_set():
            self._wake.clear()
            cause = self._attempt(store, is_idle)
            if cause != trouble and not self._stopping.is_set():
                self._report(trouble := cause)
            self._stopping.wait(_REST_SECONDS)
            is_idle = not self._stopping.is_set() and not self._wake.wait(_BEAT_SECONDS)
        remove(store.folder)
        self._remove_old_copy(self._latest)

    def _remove_old_copy(self, work: Work | None) -> None:
        if work and work.recovered_from and work.recovered_from != self._removed:
            remove(work.recovered_from)
            self._removed = work.recovered_from

    def _attempt(self, store: Store, is_idle: bool) -> str:
        """Gives the cause of a failure."""
        try:
            with suppress(Cancelled):
                self._job.run(lambda: self._catch_up(store, is_idle))
        except CannotWrite as error:
            return error.cause
        except OSError as error:
            return CannotWrite(store.folder, error).cause
        except Exception as error:
            return str(explain_fault(error)).rstrip(".")
        return ""

    def _catch_up(self, store: Store, is_idle: bool) -> None:
        if not store.check_in():
            self._kept = None
        work = self._latest
        if work is None:
            return
        columns = work.document.stored_columns
        if work is not self._kept:
            if work.is_unsaved:
                store.write(work.document, work.view, work.origin)
            else:
                store.withdraw(columns)
            self._remove_old_copy(work)
            self._kept = work
        elif is_idle and sum(column.values.nbytes for column in columns) > _LARGE_BYTES:
            # Ahead of the first edit, which is then safe at once, even on a slow drive.
            store.stage(columns)
