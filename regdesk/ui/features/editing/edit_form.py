"""The base of the Data menu's forms, and fields that they share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)
from shiboken6 import isValid

from regdesk.data.column import Column
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_plain_values
from regdesk.support.errors import UserError
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import button, combo_box, named
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.theme import icon

T = TypeVar("T")


class EditForm(Form):
    """It closes once its edit is made, and stays open with the reason where that fails."""

    def __init__(self, editor: DataEditor, title: str, help_topic: str) -> None:
        super().__init__(editor.bench.window, title, help_topic)
        self.editor, self.table = editor, editor.session.table
        self.setMinimumWidth(520)

    def apply(
        self, name: str, change: Callable[[Document], Document], done: Callable[[], object] | None = None
    ) -> None:
        if self.editor.session.is_editing:
            return

        def finish() -> None:
            self.accept()
            if done:
                done()

        self.editor.apply(name, change, finish, self.refuse)

    def freezing_button(self, name: str) -> QPushButton:
        freeze = partial(self.apply, f"Stop computing {name}", partial(with_plain_values, name=name))
        return button("&Keep the values, and stop computing", freeze)

    def refuse(self, error: UserError) -> None:
        if isValid(self):
            self.error.say(str(error))
        else:
            self.editor.bench.report(error)

    def preview(
        self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[UserError], object]
    ) -> None:
        """Run `work` off the GUI thread, replacing any preview still running."""
        self.error.say("")
        self.editor.session.tasks.start(self, "", work, done, failed, owner=self, patience=0.03)

    def done(self, result: int) -> None:
        self.editor.session.tasks.drop(self)
        super().done(result)


def choice(name: str, texts: Iterable[str] = ()) -> QComboBox:
    return named(combo_box((text, text) for text in texts), name)


def offer_variables(box: QComboBox, columns: Iterable[Column], preferred: str | None) -> None:
    """Fill the list without emitting a signal."""
    box.blockSignals(True)
    box.clear()
    for column in columns:
        box.addItem(icon(column.kind.value), column.name)
    box.setCurrentIndex(max(box.findText(preferred or ""), 0))
    box.blockSignals(False)


def line(name: str, text: str = "", hint: str = "") -> QLineEdit:
    field = named(QLineEdit(placeholderText=hint), name)
    field.setMaxLength(1_000_000)
    field.setText(text)
    return field


def fields(*rows: tuple[str, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, widget in rows:
        layout.addRow(title, widget)
    return layout


def small_table(name: str, headings: Sequence[str]) -> QTableWidget:
    table = named(QTableWidget(0, len(headings)), name)
    table.setHorizontalHeaderLabels(list(headings))
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setHighlightSections(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 7)
    table.setTabKeyNavigation(False)
    table.setMinimumHeight(170)
    return table


def fixed_item(text: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
    return item


def item_at(table: QTableWidget, row: int, place: int) -> QTableWidgetItem:
    item = table.item(row, place)
    assert item is not None
    return item


def tick_state(ticked: bool | None) -> Qt.CheckState:
    """None is half ticked."""
    if ticked is None:
        return Qt.CheckState.PartiallyChecked
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


def tick_item(ticked: bool | None) -> QTableWidgetItem:
    item = fixed_item("")
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsUserCheckable)
    item.setCheckState(tick_state(ticked))
    return item
