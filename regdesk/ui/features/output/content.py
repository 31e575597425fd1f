"""What the pane shows of a block. It needs no Qt, so it is worked out off the GUI thread."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.analyses.analysis import find_analysis
from regdesk.data.table import Table
from regdesk.models.cache import Context
from regdesk.project.document import FIRST_RESULTS, Block
from regdesk.project.results import Computed, labelled, title_of
from regdesk.project.running import Stage
from regdesk.report.cells import first_rows
from regdesk.report.items import Console, Item, Style, Voice, Words, call_item, item_of, own_item, shown_parts
from regdesk.report.publication import publication_table
from regdesk.report.r_text import console_lines
from regdesk.results.digits import Digits
from regdesk.results.figure_style import FigureLook
from regdesk.results.own_text import OWN_TEXTS
from regdesk.results.result import Layout, Offer, Part, RCall, Reading, Result, ResultTable, Sentence
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
from regdesk.ui.shell.live_results import WasCancelled

WORDS = -1
"""In `unfolded`, stands for the readings of a block."""
_MOST_LINES = 330
_MOST_CELLS = 420
_PREVIEW_ROWS = 30
_MOST_COLUMNS = 24
_LONGEST_LINE = 3000


@dataclass(frozen=True)
class Action:
    name: str
    text: str


@dataclass(frozen=True)
class Piece:
    index: int
    """In the result's parts."""
    item: Item | None
    actions: tuple[Action, ...] = ()


@dataclass(frozen=True)
class Content:
    title: str
    """Empty for the user's own heading or note."""
    result: Result
    pieces: list[Piece]


@dataclass(frozen=True)
class ContentRequest:
    """Everything that a block's content depends on."""

    block: Block
    computed: Computed | None
    style: Style
    unfolded: frozenset[int]
    digits: Digits | None
    look: FigureLook
    stage: Stage | None = None
    """Where `computed` is only a running estimate."""

    def content(self) -> Content:
        if self.block.analysis in OWN_TEXTS:
            # They need no data, so they never wait their turn behind long results.
            result = find_analysis(self.block.analysis).run(Context(Table.of([])), self.block.options)
            return Content("", result, [Piece(0, own_item(result))])
        if self.computed is None:
            return Content(title_of(self.block), Result("", ()), [])
        result = labelled(self.computed.result, self.block, self.digits, self.look)
        pieces = [] if self.block.collapsed else list(self._pieces(result))
        if isinstance(self.computed.error, WasCancelled):
            pieces.append(Piece(0, None, (Action("retry", "Compute it now"),)))
        if self.stage:
            stop = Action("stop", f"Stop here, and keep these {self.stage.count:,} {self.stage.noun}")
            pieces.insert(
                0, Piece(0, Words((("These numbers will still change.", False),), Voice.NOTE), (stop,))
            )
        return Content(result.title, result, pieces)

    def failure(self, error: Exception) -> Content:
        note = Words(((str(error), False),), Voice.NOTE)
        return Content(title_of(self.block), Result("", ()), [Piece(0, note)])

    def _pieces(self, result: Result) -> Iterator[Piece]:
        # The results that come unasked keep their words folded, so that the first screen stays simple.
        foldable = self.block.analysis in FIRST_RESULTS
        folded = foldable and WORDS not in self.unfolded
        for index, part in shown_parts(result, self.style):
            if isinstance(part, Reading | Sentence) and self.style.words:
                if foldable:
                    yield Piece(WORDS, None, (Action("fold", "In words" if folded else "Hide the words"),))
                    foldable = False
                if folded:
                    continue
            yield from self._part(index, part)
        if hidden := sum(result.hidden.get(key, False) for key in result.keys):
            yield Piece(
                len(result.parts), None, (Action("presentation", f"{counted(hidden, 'hidden part')}…"),)
            )

    def _part(self, index: int, part: Part) -> Iterator[Piece]:
        match part:
            case Offer(label):
                yield Piece(index, None, (Action("offer", label),))
            case RCall() if not self.style.publication:
                yield _call(index, part, index in self.unfolded)
            case ResultTable() if part.layout is not Layout.HIDDEN and part.shown:
                yield from _table(index, part, self.style)
            case _:
                item = item_of(part, self.style)
                if isinstance(item, Console):
                    item = _bounded(item)
                if item:
                    copy = (Action("sentence", "Copy"),) if isinstance(part, Sentence) else ()
                    yield Piece(index, item, copy)


def _bounded(console: Console) -> Console:
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} …" for line in console.lines]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"  … and {counted(len(lines) - _MOST_LINES, 'more line')}"]
    return replace(console, lines=lines)


def _call(index: int, call: RCall, unfolded: bool) -> Piece:
    actions = (Action("fold", "hide R code" if unfolded else "show R code"),)
    return Piece(index, _bounded(call_item(call, unfolded)), actions if call_item(call).folded else ())


def _table(index: int, table: ResultTable, style: Style) -> Iterator[Piece]:
    """A table too large to lay out in a moment shows its first rows and columns."""
    shown = table
    if len(table.shown) > _MOST_COLUMNS:
        shown = replace(table, fields=tuple(table.shown[:_MOST_COLUMNS]))
    items: list[Item]
    if style.publication:
        if len(shown) * len(shown.shown) > _MOST_CELLS:
            shown = first_rows(shown, min(_PREVIEW_ROWS, _MOST_CELLS // len(shown.shown)))
        published = publication_table(shown)
        items = [*published.panels()]
    else:
        lines = console_lines(shown) if len(shown) < _MOST_LINES else None
        if lines is None or len(lines) > _MOST_LINES:
            shown = first_rows(shown, _PREVIEW_ROWS)
            lines = console_lines(shown)
        items = [_bounded(Console(lines))]
    copy = (Action("table", "Copy table"),) if style.publication else ()
    yield from (Piece(index, item, copy) for item in items)
    if style.publication and published.note:
        yield Piece(index, Words(published.footnote, Voice.REMARK))
    actions = []
    if (len(shown), len(shown.shown)) != (len(table), len(table.shown)):
        size = f"{counted(len(table), 'row')} and {counted(len(table.shown), 'column')}"
        actions.append(Action("whole", f"This is only the first part. See all {size}"))
    if table.rows is not None:
        actions.append(Action("rows", "Sort these rows and see them in the plots"))
    if actions:
        yield Piece(index, None, tuple(actions))
