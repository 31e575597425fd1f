"""Asking whether a 99 among the items that are to be combined is an answer, or a code for none."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from regdesk.data.column import Column, number_text
from regdesk.data.likely_codes import likely_codes
from regdesk.project.edits.variables import with_missing_answers
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.ui.features.editing.edit_form import EditForm
from regdesk.ui.widgets.basics import button, row


def doubtful_codes(items: Sequence[Column], accepted: Collection[float]) -> list[float]:
    return [code for code in likely_codes(items) if code not in accepted] if items else []


def require_no_doubt(items: Sequence[Column], accepted: Collection[float]) -> None:
    if codes := doubtful_codes(items, accepted):
        raise UserError(f"First say whether to count {listed(list(map(number_text, codes)))} as missing.")


class CodeQuestion(QWidget):
    """The two answers. The form states the question, in its own place."""

    declared = Signal()
    """The form's table is then the new one."""
    kept = Signal()

    def __init__(self, form: EditForm) -> None:
        super().__init__()
        self._form = form
        self._names: Sequence[str] = ()
        self._codes: Sequence[float] = ()
        self.accepted: tuple[float, ...] = ()
        declare = button("Count as &missing", self._declare, "Declare these as missing codes of the items")
        self.setLayout(row(declare, button("They are ans&wers", self._keep)))
        self.hide()

    def ask(self, names: Sequence[str], codes: Sequence[float]) -> None:
        self._names, self._codes = names, codes
        self.setVisible(bool(codes))

    def _declare(self) -> None:
        form, change = self._form, partial(with_missing_answers, names=self._names, codes=self._codes)

        def done() -> None:
            if isValid(self):
                form.table = form.editor.session.table
                self.declared.emit()

        form.editor.apply("Declare missing codes", change, done, form.refuse)

    def _keep(self) -> None:
        self.accepted += tuple(self._codes)
        self.kept.emit()
