"""The form for the user's own heading or note."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit

from regdesk.analyses.analysis import find_analysis
from regdesk.project.document import Block, Document
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, combo_box, label, named
from regdesk.ui.widgets.dialogs import Form


class TextForm(Form):
    def __init__(self, bench: Workbench, name: str, block: Block | None = None) -> None:
        analysis = find_analysis(name)
        super().__init__(bench.window, analysis.title, analysis.title)
        self._bench, self._name, self._block = bench, name, block
        text = str(block.options.get("text") or "") if block else ""
        self.field = QLineEdit(text) if name == "heading" else QPlainTextEdit(text, tabChangesFocus=True)
        self.place = named(combo_box(self._places()), "Place")
        fields = QFormLayout()
        fields.addRow(named(self.field, "Text"))
        if block is None:
            fields.addRow("Place", self.place)
        self.set_body(column(label(analysis.description, wrap=True, faint=True), fields))
        self.setMinimumWidth(480)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.submit)

    def _places(self) -> list[tuple[int, str]]:
        """The likeliest first: a heading goes above the chosen block, and a note below it."""
        pane, blocks = self._bench.pane(OutputPane), self._bench.session.document.blocks
        places = [(len(blocks), "At the end"), (0, "At the top")]
        section = pane.page.sections.of(pane.page.chosen_id)
        if pane.chosen is None or section is None or section.content is None:
            return places
        here = blocks.index(pane.chosen)
        title = (
            f"“{section.content.title}”" if section.content.title else f"the chosen {pane.chosen.analysis}"
        )
        near = [(here, f"Above {title}"), (here + 1, f"Below {title}")]
        return (near if self._name == "heading" else near[::-1]) + places

    def submit(self) -> None:
        text = self.field.text() if isinstance(self.field, QLineEdit) else self.field.toPlainText()
        if not text.strip():
            self.error.say(f"Type the {self._name} first.")
            return
        bench, name, block, place = self._bench, self._name, self._block, self.place.currentData()

        def change(document: Document) -> Document:
            if block:
                return document.with_block(replace(block, options={"text": text}))
            return document.with_new_block(name, {"text": text}, place)

        def reveal() -> None:
            bench.reveal_requested.emit(
                block.id if block else max(each.id for each in bench.session.document.blocks)
            )

        self.accept()
        bench.session.edit(f"{'Edit' if block else 'Add'} {name}", change, reveal)
