"""The pane's document: a frame for each block, changed one at a time."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from PySide6.QtCore import QRectF, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument, QTextFrame, QTextFrameFormat

from regdesk.analyses.core.result import Part
from regdesk.ui.output.content import Content, Wish
from regdesk.ui.output.typesetter import BLANK_IMAGE, Look, Slot, Typesetter

_KEEP = QTextCursor.MoveMode.KeepAnchor


@dataclass(eq=False)
class Section:
    block_id: int
    frame: QTextFrame
    shown: tuple[Wish, Look] | None = None
    content: Content | None = None
    starts: list[tuple[int, int]] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    status: str = ""
    """Why it is veiled; empty while it is current."""

    @property
    def is_own_text(self) -> bool:
        return self.content is not None and not self.content.title

    def part(self, index: int) -> Part | None:
        parts = self.content.result.parts if self.content else ()
        return parts[index] if 0 <= index < len(parts) else None

    def index_at(self, position: int) -> int:
        """Of the part shown at this position of the document; -1 for none."""
        place = bisect.bisect(self.starts, position - self.frame.firstPosition(), key=lambda start: start[0])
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
        place = bisect.bisect(self._all, position, key=lambda section: section.frame.firstPosition())
        return self._all[max(place - 1, 0)] if self._all else None

    def at_height(self, y: float) -> Section | None:
        place = bisect.bisect(self._all, y, key=lambda section: self.rect(section).top())
        return self._all[max(place - 1, 0)] if self._all else None

    def rect(self, section: Section) -> QRectF:
        return self._document.documentLayout().frameBoundingRect(section.frame)

    def slot_rect(self, section: Section, slot: Slot) -> QRectF:
        line = self._document.findBlock(section.frame.firstPosition() + slot.offset)
        return QRectF(self._document.documentLayout().blockBoundingRect(line).topLeft(), slot.size)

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
            cursor.setPosition(self._all[start - 1].frame.lastPosition() + 1 if start else 0)
            if stop > start:
                cursor.setPosition(self._all[stop - 1].frame.lastPosition() + 1, _KEEP)
                cursor.removeSelectedText()
            self._all[start:stop] = [_new_section(cursor, block_id) for block_id in block_ids[first:last]]
        cursor.endEditBlock()

    def fill(self, section: Section, wish: Wish, look: Look, content: Content) -> None:
        cursor = section.frame.firstCursorPosition()
        cursor.beginEditBlock()
        cursor.setPosition(section.frame.lastPosition(), _KEEP)
        cursor.removeSelectedText()
        typesetter = Typesetter(cursor, look)
        typesetter.write(content, wish.block.collapsed)
        cursor.endEditBlock()
        section.shown, section.content = (wish, look), content
        section.starts, section.slots = typesetter.starts, typesetter.slots


def _new_section(cursor: QTextCursor, block_id: int) -> Section:
    frame = cursor.insertFrame(QTextFrameFormat())
    cursor.setPosition(frame.lastPosition() + 1)
    return Section(block_id, frame)
