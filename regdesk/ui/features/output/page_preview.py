"""A report's pages as they will be printed, one below another."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QStyle, QWidget

from regdesk.report.items import Item
from regdesk.report.pages import PaperSize
from regdesk.support.phrases import counted
from regdesk.ui.features.output.paper import page_images
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.basics import column, holding, label, named, remove_widgets

_PAGE_WIDTH, _HEIGHT, _GAP = 560, 500, 8
_MOST_PAGES = 12


class PagePreview(QWidget):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._pages = column(margin=_GAP, spacing=_GAP)
        self._pages.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._area = named(QScrollArea(widgetResizable=True), "Preview")
        self._area.setWidget(holding(self._pages))
        bar = self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent)
        self._area.setFixedWidth(_PAGE_WIDTH + 3 * _GAP + bar)
        self._area.setMinimumHeight(_HEIGHT)
        self.count = label("Laying out the pages…", wrap=True, faint=True)
        self.setLayout(column(self._area, self.count))

    def show_report(self, paper: PaperSize, items: Callable[[], Iterable[Item]]) -> None:
        """`items` is called off the GUI thread."""
        width = _PAGE_WIDTH * self.devicePixelRatio()
        self._tasks.start(
            self,
            "",
            lambda: page_images(paper, items(), width, _MOST_PAGES),
            lambda found: self._show(found[0], _count_text(found[1])),
            lambda error: self._show([], str(error)),
            owner=self,
        )

    def _show(self, images: Iterable[QImage], text: str) -> None:
        holder = self._area.widget()
        assert holder is not None
        remove_widgets(self._pages)
        height = _GAP
        for image in images:
            image.setDevicePixelRatio(self.devicePixelRatio())
            page = QLabel(pixmap=QPixmap.fromImage(image))
            page.setFrameShape(QFrame.Shape.Box)
            self._pages.addWidget(page)
            height += page.sizeHint().height() + _GAP
        # Or it would shrink while it is empty, and lose the place to which it is scrolled.
        holder.setMinimumHeight(height)
        self.count.setText(text)


def _count_text(count: int) -> str:
    shown = f", of which the first {_MOST_PAGES} are shown" * (count > _MOST_PAGES)
    return f"{counted(count, 'page')} as a PDF{shown}. Word may break them elsewhere."
