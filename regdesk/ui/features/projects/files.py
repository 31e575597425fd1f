"""The open document and its project file: saving, opening, and asking before unsaved work is left."""

import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from regdesk.project.document import Document
from regdesk.project.file import SUFFIX, ChangedElsewhere, open_project, save_project
from regdesk.project.storage.contents import Project, UnreadableProject, View
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.features.projects.results_page import results_page
from regdesk.ui.features.projects.sources import remember_source, with_remembered_source
from regdesk.ui.features.reloading.watching import check_sources
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import ask, choose_destination, tell
from regdesk.ui.widgets.settings import remember_file

Then = Callable[[], object]
_SAVE = "save"
_POLL_MILLISECONDS = 15
_NOTICE_MILLISECONDS = 2500


@dataclass
class LinkedFile:
    """A project file, and its stamp as we last saw it. With no stamp, whatever is there may be replaced."""

    path: Path
    stamp: str | None = None


class ProjectFiles(QObject):
    changed = Signal()
    """The document, or whether and where it is saved."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._session = bench, bench.session
        self.link: LinkedFile | None = None
        self.name = ""
        """Without a suffix."""
        self._saved: Document | None = self._session.document
        self._one_save_at_a_time = threading.Lock()
        self._session.opened.connect(self._start_afresh)
        self._session.changed.connect(self._follow_edit)
        self._history, self._source = self._session.history, self._session.document.source

    @property
    def is_unsaved(self) -> bool:
        return self._session.document is not self._saved

    @property
    def view(self) -> View:
        return View(self._bench.docks.layout_text(), self._session.model_id)

    def _start_afresh(self) -> None:
        """Of newly opened data, only pasted data counts as unsaved: it exists nowhere else."""
        document = self._session.document
        self._history, self.link, self._source = self._session.history, None, document.source
        self.name = Path(document.source.path).stem if document.source else "Untitled"
        self._saved = document if document.source or not document.table.row_count else None
        self._announce()

    def _follow_edit(self) -> None:
        if self._session.history is not self._history:
            return
        source, before = self._session.document.source, self._source
        self._source = source
        if not self.link and source and (before is None or source.path != before.path):
            self.name = Path(source.path).stem
            self._bench.show_name(Path(source.path).name)
        self._announce()

    def _announce(self) -> None:
        window = self._bench.window
        if self.is_unsaved and "[*]" not in window.windowTitle():
            self._bench.show_name(self.name)
        window.setWindowModified(self.is_unsaved)
        self.changed.emit()

    def _once_settled(self, then: Then) -> None:
        """A cell being typed, an edit under way and a save under way all finish first."""
        grid = self._bench.pane(DataGrid)
        if (focused := QApplication.focusWidget()) and grid.isAncestorOf(focused):
            grid.setFocus()
        if self._session.is_editing or _SAVE in self._session.tasks.running:
            QTimer.singleShot(_POLL_MILLISECONDS, self, lambda: self._once_settled(then))
        else:
            then()

    def before_leaving(self, proceed: Then) -> None:
        def decide() -> None:
            if not self.is_unsaved:
                proceed()
                return
            ask(
                self._bench.window,
                "Unsaved work",
                f"Save your work on “{self.name}”?\n\nIf you don't, your changes will be lost.",
                {"Save": lambda: self.save(lambda: self.before_leaving(proceed)), "Don't save": proceed},
            )

        self._once_settled(decide)

    def save(self, then: Then | None = None) -> None:
        self._once_settled(lambda: self._write(self.link, then) if self.link else self.save_as(then))

    def save_as(self, then: Then | None = None) -> None:
        def chosen(path: Path) -> None:
            link = self.link if self.link and self.link.path == path else LinkedFile(path)
            self._once_settled(lambda: self._write(link, then))

        # Qt would take what follows a dot in the name for its suffix.
        suggestion = f"{self.name}{SUFFIX}"
        choose_destination(
            self._bench.window, "Save the project", suggestion, {SUFFIX[1:]: "regdesk project"}, chosen
        )

    def _write(self, link: LinkedFile, then: Then | None) -> None:
        document, view, path = self._session.document, self.view, link.path
        page = results_page(self._session, path.stem, self._bench.pane(OutputPane).report_style)

        def work() -> None:
            # The stamp is noted here, since Cancel may come too late to stop the file being replaced.
            with self._one_save_at_a_time:
                link.stamp = save_project(document, path, page(), view, link.stamp)

        def done(_: None) -> None:
            remember_source(path, document)
            self._adopt(link, document)
            self._bench.window.statusBar().showMessage(f"Saved {path.name}", _NOTICE_MILLISECONDS)
            if then:
                then()

        def failed(error: UserError) -> None:
            answers: dict[str, Then] = {"Save as…": lambda: self.save_as(then)}
            if isinstance(error, ChangedElsewhere):
                answers["Replace it"] = lambda: self._write(LinkedFile(path), then)
            else:
                answers["Try again"] = lambda: self._write(link, then)
            ask(self._bench.window, "The project was not saved", str(error), answers)

        self._session.tasks.start(_SAVE, f"Saving {path.name}", work, done, failed)

    def _adopt(self, link: LinkedFile, saved: Document) -> None:
        self.link, self.name, self._saved = link, link.path.stem, saved
        self._bench.show_name(link.path.name)
        remember_file(link.path)
        self._announce()

    def open(self, path: Path) -> None:
        path = path.absolute()

        def replace_document(project: Project, saved_before: Document | None) -> None:
            if self._saved is not saved_before:
                # The answer to the question was Save, perhaps into this very file.
                self.open(path)
                return
            document = with_remembered_source(path, project.document)
            self._show(document, project.view)
            self._adopt(LinkedFile(path, project.stamp), document)
            check_sources(self._bench)

        saved = self._saved
        self.read(
            f"Opening {path.name}",
            lambda: open_project(path),
            lambda project: self.before_leaving(lambda: replace_document(project, saved)),
            lambda rescued: self.before_leaving(lambda: self.show_unsaved(rescued, f"{path.stem} recovered")),
        )

    def read(
        self,
        title: str,
        work: Callable[[], Project],
        done: Callable[[Project], object],
        rescue: Callable[[Project], object],
    ) -> None:
        def failed(error: UserError) -> None:
            heading = "The project cannot be opened"
            if isinstance(error, UnreadableProject) and (rescued := error.rescued):
                answers = {"Open what can be recovered": lambda: rescue(rescued)}
                ask(self._bench.window, heading, str(error), answers)
            else:
                tell(self._bench.window, heading, str(error))

        self._session.tasks.start("open", title, work, done, failed)

    def show_unsaved(self, project: Project, name: str, link: LinkedFile | None = None) -> None:
        self._show(project.document, project.view)
        self.link, self.name, self._saved = link, name, None
        self._bench.show_name(link.path.name if link else name)
        self._announce()

    def _show(self, document: Document, view: View) -> None:
        self._session.open(document, view.model_id)
        if view.layout:
            self._bench.docks.restore_layout(view.layout)
