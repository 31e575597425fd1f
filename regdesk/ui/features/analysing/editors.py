"""The field of a form for each kind of option. Register a new kind with `@editor_for.register`."""

from collections.abc import Callable, Iterable
from functools import singledispatch
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QPlainTextEdit, QWidget

from regdesk.analyses import options
from regdesk.formula.frame import describe_rows
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model
from regdesk.models.terms import terms_of
from regdesk.support.records import dataclass
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import combo_box, fill_combo_box, label, literal
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.theme import icon
from regdesk.ui.widgets.tick_list import TickList


class OptionsForm(Form):
    """What an editor may use of the form that holds it."""

    model_ready = Signal(Model)
    """The model chosen in the form has been fitted: for editors that list its terms."""
    choice_changed = Signal()
    """In any of its drop-down lists, and once when the form has been built."""

    def __init__(self, bench: Workbench, title: str) -> None:
        super().__init__(bench.window, title, title)
        self.bench, self.context = bench, bench.session.context
        self.editors: dict[str, Editor] = {}

    def value_of(self, key: str) -> Any:
        return self.editors[key].value()

    def use_model(self, model_id: int) -> None:
        self.error.say("")
        self.bench.session.fit(
            self, model_id, self.model_ready.emit, lambda error: self.error.say(str(error)), self
        )


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    value: Callable[[], Any]
    """Gives the value to store. It may raise UserError, which the form shows."""
    labelled: bool = True
    """False for a field that takes the form's whole width and labels itself."""


@singledispatch
def editor_for(option: options.Option, value: Any, form: OptionsForm) -> Editor:
    raise TypeError(f"No editor is registered for {type(option).__name__}")


def _model_text(spec: ModelSpec) -> str:
    return f"{spec.name}:  {spec.formula[:90]}"


@editor_for.register
def _model(option: options.ModelChoice, value: Any, form: OptionsForm) -> Editor:
    box = combo_box(((spec.id, _model_text(spec)) for spec in form.context.specs), value)
    box.activated.connect(lambda: form.use_model(box.currentData()))
    return Editor(box, box.currentData)


@editor_for.register
def models_editor(option: options.ModelChoices, value: Any, form: OptionsForm) -> Editor:
    ticks = TickList(option.label, [(spec.id, _model_text(spec)) for spec in form.context.specs], value)

    def list_models() -> None:
        offered = option.offered(form.context, form.value_of("model") if "model" in form.editors else None)
        ticks.set_choices([(each, _model_text(form.context.spec(each))) for each in offered], ticks.ticked())

    form.choice_changed.connect(list_models)
    return Editor(ticks, ticks.ticked)


@editor_for.register
def _variable(option: options.VariableChoice, value: Any, form: OptionsForm) -> Editor:
    box = combo_box([(None, "(none)")] if option.rank is None else [])
    for name in option.offered(form.context):
        box.addItem(icon(form.context.table[name].kind.value), name, name)
    box.setPlaceholderText("Choose a variable")
    box.setCurrentIndex(max(box.findData(value), 0 if option.rank is None else -1))
    return Editor(box, box.currentData)


@editor_for.register
def _variables(option: options.VariableChoices, value: Any, form: OptionsForm) -> Editor:
    ticks = TickList(option.label, [(name, name) for name in option.offered(form.context)], value)
    return Editor(ticks, ticks.ticked)


def model_part_editor(value: Any, form: OptionsForm, names_in: Callable[[Model], Iterable[str]]) -> Editor:
    """One of the chosen model's coefficients or predictors, listed once it is fitted."""
    automatic = [(None, "(automatic)")]
    box = combo_box(automatic + ([(value, value)] if value else []), value)

    def list_names(model: Model) -> None:
        terms = terms_of([model])
        fill_combo_box(
            box, automatic + [(name, terms.term(name)) for name in names_in(model)], box.currentData()
        )

    form.model_ready.connect(list_names)
    return Editor(box, box.currentData)


@editor_for.register
def _coefficient(option: options.CoefficientChoice, value: Any, form: OptionsForm) -> Editor:
    return model_part_editor(value, form, lambda model: model.names)


@editor_for.register
def _choice(option: options.Choice, value: Any, form: OptionsForm) -> Editor:
    box = combo_box(option.choices, value)
    return Editor(box, box.currentData)


@editor_for.register
def _flag(option: options.Flag, value: Any, form: OptionsForm) -> Editor:
    box = QCheckBox(literal(option.label))
    box.setChecked(bool(value))
    form.model_ready.connect(lambda model: box.setVisible(isinstance(model, option.needs)))
    return Editor(box, lambda: box.isChecked() and not box.isHidden(), labelled=False)


@editor_for.register
def _number(option: options.Number, value: Any, form: OptionsForm) -> Editor:
    box = QDoubleSpinBox(decimals=option.decimals, minimum=option.low, maximum=option.high)
    box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
    box.setValue(value)
    return Editor(box, box.value if option.decimals else lambda: int(box.value()))


@editor_for.register
def _text(option: options.Text, value: Any, form: OptionsForm) -> Editor:
    if option.multiline:
        page = QPlainTextEdit(value or "", tabChangesFocus=True)
        return Editor(page, page.toPlainText)
    line = QLineEdit(value or "")
    return Editor(line, line.text)


@editor_for.register
def _rows(option: options.RowChoices, value: Any, form: OptionsForm) -> Editor:
    """The rows selected now; where none are, those that the result already has."""
    rows = form.bench.session.selected_rows
    if not len(rows):
        rows = option.resolve(value, form.context)
    text = (
        describe_rows(rows).capitalize()
        if len(rows)
        else "None yet. First select rows in a plot or the grid."
    )
    return Editor(label(text, wrap=True), form.context.table.row_ids[rows].tolist)
