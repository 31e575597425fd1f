"""A whole figure, with titles and axes, on any paint device. Safe to use off the GUI thread."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from regdesk.results.plots import Figure, Heat, Plot, PlotGrid
from regdesk.support.progress import checkpoint
from regdesk.ui.plots.diagram import with_room_for_texts
from regdesk.ui.plots.painting import LayerPainter, plot_font
from regdesk.ui.plots.ticks import Ticks, ticks_for
from regdesk.ui.plots.viewport import Viewport, whole_view
from regdesk.ui.widgets.theme import Colours, tinted

Panels = list[tuple[Plot, Viewport]]

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LINE = 16.0
_TITLE = 22.0
_SLANT = 35
_LONGEST_LABEL = 150.0


def natural_size(figure: Figure, width: float) -> QSizeF:
    if isinstance(figure, PlotGrid):
        rows = math.ceil(len(figure.plots) / figure.columns)
        panel = width / figure.columns * (1 if figure.shared_axes else 0.8 if figure.columns > 1 else 0.6)
        return QSizeF(width, _TITLE + rows * panel)
    if figure.y.categories:
        each = 34 if figure.x.categories else 24
        return QSizeF(width, min(max(110 + each * len(figure.y.categories), 190), 1.3 * width))
    return QSizeF(width, 0.6 * width)


def figure_image(figure: Figure, size: QSizeF, scale: float, colours: Colours) -> tuple[QImage, Panels]:
    """`size` is in units of 1/96 inch, and the image has `scale` pixels to each."""
    image = QImage((size * scale).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    with QPainter(image) as painter:
        panels = paint_figure(painter, figure, QRectF(QPointF(), size), colours, scale)
    return image, panels


def paint_figure(painter: QPainter, figure: Figure, rect: QRectF, colours: Colours, scale: float) -> Panels:
    """Returns where each plot went, for finding what was clicked."""
    painter.fillRect(rect.adjusted(0, 0, 1, 1), QColor(colours.paper))
    page = _Page(painter, colours, scale)
    body = page.title(figure.title, rect, 13)
    if isinstance(figure, Plot):
        return [page.plot(figure, body)]
    columns, rows = figure.columns, math.ceil(len(figure.plots) / figure.columns)
    if figure.shared_axes:
        body.adjust(_LINE + 46, 0, -4, -2 * _LINE - 6)
        body = page.legend_row(max((plot.legend for plot in figure.plots), key=len), body)
    width, height = body.width() / columns, body.height() / max(rows, 1)
    panels = []
    for index, plot in enumerate(figure.plots):
        checkpoint()
        line, place = divmod(index, columns)
        cell = QRectF(body.left() + place * width, body.top() + line * height, width, height)
        if figure.shared_axes:
            # The first panel is a histogram, so its row is labelled from its neighbour.
            beside = None if place else figure.plots[index or min(1, columns - 1)]
            panels.append(page.matrix_plot(plot, cell.adjusted(2, 2, -2, -2), beside, line == rows - 1))
        else:
            panels.append(page.plot(plot, page.title(plot.title, cell, 11)))
    return panels


def paint_grid_lines(
    painter: QPainter, plot: Plot, view: Viewport, ticks: tuple[Ticks, Ticks], colours: Colours
) -> None:
    rect = view.rect
    painter.setPen(QPen(tinted(colours.line, 0.55), 1))
    if not any(isinstance(layer, Heat) for layer in plot.layers):
        for x in (view.across(float(value)) for value, text in ticks[0] if text):
            painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
        for y in (view.down(float(value)) for value, text in ticks[1] if text):
            painter.drawLine(QLineF(rect.left(), y, rect.right(), y))


@dataclass(frozen=True)
class _Page:
    painter: QPainter
    colours: Colours
    scale: float

    @property
    def _metrics(self) -> QFontMetricsF:
        return QFontMetricsF(plot_font())

    def _text(self, text: str, box: QRectF, align: Qt.AlignmentFlag = _CENTRE) -> None:
        fitted = QFontMetricsF(self.painter.font()).elidedText(
            text, Qt.TextElideMode.ElideRight, box.width() + 1
        )
        self.painter.drawText(box, align | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextSingleLine, fitted)

    def _turned_text(
        self, text: str, at: QPointF, degrees: float, box: QRectF, align: Qt.AlignmentFlag
    ) -> None:
        self.painter.save()
        self.painter.translate(at)
        self.painter.rotate(-degrees)
        self._text(text, box, align)
        self.painter.restore()

    def title(self, text: str, rect: QRectF, pixels: int) -> QRectF:
        """Returns the room left below it."""
        self.painter.setFont(plot_font(pixels, bold=True))
        self.painter.setPen(self.colours.text)
        self._text(text, QRectF(rect.left() + 4, rect.top(), rect.width() - 8, _TITLE))
        return rect.adjusted(0, _TITLE if text else 6, 0, 0)

    def _widest(self, ticks: Ticks) -> float:
        return min(
            max((self._metrics.horizontalAdvance(text) for _, text in ticks), default=0) + 2, _LONGEST_LABEL
        )

    def plot(self, plot: Plot, rect: QRectF) -> tuple[Plot, Viewport]:
        view = whole_view(plot, rect)
        if plot.diagram:
            view = with_room_for_texts(plot, view, self._metrics)
            LayerPainter(self.painter, view, self.colours, self.scale).paint(plot)
            return plot, view
        across = ticks_for(
            plot.x, view.x, rect.width() - 60, self._metrics, upright=False, scale=view.x_scale
        )
        slanted = bool(plot.x.categories) and self._widest(across) * len(across) > rect.width() - 110
        below = 6 + (self._widest(across) * math.sin(math.radians(_SLANT)) + 10 if slanted else _LINE)
        area = rect.adjusted(0, 0, -12, -below - (_LINE + 2 if plot.x.label else 0))
        up = ticks_for(plot.y, view.y, area.height(), self._metrics, upright=True, scale=view.y_scale)
        beside = self._widest(up) + 8
        area.setLeft(area.left() + beside + (_LINE + 2 if plot.y.label else 0))
        view = replace(view, rect=area)
        across, up = ([], []) if plot.message else (across, up)
        self._inside(plot, view, (across, up))
        self._x_axis(plot, view, across, below, slanted)
        self._y_axis(plot, view, up, beside)
        return plot, view

    def legend_row(self, names: tuple[str, ...], rect: QRectF) -> QRectF:
        """Returns the room left below it."""
        self.painter.setFont(plot_font())
        left = rect.left()
        for index, name in enumerate(names):
            width = min(self._metrics.horizontalAdvance(name) + 2, rect.width() / len(names) - 22)
            colour = self.colours.groups[index % len(self.colours.groups)]
            self.painter.fillRect(QRectF(left, rect.top() + 3, 10, 10), QColor(colour))
            self._text(name, QRectF(left + 13, rect.top(), width, _LINE))
            left += width + 22
        return rect.adjusted(0, _LINE + 2 if names else 0, 0, 0)

    def matrix_plot(
        self, plot: Plot, area: QRectF, beside: Plot | None, lowest: bool
    ) -> tuple[Plot, Viewport]:
        """`beside` is the plot whose y axis is drawn on the left."""
        view = whole_view(plot, area)
        self._inside(replace(plot, legend=()), view, ([], []))
        if lowest:
            across = ticks_for(plot.x, view.x, area.width(), self._metrics, upright=False, scale=view.x_scale)
            self._x_axis(plot, view, across, _LINE + 4, slanted=False)
        if beside:
            scale = whole_view(beside, area)
            self._y_axis(
                beside,
                scale,
                ticks_for(beside.y, scale.y, area.height(), self._metrics, upright=True, scale=scale.y_scale),
                46,
            )
        return plot, view

    def _inside(self, plot: Plot, view: Viewport, ticks: tuple[Ticks, Ticks]) -> None:
        paint_grid_lines(self.painter, plot, view, ticks, self.colours)
        LayerPainter(self.painter, view, self.colours, self.scale).paint(plot)
        self.painter.setPen(QPen(tinted(self.colours.faint, 0.7), 1))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.drawRect(view.rect)
        self.painter.setFont(plot_font())
        self.painter.setPen(self.colours.text)

    def _x_axis(self, plot: Plot, view: Viewport, ticks: Ticks, room: float, slanted: bool) -> None:
        area = view.rect
        each = area.width() / len(ticks) if ticks and plot.x.categories else _LONGEST_LABEL
        for value, text in ticks:
            at = QPointF(view.across(float(value)), area.bottom() + 3)
            self.painter.drawLine(QLineF(at.x(), area.bottom(), at.x(), area.bottom() + (3 if text else 2)))
            if slanted:
                box = QRectF(-_LONGEST_LABEL, -3, _LONGEST_LABEL, _LINE)
                self._turned_text(text, at, _SLANT, box, Qt.AlignmentFlag.AlignRight)
            else:
                self._text(text, QRectF(at.x() - each / 2, at.y(), each, _LINE))
        self._text(plot.x.label, QRectF(area.left(), area.bottom() + room, area.width(), _LINE))

    def _y_axis(self, plot: Plot, view: Viewport, ticks: Ticks, room: float) -> None:
        area = view.rect
        for value, text in ticks:
            box = QRectF(area.left() - room, view.down(float(value)) - _LINE / 2, room - 5, _LINE)
            self._text(text, box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        box = QRectF(-area.height() / 2 - 2, -_LINE, area.height() + 4, _LINE)
        self._turned_text(plot.y.label, QPointF(area.left() - room, area.center().y()), 90, box, _CENTRE)
