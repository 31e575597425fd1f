"""Plot descriptions: plain data that any view can draw. All text is plain text.

Colours are roles, and the view picks the ink. Points with a NaN coordinate are not drawn.
"""

from collections.abc import Mapping
from dataclasses import field
from enum import Enum
from typing import Any

from regdesk.engine.arrays import Floats, Ints
from regdesk.results.figure_style import STANDARD, AxisStyle, Extras, FigureLook, RichText, SeriesStyle
from regdesk.support.records import dataclass


class Ink(Enum):
    """Saved styles hold these numbers."""

    DATA = 1
    FIT = 2
    GUIDE = 3
    ALERT = 4


Colour = Ink | int
"""A role, or a position in the plot's `legend`."""


class Equation(str):
    """A line of a caption or a legend's note that is in the axes' own y and x, and is kept on one line."""


@dataclass(frozen=True)
class Link:
    """A request for another analysis, made by clicking."""

    analysis: str
    options: Mapping[str, Any]


class FormLink(Link):
    """It opens the analysis's form, for the model in its options, since the user has more to say."""


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    rows: Ints | None = None
    """Each point's position in the table. With it, points are named on hover and can be selected."""
    sizes: Floats | None = None
    """From 0 to 1, in proportion to area."""
    groups: Ints | None = None
    """Each point's position in the legend."""
    names: Mapping[int, str] = field(default_factory=dict)
    """Text to write beside a few points, by their index."""
    noun: str = "Point"
    """What hovering calls a point that is not a row: 'Resample' gives 'Resample 12'."""
    colour: Colour = Ink.DATA


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats
    colour: Colour = Ink.FIT
    dashed: bool = False


@dataclass(frozen=True)
class Rule:
    """An endless line through (x, y). It is level by default; an infinite slope makes it upright."""

    x: float = 0.0
    y: float = 0.0
    slope: float = 0.0
    colour: Colour = Ink.GUIDE
    label: str = ""
    sets: str = ""
    """The key of the analysis's Number option that dragging an upright line changes."""


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    colour: Colour = Ink.FIT


@dataclass(frozen=True, eq=False)
class Bars:
    """A histogram, or a bar chart. With `values` and `rows`, a bar selects the rows that it counts."""

    left: Floats
    right: Floats
    heights: Floats
    values: Floats | None = None
    rows: Ints | None = None
    colour: Colour = Ink.DATA


@dataclass(frozen=True, eq=False)
class Intervals:
    """A dot with a whisker at each place. Places run up the y axis unless `upright`."""

    places: Floats
    estimates: Floats
    low: Floats
    high: Floats
    upright: bool = False
    colour: Colour = Ink.DATA


@dataclass(frozen=True, eq=False)
class Heat:
    """Cell [i, j] is centred at x = j, y = i, and coloured by a value from -1 to 1."""

    values: Floats
    texts: Mapping[tuple[int, int], str] = field(default_factory=dict)
    link: Link | None = None
    """Clicking a cell requests this, with options `x` and `y` set to the cell's `variables`."""
    variables: tuple[str, ...] = ()
    """The names behind the categories of both axes."""


@dataclass(frozen=True, eq=False)
class Boxes:
    """An upright box plot at each place. Values beyond the whiskers belong in a `Points` layer."""

    places: Floats
    low: Floats
    lower_quartiles: Floats
    medians: Floats
    upper_quartiles: Floats
    high: Floats
    width: float = 0.6
    colour: Colour = Ink.DATA


@dataclass(frozen=True, eq=False)
class Texts:
    """Each text is centred on its place, and wrapped if it is long. The axes make room for it."""

    x: Floats
    y: Floats
    texts: tuple[str, ...]
    boxed: bool = False


@dataclass(frozen=True, eq=False)
class Arrows:
    """An arrow that starts or ends at the place of one of the plot's `Texts` stops at that text's edge."""

    from_x: Floats
    from_y: Floats
    to_x: Floats
    to_y: Floats
    labels: tuple[str, ...] = ()
    """Written at the middle of each arrow."""
    dashed: bool = False


Layer = Points | Line | Rule | Band | Bars | Intervals | Heat | Boxes | Texts | Arrows


@dataclass(frozen=True)
class Axis:
    label: str = ""
    categories: tuple[str, ...] = ()
    """Names at 0, 1, 2... in place of numbers. On a y axis the first is at the top."""
    dates: bool = False
    """The numbers are days since 1970."""
    logarithmic: bool = False
    """Layers still hold the values themselves. Zero is drawn beyond a break in the axis, where a line's
    point at zero becomes a short level stroke. Negative values cannot be drawn, and are counted."""
    style: AxisStyle = field(default_factory=AxisStyle)


@dataclass(frozen=True)
class Styling:
    """The user's choices, which `styling.styled` puts on a figure. An analysis leaves this alone."""

    look: FigureLook = STANDARD
    extras: Extras = field(default_factory=Extras)
    title: RichText | None = None
    series: Mapping[Colour, SeriesStyle] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    legend: tuple[str, ...] = ()
    message: str = ""
    """Shown in place of layers, to say why there is nothing to draw."""
    caption: tuple[str, ...] = ()
    """Lines written in a corner that is free of data, such as an equation and its R²."""
    legend_notes: tuple[str, ...] = ()
    """Results to write after the names in the legend. The user can rewrite a name, but not these."""
    legend_title: str = ""
    """The variable whose levels the legend lists, where they do not name it."""
    group_keys: tuple[str, ...] = ()
    """What the groups' styles are filed under, where their names change with the data."""
    diagram: bool = False
    """It has no axes, frame or grid lines."""
    styling: Styling = field(default_factory=Styling)
    as_made: "Plot | None" = None
    """Before it was put in a reader's terms, or styled."""


@dataclass(frozen=True, eq=False)
class PlotGrid:
    title: str
    plots: tuple[Plot, ...]
    columns: int
    shared_axes: bool = False
    """A scatter-plot matrix: only the outer plots label their axes."""
    lettered: bool = False
    styling: Styling = field(default_factory=Styling)


Figure = Plot | PlotGrid
PANEL_LETTERS = "ABCDEFGHIJKL"


def plots_of(figure: Figure) -> tuple[Plot, ...]:
    return (figure,) if isinstance(figure, Plot) else figure.plots


def message_plot(message: str) -> Plot:
    return Plot("", Axis(), Axis(), (), message=message)
