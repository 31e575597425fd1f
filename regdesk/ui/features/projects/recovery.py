"""Autosaving this window's work, and offering back what a crash left."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from regdesk.project.recovery.autosave import Autosaver, Work
from regdesk.project.recovery.owners import recovery_root
from regdesk.project.recovery.store import Abandoned, Findings, Origin, find_abandoned, remove
from regdesk.project.storage.contents import Project
from regdesk.support.phrases import counted
from regdesk.ui.features.projects.files import LinkedFile, ProjectFiles
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import label, tooltip
from regdesk.ui.widgets.dialogs import ask, tell
from regdesk.ui.widgets.settings import settings

_TITLE = "Recover unsaved work"
_LOOK_AGAIN_MILLISECONDS = 5000
_LOOKS = 9
"""Enough to outlast the silence after which a window on another machine counts as gone."""


class Recovery(QObject):
    _trouble_changed = Signal(str)

    def __init__(self, bench: Workbench, files: ProjectFiles) -> None:
        super().__init__(bench)
        self._bench, self._files = bench, files
        self._root = settings().presets.recovery_folder or recovery_root()
        self._offered: set[Path] = set()
        self._recovered_from: Path | None = None
        self._is_closed = False
        self._trouble = ""
        self._sign = label("Recovery is off", bold=True)
        self._sign.setContentsMargins(6, 0, 6, 0)
        bench.window.statusBar().addPermanentWidget(self._sign)
        self._sign.hide()
        self._trouble_changed.connect(self._show_trouble, Qt.ConnectionType.QueuedConnection)
        self._autosaver = Autosaver(self._root, self._trouble_changed.emit)
        files.changed.connect(self._keep)
        bench.session.model_chosen.connect(self._keep)
        bench.session.opened.connect(self._repeat_warning)
        bench.closing.connect(self._close)
        QTimer.singleShot(0, self, lambda: self._look(_LOOKS))

    def _keep(self) -> None:
        files, link = self._files, self._files.link
        origin = Origin(files.name, str(link.path), link.stamp or "") if link else Origin(files.name)
        document = self._bench.session.document
        self._autosaver.keep(Work(document, files.view, origin, files.is_unsaved, self._recovered_from))

    def _close(self) -> None:
        self._is_closed = True
        self._autosaver.stop()

    def _show_trouble(self, cause: str) -> None:
        banner = self._bench.window.banner
        if not cause and banner.message.text() == self._trouble:
            banner.hide()
        self._trouble = cause and (
            f"Recovery is off, because regdesk cannot write to {self._root}: {cause}. "
            "A crash would lose whatever you have not saved, so save often."
        )
        self._sign.setToolTip(tooltip(self._trouble))
        self._sign.setVisible(bool(cause))
        self._repeat_warning()

    def _repeat_warning(self) -> None:
        if self._trouble:
            self._bench.window.banner.warn(self._trouble)

    def _look(self, looks_left: int, on_request: bool = False) -> None:
        def found(findings: Findings) -> None:
            fresh = [work for work in findings.abandoned if work.folder not in self._offered]
            self._offered |= {work.folder for work in fresh}
            if fresh and (on_request or looks_left == _LOOKS or not self._is_busy()):
                self._offer(fresh)
            elif fresh:
                self._mention(len(fresh))
            elif on_request:
                tell(self._bench.window, _TITLE, "There is no unsaved work to recover.", warning=False)
            if findings.undecided and looks_left:
                QTimer.singleShot(_LOOK_AGAIN_MILLISECONDS, self, lambda: self._look(looks_left - 1))

        if not self._is_closed:
            self._bench.session.tasks.start("recovery", "", lambda: find_abandoned(self._root), found)

    def _is_busy(self) -> bool:
        """Whether an offer to recover should wait, so as not to catch keys meant for something else."""
        return self._bench.has_data() or QApplication.activeModalWidget() is not None

    def look_again(self) -> None:
        self._offered = {self._recovered_from} if self._recovered_from else set()
        self._look(0, on_request=True)

    def _mention(self, count: int) -> None:
        self._bench.window.banner.warn(
            f"Unsaved work from {counted(count, 'other window')} can be recovered.", {"Show": self.look_again}
        )

    def _offer(self, waiting: list[Abandoned]) -> None:
        if not waiting:
            return
        work, *others = waiting
        when = time.strftime("%d %B at %H:%M", time.localtime(work.time)).lstrip("0")

        def delete() -> None:
            self._bench.session.tasks.start(
                work.folder, "", lambda: remove(work.folder), lambda _: self._offer(others)
            )

        answers = {"Recover": lambda: self._recover(work, len(others)), "Delete it": delete}
        ask(
            self._bench.window,
            _TITLE,
            f"regdesk did not close properly. Your unsaved work on “{work.origin.name}”, "
            f"from {when}, can be recovered.\n\nCancel keeps it for later, under File ▸ {_TITLE}.",
            answers | ({"Show the next": lambda: self._offer(others)} if others else {}),
        )

    def _recover(self, work: Abandoned, others: int) -> None:
        files, origin = self._files, work.origin

        def show(project: Project) -> None:
            link = LinkedFile(Path(origin.path), origin.stamp) if origin.path else None
            files.show_unsaved(project, origin.name, link)
            # Only now, when what the autosaver is given holds the work, may it remove the old copy.
            self._recovered_from = work.folder
            self._keep()
            if others:
                self._mention(others)

        files.read(
            f"Recovering {origin.name}",
            work.read,
            lambda project: files.before_leaving(lambda: show(project)),
            # The old copy stays, since a newer regdesk may make more of it.
            lambda rescued: files.before_leaving(lambda: files.show_unsaved(rescued, origin.name)),
        )
