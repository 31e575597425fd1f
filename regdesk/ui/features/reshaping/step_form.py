"""What the reshaping forms share: choices at the left, and their result at the right."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLayout, QPlainTextEdit, QWidget

from regdesk.data.reshaping.recipes import Recipe
from regdesk.data.table import Table
from regdesk.project.document import Document, Source
from regdesk.project.edits.reshaping import consequences, run_step, with_step
from regdesk.project.step_words import step_sentence, step_title
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
from regdesk.ui.features.importing.models import AsRead
from regdesk.ui.features.importing.preview import preview_view
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, column, holding, label, named, row
from regdesk.ui.widgets.dialogs import Form

HELP_TOPIC = "Reshaping"
_TYPING_PAUSE = 30


@dataclass(frozen=True)
class _Preview:
    before: Document
    after: Document
    notes: list[str]


class StepForm(Form):
    """The whole step is run after each change, so what OK does is exactly what was shown."""

    other: Table | None = None
    source: Source | None = None
    reading_notes: tuple[str, ...] = ()

    def __init__(self, bench: Workbench, kind: type[Recipe]) -> None:
        super().__init__(bench.window, step_title(kind), HELP_TOPIC)
        self.bench, self.session, self.table = bench, bench.session, bench.session.table
        self._preview: _Preview | None = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._run)
        self.rows = AsRead(self)
        self.view = preview_view(self.rows, "The result")
        self.summary = label(bold=True)
        self.notes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "What to know first")
        self.notes.setPlaceholderText("What to know about the result appears here.")
        self.notes.setFixedHeight(7 * self.fontMetrics().lineSpacing() + 12)
        self.session.changed.connect(self.refresh)
        self.finished.connect(self._stop)

    def recipe(self) -> Recipe:
        raise NotImplementedError

    def tick_box(self, text: str, ticked: bool) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(ticked)
        box.toggled.connect(self.refresh)
        return box

    def set_choices(self, *choices: QWidget | QLayout) -> None:
        side = holding(column(*choices, STRETCH))
        side.setFixedWidth(320)
        shown = column(self.summary, self.view, self.notes)
        shown.setStretch(1, 1)
        self.set_body(row(side, shown, spacing=14))
        self.resize(1000, 560)
        self.refresh()

    def refresh(self) -> None:
        self._stop()
        self._preview = None
        self.ok.setEnabled(False)
        self.summary.setText("Working…")
        self._pause.start()

    def _stop(self) -> None:
        self._pause.stop()
        self.session.tasks.drop(id(self))

    def _run(self) -> None:
        work = partial(_tried, self.session.document, self.recipe(), self.other, self.source)
        self.session.tasks.start(id(self), "", work, self._show, self._refuse, owner=self)

    def _show(self, preview: _Preview) -> None:
        self._preview = preview
        self.rows.show_table(preview.after.table)
        # The new variables stand last. The scroll bars must first take their room.
        QTimer.singleShot(
            0, self, lambda: self.view.scrollTo(self.rows.index(0, self.rows.columnCount() - 1))
        )
        self.summary.setText(f"From {_size(preview.before.table)} to {_size(preview.after.table)}")
        notes = [*preview.notes, *(f"In reading the file: {note}" for note in self.reading_notes)]
        self._say(notes or ["Nothing is left out."])
        self.ok.setEnabled(True)

    def _refuse(self, error: UserError) -> None:
        self.rows.show_table(self.session.table)
        self.summary.setText("The data as it is now")
        self._say([])
        self.error.say(str(error))

    def _say(self, notes: list[str]) -> None:
        self.error.say("")
        self.notes.setPlainText("\n".join(f"• {note}" for note in notes))

    def submit(self) -> None:
        if (preview := self._preview) is None:
            return

        def change(document: Document) -> Document:
            if document is not preview.before:
                raise UserError("The data changed meanwhile, so nothing was reshaped. Try again.")
            return preview.after

        def finish() -> None:
            self.accept()
            self.bench.window.banner.inform(step_sentence(step), holds=lambda: step in session.document.steps)

        session, step, self._preview = self.session, preview.after.steps[-1], None
        session.edit(step_title(step.recipe), change, finish)


def _tried(document: Document, recipe: Recipe, other: Table | None, source: Source | None) -> _Preview:
    made = run_step(document, recipe, other, source)
    after = with_step(document, made)
    return _Preview(document, after, [*made.step.warnings, *consequences(document, after)])


def _size(table: Table) -> str:
    return f"{counted(table.row_count, 'row')} of {counted(len(table.columns), 'variable')}"
