"""Starting edits, with the questions and notices that they raise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from regdesk.data.convention import Ambiguity, Convention
from regdesk.data.table import Table
from regdesk.formula.frame import describe_rows
from regdesk.project.derived import undefined_rows
from regdesk.project.document import Document
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.grid.view import DataGrid, selected_variables
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.banner import Offers
from regdesk.ui.widgets.dialogs import ask
from regdesk.ui.widgets.variables import VariableList

Failed = Callable[[UserError], object]


def undefined_values_notice(table: Table, before: Table) -> str:
    """Names the computed columns whose number of undefined values has changed."""
    notices, earlier = [], {column.name: column for column in before.columns}
    for column in table.columns:
        old = earlier.get(column.name)
        if not column.expression or column is old or not len(rows := undefined_rows(column, table)):
            continue
        if old is None or not old.expression or len(undefined_rows(old, before)) != len(rows):
            values = counted(len(rows), "value")
            notices.append(f"{column.name} has {values} undefined, left as missing: {describe_rows(rows)}.")
    return " ".join(notices[:3])


class DataEditor(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.bench, self.session, self.grid = bench, bench.session, bench.pane(DataGrid)
        self.variables = VariableList()
        self.convention = Convention()
        """What the user has said about text that reads two ways."""
        self.session.opened.connect(lambda: setattr(self, "convention", Convention()))

    @staticmethod
    def of(bench: Workbench) -> "DataEditor":
        editor = bench.window.findChild(DataEditor)
        assert editor is not None
        return editor

    def selected_names(self) -> list[str]:
        return selected_variables(self.grid, self.variables)

    def several_names(self) -> list[str]:
        """The same, unless there is only one."""
        names = self.selected_names()
        return names if len(names) > 1 else []

    def apply(
        self,
        name: str,
        change: Callable[[Document], Document],
        done: Callable[[], object] | None = None,
        failed: Failed | None = None,
    ) -> None:
        """`change` should read `self.convention` as it runs, since it is tried again after a question."""
        notices = ""

        def work(document: Document) -> Document:
            nonlocal notices
            changed = change(document)
            notices = undefined_values_notice(changed.table, document.table)
            return changed

        def finish() -> None:
            # What 12:30 means is now kept by the variable, and says nothing of any other.
            self.convention = replace(self.convention, clock=None, midnight=None)
            if done:
                done()
            if notices:
                self.bench.window.banner.warn(notices)

        again = partial(self.apply, name, change, done, failed)
        self.session.edit(name, work, finish, partial(self.settle, again, failed or self.bench.report))

    def settle(self, again: Callable[[], object], failed: Failed, error: UserError) -> None:
        """Ask what ambiguous text means and try again. Any other error goes to `failed`."""
        if not isinstance(error, Ambiguity):
            failed(error)
            return

        def answer(value: str) -> None:
            choice: dict[str, Any] = {error.option: value}
            self.convention = replace(self.convention, **choice)
            again()

        answers = {meaning: partial(answer, value) for value, meaning in error.answers.items()}
        ask(QApplication.activeModalWidget() or self.bench.window, "Which do you mean?", str(error), answers)

    def inform(self, text: str, offers: Offers | None = None) -> None:
        self.bench.window.banner.inform(text, offers)
