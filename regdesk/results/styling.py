"""Putting a style on a figure.

A part's style is filed under what the analysis called it, so it outlasts a variable's new label or unit.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from regdesk.results.figure_style import STANDARD, AxisStyle, FigureLook, FigureStyle, plain
from regdesk.results.plots import (
    PANEL_LETTERS,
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

GRID_TITLE = ""


def _bare(text: str) -> str:
    """The same name may be written with backticks in one plot and without in another."""
    return text.replace("`", "")


def axis_key(plot: Plot, upright: bool) -> str:
    made = plot.as_made or plot
    return _bare(f"↑ {made.y.label}" if upright else f"→ {made.x.label}")


def axes_key(plot: Plot) -> str:
    made = plot.as_made or plot
    return _bare(f"{made.y.label} ~ {made.x.label}")


def title_key(figure: Figure) -> str:
    return GRID_TITLE if isinstance(figure, PlotGrid) else axes_key(figure)


def panel_title_keys(grid: PlotGrid) -> list[str]:
    """A title may hold numbers that change, so it counts only where the axes do not tell panels apart."""
    keys = list(map(axes_key, grid.plots))
    counts = Counter(keys)
    return [
        key if counts[key] == 1 else _bare(f"{key} | {(plot.as_made or plot).title}")
        for key, plot in zip(keys, grid.plots, strict=True)
    ]


def series_key(plot: Plot, colour: Colour) -> str:
    made = plot.as_made or plot
    return (
        f"#{colour.value}"
        if isinstance(colour, Ink)
        else _bare(f"= {(made.group_keys or made.legend)[colour]}")
    )


def kinds_in(plot: Plot, colour: Colour) -> set[type]:
    """The kinds of layer that draw this series."""
    return {
        type(layer)
        for layer in plot.layers
        if isinstance(layer, Points | Line | Rule | Band | Bars | Intervals | Boxes)
        and (
            isinstance(colour, int)
            if isinstance(layer, Points) and layer.groups is not None
            else layer.colour == colour
        )
    }


def series_in(plot: Plot) -> list[Colour]:
    """The groups of the legend, then the inks."""
    return [*range(len(plot.legend)), *(ink for ink in Ink if kinds_in(plot, ink))]


def styled(figure: Figure, style: FigureStyle, usual: FigureLook = STANDARD) -> Figure:
    """`usual` is the project's look."""
    if isinstance(figure, Plot):
        return styled_plot(figure, style, usual)
    own, keys = style.titles.get(title_key(figure)), panel_title_keys(figure)
    plots = tuple(styled_plot(plot, style, usual, key) for plot, key in zip(figure.plots, keys, strict=True))
    title = panels_listed(plots) if figure.lettered else figure.title
    styling = Styling(style.look or usual, style.extras, own)
    return replace(figure, title=title if own is None else plain(own), plots=plots, styling=styling)


def panels_listed(plots: Sequence[Plot]) -> str:
    lettered = zip(PANEL_LETTERS, plots, strict=False)
    return "; ".join(f"({letter}) {plot.title or plot.x.label}" for letter, plot in lettered)


def styled_plot(plot: Plot, style: FigureStyle, usual: FigureLook, panel_key: str = "") -> Plot:
    title, extras = style.titles.get(panel_key or title_key(plot)), style.extras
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


def for_another_outcome(style: FigureStyle, unchanged: Collection[str]) -> FigureStyle:
    """“Residual” now means something else, so only the axes of the `unchanged` variables keep their style."""
    axes = {key: axis for key, axis in style.axes.items() if key.partition(" ")[2] in unchanged}
    return replace(style, titles={}, axes=axes)


def with_name_changed(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![\w.]){re.escape(_bare(old))}(?![\w.(])", lambda _: _bare(new), _bare(text))


def with_variable_renamed(style: FigureStyle, old: str, new: str) -> FigureStyle:
    """A renamed variable is still the same one, and keeps its style."""
    return replace(
        style,
        titles={with_name_changed(key, old, new): each for key, each in style.titles.items()},
        axes={with_name_changed(key, old, new): each for key, each in style.axes.items()},
        series={**style.series}
        | {with_name_changed(key, old, new): each for key, each in style.series.items()},
    )


def with_levels_renamed(style: FigureStyle, renames: Mapping[str, str]) -> FigureStyle:
    """The old keys stay, since they may be for another variable's levels of the same names."""
    level = re.compile(rf"(?<== )(?:{'|'.join(map(re.escape, renames))})(?=, |$)")
    renamed = {level.sub(lambda found: renames[found[0]], key): each for key, each in style.series.items()}
    return replace(style, series={**style.series, **renamed})
