"""The commands that open the search box and the guide to models."""

from regdesk.ui.features.finding.entries import SEARCH
from regdesk.ui.features.finding.guide import TITLE, ModelGuide
from regdesk.ui.features.finding.search_box import SearchBox
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench


def install(bench: Workbench) -> None:
    bench.commands.add(
        Command(
            SEARCH,
            "&Search for anything…",
            "Help",
            90,
            lambda: SearchBox(bench).open(),
            "Ctrl+K",
            "find",
            toolbar=(900, "Search"),
            tip="Find any command, model or section of the manual, by your own word for it (Ctrl+K)",
        ),
        Command(
            "which-model",
            f"&{TITLE}",
            "Model",
            110,
            lambda: ModelGuide(bench).open(),
            icon="help",
            tip="Answer two or three questions, and the builder opens with the right kind of model.",
        ),
    )
