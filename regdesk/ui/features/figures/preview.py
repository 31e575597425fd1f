"""A figure as it will be on paper, reduced to fit."""

from PySide6.QtCore import QPointF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPixmap
from PySide6.QtWidgets import QLabel

from regdesk.report.items import capped
from regdesk.results.plots import Figure
from regdesk.ui.plots.figure import Panels, reduced_image
from regdesk.ui.plots.parts import Picked, part_at
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.theme import LIGHT

_MOST_ENLARGED = 1.5


class Preview(QLabel):
    picked = Signal(Picked)

    def __init__(self, tasks: Tasks, size: QSize) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setAccessibleName("Preview")
        self.setFixedSize(size)
        self._tasks = tasks
        self.panels: Panels = []

    def show_figure(self, figure: Figure, size: QSizeF) -> None:
        share = min(self.width() / size.width(), self.height() / size.height(), _MOST_ENLARGED)
        ratio = self.devicePixelRatio()

        def show(drawn: tuple[QImage, Panels]) -> None:
            self.setPixmap(QPixmap.fromImage(drawn[0]))
            self.panels = drawn[1]

        self._tasks.start(
            self,
            "",
            lambda: reduced_image(capped(figure), size, share * size.width(), ratio, LIGHT),
            show,
            owner=self,
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        margin = (QSizeF(self.size()) - self.pixmap().deviceIndependentSize()) / 2
        self.picked.emit(part_at(self.panels, event.position() - QPointF(margin.width(), margin.height())))
