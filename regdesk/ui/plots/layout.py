"""Where everything in a figure goes. Text is wrapped, then made smaller; it is never cut off."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter

from regdesk.results.figure_style import Corner, FigureLook, Place
from regdesk.results.plots import PANEL_LETTERS, Figure, Plot, PlotGrid, Points, plots_of
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.ui.plots.axes import NO_RULER, Axes, fit_axes, x_ruler, y_ruler
from regdesk.ui.plots.common_ranges import with_common_ranges
from regdesk.ui.plots.diagram import texts_collide, with_room_for_texts
from regdesk.ui.plots.keys import Key, caption_of, group_names, legend_of
from regdesk.ui.plots.lettering import LEFT, Face, Label, as_written
from regdesk.ui.plots.painting import LayerPainter
from regdesk.ui.plots.viewport import Viewport, whole_view
from regdesk.ui.widgets.theme import LIGHT

CORNERS: tuple[Corner, ...] = get_args(Corner)
_SMALLEST_TEXT = 6.7
_CROWD = 50_000
_LEAST_SHARE = 0.4
"""Of a plot's width and of its height, that its data should have."""


@dataclass(frozen=True)
class PlotLayout:
    plot: Plot
    face: Face
    body: QRectF
    """The room for the axes and their text."""
    axes: Axes
    titles: tuple[Label, ...] = ()
    legend: Key | None = None
    caption: Key | None = None

    @property
    def view(self) -> Viewport:
        return self.axes.view

    @property
    def labels(self) -> list[Label]:
        keys = (label for key in (self.legend, self.caption) if key for label in key.labels)
        return [*self.titles, *self.axes.x.labels, *self.axes.y.labels, *keys]


@dataclass(frozen=True)
class FigureLayout:
    panels: list[PlotLayout]
    titles: tuple[Label, ...] = ()
    legend: Key | None = None
    """One for all the panels, that of `legend_plot`."""
    legend_plot: Plot | None = None
    is_cramped: bool = False

    @property
    def labels(self) -> list[Label]:
        own = [*self.titles, *(self.legend.labels if self.legend else ())]
        return own + [label for panel in self.panels for label in panel.labels]


def lay_out(figure: Figure, rect: QRectF, titled: bool = True) -> FigureLayout:
    views = []
    for plot in plots_of(figure):
        checkpoint()
        views.append(whole_view(plot, rect))
    if isinstance(figure, PlotGrid) and figure.lettered:
        views = with_common_ranges(figure.plots, views)
    face = Face.of(figure.styling.look)
    while True:
        last = face.size <= _SMALLEST_TEXT
        body = rect - QMarginsF(*[face.gap] * 4)
        titles = _titles(figure, face.heavy(1.1), body) if titled and shows_title(figure) else ()
        body = _below(titles, body, face)
        if isinstance(figure, Plot):
            panel = _panel(figure, views[0], face, body, last)
            layout = FigureLayout([panel], is_cramped=_is_cramped(panel, rect))
        else:
            layout = _grid(figure, views, face, body, last)
        if last or not layout.is_cramped:
            return replace(layout, titles=titles)
        face = replace(face, size=max(0.9 * face.size, _SMALLEST_TEXT))


def shows_title(figure: Figure) -> bool:
    """That of lettered panels only lists them, for a report's caption."""
    lists_panels = isinstance(figure, PlotGrid) and figure.lettered and figure.styling.title is None
    return figure.styling.look.titled and not lists_panels


def zoomed(layout: PlotLayout, view: Viewport) -> PlotLayout:
    """With other ranges in the same frame. The frame gives way to longer numbers, and the keys stay put."""
    return replace(
        layout, axes=_axes(layout.plot, replace(view, rect=layout.view.rect), layout.face, layout.body)
    )


def _titles(figure: Figure, face: Face, body: QRectF, letter: str = "") -> tuple[Label, ...]:
    text = as_written(figure.title, figure.styling.title)
    if not letter:
        middle = QPointF(body.center().x(), body.top())
        return (Label(face.set(text, body.width()), middle, (0.5, 0)),) if text else ()
    mark = Label(face.heavy(1.3).set(letter), body.topLeft())
    if not (text and (figure.styling.look.titled or figure.styling.title)):
        return (mark,)
    left = mark.box.right() + 2 * face.gap
    words = replace(face, bold=False).set(text, body.right() - left, LEFT)
    return mark, Label(words, QPointF(left, body.top() + 0.28 * face.size))


