"""One predictor's panel: its name, its value and its chart."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QWidget

from regdesk.analyses.predicting.given_values import read_values
from regdesk.models.predictors import Predictor
from regdesk.support.errors import UserError
from regdesk.ui.features.profiler.chart import ProfileChart
from regdesk.ui.widgets.basics import column, combo_box, label, named, row, tooltip

_FIELD_WIDTH = 92
_FARTHEST = 1e100
_DAYS_WITHOUT_HOURS = 60


class ProfilePanel(QWidget):
    chosen = Signal(str, float)
    refused = Signal(str)

    def __init__(self, predictor: Predictor, caption: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.predictor = predictor
        self.chart = named(ProfileChart(predictor), f"Slider for {predictor.name}")
        self.chart.moved.connect(self._choose)
        self.field = named(
            self._level_box() if predictor.is_categorical else self._number_box(), predictor.name
        )
        self.field.setFixedWidth(_FIELD_WIDTH)
        self.title = title = label(caption, bold=True)
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        title.setToolTip(tooltip(caption))
        self.setLayout(column(row(title, self.field), self.chart, margin=5, spacing=2))

    def _level_box(self) -> QWidget:
        box = combo_box((level, self.predictor.text(level)) for level in self.predictor.levels.tolist())
        box.activated.connect(lambda: self._choose(box.currentData()))
        return box

    def _number_box(self) -> QWidget:
        box = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        box.editingFinished.connect(lambda: self._read(box))
        return box

    def _read(self, box: QLineEdit) -> None:
        if not box.isModified():
            return
        box.setModified(False)
        try:
            value = float(read_values(self.predictor, [box.text()])[0])
            if abs(value) > _FARTHEST:
                raise UserError(f"That value of {self.predictor.name} is too large to compute with.")
        except UserError as error:
            self.show_value(self.chart.value)
            self.refused.emit(str(error))
        else:
            self._choose(value)

    def _choose(self, value: float) -> None:
        self.show_value(value)
        self.chosen.emit(self.predictor.name, value)

    def show_value(self, value: float) -> None:
        self.chart.value, text = value, self.predictor.text(value)
        self.chart.setAccessibleDescription(text)
        self.chart.update()
        if isinstance(self.field, QComboBox):
            self.field.setCurrentIndex(int(np.searchsorted(self.predictor.levels, value)))
        elif isinstance(self.field, QLineEdit):
            # Over months, the hour of a mean date would only crowd the box.
            months = self.predictor.high - self.predictor.low > _DAYS_WITHOUT_HOURS
            self.field.setText(text.partition(" ")[0] if months else text)
            self.field.setCursorPosition(0)
