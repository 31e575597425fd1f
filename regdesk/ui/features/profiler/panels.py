"""The panels in a grid. Only those in view exist, so any number of predictors costs the same."""

import itertools
import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from regdesk.models.predictors import Predictor
from regdesk.ui.features.profiler.panel import ProfilePanel
from regdesk.ui.widgets.basics import paint_hint

_LEAST_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 190, 165, 330


class PanelGrid(QAbstractScrollArea):
    """Scrolls a line of panels at a time."""

    arranged = Signal()

    def __init__(self, make: Callable[[Predictor, QWidget], ProfilePanel]) -> None:
        super().__init__()
        self.panels: dict[Predictor, ProfilePanel] = {}
        self._make, self._hint = make, ""
        self._predictors: Sequence[Predictor] = ()
        self.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(_LEAST_WIDTH, _LEAST_HEIGHT - 45)

    def show_predictors(self, predictors: Sequence[Predictor], hint: str) -> None:
        """`hint` shows where there are none."""
        self._predictors, self._hint = predictors, hint
        self._arrange()
        self.viewport().update()

    def _arrange(self) -> None:
        area, count, bar = self.viewport().rect(), len(self._predictors), self.verticalScrollBar()
        # By the whole width, so that the scroll bar's coming and going changes nothing.
        across = max(1, min(count, (self.width() - bar.sizeHint().width()) // _LEAST_WIDTH))
        lines = math.ceil(count / across)
        in_view = max(1, min(lines, area.height() // _LEAST_HEIGHT))
        bar.setRange(0, max(0, lines - in_view))
        bar.setPageStep(in_view)
        shown = self._predictors[bar.value() * across :][: in_view * across]
        for gone in [self.panels.pop(predictor) for predictor in list(self.panels) if predictor not in shown]:
            if gone.isAncestorOf(self.window().focusWidget()):
                self.setFocus()
            gone.hide()
            gone.deleteLater()
        self.panels = {each: self.panels.get(each) or self._make(each, self.viewport()) for each in shown}
        width, height = area.width() // across, min(area.height() // in_view, _MOST_HEIGHT)
        for index, panel in enumerate(self.panels.values()):
            panel.setGeometry(QRect(index % across * width, index // across * height, width, height))
            panel.show()
        stops = [self, *(stop for panel in self.panels.values() for stop in (panel.field, panel.chart))]
        for before, after in itertools.pairwise(stops):
            QWidget.setTabOrder(before, after)
        self.arranged.emit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.panels:
            paint_hint(self, self._hint)
