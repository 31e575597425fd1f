"""What the user can do to a block of the output, and to its tables and figures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QUrl

from regdesk.project.document import Block, Document
from regdesk.project.presentation import Presentation
from regdesk.project.results import title_of
from regdesk.results.digits import Digits
from regdesk.results.own_text import OWN_TEXTS, own_text
from regdesk.results.plots import Figure, Plot, PlotGrid
from regdesk.results.readable import readable
from regdesk.results.result import Offer, Result, ResultTable, Sentence
from regdesk.support.errors import UserError
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.output import copying
from regdesk.ui.features.output.dragging import Grip, grip_on
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.features.output.panels_form import PanelsForm
from regdesk.ui.features.output.presentation_form import PresentationForm
from regdesk.ui.features.output.sections import Section
from regdesk.ui.features.output.text_form import TextForm
from regdesk.ui.features.output.whole_table import WholeTable
from regdesk.ui.plots.parts import part_of
from regdesk.ui.plots.picking import link_at
from regdesk.ui.shell.shown_figure import ShownFigure, figure_in
from regdesk.ui.shell.steps import take_step
from regdesk.ui.shell.workbench import Workbench

_NEWS_MS = 4000


def announce(bench: Workbench, text: str) -> None:
    bench.window.statusBar().showMessage(text, _NEWS_MS)


class BlockActions:
    """Methods without arguments act on the chosen block."""

    def __init__(self, bench: Workbench) -> None:
        self.bench, self._session = bench, bench.session
        self.pane = bench.pane(OutputPane)
        self._page = self.pane.page

    def has_block(self) -> bool:
        return self.pane.chosen is not None

    def can_collapse(self) -> bool:
        return self.pane.chosen is not None and self.pane.chosen.analysis not in OWN_TEXTS

    def neighbour(self, step: int) -> Block | None:
        """The block above or below the chosen one; with none chosen, the first or the last."""
        ids = [block.id for block in self._session.document.blocks]
        chosen = self._page.chosen_id
        place = ids.index(chosen) + step if chosen in ids else 0 if step > 0 else len(ids) - 1
        return self._session.document.blocks[place] if 0 <= place < len(ids) else None

    def _change(
        self,
        name: str,
        change: Callable[[Document, Block], Document],
        done: Callable[[], object] | None = None,
        block_id: int | None = None,
    ) -> None:
        wanted = self._page.chosen_id if block_id is None else block_id

        def apply(document: Document) -> Document:
            block = document.block(wanted)
            return change(document, block) if block else document

        self._session.edit(name, apply, done)

    def go(self, step: int) -> None:
        if block := self.neighbour(step):
            self.pane.reveal(block.id)

    def move(self, step: int) -> None:
        def moved(document: Document, block: Block) -> Document:
            return document.with_block_moved(block, document.blocks.index(block) + step)

        if (block := self.pane.chosen) and self.neighbour(step):
            self._change(f"Move {title_of(block)}", moved, lambda: self.pane.reveal(block.id))

    def collapse(self) -> None:
        if (block := self.pane.chosen) and self.can_collapse():
            self._change(
                f"{'Expand' if block.collapsed else 'Collapse'} {title_of(block)}",
                lambda document, old: document.with_block(replace(old, collapsed=not old.collapsed)),
            )

    def collapse_all(self, collapsed: bool) -> None:
        def changed(document: Document) -> Document:
            blocks = tuple(replace(block, collapsed=collapsed) for block in document.blocks)
            return document if blocks == document.blocks else replace(document, blocks=blocks)

        self._session.edit("Collapse all" if collapsed else "Expand all", changed)

    def remove(self) -> None:
        if block := self.pane.chosen:
            following = self.neighbour(1) or self.neighbour(-1)
            self._change(
                f"Remove {title_of(block)}",
                lambda document, old: document.without_block(old.id),
                lambda: self.pane.choose(following.id if following else None),
            )

    def add_text(self, name: str) -> None:
        TextForm(self.bench, name).open()

    def edit(self) -> None:
        if block := self.pane.chosen:
            if block.analysis in OWN_TEXTS:
                TextForm(self.bench, block.analysis, block).open()
                return
            if block.panels:
                PanelsForm(self.bench, block).open()
                return
            try:
                open_form(self.bench, block.analysis, block)
            except UserError as error:
                self.bench.report(error)

    def figure(self, section: Section, index: int) -> ShownFigure | None:
        computed = section.shown[0].computed if section.shown else None
        return figure_in(section.block_id, computed.result, index) if computed else None

    def change_picture(self, at: QPoint) -> None:
        if not (hit := self._page.picture_at(at)):
            return
        section, slot, point = hit
        drawn = self._page.pictures.of(slot, self._page.devicePixelRatio())
        if not section.status and (shown := self.figure(section, slot.index)):
            self.bench.figure_chosen.emit(
                replace(shown, picked=part_of(shown.figure, drawn[1] if drawn else (), point))
            )

    def hide(self, section: Section, index: int) -> None:
        assert section.content
        key = section.content.result.keys[index]

        def changed(document: Document, block: Block) -> Document:
            look = replace(block.presentation.of(key), hidden=True)
            return document.with_block(
                replace(block, presentation=block.presentation.with_look(key, None, look))
            )

        self._change("Hide part of a result", changed, block_id=section.block_id)

    def present(self, index: int = -1) -> None:
        """Open the form for the chosen block's titles, digits and hidden parts, at one of its parts."""
        block = self.pane.chosen
        if not (block and (computed := self._session.results.latest(block.id))):
            return

        def apply(presentation: Presentation, digits: Digits | None) -> None:
            before = block.presentation, self._session.document.digits
            if (presentation, digits) == before:
                return
            if (presentation.of_tables, digits) != (before[0].of_tables, before[1]):
                self.pane.set_style(replace(self.pane.report_style, publication=True))
            self._change(
                "Change titles, digits and hidden parts",
                lambda document, old: replace(
                    document.with_block(replace(old, presentation=presentation)), digits=digits
                ),
                block_id=block.id,
            )

        def open_form_on(result: Result) -> None:
            key = result.keys[index] if 0 <= index < len(result.parts) else ""
            PresentationForm(self.bench, result, block.presentation, apply, key).open()

        self._session.tasks.start("presentation", "", partial(readable, computed.result), open_form_on)

    def copy_later(self, what: str, make: Callable[[], copying.Copied]) -> None:
        copying.copy_later(self._session.tasks, make, lambda: announce(self.bench, f"Copied {what}."))

    def copy_sections(self, sections: list[Section]) -> None:
        if any(section.status for section in sections):
            self.bench.report(copying.STALE)
        elif results := [section.content.result for section in sections if section.content]:
            one = "the text" if own_text(results[0]) else "the result"
            make = partial(copying.as_report, results, self.pane.report_style)
            self.copy_later(one if len(results) == 1 else f"{len(results)} blocks", make)

    def copy_block(self) -> None:
        if section := self._page.sections.of(self._page.chosen_id):
            self.copy_sections([section])

    def copy(self) -> None:
        """The selected text, or else the chosen block. Whole blocks keep their tables and plots."""
        selection = self._page.textCursor()
        start, end = selection.selectionStart(), selection.selectionEnd()
        touched = self._page.sections.touched_by(selection)
        if start == end:
            self.copy_block()
        elif touched and start <= touched[0].start and touched[-1].end <= end:
            self.copy_sections(touched)
        elif copying.is_stale(selection, self._page.sections):
            self.bench.report(copying.STALE)
        else:
            self._page.copy()

    def copy_sentence(self, sentence: Sentence) -> None:
        copying.copy_sentence(sentence.runs)
        announce(self.bench, "Copied the sentence.")

    def follow(self, link: QUrl) -> None:
        section = self._page.sections.at(self._page.textCursor().position())
        if self._page.last_click is not None:
            section = self._page.sections.at_height(self._page.last_click.y() + self._page.scrolled.y())
        if section is None:
            return
        self.pane.choose(section.block_id)
        action, index = link.scheme(), int(link.path())
        part = section.part(index)
        if action == "collapse":
            self.collapse()
        elif action == "fold":
            self.pane.toggle_fold(section.block_id, index)
        elif action == "presentation":
            self.present()
        elif action == "retry":
            self._session.results.retry()
        elif action == "stop" and (stage := section.stage):
            self._change(f"Stop at {stage.count:,} {stage.noun}", lambda *now: stage.of(*now)[0])
        elif section.status:
            announce(self.bench, "This result is being updated. Try again in a moment.")
        elif isinstance(part, Offer):
            take_step(self.bench, part.step)
        elif isinstance(part, Sentence):
            self.copy_sentence(part)
        elif isinstance(part, Plot | PlotGrid):
            self._explore(section, index, part)
        elif isinstance(part, ResultTable) and action == "table":
            self.copy_later("the table", partial(copying.as_table, part))
        elif isinstance(part, ResultTable) and action == "whole":
            WholeTable(self.bench, part).open()
        else:
            self.bench.detail_requested.emit(section.block_id, index, 0)

    def grip_at(self, at: QPointF) -> Grip | None:
        hit = self._page.picture_at(at.toPoint())
        if hit and (drawn := self._page.pictures.of(hit[1], self._page.devicePixelRatio())):
            grips = (grip_on(self._session, hit[0].block_id, *panel, at, at - hit[2]) for panel in drawn[1])
            return next(filter(None, grips), None)
        return None

    def _explore(self, section: Section, index: int, figure: Figure) -> None:
        click, panel = self._page.last_click, 0
        hit = None if click is None else self._page.picture_at(click)
        if hit and (drawn := self._page.pictures.of(hit[1], self._page.devicePixelRatio())):
            for plot, view in drawn[1]:
                if link := link_at(plot, view, hit[2]) if view.rect.contains(hit[2]) else None:
                    take_step(self.bench, link)
                    return
                if view.rect.contains(hit[2]) and isinstance(figure, PlotGrid):
                    panel = figure.plots.index(plot)
        self.bench.detail_requested.emit(section.block_id, index, panel)
