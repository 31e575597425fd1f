"""The import preview: how the data was read, what was skipped or converted, and the means to change it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QPlainTextEdit, QTableView, QTabWidget, QWidget

from regdesk.data.column import Kind
from regdesk.data.readers import Imported
from regdesk.data.table import Table
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.importing.attempt import Attempt, attempt, source_name
from regdesk.ui.features.importing.choices import Choices
from regdesk.ui.features.importing.models import AsInFile, AsRead
from regdesk.ui.features.importing.questions import Questions
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.basics import STRETCH, column, combo_box, holding, label, named, row
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.theme import icon

_TYPING_PAUSE = 200


class ImportPreview(Form):
    """The whole file is read after each change, so what OK opens is exactly what was shown."""

    def __init__(
        self, parent: QWidget, tasks: Tasks, tried: Attempt, done: Callable[[Imported], object]
    ) -> None:
        super().__init__(parent, f"Import preview: {source_name(tried.source)}", "The import preview")
        self._tasks, self._source, self._done = tasks, tried.source, done
        self._imported: Imported | None = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._read)
        self.choices = Choices(tried.options)
        self.choices.changed.connect(self._wait_for_reading)
        self.questions = Questions()
        self.questions.answered.connect(lambda answer: self.choices.choose_all(answer.choices))
        self.summary = label(bold=True)
        self.notices = named(
            QPlainTextEdit(readOnly=True, tabChangesFocus=True), "What was skipped or converted"
        )
        self.notices.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 12)
        self._as_read, self._as_in_file = AsRead(self), AsInFile(self)
        self.table, self.file_table = (
            preview_view(self._as_read, "As read"),
            preview_view(self._as_in_file, "As in the file"),
        )
        self.table.selectionModel().currentColumnChanged.connect(self._follow_column)
        self.tabs = named(QTabWidget(), "Views of the data")
        for view in (self.table, self.file_table):
            self.tabs.addTab(view, view.accessibleName())
        self._add_type_fields()
        side = holding(column(self.choices, STRETCH))
        side.setFixedWidth(max(290, side.sizeHint().width()))
        shown = column(self.tabs, self.summary, self.notices)
        shown.setStretch(0, 1)
        body = column(self.questions, row(side, shown, spacing=14), spacing=10)
        body.setStretch(1, 1)
        self.set_body(body)
        self.resize(1000, 600)
        self.finished.connect(lambda: tasks.drop(id(self)))
        self._show(tried)

    def _add_type_fields(self) -> None:
        self.column, self.kind = named(combo_box(), "Column"), named(combo_box(), "Type")
        for kind in Kind:
            self.kind.addItem(icon(kind.value), kind.value.capitalize(), kind.value)
        self.column.currentIndexChanged.connect(self._show_kind)
        self.kind.currentIndexChanged.connect(self._choose_kind)
        self.choices.form.addRow(label("Change a column's type", bold=True))
        self.choices.form.addRow("&Column", self.column)
        self.choices.form.addRow("&Type", self.kind)

    def _follow_column(self, current: QModelIndex) -> None:
        if current.isValid():
            self.column.setCurrentIndex(current.column())

    def _show_kind(self) -> None:
        table, name = self._as_read.table, self.column.currentText()
        with QSignalBlocker(self.kind):
            self.kind.setCurrentIndex(self.kind.findData(table[name].kind.value) if name in table else -1)

    def _choose_kind(self) -> None:
        types = {**dict(self.choices.options.types), self.column.currentText(): self.kind.currentData()}
        self.choices.choose("types", tuple(types.items()))

    def _wait_for_reading(self) -> None:
        self._tasks.drop(id(self))
        self._imported = None
        self.ok.setEnabled(False)
        self.summary.setText("Reading…")
        self._pause.start()

    def _read(self) -> None:
        work = partial(attempt, self._source, self.choices.options)
        self._tasks.start(id(self), "", work, self._show, self._show_failure, owner=self)

    def _show(self, tried: Attempt) -> None:
        reading, result = tried.reading, tried.result
        self.choices.show_reading(reading)
        self.questions.show_questions(reading.questions, tried.options)
        self._as_in_file.show_reading(reading)
        self.tabs.setTabVisible(1, bool(reading.top))
        if isinstance(result, UserError):
            self._show_failure(result)
            return
        table = result.table
        self._show_result(result, "")
        size = f"{counted(table.row_count, 'row')} and {counted(len(table.columns), 'column')}"
        self.summary.setText(
            size + f"; {counted(table.excluded_count, 'row')} excluded" * bool(table.set_aside)
        )
        self.notices.setPlainText("\n".join(result.notices) or "Nothing was skipped or converted.")

    def _show_failure(self, error: UserError) -> None:
        self._show_result(None, str(error))
        self.summary.setText("Not read")
        self.notices.clear()

    def _show_result(self, imported: Imported | None, problem: str) -> None:
        was_read, name = self.tabs.isTabEnabled(0), self.column.currentText()
        self._imported, table = imported, imported.table if imported else Table.of([])
        self.error.say(problem)
        self._as_read.show_table(table)
        for widget in (self.ok, self.column, self.kind):
            widget.setEnabled(imported is not None)
        self.tabs.setTabEnabled(0, imported is not None)
        if imported and not was_read:
            self.tabs.setCurrentIndex(0)
        with QSignalBlocker(self.column):
            self.column.clear()
            self.column.addItems(table.names)
            self.column.setCurrentText(name)
        self._show_kind()

    def submit(self) -> None:
        if imported := self._imported:
            self.accept()
            self._done(imported)


def preview_view(model: QAbstractItemModel, name: str) -> QTableView:
    view = named(QTableView(wordWrap=False), name)
    view.setTabKeyNavigation(False)
    view.setModel(model)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
    view.horizontalHeader().setDefaultSectionSize(110)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
    return view
