"""The form for a computed variable. Its choices write an expression, which can also be typed."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QCheckBox

from regdesk.data.column import Column
from regdesk.data.edits.shape import free_name
from regdesk.data.likely_codes import codes_text
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.frame import describe_rows
from regdesk.project.derived import names_in, undefined_rows
from regdesk.project.document import Document
from regdesk.project.edits.recipes import Recipe, Scale, recognised
from regdesk.project.edits.variables import tried_expression, with_computed, with_each_computed
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.code_question import CodeQuestion, doubtful_codes, require_no_doubt
from regdesk.ui.features.editing.edit_form import EditForm, choice, fields, line, offer_variables
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.recipes import RecipeFields, Writer, recipe_fields
from regdesk.ui.features.editing.scale_form import ScaleForm
from regdesk.ui.features.grid.model import shown_text
from regdesk.ui.widgets.basics import STRETCH, align_labels, button, column, holding, label, row
from regdesk.ui.widgets.tick_list import TickList

_OWN = "My own expression"


def _outline(table: Table, write: Writer, variable: Column, own: str) -> tuple[str, str]:
    """The expression, and what it gives."""
    expression = write(variable)
    result = tried_expression(table, expression, own)
    firsts = [shown_text(result, at) for at in range(min(6, table.row_count))]
    lines = [f"First rows:  {',  '.join(firsts)}"[:200]]
    if len(rows := undefined_rows(result, table)):
        lines.append(
            f"{counted(len(rows), 'value')} will be undefined, and so missing: {describe_rows(rows)}."
        )
    return expression, "\n".join(lines)


def reopen(editor: DataEditor, name: str) -> None:
    """The form that made a computed variable, if the variable is still there."""
    table = editor.session.table
    if name in table and table[name].expression:
        recipe = recognised(table[name].expression, table)
        if isinstance(recipe, Scale):
            ScaleForm(editor, name, recipe).open()
        else:
            ComputeForm(editor, name, recipe, table[name].expression).open()


class ComputeForm(EditForm):
    def __init__(
        self, editor: DataEditor, own: str = "", made: Recipe | None = None, expression: str = ""
    ) -> None:
        """For a new variable, or for the one called `own`. It starts from `made`, or else `expression`."""
        super().__init__(editor, "Compute a variable", "Computed variables")
        self._own, self._name_is_chosen = own, bool(own)
        self._write: Writer | None = None
        selected = [] if own else editor.several_names()
        self._ticked, self._listed = set(selected), selected
        self.recipes = recipe_fields(lambda: self.table, selected)
        self.way = choice("What to compute", [*(recipe.title for recipe in self.recipes), _OWN])
        self.variable, self.several = choice("Variable"), QCheckBox("&Several")
        self.variables = TickList("Variables", [(name, name) for name in selected], selected)
        self.insert = button("&Insert", self._insert, "Put this variable into the expression")
        self.expression = line("Expression", expression, "For example: weight / height^2")
        self.name = line("Name", own)
        self.outline = label(wrap=True, faint=True)
        self.outline.setMinimumHeight(3 * self.fontMetrics().height())
        self.question = CodeQuestion(self)
        self._source = holding(row(self.variable, self.variables, self.several, self.insert))
        self._source.setFocusProxy(self.variable)
        self._top = fields(("&Compute", self.way), ("&Variable", self._source))
        result = fields(("&Expression", self.expression), ("&Name", self.name))
        body = column(self._top, *self.recipes, result, self.outline, row(self.question, STRETCH), spacing=8)
        if own:
            body.addLayout(row(self.freezing_button(own), STRETCH))
        self.set_body(body)
        align_labels(self)
        self.several.setChecked(bool(selected))
        source = names_in(expression)[0] if made else editor.grid.current_name
        offer_variables(self.variable, self.table.columns, source)
        if expression:
            making = (place for place, each in enumerate(self.recipes) if made and each.makes(made))
            self.way.setCurrentIndex(next(making, len(self.recipes)))
        self._show_recipe()
        if made and self._recipe:
            self._restore(self._recipe, made, expression)
        self.way.currentIndexChanged.connect(self._show_recipe)
        self.several.toggled.connect(self._show_recipe)
        self.variable.currentIndexChanged.connect(self._start_recipe)
        self.variables.changed.connect(self._start_recipe)
        self.expression.textEdited.connect(self._follow_typing)
        self.name.textEdited.connect(lambda: setattr(self, "_name_is_chosen", True))
        for signal in (self.question.declared, self.question.kept, *(each.changed for each in self.recipes)):
            signal.connect(self._rewrite)

    def _restore(self, recipe: RecipeFields, made: Recipe, expression: str) -> None:
        """Where the data no longer suit the form, the expression is shown."""
        try:
            if recipe.has_variable and self.variable.currentText() not in names_in(expression):
                raise UserError
            recipe.restore(made, self._variables()[0])
            recipe.ends_from = self.table[self._own].ends_from if self._own else ()
            self._rewrite()
        except UserError:
            self.way.setCurrentText(_OWN)
            self.expression.setText(expression)
            self._show_recipe()

    @property
    def _recipe(self) -> RecipeFields | None:
        return [*self.recipes, None][self.way.currentIndex()]

    @property
    def _is_for_several(self) -> bool:
        return bool(self._recipe and self._recipe.has_variable and self.several.isChecked())

    def _variables(self) -> list[Column]:
        if not (self._recipe and self._recipe.has_variable):
            return [self.table.columns[0]]
        names = self.variables.ticked() if self._is_for_several else [self.variable.currentText()]
        if not any(names):
            raise UserError(
                "Tick the variables." if not names else "This needs a numeric variable, and there is none."
            )
        return [self.table[name] for name in names]

    def _show_recipe(self) -> None:
        recipe = self._recipe
        for each in self.recipes:
            each.setVisible(each is recipe and each.layout() is not None)
        offered = [c for c in self.table.columns if c.name != self._own and (not recipe or recipe.suits(c))]
        self._top.setRowVisible(self._source, not recipe or recipe.has_variable)
        self.insert.setVisible(recipe is None)
        self.several.setVisible(recipe is not None and not self._own)
        self.variable.setVisible(not self._is_for_several)
        self.variables.setVisible(self._is_for_several)
        if offered or (recipe and recipe.has_variable):
            offer_variables(self.variable, offered, self.variable.currentText())
        if self._is_for_several:
            # Ticks are kept for variables that another way of computing suits.
            self._ticked = self._ticked.difference(self._listed).union(self.variables.ticked())
            self._listed = [each.name for each in offered]
            self.variables.set_choices([(name, name) for name in self._listed], self._ticked)
        self._start_recipe()
        self.adjustSize()

    def _start_recipe(self) -> None:
        recipe = self._recipe
        if not self._name_is_chosen:
            pattern = recipe.name_pattern if recipe else "computed"
            source = "*" if self._is_for_several else self.variable.currentText()
            self.name.setText(free_name(pattern.format(source), self.table.names))
        try:
            if recipe:
                recipe.start_from(self._variables())
        except UserError as error:
            self._write = None
            self._show_error(error)
        else:
            self._rewrite()

    def _rewrite(self) -> None:
        recipe, typed = self._recipe, self.expression.text()
        try:
            first, *_ = self._variables()
            if not recipe and not typed.strip():
                raise UserError("Type an expression. Help lists the functions.")
        except UserError as error:
            self._write = None
            self._show_error(error)
            return
        self._write = recipe.writer() if recipe else lambda _: typed
        outline = partial(_outline, self.table, self._write, first, self._own)
        codes = partial(doubtful_codes, [self.table[name] for name in self._items], self.question.accepted)
        self.preview(lambda: (*outline(), codes()), self._show, self._show_error)

    @property
    def _items(self) -> list[str]:
        return self._recipe.items() if self._recipe else []

    def _show(self, found: tuple[str, str, list[float]]) -> None:
        expression, outline, codes = found
        if self._recipe:
            self.expression.setText(expression)
            self.expression.setCursorPosition(0)
        each = "Each variable gets a new one like this, with its own name for the *.\n"
        self.outline.setText(codes_text(codes) if codes else each * self._is_for_several + outline)
        self.question.ask(self._items, codes)

    def _show_error(self, error: UserError) -> None:
        """In the preview only, since the expression is usually just unfinished. OK reports it as an error."""
        self.editor.session.tasks.drop(self)
        if self._recipe:
            self.expression.clear()
        self.outline.setText(str(error))
        self.question.hide()

    def _follow_typing(self) -> None:
        if self._recipe:
            self.way.setCurrentText(_OWN)
        else:
            self._rewrite()

    def _insert(self) -> None:
        self.expression.insert(r_name(self.variable.currentText()))
        self.expression.setFocus()

    def submit(self) -> None:
        self.ok.setFocus()
        name, write, own, grid = self.name.text(), self._write, self._own, self.editor.grid
        if write is None:
            self.error.say(self.outline.text())
            return
        variables, several = self._variables(), self._is_for_several
        ends_from = self._recipe.ends_from if self._recipe else ()
        items, accepted = self._items, self.question.accepted

        def change(document: Document) -> Document:
            require_no_doubt([document.table[item] for item in items], accepted)
            if several:
                return with_each_computed(
                    document, name, {each.name: write(each) for each in variables}, ends_from
                )
            return with_computed(document, name, write(variables[0]), own, ends_from)

        self.apply(
            f"Compute {counted(len(variables), 'variable') if several else name}",
            change,
            None if own else lambda: grid.show_column(grid.table.names[-1]),
        )
