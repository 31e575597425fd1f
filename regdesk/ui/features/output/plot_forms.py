"""Copying a plot, changing its labels, and saving it as a file."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLabel, QLineEdit, QSpinBox, QWidget

from regdesk.report.items import capped, with_labels
from regdesk.results.plots import Figure, Plot
from regdesk.support.atomic import write_bytes
from regdesk.ui.features.output import drawing
from regdesk.ui.features.output.block_actions import announce
from regdesk.ui.features.output.copying import copy_figure
from regdesk.ui.features.output.export_form import file_stem
from regdesk.ui.plots.figure import figure_image
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, combo_box, named, row
from regdesk.ui.widgets.dialogs import Form, choose_destination
from regdesk.ui.widgets.theme import LIGHT

_HELP = "Copying and saving plots"
_UNITS_PER_CM = drawing.UNITS_PER_INCH / 2.54
_PREVIEW = QSizeF(440, 330)
_FORMATS = {"png": "PNG picture", "svg": "SVG drawing", "pdf": "PDF drawing"}

Relabel = Callable[[Mapping[str, str]], object]


def copy_plot(bench: Workbench, figure: Figure) -> None:
    copy_figure(bench.session.tasks, figure, lambda: announce(bench, "Copied the plot as a picture."))


class LabelsForm(Form):
    def __init__(
        self, bench: Workbench, figure: Figure, relabel: Relabel | None, title: str = "Title and labels"
    ) -> None:
        super().__init__(bench.window, title, _HELP)
        self._bench, self._figure, self._relabel = bench, figure, relabel
        given = {"title": ("Title", figure.title)}
        if isinstance(figure, Plot):
            given |= {"x": ("Label across", figure.x.label), "y": ("Label up", figure.y.label)}
        self._given = {key: text for key, (_, text) in given.items()}
        self.labels = {key: named(QLineEdit(text), name) for key, (name, text) in given.items()}
        self.fields = QFormLayout()
        for field in self.labels.values():
            self.fields.addRow(field.accessibleName(), field)
            field.setMinimumWidth(240)
            field.setCursorPosition(0)
            field.textChanged.connect(self.show_preview)
        self.preview = named(QLabel(alignment=Qt.AlignmentFlag.AlignCenter), "Preview")
        self.preview.setFixedSize(_PREVIEW.toSize())
        self.set_body(row(column(self.fields, None), self.preview, spacing=14))

    def open(self) -> None:
        super().open()
        self.show_preview()

    @property
    def _changes(self) -> dict[str, str]:
        return {key: field.text() for key, field in self.labels.items() if field.text() != self._given[key]}

    def figure_size(self) -> QSizeF:
        return drawing.report_size(self._figure)

    def show_preview(self) -> None:
        figure, size, ratio = (
            capped(with_labels(self._figure, self._changes)),
            self.figure_size(),
            self.devicePixelRatio(),
        )
        scale = min(_PREVIEW.width() / size.width(), _PREVIEW.height() / size.height()) * ratio

        def draw() -> QImage:
            image, _ = figure_image(figure, size, max(scale, 1), LIGHT)
            image = image.scaledToWidth(
                round(size.width() * scale), Qt.TransformationMode.SmoothTransformation
            )
            image.setDevicePixelRatio(ratio)
            return image

        self._bench.session.tasks.start(
            self, "", draw, lambda image: self.preview.setPixmap(QPixmap.fromImage(image)), owner=self
        )

    def submit(self) -> None:
        if self._relabel:
            self._relabel(self._changes)
        self.accept()


class SavePlotForm(LabelsForm):
    def __init__(self, bench: Workbench, figure: Figure, relabel: Relabel | None = None) -> None:
        super().__init__(bench, figure, relabel, "Save plot")
        size = drawing.report_size(figure) / _UNITS_PER_CM
        self.format = combo_box(_FORMATS.items())
        self.across, self.up = (
            QDoubleSpinBox(decimals=1, minimum=5, maximum=100, value=length, suffix=" cm")
            for length in (size.width(), size.height())
        )
        self.dpi = QSpinBox(minimum=72, maximum=1200, value=drawing.PRINT_DPI, singleStep=50, suffix=" dpi")
        previous: QWidget = list(self.labels.values())[-1]
        for name, field in (
            ("Format", self.format),
            ("Width", self.across),
            ("Height", self.up),
            ("Resolution", self.dpi),
        ):
            self.fields.addRow(name, named(field, name))
            self.setTabOrder(previous, field)
            previous = field
        self.format.currentIndexChanged.connect(
            lambda: self.dpi.setEnabled(self.format.currentData() == "png")
        )
        for length in (self.across, self.up):
            length.valueChanged.connect(self.show_preview)
        self.ok.setText("Save…")

    def figure_size(self) -> QSizeF:
        return QSizeF(self.across.value(), self.up.value()) * _UNITS_PER_CM

    def submit(self) -> None:
        bench, figure = self._bench, with_labels(self._figure, self._changes)
        size, dpi, suffix = self.figure_size(), self.dpi.value(), self.format.currentData()
        if suffix == "png" and (objection := drawing.too_many_pixels(size, dpi)):
            self.error.say(objection)
            return

        def content() -> bytes:
            if suffix == "png":
                return drawing.png(figure, size, dpi)
            return drawing.svg(figure, size) if suffix == "svg" else drawing.pdf(figure, size)

        def save(path: Path) -> None:
            bench.session.tasks.start(
                path,
                "Saving the plot",
                lambda: write_bytes(path, content()),
                lambda _: announce(bench, f"Saved “{path.name}”."),
            )

        super().submit()
        choose_destination(
            bench.window, "Save plot", file_stem(figure.title or "plot"), {suffix: _FORMATS[suffix]}, save
        )
