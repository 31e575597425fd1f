"""The commands of the output pane, of plots, and of exporting the report."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QKeySequence

from regdesk.ui.features.output.block_actions import BlockActions
from regdesk.ui.features.output.context_menu import BLOCK_MENU, show_menu
from regdesk.ui.features.output.controls import BlockButtons, StyleStrip, handle_key
from regdesk.ui.features.output.dragging import RuleDragger
from regdesk.ui.features.output.export_form import ExportForm
from regdesk.ui.features.output.exporting import print_report
from regdesk.ui.features.output.pane import NORMAL_TEXT_SIZE, OutputPane
from regdesk.ui.features.output.panels_form import PanelsForm
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench

_Key = QKeySequence.StandardKey


def install(bench: Workbench) -> None:
    pane, actions = bench.pane(OutputPane), BlockActions(bench)
    page = pane.page
    pane.stack.insertWidget(0, StyleStrip(actions))
    BlockButtons(actions)
    RuleDragger(page.viewport(), actions.grip_at)
    page.anchorClicked.connect(actions.follow)
    page.key_pressed.connect(partial(handle_key, actions))
    page.menu_requested.connect(partial(show_menu, actions))
    bench.pane_commands[pane] = {
        "copy": actions.copy,
        "find": pane.find_bar.open,
        "select-all": page.selectAll,
    }
    page.picture_chosen.connect(actions.change_picture)
    bench.commands.add(
        Command(
            "combine-plots",
            "&Combine plots as panels…",
            "Plots",
            890,
            lambda: PanelsForm(bench).open(),
            enabled=bench.has_data,
        )
    )
    bench.commands.menu(BLOCK_MENU, 600)
    bench.commands.add(*_block_commands(actions), *_view_commands(pane), *_file_commands(bench))


def _block_commands(actions: BlockActions) -> Iterator[Command]:
    """The keys after a tab work only in the pane, so they are shown and not bound."""
    bench, chosen = actions.bench, actions.has_block

    def has_blocks() -> bool:
        return bool(bench.session.document.blocks)

    def collapse_title() -> str:
        block = actions.pane.chosen
        return f"{'Expand' if block and block.collapsed else 'Collapse'} block\tSpace"

    entries: list[tuple[str, str | Callable[[], str], int, Callable[[], object], Callable[[], bool]]] = [
        ("copy-block", "&Copy block", 100, actions.copy_block, chosen),
        ("edit-block", "&Edit block…\tEnter", 110, actions.edit, chosen),
        ("present-block", "&Titles, digits and hidden parts…", 115, actions.present, actions.can_collapse),
        ("collapse-block", collapse_title, 120, actions.collapse, actions.can_collapse),
        (
            "block-up",
            "Move &up\tAlt+Up",
            130,
            partial(actions.move, -1),
            lambda: chosen() and bool(actions.neighbour(-1)),
        ),
        (
            "block-down",
            "Move &down\tAlt+Down",
            140,
            partial(actions.move, 1),
            lambda: chosen() and bool(actions.neighbour(1)),
        ),
        ("remove-block", "&Remove block\tDel", 150, actions.remove, chosen),
        ("add-heading", "Add a &heading…", 200, partial(actions.add_text, "heading"), bench.has_data),
        ("add-note", "Add a &note…", 210, partial(actions.add_text, "note"), bench.has_data),
        ("collapse-all", "Collapse &all", 300, partial(actions.collapse_all, True), has_blocks),
        ("expand-all", "E&xpand all", 310, partial(actions.collapse_all, False), has_blocks),
    ]
    for name, title, order, run, enabled in entries:
        yield Command(name, title, BLOCK_MENU, order, run, enabled=enabled)


def _view_commands(pane: OutputPane) -> Iterator[Command]:
    def resize(size: Callable[[], int]) -> None:
        pane.set_text_size(size())

    for name, title, order, size, key in (
        ("larger-text", "&Larger text", 100, lambda: pane.text_size + 1, _Key.ZoomIn),
        ("smaller-text", "&Smaller text", 110, lambda: pane.text_size - 1, _Key.ZoomOut),
        ("normal-text", "&Normal text", 120, lambda: NORMAL_TEXT_SIZE, "Ctrl+0"),
    ):
        yield Command(name, title, "View", order, partial(resize, size), key)
    yield Command(
        "apa-tables",
        "Results as &APA tables",
        "View",
        130,
        lambda: pane.set_style(replace(pane.report_style, publication=not pane.report_style.publication)),
        checked=lambda: pane.report_style.publication,
    )
    yield Command(
        "in-words",
        "Results in &words",
        "View",
        140,
        lambda: pane.set_style(replace(pane.report_style, words=not pane.report_style.words)),
        checked=lambda: pane.report_style.words,
    )


def _file_commands(bench: Workbench) -> Iterator[Command]:
    yield Command(
        "export-report",
        "&Export report…",
        "File",
        400,
        lambda: ExportForm(bench).open(),
        icon="export",
        enabled=bench.has_data,
        toolbar=(400, "Export report"),
        tip="Write the output as Word, PDF, a web page, text or an R script.",
    )
    yield Command(
        "print",
        "&Print…",
        "File",
        490,
        partial(print_report, bench, lambda: ExportForm(bench, "pdf").open()),
        _Key.Print,
        enabled=lambda: bool(bench.session.document.blocks),
    )
