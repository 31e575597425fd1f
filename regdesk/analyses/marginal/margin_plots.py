"""The interaction plot: the model's means along one predictor, with a line for each value of others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.marginal.margins import Margins, exposure_text
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.data.column import Kind
from regdesk.engine.arrays import Floats
from regdesk.models.logged_outcome import logarithm_of
from regdesk.models.predictors import Predictor
from regdesk.results.plots import Axis, Band, Colour, Figure, Ink, Intervals, Layer, Line, Plot, PlotGrid
from regdesk.results.wording import level_text
from regdesk.support.phrases import listed

CURVE_POINTS = 61
MOST_LINES = 8
MOST_BANDS = 4
BESIDE = 0.06


def along(grid: ReferenceGrid, name: str, points: int = CURVE_POINTS) -> ReferenceGrid:
    """With a number running over its range."""
    predictor = grid.predictors[name]
    if name in grid.groups:
        return grid
    return grid.at(name, spaced(grid, name, predictor.low, predictor.high, points))


def _is_logged(grid: ReferenceGrid, name: str) -> bool:
    """On a logarithmic axis its lines are straight, and as steep as its slopes say."""
    index = grid.transformed(name)
    logarithm = None if index is None else logarithm_of(grid.model.schema.variables[index].node)
    return logarithm is not None and not logarithm.shift and grid.predictors[name].low > 0


def spaced(grid: ReferenceGrid, name: str, low: float, high: float, points: int) -> Floats:
    """Evenly along its `grid_axis`."""
    return np.geomspace(low, high, points) if _is_logged(grid, name) else np.linspace(low, high, points)


def number_axis(predictor: Predictor) -> Axis:
    return Axis(predictor.source.title, dates=predictor.source.kind is Kind.DATE)


def grid_axis(grid: ReferenceGrid, name: str) -> Axis:
    return replace(number_axis(grid.predictors[name]), logarithmic=_is_logged(grid, name))


def with_few_lines(grid: ReferenceGrid, lines: Sequence[str]) -> ReferenceGrid:
    """With only as many of their first values as colours can tell apart."""
    room = MOST_LINES
    for name in lines:
        if len(grid.values[name]) > room:
            grid = grid.at(name, grid.values[name][:room])
        room //= len(grid.values[name])
    return grid


def interaction_plot(whole: ReferenceGrid, across: str, lines: Sequence[str]) -> Figure:
    """Each category of an outcome gets a line, or where the lines are taken a panel."""
    grid = along(with_few_lines(whole, lines), across)
    predictor, values, model, scale = grid.predictors[across], grid.values[across], grid.model, grid.scale
    tested = Margins(grid, [across, *lines]).tested
    ends = np.where(np.isinf(tested.ends), np.nan, tested.ends)
    curves = np.array([tested.values, *ends]).reshape(3, -1, len(values)).swapaxes(0, 1)
    legend, keys = grid.line_names(lines), grid.line_names(lines, lasting=True)

    def plot(title: str, y: str, drawn: Floats, legend: Sequence[str]) -> Plot:
        colours: list[Colour] = list(range(len(legend))) or [Ink.FIT]
        if across in grid.groups:
            x, layers = Axis(across, tuple(map(predictor.text, values))), group_dots(drawn, colours)
        else:
            x, layers = grid_axis(grid, across), banded_lines(values, drawn, colours)
        return Plot(title, x, Axis(y), tuple(layers), tuple(legend), group_keys=keys)

    title = (
        f"Estimated {scale.quantity()} by {listed([across, *lines])}, with {level_text(model.spec.level)} "
        f"intervals ({model.name})"
    )
    if any(len(grid.values[name]) < len(whole.values[name]) for name in lines):
        title += f": the first {len(legend)} groups"
    if scale.categories and (lines or len(curves) > MOST_LINES):
        panels = zip(scale.categories, np.split(curves, len(scale.categories)), strict=True)
        plots = tuple(plot(f"{scale.outcome} is {name}", "Chance", each, legend) for name, each in panels)
        return PlotGrid(title, plots, 2)
    if scale.is_linear:
        return plot(title, model.title_of(model.outcome_label), curves, legend)
    quantity = scale.quantity() + exposure_text(grid)
    whole_plot = plot(title, quantity[0].upper() + quantity[1:], curves, legend or scale.categories)
    return replace(whole_plot, legend_title=scale.outcome) if scale.categories else whole_plot


def group_dots(curves: Floats, colours: Sequence[Colour]) -> Iterator[Layer]:
    """Side by side, so that no whisker hides another."""
    for line, (colour, (means, low, high)) in enumerate(zip(colours, curves, strict=True)):
        places = np.arange(len(means), dtype=np.float64) + BESIDE * (line - (len(curves) - 1) / 2)
        if len(curves) > 1:
            yield Line(places, means, colour)
        yield Intervals(places, means, low, high, upright=True, colour=colour)


def banded_lines(places: Floats, curves: Floats, colours: Sequence[Colour]) -> Iterator[Layer]:
    """The places are the same for all, or each line's own."""
    every = np.broadcast_to(places, curves[:, 0].shape)
    for colour, x, (means, low, high) in zip(colours, every, curves, strict=True):
        if len(curves) <= MOST_BANDS and (known := np.isfinite(low)).any():
            yield Band(x[known], low[known], high[known], colour)
        yield Line(x, means, colour)
