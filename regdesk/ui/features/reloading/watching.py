"""Saying so when a project's data files have moved or changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from regdesk.data.readers import stamp_of
from regdesk.project.document import Document, Source
from regdesk.support.phrases import listed
from regdesk.ui.features.importing.flow import file_filters
from regdesk.ui.features.reloading.rereading import reread
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import choose_file


def check_sources(bench: Workbench) -> None:
    session, sources = bench.session, bench.session.document.sources

    def say(stamps: dict[str, str]) -> None:
        if session.document.sources != sources:
            return
        main = session.document.source
        moved = [source for source in sources if not stamps[source.path]]
        changed = [Path(s.path).name for s in sources if s.stamp and stamps[s.path] not in ("", s.stamp)]
        if changed and main and main not in moved:
            names = listed([f"“{name}”" for name in dict.fromkeys(changed)])
            text = (
                f"Changed since it was read: {names}. The results are still those of the data as it was then."
            )
            bench.window.banner.warn(text, {"Reload": partial(reread, bench)})
        elif moved:
            text = (
                f"“{Path(moved[0].path).name}” is not where it was. The project has its own copy of the data."
            )
            bench.window.banner.inform(
                text, {"Browse…": partial(browse_for, bench, moved[0], partial(check_sources, bench))}
            )

    if sources:
        paths = {source.path for source in sources}
        session.tasks.start("sources", "", lambda: {path: stamp_of(Path(path)) for path in paths}, say)


def browse_for(bench: Workbench, lost: Source, then: Callable[[], object]) -> None:
    def chosen(path: Path) -> None:
        def moved(source: Source) -> Source:
            return replace(source, path=str(path.absolute())) if source.path == lost.path else source

        def change(document: Document) -> Document:
            return document.with_sources(moved)

        bench.session.edit("Find the data file", change, then)

    choose_file(bench.window, f"Where is {Path(lost.path).name}?", file_filters(), chosen)
