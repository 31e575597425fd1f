"""Opening a data file or pasted cells."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut

from regdesk.data.readers import Imported
from regdesk.data.readers.options import ImportOptions
from regdesk.project.document import Document, Source
from regdesk.project.edits.rows import with_totals_put_back
from regdesk.support.bundled import RESOURCES
from regdesk.support.phrases import counted
from regdesk.ui.features.importing.attempt import source_name
from regdesk.ui.features.importing.flow import file_filters, import_data
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.dialogs import choose_file, tell
from regdesk.ui.widgets.settings import remember_file

_BANNER_CHARACTERS = 320


def install(bench: Workbench) -> None:
    def browse(preview: bool = False) -> None:
        if preview:
            choose_file(
                bench.window, "Open with a preview", file_filters(), partial(open_data, bench, preview=True)
            )
        else:
            choose_file(bench.window, "Open", file_filters(*filter(None, bench.openers)), bench.open_path)

    bench.openers[""] = partial(open_data, bench)
    QShortcut(QKeySequence.StandardKey.Paste, bench.window.start_screen, partial(_paste, bench))
    bench.commands.add(
        Command(
            "open",
            "&Open…",
            "File",
            110,
            browse,
            QKeySequence.StandardKey.Open,
            "open",
            toolbar=(100, "Open"),
        ),
        Command(
            "open-with-preview",
            "Open with a pre&view…",
            "File",
            120,
            partial(browse, preview=True),
            tip="Choose the sheet, range, header, separator, decimal mark, missing marks and types",
        ),
        Command("open-pasted", "Open pasted &cells", "File", 130, partial(_paste, bench), icon="paste"),
    )


def _paste(bench: Workbench) -> None:
    copied = QGuiApplication.clipboard().mimeData()
    if copied and (files := [url.toLocalFile() for url in copied.urls() if url.isLocalFile()]):
        bench.open_path(Path(files[0]))
    elif copied and copied.text().strip():
        open_data(bench, copied.text())
    else:
        tell(
            bench.window,
            "Nothing to paste",
            "Select the cells in your spreadsheet, with their headings, and copy them. Then paste again.",
            warning=False,
        )


def open_data(
    bench: Workbench,
    source: Path | str,
    options: ImportOptions | None = None,
    preview: bool = False,
    then: Callable[[], object] = lambda: None,
) -> None:
    def show(imported: Imported) -> None:
        _show(bench, source, imported)
        then()

    def done(imported: Imported) -> None:
        bench.before_leaving(partial(show, imported))

    import_data(bench.window, bench.session.tasks, source, done, options, preview)


def _show(bench: Workbench, source: Path | str, imported: Imported) -> None:
    origin = (
        Source(str(source.absolute()), imported.options, imported.stamp) if isinstance(source, Path) else None
    )
    bench.session.open(Document.of(imported, origin))
    bench.show_name(source_name(source))
    if isinstance(source, Path) and not source.is_relative_to(RESOURCES):
        remember_file(source)
    if imported.notices:
        # A file is read again into the open work, which keeps the models made meanwhile.
        reopen = partial(open_data, bench, source, imported.options, preview=True)
        review = bench.commands["import-settings"].trigger if origin else reopen
        offers: dict[str, Callable[[], object]] = {"See how it was read…": review}
        if imported.table.set_aside:
            offers["Put back"] = partial(bench.session.edit, "Put rows back", with_totals_put_back)
        if imported.na_among_labels:
            options = replace(imported.options, not_missing=(*imported.options.not_missing, "NA"))
            offers["Make NA a level"] = partial(open_data, bench, source, options)
        excluded = bench.session.document.excluded_ids
        bench.window.banner.inform(
            _in_brief(imported.notices), offers, lambda: excluded <= bench.session.document.excluded_ids
        )


def _in_brief(notices: tuple[str, ...]) -> str:
    shown = len(notices)
    while shown > 1 and sum(map(len, notices[:shown])) > _BANNER_CHARACTERS:
        shown -= 1
    more = [f"({counted(len(notices) - shown, 'more note')}.)"] if shown < len(notices) else []
    return " ".join([*notices[:shown], *more])
