"""Questions and forms. None of them runs its own event loop: the answer arrives by callback."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QIcon, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLayout,
    QMessageBox,
    QPushButton,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from regdesk.ui.widgets.basics import ErrorLabel, column, literal
from regdesk.ui.widgets.settings import last_folder
from regdesk.ui.widgets.theme import icon

_Buttons = QDialogButtonBox.StandardButton
_ARROWS = {"backButton": "left", "forwardButton": "right", "toParentButton": "parent-folder"}

# Qt's own file chooser would keep a list of visited folders, whatever the presets say.
QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, os.devnull)


def _drop_button_icons(holder: QWidget) -> None:
    """Qt's own, which some desktops show, clash with ours."""
    for each in holder.findChildren(QPushButton):
        each.setIcon(QIcon())


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    _drop_button_icons(dialog)
    dialog.open()


def ask(parent: QWidget, title: str, text: str, answers: Mapping[str, Callable[[], object]]) -> QMessageBox:
    """A button for each answer, the first being the default, and Cancel. With no answers, only OK."""
    box = QMessageBox(
        QMessageBox.Icon.Question if answers else QMessageBox.Icon.Warning, title, text, parent=parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    actions = {
        box.addButton(literal(name), QMessageBox.ButtonRole.AcceptRole): act for name, act in answers.items()
    }
    closing = box.addButton(QMessageBox.StandardButton.Cancel if answers else QMessageBox.StandardButton.Ok)
    box.setDefaultButton(next(iter(actions), closing))
    box.finished.connect(
        lambda: [act() for pressed, act in actions.items() if pressed is box.clickedButton()]
    )
    _open(box)
    return box


def tell(parent: QWidget, title: str, text: str, warning: bool = True) -> QMessageBox:
    box = ask(parent, title, text, {})
    if not warning:
        box.setIcon(QMessageBox.Icon.Information)
    return box


def _open_chooser(dialog: QFileDialog) -> None:
    _open(dialog)
    # Where the system has no chooser, Qt's has black arrows, which are lost in the dark.
    for name, picture in _ARROWS.items():
        if arrow := dialog.findChild(QToolButton, name):
            arrow.setIcon(icon(picture))


def choose_file(
    parent: QWidget, title: str, filters: Sequence[str], chosen: Callable[[Path], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(last_folder()), ";;".join(filters))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.accepted.connect(lambda: chosen(Path(dialog.selectedFiles()[0])))
    _open_chooser(dialog)
    return dialog


def choose_destination(
    parent: QWidget, title: str, stem: str, kinds: Mapping[str, str], chosen: Callable[[Path], object]
) -> QFileDialog:
    """`kinds` maps each suffix to its description. A name without one gets the chosen kind's."""
    suffixes = {f"{description} (*.{suffix})": suffix for suffix, description in kinds.items()}
    dialog = QFileDialog(parent, title, str(last_folder()), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.selectFile(stem)
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(suffixes[name]))

    def finish() -> None:
        path = Path(dialog.selectedFiles()[0])
        if path.suffix[1:].lower() in map(str.lower, kinds):
            chosen(path)
            return
        # A dot in the name ("trial 2.1") keeps Qt from adding the suffix, and from asking about that file.
        path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
        if path.exists():
            ask(parent, title, f"“{path.name}” already exists.", {"Replace it": lambda: chosen(path)})
        else:
            chosen(path)

    dialog.accepted.connect(finish)
    _open_chooser(dialog)
    return dialog


class Form(QDialog):
    """A line for errors, OK, Cancel and Help. Override `submit`, and call `accept` when done."""

    def __init__(self, parent: QWidget, title: str, help_topic: str) -> None:
        """`help_topic` is a heading in the manual."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.help_topic = help_topic
        self.error = ErrorLabel()
        self.buttons = QDialogButtonBox(_Buttons.Ok | _Buttons.Cancel | _Buttons.Help)
        _drop_button_icons(self.buttons)
        self.ok = self.buttons.button(_Buttons.Ok)
        self.buttons.accepted.connect(self.submit)
        self.buttons.rejected.connect(self.reject)
        self.buttons.helpRequested.connect(self._show_help)
        QShortcut(QKeySequence("F1"), self, self._show_help)

    def set_body(self, body: QLayout) -> None:
        self.setLayout(column(body, self.error, self.buttons, margin=12, spacing=10))
        self.ok.setDefault(True)

    def event(self, event: QEvent) -> bool:
        """Grow when a list is filled or an error appears: Qt would squash the wrapped text instead."""
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return handled

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A form that grows must not push its buttons off the screen."""
        super().resizeEvent(event)
        overhang = self.frameGeometry().bottom() - self.screen().availableGeometry().bottom()
        if self.isVisible() and overhang > 0:
            self.move(self.x(), max(self.y() - overhang, self.screen().availableGeometry().top()))

    def submit(self) -> None:
        self.accept()

    def accept(self) -> None:
        """The user may have closed it while its work went on."""
        if isValid(self):
            super().accept()

    def _show_help(self) -> None:
        from regdesk.ui.widgets.manual import show_manual

        show_manual(self, self.help_topic)
