"""The form for exporting a report: its front matter, its outline and a preview."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QRadioButton, QTreeWidget, QTreeWidgetItem

from regdesk.project.document import Document
from regdesk.project.exports import REPORT_FORMATS, compose_report, current_results
from regdesk.project.outline import Entry, has_methods, outline_of, with_choices_of, with_scope, with_tick
from regdesk.project.report_settings import WHOLE
from regdesk.report.items import Style
from regdesk.report.pages import PaperSize
from regdesk.results.own_text import own_text
from regdesk.results.result import Result
from regdesk.ui.features.output.exporting import export_to, file_stem
from regdesk.ui.features.output.page_preview import PagePreview
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, combo_box, holding, label, named, row, tooltip
from regdesk.ui.widgets.dialogs import Form, choose_destination
from regdesk.ui.widgets.settings import setting, settings

_HINTS = {
    "docx": "To edit and hand in. APA tables become real Word tables.",
    "pdf": "To read and print, with plots that stay sharp at any size.",
    "html": "One file with its pictures inside, for any browser.",
    "txt": "Without the plots.",
    "R": "Code that repeats every step and analysis in R. A data file is written beside it.",
}
_KEY = Qt.ItemDataRole.UserRole
_METHODS = 0
"""In place of a block's id, which starts from 1."""
_TYPING_PAUSE_MS = 250


