"""The pointing half of the builder: the variables, the three boxes and the one-click terms."""

from collections.abc import Callable
from functools import partial, reduce

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from regdesk.data.table import Table
from regdesk.errors import UserError
from regdesk.formula.draft import CATEGORIES, CENTRE, LOG, Draft, Term, power_of, toggled
from regdesk.formula.syntax import Call, Name, Node
from regdesk.ui.builder.slots import Slot
from regdesk.ui.variables import VariableList
from regdesk.ui.widgets import STRETCH, button, column, icon_button, label, row


class TermsPanel(QWidget):
    draft_edited = Signal()
    weights_edited = Signal()
    refused = Signal(str)

    def __init__(self, table: Table, weights: str | None) -> None:
        super().__init__()
        self.table, self.draft, self.weights = table, Draft(), weights
        self.variables = VariableList()
        self.outcome = Slot("Outcome", "What you want to explain", single=True)
        self.predictors = Slot("Predictors", "Double-click variables,\nor drag them here.")
        self.weight = Slot("Weights", "Optional", single=True)
        self.variables.chosen.connect(self._add_by_default)
        self.outcome.dropped.connect(self._set_outcome)
        self.predictors.dropped.connect(self._add_predictors)
        self.predictors.moved.connect(lambda block: self._place(self.predictors.selected_terms(), block))
        self.weight.dropped.connect(self._set_weights)
        self.outcome.removed.connect(lambda: self._edit(self.draft.with_outcome(None)))
        self.predictors.removed.connect(lambda terms: self._edit(self.draft.without(terms)))
        self.weight.removed.connect(lambda: self._set_weights([None]))
        self._lists = (self.variables.list, self.outcome, self.predictors, self.weight)
        for each in self._lists:
            each.selectionModel().selectionChanged.connect(partial(self._keep_one_selection, each))
        self._lay_out()
        self.show_table(table)

    def _lay_out(self) -> None:
        boxes = QGridLayout()
        boxes.setSpacing(4)
        places: tuple[tuple[Slot, Callable[[list[str]], None]], ...] = (
            (self.outcome, self._set_outcome),
            (self.predictors, self._add_predictors),
            (self.weight, self._set_weights),
        )
        for index, (slot, put) in enumerate(places):
            name = slot.accessibleName()
            arrow = icon_button(
                "right", f"Use the selected variable as {name.lower()}", partial(self._put_selected, put)
            )
            arrow.setAutoRaise(False)
            boxes.addWidget(label(name, bold=True), 2 * index, 1)
            boxes.addLayout(
                column(arrow, STRETCH) if slot is self.predictors else column(arrow), 2 * index + 1, 0
            )
            boxes.addWidget(slot, 2 * index + 1, 1)
        boxes.setRowStretch(3, 1)
        tools = column(
            button(
                "&Interaction", self._interact, "Let the effect of one selected predictor depend on another."
            ),
            button(
                "&Power",
                self._raise,
                "Add the square of the selected predictor, for a curve. Again for the cube.",
            ),
            button(
                "&Log",
                partial(self._transform, LOG),
                "Take the natural logarithm of the selected predictor or outcome. Again to undo.",
            ),
            button(
                "&Centre",
                partial(self._transform, CENTRE),
                "Subtract the mean, so that zero is a typical value. Again to undo.",
            ),
            button(
                "As &groups",
                partial(self._transform, CATEGORIES),
                "Treat each number as a category. Again to undo.",
            ),
            button(
                "Next &block",
                self._start_block,
                "Hierarchical regression: what you add or drag there enters in a further, tested step.",
            ),
            button("&Remove", self._remove),
            STRETCH,
            spacing=3,
        )
        boxes.addLayout(tools, 3, 2)
        self.variables.setFixedWidth(190)
        self.predictors.setMinimumWidth(190)
        self.setLayout(row(column(label("Variables", bold=True), self.variables, spacing=4), boxes))

    def show_table(self, table: Table) -> None:
        self.table = table
        self.variables.show_table(table)
        self.show_draft(self.draft)

    def show_draft(self, draft: Draft) -> None:
        self.draft = draft
        self.outcome.show_blocks((((draft.outcome,),) if draft.outcome else (),), self.table)
        self.predictors.show_blocks(draft.blocks, self.table)
        self.weight.show_blocks((((Name(self.weights),),) if self.weights else (),), self.table)

    def _edit(self, draft: Draft) -> None:
        self.show_draft(draft)
        self.draft_edited.emit()

    def _keep_one_selection(self, source: QWidget, *_: object) -> None:
        """So that it is plain what the buttons will act on."""
        if any(each is source and each.selectionModel().hasSelection() for each in self._lists):
            for other in self._lists:
                if other is not source:
                    other.clearSelection()

    def _put_selected(self, put: Callable[[list[str]], None]) -> None:
        if names := self.variables.selected_names():
            put(names)
        else:
            self.refused.emit("First select a variable in the list on the left.")

    def _add_by_default(self, names: list[str]) -> None:
        """The first variable chosen is the outcome, and the rest are predictors."""
        if self.draft.outcome is None:
            self.draft, names = self.draft.with_outcome(Name(names[0])), names[1:]
        self._add_predictors(names)

    def _set_outcome(self, names: list[str], _: int = -1) -> None:
        self._edit(self.draft.with_outcome(Name(names[0])))

    def _add_predictors(self, names: list[str], block: int = -1) -> None:
        self._place([(Name(name),) for name in names], block)
        self.predictors.scrollToBottom()

    def _place(self, terms: list[Term], block: int) -> None:
        self._edit(self.draft.with_terms_moved(terms, block))

    def _set_weights(self, names: list[str] | list[None], _: int = -1) -> None:
        self.weights = names[0]
        self.show_draft(self.draft)
        self.weights_edited.emit()

    def _start_block(self) -> None:
        if self.draft.blocks[-1]:
            self._edit(self.draft.with_new_block())
        else:
            self.refused.emit("First add a predictor to this block.")

    def _remove(self) -> None:
        slots = [slot for slot in (self.outcome, self.predictors, self.weight) if slot.selected_terms()]
        if slots:
            slots[0].remove_selected()
        elif not self.draft.blocks[-1] and len(self.draft.blocks) > 1:
            self._edit(Draft(self.draft.outcome, self.draft.blocks[:-1], self.draft.intercept))
        else:
            self.refused.emit("First select what to remove.")

    def _selected_nodes(self, numeric: bool) -> list[Node]:
        terms: list[Term] = self.predictors.selected_terms() or [
            (Name(n),) for n in self.variables.selected_names()
        ]
        nodes = list(dict.fromkeys(node for term in terms for node in term))
        if not nodes:
            raise UserError("First select a predictor.")
        for node in nodes:
            if (
                numeric
                and isinstance(node, Name)
                and node.name in self.table
                and self.table[node.name].is_text
            ):
                raise UserError(f"{node.name} holds categories, and this needs numbers.")
        return nodes

    def _try(self, change: Callable[[], Draft]) -> None:
        try:
            self._edit(change())
        except UserError as error:
            self.refused.emit(str(error))

    def _interact(self) -> None:
        def change() -> Draft:
            everything = list(dict.fromkeys(node for term in self.draft.terms for node in term))
            # With only two predictors there is nothing to choose.
            nodes = (
                everything
                if len(everything) == 2 and len(self.variables.selected_names()) < 2
                else self._selected_nodes(numeric=False)
            )
            if len(nodes) < 2:
                raise UserError("Select two or more predictors first: hold Ctrl while you click them.")
            return self.draft.with_interaction(nodes)

        self._try(change)

    def _raise(self) -> None:
        self._try(lambda: reduce(Draft.with_next_power, self._selected_nodes(numeric=True), self.draft))

    def _transform(self, wrapper: Call) -> None:
        def change() -> Draft:
            draft = self.draft
            if draft.outcome and (
                self.outcome.selected_terms()
                or [draft.outcome] == [Name(n) for n in self.variables.selected_names()]
            ):
                return draft.with_outcome(toggled(draft.outcome, wrapper))
            for node in dict.fromkeys(power_of(node)[0] for node in self._selected_nodes(numeric=True)):
                if self.variables.selected_names() and (toggled(node, wrapper),) not in draft.terms:
                    draft = draft.with_terms([(node,)])
                draft = draft.with_transformed(node, wrapper)
            return draft

        self._try(change)
