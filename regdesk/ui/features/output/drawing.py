"""Figures for other programs: on white whatever the theme. Safe to use off the GUI thread."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QGuiApplication, QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from shiboken6 import delete

from regdesk.report.html_view import Drawing
from regdesk.report.items import capped
from regdesk.results.plots import Figure, Plot, Rule, plots_of
from regdesk.support.errors import UserError
from regdesk.support.folders import NoScratchFolder, scratch_folder
from regdesk.ui.plots.figure import figure_image, natural_size, paint_figure
from regdesk.ui.plots.painting import has_cloud
from regdesk.ui.widgets.theme import LIGHT

UNITS_PER_INCH = 96
REPORT_WIDTH = 600
PRINT_DPI = 300
PAPER = replace(LIGHT, text="#000000")
_MOST_PIXELS = 60_000_000
_LZW = 1


def start_without_display() -> None:
    """Fonts need an application object, which the command line has not made."""
    if QGuiApplication.instance() is None:
        # Elsewhere the usual plugin needs no display, and the offscreen one may find no fonts.
        QGuiApplication(["regdesk", *(("-platform", "offscreen") if sys.platform == "linux" else ())])


@contextmanager
def in_memory() -> Iterator[QBuffer]:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    buffer.close()


def bytes_of(buffer: QBuffer) -> bytes:
    return bytes(buffer.data().data())


def too_many_pixels(size: QSizeF, dpi: int) -> str:
    """The error message, if the picture would be too large."""
    if size.width() * size.height() * (dpi / UNITS_PER_INCH) ** 2 <= _MOST_PIXELS:
        return ""
    return (
        f"That picture would have more than {_MOST_PIXELS // 10**6} million pixels. Choose a smaller size "
        "or a lower resolution, or save it as SVG or PDF."
    )


def _for_paper(figure: Figure) -> Figure:
    """Without the handles by which a line is dragged."""

    def still(plot: Plot) -> Plot:
        layers = (replace(layer, sets="") if isinstance(layer, Rule) else layer for layer in plot.layers)
        return replace(plot, layers=tuple(layers))

    figure = capped(figure)
    return (
        still(figure) if isinstance(figure, Plot) else replace(figure, plots=tuple(map(still, figure.plots)))
    )


def _image(figure: Figure, size: QSizeF, dpi: int) -> QImage:
    scale = dpi / UNITS_PER_INCH
    image, _ = figure_image(_for_paper(figure), size, scale, PAPER)
    image.setDevicePixelRatio(1)
    image.setDotsPerMeterX(round(dpi / 0.0254))
    image.setDotsPerMeterY(round(dpi / 0.0254))
    return image


def report_size(figure: Figure) -> QSizeF:
    return natural_size(capped(figure), REPORT_WIDTH)


def report_image(figure: Figure) -> QImage:
    return _image(figure, report_size(figure), PRINT_DPI)


def png(figure: Figure, size: QSizeF, dpi: int) -> bytes:
    """`size` is in units of 1/96 inch, here and below."""
    with in_memory() as buffer:
        _image(figure, size, dpi).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes_of(buffer)


def tiff(figure: Figure, size: QSizeF, dpi: int) -> bytes:
    """Without transparency and compressed by LZW, as journals ask."""
    image = _image(figure, size, dpi)
    with in_memory() as buffer:
        writer = QImageWriter(buffer, b"tiff")
        writer.setCompression(_LZW)
        grey = figure.styling.look.grey
        if not writer.write(image.convertToFormat(QImage.Format.Format_Grayscale8) if grey else image):
            raise UserError(f"The picture could not be written as TIFF: {writer.errorString()}.")
    return bytes_of(buffer)


def png_drawing(figure: Figure, dpi: int = PRINT_DPI) -> Drawing:
    size = report_size(figure)
    return Drawing(png(figure, size, dpi), size.width(), size.height())


def report_drawing(figure: Figure) -> Drawing:
    """With an SVG too, unless that would only wrap the picture of a cloud, or has nowhere to be written."""
    drawing = png_drawing(figure)
    if not any(map(has_cloud, plots_of(figure))):
        with suppress(NoScratchFolder):
            return replace(drawing, svg=svg(figure, report_size(figure)))
    return drawing


def paint_on_paper(painter: QPainter, figure: Figure, size: QSizeF, dpi: int = PRINT_DPI) -> None:
    """As vectors, but for a cloud of very many points, which is a picture of that resolution."""
    rect = QRectF(QPointF(), size)
    paint_figure(painter, _for_paper(figure), rect, PAPER, dpi / UNITS_PER_INCH)


def svg(figure: Figure, size: QSizeF) -> bytes:
    """Qt's writer connects to its device as it ends, under a lock that the GUI thread may hold while it waits
    for the GIL. So the device is a file of Qt's own, and the painter ends by deletion, which frees the GIL.
    """
    with scratch_folder() as folder:
        path = folder / "figure.svg"
        # The default version of SVG has no clipping, and lines would run over the axes.
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setFileName(str(path))
        generator.setResolution(UNITS_PER_INCH)
        generator.setSize(size.toSize())
        generator.setViewBox(QRectF(QPointF(), size))
        generator.setTitle(figure.title)
        painter = QPainter(generator)
        try:
            paint_on_paper(painter, figure, size)
        finally:
            delete(painter)
            delete(generator)
        drawn = path.read_bytes()
    if not drawn.rstrip().endswith(b"</svg>"):
        raise NoScratchFolder(
            "A figure could not be drawn. Check that the disk has room for temporary files."
        )
    return drawn


def pdf_writer(buffer: QBuffer, title: str) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator("regdesk")
    writer.setPageMargins(QMarginsF())
    return writer


def pdf(figure: Figure, size: QSizeF) -> bytes:
    with in_memory() as buffer:
        writer = pdf_writer(buffer, figure.title)
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(size / UNITS_PER_INCH, QPageSize.Unit.Inch, "", exactly))
        with QPainter(writer) as painter:
            painter.scale(*[writer.resolution() / UNITS_PER_INCH] * 2)
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            paint_on_paper(painter, figure, size)
    return bytes_of(buffer)
