"""Commands of the output pane."""

from PySide6.QtGui import QKeySequence

from regdesk.ui.commands import Command
from regdesk.ui.workbench import Workbench

_Key = QKeySequence.StandardKey


def install(bench: Workbench) -> None:
    pane = bench.output
    bench.pane_commands[pane] = {
        "copy": pane.page.copy,
        "find": pane.find_text,
        "select-all": pane.page.selectAll,
    }
    bench.commands.add(
        Command(
            "larger-text",
            "&Larger text",
            "View",
            100,
            lambda: pane.set_text_size(pane.text_size + 1),
            _Key.ZoomIn,
        ),
        Command(
            "smaller-text",
            "&Smaller text",
            "View",
            110,
            lambda: pane.set_text_size(pane.text_size - 1),
            _Key.ZoomOut,
        ),
    )
