"""Texts and the arrows between them."""

import math
from dataclasses import replace
from itertools import combinations

from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from regdesk.results.plots import Arrows, Plot, Texts
from regdesk.ui.plots.lettering import Face, Label
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.widgets.theme import Colours


def _label(text: str, centre: QPointF, view: Viewport, face: Face) -> Label:
    return Label(face.set(text, max(view.rect.width() / 4, 6 * face.size)), centre, (0.5, 0.5))


def _labels(layer: Texts, view: Viewport, face: Face) -> list[Label]:
    places = zip(view.page_x(layer.x).tolist(), view.page_y(layer.y).tolist(), layer.texts, strict=True)
    return [_label(text, QPointF(x, y), view, face) for x, y, text in places]


def _padded(label: Label, face: Face) -> QRectF:
    return label.box + QMarginsF(2, 1.5, 2, 1.5) * face.gap


def _boxes(plot: Plot, view: Viewport, face: Face) -> list[QRectF]:
    layers = (layer for layer in plot.layers if isinstance(layer, Texts))
    return [_padded(label, face) for layer in layers for label in _labels(layer, view, face)]


def with_room_for_texts(plot: Plot, view: Viewport, face: Face) -> Viewport:
    # Widening the ranges moves the texts, so the room is approached in steps.
    for _ in range(6):
        needed = view.rect
        for box in _boxes(plot, view, face):
            needed = needed.united(box + QMarginsF(2, 2, 2, 2))
        if needed == view.rect:
            break
        (left, top), (right, bottom) = map(view.position_at, (needed.topLeft(), needed.bottomRight()))
        view = replace(view, x=(left, right), y=(bottom, top))
    return view


def texts_collide(plot: Plot, view: Viewport, face: Face) -> bool:
    arrows = (layer for layer in plot.layers if isinstance(layer, Arrows))
    written = [label.box for layer in arrows for label in _arrow_labels(layer, plot, view, face)]
    return any(
        first.intersects(second) for first, second in combinations(_boxes(plot, view, face) + written, 2)
    )


def paint_texts(painter: QPainter, layer: Texts, view: Viewport, face: Face, colours: Colours) -> None:
    painter.setPen(QPen(QColor(colours.text), face.size / 12))
    painter.setBrush(QColor(colours.paper))
    for label in _labels(layer, view, face):
        if layer.boxed:
            painter.drawRect(_padded(label, face))
        label.paint(painter)


def _lines(layer: Arrows, plot: Plot, view: Viewport, face: Face) -> list[QLineF]:
    boxes = _boxes(plot, view, face)
    ends = (
        view.page_x(layer.from_x),
        view.page_y(layer.from_y),
        view.page_x(layer.to_x),
        view.page_y(layer.to_y),
    )
    whole = [QLineF(*line) for line in zip(*(each.tolist() for each in ends), strict=True)]
    return [QLineF(_edge(line.p1(), line.p2(), boxes), _edge(line.p2(), line.p1(), boxes)) for line in whole]


def _arrow_labels(layer: Arrows, plot: Plot, view: Viewport, face: Face) -> list[Label]:
    labelled = zip(_lines(layer, plot, view, face), layer.labels, strict=False)
    return [_label(text, line.center(), view, face) for line, text in labelled if text]


def paint_arrows(
    painter: QPainter, layer: Arrows, plot: Plot, view: Viewport, face: Face, colours: Colours
) -> None:
    ink = QColor(colours.text)
    painter.setBrush(ink)
    for line in _lines(layer, plot, view, face):
        painter.setPen(
            QPen(ink, face.size / 10, Qt.PenStyle.DashLine if layer.dashed else Qt.PenStyle.SolidLine)
        )
        painter.drawLine(line)
        painter.setPen(Qt.PenStyle.NoPen)
        barbs = (
            line.p2() + QLineF.fromPolar(0.8 * face.size, line.angle() + turn).p2() for turn in (158, 202)
        )
        painter.drawPolygon(QPolygonF([line.p2(), *barbs]))
    painter.setPen(ink)
    for label in _arrow_labels(layer, plot, view, face):
        painter.fillRect(label.box + QMarginsF(2, 0, 2, 0), QColor(colours.paper))
        label.paint(painter)


def _edge(end: QPointF, towards: QPointF, boxes: list[QRectF]) -> QPointF:
    """Where a line from `end` leaves the box that is centred there."""
    step = towards - end
    for box in boxes:
        if (box.center() - end).manhattanLength() < 0.5 and not step.isNull():
            sides = ((box.width(), step.x()), (box.height(), step.y()))
            return end + step * min(size / 2 / abs(run) if run else math.inf for size, run in sides)
    return end
