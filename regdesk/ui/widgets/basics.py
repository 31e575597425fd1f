"""Small widgets used everywhere. They show users' text as text: Qt would otherwise guess at HTML."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from regdesk.ui.widgets.theme import icon, theme

Box = TypeVar("Box", bound=QBoxLayout)
W = TypeVar("W", bound=QWidget)
STRETCH = None
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
LIST_ICON = QSize(16, 16)
Item = QWidget | QLayout | None


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def literal(text: str) -> str:
    """For menus, tabs and buttons, where & marks a shortcut."""
    return text.replace("&", "&&")


def named(widget: W, name: str) -> W:
    """Give it the name that a screen reader speaks."""
    widget.setAccessibleName(name)
    return widget


def label(
    text: str = "", *, wrap: bool = False, faint: bool = False, bold: bool = False, scale: float = 1
) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if faint:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold or scale != 1:
        font = widget.font()
        font.setBold(bold)
        font.setPointSizeF(font.pointSizeF() * scale)
        widget.setFont(font)
    return widget


class ErrorLabel(QLabel):
    """Takes no room until there is something to say. Its form may have closed by then."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()

    def say(self, text: str) -> None:
        if not isValid(self):
            return
        self.setStyleSheet(f"color: {theme.colours.alert}")
        self.setText(text)
        self.setVisible(bool(text))


def button(text: str, pressed: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setToolTip(tooltip(tip))
    widget.clicked.connect(lambda: pressed())
    return widget


def icon_button(icon_name: str, name: str, pressed: Callable[[], object]) -> QToolButton:
    widget = named(QToolButton(autoRaise=True), name)
    widget.setIcon(icon(icon_name))
    widget.setToolTip(tooltip(name))
    widget.clicked.connect(lambda: pressed())
    return widget


def search_box(name: str) -> QLineEdit:
    box = named(QLineEdit(placeholderText=name, clearButtonEnabled=True), name)
    box.addAction(icon("find"), QLineEdit.ActionPosition.LeadingPosition)
    return box


def combo_box(choices: Iterable[tuple[Any, str]] = (), value: Any = None) -> QComboBox:
    box = QComboBox(maxVisibleItems=18, minimumContentsLength=14)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    fill_combo_box(box, choices, value)
    return box


def fill_combo_box(box: QComboBox, choices: Iterable[tuple[Any, str]], value: Any = None) -> None:
    """Each choice is a value and its text. `value` is selected, or else the first choice."""
    box.clear()
    for stored, text in choices:
        box.addItem(text, stored)
    box.setCurrentIndex(max(box.findData(value), 0))


def _filled(box: Box, items: tuple[Item, ...], margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def align_labels(holder: QWidget) -> None:
    """So that the fields of its several form layouts begin at one edge."""
    items = (
        form.itemAt(place, QFormLayout.ItemRole.LabelRole)
        for form in holder.findChildren(QFormLayout)
        for place in range(form.rowCount())
    )
    labels = [widget for item in items if item and (widget := item.widget())]
    widest = max(each.sizeHint().width() for each in labels)
    for each in labels:
        each.setMinimumWidth(widest)


def remove_widgets(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) and (old := item.widget()):
        old.hide()
        old.deleteLater()


def one_time_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def paint_hint(area: QAbstractScrollArea, text: str) -> None:
    """From the paint event of an empty view: say what to do next."""
    with QPainter(area.viewport()) as painter:
        painter.setPen(theme.colours.faint)
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.viewport().rect().adjusted(8, 0, -8, 0), flags, text)


class HintedList(QListWidget):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        self.hint = hint
        self.setIconSize(LIST_ICON)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            paint_hint(self, self.hint)
