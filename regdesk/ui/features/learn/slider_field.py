"""A number set by a slider or typed into the field beside it."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QWidget

from regdesk.analyses.options import Number, Seed
from regdesk.ui.widgets.basics import named, row

_FIELD_WIDTH = 84
_SLIDER_SEEDS = 99_999
_LONGEST_SLIDE = 5000
"""Larger numbers can be typed."""


class SliderField(QWidget):
    changed = Signal()

    def __init__(self, option: Number, value: float) -> None:
        super().__init__()
        self._scale: int = 10**option.decimals
        self.field = named(QDoubleSpinBox(decimals=option.decimals), option.label)
        self.field.setRange(option.low, option.high)
        self.field.setSingleStep(1 / self._scale)
        self.field.setFixedWidth(_FIELD_WIDTH)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), f"{option.label} slider")
        highest = _SLIDER_SEEDS if isinstance(option, Seed) else min(option.high, _LONGEST_SLIDE)
        self.slider.setRange(round(option.low * self._scale), round(highest * self._scale))
        self.slider.setPageStep(max(1, (self.slider.maximum() - self.slider.minimum()) // 20))
        self.setLayout(row(self.slider, self.field))
        self.slider.valueChanged.connect(lambda place: self.field.setValue(place / self._scale))
        self.field.valueChanged.connect(self._follow_field)
        self.field.setValue(value)

    @property
    def value(self) -> float:
        return self.field.value() if self._scale > 1 else int(self.field.value())

    def _follow_field(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value * self._scale))
        self.changed.emit()
