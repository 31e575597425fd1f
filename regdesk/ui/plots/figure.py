"""A whole figure, with titles and axes, on any paint device. Safe to use off the GUI thread."""

import math
from dataclasses import replace

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from regdesk.results.plots import Figure, Plot
from regdesk.support.progress import checkpoint
from regdesk.ui.plots.axes import NAME_SHARE, paint_axes, paint_grid_lines
from regdesk.ui.plots.inks import Inks, colours_for
from regdesk.ui.plots.keys import legend_of, paint_samples
from regdesk.ui.plots.layout import FigureLayout, PlotLayout, lay_out, shows_title
from regdesk.ui.plots.lettering import Face
from regdesk.ui.plots.painting import LayerPainter
from regdesk.ui.plots.parts import regions_of
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import Colours

Panels = list[tuple[Plot, Viewport]]

UNITS_PER_CM = 96 / 2.54
_TALLEST = 23 * UNITS_PER_CM
_MOST_MEASURED = 80


def natural_size(figure: Figure, width: float) -> QSizeF:
    """`width` is for a figure whose look sets none."""
    look = figure.styling.look
    width = look.width * UNITS_PER_CM if look.width else width
    return QSizeF(width, look.height * UNITS_PER_CM if look.height else height_for(figure, width))


def height_for(figure: Figure, width: float) -> float:
    face = Face.of(figure.styling.look)
    title = face.heavy(1.1).set(figure.title if shows_title(figure) else "", width).size.height()
    if isinstance(figure, Plot):
        return min(title + _height(figure, face, width), max(1.3 * width, _TALLEST))
    rows, each = math.ceil(len(figure.plots) / figure.columns), width / figure.columns
    if figure.shared_axes:
        return title + rows * each
    # The text of narrow panels will be made smaller.
    face = replace(face, size=min(face.size, each / 16))
    tallest = max((_height(plot, face, each) for plot in figure.plots), default=0) + 2 * face.size
    return title + rows * tallest


def _height(plot: Plot, face: Face, width: float) -> float:
    names = plot.y.categories
    if names:
        sizes = (face.set(name, NAME_SHARE * 0.95 * width).size for name in names[:_MOST_MEASURED])
        each = max(
            max(size.height() for size in sizes) + face.gap, (2.8 if plot.x.categories else 2) * face.size
        )
        height = max(7 * face.size + each * len(names), 14 * face.size)
    else:
        height = 0.42 * width + 8.5 * face.size if width > 36 * face.size else 0.72 * width
    room = 0.8 * width / max(len(plot.x.categories), 1)
    level = [face.set(name, room) for name in plot.x.categories[:_MOST_MEASURED]]
    if any(name.splits_a_word or name.lines > 3 for name in level):
        height += 0.7 * min(max(face.set(name.text).size.width() for name in level), NAME_SHARE * width)
    else:
        height += 1.2 * face.size * max((name.lines - 1 for name in level), default=0)
    legend = legend_of(plot, face, width, in_rows=True)
    return height + (legend.box.height() if legend else 0)


def size_within(figure: Figure, room: float) -> QSizeF:
    """As the output shows it: a figure that is set wider than the room is reduced."""
    size = natural_size(figure, room)
    return size * min(1, room / size.width())


def figure_image(figure: Figure, size: QSizeF, scale: float, colours: Colours) -> tuple[QImage, Panels]:
    """`size` is in units of 1/96 inch, and the image has `scale` pixels to each."""
    image = QImage((size * scale).toSize(), QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        panels = paint_figure(painter, figure, QRectF(QPointF(), size), colours, scale)
    image.setDevicePixelRatio(scale)
    return image, panels


def reduced_image(
    figure: Figure, size: QSizeF, shown: float, scale: float, colours: Colours
) -> tuple[QImage, Panels]:
    """Laid out at `size`, and shown with the width `shown`."""
    share = shown / size.width()
    image, panels = figure_image(figure, size, share * scale, colours)
    image.setDevicePixelRatio(scale)
    reduce = QTransform.fromScale(share, share).mapRect
    return image, [
        (
            plot,
            replace(
                view, rect=reduce(view.rect), regions=tuple((reduce(box), part) for box, part in view.regions)
            ),
        )
        for plot, view in panels
    ]


def paint_figure(painter: QPainter, figure: Figure, rect: QRectF, colours: Colours, scale: float) -> Panels:
    """Returns where each plot went, for finding what was clicked."""
    layout = lay_out(figure, rect)
    painter.fillRect(rect.adjusted(0, 0, 1, 1), QColor(colours.paper))
    for panel in layout.panels:
        checkpoint()
        paint_data(painter, panel, colours, scale)
        paint_frame(painter, panel, colours)
    _paint_shared(painter, figure, layout, colours)
    return [(panel.plot, replace(panel.view, regions=regions_of(panel, layout))) for panel in layout.panels]


def paint_data(painter: QPainter, panel: PlotLayout, colours: Colours, scale: float) -> None:
    ticks = panel.axes.x.ticks, panel.axes.y.ticks
    paint_grid_lines(painter, panel.plot, panel.view, ticks, colours_for(panel.plot.styling.look, colours))
    LayerPainter(painter, panel.plot, panel.view, colours, scale, panel.face).paint()


def paint_frame(painter: QPainter, panel: PlotLayout, colours: Colours) -> None:
    """All but the data: axes, titles, the legend and the caption."""
    plot, inks = panel.plot, Inks(panel.plot, colours)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    if not (plot.message or plot.diagram):
        paint_axes(painter, panel.axes, inks.look, panel.face, inks.colours)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for key in filter(None, (panel.legend, panel.caption)):
        painter.fillRect(key.box + QMarginsF(1, 0, 1, 0), QColor(colours.paper))
        paint_samples(painter, plot, key.samples, inks)
    painter.setPen(inks.colours.text)
    for label in panel.labels:
        label.paint(painter)
    painter.restore()


def _paint_shared(painter: QPainter, figure: Figure, layout: FigureLayout, colours: Colours) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if layout.legend and layout.legend_plot:
        paint_samples(painter, layout.legend_plot, layout.legend.samples, Inks(layout.legend_plot, colours))
    painter.setPen(colours_for(figure.styling.look, colours).text)
    for label in (*layout.titles, *(layout.legend.labels if layout.legend else ())):
        label.paint(painter)
    painter.restore()
