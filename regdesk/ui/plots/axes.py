"""A plot's axes: how much room their text needs, where it goes, and painting them."""

import math
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from regdesk.results.figure_style import FigureLook
from regdesk.results.plots import Axis, Heat, Plot
from regdesk.support.records import dataclass
from regdesk.ui.plots.lettering import RIGHT, UNITS_PER_POINT, Face, Label, Lettering, as_written
from regdesk.ui.plots.ticks import Ticks, ticks_for
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import Colours, tinted

NAME_SHARE = 0.4
"""The most of a plot's width that the names of its categories may take."""
_MOST_NAMES_ALL_WRITTEN = 60
_SMALLEST_AREA = 8.0


@dataclass(frozen=True)
class Ruler:
    """One axis."""

    ticks: Ticks
    labels: list[Label]
    """Those of the ticks, and the title."""
    is_cramped: bool = False


NO_RULER = Ruler([], [])


@dataclass(frozen=True)
class Axes:
    view: Viewport
    x: Ruler = NO_RULER
    y: Ruler = NO_RULER


def fit_axes(plot: Plot, view: Viewport, face: Face, body: QRectF) -> Axes:
    """The view's rectangle shrinks until all the text around it lies within `body`."""
    for _ in range(12):
        axes = Axes(view, x_ruler(plot.x, view, face, body), y_ruler(plot.y, view, face, body))
        used = view.rect
        for label in (*axes.x.labels, *axes.y.labels):
            used = used.united(label.box)
        over = (
            body.left() - used.left(),
            body.top() - used.top(),
            used.right() - body.right(),
            used.bottom() - body.bottom(),
        )
        smaller = view.rect - QMarginsF(*(math.ceil(side) if side > 0.01 else 0 for side in over))
        if max(over) <= 0.01:
            return axes
        if min(smaller.width(), smaller.height()) < _SMALLEST_AREA:
            break
        view = replace(view, rect=smaller)
    return replace(axes, x=replace(axes.x, is_cramped=True))


def _title(axis: Axis, face: Face, room: float) -> Lettering:
    return face.set(as_written(axis.label, axis.style.title), room)


def x_ruler(axis: Axis, view: Viewport, face: Face, body: QRectF) -> Ruler:
    area = view.rect
    ticks = ticks_for(axis, view.x, area.width(), face.metrics, upright=False, scale=view.x_scale)
    top = area.bottom() + 2 * face.gap
    written = [(QPointF(view.across(float(at)), top), text) for at, text in ticks if text]
    if axis.categories and written:
        labels = _names_across(written, face, area.width() / len(written), min(body.width(), body.height()))
    else:
        labels = _apart([Label(face.set(text), at, (0.5, 0)) for at, text in written], face.gap)
    title = _title(axis, face, body.width())
    is_cramped = title.lines > 2 or _lacks_names(axis, view.x, labels)
    if axis.label:
        half = title.size.width() / 2
        middle = max(min(area.center().x(), body.right() - half), body.left() + half)
        below = max((label.box.bottom() for label in labels), default=top)
        labels.append(Label(title, QPointF(middle, below + face.gap), (0.5, 0)))
    return Ruler(ticks, labels, is_cramped)


def _names_across(written: list[tuple[QPointF, str]], face: Face, each: float, room: float) -> list[Label]:
    """Level if they fit, or else slanted, or else upright."""
    level = [Label(face.set(text, each - min(face.size, each / 5)), at, (0.5, 0)) for at, text in written]
    if not any(label.lettering.splits_a_word or label.lettering.lines > 3 for label in level):
        return _apart(level, 0)
    names = [face.set(text, NAME_SHARE * room, RIGHT) for _, text in written]
    tallest = max(name.size.height() for name in names)
    angle = 45 if each * math.sqrt(0.5) >= tallest else 90
    drop = QPointF(0, 0.35 * tallest if angle == 45 else 0)
    turned = [Label(name, at + drop, (1, 0.5), angle) for name, (at, _) in zip(names, written, strict=True)]
    return turned if angle == 45 else _apart(turned, 0)


