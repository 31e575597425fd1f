"""Opening a data file."""

from pathlib import Path

from PySide6.QtGui import QKeySequence

from regdesk.bundled import RESOURCES
from regdesk.data.readers import Imported, read_table
from regdesk.project.document import Document, Source
from regdesk.ui.commands import Command
from regdesk.ui.dialogs import choose_file, tell
from regdesk.ui.settings import remember_file
from regdesk.ui.workbench import Workbench


def install(bench: Workbench) -> None:
    def read(path: Path) -> None:
        bench.session.tasks.start(
            "open",
            f"Opening {path.name}",
            lambda: read_table(path),
            lambda imported: bench.before_leaving(lambda: show(path, imported)),
            lambda error: tell(bench.window, "The file cannot be opened", str(error)),
        )

    def show(path: Path, imported: Imported) -> None:
        bench.session.open(Document(imported.table, Source(str(path.absolute()), imported.options)))
        bench.show_name(path.name)
        if not path.is_relative_to(RESOURCES):
            remember_file(path)
        if imported.notices:
            bench.window.banner.inform(" ".join(imported.notices))

    def browse() -> None:
        choose_file(
            bench.window, "Open", ["Data and projects (*.csv *.regdesk)", "All files (*)"], bench.open_path
        )

    bench.openers[""] = read
    bench.commands.add(
        Command(
            "open",
            "&Open…",
            "File",
            110,
            browse,
            QKeySequence.StandardKey.Open,
            "open",
            toolbar=(100, "Open"),
        )
    )
