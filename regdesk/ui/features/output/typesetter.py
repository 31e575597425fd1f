"""Writing a block into the pane's document. Text goes in as text, so nothing needs escaping."""

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextFrameFormat,
    QTextImageFormat,
    QTextLength,
    QTextTable,
    QTextTableCellFormat,
    QTextTableFormat,
)

from regdesk.report.items import Console, Picture, Title, Voice, Words
from regdesk.report.publication import PublicationTable
from regdesk.results.heads import Runs
from regdesk.results.plots import Figure
from regdesk.support.records import dataclass
from regdesk.ui.features.output.content import Action, Content, Piece
from regdesk.ui.plots.figure import size_within
from regdesk.ui.widgets.theme import Colours, monospace

ARROW = "➜\u00a0"
"""Begins a link, which runs to the end of its line. Copying leaves these out."""
BLANK_IMAGE = "blank"
_BUTTON_ROOM = 150
_SOLID = QTextFrameFormat.BorderStyle.BorderStyle_Solid


@dataclass(frozen=True)
class Appearance:
    colours: Colours
    text_size: int
    picture_width: int


@dataclass(frozen=True)
class FigureSlot:
    """Room kept for a figure, which is painted there only while in view."""

    offset: int
    index: int
    figure: Figure
    size: QSizeF


