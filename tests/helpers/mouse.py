"""A mouse that works as a person's does: its events go to the window, and Qt finds what lies under them."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QStyle, QStyleOptionButton, QStyleOptionSpinBox, QStyleOptionViewItem

from tests.helpers.window import LEFT, PLAIN


def _on_window(widget, at):
    window = widget.window()
    return window, widget.mapTo(window, widget.rect().center() if at is None else at)


def click(widget, at=None, button=LEFT, double=False):
    window, at = _on_window(widget, at)
    QTest.mouseMove(window.windowHandle(), at)
    (QTest.mouseDClick if double else QTest.mouseClick)(window.windowHandle(), button, PLAIN, at)


def drag(widget, start, end):
    (window, start), (_, end) = _on_window(widget, start), _on_window(widget, end)
    QTest.mousePress(window.windowHandle(), LEFT, PLAIN, start)
    for step in range(1, 5):
        QTest.mouseMove(window.windowHandle(), start + (end - start) * step / 4, 15)
    QTest.mouseRelease(window.windowHandle(), LEFT, PLAIN, end)


def click_check_box(box):
    option = QStyleOptionButton()
    box.initStyleOption(option)
    click(box, box.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, box).center())


def click_item(view, row, column=0, double=False):
    index = view.model().index(row, column)
    view.scrollTo(index)
    rect = view.visualRect(index)
    click(view.viewport(), QPoint(rect.left() + min(45, rect.width() // 2), rect.center().y()), double=double)


def click_tick(view, row, column=0):
    """On the little box of an item."""
    index, option = view.model().index(row, column), QStyleOptionViewItem()
    view.scrollTo(index)
    option.initFrom(view)
    option.rect, option.features = view.visualRect(index), option.ViewItemFeature.HasCheckIndicator
    box = view.style().subElementRect(QStyle.SubElement.SE_ItemViewItemCheckIndicator, option, view)
    click(view.viewport(), box.center())


def click_arrow(spin_box, up=True):
    option = QStyleOptionSpinBox()
    spin_box.initStyleOption(option)
    part = QStyle.SubControl.SC_SpinBoxUp if up else QStyle.SubControl.SC_SpinBoxDown
    arrow = spin_box.style().subControlRect(QStyle.ComplexControl.CC_SpinBox, option, part, spin_box)
    click(spin_box, arrow.center())


def choose(combo_box, row):
    # On the arrow, since the rest of a box that takes typing only takes the caret.
    click(combo_box, QPoint(combo_box.width() - 8, combo_box.height() // 2))
    view = combo_box.view()
    assert view.isVisible(), "the list did not drop down"
    view.scrollTo(index := view.model().index(row, 0))
    # The list ignores a release until the pointer has travelled.
    window, at = _on_window(view.viewport(), view.visualRect(index).center())
    QTest.mouseMove(window.windowHandle(), at + QPoint(20, 0))
    click(view.viewport(), view.visualRect(index).center())


def click_entry(menu, title):
    """In a menu or the menu bar. Gives the menu that opens, if one does."""
    action = next(each for each in menu.actions() if each.text().replace("&", "").startswith(title))
    opened = action.menu()
    click(menu, menu.actionGeometry(action).center())
    return opened
