"""The field for restrictions: tick coefficients, type equations, or both."""

from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from regdesk.analyses.comparing.hypotheses import RestrictionText
from regdesk.formula.schema import INTERCEPT
from regdesk.models.model import Model
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for
from regdesk.ui.widgets.basics import column, label, named
from regdesk.ui.widgets.tick_list import TickList


class RestrictionsField(QWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.ticks = TickList("Coefficients to test against zero")
        self.equations = named(QLineEdit(text), "Other restrictions")
        ticking, typing = label("Test whether these are all zero:"), label("Other restrictions, if any:")
        self.setLayout(column(ticking, self.ticks, typing, self.equations, spacing=4))

    def list_coefficients(self, model: Model) -> None:
        """List them, and turn leading equations of the form `name = 0` into ticks."""
        # The intercept is rarely meant, so All must not tick it. It can be typed.
        names = [model.names[index] for index in model.estimable[int(model.schema.intercept) :]]
        ticked, rest = self.ticks.ticked(), f"{self.equations.text()}, "
        for name in names:
            if rest.startswith(f"{name} = 0, "):
                ticked.append(name)
                rest = rest.removeprefix(f"{name} = 0, ")
        self.ticks.set_choices([(name, name) for name in names], ticked)
        self.equations.setText(rest.removesuffix(", "))
        slopes = names or [INTERCEPT]
        equal = f"{slopes[0]} = {slopes[1]}, " if len(slopes) > 1 else ""
        self.equations.setPlaceholderText(f"For example: {equal}{slopes[-1]} = 0.5")

    def text(self) -> str:
        zeros = [f"{name} = 0" for name in self.ticks.ticked()]
        return ", ".join(filter(None, [*zeros, self.equations.text().strip()]))


@editor_for.register
def _restrictions(option: RestrictionText, value: Any, form: OptionsForm) -> Editor:
    field = RestrictionsField(value or "")
    form.model_ready.connect(field.list_coefficients)
    return Editor(field, field.text, labelled=False)
