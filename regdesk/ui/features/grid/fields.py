"""The fields in which a cell's value or a variable's name is typed."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from regdesk.ui.widgets.basics import ENTER, named
from regdesk.ui.widgets.item_views import Index

Key = Qt.Key
TABS = (Key.Key_Tab, Key.Key_Backtab)
_LEAVING = (*ENTER, *TABS, Key.Key_Up, Key.Key_Down)
_SIDEWAYS = (Key.Key_Left, Key.Key_Right)
_WINDOW_SHORTCUTS = (Key.Key_S, Key.Key_Q, Key.Key_N, Key.Key_O, Key.Key_M, Key.Key_P)


class CellDelegate(QStyledItemDelegate):
    left_by = Signal(QKeyEvent)
    """The key that ended the typing, for the grid to move by."""
    overtyping = False
    """Typing began without F2, so Left and Right leave the cell, as in a spreadsheet."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field = named(QLineEdit(parent), "Cell")
        field.setText(original := index.data(Qt.ItemDataRole.EditRole) or "")
        field.setProperty("original", original)
        return field

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Qt calls this whenever any edit arrives, which must not wipe out what is being typed."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.text() != editor.property("original"):
            editor.setProperty("original", editor.text())
            model.setData(index, editor.text(), Qt.ItemDataRole.EditRole)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            key, with_control = event.key(), event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if event.type() == QEvent.Type.ShortcutOverride and with_control and key in _WINDOW_SHORTCUTS:
                self.commitData.emit(editor)
            if event.type() == QEvent.Type.KeyPress and (
                key in _LEAVING or (self.overtyping and key in _SIDEWAYS)
            ):
                self.commitData.emit(editor)
                self.closeEditor.emit(editor, self.EndEditHint.NoHint)
                self.left_by.emit(event)
                return True
        return super().eventFilter(editor, event)


class NameField(QLineEdit):
    """The field for a variable's name, laid over its column's heading."""

    ended = Signal(int)
    """With the key that ended the typing, or 0 where the focus moved away."""

    def __init__(self, header: QHeaderView) -> None:
        super().__init__(header.viewport(), placeholderText="Name")
        self.setAccessibleName("Variable name")
        self._header, self.position = header, -1
        self.hide()

    def begin(self, position: int, name: str) -> None:
        self.position = position
        self.setText(name)
        self.selectAll()
        self.cover_heading()
        self.show()
        self.setFocus()

    def cover_heading(self) -> None:
        if self.position >= 0:
            header, position = self._header, self.position
            left, width = header.sectionViewportPosition(position), header.sectionSize(position)
            self.setGeometry(left, 0, width, max(header.height(), self.sizeHint().height()))

    def event(self, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in (*_LEAVING, Key.Key_Escape):
            self.ended.emit(event.key())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A range of cells pasted where a new name was awaited is meant for the grid."""
        if event.matches(QKeySequence.StandardKey.Paste) and not self.text():
            copied = QGuiApplication.clipboard().text().strip()
            if "\t" in copied or "\n" in copied:
                self.ended.emit(Key.Key_Paste)
                return
        super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        elsewhere = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
        if self.position >= 0 and event.reason() not in elsewhere:
            self.ended.emit(0)
