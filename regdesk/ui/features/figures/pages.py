"""The pages of the form for a figure's style. Each offers only what the figure has."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QFontDatabase

from regdesk.data.cells.columns import date_of
from regdesk.data.column import date_text
from regdesk.project.edits.expressions import typed_number
from regdesk.results.figure_style import LINE_WIDTHS, PRESETS, SIDES, SYMBOL_SIZES, TEXT_SIZES, Place
from regdesk.results.plots import (
    Axis,
    Band,
    Bars,
    Boxes,
    Colour,
    Ink,
    Intervals,
    Line,
    Plot,
    PlotGrid,
    Points,
    Rule,
    plots_of,
)
from regdesk.results.styling import axis_key, kinds_in, panel_title_keys, series_key, title_key
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.ui.features.figures.draft import Draft
from regdesk.ui.features.figures.fields import Fields
from regdesk.ui.plots.inks import DASHES, SYMBOLS, Inks
from regdesk.ui.plots.layout import CORNERS
from regdesk.ui.widgets.basics import label
from regdesk.ui.widgets.theme import LIGHT

_AUTOMATIC = "automatic"
_MOST_TICKS = 50
_PLACES: dict[Place, str] = {
    "automatic": "Where there is room",
    **{corner: corner.capitalize() for corner in CORNERS},
    "above": "Above the plot",
    "right": "Right of the plot",
    "none": "Hidden",
}
_NOUNS = {
    Points: "points",
    Line: "line",
    Rule: "line",
    Intervals: "estimates",
    Bars: "bars",
    Boxes: "boxes",
    Band: "band",
}


def _has(draft: Draft, kind: type) -> bool:
    return any(isinstance(layer, kind) for plot in plots_of(draft.figure) for layer in plot.layers)


def look_page(draft: Draft, rebuild: Callable[[], object]) -> Fields:
    page, look = Fields(), draft.look

    def setter(field: str) -> Callable[[object], None]:
        return partial(draft.set_look, field)

    def use(name: str | None) -> None:
        if name:
            draft.take_look(PRESETS[name])
            rebuild()

    def preset() -> str | None:
        return next((name for name, each in PRESETS.items() if each == draft.look), None)

    def follow() -> None:
        with QSignalBlocker(presets):
            presets.setCurrentIndex(presets.findData(preset()))

    def set_side(field: str, text: str) -> None:
        length = typed_number(text, f"the {field}") if text else None
        if length is not None and not SIDES[0] <= length <= SIDES[1]:
            raise UserError(f"The {field} can be from {SIDES[0]:g} to {SIDES[1]:g} cm.")
        draft.set_look(field, length)

    presets = page.choice("Preset", {name: name for name in PRESETS}, preset(), use)
    presets.setPlaceholderText("Your own")
    page.on(draft.changed, follow)
    follow()
    page.tick("Use this look for every figure", draft.for_all, partial(setattr, draft, "for_all"))
    families = sorted({*QFontDatabase.families(), look.font} - {""}, key=str.casefold)
    page.choice(
        "Font", {"": "The program's own", **{name: name for name in families}}, look.font, setter("font")
    )
    page.size_in("pt", "Text size", look.text_size, TEXT_SIZES, setter("text_size"))
    page.size_in("pt", "Symbol size", look.symbol_size, SYMBOL_SIZES, setter("symbol_size"))
    page.size_in("pt", "Line width", look.line_width, LINE_WIDTHS, setter("line_width"))
    page.choice(
        "Grid lines", {"both": "Both ways", "level": "Level only", "none": "None"}, look.grid, setter("grid")
    )
    page.tick("Frame on all four sides", look.boxed, setter("boxed"))
    page.tick("Shades of grey only", look.grey, setter("grey"))
    for field, length in (("width", look.width), ("height", look.height)):
        page.typed(f"{field.capitalize()} in cm", _number_text(length), _AUTOMATIC, partial(set_side, field))
    return page


def title_page(draft: Draft) -> Fields:
    page, figure, titles = Fields(), draft.figure, draft.style.titles
    key = title_key(figure)
    page.text("Title", titles.get(key), figure.title, partial(draft.set_title, key))
    page.tick("Write the title in the figure", draft.look.titled, partial(draft.set_look, "titled"))
    if isinstance(figure, PlotGrid) and not figure.shared_axes:
        key = panel_title_keys(figure)[draft.panel]
        page.text("Panel's title", titles.get(key), draft.plot.title, partial(draft.set_title, key))
    page.add_wide(
        label("A report in APA style has the title above the figure in any case.", wrap=True, faint=True)
    )
    return page


def _number_text(value: float | None) -> str:
    return "" if value is None else f"{value:.12g}"


def _value(axis: Axis, text: str, what: str) -> float:
    if not axis.dates:
        return typed_number(text, what)
    if (days := date_of(text)) is None:
        raise UserError(f"Type a date such as 2024-12-31 for {what}.")
    return days


def axis_page(draft: Draft, upright: bool) -> Fields:
    plot, page = draft.plot, Fields()
    axis, key = plot.y if upright else plot.x, axis_key(plot, upright)
    own, change = draft.axis(key), partial(draft.set_axis, key)
    page.text("Axis title", own.title, axis.label, partial(change, "title"))
    if axis.categories:
        return page

    def written(value: float | None) -> str:
        return date_text(value) if axis.dates and value is not None else _number_text(value)

    def is_logarithmic() -> bool:
        chosen = draft.axis(key).logarithmic
        return axis.logarithmic if chosen is None else chosen

    def set_end(field: str, text: str) -> None:
        change(field, _value(axis, text, "this end of the axis") if text else None)

    def set_step(text: str) -> None:
        step = typed_number(text, "the distance between ticks") if text else None
        if step is not None and step <= 0:
            raise UserError("The distance between ticks must be above zero.")
        change("step", step)

    def set_ticks(text: str) -> None:
        words = [word for word in re.split(r",?\s+|;|,$", text) if word]
        if len(words) > _MOST_TICKS:
            raise UserError(f"An axis can have up to {_MOST_TICKS} ticks of your own.")
        change("ticks", tuple(_value(axis, word, "each tick, with spaces between them") for word in words))

    if not axis.dates:
        page.tick("Logarithmic scale", is_logarithmic(), partial(change, "logarithmic"))
    page.typed("From", written(own.low), _AUTOMATIC, partial(set_end, "low"))
    page.typed("To", written(own.high), _AUTOMATIC, partial(set_end, "high"))
    if not axis.dates:
        step = page.typed("A tick every", _number_text(own.step), _AUTOMATIC, set_step)

        def offer_step() -> None:
            page.show_row(step, not (is_logarithmic() or draft.axis(key).ticks))

        page.on(draft.changed, offer_step)
        offer_step()
    hint = "2024-01-01  2024-07-01" if axis.dates else "such as 0  5  20"
    page.typed("Ticks at", " ".join(map(written, own.ticks)), hint, set_ticks)
    return page


def series_name(plot: Plot, colour: Colour) -> str:
    if isinstance(colour, int):
        return plot.legend[colour]
    kinds = kinds_in(plot, colour)
    things = listed(list(dict.fromkeys(noun for kind, noun in _NOUNS.items() if kind in kinds)))
    return {Ink.GUIDE: f"Reference {things}", Ink.ALERT: f"Highlighted {things}"}.get(
        colour, things.capitalize()
    )


def series_page(draft: Draft, colour: Colour) -> Fields:
    page, plot, key = Fields(), draft.plot, series_key(draft.plot, colour)
    own, change, kinds = draft.series(key), partial(draft.set_series, key), kinds_in(plot, colour)
    usual = Inks(replace(plot, styling=replace(plot.styling, look=draft.look)), LIGHT)
    if isinstance(colour, int):
        page.text("Name in the legend", own.name, plot.legend[colour], partial(change, "name"))
    page.colour("Colour", own.colour, usual.colour(colour), partial(change, "colour"))
    if kinds & {Points, Intervals} or (usual.dashes_are_taken and isinstance(colour, int)):
        symbols = {each: each.capitalize() for each in sorted(SYMBOLS, key=lambda name: name.split()[::-1])}
        page.choice("Symbol", symbols, own.symbol or usual.symbol(colour), partial(change, "symbol"))
        size = own.symbol_size or draft.look.symbol_size
        page.size_in("pt", "Symbol size", size, SYMBOL_SIZES, partial(change, "symbol_size"))
    if kinds & {Line, Rule}:
        dash = own.dash or ("dashed" if colour is Ink.GUIDE else usual.dash(colour))
        page.choice("Line type", {each: each.capitalize() for each in DASHES}, dash, partial(change, "dash"))
    if kinds & {Line, Rule, Intervals, Boxes}:
        width = own.line_width or draft.look.line_width / (2 if colour is Ink.GUIDE else 1)
        page.size_in("pt", "Line width", width, LINE_WIDTHS, partial(change, "line_width"))
    return page


def legend_page(draft: Draft) -> Fields:
    plots, page, extras = plots_of(draft.figure), Fields(), draft.style.extras
    keyed = next(plot for plot in (draft.plot, *plots) if plot.legend)
    page.choice("Place", _PLACES, extras.legend, partial(draft.set_extra, "legend"))
    page.text(
        "Heading",
        extras.legend_title or None,
        keyed.legend_title,
        lambda text: draft.set_extra("legend_title", text or ()),
    )
    for group, name in enumerate(keyed.legend[:4]):
        key = series_key(keyed, group)
        page.text(f"Name {group + 1}", draft.series(key).name, name, partial(draft.set_series, key, "name"))
    if len(keyed.legend) > 4:
        page.add_wide(label("The other names are under Data.", faint=True))
    return page


def extras_page(draft: Draft) -> Fields:
    page, extras, plots = Fields(), draft.style.extras, plots_of(draft.figure)
    if _has(draft, Band):
        bands = {"shaded": "Shaded", "outlined": "Dotted edges", "none": "Hidden"}
        page.choice("Bands", bands, extras.bands, partial(draft.set_extra, "bands"))
    if _has(draft, Intervals):
        bars = {"plain": "Plain", "capped": "With caps", "none": "Hidden"}
        page.choice("Error bars", bars, extras.error_bars, partial(draft.set_extra, "error_bars"))
    if any(plot.caption or plot.legend_notes for plot in plots):
        places = {place: text for place, text in _PLACES.items() if place != "right"}
        page.choice("Equations and notes", places, extras.caption, partial(draft.set_extra, "caption"))
    if any(isinstance(layer, Points) and layer.names for plot in plots for layer in plot.layers):
        page.tick("Names beside points", extras.point_names, partial(draft.set_extra, "point_names"))
    page.tick(
        "Say how many points are off the axes",
        extras.counts_unseen,
        partial(draft.set_extra, "counts_unseen"),
    )
    return page
