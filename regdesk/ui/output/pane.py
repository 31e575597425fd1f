"""The output pane: every block's result, in order."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QTimer, QUrl
from PySide6.QtGui import (
    QCursor,
    QFontMetricsF,
    QImage,
    QPaintEvent,
    QTextCursor,
    QTextDocument,
    QTextFrame,
    QTextFrameFormat,
)
from PySide6.QtWidgets import QApplication, QTextBrowser, QWidget

from regdesk.analyses.core.plots import Figure, Plot, PlotGrid
from regdesk.analyses.core.result import Offer
from regdesk.project.document import Block
from regdesk.report.r_text import result_text
from regdesk.ui.forms.analysis_form import open_form
from regdesk.ui.output.markup import BlockMarkup, Style
from regdesk.ui.plots.figure import Panels, figure_image, natural_size
from regdesk.ui.plots.picking import link_at
from regdesk.ui.settings import setting, settings
from regdesk.ui.steps import take_step
from regdesk.ui.theme import monospace, theme
from regdesk.ui.widgets import column, holding, icon_button, paint_hint, row, search_box

if TYPE_CHECKING:
    from regdesk.ui.workbench import Workbench

_PICTURE_WIDTH = 560


class _Page(QTextBrowser):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.document().isEmpty():
            paint_hint(
                self,
                "Results will appear here.\nClick New model to fit a regression, or use the Analyse menu.",
            )


class OutputPane(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._frames: list[tuple[QTextFrame, BlockMarkup]] = []
        self._panels: dict[Figure, Panels] = {}
        self._revealing: int | None = None
        self.page = _Page(openLinks=False)
        self.page.setAccessibleName("Output")
        self.page.document().setDocumentMargin(6)
        self.search = search_box("Find in the output")
        self.search.returnPressed.connect(self._find_next)
        self._find_bar = holding(
            row(self.search, icon_button("close", "Close find", lambda: self._find_bar.hide()))
        )
        self._find_bar.hide()
        self.setLayout(column(self._find_bar, self.page, spacing=2))
        self._timer = QTimer(self, interval=30, singleShot=True)
        self._timer.timeout.connect(self._render)
        self._session.results.changed.connect(self._schedule)
        theme.changed.connect(self._schedule)
        self.page.anchorClicked.connect(self._follow)

    @property
    def text_size(self) -> int:
        return int(setting("text_size", "12"))

    def set_text_size(self, pixels: int) -> None:
        settings().setValue("text_size", min(max(pixels, 8), 32))
        self._schedule()

    def reveal(self, block_id: int) -> None:
        self._revealing = block_id
        self._bench.docks.reveal("output")
        self._schedule()

    def find_text(self) -> None:
        self._find_bar.show()
        self.search.setFocus()

    def _find_next(self) -> None:
        if not self.page.find(self.search.text()):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(self.search.text())

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _render(self) -> None:
        """Only the blocks that changed are laid out again."""
        results, document = self._session.results, self.page.document()
        style = Style(theme.colours, self.text_size, words=True)
        self.page.setTabStopDistance(8 * QFontMetricsF(monospace(style.text_size)).horizontalAdvance("0"))
        wanted = [
            BlockMarkup(b, results.latest(b.id), results.is_current(b.id), style, self._picture)
            for b in self._session.document.blocks
        ]
        scrolled = self.page.verticalScrollBar().value()
        if len(wanted) < len(self._frames):
            document.clear()
            self._frames.clear()
        for place, markup in enumerate(wanted):
            if place == len(self._frames):
                frame = document.rootFrame().lastCursorPosition().insertFrame(QTextFrameFormat())
                self._frames.append((frame, markup))
            elif self._frames[place][1] == markup:
                continue
            frame = self._frames[place][0]
            cursor = frame.firstCursorPosition()
            cursor.setPosition(frame.lastPosition(), QTextCursor.MoveMode.KeepAnchor)
            cursor.removeSelectedText()
            cursor.insertHtml(markup.page())
            self._frames[place] = frame, markup
        self.page.verticalScrollBar().setValue(scrolled)
        for frame, markup in self._frames:
            if markup.block.id == self._revealing:
                self.page.verticalScrollBar().setValue(
                    int(document.documentLayout().frameBoundingRect(frame).top())
                )
        if all(markup.current for markup in wanted):
            self._revealing = None

    def _picture(self, figure: Figure) -> str:
        size, scale, colours = natural_size(figure, _PICTURE_WIDTH), self.devicePixelRatio(), theme.colours
        name = QUrl(f"figure:{id(figure)}")

        def show(drawn: tuple[QImage, Panels]) -> None:
            self.page.document().addResource(QTextDocument.ResourceType.ImageResource, name, drawn[0])
            self._panels[figure] = drawn[1]
            self.page.viewport().update()

        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        show((blank, []))
        self._session.tasks.start(
            figure, "Drawing", lambda: figure_image(figure, size, scale, colours), show, queued=True
        )
        return f'<img src="{name.toString()}" width="{size.width():.0f}" height="{size.height():.0f}">'

    def _follow(self, link: QUrl) -> None:
        action, block_id, index = link.toString().split(":")
        session = self._session
        block, outcome = session.document.block(int(block_id)), session.results.latest(int(block_id))
        if block is None:
            return
        if action == "collapse":
            session.edit(
                "Collapse",
                lambda document: document.with_block(replace(block, collapsed=not block.collapsed)),
            )
        elif action == "remove":
            session.edit("Remove result", lambda document: document.without_block(block.id))
        elif action == "edit":
            open_form(self._bench, block.analysis, block)
        elif action == "retry":
            session.results.retry(session.document, session.context)
        elif outcome and action == "copy":
            QApplication.clipboard().setText(result_text(outcome.result))
        elif outcome and isinstance(part := outcome.result.parts[int(index)], Offer):
            take_step(self._bench, part.step)
        elif outcome and isinstance(part, Plot | PlotGrid):
            self._click_figure(block, int(index), part, self.page.viewport().mapFromGlobal(QCursor.pos()))
        else:
            self._bench.detail_requested.emit(block.id, int(index), 0)

    def _click_figure(self, block: Block, index: int, figure: Figure, at: QPoint) -> None:
        document = self.page.document()
        line = document.documentLayout().blockBoundingRect(self.page.cursorForPosition(at).block())
        point = (
            QPointF(
                at + QPoint(self.page.horizontalScrollBar().value(), self.page.verticalScrollBar().value())
            )
            - line.topLeft()
        )
        for panel, (plot, view) in enumerate(self._panels.get(figure, [])):
            if view.rect.contains(point):
                if link := link_at(plot, view, point):
                    take_step(self._bench, link)
                else:
                    self._bench.detail_requested.emit(block.id, index, panel)
                return
        self._bench.detail_requested.emit(block.id, index, 0)
