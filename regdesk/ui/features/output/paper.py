"""A report on pages, for PDF and the printer. It is set a line at a time, so any thread can do it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPagedPaintDevice,
    QPageSize,
    QPainter,
    QPen,
    QTextLayout,
    QTextOption,
)

from regdesk.report.html_view import CALL_COLOUR, SHADES
from regdesk.report.items import Console, Item, Picture, Title, Voice, Words
from regdesk.report.pages import (
    BODY_POINTS,
    HEADING_POINTS,
    MARGIN_INCHES,
    SMALL_POINTS,
    TITLE_POINTS,
    TYPEFACES,
    Cover,
    PaperSize,
    unbroken,
)
from regdesk.report.publication import Label, PublicationColumn, PublicationTable, as_note, plain
from regdesk.results.heads import Runs
from regdesk.results.plots import Figure
from regdesk.results.result import INDENT
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.ui.features.output.drawing import (
    UNITS_PER_INCH,
    bytes_of,
    in_memory,
    paint_on_paper,
    pdf_writer,
    report_size,
)
from regdesk.ui.widgets.theme import monospace

_MARGIN = MARGIN_INCHES * UNITS_PER_INCH
_LEFT = Qt.AlignmentFlag.AlignLeft
_CENTRE = Qt.AlignmentFlag.AlignHCenter
_RIGHT = Qt.AlignmentFlag.AlignRight
_PADDING = 6
_WIDEST_TEXT_CELL = 260
_MOST_KEPT_TOGETHER = 30
_INK = "black"
_CLOUD_DPI = 200
"""Qt stalls every thread while it packs a picture into a PDF, at 300 dpi for a tenth of a second."""


@dataclass(frozen=True)
class _Strip:
    """A slice across the page, which is never split. It paints from its own top left corner."""

    height: float
    paint: Callable[[QPainter], object] | None = None
    keep: bool = False
    """On one page with the next."""
    head: "_Strip | None" = None
    """Repeated above it when it begins a page."""
    starts_page: bool = False


def pdf_report(cover: Cover, items: Iterable[Item]) -> bytes:
    with in_memory() as buffer:
        writer = pdf_writer(buffer, cover.title)
        writer.setAuthor(cover.authors)
        writer.setPageSize(QPageSize(QSizeF(*cover.paper.inches), QPageSize.Unit.Inch))
        paint_report(writer, items)
    return bytes_of(buffer)


def paint_report(device: QPagedPaintDevice, items: Iterable[Item]) -> None:
    scale = device.logicalDpiX() / UNITS_PER_INCH
    sheet = QSizeF(device.width(), device.height()) / scale
    with QPainter(device) as painter:
        if not painter.isActive():
            raise UserError("The printer did not take the report. Check that it is on, or export a PDF.")
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.scale(scale, scale)
        for number, page in enumerate(_pages(items, sheet), start=1):
            if number > 1:
                device.newPage()
            _paint_page(painter, page, number, sheet)


def page_images(paper: PaperSize, items: Iterable[Item], width: float, most: int) -> tuple[list[QImage], int]:
    """The first pages, `width` pixels wide, and how many there are in all."""
    sheet = QSizeF(*paper.inches) * UNITS_PER_INCH
    scale, images, number = width / sheet.width(), [], 0
    for number, page in enumerate(_pages(items, sheet), start=1):
        if number <= most:
            images.append(image := QImage((sheet * scale).toSize(), QImage.Format.Format_RGB32))
            image.fill(QColor("white"))
            with QPainter(image) as painter:
                painter.setRenderHints(
                    QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
                )
                painter.scale(scale, scale)
                _paint_page(painter, page, number, sheet)
    return images, number


def _paint_page(painter: QPainter, page: Sequence[_Strip], number: int, sheet: QSizeF) -> None:
    painter.setFont(_font(SMALL_POINTS))
    painter.setPen(QColor(_INK))
    corner = QRectF(_MARGIN, _MARGIN / 2, sheet.width() - 2 * _MARGIN, 20)
    painter.drawText(corner, Qt.AlignmentFlag.AlignRight, str(number))
    y = float(_MARGIN)
    for strip in page:
        checkpoint()
        painter.save()
        painter.translate(_MARGIN, y)
        try:
            if strip.paint:
                strip.paint(painter)
        finally:
            painter.restore()
        y += strip.height


def _pages(items: Iterable[Item], sheet: QSizeF) -> Iterator[list[_Strip]]:
    body = sheet - QSizeF(2 * _MARGIN, 2 * _MARGIN)
    page: list[_Strip] = []
    used = 0.0
    for strip in (strip for item in items for strip in _strips(item, body)):
        if page and strip.starts_page:
            yield page
            page, used = [], 0
        while page and used + strip.height > body.height():
            cut = len(page)
            while cut and page[cut - 1].keep:
                cut -= 1
            yield page[: cut or None]
            page = page[cut:] if cut else []
            used = sum(each.height for each in page)
        if not page and strip.head:
            page, used = [strip.head], strip.head.height
        if page or strip.paint:
            page.append(strip)
            used += strip.height
    if page:
        yield page


def _font(points: int, bold: bool = False, fixed: bool = False) -> QFont:
    pixels = round(points * UNITS_PER_INCH / 72)
    font = monospace(pixels) if fixed else QFont(list(TYPEFACES))
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _strips(item: Item, body: QSizeF) -> Iterator[_Strip]:
    width = body.width()
    match item:
        case Title(text, 0):
            yield from _lines(((text, False),), _font(TITLE_POINTS, bold=True), width, True, align=_CENTRE)
            yield _Strip(8, keep=True)
        case Title(text, level, starts_page):
            yield _Strip(11, keep=True, starts_page=starts_page)
            yield from _lines(((text, False),), _font(HEADING_POINTS[level], bold=True), width, keep=True)
        case Words(runs, Voice.AUTHORS):
            yield from _lines(runs, _font(BODY_POINTS), width, align=_CENTRE)
        case Console():
            font, lines = _font(9, fixed=True), item.marked_lines
            for place, line in enumerate(lines, start=1):
                keep = item.is_call or place < len(lines) <= _MOST_KEPT_TOGETHER or line.endswith(":")
                yield from _lines(((line, False),), font, width, keep, CALL_COLOUR if item.is_call else _INK)
        case Words(runs, voice):
            yield _Strip(4, keep=True)
            inset = _PADDING * (voice in SHADES)
            for strip in _lines(unbroken(runs), _font(BODY_POINTS), width - 2 * inset):
                yield replace(strip, paint=partial(_shaded, strip, SHADES[voice], width)) if inset else strip
            yield _Strip(5)
        case PublicationTable():
            for panel in item.panels():
                yield from _label(panel.label, width)
                yield from _table(panel, width)
        case Picture(figure, label, note):
            yield from _label(label, width)
            if label:
                yield from _lines(((figure.title, True),), _font(BODY_POINTS), width, keep=True)
            size = report_size(figure)
            shrink = min(1, width / size.width(), (body.height() - 80) / size.height())
            yield _Strip(
                size.height() * shrink + 6, partial(_figure, item.drawn, size, shrink), keep=bool(note)
            )
            if note:
                yield from _lines(unbroken(as_note(note)), _font(SMALL_POINTS), width)


def _label(label: Label | None, width: float) -> Iterator[_Strip]:
    yield _Strip(10, keep=True)
    if label:
        yield from _lines(((str(label), False),), _font(BODY_POINTS, bold=True), width, keep=True)


def _figure(figure: Figure, size: QSizeF, shrink: float, painter: QPainter) -> None:
    painter.scale(shrink, shrink)
    paint_on_paper(painter, figure, size, _CLOUD_DPI)


def _shaded(strip: _Strip, shade: str, width: float, painter: QPainter) -> None:
    painter.fillRect(QRectF(0, 0, width, strip.height + 1), QColor(shade))
    painter.translate(_PADDING, 0)
    if strip.paint:
        strip.paint(painter)


def _layout(runs: Runs, font: QFont, width: float, align: Qt.AlignmentFlag = _LEFT) -> QTextLayout:
    """Every line is placed at the top."""
    layout = QTextLayout(plain(runs).replace("\n", "\u2028"), font)
    option = QTextOption(align)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(8 * QFontMetricsF(font).horizontalAdvance("0"))
    layout.setTextOption(option)
    spans, start = [], 0
    for text, italic in runs:
        span = QTextLayout.FormatRange()
        span.start, span.length = start, len(text.encode("utf-16-le", "replace")) // 2
        span.format.setFontItalic(italic)
        spans.append(span)
        start += span.length
    layout.setFormats(spans)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
    layout.endLayout()
    return layout


def _line_height(font: QFont) -> float:
    return font.pixelSize() * 1.22


def _lines(
    runs: Runs,
    font: QFont,
    width: float,
    keep: bool = False,
    ink: str = _INK,
    align: Qt.AlignmentFlag = _LEFT,
) -> Iterator[_Strip]:
    layout = _layout(runs, font, width, align)

    def paint(number: int, painter: QPainter) -> None:
        painter.setPen(QColor(ink))
        layout.lineAt(number).draw(painter, QPointF())

    # No page ends after the first line of a paragraph, or before its last.
    last = layout.lineCount() - 1
    return (
        _Strip(_line_height(font), partial(paint, number), keep or (last > 0 and number in (0, last - 1)))
        for number in range(last + 1)
    )


def _column_width(column: PublicationColumn, metrics: QFontMetricsF, whole_heading: bool) -> float:
    checkpoint()
    heading = plain(column.heading)
    longest = sorted(column.cells, key=len)[-20:]
    texts = [*longest, *([heading] if whole_heading else heading.split()), ""]
    return min(max(map(metrics.horizontalAdvance, texts)) + 4, _WIDEST_TEXT_CELL) + 2 * _PADDING


def _table(table: PublicationTable, width: float) -> Iterator[_Strip]:
    font = _font(SMALL_POINTS)
    for whole_headings in (True, False):
        widths = [_column_width(column, QFontMetricsF(font), whole_headings) for column in table.columns]
        if sum(widths) <= width:
            break
    if (excess := sum(widths) - width) > 0 and table.columns[0].is_text:
        # Labels wrap before the type shrinks.
        widths[0] = max(widths[0] - excess, min(widths[0], _WIDEST_TEXT_CELL / 2))
    row = partial(_row, table.columns, widths, font, min(1, width / sum(widths)))
    yield from _lines(((table.title, True),), _font(BODY_POINTS), width, keep=True)
    yield _Strip(4, keep=True)
    head = replace(row([column.heading for column in table.columns], True, True), keep=True)
    yield head
    rows = table.rows
    for place, texts in enumerate(rows, start=1):
        strip = row([((text, False),) for text in texts], False, place == len(rows))
        yield replace(strip, keep=place < len(rows) + bool(table.note) <= _MOST_KEPT_TOGETHER, head=head)
    if table.footnote:
        yield _Strip(3, keep=True)
        yield from _lines(unbroken(table.footnote), font, width)
    yield _Strip(4)


def _row(
    columns: Sequence[PublicationColumn],
    widths: Sequence[float],
    font: QFont,
    shrink: float,
    cells: Sequence[Runs],
    rule_above: bool,
    rule_below: bool,
) -> _Strip:
    indents = [2 * _PADDING * plain(runs).startswith(INDENT) for runs in cells]
    texts = [
        ((plain(runs).removeprefix(INDENT), False),) if indent else runs
        for runs, indent in zip(cells, indents, strict=True)
    ]
    layouts = [
        _layout(runs, font, width - 2 * _PADDING - indent, _LEFT if column.is_text else _RIGHT)
        for runs, width, column, indent in zip(texts, widths, columns, indents, strict=True)
    ]
    step = _line_height(font)
    height = max(layout.lineCount() for layout in layouts) * step + 4

    def paint(painter: QPainter) -> None:
        painter.scale(shrink, shrink)
        painter.setPen(QPen(QColor(_INK), 0.8))
        for y in [0.0] * rule_above + [height] * rule_below:
            painter.drawLine(QLineF(0, y, sum(widths), y))
        x = float(_PADDING)
        for layout, width, indent in zip(layouts, widths, indents, strict=True):
            for number in range(layout.lineCount()):
                layout.lineAt(number).draw(painter, QPointF(x + indent, 2.5 + number * step))
            x += width

    return _Strip(height * shrink, paint)