class Typesetter:
    """Offsets count from where the cursor began."""

    def __init__(self, cursor: QTextCursor, appearance: Appearance) -> None:
        self._cursor, self._appearance, self._colours = cursor, appearance, appearance.colours
        self._start = cursor.position()
        self._line_is_free = True
        self._follows_output = False
        self._box: QTextTable | None = None
        self.starts: list[tuple[int, int]] = []
        """The offset of each piece, with the index of its part."""
        self.slots: list[FigureSlot] = []

    def write(self, content: Content, collapsed: bool) -> None:
        if content.title:
            self._open_box(self._colours.window, top=0)
            self._new_line(right=_BUTTON_ROOM)
            self._link(f"{'▸' if collapsed else '▾'} {content.title}", "collapse", 0, self._prose(bold=True))
            self._close_box()
        for piece in content.pieces:
            if not (isinstance(piece.item, Words) and piece.item.voice is Voice.READING):
                self._close_box()
            self.starts.append((self._cursor.position() - self._start + 1 - self._line_is_free, piece.index))
            self._piece(piece)
        self._close_box()

    def _piece(self, piece: Piece) -> None:
        match piece.item:
            case Title(text):
                self._new_line(top=6, right=_BUTTON_ROOM)
                self._cursor.insertText(text, self._prose(bold=True, larger=6))
            case Console():
                self._console(piece.item)
            case Words(runs, voice, warns):
                self._words(runs, voice, warns)
            case PublicationTable():
                self._new_line(top=10, bottom=3)
                self._cursor.insertText(piece.item.title, self._prose(italic=True))
            case Picture(figure):
                self._picture(figure, piece.index)
            case None:
                self._new_line(top=3, bottom=3)
        for place, action in enumerate(piece.actions):
            self._action(action, piece.index, spaced=bool(piece.item or place))
        if isinstance(piece.item, PublicationTable):
            self._table(piece.item)
        elif isinstance(piece.item, Words) and piece.item.voice is Voice.NOTE:
            self._close_box()

    def _prose(self, bold: bool = False, italic: bool = False, larger: int = 0) -> QTextCharFormat:
        font = QFont()
        font.setPixelSize(self._appearance.text_size + larger)
        font.setBold(bold)
        font.setItalic(italic)
        return _inked(font, self._colours.text)

    def _new_line(self, top: int = 0, bottom: int = 0, right: int = 0, unbroken: bool = False) -> None:
        shape = QTextBlockFormat()
        shape.setTopMargin(top)
        shape.setBottomMargin(bottom)
        shape.setRightMargin(right)
        shape.setNonBreakableLines(unbroken)
        if self._line_is_free:
            self._cursor.setBlockFormat(shape)
        else:
            self._cursor.insertBlock(shape, self._prose())
        self._line_is_free = False

    def _console(self, console: Console) -> None:
        ink = _inked(monospace(self._appearance.text_size), self._colours.text)
        if console.is_call:
            ink.setForeground(QColor(self._colours.accent))
        # A gap above a call that follows other output sets it apart.
        gap = 8 * (console.is_call and self._follows_output)
        for lines, top in ((console.lines[:1], gap), (console.lines[1:], 0)):
            if lines:
                self._new_line(top=top, unbroken=not console.is_call)
                self._cursor.setBlockCharFormat(ink)
                self._cursor.insertText("\n".join(lines), ink)
        self._follows_output = not console.is_call

    def _link(self, text: str, action: str, index: int, ink: QTextCharFormat) -> None:
        ink.setAnchor(True)
        ink.setAnchorHref(f"{action}:{index}")
        self._cursor.insertText(text, ink)

    def _action(self, action: Action, index: int, spaced: bool) -> None:
        ink = self._prose()
        if spaced:
            self._cursor.insertText("   ", ink)
        ink.setForeground(QColor(self._colours.accent))
        text = action.text.replace(" ", "\u00a0") if spaced else action.text
        self._link(ARROW + text, action.name, index, ink)

    def _runs(self, cursor: QTextCursor, runs: Runs) -> None:
        for text, italic in runs:
            cursor.insertText(text, self._prose(italic=italic))

    def _words(self, runs: Runs, voice: Voice, warns: bool) -> None:
        """Consecutive explanations in words share a box."""
        follows = self._box is not None
        if voice is not Voice.REMARK and not follows:
            self._open_box(self._colours.note if voice is Voice.NOTE else self._colours.reading, top=4)
        self._new_line(top=5 * follows, right=_BUTTON_ROOM * (voice is Voice.REMARK))
        if warns:
            self._cursor.insertText("Caution. ", self._prose(bold=True))
        self._runs(self._cursor, runs)

    def _open_table(self, rows: int, columns: int, shape: QTextTableFormat) -> QTextTable:
        shape.setBorder(0)
        shape.setCellSpacing(0)
        self._box = self._cursor.insertTable(rows, columns, shape)
        self._line_is_free = True
        return self._box

    def _open_box(self, background: str, top: int) -> None:
        shape = QTextTableFormat()
        shape.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        shape.setCellPadding(5)
        shape.setTopMargin(top)
        shape.setBottomMargin(3)
        shaded = QTextTableCellFormat()
        shaded.setBackground(QColor(background))
        self._open_table(1, 1, shape).cellAt(0, 0).setFormat(shaded)

    def _close_box(self) -> None:
        if self._box is not None:
            self._cursor.setPosition(self._box.lastPosition() + 1)
            self._box, self._line_is_free = None, True

    def _table(self, table: PublicationTable) -> None:
        rows, ink, cursor = table.rows, self._prose(), self._cursor
        shape = QTextTableFormat()
        shape.setBorderCollapse(True)
        shape.setBottomMargin(6)
        grid = self._open_table(len(rows) + 1, len(table.columns), shape)
        right = QTextBlockFormat()
        right.setAlignment(Qt.AlignmentFlag.AlignRight)
        for row, texts in enumerate([(), *rows]):
            right.setNonBreakableLines(row > 0)
            ruled = self._cell_format(above=row == 0, below=row in (0, len(rows)))
            for place, column in enumerate(table.columns):
                cell = grid.cellAt(row, place)
                cell.setFormat(ruled)
                cursor.setPosition(cell.firstPosition())
                if not column.is_text:
                    cursor.setBlockFormat(right)
                if row:
                    cursor.insertText(texts[place], ink)
                else:
                    self._runs(cursor, column.heading)
        self._close_box()

    def _cell_format(self, above: bool, below: bool) -> QTextTableCellFormat:
        shape = QTextTableCellFormat()
        shape.setPadding(2)
        shape.setLeftPadding(7)
        shape.setRightPadding(7)
        shape.setBorderStyle(_SOLID)
        shape.setBorderBrush(QColor(self._colours.text))
        shape.setBorder(0)
        shape.setTopBorder(above)
        shape.setBottomBorder(below)
        return shape

    def _picture(self, figure: Figure, index: int) -> None:
        self._new_line(top=4, bottom=4)
        size = QSizeF(size_within(figure, self._appearance.picture_width).toSize())
        self.slots.append(FigureSlot(self._cursor.position() - self._start, index, figure, size))
        room = QTextImageFormat()
        room.setName(BLANK_IMAGE)
        room.setWidth(size.width())
        room.setHeight(size.height())
        room.setAnchor(True)
        room.setAnchorHref(f"figure:{index}")
        self._cursor.insertImage(room)


def _inked(font: QFont, colour: str) -> QTextCharFormat:
    ink = QTextCharFormat()
    ink.setFont(font)
    ink.setForeground(QColor(colour))
    return ink