def _below(labels: Sequence[Label], body: QRectF, face: Face) -> QRectF:
    room = QRectF(body)
    room.setTop(max((label.box.bottom() + face.gap for label in labels), default=body.top()))
    room.setHeight(max(room.height(), 1))
    return room


def _is_cramped(panel: PlotLayout, cell: QRectF) -> bool:
    area, axes = panel.view.rect, panel.axes
    if panel.plot.diagram:
        return texts_collide(panel.plot, panel.view, panel.face)
    share = min(area.width() / cell.width(), area.height() / cell.height())
    return share < _LEAST_SHARE or axes.x.is_cramped or axes.y.is_cramped


def _axes(plot: Plot, view: Viewport, face: Face, body: QRectF) -> Axes:
    return Axes(view) if plot.message or plot.diagram else fit_axes(plot, view, face, body)


def _panel(
    plot: Plot,
    whole: Viewport,
    face: Face,
    cell: QRectF,
    last: bool,
    area: QRectF | None = None,
    keyed: bool = True,
) -> PlotLayout:
    """`area` is the most that the data may have, and `last` says that the text can get no smaller."""
    extras = plot.styling.extras
    legend_place: Place = extras.legend if keyed and plot.legend else "none"
    caption_place: Place = "automatic" if extras.caption == "none" else extras.caption
    while True:
        body, legend, caption = QRectF(cell), None, None
        if legend_place == "right" and (legend := legend_of(plot, face, 0.35 * cell.width())):
            if legend.breaks_equation:
                legend = legend_of(plot, face, 0.55 * cell.width()) or legend
            if legend.box.height() > cell.height():
                legend_place = "above"
                continue
            body.setRight(cell.right() - legend.box.width() - 3 * face.gap)
            legend = legend.at(QPointF(cell.right() - legend.box.width(), cell.top()))
        if legend_place == "above" and (legend := legend_of(plot, face, cell.width(), in_rows=True)):
            legend = _above(legend, body, face)
        if caption_place in ("above", "right") and (caption := caption_of(plot, whole, face, body.width())):
            caption = _above(caption, body, face)
        axes = _axes(
            plot, replace(whole, rect=body & area if area and body.intersects(area) else body), face, body
        )
        if plot.diagram:
            axes = Axes(with_room_for_texts(plot, axes.view, face))
        layout = PlotLayout(plot, face, body, axes, (), legend, caption)
        if _is_cramped(layout, cell) and not last:
            return layout
        room = axes.view.rect.width() - 4 * face.gap
        if legend_place in ("automatic", *CORNERS) and (legend := legend_of(plot, face, room)):
            if not (found := _inside(layout, legend, legend_place, makes_room=legend_place != "automatic")):
                legend_place = "right" if legend.box.width() < 0.25 * cell.width() and not area else "above"
                continue
            layout = replace(found[0], legend=found[1])
        if caption is None and (caption := caption_of(plot, whole, face, room)):
            if not (found := _inside(layout, caption, caption_place, makes_room=True)):
                caption_place = "above"
                continue
            layout = replace(found[0], caption=found[1])
        return layout


def _above(key: Key, body: QRectF, face: Face) -> Key:
    """Takes its room from the top of `body`."""
    key = key.at(QPointF(body.center().x() - key.box.width() / 2, body.top()))
    body.setTop(min(key.box.bottom() + face.gap, body.bottom() - 1))
    return key


def _inside(layout: PlotLayout, key: Key, place: Place, makes_room: bool) -> tuple[PlotLayout, Key] | None:
    """In a corner where nothing is drawn, if need be by lengthening the y axis."""
    if key.breaks_equation and place == "automatic":
        return None
    corners = [corner for corner in CORNERS if place in (corner, "automatic")]
    for each in (layout, *(_with_room(layout, key, corners[0]) if makes_room else ())):
        drawn, gap = _ink(each), each.face.gap
        inner = each.view.rect - QMarginsF(2 * gap, gap, 2 * gap + key.box.width(), gap + key.box.height())
        if inner.width() < -0.1 or inner.height() < 0:
            return None
        points = dict(
            zip(
                CORNERS,
                (inner.topLeft(), inner.topRight(), inner.bottomRight(), inner.bottomLeft()),
                strict=True,
            )
        )
        for placed in (key.at(points[corner]) for corner in corners):
            if _is_clear(each, placed, drawn) and (
                not each.legend or _is_clear(replace(each, legend=None), each.legend, drawn)
            ):
                return each, placed
    return None


