"""How the user wants a figure drawn. Saved projects hold these records, so their fields never change."""

from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from regdesk.support.records import dataclass

Symbol = Literal[
    "circle", "triangle", "open square", "diamond", "open circle", "square", "open triangle", "cross",
    "open diamond",
]  # fmt: skip
Dash = Literal["solid", "dashed", "dotted", "dash-dot", "long dash", "dash-dot-dot", "short dash"]
Script = Literal["level", "lowered", "raised"]
Corner = Literal["top left", "top right", "bottom right", "bottom left"]
Place = Literal["automatic", "right", "above", "none"] | Corner

TEXT_SIZES = (5.0, 36.0)
SYMBOL_SIZES = (1.0, 20.0)
LINE_WIDTHS = (0.25, 8.0)
SIDES = (4.0, 100.0)
TWO_COLUMNS = 17.5

_SCRIPTS = {
    "lowered": dict(zip("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋", strict=True)),
    "raised": dict(zip("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", strict=True)),
}


@dataclass(frozen=True)
class Span:
    text: str
    script: Script = "level"
    italic: bool = False


RichText = tuple[Span, ...]


def rich(text: str) -> RichText:
    return (Span(text),) if text else ()


def plain(text: RichText) -> str:
    """Digits and signs stay raised or lowered, so that 10³ does not become 103."""
    return "".join(_SCRIPTS.get(span.script, {}).get(each, each) for span in text for each in span.text)


def _confine(record: object, **limits: tuple[float, float]) -> None:
    """A file may hold any number."""
    for name, (low, high) in limits.items():
        if (value := getattr(record, name)) is not None:
            object.__setattr__(record, name, min(high, max(low, value)))


@dataclass(frozen=True)
class FigureLook:
    """What suits any figure, whatever it shows. Sizes are in points, and sides in centimetres."""

    font: str = ""
    text_size: float = 9.0
    symbol_size: float = 4.5
    line_width: float = 1.5
    grey: bool = False
    grid: Literal["both", "level", "none"] = "both"
    boxed: bool = True
    titled: bool = True
    width: float | None = None
    height: float | None = None

    def __post_init__(self) -> None:
        _confine(
            self,
            text_size=TEXT_SIZES,
            symbol_size=SYMBOL_SIZES,
            line_width=LINE_WIDTHS,
            width=SIDES,
            height=SIDES,
        )


STANDARD = FigureLook()
PRESETS = {
    "Standard": STANDARD,
    "APA": FigureLook("Arial", 10, grid="none", boxed=False, titled=False),
    "Greyscale print": FigureLook("Arial", 9, line_width=1.25, grey=True, grid="none", boxed=False),
    "Journal, one column": FigureLook("Arial", 8, 3.5, 1, grid="none", boxed=False, titled=False, width=8.5),
    "Journal, two columns": FigureLook(
        "Arial", 8, 4, 1, grid="none", boxed=False, titled=False, width=TWO_COLUMNS
    ),
    "Slides": FigureLook("Arial", 18, 9, 3, grid="level", boxed=False, width=25, height=15),
}


@dataclass(frozen=True)
class AxisStyle:
    """None, here and below, leaves the choice to the plot."""

    title: RichText | None = None
    low: float | None = None
    high: float | None = None
    logarithmic: bool | None = None
    step: float | None = None
    ticks: tuple[float, ...] = ()


@dataclass(frozen=True)
class SeriesStyle:
    """For one group, or for all that is drawn in one ink."""

    name: RichText | None = None
    colour: str | None = None
    symbol: Symbol | None = None
    symbol_size: float | None = None
    dash: Dash | None = None
    line_width: float | None = None

    def __post_init__(self) -> None:
        _confine(self, symbol_size=SYMBOL_SIZES, line_width=LINE_WIDTHS)


@dataclass(frozen=True)
class Extras:
    """What goes with the data."""

    legend: Place = "automatic"
    legend_title: RichText = ()
    caption: Place = "automatic"
    bands: Literal["shaded", "outlined", "none"] = "shaded"
    error_bars: Literal["plain", "capped", "none"] = "plain"
    point_names: bool = True
    counts_unseen: bool = True
    """The plot says how many points lie off its axes."""


@dataclass(frozen=True)
class FigureStyle:
    """Titles, axes and series are filed under what they show, and so apply only while it is shown."""

    look: FigureLook | None = None
    """None follows the project's."""
    extras: Extras = field(default_factory=Extras)
    titles: Mapping[str, RichText] = field(default_factory=dict)
    axes: Mapping[str, AxisStyle] = field(default_factory=dict)
    series: Mapping[str, SeriesStyle] = field(default_factory=dict)
