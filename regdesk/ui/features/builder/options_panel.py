"""The builder's settings: reference levels, the intercept, confidence and the kind of standard errors."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QScrollArea, QWidget

from regdesk.data.table import Table
from regdesk.formula.bar_edits import Bars, groupings_in, slopes_of
from regdesk.formula.captions import Captions
from regdesk.formula.schema import Coding, Variable
from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.formula.syntax import variable_names
from regdesk.models.model import ModelKind
from regdesk.ui.features.builder.imputation_row import ImputationRow
from regdesk.ui.features.builder.method_row import MethodRow
from regdesk.ui.features.editing.frequencies_form import frequencies_box
from regdesk.ui.widgets.basics import STRETCH, column, combo_box, holding, label, named, row, tooltip

_CLUSTERED = "clustered"
_ERRORS = (
    (CLASSICAL, "Classical"),
    ("HC3", "Robust (HC3, recommended)"),
    ("HC2", "Robust (HC2)"),
    ("HC1", "Robust (HC1, as in Stata)"),
    ("HC0", "Robust (HC0)"),
    (_CLUSTERED, "Clustered"),
)
_CODINGS = (
    (Coding.TREATMENT.value, "Compare with a reference level"),
    (Coding.SUM.value, "Compare with the mean (sum to zero)"),
)
_REFERENCES_IN_VIEW = 3


class OptionsPanel(QWidget):
    edited = Signal()

    def __init__(self, spec: ModelSpec, table: Table) -> None:
        super().__init__()
        self._references = dict(spec.references)
        self._is_curve = self._has_groups = False
        self._factors: list[tuple[str, str, tuple[str, ...]]] = []
        self.pickers: dict[str, QComboBox] = {}
        self.intercept = QCheckBox("Include an in&tercept")
        self.intercept.setChecked(True)
        self.level = named(
            QDoubleSpinBox(decimals=1, minimum=50, maximum=99.9, suffix=" %"), "Confidence level"
        )
        self.level.setValue(100 * spec.level)
        self.errors = named(combo_box(_ERRORS, _CLUSTERED if spec.cluster else spec.se), "Standard errors")
        self.errors.setToolTip(
            tooltip("Robust errors allow for unequal variance. Clustered ones allow for rows in groups too.")
        )
        groups = sorted(table.columns, key=lambda variable: variable.kind.value != "categorical")
        self.cluster = named(combo_box(((c.name, c.name) for c in groups), spec.cluster), "Clustered by")
        self.coding = named(combo_box(_CODINGS, spec.coding), "Coding of categories")
        self.frequencies = frequencies_box(table)
        self.imputation = ImputationRow(spec, table)
        self.method = MethodRow(spec)
        self._reference_area = QScrollArea(widgetResizable=True)
        self._reference_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._reference_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._form = QFormLayout()
        self._form.addRow("Confidence level", row(self.level, STRETCH, self.intercept))
        self._form.addRow("Standard errors", self.errors)
        self._form.addRow("Clustered by", self.cluster)
        self._form.addRow("", self.method)
        self._form.addRow("Each row is", self.frequencies)
        self._form.addRow("Missing values", self.imputation)
        self._form.addRow("Categories", self.coding)
        self.setLayout(column(self._form, self._reference_area))
        self.imputation.edited.connect(self.edited)
        self.method.edited.connect(self.edited)
        self.level.valueChanged.connect(self.edited)
        for box in (self.errors, self.cluster, self.frequencies, self.coding):
            box.currentIndexChanged.connect(self._changed)
        self._show_relevant()

    def show_for_curve(self, is_curve: bool) -> None:
        self._is_curve = is_curve
        if is_curve:
            self.show_variables(())
        self.intercept.setVisible(not is_curve)
        self._form.setRowVisible(self.frequencies, not is_curve)
        self._show_relevant()

    def show_for_groups(self, bars: Bars, kind: ModelKind | None) -> None:
        self._has_groups, groupings = bool(bars), groupings_in(bars)
        # With more than one level for each row, Laplace's approximation is the only way.
        has_choice = {"ml": True, "laplace": len(groupings) == 1 and not slopes_of(bars, groupings[0])}
        self.method.offer(
            next((each for each in (kind.settings if kind else ()) if has_choice.get(each)), "")
        )
        self._show_relevant()

    def _changed(self) -> None:
        self._show_relevant()
        self.edited.emit()

    def _show_relevant(self) -> None:
        self._form.setRowVisible(self.cluster, self.errors.currentData() == _CLUSTERED and not self._is_curve)
        # What a mixed model cannot use shows only while it is chosen, so that it can be taken off.
        has_errors = not self._has_groups or self.errors.currentData() != CLASSICAL
        imputes = self.imputation.switch.isChecked() if self._has_groups else self.imputation.is_relevant
        self._form.setRowVisible(self.errors, has_errors and not self._is_curve)
        self._form.setRowVisible(self.imputation, imputes and not self._is_curve)
        self._form.setRowVisible(self.method, self.method.is_relevant and not self._is_curve)
        self._form.setRowVisible(self.coding, bool(self._factors))
        self._reference_area.setVisible(bool(self._factors) and self.coding.currentData() == Coding.TREATMENT)

    def show_errors(self, spec: ModelSpec) -> None:
        self.imputation.switch.setChecked(bool(spec.imputations))
        self.errors.setCurrentIndex(self.errors.findData(_CLUSTERED if spec.cluster else spec.se))
        if spec.cluster:
            self.cluster.setCurrentIndex(self.cluster.findData(spec.cluster))

    def show_variables(self, variables: tuple[Variable, ...]) -> None:
        self.imputation.used = {name for each in variables for name in variable_names(each.node)}
        factors = [
            (each.label, str(Captions().of(each.node)), each.levels) for each in variables if each.levels
        ]
        if factors == self._factors:
            return
        self._factors, self.pickers = factors, {}
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        for name, caption, levels in factors:
            box = combo_box(zip(levels, levels, strict=True), self._references.get(name))
            box.currentTextChanged.connect(partial(self._choose_reference, name))
            box.setToolTip(tooltip("Each other level is compared with this one."))
            self.pickers[name] = named(box, f"Reference level of {caption}")
            form.addRow(label(f"Reference for {caption[:24]}"), box)
        self._reference_area.setWidget(holding(form))
        line = self.errors.sizeHint().height() + max(form.verticalSpacing(), 6)
        self._reference_area.setFixedHeight(min(len(factors), _REFERENCES_IN_VIEW) * line)
        self._show_relevant()

    def _choose_reference(self, name: str, level: str) -> None:
        self._references[name] = level
        self.edited.emit()

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        clustered = self.errors.currentData() == _CLUSTERED
        return replace(
            self.imputation.applied_to(self.method.applied_to(spec)),
            level=round(self.level.value() / 100, 4),
            references=tuple(
                (name, level)
                for name, level in self._references.items()
                if name in spec.formula or "." in spec.formula
            ),
            coding=self.coding.currentData(),
            se=CLASSICAL if clustered else self.errors.currentData(),
            cluster=self.cluster.currentData() if clustered else None,
        )