def _is_clear(layout: PlotLayout, key: Key, drawn: np.ndarray) -> bool:
    box, area = key.box + QMarginsF(*[0.7 * layout.face.gap] * 4), layout.view.rect
    if layout.legend and box.intersects(layout.legend.box):
        return False
    cells = (box & area).translated(-area.topLeft()).toAlignedRect()
    return not (
        box.intersects(area)
        and drawn[cells.top() : cells.bottom() + 1, cells.left() : cells.right() + 1].any()
    )


def _with_room(layout: PlotLayout, key: Key, corner: Corner) -> Iterator[PlotLayout]:
    view, axis, on_top = layout.view, layout.plot.y, corner.startswith("top")
    share = (key.box.height() + 2 * layout.face.gap) / view.rect.height()
    if share > 0.4 or axis.categories or (axis.style.high if on_top else axis.style.low) is not None:
        return
    (low, high), more = view.y, (view.y[1] - view.y[0]) * share / (1 - share)
    # The added stretch has no ticks: a chance must not seem to pass 1.
    scale = replace(view.y_scale, marked=view.y_scale.marked or view.y)
    yield zoomed(layout, replace(view, y=(low, high + more) if on_top else (low - more, high), y_scale=scale))


def _ink(layout: PlotLayout) -> np.ndarray:
    """For each unit of the plot's area, whether any layer draws there."""
    area = layout.view.rect
    # A crowd of points covers the same ground, and is much quicker to paint, in one colour.
    layers = (
        replace(each, groups=None) if isinstance(each, Points) and len(each.x) > _CROWD else each
        for each in layout.plot.layers
    )
    plot = replace(layout.plot, layers=tuple(layers))
    image = QImage(
        math.ceil(area.width()), math.ceil(area.height()), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-area.topLeft())
        LayerPainter(painter, plot, layout.view, LIGHT, 1, layout.face).paint()
    return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), image.width()) > 0


def _grid(figure: PlotGrid, views: list[Viewport], face: Face, body: QRectF, last: bool) -> FigureLayout:
    keyed = [plot for plot in figure.plots if group_names(plot, face)]
    same = len({tuple(group_names(plot, face)) for plot in keyed}) == 1 and (
        len(keyed) > 1 or figure.shared_axes
    )
    shares = same and (figure.shared_axes or figure.styling.extras.legend not in CORNERS)
    legend = legend_of(keyed[0], face, body.width(), in_rows=True) if shares and not figure.lettered else None
    if (
        legend
        and figure.styling.extras.legend == "right"
        and (tall := legend_of(keyed[0], face, body.width() / 4))
    ):
        legend = tall.at(QPointF(body.right() - tall.box.width(), body.top()))
        body.setRight(legend.box.left() - face.size)
    elif legend:
        legend = _above(legend, body, face)
    arrange = _matrix if figure.shared_axes else _panels
    panels, is_cramped = arrange(figure, views, face, body, last, legend is None)
    return FigureLayout(panels, (), legend, keyed[0] if legend else None, is_cramped)


def _cells(figure: PlotGrid, body: QRectF, gap: float) -> list[QRectF]:
    columns, rows = figure.columns, max(math.ceil(len(figure.plots) / figure.columns), 1)
    width, height = (body.width() + gap) / columns, (body.height() + gap) / rows
    size = QSizeF(max(width - gap, 1), max(height - gap, 1))
    places = (divmod(index, columns) for index in range(len(figure.plots)))
    return [QRectF(body.topLeft() + QPointF(place * width, line * height), size) for line, place in places]


