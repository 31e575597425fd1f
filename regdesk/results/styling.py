"""Putting a style on a figure.

A part's style is filed under what the analysis called it, so it outlasts a variable's new label or unit.
"""

from dataclasses import replace

from regdesk.results.figure_style import STANDARD, AxisStyle, FigureStyle, Look, plain
from regdesk.results.plots import (
    Axis,
    Band,
    Bars,
    Boxes,
    Colour,
    Figure,
    Ink,
    Intervals,
    Line,
    Plot,
    PlotGrid,
    Points,
    Rule,
    Styling,
)


def _bare(text: str) -> str:
    """The same name may be written with backticks in one plot and without in another."""
    return text.replace("`", "")


def axis_key(plot: Plot, upright: bool) -> str:
    made = plot.as_made or plot
    return _bare(f"↑ {made.y.label}" if upright else f"→ {made.x.label}")


def title_key(figure: Figure, is_panel: bool = False) -> str:
    if isinstance(figure, PlotGrid):
        return ""
    made = figure.as_made or figure
    axes = f"{made.y.label} ~ {made.x.label}"
    return _bare(f"{axes} | {made.title}" if is_panel else axes)


def series_key(plot: Plot, colour: Colour) -> str:
    return (
        f"#{colour.value}" if isinstance(colour, Ink) else _bare(f"= {(plot.as_made or plot).legend[colour]}")
    )


def series_in(plot: Plot) -> list[Colour]:
    """The groups of the legend, then the inks."""
    used = {
        layer.colour
        for layer in plot.layers
        if isinstance(layer, Points | Line | Rule | Band | Bars | Intervals | Boxes)
        and not (isinstance(layer, Points) and layer.groups is not None)
    }
    return [*range(len(plot.legend)), *(ink for ink in Ink if ink in used)]


def styled(figure: Figure, style: FigureStyle, usual: Look = STANDARD) -> Figure:
    """`usual` is the project's look."""
    if isinstance(figure, Plot):
        return styled_plot(figure, style, usual)
    own = style.titles.get(title_key(figure))
    return replace(
        figure,
        title=figure.title if own is None else plain(own),
        plots=tuple(styled_plot(plot, style, usual, is_panel=True) for plot in figure.plots),
        styling=Styling(style.look or usual, style.extras, own),
    )


def styled_plot(plot: Plot, style: FigureStyle, usual: Look, is_panel: bool = False) -> Plot:
    title, extras = style.titles.get(title_key(plot, is_panel)), style.extras
    keys = {colour: series_key(plot, colour) for colour in series_in(plot)} if style.series else {}
    series = {colour: style.series[key] for colour, key in keys.items() if key in style.series}
    return replace(
        plot,
        title=plot.title if title is None else plain(title),
        x=_styled_axis(plot.x, style.axes.get(axis_key(plot, upright=False))),
        y=_styled_axis(plot.y, style.axes.get(axis_key(plot, upright=True))),
        layers=tuple(each for each in plot.layers if extras.bands != "none" or not isinstance(each, Band)),
        styling=Styling(style.look or usual, extras, title, series),
        as_made=plot.as_made or plot,
    )


def _styled_axis(axis: Axis, style: AxisStyle | None) -> Axis:
    if style is None:
        return axis
    if axis.categories or axis.dates:
        style = replace(style, logarithmic=None, step=None)
    return replace(
        axis,
        label=axis.label if style.title is None else plain(style.title),
        logarithmic=axis.logarithmic if style.logarithmic is None else style.logarithmic,
        style=style,
    )
