"""The pane's document: a stretch of text for each block, changed one at a time.

They are not Qt's frames, since a selection that leaves a frame takes in the whole of it.
"""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import field
from difflib import SequenceMatcher

from PySide6.QtCore import QRectF, QUrl
from PySide6.QtGui import QImage, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from regdesk.project.running import Stage
from regdesk.results.result import Part
from regdesk.support.records import dataclass
from regdesk.ui.features.output.content import Content, ContentRequest
from regdesk.ui.features.output.typesetter import BLANK_IMAGE, Appearance, FigureSlot, Typesetter

_KEEP = QTextCursor.MoveMode.KeepAnchor


@dataclass(eq=False)
class Section:
    block_id: int
    start: int = 0
    length: int = 0
    """Its place in the document. An empty line comes before and after it."""
    shown: tuple[ContentRequest, Appearance] | None = None
    content: Content | None = None
    starts: list[tuple[int, int]] = field(default_factory=list)
    slots: list[FigureSlot] = field(default_factory=list)
    status: str = ""
    """Why it is greyed out; empty while it is current."""

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def is_own_text(self) -> bool:
        return self.content is not None and not self.content.title

    @property
    def stage(self) -> Stage | None:
        """Where it shows a running estimate."""
        return self.shown[0].stage if self.shown else None

    def part(self, index: int) -> Part | None:
        parts = self.content.result.parts if self.content else ()
        return parts[index] if 0 <= index < len(parts) else None

    def index_at(self, position: int) -> int:
        """The index of the part shown at this position of the document; -1 for none."""
        place = bisect.bisect(self.starts, position - self.start, key=lambda start: start[0])
        return self.starts[place - 1][1] if place else -1


class Sections:
    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._all: list[Section] = []
        document.setUndoRedoEnabled(False)
        document.setDocumentMargin(6)
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(BLANK_IMAGE), blank)

    def __iter__(self) -> Iterator[Section]:
        return iter(self._all)

    def of(self, block_id: int | None) -> Section | None:
        return next((section for section in self._all if section.block_id == block_id), None)

    def at(self, position: int) -> Section | None:
        """The gap below a section counts as part of it."""
        place = bisect.bisect(self._all, position, key=lambda section: section.start)
        return self._all[max(place - 1, 0)] if self._all else None

    def touched_by(self, selection: QTextCursor) -> list[Section]:
        start, end = selection.selectionStart(), selection.selectionEnd()
        return [section for section in self._all if section.start < end and section.end > start]

    def at_height(self, y: float) -> Section | None:
        place = bisect.bisect(self._all, y, key=lambda section: self.rect(section).top())
        return self._all[max(place - 1, 0)] if self._all else None

    def between(self, top: float, bottom: float) -> list[Section]:
        first, last = self.at_height(top), self.at_height(bottom)
        return self._all[self._all.index(first) : self._all.index(last) + 1] if first and last else []

    def rect(self, section: Section) -> QRectF:
        top, bottom = (self._line_rect(position) for position in (section.start - 1, section.end + 1))
        return QRectF(
            top.left(), top.bottom(), self._document.textWidth() - 2 * top.left(), bottom.top() - top.bottom()
        )

    def _line_rect(self, position: int) -> QRectF:
        return self._document.documentLayout().blockBoundingRect(self._document.findBlock(position))

    def slot_rect(self, section: Section, slot: FigureSlot) -> QRectF:
        return QRectF(self._line_rect(section.start + slot.offset).topLeft(), slot.size)

    def arrange(self, block_ids: Sequence[int]) -> None:
        """Sections that keep their order keep their text. The others start empty."""
        old = [section.block_id for section in self._all]
        if old == list(block_ids):
            return
        cursor = QTextCursor(self._document)
        cursor.beginEditBlock()
        steps = SequenceMatcher(None, old, block_ids, autojunk=False).get_opcodes()
        for step, start, stop, first, last in reversed(steps):
            if step == "equal":
                continue
            cursor.setPosition(self._all[start - 1].end + 1 if start else 0)
            if stop > start:
                cursor.setPosition(self._all[stop - 1].end + 1, _KEEP)
                cursor.removeSelectedText()
            self._all[start:stop] = map(Section, block_ids[first:last])
            for _ in range(2 * (last - first)):
                cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
        self._place()
        cursor.endEditBlock()

    def fill(
        self, section: Section, request: ContentRequest, appearance: Appearance, content: Content
    ) -> None:
        cursor = QTextCursor(self._document)
        cursor.setPosition(section.start)
        cursor.beginEditBlock()
        cursor.setPosition(section.end, _KEEP)
        cursor.removeSelectedText()
        typesetter = Typesetter(cursor, appearance)
        typesetter.write(content, request.block.collapsed)
        section.length = cursor.position() - section.start
        self._place()
        cursor.endEditBlock()
        section.shown, section.content = (request, appearance), content
        section.starts, section.slots = typesetter.starts, typesetter.slots

    def _place(self) -> None:
        start = 1
        for section in self._all:
            section.start, start = start, start + section.length + 2
