"""Importing everything that the start screen does not need."""

import importlib
import threading

# Two threads importing the same packages from different ends can meet half-made modules.
_ONE_AT_A_TIME = threading.Lock()


def load_libraries() -> None:
    """No module makes a Qt object on import, so a worker may call this."""
    with _ONE_AT_A_TIME:
        for name in ("numpy", "pyarrow.csv", "regdesk.ui.plots.canvas", "scipy.special"):
            importlib.import_module(name)
        importlib.import_module("regdesk.ui.shell.workbench").feature_modules()
        importlib.import_module("regdesk.analyses.analysis").catalogue()
