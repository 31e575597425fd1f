"""The outer window. It loads nothing heavy, so that the start screen shows at once."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from regdesk.ui.loading import load_libraries
from regdesk.ui.shell.start_screen import StartScreen
from regdesk.ui.widgets.banner import Banner
from regdesk.ui.widgets.basics import column, holding
from regdesk.ui.widgets.settings import setting, settings

if TYPE_CHECKING:
    from regdesk.ui.shell.workbench import Workbench

_MENUS = ("&File", "&Edit", "&Data", "&Model", "&Analyse", "&Plots", "&Learn", "&View", "&Help")


def _dropped_file(dragged: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()), None)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("regdesk")
        self.setAcceptDrops(True)
        self.menus = {title.replace("&", ""): self.menuBar().addMenu(title) for title in _MENUS}
        self.banner = Banner()
        self.start_screen = StartScreen()
        self.start_screen.file_chosen.connect(lambda path: self.workbench.open_path(path))
        self.start_screen.command_chosen.connect(lambda name: self.workbench.commands[name].trigger())
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_screen)
        layout = column(self.banner, self.pages, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(holding(layout))
        self._may_close = False
        room = self.screen().availableGeometry()
        if not self.restoreGeometry(QByteArray.fromBase64(setting("geometry").encode())):
            self.resize(min(room.width(), 1500), min(room.height() - 28, 900))

    @cached_property
    def workbench(self) -> Workbench:
        """Built on first use."""
        load_libraries()
        from regdesk.ui.shell.workbench import Workbench

        return Workbench(self)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_file(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            event.acceptProposedAction()
            self.workbench.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if "workbench" in vars(self):
            if not self._may_close:
                self.workbench.before_leaving(self._close_for_good)
            if not self._may_close:
                event.ignore()
                return
            self.workbench.shut_down()
        settings().setValue("geometry", self.saveGeometry().toBase64().toStdString())
        event.accept()

    def _close_for_good(self) -> None:
        self._may_close = True
        self.close()
