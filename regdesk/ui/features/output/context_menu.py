"""The output's own menu: what can be done with the number, table or plot at a place, and with its block."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMenu

from regdesk.report.items import shown_parts
from regdesk.results.digits import untypeset
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.result import Layout, Part, RCall, Reading, ResultTable, Sentence
from regdesk.ui.features.output import copying
from regdesk.ui.features.output.block_actions import BlockActions
from regdesk.ui.features.output.sections import Section
from regdesk.ui.features.output.whole_table import WholeTable
from regdesk.ui.widgets.basics import literal, one_time_menu

BLOCK_MENU = "Edit/Output"
_MOST_LISTED = 12

Entry = tuple[str, Callable[[], object]]


def show_menu(actions: BlockActions, where: QPoint, cursor: QTextCursor | None = None) -> None:
    """For the place of the cursor, or else for the chosen block."""
    page = actions.pane.page
    if cursor and (there := page.sections.at(cursor.position())):
        actions.pane.choose(there.block_id)
    menu = one_time_menu(page)
    section = page.sections.of(page.chosen_id)
    if section and not section.status:
        if cursor and page.textCursor().hasSelection():
            menu.addAction("Copy the selected text", actions.copy)
        if cursor and (number := page.number_at(cursor)):
            text = untypeset(number.selectedText()).replace(" ", "")
            menu.addAction(f"Copy {text}", partial(copying.copy_text, text.replace(",", "")))
        _add_parts(menu, actions, section, section.index_at(cursor.position()) if cursor else -1)
        menu.addSeparator()
    actions.bench.commands.refresh()
    menu.addActions(actions.bench.commands.menu(BLOCK_MENU).actions())
    menu.popup(where)


def _add_parts(menu: QMenu, actions: BlockActions, section: Section, index: int) -> None:
    """The part at the place; where that offers nothing, a submenu for each table and plot of the block."""
    entries = list(_entries(actions, section, section.part(index)))
    for title, run in entries:
        menu.addAction(title, run)
    if entries or section.content is None:
        return
    parts = [
        part
        for _, part in shown_parts(section.content.result, actions.pane.report_style)
        if isinstance(part, Plot | PlotGrid)
        or (isinstance(part, ResultTable) and part.layout is not Layout.HIDDEN)
    ]
    for part in parts[:_MOST_LISTED]:
        submenu = menu.addMenu(
            literal(f"{'Table' if isinstance(part, ResultTable) else 'Plot'}: {part.title[:50]}")
        )
        for title, run in _entries(actions, section, part):
            submenu.addAction(title, run)


def _entries(actions: BlockActions, section: Section, part: Part | None) -> Iterator[Entry]:
    bench = actions.bench
    match part:
        case RCall(code):
            yield "Copy the R code", partial(copying.copy_text, code)
        case Sentence():
            yield "Copy the sentence", partial(actions.copy_sentence, part)
        case ResultTable():
            published = part if actions.pane.report_style.publication else _for_readers(section, part)
            for title, make in (
                ("Copy table for Word or Excel", partial(copying.as_table, published)),
                ("Copy table as text", partial(copying.as_text, part, actions.pane.report_style)),
                ("Copy table as LaTeX", partial(copying.as_latex, published)),
            ):
                yield title, partial(actions.copy_later, "the table", make)
            yield "See every row and more digits…", lambda: WholeTable(bench, part).open()
        case Plot() | PlotGrid():
            if section.content and (
                shown := actions.figure(section, section.content.result.parts.index(part))
            ):
                yield from ((title, partial(run, shown)) for title, run in bench.plot_commands)
    if section.content and isinstance(part, ResultTable | Plot | PlotGrid | Sentence | Reading):
        index = section.content.result.parts.index(part)
        if isinstance(part, ResultTable):
            yield (
                "Change title, columns and digits…",
                partial(actions.present, section.content.result.parts.index(published)),
            )
        yield "Hide", partial(actions.hide, section, index)


def _for_readers(section: Section, table: ResultTable) -> ResultTable:
    """The table that takes this one's place in a paper."""
    parts = section.content.result.parts if section.content else ()
    return next(
        (each for each in parts if isinstance(each, ResultTable) and table.name in each.replaces), table
    )
