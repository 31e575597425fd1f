"""A figure as it will be on paper, reduced to fit."""

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPixmap
from PySide6.QtWidgets import QLabel

from regdesk.report.items import capped
from regdesk.results.plots import Figure, message_plot
from regdesk.ui.features.output.drawing import PAPER
from regdesk.ui.plots.figure import UNITS_PER_CM, Panels, reduced_image
from regdesk.ui.plots.layout import lay_out
from regdesk.ui.plots.lettering import UNITS_PER_POINT
from regdesk.ui.plots.parts import Picked, part_of
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.basics import label

_MOST_ENLARGED = 1.5


def _measures(figure: Figure, size: QSizeF) -> str:
    """Journals set a least size for text, so a reduction must not pass unseen."""
    sides = size / UNITS_PER_CM
    points = (
        min(panel.face.size for panel in lay_out(figure, QRectF(QPointF(), size)).panels) / UNITS_PER_POINT
    )
    text = f"{round(points, 1):g} pt"
    reduced = points < figure.styling.look.text_size - 0.01
    words = f"The text is reduced to {text} to fit." if reduced else f"The text is {text}."
    return f"{sides.width():.1f} × {sides.height():.1f} cm. {words}"


class Preview(QLabel):
    picked = Signal(Picked)

    def __init__(self, tasks: Tasks, size: QSize) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setAccessibleName("Preview")
        self.setFixedSize(size)
        self._tasks = tasks
        self._figure: Figure = message_plot("")
        self.panels: Panels = []
        self.measures = label(faint=True)
        """For the form to put below it."""
        self.measures.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def show_figure(self, figure: Figure, size: QSizeF) -> None:
        share = min(self.width() / size.width(), self.height() / size.height(), _MOST_ENLARGED)
        ratio, shown = self.devicePixelRatio(), capped(figure)

        def draw() -> tuple[QImage, Panels, str]:
            return *reduced_image(shown, size, share * size.width(), ratio, PAPER), _measures(shown, size)

        def show(drawn: tuple[QImage, Panels, str]) -> None:
            self.setPixmap(QPixmap.fromImage(drawn[0]))
            self._figure, self.panels = figure, drawn[1]
            self.measures.setText(drawn[2])

        self._tasks.start(self, "", draw, show, owner=self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        margin = (QSizeF(self.size()) - self.pixmap().deviceIndependentSize()) / 2
        self.picked.emit(
            part_of(self._figure, self.panels, event.position() - QPointF(margin.width(), margin.height()))
        )
