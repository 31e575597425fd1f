"""What the reader did to the data: its notes, and the rows that it excluded."""

from functools import partial

from PySide6.QtWidgets import QDialogButtonBox, QPlainTextEdit

from regdesk.project.edits.rows import with_rows_excluded
from regdesk.ui.features.grid.view import DataGrid
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, named
from regdesk.ui.widgets.dialogs import Form


def install(bench: Workbench) -> None:
    bench.commands.add(
        Command(
            "import-notes",
            "Import &notes…",
            "Data",
            900,
            lambda: ImportNotes(bench).open(),
            enabled=lambda: bool(bench.session.document.import_notes),
            tip="What was skipped, converted or excluded when the data was read",
        )
    )
    bench.pane(DataGrid).clicked.connect(lambda cell: _explain_row(bench, cell.row()))
    bench.pane(DataGrid).verticalHeader().sectionClicked.connect(partial(_explain_row, bench))


def _explain_row(bench: Workbench, line: int) -> None:
    table, shown = bench.session.table, bench.pane(DataGrid).rows.shown_rows
    if 0 <= line < len(shown) and table.reason_excluded(row := int(shown[line])):
        put_back = partial(with_rows_excluded, ids=table.row_ids[row : row + 1], excluded=False)
        bench.window.banner.inform(
            f"Row {row + 1:,} is excluded from every result, because it sums up other rows.",
            {"Put back": partial(bench.session.edit, "Put rows back", put_back)},
            lambda: bench.session.table is table,
        )


class ImportNotes(Form):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window, "Import notes", "How a file is read")
        self.notes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Import notes")
        self.notes.setPlainText("\n\n".join(bench.session.document.import_notes))
        self.set_body(column(self.notes))
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).hide()
        self.resize(640, 380)
