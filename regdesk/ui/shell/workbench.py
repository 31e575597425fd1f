"""What features build on: the session, the commands, the docks and the two main panes."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from regdesk.support.errors import UserError
from regdesk.ui.shell.commands import Commands
from regdesk.ui.shell.docks import Docks, Place
from regdesk.ui.shell.main_window import MainWindow
from regdesk.ui.shell.session import Session
from regdesk.ui.shell.shown_figure import ShownFigure
from regdesk.ui.shell.status_bar import StatusBar
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.settings import setting, settings

Pane = TypeVar("Pane", bound=QWidget)


class Workbench(QObject):
    closing = Signal()
    detail_requested = Signal(int, int, int)
    """Explore part of a result in a dock: block id, index in `Result.parts`, and panel of a plot grid."""
    figure_chosen = Signal(ShownFigure)
    """A part of it was double-clicked."""
    reveal_requested = Signal(int)
    """Bring the block with this id into view in the output."""

    def __init__(
        self, window: MainWindow, grid: Callable[[Workbench], QWidget], output: Callable[[Workbench], QWidget]
    ) -> None:
        super().__init__(window)
        self.window = window
        self.session = session = Session(self)
        self.commands = Commands(window)
        self.openers: dict[str, Callable[[Path], object]] = {}
        """By lower-case suffix; the one under "" takes every other file."""
        self.plot_commands: list[tuple[str, Callable[[ShownFigure], object]]] = []
        """Entries of every plot's menu."""
        self.before_leaving: Callable[[Callable[[], object]], object] = lambda proceed: proceed()
        """Call this with whatever would replace or close the open document."""
        self._panes = self._grid, self._output = grid(self), output(self)
        self.pane_commands: dict[QWidget, dict[str, Callable[[], object]]] = {}
        """What cut, copy, paste, select-all and find do in each pane."""
        self.active_pane: QWidget = self._grid
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)
        self.docks = Docks(self._grid)
        self.docks.add("output", "Output", self._output, Place.RIGHT, 100)
        window.pages.addWidget(self.docks)
        window.setStatusBar(StatusBar(session))
        session.opened.connect(self._show_document)
        session.changed.connect(window.banner.recheck)
        session.tasks.failed.connect(self.report)
        for signal in (session.changed, session.model_chosen, session.selection_changed):
            signal.connect(self._refresh_commands)

    def pane(self, kind: type[Pane]) -> Pane:
        """One of the two main panes: `pane(DataGrid)` or `pane(OutputPane)`."""
        return next(pane for pane in self._panes if isinstance(pane, kind))

    def has_data(self) -> bool:
        return self.session.is_open

    def has_model(self) -> bool:
        return self.session.model is not None

    def has_selection(self) -> bool:
        return self.session.selection is not None

    def report(self, error: UserError) -> None:
        self.window.banner.warn(str(error))

    def open_path(self, path: Path) -> None:
        self.openers.get(path.suffix.lower(), self.openers[""])(path)

    def show_name(self, name: str) -> None:
        """Put the open file's name in the title. Qt stars it while `window.isWindowModified()`."""
        self.window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – regdesk")

    def help_topic(self) -> str:
        """The manual's heading for the pane in use, which the pane gives as its `help_topic` property."""
        widget = QApplication.focusWidget()
        while widget is not None and not widget.property("help_topic"):
            widget = widget.parentWidget()
        return "" if widget is None else str(widget.property("help_topic"))

    def _follow_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        for pane in self._panes:
            if (
                focused is not None
                and pane is not self.active_pane
                and (pane is focused or pane.isAncestorOf(focused))
            ):
                self.active_pane = pane
                self.commands.refresh()

    def _refresh_commands(self) -> None:
        self.commands.refresh()

    def _show_document(self) -> None:
        self.window.banner.hide()
        # One opened while a slow file was being read is about the document that has just gone.
        for form in self.window.findChildren(Form):
            form.reject()
        if self.window.pages.currentWidget() is not self.docks:
            self.commands.toolbar.show()
            self.window.pages.setCurrentWidget(self.docks)
            self.docks.restore_layout(setting("layout"))
        self._grid.setFocus()

    def shut_down(self) -> None:
        if self.session.is_open:
            settings().setValue("layout", self.docks.layout_text())
        self.closing.emit()
        self.session.tasks.shut_down()
