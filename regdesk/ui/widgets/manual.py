"""The manual, inside the program: the pages of docs/, with search."""

import re
from functools import cache
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QColor, QImage, QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidgetItem, QTextBrowser, QTextEdit, QWidget

from regdesk.support.bundled import DOCS
from regdesk.ui.widgets.basics import HintedList, button, column, named, row, search_box
from regdesk.ui.widgets.theme import theme

_CONTENTS, _FOR_PROGRAMMERS = "README.md", "architecture.md"
_PLACE = Qt.ItemDataRole.UserRole
_PICTURE_WIDTH = 690


@cache
def sections() -> list[tuple[Path, str, str]]:
    """Each section's page, heading and text, in the order of the contents page."""
    names = [_CONTENTS, *re.findall(r"\]\(([\w-]+\.md)\)", (DOCS / _CONTENTS).read_text(encoding="utf-8"))]
    found = []
    for page in (DOCS / name for name in dict.fromkeys(names)):
        _, *pieces = re.split(r"^#{1,3} (.+)$", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
        found += [(page, heading, text) for heading, text in zip(pieces[::2], pieces[1::2], strict=True)]
    return found


@cache
def searched_sections() -> list[tuple[Path, str, str]]:
    return [section for section in sections() if section[0].name != _FOR_PROGRAMMERS]


def show_manual(parent: QWidget, topic: str = "", within: Path | None = None) -> None:
    """`topic` is a heading. A child of `parent`, so that it works beside a modal form."""
    manual = parent.findChild(Manual, options=Qt.FindChildOption.FindDirectChildrenOnly) or Manual(parent)
    manual.show()
    manual.raise_()
    manual.activateWindow()
    found = (section for section in sections() if section[1] == topic and within in (None, section[0]))
    page, heading, _ = next(found, sections()[0])
    manual.go_to(page, heading)


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("regdesk manual")
        self.search = search_box("Search the manual")
        self.topics = HintedList("Topics", "Nothing in the manual has those words.")
        self.page = named(QTextBrowser(openLinks=False), "Manual page")
        self.back = button("Back", self._go_back)
        self.back.setShortcut(QKeySequence(QKeySequence.StandardKey.Back))
        for narrow in (self.search, self.topics):
            narrow.setFixedWidth(230)
        self.setLayout(row(column(self.search, self.topics, self.back), self.page, margin=8))
        self.resize(1000, 640)
        self._shown: Path | None = None
        self._trail: list[tuple[Path, int]] = []
        self.search.textChanged.connect(self._list_topics)
        self.search.returnPressed.connect(lambda: self.topics.setCurrentRow(0))
        self.topics.currentItemChanged.connect(self._open_topic)
        self.page.anchorClicked.connect(self._follow)
        self._list_topics()

    def _list_topics(self) -> None:
        """The pages, or the sections that hold every word searched for, the best first."""
        words = self.search.text().casefold().split()
        if words:
            hits = [
                s for s in searched_sections() if all(word in f"{s[1]} {s[2]}".casefold() for word in words)
            ]
            hits.sort(key=lambda section: _relevance(words, *section[1:]), reverse=True)
        else:
            hits = list({section[0]: section for section in reversed(sections())}.values())[::-1]
        # Otherwise each item becomes the current one as it goes, and opens its page.
        with QSignalBlocker(self.topics):
            self.topics.clear()
        for page, heading, _ in hits:
            item = QListWidgetItem(heading.replace("`", ""), self.topics)
            item.setData(_PLACE, f"{page.name}#{heading}")

    def _open_topic(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            name, _, heading = item.data(_PLACE).partition("#")
            self.go_to(DOCS / name, heading)

    def _follow(self, link: QUrl) -> None:
        page = DOCS / link.path() if link.path() else self._shown
        if page and any(page == section[0] for section in sections()):
            self.go_to(page, link.fragment())

    def go_to(self, page: Path, heading: str) -> None:
        if self._shown:
            self._trail.append((self._shown, self.page.verticalScrollBar().value()))
        self._show(page, heading)

    def _go_back(self) -> None:
        page, place = self._trail.pop()
        self.page.setFocus()
        self._show(page, "")
        self.page.verticalScrollBar().setValue(place)

    def _show(self, page: Path, heading: str) -> None:
        self._shown = page
        self.back.setEnabled(bool(self._trail))
        if not self.search.text().strip():
            pages = [*dict.fromkeys(section[0] for section in sections())]
            with QSignalBlocker(self.topics):
                self.topics.setCurrentRow(pages.index(page))
        document = self.page.document()
        document.setMarkdown(
            page.read_text(encoding="utf-8"), QTextDocument.MarkdownFeature.MarkdownDialectGitHub
        )
        document.setDocumentMargin(16)
        target = _typeset(document, anchor(heading), self.devicePixelRatio())
        # Room to bring a heading near the page's end to the top.
        frame = document.rootFrame().frameFormat()
        frame.setBottomMargin(self.page.height() - 100)
        document.rootFrame().setFrameFormat(frame)
        top = document.documentLayout().blockBoundingRect(document.findBlock(target)).top()
        self.page.moveCursor(QTextCursor.MoveOperation.End)
        self.page.verticalScrollBar().setValue(int(top) - 16)
        self._mark(self.search.text().split())

    def _mark(self, words: list[str]) -> None:
        marks = []
        for word in words:
            found = QTextCursor()
            while not (found := self.page.document().find(word, found)).isNull():
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = found
                mark.format.setBackground(QColor(theme.colours.selected_row))
        self.page.setExtraSelections(marks)


def _relevance(words: list[str], heading: str, text: str) -> tuple[int, int]:
    return sum(word in heading.casefold() for word in words), sum(map(text.casefold().count, words))


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.casefold()).replace(" ", "-")


def _typeset(document: QTextDocument, wanted: str, pixel_ratio: float) -> int:
    """Give headings room and fit pictures to the page. Returns the position of the heading asked for."""
    target, block = 0, document.begin()
    while block.isValid():
        cursor, style = QTextCursor(block), block.blockFormat()
        if style.headingLevel():
            style.setTopMargin(18 if block.position() else 0)
            style.setBottomMargin(6)
            cursor.setBlockFormat(style)
            target = target or (block.position() if anchor(block.text()) == wanted else 0)
        elif table := cursor.currentTable():
            grid = table.format()
            if grid.cellPadding() != 5:
                grid.setCellPadding(5)
                table.setFormat(grid)
        elif block.text() == "\ufffc":
            cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
            picture = cursor.charFormat().toImageFormat()
            # Left to itself, Qt shrinks a picture by dropping pixels, and its text cannot be read.
            image = QImage(DOCS / picture.name())
            width = min(image.width(), _PICTURE_WIDTH)
            image = image.scaledToWidth(
                round(width * pixel_ratio), Qt.TransformationMode.SmoothTransformation
            )
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), image)
            picture.setWidth(width)
            cursor.setCharFormat(picture)
        block = block.next()
    return target
