"""Text that is measured, wrapped and placed before it is painted, so that none need be cut off."""

import math
from dataclasses import field, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QPainter,
    QPolygonF,
    QTextLayout,
    QTextOption,
    QTransform,
)

from regdesk.results.figure_style import FigureLook, RichText, plain, rich
from regdesk.support.records import dataclass
from regdesk.ui.widgets.rich_field import shape_of

UNITS_PER_POINT = 96 / 72
LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
_LONGEST = 400


def plot_font(pixels: int = 11, bold: bool = False, family: str = "") -> QFont:
    """Sized in pixels, so that text scales with the painter on any device."""
    font = QFont(family) if family else QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


def as_written(text: str, own: RichText | None) -> RichText:
    """The user's own formatting, unless the text has since been changed, as a report changes a title."""
    return own if own is not None and plain(own) == text else rich(text)


class Lettering:
    """A wrapped text. It belongs to the thread that made it."""

    def __init__(self, text: RichText, face: "Face", room: float, align: Qt.AlignmentFlag) -> None:
        self.text = "".join(span.text for span in text).replace("\n", "\N{LINE SEPARATOR}")
        if len(self.text) > _LONGEST:
            self.text = f"{self.text[:_LONGEST]}…"
        # Qt's fonts come in whole pixels.
        self._stretch = face.size / face.font.pixelSize()
        self._layout = layout = QTextLayout(self.text, face.font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.setFormats(_formats(text))
        layout.beginLayout()
        lines = []
        while (line := layout.createLine()).isValid():
            line.setLineWidth(min(max(room, face.size), 1e5) / self._stretch + 0.05)
            lines.append(line)
        layout.endLayout()
        width, height = max(line.naturalTextWidth() for line in lines), 0.0
        for line in lines:
            line.setPosition(
                QPointF((width - line.naturalTextWidth()) * {LEFT: 0, CENTRE: 0.5, RIGHT: 1}[align], height)
            )
            height += line.height()
        self.lines = len(lines) if self.text else 0
        self.size = QSizeF(width, height if self.text else 0) * self._stretch
        self.splits_a_word = any(self.text[line.textStart() - 1 :][:2].isalnum() for line in lines[1:])

    def paint(self, painter: QPainter) -> None:
        painter.scale(self._stretch, self._stretch)
        self._layout.draw(painter, QPointF())


def _formats(text: RichText) -> list[QTextLayout.FormatRange]:
    ranges, start = [], 0
    for span in text:
        length = len(span.text.encode("utf-16-le", "surrogatepass")) // 2
        if span.italic or span.script != "level":
            ranges.append(each := QTextLayout.FormatRange())
            each.start, each.length, each.format = start, length, shape_of(span)
        start += length
    return ranges


@dataclass(frozen=True)
class Face:
    """A font, at a size in units of the page."""

    family: str
    size: float
    bold: bool = False
    _made: dict[object, Lettering] = field(default_factory=dict, init=False, compare=False)

    @staticmethod
    def of(look: FigureLook) -> "Face":
        return Face(look.font, look.text_size * UNITS_PER_POINT)

    @property
    def font(self) -> QFont:
        return plot_font(max(1, round(self.size)), self.bold, self.family)

    @property
    def metrics(self) -> QFontMetricsF:
        return QFontMetricsF(self.font)

    @property
    def gap(self) -> float:
        """The usual space between things."""
        return self.size / 3

    def heavy(self, larger: float = 1) -> "Face":
        return replace(self, size=self.size * larger, bold=True)

    def set(
        self, text: RichText | str, room: float = math.inf, align: Qt.AlignmentFlag = CENTRE
    ) -> Lettering:
        if (key := (text, room, align)) not in self._made:
            self._made[key] = Lettering(rich(text) if isinstance(text, str) else text, self, room, align)
        return self._made[key]


@dataclass(frozen=True)
class Label:
    lettering: Lettering
    at: QPointF
    anchor: tuple[float, float] = (0, 0)
    """The point of the text that lies there, as shares of its width and height."""
    angle: float = 0
    """Anticlockwise, in degrees."""

    @property
    def _placing(self) -> QTransform:
        size = self.lettering.size
        turned = QTransform().translate(self.at.x(), self.at.y()).rotate(-self.angle)
        return turned.translate(-self.anchor[0] * size.width(), -self.anchor[1] * size.height())

    @property
    def outline(self) -> QPolygonF:
        return self._placing.map(QPolygonF(QRectF(QPointF(), self.lettering.size)))

    @property
    def box(self) -> QRectF:
        return self._placing.mapRect(QRectF(QPointF(), self.lettering.size))

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setTransform(self._placing, combine=True)
        self.lettering.paint(painter)
        painter.restore()
