"""The outer window. It loads nothing heavy, so that the start screen shows at once."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from regdesk.ui.shell.start_screen import StartScreen
from regdesk.ui.widgets.banner import Banner
from regdesk.ui.widgets.basics import column, holding
from regdesk.ui.widgets.settings import setting, settings

_MENUS = ("&File", "&Edit", "&Data", "&Model", "&Analyse", "&Plots", "&Learn", "&View", "&Help")


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("regdesk")
        self.menus = {title.replace("&", ""): self.menuBar().addMenu(title) for title in _MENUS}
        self.banner = Banner()
        self.start_screen = StartScreen()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_screen)
        layout = column(self.banner, self.pages, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(holding(layout))
        room = self.screen().availableGeometry()
        if not self.restoreGeometry(QByteArray.fromBase64(setting("geometry").encode())):
            self.resize(min(room.width(), 1500), min(room.height() - 28, 900))

    def closeEvent(self, event: QCloseEvent) -> None:
        settings().setValue("geometry", self.saveGeometry().toBase64().toStdString())