def y_ruler(axis: Axis, view: Viewport, face: Face, body: QRectF) -> Ruler:
    area = view.rect
    ticks = ticks_for(axis, view.y, area.height(), face.metrics, upright=True, scale=view.y_scale)
    right = area.left() - 1.7 * face.gap
    room = NAME_SHARE * body.width() if axis.categories else math.inf
    labels = _apart(
        [
            Label(face.set(text, room, RIGHT), QPointF(right, view.down(float(at))), (1, 0.5))
            for at, text in ticks
            if text
        ],
        0,
    )
    title = _title(axis, face, area.height())
    is_cramped = title.lines > 3 or title.splits_a_word or _lacks_names(axis, view.y, labels)
    if axis.label:
        left = min((label.box.left() for label in labels), default=right)
        labels.append(Label(title, QPointF(left - face.gap, area.center().y()), (0.5, 1), 90))
    return Ruler(ticks, labels, is_cramped)


def _lacks_names(axis: Axis, span: tuple[float, float], labels: list[Label]) -> bool:
    in_view = min(len(axis.categories), int(abs(span[1] - span[0])))
    return len(labels) < in_view <= _MOST_NAMES_ALL_WRITTEN


def _apart(labels: list[Label], gap: float) -> list[Label]:
    """Every one, or every second, or every third: as many as do not touch."""
    boxes = [label.box + QMarginsF(gap, 0, 0, 0) for label in labels]
    for stride in range(1, len(labels)):
        if not any(first.intersects(second) for first, second in pairwise(boxes[::stride])):
            return labels[::stride]
    return labels[:1]


def paint_grid_lines(
    painter: QPainter, plot: Plot, view: Viewport, ticks: tuple[Ticks, Ticks], colours: Colours
) -> None:
    rect, grid = view.rect, plot.styling.look.grid
    if grid == "none" or any(isinstance(layer, Heat) for layer in plot.layers):
        return
    painter.setPen(QPen(tinted(colours.line, 0.55), 1))
    for x in (view.across(float(at)) for at, text in ticks[0] if text and grid == "both"):
        painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
    for y in (view.down(float(at)) for at, text in ticks[1] if text):
        painter.drawLine(QLineF(rect.left(), y, rect.right(), y))


def paint_axes(painter: QPainter, axes: Axes, look: FigureLook, face: Face, colours: Colours) -> None:
    """The lines and the ticks."""
    view, area, long = axes.view, axes.view.rect, face.gap
    # In whole pixels, or else the lines would come out in two thicknesses.
    pixels = painter.deviceTransform().m11()
    width = max(1, round(max(0.5 * look.line_width, 0.6) * UNITS_PER_POINT * pixels)) / pixels
    pen = QPen(QColor(colours.faint if look.boxed else colours.text), width, c=Qt.PenCapStyle.SquareCap)
    lines = [QLineF(area.topLeft(), area.bottomLeft()), QLineF(area.bottomLeft(), area.bottomRight())]
    if look.boxed:
        lines += [QLineF(area.topLeft(), area.topRight()), QLineF(area.topRight(), area.bottomRight())]
    for at, text in axes.x.ticks:
        x = view.across(float(at))
        lines.append(QLineF(x, area.bottom(), x, area.bottom() + (long if text else long / 2)))
    for at, text in axes.y.ticks:
        y = view.down(float(at))
        lines.append(QLineF(area.left(), y, area.left() - (long if text else long / 2), y))
    painter.setPen(pen)
    painter.drawLines(lines)
    for gap, along in (
        (QPointF(view.across(view.x_scale.gap), area.bottom()), QPointF(long / 2, 0)),
        (QPointF(area.left(), view.down(view.y_scale.gap)), QPointF(0, long / 2)),
    ):
        if (area + QMarginsF(1, 1, 1, 1)).contains(gap):
            painter.setPen(QPen(QColor(colours.paper), width + 1.5, c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(gap - along, gap + along)
            painter.setPen(pen)
            slant = QPointF(long / 2, -long) if along.x() else QPointF(long, -long / 2)
            painter.drawLines([QLineF(end - slant, end + slant) for end in (gap - along, gap + along)])
