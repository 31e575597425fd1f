"""The scrolling page of the output. Figures, greying and the chosen block's mark are painted over it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QTextBrowser, QToolTip

from regdesk.results.glossary import explanation_at
from regdesk.ui.features.output.copying import selection_data
from regdesk.ui.features.output.pictures import Pictures
from regdesk.ui.features.output.sections import Section, Sections
from regdesk.ui.features.output.typesetter import FigureSlot
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.basics import paint_hint, tooltip
from regdesk.ui.widgets.theme import theme, tinted

_NUMBER = re.compile(
    r"(?<![\w.])[-−]?(\d{1,3}(,\d{3})+(?!\d)(\.\d+)?|\d+(\.\d+)?|\.\d+)"
    r"(e[-+]? *\d+|\u00a0×\u00a010[⁻⁰¹²³⁴-⁹]+)?(?!\w)"
)
_HINT = "Results will appear here.\nClick New model to fit a regression, or use the Analyse menu."
_FIGURE_TIP = (
    "Click to explore this plot, or double-click a part to change it. Right-click to copy or save it."
)
_Flag = Qt.TextInteractionFlag


class Page(QTextBrowser):
    view_changed = Signal()
    """It scrolled or changed size, or the pointer moved to another block."""
    menu_requested = Signal(QPoint, QTextCursor)
    """Where on the screen, and for which place in the text."""
    picture_chosen = Signal(QPoint)
    """By a double-click at this place in the viewport."""
    key_pressed = Signal(QKeyEvent)
    """Accept the event to keep it from the text."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Output")
        self.viewport().setMouseTracking(True)
        self.setTextInteractionFlags(_Flag.TextBrowserInteraction | _Flag.TextSelectableByKeyboard)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        # Otherwise a wide table is squeezed until its names break in mid-word.
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.sections = Sections(self.document())
        self.pictures = Pictures(tasks, self.viewport().update)
        self.chosen_id: int | None = None
        self.pointed_id: int | None = None
        self.last_click: QPoint | None = None
        """None where a key was pressed since."""
        for bar in (self.verticalScrollBar(), self.horizontalScrollBar()):
            bar.valueChanged.connect(self.view_changed)

    @property
    def scrolled(self) -> QPointF:
        return QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())

    def in_view(self) -> list[Section]:
        return self.sections.between(self.scrolled.y(), self.scrolled.y() + self.viewport().height())

    @contextmanager
    def holding_still(self) -> Iterator[None]:
        """Whatever changes above it, the block at the top of the view stays where it is."""
        bar = self.verticalScrollBar()
        section = self.sections.at_height(bar.value())
        depth = bar.value() - self.sections.rect(section).top() if section else 0
        yield
        if section is not None and section in self.sections:
            rect = self.sections.rect(section)
            self.scroll_to(rect.top() + (depth if depth < rect.height() + 20 else 0))

    def scroll_to(self, y: float) -> None:
        # Qt lays out lazily, and the bar cannot go past what it has reached.
        self.verticalScrollBar().setMaximum(
            max(0, round(self.document().size().height()) - self.viewport().height())
        )
        self.verticalScrollBar().setValue(round(y))

    def picture_at(self, at: QPoint) -> tuple[Section, FigureSlot, QPointF] | None:
        """The picture there, and the point in the picture's own coordinates."""
        point = self.scrolled + at
        section = self.sections.at_height(point.y())
        for slot in section.slots if section else ():
            assert section
            if (rect := self.sections.slot_rect(section, slot)).contains(point):
                return section, slot, point - rect.topLeft()
        return None

    def number_at(self, cursor: QTextCursor) -> QTextCursor | None:
        """A selection of the whole number there, with its sign and exponent."""
        line, place = cursor.block(), cursor.positionInBlock()
        for found in _NUMBER.finditer(_in_qt_units(line.text())):
            if found.start() <= place <= found.end():
                number = QTextCursor(line)
                number.setPosition(line.position() + found.start())
                number.setPosition(line.position() + found.end(), QTextCursor.MoveMode.KeepAnchor)
                return number
        return None

    def explanation(self, at: QPoint) -> str:
        if self.picture_at(at):
            return _FIGURE_TIP
        cursor = self.cursorForPosition(at)
        box = self.cursorRect(cursor)
        if abs(box.x() - at.x()) > box.height() or not box.top() <= at.y() <= box.bottom():
            return ""
        return explanation_at(
            _in_qt_units(cursor.block().text()), cursor.positionInBlock() - (at.x() < box.x())
        )

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self.explanation(event.pos())), self)
            return True
        handled = super().viewportEvent(event)
        if event.type() == QEvent.Type.Resize:
            self.view_changed.emit()
        return handled

    def _point_at(self, section: Section | None) -> None:
        block_id = section.block_id if section else None
        if block_id != self.pointed_id:
            self.pointed_id = block_id
            self.view_changed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point_at(self.sections.at_height(event.position().y() + self.scrolled.y()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.last_click = event.position().toPoint()
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.picture_at(event.position().toPoint()):
            self.picture_chosen.emit(event.position().toPoint())
        elif number := self.number_at(self.cursorForPosition(event.position().toPoint())):
            self.setTextCursor(number)
        else:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.last_click = None
        self._point_at(None)
        event.ignore()
        self.key_pressed.emit(event)
        if not event.isAccepted():
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self.menu_requested.emit(event.globalPos(), self.cursorForPosition(event.pos()))
        else:
            self.menu_requested.emit(
                self.viewport().mapToGlobal(self.cursorRect().bottomLeft()), self.textCursor()
            )

    def createMimeDataFromSelection(self) -> QMimeData:
        return selection_data(self.textCursor(), self.sections)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        view = QRectF(self.viewport().rect()).translated(self.scrolled)
        if not (sections := self.in_view()):
            paint_hint(self, _HINT)
            return
        with QPainter(self.viewport()) as painter:
            painter.translate(-self.scrolled)
            for section in sections:
                rect = self.sections.rect(section)
                self._paint_over(
                    painter, section, QRectF(view.left(), rect.top(), view.width(), rect.height()), view
                )

    def _paint_over(self, painter: QPainter, section: Section, rect: QRectF, view: QRectF) -> None:
        colours = theme.colours
        for slot in section.slots:
            if (room := self.sections.slot_rect(section, slot)).intersects(view):
                if drawn := self.pictures.of(slot, self.devicePixelRatio()):
                    painter.drawImage(room.topLeft(), drawn[0])
                else:
                    painter.fillRect(room, QColor(colours.stripe))
        if section.status and rect.intersects(view):
            # A running estimate is there to be read.
            painter.fillRect(
                rect, tinted(colours.note, 0.3) if section.stage else tinted(colours.paper, 0.78)
            )
            width, height = painter.fontMetrics().horizontalAdvance(section.status) + 16, 22
            badge = QRectF(rect.center().x() - width / 2, max(rect.top(), view.top()) + 1, width, height)
            painter.fillRect(badge, QColor(colours.note))
            painter.setPen(colours.text)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, section.status)
        if section.block_id == self.chosen_id:
            painter.fillRect(QRectF(view.left(), rect.top(), 3, rect.height()), QColor(colours.accent))


def _in_qt_units(text: str) -> str:
    """Qt counts a character beyond the first 65,536, such as an emoji, as two."""
    return re.sub("[\U00010000-\U0010ffff]", "??", text)
