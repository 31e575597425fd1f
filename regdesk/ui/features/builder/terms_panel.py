"""The builder's variable list, its boxes for outcome, predictors, groups and weight, and its term buttons."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QWidget

from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.draft import CATEGORIES, CENTRE, LOG, Draft, Term, power_of, toggled
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Name, Node, variable_names
from regdesk.support.errors import UserError
from regdesk.ui.features.builder.groups_box import GroupsBox
from regdesk.ui.features.builder.variable_box import VariableBox
from regdesk.ui.widgets.basics import STRETCH, button, column, icon_button, label, named, row
from regdesk.ui.widgets.variables import VariableList

_NOT_THE_OUTCOME = "The outcome cannot also name the groups."
_WHY_NOT_BOTH = "Each group already has its own level, and using its label again would distort the results."


class TermsPanel(QWidget):
    draft_edited = Signal()
    weights_edited = Signal()
    refused = Signal(str)
    transformed = Signal(object, object)
    """The draft before and after a predictor was transformed."""

    def __init__(self, table: Table, weights: str | None) -> None:
        super().__init__()
        self.table, self.draft, self.weights = table, Draft(), weights
        self.variables = VariableList()
        self.outcome = VariableBox("Outcome", "What you want to explain", single=True)
        self.predictors = VariableBox("Predictors", "Double-click variables,\nor drag them here.")
        self.groups = GroupsBox()
        self.weight = VariableBox("Weights", "Optional", single=True)
        self.typed_weights = named(
            QLineEdit(weights or "", placeholderText="Such as 1/sd^2"), "Typed weights"
        )
        self.typed_weights.setVisible(False)
        self.typed_weights.textEdited.connect(self.set_weights)
        self.variables.chosen.connect(self._add_by_default)
        self.outcome.dropped.connect(self._set_outcome)
        self.predictors.dropped.connect(self._add_predictors)
        self.predictors.moved.connect(lambda block: self._place(self.predictors.selected_terms(), block))
        self.groups.dropped.connect(self._group_by)
        self.groups.removed.connect(self._ungroup)
        self.groups.ticked.connect(self.edit)
        self.weight.dropped.connect(self._weigh_by)
        self.outcome.removed.connect(lambda: self.edit(self.draft.with_outcome(None)))
        self.predictors.removed.connect(lambda terms: self.edit(self.draft.without(terms)))
        self.weight.removed.connect(lambda: self.set_weights(""))
        self._lists = (self.variables.list, self.outcome, self.predictors, self.groups, self.weight)
        for each in self._lists:
            each.selectionModel().selectionChanged.connect(partial(self._keep_one_selection, each))
        self._lay_out()
        self.show_table(table)

    def _lay_out(self) -> None:
        boxes = QGridLayout()
        boxes.setSpacing(4)
        places: tuple[tuple[VariableBox, Callable[[list[str]], None]], ...] = (
            (self.outcome, self._set_outcome),
            (self.predictors, self._add_predictors),
            (self.groups, self._group_by),
            (self.weight, self._weigh_by),
        )
        for index, (box, put) in enumerate(places):
            name = box.accessibleName()
            role = "groups of rows" if box is self.groups else name.lower()
            arrow = icon_button(
                "right", f"Use the selected variable as {role}", partial(self._put_selected, put)
            )
            arrow.setAutoRaise(False)
            boxes.addWidget(label(name, bold=True), 2 * index, 1)
            boxes.addWidget(arrow, 2 * index + 1, 0, Qt.AlignmentFlag.AlignTop)
            boxes.addWidget(box, 2 * index + 1, 1, 1, 1 if box in (self.outcome, self.predictors) else 2)
        boxes.setRowStretch(3, 1)
        self._inverse_weights: list[QWidget] = []
        boxes.addLayout(self._weight_buttons(), 8, 1, 1, 2)
        boxes.addWidget(self.typed_weights, 9, 1, 1, 2)
        tools = column(
            button(
                "&Interaction", self._interact, "Let the effect of one selected predictor depend on another."
            ),
            button(
                "S&quare",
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
                "As cate&gories",
                partial(self._transform, CATEGORIES),
                "Treat each number as a category. Again to undo.",
            ),
            button(
                "Next &step",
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
        self.groups.show_groups(draft, self.table)
        self.weight.show_blocks((self._weight_terms(),), self.table)

    def edit(self, draft: Draft) -> None:
        """Pointing never makes the groups' labels a predictor or the outcome. Typing can."""
        labels, reason = self._labels(), ""
        if draft.outcome != self.draft.outcome and draft.outcome in [*map(Name, labels)]:
            draft, reason = draft.with_outcome(self.draft.outcome), _NOT_THE_OUTCOME
        for name in labels:
            if (uses := draft.uses_of(name)) and not self.draft.uses_of(name):
                draft = replace(draft.without(uses), bars=draft.bars)
                reason = f"{name} names the groups, so it cannot also be a predictor. {_WHY_NOT_BOTH}"
        self.show_draft(draft)
        self.draft_edited.emit()
        if reason:
            self.refused.emit(reason)

    def _labels(self) -> list[str]:
        """Categories that divide other groups may be a treatment, as in a split plot."""
        return [
            name
            for name, is_alone in self.draft.group_labels.items()
            if is_alone or (name in self.table and not self.table[name].is_text)
        ]

    def _keep_one_selection(self, source: QWidget, *_: object) -> None:
        """Only one list has a selection, so that it is plain what the buttons will act on."""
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
            self.edit(self.draft.with_outcome(Name(names[0])).with_terms((Name(each),) for each in names[1:]))
        else:
            self._add_predictors(names)

    def _set_outcome(self, names: list[str], _: int = -1) -> None:
        self.edit(self.draft.with_outcome(Name(names[0])))

    def _add_predictors(self, names: list[str], block: int = -1) -> None:
        self._place([(Name(name),) for name in names], block)
        self.predictors.scrollToBottom()

    def _place(self, terms: list[Term], block: int) -> None:
        self.edit(self.draft.with_terms_moved(terms, block))

    def _group_by(self, names: list[str], _: int = -1) -> None:
        if self.draft.outcome in [Name(name) for name in names]:
            self.refused.emit(_NOT_THE_OUTCOME)
            return
        predictors = [name for name in names if self.draft.uses_of(name)]
        self.edit(reduce(self.groups.with_name, names, self.draft))
        for name in predictors:
            if not self.draft.uses_of(name):
                self.refused.emit(f"{name} now names the groups, so it left the predictors. {_WHY_NOT_BOTH}")
            elif not self.table[name].is_text:
                self.refused.emit(
                    f"{name} divides the groups and stays a predictor, as a dose would. If its numbers are "
                    "only labels, remove it from the predictors and then add it to the groups."
                )

    def _ungroup(self, terms: list[Term]) -> None:
        self.edit(reduce(self.groups.without, (term[0] for term in terms), self.draft))

    def _weight_terms(self) -> tuple[Term, ...]:
        try:
            return ((parse(self.weights),),) if self.weights else ()
        except UserError:
            return ()

    def _weigh_by(self, names: list[str], _: int = -1) -> None:
        self.set_weights(r_name(names[0]))

    def set_weights(self, text: str) -> None:
        self.weights = text.strip() or None
        if text != self.typed_weights.text():
            self.typed_weights.setText(text)
        self.show_draft(self.draft)
        self.weights_edited.emit()

    def _weigh_inversely(self, of_outcome: bool, power: str) -> None:
        terms = self.predictors.selected_terms() or self.draft.terms
        nodes = (
            filter(None, [self.draft.outcome]) if of_outcome else (node for term in terms for node in term)
        )
        names = {name for node in nodes for name in variable_names(node) if name in self.table}
        numbers = [name for name in names if not self.table[name].is_text]
        if len(numbers) == 1:
            self.set_weights(f"1/{r_name(numbers[0])}{power}")
        elif of_outcome:
            self.refused.emit("First choose a numeric outcome.")
        else:
            self.refused.emit(
                f"First {'select' if numbers else 'add'} the numeric predictor that is to be x."
            )

    def _type_weights(self) -> None:
        self.typed_weights.show()
        self.typed_weights.setFocus()

    def offer_inverse_weights(self, offered: bool) -> None:
        """Only least squares needs them: the other kinds already let the scatter follow the mean."""
        for each in self._inverse_weights:
            each.setVisible(offered)
        self._other_weights.setText("Other…" if offered else "Type weights…")

    def _weight_buttons(self) -> QHBoxLayout:
        buttons = row(spacing=3)
        for letter, noun in (("x", "the predictor"), ("y", "the outcome")):
            for raised, power, grows in (("", "", "variance"), ("²", "^2", "standard deviation")):
                tip = (
                    f"Weights for a scatter whose {grows} grows in step with {noun}, as in many calibrations."
                )
                inverse = button(
                    f"1/{letter}{raised}", partial(self._weigh_inversely, letter == "y", power), tip
                )
                self._inverse_weights.append(inverse)
                buttons.addWidget(inverse)
        self._other_weights = button("Other…", self._type_weights, "Type an expression for the weights.")
        buttons.addWidget(self._other_weights)
        for place in range(buttons.count()):
            if (item := buttons.itemAt(place)) and (widget := item.widget()):
                widget.setMinimumWidth(40)
        return buttons

    def _start_block(self) -> None:
        if self.draft.blocks[-1]:
            self.edit(self.draft.with_new_block())
        else:
            self.refused.emit("First add a predictor to this step.")

    def _remove(self) -> None:
        selected = [
            box for box in (self.outcome, self.predictors, self.groups, self.weight) if box.selected_terms()
        ]
        if selected:
            selected[0].remove_selected()
        elif not self.draft.blocks[-1] and len(self.draft.blocks) > 1:
            self.edit(replace(self.draft, blocks=self.draft.blocks[:-1]))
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
            self.edit(change())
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
                before, draft = draft, draft.with_transformed(node, wrapper)
                if wrapper == CATEGORIES:
                    # Numbers and categories differ between groups in other ways, so the ticks start afresh.
                    draft = replace(draft, bars=before.without([(node,)]).bars)
                else:
                    self.transformed.emit(before, draft)
            return draft

        self._try(change)
