"""Exporting and printing the report."""

import re
import sys
from collections.abc import Callable, Hashable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFormLayout

from regdesk.models.cache import Context
from regdesk.project.document import Document
from regdesk.project.exports import REPORT_FORMATS, Artist, current_results, export_report
from regdesk.project.r_script import data_path
from regdesk.report.items import Style, report_items
from regdesk.results.result import Result
from regdesk.support.progress import portion
from regdesk.ui.features.output.drawing import png_drawing
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.features.output.paper import paint_report, pdf_report
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, combo_box, label, named
from regdesk.ui.widgets.dialogs import Form, choose_destination
from regdesk.ui.widgets.settings import setting, settings

_HINTS = {
    "docx": "To edit and hand in. APA tables become real Word tables.",
    "pdf": "To read and print, with plots that stay sharp at any size.",
    "html": "One file with its pictures inside, for any browser.",
    "txt": "Without the plots.",
    "R": "Code that repeats every step and analysis in R. A data file is written beside it.",
}


def file_stem(text: str) -> str:
    """Without what a file's name cannot hold, and without dots, which would pass for a suffix."""
    return " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*.]', " ", text).split())[:80]


def _with_results(
    bench: Workbench,
    key: Hashable,
    title: str,
    use: Callable[[Document, list[Result], Context], object],
    done: Callable[[], object],
) -> None:
    """Off the GUI thread, with the results of the document as it stands: any not yet current are computed."""
    session = bench.session

    def start() -> None:
        document, context = session.document, session.context
        known = [computed for block in document.blocks if (computed := session.results.latest(block.id))]

        def work() -> None:
            with portion(0, 0.5):
                results = current_results(document, context, known)
            with portion(0.5, 1):
                use(document, results, context)

        session.tasks.start(key, title, work, lambda _: done())

    if session.is_editing:
        # A step that changes nothing waits its turn behind those under way.
        session.edit(title, lambda document: document, start)
    else:
        start()


def export_to(bench: Workbench, path: Path, style: Style) -> None:
    def write(document: Document, results: list[Result], context: Context) -> None:
        export_report(document, results, context, path, style, Artist(png_drawing, pdf_report))

    def say_so() -> None:
        further = " and any numbered files beside it" * bool(bench.session.document.steps)
        beside = f", with its data in “{data_path(path).name}”{further}" * (path.suffix.lower() == ".r")
        folder = QUrl.fromLocalFile(path.parent)
        offers = {"Show the folder": lambda: QDesktopServices.openUrl(folder)}
        bench.window.banner.inform(f"Exported “{path.name}”{beside}.", offers)

    _with_results(bench, path, "Exporting", write, say_so)


def print_report(bench: Workbench) -> None:
    """In the style that the output shows."""
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo

    # With no printer installed, only Linux's dialog opens at all.
    if sys.platform != "linux" and not QPrinterInfo.availablePrinterNames():
        bench.window.banner.warn(
            "No printer is installed on this computer. Export the report as a PDF, and print that elsewhere.",
            {"Export report…": lambda: ExportForm(bench, "pdf").open()},
        )
        return
    printer, style = QPrinter(QPrinter.PrinterMode.HighResolution), bench.pane(OutputPane).report_style
    printer.setDocName(bench.session.table.name)
    printer.setFullPage(True)
    dialog = QPrintDialog(printer, bench.window)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def send(document: Document, results: list[Result], context: Context) -> None:
        paint_report(printer, report_items(results, style))

    def start(accepted: int) -> None:
        if accepted:
            file = printer.outputFileName()
            news = f"Printed to “{Path(file).name}”." if file else "Sent to the printer."
            _with_results(bench, dialog, "Printing", send, lambda: bench.window.banner.inform(news))

    dialog.finished.connect(start)
    dialog.show()


class ExportForm(Form):
    def __init__(self, bench: Workbench, suffix: str = "") -> None:
        super().__init__(bench.window, "Export report", "Exporting a report")
        self._bench = bench
        formats = [(each, f"{name} (.{each})") for each, name in REPORT_FORMATS.items()]
        self.format = named(combo_box(formats, suffix or setting("export_format")), "Format")
        styles = [("apa", "APA tables"), ("r", "R's text")]
        self.look = named(combo_box(styles, setting("export_style")), "Results as")
        self.words = named(QCheckBox("With the readings in words"), "With the readings in words")
        self.words.setChecked(bench.pane(OutputPane).report_style.words)
        self._hint = label(wrap=True, faint=True)
        self._hint.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        fields = QFormLayout()
        fields.addRow("Format", self.format)
        fields.addRow("Results as", self.look)
        fields.addRow("", self.words)
        self.set_body(column(fields, self._hint))
        self.setMinimumWidth(440)
        self.ok.setText("Export…")
        self.format.currentIndexChanged.connect(self._follow_format)
        self._follow_format()

    def _follow_format(self) -> None:
        suffix = self.format.currentData()
        self._hint.setText(_HINTS[suffix])
        for each in (self.look, self.words):
            each.setEnabled(suffix != "R")

    def submit(self) -> None:
        bench, suffix = self._bench, self.format.currentData()
        if suffix != "R" and not bench.session.document.blocks:
            self.error.say("There are no results to report yet. Fit a model or run an analysis first.")
            return
        settings().setValue("export_format", suffix)
        settings().setValue("export_style", self.look.currentData())
        style = Style(self.look.currentData() == "apa", self.words.isChecked())
        self.accept()
        choose_destination(
            bench.window,
            "Export report",
            file_stem(f"{bench.session.table.name} {'script' if suffix == 'R' else 'report'}"),
            {suffix: REPORT_FORMATS[suffix]},
            lambda path: export_to(bench, path, style),
        )
