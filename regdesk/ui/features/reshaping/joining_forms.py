"""The forms that add rows or variables from another file or sheet."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QGridLayout

from regdesk.data.column import Kind
from regdesk.data.edits.shape import free_name
from regdesk.data.readers import Imported
from regdesk.data.reshaping.recipes import AddRows, AddVariables
from regdesk.project.document import Source
from regdesk.project.edits.incoming import namesakes
from regdesk.project.edits.reshaping import file_variable
from regdesk.project.step_words import file_label
from regdesk.ui.features.importing.flow import file_filters, import_data
from regdesk.ui.features.reshaping.step_form import StepForm
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import combo_box, label, named
from regdesk.ui.widgets.dialogs import choose_file

_KEYS = ("Key", "Second key", "Third key")
_REPEATS = (("refuse", "Stop, and show me"), ("first", "Use the first"), ("all", "Make a row for each"))


class _JoiningForm(StepForm):
    def __init__(
        self, bench: Workbench, kind: type[AddRows | AddVariables], path: Path, imported: Imported
    ) -> None:
        super().__init__(bench, kind)
        self.other = imported.table
        self.source = Source(str(path.absolute()), imported.options, imported.stamp)
        self.reading_notes = imported.notices
        self.file = label(f"From {file_label(self.other, self.source)}", wrap=True, bold=True)


class AddRowsForm(_JoiningForm):
    def __init__(self, bench: Workbench, path: Path, imported: Imported) -> None:
        super().__init__(bench, AddRows, path, imported)
        taken = {*self.table.names, *imported.table.names}
        self._files_to = file_variable(self.session.document) or free_name("file", taken)
        self.name_files = self.tick_box("Say which &file each row came from", True)
        how = label("Its rows go under the present ones. Variables are matched by name.", wrap=True)
        self.set_choices(self.file, how, self.name_files)

    def recipe(self) -> AddRows:
        return AddRows(self._files_to if self.name_files.isChecked() else "")


class AddVariablesForm(_JoiningForm):
    def __init__(self, bench: Workbench, path: Path, imported: Imported) -> None:
        super().__init__(bench, AddVariables, path, imported)
        other, self._namesakes = imported.table, namesakes(self.session.document, imported.table)
        self.keys: list[tuple[QComboBox, QComboBox]] = []
        grid = QGridLayout()
        grid.addWidget(label("Here"), 0, 0)
        grid.addWidget(label("In the other file"), 0, 1)
        for place, title in enumerate(_KEYS, start=1):
            ours, theirs = (
                named(
                    combo_box([(None, f"No {title.lower()}"), *((n, n) for n in names)]), f"{title} {where}"
                )
                for names, where in ((self.table.names, "here"), (other.names, "in the other file"))
            )
            ours.currentIndexChanged.connect(lambda _, pair=(ours, theirs): self._follow(*pair))
            for side, box in enumerate((ours, theirs)):
                box.currentIndexChanged.connect(self.refresh)
                grid.addWidget(box, place, side)
            self.keys.append((ours, theirs))
        likeliest = sorted(
            self._namesakes, key=lambda n: other[self._namesakes[n]].kind is not Kind.IDENTIFIER
        )
        if likeliest:
            self.keys[0][0].setCurrentIndex(self.keys[0][0].findData(likeliest[0]))
        self.repeats = named(combo_box(_REPEATS), "If it has several rows with one key")
        self.repeats.currentIndexChanged.connect(self.refresh)
        how = label("Rows are matched by a key: a variable that both have, such as an ID.", wrap=True)
        self.set_choices(self.file, how, grid, label(self.repeats.accessibleName()), self.repeats)

    def _follow(self, ours: QComboBox, theirs: QComboBox) -> None:
        if (name := ours.currentData()) is None or name in self._namesakes:
            theirs.setCurrentIndex(0 if name is None else theirs.findData(self._namesakes[name]))

    def recipe(self) -> AddVariables:
        pairs = ((ours.currentData(), theirs.currentData()) for ours, theirs in self.keys)
        return AddVariables(tuple(pair for pair in pairs if pair != (None, None)), self.repeats.currentData())


def choose_and_join(bench: Workbench, form: type[AddRowsForm | AddVariablesForm], title: str) -> None:
    """A workbook of several sheets goes through the import preview, which asks for the sheet."""

    def read(path: Path) -> None:
        sources = bench.session.document.sources
        in_use = {each.options.sheet for each in sources if Path(each.path) == path.absolute()}
        import_data(
            bench.window,
            bench.session.tasks,
            path,
            lambda imported: form(bench, path, imported).open(),
            sheets_in_use=in_use,
        )

    choose_file(bench.window, title, file_filters(), read)
