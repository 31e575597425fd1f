"""Starting the window: the start screen at once, and the rest while the user looks at it."""

import gc
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from regdesk.data.isolated import LIBRARIES, prepare_for
from regdesk.ui.loading import ProgramWindow, load_libraries
from regdesk.ui.shell.faults import open_log, report_faults
from regdesk.ui.shell.threads import prepare_for_workers
from regdesk.ui.widgets.theme import start_theme


class _FileEvents(QObject):
    """macOS hands over a double-clicked file as an event, not as an argument."""

    def __init__(self, window: ProgramWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.workbench.open_path(Path(event.file()))
        return False


def launch(file: Path | None) -> int:
    application = QApplication(["regdesk"])
    application.setApplicationName("regdesk")
    application.setDesktopFileName("regdesk")
    start_theme()
    prepare_for_workers(application)
    window = ProgramWindow()
    report_faults(window)
    if sys.platform == "darwin":
        application.installEventFilter(_FileEvents(window))
    window.show()
    loader = threading.Thread(target=load_libraries, daemon=True)

    def finish_when_loaded() -> None:
        if loader.is_alive():
            QTimer.singleShot(10, window, finish_when_loaded)
            return
        # What is loaded stays for good, so no later collection need spend time on it.
        gc.freeze()
        bench = window.workbench
        if file:
            bench.open_path(file)
        else:
            prepare_for(LIBRARIES)

    def start_loading() -> None:
        open_log()
        prepare_for([file.name] if file else [])
        loader.start()
        finish_when_loaded()

    QTimer.singleShot(20, window, start_loading)
    return application.exec()
