"""A searchable list of the table's variables."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QMimeData, QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from regdesk.data.column import Column, Kind
from regdesk.data.ordinal import answers_text
from regdesk.data.table import Table
from regdesk.support.phrases import counted
from regdesk.ui.widgets.basics import ENTER, LIST_ICON, column, paint_hint, search_box, tooltip
from regdesk.ui.widgets.item_views import DECORATION, DISPLAY, ROOT, TOOLTIP, Index, selected_ranges
from regdesk.ui.widgets.theme import icon

VARIABLES_MIME = "application/x-regdesk-variables"
_LABEL = Qt.ItemDataRole.UserRole


def describe_column(variable: Column) -> str:
    facts = [variable.kind.value]
    if variable.unit:
        facts.append(f"in {variable.unit}")
    if variable.kind is Kind.ORDINAL:
        facts.append(f"used as {'numbers' if variable.as_scores else 'groups'}: {answers_text(variable)}")
    elif variable.is_text:
        facts.append(counted(len(variable.levels), "different value"))
    if variable.missing_count:
        facts.append(f"{variable.missing_count:,} missing")
    if variable.stray_text:
        facts.append(f"{len(variable.stray_text):,} of them text")
    formula = variable.expression and f"computed as {variable.expression[:300]}"
    return "\n".join(filter(None, [variable.name, variable.label, formula, ", ".join(facts)]))


def dragged_names(dragged: QMimeData) -> list[str]:
    return dragged.data(VARIABLES_MIME).toStdString().split("\0") if dragged.hasFormat(VARIABLES_MIME) else []


class _Variables(QAbstractListModel):
    columns: Sequence[Column] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if not index.isValid():
            return None
        variable = self.columns[index.row()]
        if role == DISPLAY:
            return variable.name
        if role == _LABEL:
            return " ".join(variable.label[:200].split())
        if role == DECORATION:
            return icon(variable.kind.value)
        return tooltip(describe_column(variable)) if role == TOOLTIP else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return (
            super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled
            if index.isValid()
            else Qt.ItemFlag.NoItemFlags
        )

    def mimeData(self, indexes: Sequence[QModelIndex]) -> QMimeData:
        dragged = QMimeData()
        dragged.setData(
            VARIABLES_MIME, "\0".join(self.columns[index.row()].name for index in indexes).encode()
        )
        return dragged


class _WithLabels(QStyledItemDelegate):
    """In a survey, q17 means nothing without its question."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if label := index.data(_LABEL):
            option.text += f" – {label}"


class _List(QListView):
    entered_by_key = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.entered_by_key.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            paint_hint(self, "No variable to show.")


class VariableList(QWidget):
    chosen = Signal(list)
    """Names, by double-click or Enter."""

    def __init__(self) -> None:
        super().__init__()
        self._table = Table.of([])
        self._variables = _Variables(self)
        self.search = search_box("Search variables")
        self.list = _List(uniformItemSizes=True)
        self.list.setIconSize(LIST_ICON)
        self.list.setItemDelegate(_WithLabels(self.list))
        self.list.setDragEnabled(True)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setAccessibleName("Variables")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self._variables)
        self.setLayout(column(self.search, self.list, spacing=3))
        self.search.textChanged.connect(self._filter)
        self.list.doubleClicked.connect(self._choose)
        self.list.entered_by_key.connect(self._choose)

    def show_table(self, table: Table) -> None:
        if table is not self._table:
            self._table = table
            self._filter()

    def selected_names(self) -> list[str]:
        parts = selected_ranges(self.list)
        return [
            self._variables.columns[row].name
            for part in parts
            for row in range(part.top(), part.bottom() + 1)
        ]

    def _filter(self) -> None:
        wanted = self.search.text().strip().casefold()
        found = [
            c for c in self._table.columns if wanted in c.name.casefold() or wanted in c.label.casefold()
        ]
        if wanted:
            found.sort(key=lambda variable: variable.name.casefold() != wanted)
        if not wanted and found and [c.name for c in found] == [c.name for c in self._variables.columns]:
            # An edit keeps the list's place and selection. `dataChanged` would lay out every line again.
            self._variables.columns = found
            self.list.viewport().update()
            return
        self._variables.beginResetModel()
        self._variables.columns = found
        self._variables.endResetModel()
        if wanted:
            self.list.setCurrentIndex(self._variables.index(0))

    def _choose(self) -> None:
        if not self.selected_names():
            self.list.setCurrentIndex(self.list.currentIndex())
        if names := self.selected_names():
            self.chosen.emit(names)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box passes on: Enter takes the first match, and Down goes to the list."""
        if event.key() in ENTER and self.search.text():
            self._choose()
            self.search.clear()
        elif event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.list.setFocus()
            self.list.setCurrentIndex(self._variables.index(0))
        else:
            super().keyPressEvent(event)
