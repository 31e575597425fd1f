"""Copying a figure, and saving it as a file."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, QSizeF
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QSpinBox

from regdesk.report.items import capped
from regdesk.results.figure_style import SIDES
from regdesk.results.plots import Figure
from regdesk.support.atomic import write_bytes
from regdesk.ui.features.figures.preview import Preview
from regdesk.ui.features.output import drawing
from regdesk.ui.features.output.block_actions import announce
from regdesk.ui.features.output.copying import copy_figure
from regdesk.ui.features.output.exporting import file_stem
from regdesk.ui.plots.figure import UNITS_PER_CM, height_for
from regdesk.ui.shell.shown_figure import ShownFigure
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, column, combo_box, named, row
from regdesk.ui.widgets.dialogs import Form, choose_destination
from regdesk.ui.widgets.settings import setting, settings

_FORMATS = {"png": "PNG picture", "tif": "TIFF picture", "svg": "SVG drawing", "pdf": "PDF drawing"}
_PICTURES = {"png": drawing.png, "tif": drawing.tiff}
_DRAWINGS = {"svg": drawing.svg, "pdf": drawing.pdf}


def copy_plot(bench: Workbench, shown: ShownFigure) -> None:
    figure = shown.styled(bench.session.document)
    copy_figure(bench.session.tasks, figure, lambda: announce(bench, "Copied the plot as a picture."))


def _remembered(key: str) -> int:
    text = setting(key)
    return int(text) if text.isdecimal() and len(text) < 6 else 0


class SavePlotForm(Form):
    """A size in the figure's style comes before the one last used. The height follows until it is set."""

    def __init__(self, bench: Workbench, figure: Figure) -> None:
        super().__init__(bench.window, "Save plot", "Saving a plot")
        self._bench, self._figure = bench, figure
        look = figure.styling.look
        width = look.width or _remembered("plot_width_mm") / 10 or drawing.REPORT_WIDTH / UNITS_PER_CM
        height = look.height or (0 if look.width else _remembered("plot_height_mm") / 10)
        self._height_is_set = bool(height)
        self.format = combo_box(_FORMATS.items(), setting("plot_format"))
        self.across, self.up = (
            QDoubleSpinBox(decimals=1, minimum=SIDES[0], maximum=SIDES[1], value=length, suffix=" cm")
            for length in (width, height)
        )
        dpi = _remembered("plot_dpi") or drawing.PRINT_DPI
        self.dpi = QSpinBox(minimum=72, maximum=1200, value=dpi, singleStep=50, suffix=" dpi")
        fields = QFormLayout()
        for name, field in (
            ("Format", self.format),
            ("Width", self.across),
            ("Height", self.up),
            ("Resolution", self.dpi),
        ):
            fields.addRow(name, named(field, name))
        self.preview = Preview(bench.session.tasks, QSize(480, 360))
        self.set_body(row(column(fields, STRETCH), column(self.preview, self.preview.measures), spacing=14))
        for signal in (self.format.currentIndexChanged, self.across.valueChanged):
            signal.connect(self._refresh)
        self.up.valueChanged.connect(self._set_height)
        self.ok.setText("Save…")

    def open(self) -> None:
        super().open()
        self._refresh()

    def _size(self) -> QSizeF:
        return QSizeF(self.across.value(), self.up.value()) * UNITS_PER_CM

    def _set_height(self) -> None:
        self._height_is_set = True
        self._refresh()

    def _refresh(self) -> None:
        self.dpi.setEnabled(self.format.currentData() in _PICTURES)
        if not self._height_is_set:
            with QSignalBlocker(self.up):
                self.up.setValue(height_for(capped(self._figure), self._size().width()) / UNITS_PER_CM)
        self.preview.show_figure(self._figure, self._size())

    def _remember(self) -> None:
        chosen = {"plot_format": self.format.currentData(), "plot_dpi": self.dpi.value()}
        if not (self._figure.styling.look.width or self._figure.styling.look.height):
            chosen["plot_width_mm"] = round(10 * self.across.value())
            chosen["plot_height_mm"] = round(10 * self.up.value()) if self._height_is_set else 0
        for key, value in chosen.items():
            settings().setValue(key, value)

    def submit(self) -> None:
        bench, figure = self._bench, self._figure
        size, dpi, suffix = self._size(), self.dpi.value(), self.format.currentData()
        if suffix in _PICTURES and (objection := drawing.too_many_pixels(size, dpi)):
            self.error.say(objection)
            return

        def content() -> bytes:
            return (
                _PICTURES[suffix](figure, size, dpi)
                if suffix in _PICTURES
                else _DRAWINGS[suffix](figure, size)
            )

        def save(path: Path) -> None:
            bench.session.tasks.start(
                path,
                "Saving the plot",
                lambda: write_bytes(path, content()),
                lambda _: announce(bench, f"Saved “{path.name}”."),
            )

        self._remember()
        self.accept()
        kinds = dict.fromkeys(("tif", "tiff") if suffix == "tif" else (suffix,), _FORMATS[suffix])
        choose_destination(bench.window, "Save plot", file_stem(figure.title or "plot"), kinds, save)
