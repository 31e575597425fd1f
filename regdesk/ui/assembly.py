"""Putting the workbench together from the features."""

import importlib
import pkgutil

from regdesk.ui import features
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.shell.main_window import MainWindow
from regdesk.ui.shell.workbench import Workbench

_FOUND = pkgutil.walk_packages(features.__path__, f"{features.__name__}.")
_MODULES = [importlib.import_module(each.name) for each in _FOUND if not each.ispkg]


def assemble(window: MainWindow) -> Workbench:
    """Calls the `install` of every module under `features` that has one."""
    bench = Workbench(window, DataGrid, OutputPane)
    for module in _MODULES:
        if hasattr(module, "install"):
            module.install(bench)
    bench.commands.refresh()
    return bench
