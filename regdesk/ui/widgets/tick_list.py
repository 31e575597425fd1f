"""A list of things to tick."""

from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from regdesk.ui.widgets.basics import STRETCH, HintedList, button, column, row, search_box
from regdesk.ui.widgets.item_views import Index

_SEARCH_FROM = 12
_TICKED, _CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class _WholeLineTicks(QStyledItemDelegate):
    """A click on the text counts as a click on the box."""

    def editorEvent(
        self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if not isinstance(event, QMouseEvent):
            return super().editorEvent(event, model, option, index)
        if event.type() == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.LeftButton:
            role = Qt.ItemDataRole.CheckStateRole
            return model.setData(
                index, _CLEAR if Qt.CheckState(index.data(role)) == _TICKED else _TICKED, role
            )
        return False


class TickList(QWidget):
    changed = Signal()

    def __init__(
        self, name: str, choices: Sequence[tuple[Any, str]] = (), ticked: Collection[Any] = ()
    ) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.list = HintedList(name, "There is nothing to choose from.")
        self.list.setUniformItemSizes(True)
        self._search = search_box("Search")
        self._search.textChanged.connect(self._filter)
        buttons = row(
            button("All", lambda: self._tick_shown(_TICKED)),
            button("None", lambda: self._tick_shown(_CLEAR)),
            STRETCH,
        )
        self.setLayout(column(self._search, self.list, buttons, spacing=3))
        self.list.setItemDelegate(_WholeLineTicks(self.list))
        self.list.itemChanged.connect(self.changed)
        self.set_choices(choices, ticked)

    def set_choices(self, choices: Sequence[tuple[Any, str]], ticked: Collection[Any]) -> None:
        """Each choice is a value and its text."""
        self._values, wanted = [value for value, _ in choices], set(ticked or ())
        self.list.clear()
        for value, text in choices:
            item = QListWidgetItem(text)
            item.setCheckState(_TICKED if value in wanted else _CLEAR)
            self.list.addItem(item)
        self._search.setVisible(len(choices) >= _SEARCH_FROM)
        self.list.setFixedHeight(min(max(len(choices), 3), 9) * max(self.list.sizeHintForRow(0), 18) + 6)

    def showEvent(self, event: QShowEvent) -> None:
        """With every tick out of sight, nothing would seem to be chosen."""
        if first := next((item for item in self._items() if item.checkState() == _TICKED), None):
            self.list.scrollToItem(first)

    def ticked(self) -> list[Any]:
        return [
            value
            for value, item in zip(self._values, self._items(), strict=True)
            if item.checkState() == _TICKED
        ]

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(place) for place in range(self.list.count())]

    def _tick_shown(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self):
            for item in self._items():
                if not item.isHidden():
                    item.setCheckState(state)
        self.changed.emit()

    def _filter(self, wanted: str) -> None:
        for item in self._items():
            item.setHidden(wanted.casefold() not in item.text().casefold())
