"""Results as a run of things to set on a page. The output pane and every export start from these."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from enum import StrEnum
from itertools import pairwise

from regdesk.report.publication import Label, PublicationTable, as_note, publication_table
from regdesk.report.r_text import console_lines, prompted
from regdesk.results.facts import Fact
from regdesk.results.heads import Runs
from regdesk.results.own_text import Heading, own_text
from regdesk.results.plots import Figure, Plot, PlotGrid
from regdesk.results.result import (
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Sentence,
    Verbatim,
)
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

MOST_CALL_LINES = 3
_PROMPT = ">"
_MOST_PANELS = 24
_MOST_MATRIX_SIDE = 12


@dataclass(frozen=True)
class Style:
    publication: bool = False
    """APA tables in place of R's text."""
    words: bool = True
    """With the readings and APA sentences."""


@dataclass(frozen=True)
class Title:
    text: str
    level: int = 2
    """0 for the report's title, 1 for its parts and the user's own headings, 2 for a result's."""
    starts_page: bool = False


@dataclass(frozen=True)
class Console:
    lines: list[str]
    is_call: bool = False
    folded: int = 0
    """Lines of R code left out."""

    @property
    def marked_lines(self) -> list[str]:
        """For a page on which the code cannot be unfolded."""
        if self.lines == [_PROMPT] and self.folded:
            return [f"{_PROMPT} # {self.folded:,} lines, in the exported R script"]
        more = [f"+   # {self.folded:,} more lines, in the exported R script"] if self.folded else []
        return self.lines + more


class Voice(StrEnum):
    NOTE = "note"
    READING = "reading"
    REMARK = "remark"
    AUTHORS = "authors"


@dataclass(frozen=True)
class Words:
    runs: Runs
    voice: Voice
    warns: bool = False


@dataclass(frozen=True)
class Picture:
    figure: Figure
    label: Label | None = None
    note: Runs = ()

    @property
    def drawn(self) -> Figure:
        """A numbered figure has its title in the text above it."""
        return replace(self.figure, title="") if self.label else self.figure


Exhibit = PublicationTable | Picture
Item = Title | Console | Words | PublicationTable | Picture


def call_item(call: RCall, whole: bool = False) -> Console:
    lines = prompted(call.code.split("\n"))
    if whole or len(lines) <= MOST_CALL_LINES:
        return Console(lines, is_call=True)
    return Console(lines[:1], is_call=True, folded=len(lines) - 1)


def item_of(part: Part, style: Style) -> Item | None:
    match part:
        case Note(text):
            return Words(((text, False),), Voice.NOTE, part.warns)
        case Reading(text):
            return Words(((text, False),), Voice.READING) if style.words else None
        case Sentence(runs):
            return Words(runs, Voice.READING) if style.words else None
        case Plot() | PlotGrid():
            return Picture(capped(part))
        case ResultTable() if style.publication and part.layout is not Layout.HIDDEN and part.shown:
            return publication_table(part)
        case Verbatim(published=key) if style.publication and key:
            return Words(((key, False),), Voice.REMARK)
        case _ if style.publication:
            return None
        case RCall():
            return call_item(part)
    lines = console_lines(part)
    return Console(lines) if lines else None


def own_item(result: Result) -> Item | None:
    """The user's heading or note, if that is what the result is."""
    own = own_text(result)
    if own is None:
        return None
    return Title(own.text, 1) if isinstance(own, Heading) else Words(((own.text, False),), Voice.REMARK)


def shown_parts(result: Result, style: Style) -> Iterator[tuple[int, Part]]:
    """With their places. A table that is left out takes along its notes, and any R call of its own."""
    keys, usual = result.keys, result.replaced if style.publication else set()
    gone = {key for key in keys if result.hidden.get(key, key in usual)}
    if not style.publication:
        gone |= {key for key, part in zip(keys, result.parts, strict=True) if _is_for_paper(part)}
    starts = [place for place, part in enumerate(result.parts) if isinstance(part, RCall) or not place]
    for start, stop in pairwise([*starts, len(keys)]):
        printed = {keys[place] for place in range(start, stop) if _is_printed(result.parts[place])}
        is_silent = bool(printed) and printed <= gone
        for place in range(start, stop):
            part = result.parts[place]
            if not (
                keys[place] in gone
                or (isinstance(part, RCall | Verbatim) and is_silent)
                or (isinstance(part, Note) and _has_lost_its_tables(part, keys, gone))
            ):
                yield place, part


def _has_lost_its_tables(note: Note, keys: Sequence[str], gone: set[str]) -> bool:
    tables = {f"table:{name}" for name in note.about}.intersection(keys)
    return bool(tables) and tables <= gone


def _is_for_paper(part: Part) -> bool:
    return isinstance(part, ResultTable) and part.layout is Layout.PAPER


def _is_printed(part: Part) -> bool:
    return isinstance(part, ResultTable) and part.layout not in (Layout.HIDDEN, Layout.PAPER)


def report_items(results: Sequence[Result], style: Style, numbered: bool = True) -> Iterator[Item]:
    return Composer(style, numbered=numbered).sections(results)


@dataclass
class Composer:
    """Sets results one after another: tables and figures are numbered, and no fact is said twice."""

    style: Style
    numbered: bool = True
    """Only APA style numbers tables and figures."""
    said: set[Fact] = field(default_factory=set)
    reworded: Callable[[Item], Item] = field(default=lambda item: item)
    """For all but the user's own headings and notes."""
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def sections(self, results: Sequence[Result], series: str = "") -> Iterator[Item]:
        """`series` is the letter of an appendix."""
        for place, result in enumerate(results):
            checkpoint(place / len(results))
            if own := own_item(result):
                yield own
                continue
            parts = list(self._unsaid(part for _, part in shown_parts(result, self.style)))
            if items := list(self._body(parts, series)):
                yield from map(self.reworded, (Title(result.title), *items))

    def _unsaid(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            if isinstance(part, Note | Sentence) and part.fact:
                if part.fact in self.said:
                    continue
                self.said.add(part.fact)
            yield part

    def _item(self, part: Part, series: str) -> Item | None:
        checkpoint()
        item = item_of(part, self.style)
        if not (self.numbered and self.style.publication and isinstance(item, Exhibit)):
            return item
        noun = "Figure" if isinstance(item, Picture) else "Table"
        self._counts[noun, series] += 1
        return replace(item, label=Label(noun, self._counts[noun, series], series))

    def _body(self, parts: Sequence[Part], series: str) -> Iterator[Item]:
        follows_table = False
        for part in parts:
            item = self._item(part, series)
            if follows_table and isinstance(part, Note):
                item = Words(as_note(((part.text, False),)), Voice.REMARK)
            if item:
                follows_table = isinstance(item, PublicationTable) and not item.note
                yield item


def capped(figure: Figure) -> Figure:
    """No more panels than can be read on a page. The title says when some are left out."""
    if isinstance(figure, Plot):
        return figure
    plots, columns = figure.plots[:_MOST_PANELS], figure.columns
    if figure.shared_axes:
        columns = min(columns, _MOST_MATRIX_SIDE)
        starts = range(0, len(figure.plots), figure.columns)[:_MOST_MATRIX_SIDE]
        plots = tuple(plot for start in starts for plot in figure.plots[start : start + columns])
    if len(plots) == len(figure.plots):
        return figure
    title = f"{figure.title} (first {len(plots)} of {len(figure.plots):,} panels)"
    styling = replace(figure.styling, look=replace(figure.styling.look, titled=True))
    return replace(figure, title=title, plots=plots, columns=columns, styling=styling)
