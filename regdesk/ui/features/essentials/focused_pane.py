"""Edit commands that go to the grid or the output, whichever was used last."""

from functools import partial

from PySide6.QtGui import QKeySequence

from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench

_Key = QKeySequence.StandardKey
_COMMANDS = (
    ("cut", "Cu&t", 200, _Key.Cut, ""),
    ("copy", "&Copy", 210, _Key.Copy, "copy"),
    ("paste", "&Paste", 220, _Key.Paste, "paste"),
    ("select-all", "Select &all", 240, _Key.SelectAll, ""),
    ("find", "&Find…", 300, _Key.Find, "find"),
)


def install(bench: Workbench) -> None:
    def can(name: str) -> bool:
        return bench.has_data() and name in bench.pane_commands.get(bench.active_pane, {})

    def run(name: str) -> None:
        bench.pane_commands[bench.active_pane][name]()

    for name, title, order, key, icon in _COMMANDS:
        bench.commands.add(
            Command(name, title, "Edit", order, partial(run, name), key, icon, partial(can, name))
        )
