"""Driving the window with the mouse and keyboard."""

from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.loading import ProgramWindow
from regdesk.ui.widgets.theme import start_theme

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier
CTRL = Qt.KeyboardModifier.ControlModifier


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        start_theme()
        self.window = ProgramWindow()
        self.window.resize(1366, 740)
        self.window.show()
        self.bench = self.window.workbench
        self.session = self.bench.session
        self.grid, self.output_pane = self.bench.pane(DataGrid), self.bench.pane(OutputPane)

    def leave(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.bench.before_leaving = lambda proceed: proceed()
        self.window.close()
        # With no display, Qt crashes at exit if the clipboard still holds what Python put there.
        QApplication.clipboard().clear()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait(self):
        """Until background work has ended and the panes have caught up."""
        # Work can start more work from a timer, so wait for a spell in which none starts or ends.
        events = [None]
        self.session.tasks.changed.connect(note := lambda: events.append(None))
        while events:
            self.qtbot.waitUntil(lambda: not self.session.tasks.running, timeout=30_000)
            events.clear()
            self.qtbot.wait(50)
            QCoreApplication.processEvents()
            events += self.session.tasks.running
        self.session.tasks.changed.disconnect(note)

    def drop(self, widget, dragged, at=None):
        at = QPointF(at or widget.rect().center())
        QApplication.sendEvent(widget, QDragEnterEvent(at, Qt.DropAction.CopyAction, dragged, LEFT, PLAIN))
        QApplication.sendEvent(widget, QDropEvent(at, Qt.DropAction.CopyAction, dragged, LEFT, PLAIN))

    def open(self, path):
        """By dropping the file on the window."""
        dragged = QMimeData()
        dragged.setUrls([QUrl.fromLocalFile(str(path))])
        self.drop(self.window, dragged)
        self.wait()

    def choose(self, *titles):
        """Go through the menus: choose("Model", "New model"). A title need only begin the entry."""
        menu = self.window.menus[titles[0]]
        menu.popup(QPoint(0, 0))
        for title in titles[1:]:
            (action, *_) = (a for a in menu.actions() if a.text().replace("&", "").startswith(title))
            assert action.isEnabled(), f"{title} is greyed out"
            menu.setActiveAction(action)
            if action.menu():
                menu = action.menu()
            else:
                QTest.keyClick(menu, Qt.Key.Key_Return)
        self.wait()

    def dialog(self, kind=QDialog):
        """The topmost open one, or None."""
        return next((d for d in reversed(self.window.findChildren(kind)) if d.isVisible()), None)

    def press(self, text, within=None):
        """Click the button with this text or accessible name, in the topmost dialog if there is one."""
        buttons = (within or self.dialog() or self.window).findChildren(QAbstractButton)
        (found, *_) = (
            b for b in buttons if b.isVisible() and text in (b.text().replace("&", ""), b.accessibleName())
        )
        assert found.isEnabled(), f"{text} is greyed out"
        QTest.mouseClick(found, LEFT, pos=QPoint(8, found.height() // 2))
        self.wait()

    def keys(self, widget, *sequences):
        for sequence in sequences:
            QTest.keySequence(widget, QKeySequence(sequence))

    def type(self, widget, text):
        """Over whatever the field holds."""
        widget.selectAll()
        QTest.keyClicks(widget, text) if text else QTest.keyClick(widget, Qt.Key.Key_Delete)

    def click_item(self, view, text, modifiers=PLAIN, double=False):
        model = view.model()
        (index, *_) = (i for row in range(model.rowCount()) if (i := model.index(row, 0)).data() == text)
        view.scrollTo(index)
        at = view.visualRect(index).center()
        QTest.mouseClick(view.viewport(), LEFT, modifiers, at)
        if double:
            QTest.mouseDClick(view.viewport(), LEFT, modifiers, at)

    def build(self, formula):
        """A new model, by typing its formula into the builder."""
        self.choose("Model", "New model")
        self.type(self.dialog().formula, formula)
        self.wait()
        self.press("OK")

    @property
    def output(self):
        self.wait()
        return self.output_pane.page.toPlainText()
