"""Finding text in the output, with a count of the matches."""

import bisect

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from regdesk.ui.features.output.page import Page
from regdesk.ui.widgets.basics import ENTER, icon_button, label, row, search_box
from regdesk.ui.widgets.theme import theme

_MOST_MATCHES = 500


class FindBar(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self.box = search_box("Find in the output")
        self.count = label(faint=True)
        previous = icon_button("up", "Previous match (Shift+Enter)", lambda: self._step(-1))
        following = icon_button("down", "Next match (Enter)", lambda: self._step(1))
        closing = icon_button("close", "Close find (Esc)", self._close)
        self.setLayout(row(self.box, self.count, previous, following, closing, margin=2, spacing=4))
        self.box.textChanged.connect(lambda: self._step(0))
        self.hide()

    def open(self) -> None:
        self.show()
        self.box.setFocus()
        self.box.selectAll()
        self._step(0)

    def _close(self) -> None:
        self.hide()
        self._page.setExtraSelections([])
        self._page.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in ENTER:
            self._step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _matches(self) -> list[QTextCursor]:
        document, text = self._page.document(), self.box.text()
        matches, cursor = list[QTextCursor](), QTextCursor(document)
        while len(matches) < _MOST_MATCHES and not (cursor := document.find(text, cursor)).isNull():
            matches.append(cursor)
        return matches

    def _step(self, direction: int) -> None:
        """Go to the next or previous match. A step of 0 keeps the match at the cursor."""
        matches, here = self._matches(), self._page.textCursor()
        self._page.setExtraSelections(list(map(_highlighted, matches)))
        if not matches:
            self.count.setText("Not found" if self.box.text() else "")
            return
        start = here.selectionStart() + (direction > 0 and here.hasSelection())
        place = bisect.bisect_left(matches, start, key=QTextCursor.selectionStart) - (direction < 0)
        place %= len(matches)
        page, before = self._page, self._page.scrolled
        page.setTextCursor(matches[place])
        if page.scrolled != before:
            page.scroll_to(page.scrolled.y() + page.cursorRect().top() - page.viewport().height() / 4)
        self.count.setText(f"{place + 1} of {len(matches)}{'+' * (len(matches) == _MOST_MATCHES)}")


def _highlighted(match: QTextCursor) -> QTextEdit.ExtraSelection:
    mark = QTextEdit.ExtraSelection()
    mark.cursor = match
    mark.format.setBackground(QColor(theme.colours.selected_row))
    return mark
