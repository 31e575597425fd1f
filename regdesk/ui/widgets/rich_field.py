"""A line of text with italics, subscripts, superscripts and Greek letters, each a click away."""

import unicodedata
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QGridLayout, QMenu, QTextEdit, QToolButton, QWidget, QWidgetAction

from regdesk.results.figure_style import RichText, Script, Span
from regdesk.ui.widgets.basics import ENTER, STRETCH, column, holding, named, row, tooltip

_Alignment = QTextCharFormat.VerticalAlignment
SCRIPTS: dict[Script, _Alignment] = {
    "level": _Alignment.AlignNormal,
    "lowered": _Alignment.AlignSubScript,
    "raised": _Alignment.AlignSuperScript,
}
_SIGNS = ("αβγδεζηθικλμ", "νξπρστυφχψωΓ", "ΔΘΛΞΠΣΦΨΩÅ‰′", "°±−×·≤≥≈√∞→½")


def shape_of(span: Span) -> QTextCharFormat:
    shape = QTextCharFormat()
    shape.setFontItalic(span.italic)
    shape.setVerticalAlignment(SCRIPTS[span.script])
    return shape


class RichLine(QTextEdit):
    def __init__(self) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setFixedHeight(2 * self.fontMetrics().height() + 14)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter is the form's. With Shift, it starts a new line."""
        if event.key() in ENTER and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.ignore()
        else:
            super().keyPressEvent(event)


class RichField(QWidget):
    changed = Signal()

    def __init__(self, name: str, text: RichText) -> None:
        super().__init__()
        self.line = named(RichLine(), name)
        cursor = self.line.textCursor()
        for span in text:
            cursor.insertText(span.text, shape_of(span))
        self.line.document().clearUndoRedoStacks()
        self._italic = self._toggle("I", "Italic", "Ctrl+I")
        self._italic.setStyleSheet("font: italic 14px serif")
        self._italic.clicked.connect(lambda: self.line.setFontItalic(self._italic.isChecked()))
        self._scripts = {
            _Alignment.AlignSubScript: self._toggle("x₂", "Subscript", "Ctrl+="),
            _Alignment.AlignSuperScript: self._toggle("x²", "Superscript", "Ctrl++"),
        }
        for alignment, toggle in self._scripts.items():
            toggle.clicked.connect(partial(self._shift, alignment))
        self.line.currentCharFormatChanged.connect(self._show_shape)
        self.line.textChanged.connect(self.changed)
        buttons = row(self._italic, *self._scripts.values(), self._signs(), STRETCH, spacing=1)
        self.setLayout(column(self.line, buttons, spacing=1))
        self.setFocusProxy(self.line)
        self._show_shape(self.line.currentCharFormat())

    def text(self) -> RichText:
        scripts = {alignment: script for script, alignment in SCRIPTS.items()}
        cursor, letters = QTextCursor(self.line.document()), []
        while cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor):
            shape = cursor.charFormat()
            letters.append(
                (cursor.selection().toPlainText(), scripts[shape.verticalAlignment()], shape.fontItalic())
            )
            cursor.clearSelection()
        runs = groupby(letters, key=lambda letter: letter[1:])
        return tuple(Span("".join(letter[0] for letter in run), *shape) for shape, run in runs)

    def _toggle(self, text: str, name: str, keys: str) -> QToolButton:
        toggle = named(QToolButton(autoRaise=True), name)
        toggle.setText(text)
        toggle.setCheckable(True)
        toggle.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        toggle.setToolTip(tooltip(f"{name}, for the selected text or what you type next ({keys})"))
        QShortcut(QKeySequence(keys), self.line, toggle.click, Qt.ShortcutContext.WidgetShortcut)
        return toggle

    def _shift(self, alignment: _Alignment, _: bool = False) -> None:
        shape = QTextCharFormat()
        shape.setVerticalAlignment(
            alignment if self._scripts[alignment].isChecked() else _Alignment.AlignNormal
        )
        self.line.mergeCurrentCharFormat(shape)
        self.line.setFocus()

    def _show_shape(self, shape: QTextCharFormat) -> None:
        self._italic.setChecked(shape.fontItalic())
        for alignment, toggle in self._scripts.items():
            toggle.setChecked(shape.verticalAlignment() == alignment)

    def _signs(self) -> QToolButton:
        opener = named(QToolButton(autoRaise=True), "Greek letters and signs")
        opener.setText("α β μ")
        opener.setToolTip(tooltip(opener.accessibleName()))
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu, grid = QMenu(opener), QGridLayout()
        grid.setSpacing(0)

        def insert(sign: str, _: bool = False) -> None:
            menu.close()
            self.line.insertPlainText(sign)
            self.line.setFocus()

        for line, signs in enumerate(_SIGNS):
            for place, sign in enumerate(signs):
                key = named(QToolButton(autoRaise=True), unicodedata.name(sign).capitalize())
                key.setText(sign)
                key.clicked.connect(partial(insert, sign))
                grid.addWidget(key, line, place)
        keys = QWidgetAction(menu)
        keys.setDefaultWidget(holding(grid))
        menu.addAction(keys)
        opener.setMenu(menu)
        return opener
