"""The form of any analysis, made from its declared options."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout
from shiboken6 import isValid

from regdesk.analyses.analysis import find_analysis
from regdesk.analyses.options import ModelChoices
from regdesk.project.document import Block
from regdesk.project.figure_styles import with_options
from regdesk.project.results import Computed
from regdesk.support.errors import UserError
from regdesk.ui.features.analysing.editors import OptionsForm, editor_for
from regdesk.ui.features.grid.view import DataGrid, selected_variables
from regdesk.ui.shell.steps import add_result
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, label, named, tooltip
from regdesk.ui.widgets.variables import VariableList

_TIME_TO_OBJECT_MS = 400


class AnalysisForm(OptionsForm):
    def __init__(self, bench: Workbench, name: str, block: Block | None) -> None:
        self.analysis = analysis = find_analysis(name)
        super().__init__(bench, analysis.title)
        self._block = block
        self._submitted: dict[str, Any] | None = None
        values = {
            **analysis.initial_values(self.context, bench.session.model_id),
            **(block.options if block else self._from_selection()),
        }
        for key in (each.key for each in analysis.options if isinstance(each, ModelChoices) and not block):
            values[key] = [each for each in values[key] if not analysis.refusal(self.context.spec(each))]
        self.editors = {
            option.key: editor_for(option, values[option.key], self) for option in analysis.options
        }
        fields = self._fields = QFormLayout(
            fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow
        )
        for option in analysis.options:
            editor = self.editors[option.key]
            named(editor.widget, option.label).setToolTip(tooltip(option.help))
            if editor.labelled:
                fields.addRow(label(option.label), editor.widget)
            else:
                fields.addRow(editor.widget)
            if isinstance(editor.widget, QComboBox):
                editor.widget.currentIndexChanged.connect(self.choice_changed)
        self.choice_changed.connect(self._show_relevant)
        self.choice_changed.emit()
        self.set_body(column(label(analysis.description, wrap=True, faint=True), fields, spacing=12))
        self.setMinimumWidth(500)
        if values.get("model") is not None:
            self.use_model(values["model"])

    def _from_selection(self) -> dict[str, Any]:
        """Whole rows select every variable, which is no choice among them."""
        # The pane may be floating, and forms have lists of their own.
        every = self.bench.window.findChildren(VariableList)
        lists = (each for each in every if not isinstance(each.window(), QDialog))
        names = selected_variables(self.bench.pane(DataGrid), next(lists))
        if not 1 < len(names) < len(self.context.table.names):
            return {}
        values = {option.key: option.from_selection(names, self.context) for option in self.analysis.options}
        return {key: value for key, value in values.items() if value is not None}

    def use_model(self, model_id: int) -> None:
        """One that does not suit is refused before the user fills in the form."""
        super().use_model(model_id)
        if reasons := self.analysis.refusals(self.context, {"model": model_id}):
            self.error.say(reasons[0])

    def _show_relevant(self) -> None:
        for option in self.analysis.options:
            if option.only_with:
                key, word = option.only_with
                self._fields.setRowVisible(self.editors[option.key].widget, self.value_of(key) == word)

    def submit(self) -> None:
        """Run the analysis. An error that comes quickly shows in the form; otherwise the form closes."""
        try:
            values = self._submitted = {key: editor.value() for key, editor in self.editors.items()}
        except UserError as error:
            self.error.say(str(error))
            return
        session = self.bench.session
        QTimer.singleShot(_TIME_TO_OBJECT_MS, self, lambda: self._finish(values, None))
        trial = Block(0, self.analysis.name, values)
        session.results.request(trial, lambda computed: self._finish(values, computed))

    def _finish(self, values: dict[str, Any], computed: Computed | None) -> None:
        if not isValid(self) or not self.isVisible() or values is not self._submitted:
            return
        self._submitted = None
        if computed and computed.error:
            self.error.say(str(computed.error))
            return
        self.accept()
        if block := self._block:
            changed = with_options(block, values)
            self.bench.session.edit(
                f"Edit {self.analysis.title}", lambda document: document.with_block(changed)
            )
        else:
            add_result(self.bench, self.analysis.name, values)


def open_form(bench: Workbench, name: str, block: Block | None = None) -> AnalysisForm:
    """For a new result, or to change a block's options."""
    spec = None if block else bench.session.model
    other = find_analysis(name).instead_for(spec) if spec else None
    form = AnalysisForm(bench, other.name if other else name, block)
    form.open()
    return form
