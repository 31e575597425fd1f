"""The program's window: it shows the start screen at once, and loads everything else later."""

from __future__ import annotations

import importlib
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent

from regdesk.ui.shell.main_window import MainWindow

if TYPE_CHECKING:  # It is slow to import.
    from regdesk.ui.shell.workbench import Workbench

# Two threads importing the same packages from different ends can meet half-made modules.
_ONE_AT_A_TIME = threading.Lock()


def load_libraries() -> None:
    """No module makes a Qt object on import, so a worker may call this."""
    with _ONE_AT_A_TIME:
        for name in ("numpy", "pyarrow.csv", "regdesk.ui.assembly"):
            importlib.import_module(name)
        importlib.import_module("regdesk.engine.special").special()
        importlib.import_module("regdesk.analyses.analysis").catalogue()


def _dropped_file(dragged: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()), None)


class ProgramWindow(MainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._may_close = False
        self._workbench: Workbench | None = None
        self.start_screen.file_chosen.connect(lambda path: self.workbench.open_path(path))
        self.start_screen.command_chosen.connect(lambda name: self.workbench.commands[name].trigger())

    @property
    def workbench(self) -> Workbench:
        """Built on first use."""
        if self._workbench is None:
            load_libraries()
            from regdesk.ui.assembly import assemble

            self._workbench = assemble(self)
        return self._workbench

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_file(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            event.acceptProposedAction()
            self.workbench.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._workbench:
            if not self._may_close:
                self.workbench.before_leaving(self._close_for_good)
            if not self._may_close:
                event.ignore()
                return
            self.workbench.shut_down()
        super().closeEvent(event)

    def _close_for_good(self) -> None:
        self._may_close = True
        self.close()
