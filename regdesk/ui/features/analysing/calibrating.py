"""The form for reading off: who may open it, and its fields for the responses and their dilution."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from regdesk.analyses.calibrating.read_off import ANALYSIS as READ_OFF
from regdesk.analyses.calibrating.samples import Dilution, Responses, settled_responses
from regdesk.data.column import Kind
from regdesk.models.model import Model
from regdesk.models.standards import obstacle
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import tell


def open_read_off(bench: Workbench) -> None:
    """A model that does not suit is refused before any response is typed."""

    def refuse(reason: object) -> None:
        tell(bench.window, READ_OFF.title, str(reason))

    def proceed(model: Model) -> None:
        if reason := obstacle(model):
            refuse(reason)
        else:
            open_form(bench, READ_OFF.name)

    if (model_id := bench.session.model_id) is not None:
        bench.session.fit(READ_OFF.name, model_id, proceed, refuse, bench.window)


@editor_for.register
def _responses(option: Responses, value: Any, form: OptionsForm) -> Editor:
    page = QPlainTextEdit(value or "", tabChangesFocus=True, placeholderText=option.help)
    QTimer.singleShot(0, page, page.setFocus)
    form.model_ready.connect(lambda model: form.error.say(obstacle(model)))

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
