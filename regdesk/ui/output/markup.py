"""A block of the output as the small HTML that Qt's text widgets understand."""

import html
from collections.abc import Callable
from dataclasses import dataclass

from regdesk.analyses.core.plots import Figure, Plot, PlotGrid
from regdesk.analyses.core.result import Note, Offer, Part, RCall, Reading, ResultTable, Sentence
from regdesk.project.document import Block
from regdesk.project.results import Outcome, labelled, title_of
from regdesk.report.r_text import console_lines
from regdesk.ui.live_results import WasCancelled
from regdesk.ui.theme import Colours, monospace_family


@dataclass(frozen=True)
class Style:
    colours: Colours
    text_size: int
    words: bool


@dataclass(frozen=True)
class BlockMarkup:
    """Links are `action:block:part`."""

    block: Block
    outcome: Outcome | None
    current: bool
    style: Style
    picture: Callable[[Figure], str]
    """Gives the tag for a figure's picture."""

    def page(self) -> str:
        if self.outcome is None:
            return self._header(title_of(self.block), "Computing…")
        result = labelled(self.outcome.result, self.block)
        header = self._header(result.title, "" if self.current else "Out of date: updating…")
        if self.block.collapsed:
            return header
        again = self._link("retry", "Compute it now") if isinstance(self.outcome.error, WasCancelled) else ""
        return header + "".join(self._part(index, part) for index, part in enumerate(result.parts)) + again

    def _ink(self, colour: str) -> str:
        return colour if self.current else self.style.colours.line

    def _link(self, action: str, text: str, part: int = 0, colour: str = "") -> str:
        style = f"color: {colour or self.style.colours.accent}; text-decoration: none"
        return f'<a href="{action}:{self.block.id}:{part}" style="{style}">{text}</a>'

    def _header(self, title: str, status: str) -> str:
        colours = self.style.colours
        name = self._link(
            "collapse",
            f"{'▸' if self.block.collapsed else '▾'} <b>{html.escape(title)}</b>",
            colour=colours.text,
        )
        links = " &nbsp; ".join(
            self._link(action, action.capitalize()) for action in ("edit", "copy", "remove")
        )
        return (
            f'<table width="100%" cellspacing="0" cellpadding="4" bgcolor="{colours.window}"><tr>'
            f'<td>{name} <span style="color: {colours.fit}">{status}</span></td>'
            f'<td align="right" style="white-space: nowrap">{links}</td></tr></table>'
        )

    def _boxed(self, markup: str, background: str) -> str:
        return (
            f'<table width="100%" cellspacing="0" cellpadding="6" bgcolor="{background}" '
            'style="margin-top: 4px">'
            f'<tr><td style="color: {self._ink(self.style.colours.text)}">{markup}</td></tr></table>'
        )

    def _console(self, part: Part) -> str:
        lines, colours = console_lines(part), self.style.colours
        is_call = isinstance(part, RCall)
        style = (
            f"margin: 0; font-family: '{monospace_family()}'; font-size: {self.style.text_size}px; "
            f"white-space: {'pre-wrap' if is_call else 'pre'}; "
            f"color: {self._ink(colours.accent if is_call else colours.text)}"
        )
        blank = f'<p style="-qt-paragraph-type: empty; {style}"><br></p>'
        return "".join(f'<p style="{style}">{html.escape(line)}</p>' if line else blank for line in lines)

    def _part(self, index: int, part: Part) -> str:
        colours = self.style.colours
        match part:
            case Note(text):
                return self._boxed(html.escape(text), colours.note)
            case Reading(text):
                return self._boxed(html.escape(text), colours.reading) if self.style.words else ""
            case Sentence(runs):
                text = "".join(
                    f"<i>{html.escape(run)}</i>" if italic else html.escape(run) for run, italic in runs
                )
                return self._boxed(text, colours.reading) if self.style.words else ""
            case Offer(label):
                return (
                    f'<p style="margin: 4px">{self._link("offer", f"➜ {html.escape(label)}", index)}</p>'
                    if self.current
                    else ""
                )
            case Plot() | PlotGrid():
                return (
                    f'<p style="margin: 4px 0">{self._link("figure", self.picture(part), index)}</p>'
                    if self.current
                    else ""
                )
            case ResultTable() if part.rows is not None:
                link = self._link("table", "➜ Sort these rows and see them in the plots", index)
                return f'{self._console(part)}<p style="margin: 4px">{link}</p>'
        return self._console(part)
