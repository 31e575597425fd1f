"""Exporting and printing the report."""

import re
import sys
from collections.abc import Callable, Hashable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices

from regdesk.models.cache import Context
from regdesk.project.document import Document
from regdesk.project.exports import Artist, compose_report, current_results, export_report
from regdesk.project.r_script import data_path
from regdesk.report.items import Style
from regdesk.results.result import Result
from regdesk.support.progress import portion
from regdesk.ui.features.output.drawing import report_drawing
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.features.output.paper import paint_report, pdf_report
from regdesk.ui.shell.workbench import Workbench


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
        export_report(document, results, context, path, style, Artist(report_drawing, pdf_report))

    def say_so() -> None:
        further = " and any numbered files beside it" * bool(bench.session.document.steps)
        beside = f", with its data in “{data_path(path).name}”{further}" * (path.suffix.lower() == ".r")
        folder = QUrl.fromLocalFile(path.parent)
        offers = {"Show the folder": lambda: QDesktopServices.openUrl(folder)}
        bench.window.banner.inform(f"Exported “{path.name}”{beside}.", offers)

    _with_results(bench, path, "Exporting", write, say_so)


def print_report(bench: Workbench, export_pdf: Callable[[], object]) -> None:
    """In the style that the output shows."""
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo

    # With no printer installed, only Linux's dialog opens at all.
    if sys.platform != "linux" and not QPrinterInfo.availablePrinterNames():
        bench.window.banner.warn(
            "No printer is installed on this computer. Export the report as a PDF, and print that elsewhere.",
            {"Export report…": export_pdf},
        )
        return
    printer, style = QPrinter(QPrinter.PrinterMode.HighResolution), bench.pane(OutputPane).report_style
    printer.setDocName(bench.session.table.name)
    printer.setFullPage(True)
    dialog = QPrintDialog(printer, bench.window)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def send(document: Document, results: list[Result], context: Context) -> None:
        paint_report(printer, compose_report(document, results, context, style))

    def start(accepted: int) -> None:
        if accepted:
            file = printer.outputFileName()
            news = f"Printed to “{Path(file).name}”." if file else "Sent to the printer."
            _with_results(bench, dialog, "Printing", send, lambda: bench.window.banner.inform(news))

    dialog.finished.connect(start)
    dialog.show()
