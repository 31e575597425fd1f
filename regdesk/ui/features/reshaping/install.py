"""The Reshape submenu, and the list of the steps taken."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialogButtonBox, QPlainTextEdit

from regdesk.project.edits.reshaping import without_last_step
from regdesk.project.step_words import step_sentence, step_title
from regdesk.ui.features.reshaping.joining_forms import AddRowsForm, AddVariablesForm, choose_and_join
from regdesk.ui.features.reshaping.regrouping_forms import StackForm, SummariseForm, UnstackForm
from regdesk.ui.features.reshaping.step_form import HELP_TOPIC
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, button, column, named, row
from regdesk.ui.widgets.dialogs import Form, ask

_MENU = "Data/Reshape or combine"


def install(bench: Workbench) -> None:
    def command(name: str, title: str, order: int, run: Callable[[], object], tip: str) -> Command:
        return Command(
            name, title, _MENU, order, run, enabled=lambda: bool(bench.session.table.row_count), tip=tip
        )

    add_rows = partial(choose_and_join, bench, AddRowsForm, "Add rows from")
    add_variables = partial(choose_and_join, bench, AddVariablesForm, "Add variables from")
    bench.commands.menu(_MENU, 250)
    bench.commands.add(
        command(
            "stack",
            "&Stack columns…",
            100,
            lambda: StackForm(bench).open(),
            "From a column for each day or replicate to a row for each",
        ),
        command(
            "unstack",
            "&Unstack rows…",
            110,
            lambda: UnstackForm(bench).open(),
            "From a row for each day or replicate to a column for each",
        ),
        command(
            "summarise",
            "Summarise by &group…",
            120,
            lambda: SummariseForm(bench).open(),
            "A row for each group, such as the mean of its replicates",
        ),
        command("add-rows", "Add &rows from a file…", 200, add_rows, "More cases of the same variables"),
        command(
            "add-variables",
            "Add &variables from a file or sheet…",
            210,
            add_variables,
            "More about the same cases, matched by a key",
        ),
        Command(
            "steps",
            "Steps &taken…",
            _MENU,
            300,
            lambda: StepsTaken(bench).open(),
            enabled=lambda: bool(bench.session.document.steps),
        ),
    )


class StepsTaken(Form):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window, "Steps taken", HELP_TOPIC)
        self._bench = bench
        self.steps = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Steps taken")
        self.steps.setPlainText(
            "\n\n".join(
                "\n    • ".join([f"{number}. {step_sentence(step)}", *step.warnings])
                for number, step in enumerate(bench.session.document.steps, start=1)
            )
        )
        self.set_body(column(self.steps, row(button("&Take back the last step…", self._ask), STRETCH)))
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).hide()
        self.resize(640, 380)

    def _ask(self) -> None:
        bench = self._bench
        title = step_title(bench.session.document.steps[-1].recipe)
        text = (
            f"The data goes back to how it was just before “{title}”. Edits, computed variables and filters "
            "made since then go too. Models and results stay.\n\nUndo brings everything back."
        )
        self.accept()
        take_back = partial(bench.session.edit, "Take back a step", without_last_step)
        ask(bench.window, "Take back the last step", text, {"Take it back": take_back})
