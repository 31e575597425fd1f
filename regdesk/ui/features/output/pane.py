"""The output pane: every block's result, in order, kept in step with the document."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFontMetricsF
from PySide6.QtWidgets import QWidget

from regdesk.project.document import Block
from regdesk.report.items import Style
from regdesk.support.presets import TEXT_SIZES
from regdesk.ui.features.output.content import Content, ContentRequest
from regdesk.ui.features.output.find_bar import FindBar
from regdesk.ui.features.output.page import Page
from regdesk.ui.features.output.sections import Section
from regdesk.ui.features.output.typesetter import Appearance
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column
from regdesk.ui.widgets.settings import setting, settings
from regdesk.ui.widgets.theme import monospace, theme

NORMAL_TEXT_SIZE = 12
_PICTURE_WIDTHS = range(280, 721, 20)


class OutputPane(QWidget):
    changed = Signal()
    """Its style, its blocks' places or the chosen block."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._unfolded: defaultdict[int, frozenset[int]] = defaultdict(frozenset)
        self._revealing: int | None = None
        self._preparing: tuple[Section, ContentRequest, Appearance] | None = None
        self._waiting: dict[Section, tuple[ContentRequest, Appearance]] = {}
        self._rewriting = False
        self.report_style = Style(setting("output_style") == "apa", setting("output_words") != "hidden")
        self.text_size = int(size) if (size := setting("text_size")).isdecimal() else NORMAL_TEXT_SIZE
        self.page = Page(self._session.tasks)
        self.find_bar = FindBar(self.page)
        self.stack = column(self.find_bar, self.page, spacing=0)
        self.setLayout(self.stack)
        self.setProperty("help_topic", "The output")
        self._resized = QTimer(self, interval=150, singleShot=True)
        self._resized.timeout.connect(self._refresh)
        self._set_tab_stops()
        bench.reveal_requested.connect(self.reveal)
        self._session.results.changed.connect(self._review)
        self._session.opened.connect(self._start_afresh)
        theme.changed.connect(self._refresh)
        self.page.view_changed.connect(self._resized.start)
        self.page.view_changed.connect(self._put_view_first)
        self.page.cursorPositionChanged.connect(self._follow_cursor)
        self.page.verticalScrollBar().actionTriggered.connect(self._stop_revealing)

    @property
    def chosen(self) -> Block | None:
        return self._session.document.block(self.page.chosen_id)

    def choose(self, block_id: int | None) -> None:
        if block_id != self.page.chosen_id:
            self.page.chosen_id, self._revealing = block_id, None
            self.page.viewport().update()
            self.changed.emit()

    def reveal(self, block_id: int) -> None:
        """Choose the block and bring it into view, and hold it there while results arrive."""
        self._bench.docks.reveal("output")
        self.choose(block_id)
        self._revealing = block_id
        self._refresh()

    def set_style(self, style: Style) -> None:
        self.report_style = style
        settings().setValue("output_style", "apa" if style.publication else "r")
        settings().setValue("output_words", "shown" if style.words else "hidden")
        self._refresh()

    def set_text_size(self, pixels: int) -> None:
        self.text_size = min(max(pixels, min(TEXT_SIZES)), max(TEXT_SIZES))
        settings().setValue("text_size", self.text_size)
        self._set_tab_stops()
        self._refresh()

    def toggle_fold(self, block_id: int, index: int) -> None:
        self._unfolded[block_id] ^= {index}
        self._refresh()

    def _set_tab_stops(self) -> None:
        self.page.setTabStopDistance(8 * QFontMetricsF(monospace(self.text_size)).horizontalAdvance("0"))

    def _start_afresh(self) -> None:
        self._unfolded.clear()
        self.choose(None)
        self.page.scroll_to(0)
        self._refresh()

    def _put_view_first(self) -> list[Section]:
        in_view = self.page.in_view()
        self._session.results.put_first(section.block_id for section in in_view)
        return in_view

    def _stop_revealing(self) -> None:
        self._revealing = None

    @contextmanager
    def _moving_cursor(self) -> Iterator[None]:
        """The text cursor's moves in here are not the user's, and choose no block."""
        self._rewriting = True
        try:
            yield
        finally:
            self._rewriting = False

    def _follow_cursor(self) -> None:
        if not self._rewriting and (section := self.page.sections.at(self.page.textCursor().position())):
            self._stop_revealing()
            self.choose(section.block_id)

    def _wanted(self, block: Block) -> tuple[ContentRequest, Appearance]:
        document, computed = self._session.document, self._session.results.latest(block.id)
        if estimate := self._session.results.estimate(block.id):
            computed = estimate.computed
        room = self.page.viewport().width() - 14 if computed and computed.result.figures else 0
        width = max((width for width in _PICTURE_WIDTHS if width <= room), default=_PICTURE_WIDTHS[0])
        request = ContentRequest(
            block,
            computed,
            self.report_style,
            self._unfolded[block.id],
            document.digits,
            document.figure_look,
            estimate.stage if estimate else None,
        )
        return request, Appearance(theme.colours, self.text_size, width)

    def _status(self, section: Section, request: ContentRequest) -> str:
        shown = section.shown[0].computed if section.shown else None
        if section.stage and request.stage:
            return str(section.stage)
        if section.is_own_text or (
            shown is request.computed and self._session.results.is_current(request.block.id)
        ):
            return ""
        return "Out of date: updating…" if shown else "Computing…"

    def _refresh(self) -> None:
        self._review([block.id for block in self._session.document.blocks])

    def _review(self, block_ids: list[int]) -> None:
        """Grey out those that are stale, and start rewriting one. When it is written, this runs again."""
        page, blocks = self.page, {block.id: block for block in self._session.document.blocks}
        if [section.block_id for section in page.sections] != list(blocks):
            with self._moving_cursor(), page.holding_still():
                page.sections.arrange(list(blocks))
            self._waiting, block_ids = {}, list(blocks)
        concerned = set(block_ids)
        for section in (section for section in page.sections if section.block_id in concerned):
            wanted = self._waiting[section] = self._wanted(blocks[section.block_id])
            section.status = self._status(section, wanted[0])
            if section.shown == wanted:
                del self._waiting[section]
        page.pictures.keep_only(slot for section in page.sections for slot in section.slots)
        self._show_revealed(settled=not (self._waiting or any(section.status for section in page.sections)))
        in_view = self._put_view_first()
        page.viewport().update()
        self.changed.emit()
        is_under_way = self._preparing and self._waiting.get(self._preparing[0]) == self._preparing[1:]
        if self._waiting and not (is_under_way and self in self._session.tasks.running):
            section = min(self._waiting, key=lambda each: (each.start < in_view[0].start, each.start))
            self._prepare(section, *self._waiting[section])

    def _prepare(self, section: Section, request: ContentRequest, appearance: Appearance) -> None:
        def write(content: Content) -> None:
            self._preparing = None
            if section in self.page.sections:
                self._write(section, request, appearance, content)
            self._review([section.block_id])

        self._preparing = section, request, appearance
        self._session.tasks.start(
            self, "", request.content, write, lambda error: write(request.failure(error))
        )

    def _write(
        self, section: Section, request: ContentRequest, appearance: Appearance, content: Content
    ) -> None:
        page = self.page
        caret = page.textCursor().position() - section.start
        had_caret = 0 <= caret <= section.length
        with self._moving_cursor(), page.holding_still():
            page.sections.fill(section, request, appearance, content)
            if had_caret:
                self._put_caret(section, caret)

    def _put_caret(self, section: Section, offset: int) -> None:
        cursor = self.page.textCursor()
        cursor.setPosition(section.start + min(offset, section.length))
        self.page.setTextCursor(cursor)

    def _show_revealed(self, settled: bool) -> None:
        if section := self.page.sections.of(self._revealing):
            with self._moving_cursor():
                self._put_caret(section, 0 if section.is_own_text else 1)
            self.page.scroll_to(self.page.sections.rect(section).top() - 4)
        if settled:
            self._revealing = None
