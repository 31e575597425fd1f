"""Texts and the arrows between them."""

import math
from dataclasses import replace

from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from regdesk.results.plots import Arrows, Plot, Texts
from regdesk.ui.plots.viewport import Viewport

_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_PADDING = QMarginsF(8, 6, 8, 6)


def _box(text: str, centre: QPointF, view: Viewport, metrics: QFontMetricsF) -> QRectF:
    box = metrics.boundingRect(QRectF(0, 0, max(view.rect.width() / 4, 60), 1000), _WRAPPED, text)
    box.moveCenter(centre)
    return box


def _boxes(layer: Texts, view: Viewport, metrics: QFontMetricsF) -> list[QRectF]:
    places = zip(view.page_x(layer.x).tolist(), view.page_y(layer.y).tolist(), layer.texts, strict=True)
    return [_box(text, QPointF(x, y), view, metrics) + _PADDING for x, y, text in places]


def _all_boxes(plot: Plot, view: Viewport, metrics: QFontMetricsF) -> list[QRectF]:
    return [box for layer in plot.layers if isinstance(layer, Texts) for box in _boxes(layer, view, metrics)]


def with_room_for_texts(plot: Plot, view: Viewport, metrics: QFontMetricsF) -> Viewport:
    # Widening the ranges moves the texts, so the room is approached in steps.
    for _ in range(6):
        needed = view.rect
        for box in _all_boxes(plot, view, metrics):
            needed = needed.united(box + QMarginsF(4, 4, 4, 4))
        if needed == view.rect:
            break
        (left, top), (right, bottom) = map(view.position_at, (needed.topLeft(), needed.bottomRight()))
        view = replace(view, x=(left, right), y=(bottom, top))
    return view


def paint_texts(painter: QPainter, layer: Texts, view: Viewport, ink: QColor, paper: QColor) -> None:
    painter.setPen(QPen(ink, 1))
    painter.setBrush(paper)
    for text, box in zip(layer.texts, _boxes(layer, view, QFontMetricsF(painter.font())), strict=True):
        if layer.boxed:
            painter.drawRect(box)
        painter.drawText(box - _PADDING + QMarginsF(1, 0, 1, 0), _WRAPPED, text)


def paint_arrows(
    painter: QPainter, layer: Arrows, plot: Plot, view: Viewport, ink: QColor, paper: QColor
) -> None:
    metrics = QFontMetricsF(painter.font())
    boxes = _all_boxes(plot, view, metrics)
    ends = (
        view.page_x(layer.from_x),
        view.page_y(layer.from_y),
        view.page_x(layer.to_x),
        view.page_y(layer.to_y),
    )
    whole = [QLineF(*line) for line in zip(*(each.tolist() for each in ends), strict=True)]
    lines = [QLineF(_edge(line.p1(), line.p2(), boxes), _edge(line.p2(), line.p1(), boxes)) for line in whole]
    painter.setBrush(ink)
    for line in lines:
        painter.setPen(QPen(ink, 1.2, Qt.PenStyle.DashLine if layer.dashed else Qt.PenStyle.SolidLine))
        painter.drawLine(line)
        painter.setPen(Qt.PenStyle.NoPen)
        barbs = (line.p2() + QLineF.fromPolar(9, line.angle() + turn).p2() for turn in (158, 202))
        painter.drawPolygon(QPolygonF([line.p2(), *barbs]))
    painter.setPen(ink)
    for line, label in zip(lines, layer.labels, strict=False):
        if label:
            box = _box(label, line.center(), view, metrics) + QMarginsF(2, 0, 2, 0)
            painter.fillRect(box, paper)
            painter.drawText(box, _WRAPPED, label)


def _edge(end: QPointF, towards: QPointF, boxes: list[QRectF]) -> QPointF:
    """Where a line from `end` leaves the box that is centred there."""
    step = towards - end
    for box in boxes:
        if (box.center() - end).manhattanLength() < 0.5 and not step.isNull():
            sides = ((box.width(), step.x()), (box.height(), step.y()))
            return end + step * min(size / 2 / abs(run) if run else math.inf for size, run in sides)
    return end
