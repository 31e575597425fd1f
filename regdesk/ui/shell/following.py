"""Keeping a dock in step with the selected model, computing only while the dock can be seen."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QDockWidget

from regdesk.data.reads import Reads
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model
from regdesk.ui.shell.session import Session

T = TypeVar("T")


class ModelFollower(QObject, Generic[T]):
    def __init__(
        self,
        session: Session,
        dock: QDockWidget,
        what: str,
        compute: Callable[[Model], T],
        show: Callable[[T], object],
        say: Callable[[str], object],
        outdate: Callable[[], object],
    ) -> None:
        """`what` is as in 'The check-up'. `say` shows a message instead, and `outdate` marks it as stale."""
        super().__init__(dock)
        self._session, self._dock, self._what = session, dock, what
        self._compute, self._show, self._say, self._outdate = compute, show, say, outdate
        self._in_sight = False
        self._inputs: tuple[Table, ModelSpec | None] | None = None
        self._reads: Reads | None = None
        """Of what is shown, once it is complete."""
        session.changed.connect(self._refresh)
        session.model_chosen.connect(self._refresh)
        dock.visibilityChanged.connect(self._set_in_sight)

    def reveal(self) -> None:
        self._dock.show()
        self._dock.raise_()
        self._set_in_sight(True)

    def _set_in_sight(self, in_sight: bool) -> None:
        self._in_sight = in_sight
        # Tabs flick in and out of sight while docks are being arranged.
        QTimer.singleShot(0, self, self._refresh)

    def _refresh(self) -> None:
        context, spec = self._session.context, self._session.model
        if self._inputs == (context.table, spec):
            return
        if self._inputs and self._inputs[1] == spec and self._reads and self._reads.hold_for(context.table):
            self._inputs = (context.table, spec)
            return
        self._reads = None
        self._outdate()
        self._session.tasks.drop(self)
        self._inputs = (context.table, spec) if self._in_sight else None
        if not self._in_sight:
            return
        if spec is None:
            self._say(f"{self._what} of your model will appear here.\nClick New model to build one.")
            return
        reads = Reads()

        def work() -> T:
            with context.table.read_into(reads):
                # A plot that is drawn later may name rows.
                _ = context.table.label_column
                return self._compute(context.fit(spec))

        def show(found: T) -> None:
            self._reads = reads
            self._show(found)

        self._session.tasks.start(
            self,
            self._dock.windowTitle(),
            work,
            show,
            lambda error: self._say(f"{spec.name}: {error}"),
            cancelled=self._cancelled,
            patience=0.01,
        )

    def _cancelled(self) -> None:
        self._inputs = None
        self._say("Cancelled. Choose this from its menu to start again.")
