"""Saying how many cases each row stands for."""

from PySide6.QtWidgets import QComboBox

from regdesk.data.column import Kind
from regdesk.data.table import Table
from regdesk.project.document import Document
from regdesk.project.edits.rows import with_table
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, combo_box, label, named, tooltip
from regdesk.ui.widgets.dialogs import Form

_EXPLANATION = (
    "In a table of counts, a row can stand for several identical cases. Every analysis then gives what it "
    "would if each case had a row of its own."
)


def frequencies_box(table: Table) -> QComboBox:
    """Its data is a variable's name, or None."""
    names = [c.name for c in table.columns if c.kind is Kind.NUMERIC and not c.expression]
    choices = [(None, "One case"), *((name, f"As many cases as {name} says") for name in names)]
    box = combo_box(choices, table.frequency_column and table.frequency_column.name)
    box.setToolTip(tooltip(_EXPLANATION))
    return named(box, "Each row is")


def with_frequencies(document: Document, name: str | None) -> Document:
    table = document.table.counted_by(name)
    table.counted()
    return with_table(document, table)


class FrequenciesForm(Form):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window, "Frequencies", "Frequencies")
        self._session, self.box = bench.session, frequencies_box(bench.session.table)
        explanation = label(_EXPLANATION)
        explanation.setWordWrap(True)
        self.set_body(column(explanation, label("Each row is", bold=True), self.box))

    def submit(self) -> None:
        name = self.box.currentData()
        self._session.edit(
            "Set the frequencies",
            lambda document: with_frequencies(document, name),
            self.accept,
            lambda error: self.error.say(str(error)),
        )
