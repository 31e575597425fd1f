"""The curves to choose among, each with a small picture of its shape."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from regdesk.formula.spec import TYPED
from regdesk.models.curves.equation import example_heights
from regdesk.models.curves.gallery import GALLERY, Curve
from regdesk.ui.widgets.basics import tooltip
from regdesk.ui.widgets.theme import theme

_PICTURE, _TILE = QSize(44, 24), QSize(94, 58)
_ROWS_IN_VIEW = 3
_SHARPNESS = 3


def _picture(curve: Curve | None) -> QIcon:
    pixmap = QPixmap(_PICTURE * _SHARPNESS)
    pixmap.setDevicePixelRatio(_SHARPNESS)
    pixmap.fill(QColor(theme.colours.paper))
    area = QRectF(QPointF(0, 0), _PICTURE.toSizeF()).adjusted(2, 2, -2, -2)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.colours.accent), 1.8))
        if curve is None:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "f(x)")
        else:
            heights = example_heights(curve, 60)
            across = np.linspace(area.left(), area.right(), len(heights))
            down = area.bottom() - area.height() * (heights - heights.min()) / np.ptp(heights)
            painter.drawPolyline([QPointF(x, y) for x, y in zip(across, down, strict=True)])
    return QIcon(pixmap)


class CurveGallery(QListWidget):
    chosen = Signal(str)
    typing_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Curve")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)
        self.setIconSize(_PICTURE)
        self.setGridSize(_TILE)
        self.setFixedHeight(_ROWS_IN_VIEW * _TILE.height() + 8)
        self.setMinimumWidth(4 * _TILE.width() + 22)
        font = self.font()
        font.setPixelSize(10)
        self.setFont(font)
        self._names = [*GALLERY, TYPED]
        for curve in (*GALLERY.values(), None):
            item = QListWidgetItem(_picture(curve), curve.title if curve else "Type an equation", self)
            item.setSizeHint(_TILE)
            item.setToolTip(
                tooltip(f"y = {curve.equation}" if curve else "Names that are no variable are fitted.")
            )
        # Not the current row, which Qt sets as soon as the keyboard arrives.
        self.itemSelectionChanged.connect(self._announce)
        # A click on it when it is already chosen changes no selection.
        self.itemClicked.connect(self._lead_to_typing)

    def _announce(self) -> None:
        for index in self.selectedIndexes():
            self.chosen.emit(self._names[index.row()])
            self._lead_to_typing(self.item(index.row()))

    def _lead_to_typing(self, item: QListWidgetItem) -> None:
        if self._names[self.row(item)] == TYPED:
            self.typing_wanted.emit()

    def show_curve(self, name: str) -> None:
        self.blockSignals(True)
        self.setCurrentRow(self._names.index(name) if name in self._names else -1)
        self.blockSignals(False)
