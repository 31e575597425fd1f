"""A page of controls, each of which sets one field of a style record as soon as it is changed."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal, SignalInstance
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from regdesk.results.figure_style import RichText, rich
from regdesk.support.errors import UserError
from regdesk.ui.widgets.basics import ErrorLabel, combo_box, named
from regdesk.ui.widgets.rich_field import RichField

W = TypeVar("W", bound=QWidget)
Setter = Callable[[Any], object]

_COLOURS = {
    "#000000": "Black", "#7f7f7f": "Grey", "#0072b2": "Blue", "#56b4e9": "Sky blue", "#009e73": "Green",
    "#e69f00": "Orange", "#d55e00": "Vermilion", "#b3261e": "Red", "#cc79a7": "Pink", "#6a3d9a": "Purple",
}  # fmt: skip
_OTHER = "other"


def _swatch(colour: str | QColor) -> QIcon:
    patch = QPixmap(14, 14)
    patch.fill(QColor(colour))
    return QIcon(patch)


class Fields(QWidget):
    _prompted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.DontWrapRows)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.faults: dict[str, str] = {}
        """By the name of each field whose text cannot be used, why not."""

    def on(self, signal: SignalInstance, act: Callable[[], object]) -> None:
        """For as long as this page lasts."""
        signal.connect(self._prompted)
        self._prompted.connect(act)

    def add(self, name: str, widget: W) -> W:
        self._form.addRow(name, named(widget, name))
        return widget

    def show_row(self, widget: QWidget, shown: bool) -> None:
        self._form.setRowVisible(widget, shown)

    def add_wide(self, widget: W) -> W:
        self._form.addRow(widget)
        return widget

    def text(self, name: str, own: RichText | None, usual: str, chosen: Setter) -> RichField:
        """Gives None while the text is the usual one, which then goes on following the data."""
        field = RichField(name, rich(usual) if own is None else own)
        field.changed.connect(lambda: chosen(None if field.text() == rich(usual) else field.text()))
        self._form.addRow(name, field)
        return field

    def choice(self, name: str, choices: Mapping[Any, str], value: Any, chosen: Setter) -> QComboBox:
        box = combo_box(choices.items(), value)
        box.currentIndexChanged.connect(lambda: chosen(box.currentData()))
        return self.add(name, box)

    def tick(self, name: str, value: bool, chosen: Setter) -> QCheckBox:
        box = named(QCheckBox(name), name)
        box.setChecked(value)
        box.toggled.connect(chosen)
        return self.add_wide(box)

    def size_in(
        self, unit: str, name: str, value: float, limits: tuple[float, float], chosen: Setter
    ) -> QDoubleSpinBox:
        step = 0.25 if limits[0] < 1 else 0.5
        box = QDoubleSpinBox(
            decimals=1 if step == 0.5 else 2,
            minimum=limits[0],
            maximum=limits[1],
            value=value,
            singleStep=step,
            suffix=f" {unit}",
        )
        box.valueChanged.connect(chosen)
        return self.add(name, box)

    def typed(self, name: str, text: str, hint: str, chosen: Callable[[str], object]) -> QLineEdit:
        """`chosen` refuses a text with a UserError."""
        field, error = self.add(name, QLineEdit(text, placeholderText=hint)), self.add_wide(ErrorLabel())

        def changed(text: str) -> None:
            self.faults.pop(name, None)
            try:
                chosen(text.strip())
            except UserError as fault:
                self.faults[name] = str(fault)
            if name not in self.faults:
                error.say("")

        field.textChanged.connect(changed)
        # Not while typing, since “-” is on the way to a number.
        field.editingFinished.connect(lambda: error.say(self.faults.get(name, "")))
        return field

    def colour(self, name: str, own: str | None, usual: QColor, chosen: Setter) -> QComboBox:
        box = combo_box()
        box.addItem(_swatch(usual), "Automatic", None)
        for code, word in _COLOURS.items():
            box.addItem(_swatch(code), word, code)
        box.addItem("Another…", _OTHER)
        current = own

        def show(code: str | None) -> None:
            nonlocal current
            current = code
            with QSignalBlocker(box):
                if code and box.findData(code) < 0:
                    box.insertItem(box.count() - 1, _swatch(code), code, code)
                box.setCurrentIndex(box.findData(code) if code else 0)

        def take(code: str | None) -> None:
            show(code)
            chosen(code)

        def changed() -> None:
            if box.currentData() != _OTHER:
                take(box.currentData())
                return
            show(current)
            dialog = QColorDialog(QColor(current) if current else usual, box)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.colorSelected.connect(lambda colour: take(colour.name()))
            dialog.open()

        show(own)
        box.currentIndexChanged.connect(changed)
        return self.add(name, box)
