"""What every form and pane owes: it fits a small screen, and works by keyboard and with a screen reader."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QDockWidget,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QToolBar,
    QWidget,
)

from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.manual import sections
from tests.helpers.clicker import menu_entries
from tests.helpers.models import REFERENCE
from tests.helpers.paths import CASES

_CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)
_CONTROLS += (QPlainTextEdit, QTextEdit)
# Qt's own parts of a control, and toolbars, whose commands are all in the menus.
_HOLDERS = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QDockWidget, QTabBar, QToolBar)


def faults_of(screen):
    for widget in screen.findChildren(QWidget):
        if (
            not widget.isVisible()
            or not isinstance(widget, _CONTROLS)
            or isinstance(widget, QScrollBar | QHeaderView)
        ):
            continue
        parent = widget.parentWidget()
        if isinstance(parent, _HOLDERS) and not (
            isinstance(parent, QDockWidget) and parent.widget() is widget
        ):
            continue
        name = widget.accessibleName() or (widget.text() if isinstance(widget, QAbstractButton) else "")
        if not name:
            yield f"{screen.windowTitle()}: a {type(widget).__name__} has no name"
        grouped = isinstance(widget, QAbstractButton) and (widget.group() or widget.autoExclusive())
        if not (widget.focusPolicy() & Qt.FocusPolicy.TabFocus or grouped):
            yield f"{screen.windowTitle()}: {name} is not in the tab order"
    if screen.minimumSizeHint().width() > 1366 or screen.height() > 740:
        yield f"{screen.windowTitle()} does not fit the screen"
    topics = {widget.property("help_topic") for widget in screen.findChildren(QWidget)}
    topics.add(screen.help_topic if isinstance(screen, Form) else None)
    for topic in topics - {None, *(heading for _, heading, _ in sections())}:
        yield f"{screen.windowTitle()}: the manual has no section “{topic}”"


def test_every_form_and_pane(user):
    faults = [*faults_of(user.window)]
    user.open(CASES / "clean.csv")
    user.build(REFERENCE)
    user.grid.go_to(0, 3)
    entries = [entry for menu in user.window.menus.values() for entry in menu_entries(menu)]
    forms = [entry for entry in entries if entry.text().endswith(("…", "?"))]
    assert len(forms) > 40
    for entry in forms:
        entry.trigger()
        user.qtbot.wait(5)
        while dialog := user.dialog():
            faults += [] if isinstance(dialog, QFileDialog) else faults_of(dialog)
            dialog.reject()
    for dock in user.bench.docks.all():
        user.bench.docks.reveal(dock.objectName())
        user.wait()
        faults += faults_of(user.window)
    assert sorted(set(faults)) == []


def test_a_form_with_no_fitting_variable_does_not_pick_the_outcome(user):
    user.press("swiss")
    user.build("Fertility ~ Education")
    user.choose("Analyse", "Interactions and groups", "Fit separately")
    assert user.dialog().findChildren(QComboBox)[-1].currentIndex() == -1
