"""How a mixed model is fitted. Few need to choose, so it is folded away until asked for."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from regdesk.formula.spec import ModelSpec
from regdesk.ui.widgets.basics import STRETCH, button, row, tooltip


class MethodRow(QWidget):
    edited = Signal()

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self._setting, self._is_open = "", spec.ml or spec.laplace
        self.ml = QCheckBox("Maximum likelihood, in place of REML")
        self.ml.setToolTip(tooltip("Its variances come out too small where the groups are few."))
        self.laplace = QCheckBox("Laplace's approximation, in place of quadrature")
        self.laplace.setToolTip(tooltip("As R's glmer does unless told. It is less exact for small groups."))
        self.ml.setChecked(spec.ml)
        self.laplace.setChecked(spec.laplace)
        self.more = button("Fitting options", self._open)
        self.setLayout(row(self.more, self.ml, self.laplace, STRETCH))
        self.ml.clicked.connect(self.edited)
        self.laplace.clicked.connect(self.edited)

    def offer(self, setting: str) -> None:
        """The field of ModelSpec that applies, if one does."""
        self._setting = setting
        self.more.setVisible(not self._is_open)
        self.ml.setVisible(self._is_open and setting == "ml")
        self.laplace.setVisible(self._is_open and setting == "laplace")

    @property
    def is_relevant(self) -> bool:
        return bool(self._setting)

    def _open(self) -> None:
        self._is_open = True
        self.offer(self._setting)
        (self.ml if self._setting == "ml" else self.laplace).setFocus()

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        return replace(
            spec,
            ml=self._setting == "ml" and self.ml.isChecked(),
            laplace=self._setting == "laplace" and self.laplace.isChecked(),
        )
