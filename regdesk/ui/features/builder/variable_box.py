"""The boxes that variables are put into."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QListWidgetItem

from regdesk.data.table import Table
from regdesk.formula.captions import Captions
from regdesk.formula.draft import CATEGORIES, Term, is_wrapped
from regdesk.formula.syntax import Name
from regdesk.ui.widgets.basics import HintedList, tooltip
from regdesk.ui.widgets.theme import icon
from regdesk.ui.widgets.variables import dragged_names


class VariableBox(HintedList):
    dropped = Signal(list, int)
    """The names, and the block that they were dropped on."""
    moved = Signal(int)
    """The block that the selected terms were dragged to."""
    removed = Signal(list)

    def __init__(self, name: str, hint: str, single: bool = False) -> None:
        super().__init__(name, hint)
        self._lines: list[tuple[Term | None, int]] = []
        self.setAcceptDrops(True)
        self.setUniformItemSizes(True)
        if single:
            self.setFixedHeight(self.fontMetrics().height() + 12)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        else:
            self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.doubleClicked.connect(self.remove_selected)

    def show_blocks(self, blocks: tuple[tuple[Term, ...], ...], table: Table) -> None:
        lines: list[tuple[Term | None, int]] = []
        for place, block in enumerate(blocks):
            lines += [(term, place) for term in ((None, *block) if len(blocks) > 1 else block)]
        self.setDragEnabled(len(blocks) > 1)
        if lines == self._lines:
            return
        # Where terms only changed in place, as under Log, the selection stays on them.
        chosen = set(self.selected_terms())
        in_place = [block for _, block in lines] == [block for _, block in self._lines]
        kept_rows = [index.row() for index in self.selectedIndexes()] if in_place else []
        self.clear()
        self._lines = lines
        for row, (term, place) in enumerate(lines):
            self.addItem(item := _heading(place) if term is None else _item(term, table))
            if term in chosen or row in kept_rows:
                item.setSelected(True)

    def selected_terms(self) -> list[Term]:
        rows = sorted(index.row() for index in self.selectedIndexes())
        return [term for row in rows if (term := self._lines[row][0])]

    def remove_selected(self) -> None:
        self.removed.emit(self.selected_terms())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_selected()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.source() is self or bool(dragged_names(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        block = self._lines[row][1] if row >= 0 else -1
        if event.source() is self:
            self.moved.emit(block)
        else:
            self.dropped.emit(dragged_names(event.mimeData()), block)


def _heading(place: int) -> QListWidgetItem:
    item = QListWidgetItem(icon("down"), f"Step {place + 1}")
    font = item.font()
    font.setBold(True)
    item.setFont(font)
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    return item


def term_words(term: Term) -> str:
    """Variables go by their names, as in the list beside the boxes."""
    captions = [
        Captions().of(node).remarked("as categories") if is_wrapped(node, CATEGORIES) else Captions().of(node)
        for node in term
    ]
    return " × ".join(each.factor if len(term) > 1 else str(each) for each in captions)


def _item(term: Term, table: Table) -> QListWidgetItem:
    match term:
        case (Name(name),) if name in table:
            item = QListWidgetItem(icon(table[name].kind.value), name)
        case _:
            item = QListWidgetItem(icon("model"), term_words(term))
    item.setToolTip(tooltip(f"{item.text()}\nDouble-click to remove."))
    return item
