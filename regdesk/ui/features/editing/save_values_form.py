"""The form that saves a model's fitted values, residuals and the like as variables."""

from regdesk.models.kinds import known_kind
from regdesk.project.document import Document
from regdesk.project.edits.saved_values import QUANTITIES, with_saved_values
from regdesk.project.results import context_for
from regdesk.ui.features.editing.edit_form import EditForm, choice, fields
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import column, label
from regdesk.ui.widgets.tick_list import TickList

_ABOUT = "Each becomes a new variable. It records the model as it is now, and does not follow later changes."


class SaveValuesForm(EditForm):
    def __init__(self, editor: DataEditor) -> None:
        super().__init__(editor, "Save values from a model", "Saving values from a model")
        self._models = models = editor.session.document.models
        self.model = choice("Model", [f"{spec.name}:  {spec.formula[:200]}" for spec in models])
        self.model.setCurrentIndex(models.index(editor.session.model))
        self.quantities = TickList("Values to save")
        self._offer(["fitted", "residual"])
        self.model.currentIndexChanged.connect(lambda: self._offer(self.quantities.ticked()))
        self.set_body(
            column(label(_ABOUT, wrap=True), fields(("&Model", self.model)), self.quantities, spacing=8)
        )

    def _offer(self, ticked: list[str]) -> None:
        """Only what the chosen kind of model has."""
        kind = known_kind(self._models[self.model.currentIndex()])
        labels = [
            (key, quantity.label)
            for key, quantity in QUANTITIES.items()
            if kind is None or issubclass(kind.model, quantity.needs)
        ]
        self.quantities.set_choices(labels, ticked)

    def submit(self) -> None:
        spec, quantities = self._models[self.model.currentIndex()], self.quantities.ticked()
        if not quantities:
            self.error.say("Tick what to save.")
            return
        context, grid, first = self.editor.session.context, self.editor.grid, len(self.table.columns)

        def change(document: Document) -> Document:
            return with_saved_values(document, context_for(document, context).model(spec.id), quantities)

        self.apply(f"Save values from {spec.name}", change, lambda: grid.show_column(grid.table.names[first]))
