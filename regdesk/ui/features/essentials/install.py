"""The commands that every desktop program has."""

from functools import partial

from PySide6.QtGui import QAction, QKeySequence

from regdesk import __version__
from regdesk.support.bundled import EXAMPLES
from regdesk.ui.shell.commands import SELECTION_MENU, Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import literal
from regdesk.ui.widgets.dialogs import tell
from regdesk.ui.widgets.manual import show_manual
from regdesk.ui.widgets.settings import recent_files, setting, settings
from regdesk.ui.widgets.theme import choose_theme

_Key = QKeySequence.StandardKey
_ABOUT = f"""regdesk {__version__}
Regression by pointing, with R's output.

Free software under the MIT licence. It never uses the network."""


def install(bench: Workbench) -> None:
    _add_file_commands(bench)
    _add_view_commands(bench)
    session, window = bench.session, bench.window
    bench.commands.add(
        Command(
            "undo",
            lambda: f"Undo {session.history.undo_name or ''}".strip(),
            "Edit",
            100,
            session.undo,
            _Key.Undo,
            "undo",
            enabled=lambda: bool(session.history.undo_name),
            toolbar=(200, "Undo"),
        ),
        Command(
            "redo",
            lambda: f"Redo {session.history.redo_name or ''}".strip(),
            "Edit",
            110,
            session.redo,
            _Key.Redo,
            "redo",
            enabled=lambda: bool(session.history.redo_name),
            toolbar=(210, "Redo"),
        ),
        Command(
            "clear-selection",
            "Clear the selection",
            SELECTION_MENU,
            590,
            lambda: session.select(None),
            "Ctrl+Shift+A",
            enabled=bench.has_selection,
        ),
        Command(
            "manual", "&Manual", "Help", 100, lambda: show_manual(window, bench.help_topic()), "F1", "help"
        ),
        Command("tutorial", "&Tutorial", "Help", 110, lambda: show_manual(window, "Tutorial")),
        Command(
            "about",
            "&About regdesk",
            "Help",
            200,
            lambda: tell(window, "About regdesk", _ABOUT, warning=False),
            role=QAction.MenuRole.AboutRole,
        ),
    )


def _add_file_commands(bench: Workbench) -> None:
    recent = bench.commands.menu("File/Open recent", 150)

    def list_recent() -> None:
        recent.clear()
        for path in recent_files():
            recent.addAction(literal(path.name), partial(bench.open_path, path)).setStatusTip(str(path))
        recent.addSeparator()
        recent.addAction("Forget these files", lambda: settings().remove("recent")).setEnabled(
            bool(recent_files())
        )

    recent.aboutToShow.connect(list_recent)
    for order, example in enumerate(EXAMPLES, start=160):
        tip = f"{example.question} Data: {example.credit}"
        opener = partial(bench.open_path, example.path)
        bench.commands.add(
            Command(f"example-{example.name}", example.name, "File/Open an example", order, opener, tip=tip)
        )
    bench.commands.add(
        Command("quit", "&Quit", "File", 900, bench.window.close, "Ctrl+Q", role=QAction.MenuRole.QuitRole)
    )


def _theme_is(name: str) -> bool:
    return setting("theme", "system") == name


def _add_view_commands(bench: Workbench) -> None:
    themes = (("system", "Follow the &system"), ("light", "&Light"), ("dark", "&Dark"))
    for order, (name, title) in enumerate(themes, start=300):
        command = Command(
            f"theme-{name}",
            title,
            "View/Theme",
            order,
            partial(choose_theme, name),
            checked=partial(_theme_is, name),
        )
        bench.commands.add(command)
    panes = bench.commands.menu("View/Panes", 400)

    def list_panes() -> None:
        for dock in bench.docks.all():
            dock.toggleViewAction().setEnabled(bench.has_data())
            panes.addAction(dock.toggleViewAction())

    panes.aboutToShow.connect(list_panes)
    bench.commands.add(
        Command(
            "next-pane",
            "Go to the &next pane",
            "View",
            410,
            bench.docks.focus_next_pane,
            "F6",
            enabled=bench.has_data,
        ),
        Command("reset-layout", "&Reset the layout", "View", 420, bench.docks.reset, enabled=bench.has_data),
    )