class ExportForm(Form):
    def __init__(self, bench: Workbench, suffix: str = "") -> None:
        super().__init__(bench.window, "Export report", "Exporting a report")
        self._bench, self._draft = bench, bench.session.document
        self._results: list[Result] = []
        self._known = [
            each for block in self._draft.blocks if (each := bench.session.results.latest(block.id))
        ]
        self._context, saved = bench.session.context, self._draft.report
        formats = [(each, f"{name} (.{each})") for each, name in REPORT_FORMATS.items()]
        self.format = named(combo_box(formats, suffix or setting("export_format")), "Format")
        self.title = named(QLineEdit(saved.title), "Title")
        self.authors = named(QLineEdit(saved.authors), "Authors")
        self.paper = named(
            combo_box([(each.value, each.value) for each in PaperSize], saved.paper.value), "Paper"
        )
        styles = [("apa", "APA tables"), ("r", "R's text")]
        self.look = named(combo_box(styles, saved.style or setting("export_style")), "Results as")
        self.words = named(QCheckBox("With sentences"), "With sentences")
        self.words.setChecked(saved.words)
        self.for_readers, self.everything = QRadioButton("What a reader needs"), QRadioButton("Everything")
        self.outline = named(QTreeWidget(), "Outline")
        self.outline.setHeaderHidden(True)
        self.preview = PagePreview(bench.session.tasks)
        self._hint = label(wrap=True, faint=True)
        self._lay_out()
        self.ok.setText("Export…")
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._refresh)
        for field in (self.title, self.authors):
            field.textChanged.connect(lambda: self._pause.start())
        self.format.currentIndexChanged.connect(self._follow_format)
        self.paper.currentIndexChanged.connect(self._refresh)
        self.words.toggled.connect(self._refresh)
        self.look.currentIndexChanged.connect(lambda: self._choose_scope(not self._style.publication))
        self.for_readers.clicked.connect(lambda: self._choose_scope(everything=False))
        self.everything.clicked.connect(lambda: self._choose_scope(everything=True))
        self.outline.itemChanged.connect(self._tick)
        self._follow_format()
        if not (self._style.publication or saved.everything):
            self._draft = with_scope(self._draft, everything=True)
        self._refresh()

    def _lay_out(self) -> None:
        fields = QFormLayout()
        fields.addRow("Title", self.title)
        fields.addRow("Authors", self.authors)
        fields.addRow("Paper", self.paper)
        fields.addRow("Results as", row(self.look, self.words))
        self._contents = holding(column(fields, row(self.for_readers, self.everything), self.outline))
        self._contents.setMinimumWidth(430)
        choice = QFormLayout()
        choice.addRow("Format", self.format)
        self.set_body(row(column(choice, self._hint, self._contents), self.preview, spacing=12))

    @property
    def _style(self) -> Style:
        return Style(self.look.currentData() == "apa", self.words.isChecked())

    def _chosen(self) -> Document:
        chosen = replace(
            self._draft.report,
            title=self.title.text().strip(),
            authors=self.authors.text().strip(),
            paper=PaperSize(self.paper.currentData()),
            style=self.look.currentData(),
            words=self.words.isChecked(),
        )
        return replace(self._draft, report=chosen)

    def _follow_format(self) -> None:
        suffix = self.format.currentData()
        self._hint.setText(_HINTS[suffix])
        self.preview.set_format(suffix)
        for each in (self._contents, self.preview):
            each.setEnabled(suffix != "R")
        self.paper.setEnabled(suffix != "txt")

    def _choose_scope(self, everything: bool) -> None:
        self._draft = with_scope(self._draft, everything)
        self._refresh()

    def _tick(self, item: QTreeWidgetItem) -> None:
        (block_id, key), ticked = item.data(0, _KEY), item.checkState(0) == Qt.CheckState.Checked
        if block_id == _METHODS:
            self._draft = replace(self._draft, report=replace(self._draft.report, methods=ticked))
        else:
            self._draft = with_tick(self._draft, block_id, key, ticked)
        self._refresh()

    def _refresh(self) -> None:
        self._pause.stop()
        document, style, context, held = self._chosen(), self._style, self._context, self._results
        known = self._known
        (self.everything if document.report.everything else self.for_readers).setChecked(True)
        self.for_readers.setEnabled(style.publication)

        def work() -> tuple[list[Result], list[Entry]]:
            results = held or current_results(document, context, known)
            return results, outline_of(document, results, context, style)

        def done(found: tuple[list[Result], list[Entry]]) -> None:
            results = self._results = found[0]
            self._list(found[1], has_methods(document.report, style))
            self.preview.show_report(
                document.report.paper, lambda: compose_report(document, results, context, style)
            )

        self._bench.session.tasks.start(self, "", work, done, owner=self)

    def _list(self, entries: Sequence[Entry], with_methods: bool) -> None:
        tree = self.outline
        current, scrolled = tree.currentItem(), tree.verticalScrollBar().value()
        chosen = current.data(0, _KEY) if current else None
        tree.blockSignals(True)
        tree.clear()

        def add(
            parent: QTreeWidget | QTreeWidgetItem, text: str, key: list[object], ticked: bool
        ) -> QTreeWidgetItem:
            item = QTreeWidgetItem(parent, [text])
            item.setToolTip(0, tooltip(text))
            item.setData(0, _KEY, key)
            item.setCheckState(0, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            if key == chosen:
                tree.setCurrentItem(item)
            return item

        add(tree, "Method", [_METHODS, WHOLE], with_methods)
        for entry in entries:
            item = add(tree, _line(entry), [entry.block.id, WHOLE], entry.is_ticked)
            for key, title in entry.exhibits.items() if entry.is_ticked else ():
                add(item, title, [entry.block.id, key], entry.shows(key))
        tree.expandAll()
        tree.blockSignals(False)
        tree.doItemsLayout()
        tree.verticalScrollBar().setValue(scrolled)

    def submit(self) -> None:
        bench, suffix, chosen, style = self._bench, self.format.currentData(), self._chosen(), self._style
        if suffix != "R":
            if not chosen.blocks:
                self.error.say("There are no results to report yet. Fit a model or run an analysis first.")
                return
            settings().setValue("export_style", self.look.currentData())
            bench.session.edit("Report settings", lambda document: with_choices_of(document, chosen))
        settings().setValue("export_format", suffix)
        self.accept()
        name = bench.session.table.name
        choose_destination(
            bench.window,
            "Export report",
            file_stem(f"{name} script" if suffix == "R" else chosen.report.title or f"{name} report"),
            {suffix: REPORT_FORMATS[suffix]},
            lambda path: export_to(bench, path, style),
        )


def _line(entry: Entry) -> str:
    own = own_text(entry.result)
    title = " ".join(own.text.split())[:80] if own else entry.result.title
    return "Appendix: " * entry.in_appendix + title + f" ({entry.reason})" * bool(entry.reason)
