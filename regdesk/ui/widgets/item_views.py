"""What lists and tables share: Qt's item roles, and the ranges that are selected."""

from PySide6.QtCore import QItemSelectionRange, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
# Looking an enum up costs more than the rest of a cell's work, so each is bound once.
DISPLAY = Qt.ItemDataRole.DisplayRole.value
DECORATION = Qt.ItemDataRole.DecorationRole.value
TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
FOREGROUND = Qt.ItemDataRole.ForegroundRole.value
BACKGROUND = Qt.ItemDataRole.BackgroundRole.value
ALIGN_NUMBER = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def selected_ranges(view: QAbstractItemView) -> list[QItemSelectionRange]:
    """Unlike `selectedIndexes`, this does not grow with the number of cells selected."""
    selection = view.selectionModel().selection()
    return [selection.at(index) for index in range(selection.count())]
