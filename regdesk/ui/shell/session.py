"""The state that every pane shares: the open document, the selected model and the selected rows."""

from collections import deque
from collections.abc import Callable, Hashable

import numpy as np
from PySide6.QtCore import QObject, Signal

from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, Mask
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model
from regdesk.project.document import Document
from regdesk.project.history import History
from regdesk.project.results import context_for
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.ui.shell.live_results import LiveResults
from regdesk.ui.shell.tasks import Tasks

_EDIT = "edit"
_PATIENCE = 0.03
_MOST_PATIENT_CELLS = 200_000


@dataclass(frozen=True)
class _Edit:
    name: str
    change: Callable[[Document], Document]
    done: Callable[[], object] | None
    failed: Callable[[UserError], object] | None


class Session(QObject):
    opened = Signal()
    """Another document, with a new history. `changed` has been sent just before."""
    changed = Signal()
    model_chosen = Signal()
    selection_changed = Signal(object)
    """With the pane that made the selection, or None."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self)
        self.history = History(Document(Table.of([])))
        self.context = context_for(self.document)
        self.results = LiveResults(self.tasks, self.document, self.context)
        self.is_open = False
        self.model_id: int | None = None
        self.selection: Mask | None = None
        """By row position; None where nothing is selected."""
        self._edits: deque[_Edit] = deque()

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def table(self) -> Table:
        return self.document.table

    @property
    def model(self) -> ModelSpec | None:
        return self.document.model(self.model_id)

    def open(self, document: Document, model_id: int | None = None) -> None:
        self._drop_edits()
        self.history, self.is_open, self.model_id = History(document), True, model_id
        self.select(None)
        self.results.forget()
        self._announce()
        self.opened.emit()

    def edit(
        self,
        name: str,
        change: Callable[[Document], Document],
        done: Callable[[], object] | None = None,
        failed: Callable[[UserError], object] | None = None,
    ) -> None:
        """One undoable step. `change` runs off the GUI thread, in turn, on the latest document."""
        self._edits.append(_Edit(name, change, done, failed))
        self._next_edit()

    def _next_edit(self) -> None:
        if not self._edits or _EDIT in self.tasks.running:
            return
        edit, document = self._edits.popleft(), self.document

        def done(changed: Document) -> None:
            self.history.record(edit.name, changed)
            self._announce()
            if edit.done:
                edit.done()
            self._next_edit()

        def failed(error: UserError) -> None:
            (edit.failed or self.tasks.failed.emit)(error)
            self._next_edit()

        self.tasks.start(
            _EDIT,
            edit.name,
            lambda: edit.change(document),
            done,
            failed,
            cancelled=self._edits.clear,
            patience=_PATIENCE,
        )

    @property
    def is_editing(self) -> bool:
        """A step has been asked for and is not in the document yet."""
        return _EDIT in self.tasks.running

    def _drop_edits(self) -> None:
        self._edits.clear()
        self.tasks.drop(_EDIT)

    def undo(self) -> None:
        if self.is_editing:
            self._drop_edits()
            return
        self.history.undo()
        self._announce()

    def redo(self) -> None:
        if not self.is_editing:
            self.history.redo()
            self._announce()

    def _announce(self) -> None:
        document, before, selection = self.document, self.context.table, self.selection
        self.context = context_for(document, self.context)
        self.tasks.patient = document.table.row_count * len(document.table.columns) < _MOST_PATIENT_CELLS
        if selection is not None and before.row_ids is not document.table.row_ids:
            self.selection = _or_none(np.isin(document.table.row_ids, before.row_ids[selection]))
        if self.model is None:
            self.model_id = document.models[-1].id if document.models else None
        self.results.follow(document, self.context)
        self.changed.emit()
        if self.selection is not selection:
            self.selection_changed.emit(None)

    def choose_model(self, model_id: int) -> None:
        if model_id != self.model_id:
            self.model_id = model_id
            self.model_chosen.emit()

    def fit(
        self,
        key: Hashable,
        model_id: int,
        done: Callable[[Model], object],
        failed: Callable[[UserError], object],
        owner: QObject,
    ) -> None:
        """Fetch a fitted model without holding up the window."""
        context = self.context
        self.tasks.start(
            key, "", lambda: context.model(model_id), done, failed, owner=owner, patience=_PATIENCE
        )

    @property
    def selected_rows(self) -> Ints:
        return np.empty(0, dtype=np.intp) if self.selection is None else np.flatnonzero(self.selection)

    def select(self, rows: Ints | None, origin: QObject | None = None) -> None:
        """Row positions. Any that the table no longer has, as from an out-of-date plot, are passed over."""
        mask = np.zeros(self.table.row_count, dtype=bool)
        if rows is not None:
            mask[rows if rows.max(initial=0) < len(mask) else rows[rows < len(mask)]] = True
        self.selection = _or_none(mask)
        self.selection_changed.emit(origin)


def _or_none(mask: Mask) -> Mask | None:
    return mask if mask.any() else None
