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
        self._suffix, self._page_count = "pdf", 0

    def set_format(self, suffix: str) -> None:
        """The pages stay those of a PDF, and the line below says what that means for this format."""
        self._suffix = suffix
        if self._page_count:
            self.count.setText(_count_text(self._page_count, suffix))

    def show_report(self, paper: PaperSize, items: Callable[[], Iterable[Item]]) -> None:
        """`items` is called off the GUI thread."""
        width = _PAGE_WIDTH * self.devicePixelRatio()
        self._tasks.start(
            self,
            "",
            lambda: page_images(paper, items(), width, _MOST_PAGES),
            lambda found: self._show(*found),
            lambda error: self._show([], 0, str(error)),
            owner=self,
        )

    def _show(self, images: Iterable[QImage], count: int, problem: str = "") -> None:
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
        self._page_count = count
        self.count.setText(problem or _count_text(count, self._suffix))


def _count_text(count: int, suffix: str) -> str:
    shown = f", of which the first {_MOST_PAGES} are shown" * (count > _MOST_PAGES)
    text = f"{counted(count, 'page')}{' as a PDF' * (suffix != 'pdf')}{shown}."
    return text + " Word may break them elsewhere." * (suffix == "docx")
