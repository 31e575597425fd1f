"""Which part of a figure lies under the pointer, so that a double-click can offer to change it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF

from regdesk.engine.arrays import Floats
from regdesk.results.plots import (
    Band,
    Bars,
    Boxes,
    Colour,
    Figure,
    Intervals,
    Layer,
    Line,
    Plot,
    Rule,
    plots_of,
)
from regdesk.support.records import dataclass
from regdesk.ui.plots.layout import FigureLayout, PlotLayout
from regdesk.ui.plots.painting import page_runs, rule_path
from regdesk.ui.plots.picking import nearest_point
from regdesk.ui.plots.viewport import Part, Viewport

_REACH = 5.0


@dataclass(frozen=True)
class Picked:
    part: Part = Part.LOOK
    panel: int = 0
    series: Colour | None = None


def regions_of(panel: PlotLayout, figure: FigureLayout | None = None) -> tuple[tuple[QRectF, Part], ...]:
    titles = (*panel.titles, *(figure.titles if figure else ()))
    regions = [(label.box, Part.TITLE) for label in titles]
    regions += [(key.box, Part.LEGEND) for key in (panel.legend, figure and figure.legend) if key]
    regions += [(panel.caption.box, Part.EXTRAS)] if panel.caption else []
    area = panel.view.rect
    for ruler, part, line in (
        (panel.axes.x, Part.X, QRectF(area.left(), area.bottom(), area.width(), 1)),
        (panel.axes.y, Part.Y, QRectF(area.left() - 1, area.top(), 1, area.height())),
    ):
        for label in ruler.labels:
            line = line.united(label.box)
        regions += [(line, part)] if ruler.labels else []
    return tuple(regions)


def part_at(panels: Sequence[tuple[Plot, Viewport]], at: QPointF) -> Picked:
    for index, (_, view) in enumerate(panels):
        for box, part in view.regions:
            if (box + QMarginsF(2, 2, 2, 2)).contains(at):
                return Picked(part, index)
    for index, (plot, view) in enumerate(panels):
        if view.rect.contains(at):
            return _picked_inside(plot, view, at, index)
    return Picked()


def part_of(figure: Figure, panels: Sequence[tuple[Plot, Viewport]], at: QPointF) -> Picked:
    """With the panel's number in the whole figure, of which `panels` may be only some."""
    picked = part_at(panels, at)
    made = [plot.as_made or plot for plot in plots_of(figure)]
    shown = [plot.as_made or plot for plot, _ in panels[picked.panel :][:1]]
    return replace(picked, panel=made.index(shown[0])) if shown and shown[0] in made else picked


def _picked_inside(plot: Plot, view: Viewport, at: QPointF, panel: int) -> Picked:
    if hit := nearest_point(plot, view, at):
        groups = hit.layer.groups
        return Picked(Part.SERIES, panel, hit.layer.colour if groups is None else int(groups[hit.index]))
    for layer in sorted(plot.layers, key=lambda layer: isinstance(layer, Band)):
        if _touches(layer, view, at) and isinstance(layer, Line | Rule | Bars | Boxes | Intervals | Band):
            return Picked(Part.EXTRAS if isinstance(layer, Band) else Part.SERIES, panel, layer.colour)
    return Picked(Part.LOOK, panel)


def _touches(layer: Layer, view: Viewport, at: QPointF) -> bool:
    def in_boxes(left: Floats, right: Floats, low: Floats, high: Floats) -> bool:
        across = (view.page_x(left) - _REACH <= at.x()) & (at.x() <= view.page_x(right) + _REACH)
        top, bottom = np.sort([view.page_y(low), view.page_y(high)], axis=0)
        return bool((across & (top - _REACH <= at.y()) & (at.y() <= bottom + _REACH)).any())

    match layer:
        case Line(x, y):
            return any(_is_near(across, down, at) for across, (down,) in page_runs(view, x, y))
        case Rule():
            return _is_near(*rule_path(view, layer), at)
        case Band(x, low, high):
            return in_boxes(x[:-1], x[1:], low[1:], high[1:])
        case Bars(left, right, heights):
            return in_boxes(left, right, 0 * heights, heights)
        case Boxes(places, low, _, _, _, high, width):
            return in_boxes(places - width / 2, places + width / 2, low, high)
        case Intervals(places, _, low, high, upright):
            return in_boxes(places, places, low, high) if upright else in_boxes(low, high, places, places)
    return False


def _is_near(across: Floats, down: Floats, at: QPointF) -> bool:
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        corners = across - at.x() + 1j * (down - at.y())
        starts, steps = corners[:-1], np.diff(corners)
        return bool((np.abs(starts + steps * np.clip((-starts / steps).real, 0, 1)) <= _REACH).any())
