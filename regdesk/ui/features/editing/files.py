"""A new sheet, and exporting the data."""

from functools import partial
from pathlib import Path

import numpy as np

from regdesk.data.table import Table
from regdesk.data.writers import FORMATS, write_table
from regdesk.project.document import Document
from regdesk.project.file import protect_source
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.dialogs import ask, choose_destination, tell

_HOW_TO_TYPE = (
    "Type the variables' names with Tab between them, and press Enter. Then type each row the same way. "
    "Or paste cells from a spreadsheet."
)


def new_sheet(editor: DataEditor) -> None:
    def begin() -> None:
        editor.session.open(Document(Table.of([])))
        editor.bench.show_name("Untitled")
        editor.inform(_HOW_TO_TYPE)
        editor.grid.begin_naming(0)

    editor.bench.before_leaving(begin)


def export_data(editor: DataEditor) -> None:
    session, window = editor.session, editor.bench.window

    def write(every_row: bool, path: Path) -> None:
        document, table = session.document, session.table

        def work() -> list[str]:
            protect_source(document, path)
            rows = np.flatnonzero(table.included())
            return write_table(table if every_row else Table.of(c.take(rows) for c in table.columns), path)

        count = table.row_count - (0 if every_row else table.excluded_count)
        news = f"Exported {counted(count, 'row')} to “{path.name}”."
        session.tasks.start(
            ("export", path),
            f"Exporting {path.name}",
            work,
            lambda notices: editor.inform(" ".join([news, *notices])),
            lambda error: tell(window, "The data cannot be exported", str(error)),
        )

    def choose(every_row: bool) -> None:
        name = f"{session.table.name} export"
        choose_destination(window, "Export data", name, FORMATS, partial(write, every_row))

    if not (out := session.table.excluded_count):
        choose(every_row=True)
        return
    text = f"Filtered out or excluded: {counted(out, 'row')}. Which rows do you want in the file?"
    ask(
        window,
        "Export data",
        text,
        {"All rows": partial(choose, True), "Only the rows in use": partial(choose, False)},
    )
