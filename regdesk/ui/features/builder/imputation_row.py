"""The builder's switch for multiple imputation, with its settings folded away in a form."""

from collections.abc import Collection
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from regdesk.data.column import Kind
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.pooling.limits import FEWEST_IMPUTATIONS, MOST_IMPUTATIONS, USUAL_IMPUTATIONS
from regdesk.ui.widgets.basics import STRETCH, button, column, label, named, row, tooltip
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.tick_list import TickList

_HELPERS = (
    "Tick any variable outside the model that predicts the missing values, or who lacks them, such as an "
    "earlier measurement of the same thing."
)


class ImputationForm(Form):
    def __init__(self, parent: QWidget, spec: ModelSpec, table: Table, used: Collection[str]) -> None:
        super().__init__(parent, "Multiple imputation", "Multiple imputation")
        self.count = named(QSpinBox(minimum=FEWEST_IMPUTATIONS, maximum=MOST_IMPUTATIONS), "Imputations")
        self.count.setValue(spec.imputations)
        self.seed = named(QSpinBox(minimum=0, maximum=2**31 - 1), "Seed")
        self.seed.setValue(spec.imputation_seed)
        names = [
            each.name for each in table.columns if each.kind is not Kind.IDENTIFIER and each.name not in used
        ]
        self.helpers = TickList("Helpers", [(name, name) for name in names], spec.helpers)
        numbers = QFormLayout()
        numbers.addRow("Imputations", self.count)
        numbers.addRow("Seed", self.seed)
        self.set_body(column(label("Helpers", bold=True), label(_HELPERS, wrap=True), self.helpers, numbers))


class ImputationRow(QWidget):
    edited = Signal()

    def __init__(self, spec: ModelSpec, table: Table) -> None:
        super().__init__()
        self._table = table
        self.used: Collection[str] = ()
        """The model's own variables, which are no helpers."""
        helpers = tuple(name for name in spec.helpers if name in table)
        self._settings = replace(spec, imputations=spec.imputations or USUAL_IMPUTATIONS, helpers=helpers)
        self.is_relevant = bool(spec.imputations) or any(each.missing_count for each in table.columns)
        self.switch = QCheckBox("Keep their rows by multiple i&mputation")
        self.switch.setToolTip(
            tooltip("Fills the gaps many times with plausible values, fits each copy, and pools the results.")
        )
        self.switch.setChecked(bool(spec.imputations))
        self.more = button("Settings…", self._open_settings)
        self.more.setVisible(self.switch.isChecked())
        self.setLayout(row(self.switch, STRETCH, self.more))
        self.switch.toggled.connect(self.more.setVisible)
        self.switch.toggled.connect(self.edited)

    def _open_settings(self) -> None:
        form = ImputationForm(self.window(), self._settings, self._table, self.used)

        def keep() -> None:
            self._settings = replace(
                self._settings,
                imputations=form.count.value(),
                imputation_seed=form.seed.value(),
                helpers=tuple(form.helpers.ticked()),
            )
            self.edited.emit()

        form.accepted.connect(keep)
        form.open()

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        own, is_on = self._settings, self.switch.isChecked()
        return replace(
            spec,
            imputations=own.imputations * is_on,
            imputation_seed=own.imputation_seed,
            helpers=own.helpers,
        )
