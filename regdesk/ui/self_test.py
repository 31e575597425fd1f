"""The part of the self-test that opens the real window."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QSizeF, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QFontDatabase, QImage
from PySide6.QtWidgets import QApplication, QMessageBox

from regdesk.support.errors import UserError
from regdesk.ui.features.output import drawing
from regdesk.ui.features.output.pane import OutputPane
from regdesk.ui.loading import ProgramWindow
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.shell.threads import prepare_for_workers
from regdesk.ui.widgets.theme import icon, start_theme

_PATIENCE_SECONDS = 120
_COLOURED = 80
"""The saturation, out of 255, above which a pixel belongs to a plot's points and not to its axes."""


def try_window(project: Path, expected_text: str, on_screen: bool) -> str:
    """Open a project that has a model, and see its results and a plot. Says where the window was."""
    qInstallMessageHandler(_pass_on)
    application = QApplication(["regdesk", *(() if on_screen else ("-platform", "offscreen"))])
    if not QFontDatabase.families():
        raise UserError("No fonts are installed.")
    faults: list[BaseException] = []
    sys.excepthook = lambda _kind, error, _traceback: faults.append(error)
    start_theme()
    prepare_for_workers(application)
    window = ProgramWindow()
    window.show()
    try:
        _look_at(window, project, expected_text)
    finally:
        window.workbench.shut_down()
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        sys.excepthook = sys.__excepthook__
        if faults:
            raise faults[0]
    return "offscreen" if application.platformName() == "offscreen" else "on the screen"


def _pass_on(kind: QtMsgType, context: object, message: str) -> None:
    """Print Qt's messages, except those that every offscreen window causes."""
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def _look_at(window: ProgramWindow, project: Path, expected_text: str) -> None:
    bench = window.workbench
    bench.open_path(project)
    _wait("The project did not open.", bench.has_data)
    bench.reveal_requested.emit(bench.session.document.blocks[0].id)
    _wait("The results did not show.", lambda: expected_text in bench.pane(OutputPane).page.toPlainText())
    bench.commands["plot-qq"].trigger()

    def drawn() -> list[PlotView]:
        views = window.findChildren(PlotView)
        return [view for view in views if view.isVisible() and view.plot and not view.plot.message]

    _wait("The plot did not show.", lambda: bool(drawn()))
    view = drawn()[0]
    _wait("The plot stayed empty.", lambda: _has_colour(view.canvas.grab().toImage()))
    if icon("regdesk").pixmap(32).isNull():
        raise UserError("The icons cannot be drawn.")
    _check_pictures(view)
    bench.commands["manual"].trigger()


def _check_pictures(view: PlotView) -> None:
    assert view.plot is not None
    size = QSizeF(400, 300)
    pictures = (
        drawing.png(view.plot, size, 96),
        drawing.tiff(view.plot, size, 96),
        drawing.svg(view.plot, size),
    )
    if not all(_has_colour(QImage.fromData(picture)) for picture in pictures):
        raise UserError("A saved picture of the plot came out empty.")
    if not drawing.pdf(view.plot, size).startswith(b"%PDF"):
        raise UserError("The plot could not be saved as a PDF.")


def _has_colour(image: QImage) -> bool:
    pixels = (image.pixelColor(x, y) for x in range(image.width()) for y in range(image.height()))
    return any(pixel.hsvSaturation() > _COLOURED for pixel in pixels)


def _wait(complaint: str, done: Callable[[], bool]) -> None:
    end = time.monotonic() + _PATIENCE_SECONDS
    while not done():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            raise UserError(f"{complaint} {box.text()}")
        if time.monotonic() > end:
            raise UserError(complaint)
        QApplication.processEvents()
        time.sleep(0.01)
