"""Read without a question where the data is clear, and through the preview where it is not."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from regdesk.data.readers import Imported
from regdesk.data.readers.formats import FORMATS
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.reading import WrongChoice
from regdesk.support.errors import UserError
from regdesk.ui.features.importing.attempt import Attempt, attempt, source_name
from regdesk.ui.features.importing.preview import ImportPreview
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.dialogs import ask, tell

_FAILED = "The data cannot be opened"


def import_data(
    parent: QWidget,
    tasks: Tasks,
    source: Path | str,
    done: Callable[[Imported], object],
    options: ImportOptions | None = None,
    preview: bool = False,
    sheets_in_use: Collection[str | None] = (),
) -> None:
    """`source` is a file or pasted text. `done` is not called where it cannot be read or the user cancels."""

    def finish(tried: Attempt) -> None:
        result = tried.result

        def show_preview() -> None:
            ImportPreview(parent, tasks, tried, done).open()

        unused = [sheet for sheet in tried.reading.sheets if sheet not in sheets_in_use]
        if isinstance(result, Imported) and result.options.sheet in sheets_in_use and unused:
            import_data(parent, tasks, source, done, ImportOptions(sheet=unused[0]), preview=True)
        elif isinstance(result, Imported) and not (
            preview or result.several_tables or tried.reading.questions
        ):
            done(result)
        elif isinstance(result, UserError) and _lacks_sheet(tried):
            import_data(parent, tasks, source, done, replace(tried.options, sheet=None), preview=True)
        elif isinstance(result, Imported) or tried.reading.questions or (preview and tried.reading.choices):
            show_preview()
        elif isinstance(result, WrongChoice):
            ask(parent, _FAILED, str(result), {"Choose how to read it…": show_preview})
        else:
            tell(parent, _FAILED, str(result))

    tasks.start(
        ("import", id(parent)),
        f"Reading {source_name(source)}",
        lambda: attempt(source, options or ImportOptions()),
        finish,
        lambda error: tell(parent, _FAILED, str(error)),
        owner=parent,
    )


def _lacks_sheet(tried: Attempt) -> bool:
    return bool(
        tried.options.sheet and tried.reading.sheets and tried.options.sheet not in tried.reading.sheets
    )


def file_filters(*project_endings: str) -> list[str]:
    """For `choose_file`."""
    kinds = {format_.name[0].upper() + format_.name[1:]: format_.endings for format_ in FORMATS}
    kinds |= {"Projects": project_endings} if project_endings else {}
    everything = tuple(ending for endings in kinds.values() for ending in endings)
    kinds = {"Data and projects" if project_endings else "Data": everything, **kinds}
    return [*(f"{name} (*{' *'.join(endings)})" for name, endings in kinds.items()), "All files (*)"]