def _panels(
    figure: PlotGrid, views: list[Viewport], face: Face, body: QRectF, last: bool, keyed: bool
) -> tuple[list[PlotLayout], bool]:
    """The panels of a row share their top and bottom, and those of a column their sides."""
    cells, columns, heavy = _cells(figure, body, face.size), figure.columns, face.heavy()
    titles = [
        _titles(plot, heavy, cell, PANEL_LETTERS[index] if figure.lettered else "")
        for index, (plot, cell) in enumerate(zip(figure.plots, cells, strict=True))
    ]
    rooms = [_below(title, cell, face) for title, cell in zip(titles, cells, strict=True)]
    areas = [
        _axes(plot, replace(view, rect=room), face, room).view.rect
        for plot, view, room in zip(figure.plots, views, rooms, strict=True)
    ]
    for _attempt in range(4):
        panels = []
        for index, plot in enumerate(figure.plots):
            checkpoint()
            panel = _panel(
                plot, views[index], face, rooms[index], last, _aligned(areas, index, columns), keyed
            )
            panels.append(replace(panel, titles=titles[index]))
            if _is_cramped(panel, cells[index]) and not last:
                return panels, True
        # A key may have lengthened an axis, or taken room above it, that other panels have in common.
        drawn = [panel.view for panel in panels]
        views, areas = with_common_ranges(figure.plots, drawn), [view.rect for view in drawn]
        is_level = all(
            _aligned(areas, index, columns).top() == area.top() for index, area in enumerate(areas)
        )
        if not figure.lettered or (views == drawn and is_level):
            break
    return panels, any(map(_is_cramped, panels, cells))


def _aligned(areas: list[QRectF], index: int, columns: int) -> QRectF:
    own, first = areas[index], index - index % columns
    # A neighbour with long names on its axis would take too much.
    row = [each for each in areas[first : first + columns] if each.height() > 0.7 * own.height()]
    column = [each for each in areas[index % columns :: columns] if each.width() > 0.8 * own.width()]
    return QRectF(
        QPointF(max(each.left() for each in column), max(each.top() for each in row)),
        QPointF(min(each.right() for each in column), min(each.bottom() for each in row)),
    )


def _matrix(
    figure: PlotGrid, views: list[Viewport], face: Face, body: QRectF, *_: bool
) -> tuple[list[PlotLayout], bool]:
    """Only the outer plots have text. The first is a histogram, so its row is labelled from its neighbour."""
    inner, columns, count = QRectF(body), figure.columns, len(figure.plots)
    panels: list[PlotLayout] = []
    for _attempt in range(6):
        panels, used = [], QRectF(inner)
        for index, cell in enumerate(_cells(figure, inner, face.gap)):
            plot, view, x, y = figure.plots[index], replace(views[index], rect=cell), NO_RULER, NO_RULER
            if index >= count - columns:
                x = x_ruler(plot.x, view, face, QRectF(cell.left(), 0, cell.width(), body.height() / 2))
                x = replace(
                    x, labels=[each for each in x.labels if _spans(cell, each.box, face.gap, upright=False)]
                )
            if not index % columns:
                beside = index or min(1, columns - 1)
                y = y_ruler(
                    figure.plots[beside].y,
                    replace(views[beside], rect=cell),
                    face,
                    body - QMarginsF(0, 0, body.width() / 2, 0),
                )
                y = replace(
                    y,
                    ticks=y.ticks if index else [],
                    labels=[each for each in y.labels if _spans(cell, each.box, face.gap, upright=True)],
                )
            panels.append(PlotLayout(plot, face, cell, Axes(view, x, y)))
            for label in panels[-1].labels:
                used = used.united(label.box)
        left, below = body.left() - used.left(), used.bottom() - body.bottom()
        if max(left, below) <= 0:
            break
        inner -= QMarginsF(max(math.ceil(left), 0), 0, 0, max(math.ceil(below), 0))
    return panels, any(panel.axes.x.is_cramped or panel.axes.y.is_cramped for panel in panels)


def _spans(cell: QRectF, box: QRectF, gap: float, upright: bool) -> bool:
    """Whether a label keeps to its own row or column."""
    wider = cell + QMarginsF(*[gap / 2] * 4)
    if upright:
        return wider.top() <= box.top() and box.bottom() <= wider.bottom()
    return wider.left() <= box.left() and box.right() <= wider.right()


def for_screen(look: FigureLook, width: float) -> FigureLook:
    """A pane is narrower than a slide, so it shows such a look in proportion."""
    share = min(1, max(width * 2.54 / 96 / (look.width or 1), 9 / look.text_size))
    return replace(
        look,
        text_size=look.text_size * share,
        symbol_size=look.symbol_size * share,
        line_width=look.line_width * share,
    )
