"""Working the form that changes a plot."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from tests.helpers import mouse


def field(user, name):
    page = user.dialog().tabs.currentWidget()
    return next(
        each for each in page.findChildren(QWidget) if each.accessibleName() == name and each.isVisible()
    )


def fill_in(user, tab, entries):
    bar = user.dialog().tabs.tabBar()
    mouse.click(bar, bar.tabRect([*map(bar.tabText, range(bar.count()))].index(tab)).center())
    for name, value in entries.items():
        user.wait()
        widget = field(user, name)
        if isinstance(widget, QComboBox):
            mouse.choose(widget, widget.findText(value))
        elif isinstance(widget, QCheckBox):
            if widget.isChecked() != value:
                mouse.click_check_box(widget)
        else:
            user.type(widget, value)
    user.wait()
