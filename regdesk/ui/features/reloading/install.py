"""The File menu's commands for the data file."""

import os
from functools import partial
from pathlib import Path

from regdesk.ui.features.reloading.rereading import reread, use_another_file
from regdesk.ui.features.reloading.watching import browse_for
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import ask


def install(bench: Workbench) -> None:
    def has_source() -> bool:
        return bench.session.document.source is not None

    def reload(preview: bool = False) -> None:
        source = bench.session.document.source
        assert source is not None

        def go_on(is_there: bool) -> None:
            if is_there:
                reread(bench, preview)
                return
            path = Path(source.path)
            text = f"“{path.name}” was not found in {path.parent}. It may have been moved or renamed."
            browse = partial(browse_for, bench, source, partial(reread, bench, preview))
            ask(bench.window, "The file cannot be reloaded", text, {"Browse…": browse})

        bench.session.tasks.start("sources", "", partial(os.path.exists, source.path), go_on)

    bench.commands.add(
        Command(
            "reload",
            "Re&load the data file",
            "File",
            300,
            reload,
            "F5",
            enabled=has_source,
            tip="Read the data file again, keeping models, computed variables, filters and reshaping",
        ),
        Command(
            "another-file",
            "&Use another data file…",
            "File",
            305,
            partial(use_another_file, bench),
            enabled=lambda: bool(bench.session.table.columns),
            tip="Run the whole project on a new file of the same layout",
        ),
        Command(
            "import-settings", "&Import settings…", "File", 310, partial(reload, True), enabled=has_source
        ),
    )
