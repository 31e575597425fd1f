"""Pointing at things in the output pane."""

from PySide6.QtGui import QContextMenuEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from tests.helpers.window import LEFT


def show(user, document):
    """Gives the output's page."""
    user.session.open(document)
    user.wait()
    user.output_pane.page.setFocus()
    return user.output_pane.page


def place_of(page, text):
    """Inside the first place where the text stands, having scrolled there."""
    cursor = page.document().find(text, 0, QTextDocument.FindFlag.FindCaseSensitively)
    assert not cursor.isNull(), f"{text} is not in the output"
    cursor.setPosition(cursor.selectionStart() + 2)
    if not page.viewport().rect().contains(page.cursorRect(cursor)):
        page.scroll_to(page.scrolled.y() + page.cursorRect(cursor).top() - 100)
    return page.cursorRect(cursor).center()


def click_text(user, text):
    page = user.output_pane.page
    QTest.mouseClick(page.viewport(), LEFT, pos=place_of(page, text))
    user.wait()


def right_click(user, where):
    """On some text, or at a point. Gives the menu."""
    page = user.output_pane.page
    at = place_of(page, where) if isinstance(where, str) else where
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, page.viewport().mapToGlobal(at))
    QApplication.sendEvent(page.viewport(), event)
    return next(menu for menu in page.findChildren(QMenu) if menu.isVisible())


def pick(user, menu, title):
    """Gives the submenu, if the entry has one."""
    action = next(action for action in menu.actions() if action.text().startswith(title))
    submenu = action.menu()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    user.wait()
    return submenu
