"""Finding what lies under the pointer or inside a dragged box, with numpy rather than an object per point."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from regdesk.data.column import date_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.results.plots import Axis, Bars, Heat, Link, Plot, Points
from regdesk.results.wording import number
from regdesk.support.records import dataclass
from regdesk.ui.plots.painting import bar_edges
from regdesk.ui.plots.viewport import Viewport

_REACH = 7.0
_NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Hit:
    layer: Points
    index: int

    def describe(self, plot: Plot, table: Table) -> str:
        name = f"{self.layer.noun} {self.index + 1:,}"
        if self.layer.rows is not None and (row := int(self.layer.rows[self.index])) < table.row_count:
            name = (
                f"Row {row + 1}" if table.label_column is None else f"{table.row_label(row)} (row {row + 1})"
            )
        places = ((plot.x, self.layer.x[self.index]), (plot.y, self.layer.y[self.index]))
        return "\n".join([name, *(f"{axis.label}: {_value_text(axis, value)}" for axis, value in places)])


def _value_text(axis: Axis, value: float) -> str:
    if axis.categories:
        return axis.categories[min(max(round(value), 0), len(axis.categories) - 1)]
    return date_text(value) if axis.dates else number(value, 4)


def nearest_point(plot: Plot, view: Viewport, at: QPointF) -> Hit | None:
    around = QRectF(at.x() - _REACH, at.y() - _REACH, 2 * _REACH, 2 * _REACH)
    for layer in reversed(plot.layers):
        if isinstance(layer, Points) and len(near := view.points_in(layer.x, layer.y, around)):
            distances = (view.page_x(layer.x[near]) - at.x()) ** 2 + (
                view.page_y(layer.y[near]) - at.y()
            ) ** 2
            return Hit(layer, int(near[distances.argmin()]))
    return None


def rows_in(plot: Plot, view: Viewport, box: QRectF) -> Ints:
    """The rows of the points inside the box, and of the bars that it touches."""
    across = view.data_at(box.topLeft())[0], view.data_at(box.bottomRight())[0]
    found = [_NO_ROWS]
    for layer in plot.layers:
        if isinstance(layer, Points) and layer.rows is not None:
            found.append(layer.rows[view.points_in(layer.x, layer.y, box)])
        elif isinstance(layer, Bars) and layer.rows is not None and layer.values is not None:
            touched = np.flatnonzero((layer.right >= across[0]) & (layer.left <= across[1]))
            if len(touched):
                low, high = bar_edges(layer)[[touched[0], touched[-1] + 1]]
                found.append(layer.rows[(layer.values >= low) & (layer.values < high)])
    return np.concatenate(found)


def rows_at(plot: Plot, view: Viewport, at: QPointF) -> Ints:
    hit = nearest_point(plot, view, at)
    if hit is None or hit.layer.rows is None:
        return rows_in(plot, view, QRectF(at, at))
    return hit.layer.rows[[hit.index]]


def has_rows(plot: Plot) -> bool:
    return any(isinstance(layer, Points | Bars) and layer.rows is not None for layer in plot.layers)


def link_at(plot: Plot, view: Viewport, at: QPointF) -> Link | None:
    """What a click on a heat map's cell asks for."""
    across, down = (round(value) for value in view.data_at(at))
    inside = 0 <= across < len(plot.x.categories) and 0 <= down < len(plot.y.categories)
    for layer in plot.layers:
        if isinstance(layer, Heat) and layer.link and inside:
            cell = {"x": layer.variables[across], "y": layer.variables[down]}
            return Link(layer.link.analysis, {**layer.link.options, **cell})
    return None
