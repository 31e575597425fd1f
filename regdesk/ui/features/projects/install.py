"""Saving and opening projects, and recovering unsaved work."""

from regdesk.project.file import SUFFIX
from regdesk.ui.features.projects.files import ProjectFiles
from regdesk.ui.features.projects.recovery import Recovery
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench


def install(bench: Workbench) -> None:
    files = ProjectFiles(bench)
    recovery = Recovery(bench, files)
    bench.openers[SUFFIX] = files.open
    bench.before_leaving = files.before_leaving
    bench.commands.add(
        Command(
            "save",
            "&Save",
            "File",
            200,
            files.save,
            "Ctrl+S",
            "save",
            enabled=bench.has_data,
            toolbar=(110, "Save"),
            tip="Keep the data, models and results in one project file. The data file is left as it is.",
        ),
        Command("save-as", "Save &as…", "File", 210, files.save_as, "Ctrl+Shift+S", enabled=bench.has_data),
        Command("recover", "Reco&ver unsaved work…", "File", 220, recovery.look_again),
    )
