"""The fields for the responses to read off, and for their dilution."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from regdesk.analyses.calibrating.samples import Dilution, Responses, settled_responses
from regdesk.data.column import Kind
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for


@editor_for.register
def _responses(option: Responses, value: Any, form: OptionsForm) -> Editor:
    page = QPlainTextEdit(value or "", tabChangesFocus=True, placeholderText=option.help)
    QTimer.singleShot(0, page, page.setFocus)

    def text() -> str:
        return settled_responses(
            page.toPlainText(), form.context.spec(form.value_of("model")), form.context.table
        )

    return Editor(page, text)


@editor_for.register
def _dilution(option: Dilution, value: Any, form: OptionsForm) -> Editor:
    """A number is typed, and a variable picked."""
    box = QComboBox(editable=True)
    box.addItems(["1", *(each.name for each in form.context.table.columns if each.kind is Kind.NUMERIC)])
    box.setEditText(str(value or "1"))
    return Editor(box, box.currentText)
