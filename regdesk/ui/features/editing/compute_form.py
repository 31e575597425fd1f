"""The form for a computed variable. Its choices write an expression, which can also be typed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from regdesk.data.column import Column
from regdesk.data.edits.shape import free_name
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.frame import describe_rows
from regdesk.project.derived import undefined_rows
from regdesk.project.edits.variables import tried_expression, with_computed, with_plain_values
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.ui.features.editing.edit_form import EditForm, choice, fields, line, offer_variables
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.recipes import Recipe, recipes
from regdesk.ui.features.grid.model import shown_text
from regdesk.ui.widgets.basics import STRETCH, button, column, holding, label, row

_OWN = "My own expression"


def _outline(table: Table, write: Callable[[], str], own: str) -> tuple[str, str]:
    """The expression, and what it gives."""
    expression = write()
    result = tried_expression(table, expression, own)
    firsts = [shown_text(result, at) for at in range(min(6, table.row_count))]
    lines = [f"First rows:  {',  '.join(firsts)}"[:200]]
    if len(rows := undefined_rows(result, table)):
        lines.append(
            f"{counted(len(rows), 'value')} will be undefined, and so missing: {describe_rows(rows)}."
        )
    return expression, "\n".join(lines)


class ComputeForm(EditForm):
    @staticmethod
    def open_for(editor: DataEditor, own: str = "") -> None:
        """For a new variable, or for the computed one called `own` if it is still there."""
        if not own or own in editor.session.table:
            ComputeForm(editor, own).open()

    def __init__(self, editor: DataEditor, own: str) -> None:
        super().__init__(editor, "Compute a variable", "Computed variables")
        self._own, self._name_is_chosen = own, bool(own)
        self._write: Callable[[], str] = str
        self.recipes = recipes(self.table, editor.grid.selected_names())
        self.way = choice("What to compute", [*(recipe.title for recipe in self.recipes), _OWN])
        self.variable = choice("Variable")
        self.insert = button("&Insert", self._insert, "Put this variable into the expression")
        self.expression = line("Expression", hint="For example: weight / height^2")
        self.name = line("Name", own)
        self.outline = label(wrap=True, faint=True)
        self.outline.setMinimumHeight(3 * self.fontMetrics().height())
        self._source = holding(row(self.variable, self.insert))
        self._source.setFocusProxy(self.variable)
        self._top = fields(("&Compute", self.way), ("&Variable", self._source))
        result = fields(("&Expression", self.expression), ("&Name", self.name))
        body = column(self._top, *self.recipes, result, self.outline, spacing=8)
        if own:
            keep = button("&Keep the values, and stop computing", self._freeze)
            body.addLayout(row(keep, STRETCH))
            self.way.setCurrentText(_OWN)
            self.expression.setText(self.table[own].expression)
        self.set_body(body)
        offer_variables(self.variable, self.table.columns, editor.grid.current_name)
        self.way.currentIndexChanged.connect(self._show_recipe)
        self.variable.currentIndexChanged.connect(self._start_recipe)
        self.expression.textEdited.connect(self._follow_typing)
        self.name.textEdited.connect(lambda: setattr(self, "_name_is_chosen", True))
        for recipe in self.recipes:
            recipe.changed.connect(self._rewrite)
        self._show_recipe()

    @property
    def _recipe(self) -> Recipe | None:
        return [*self.recipes, None][self.way.currentIndex()]

    @property
    def _variable(self) -> Column:
        name = self.variable.currentText()
        if not name and self._recipe and self._recipe.has_variable:
            raise UserError("This needs a numeric variable, and there is none.")
        return self.table[name] if name else self.table.columns[0]

    def _show_recipe(self) -> None:
        recipe = self._recipe
        for each in self.recipes:
            each.setVisible(each is recipe and each.layout() is not None)
        offered = [c for c in self.table.columns if c.name != self._own and (not recipe or recipe.suits(c))]
        self._top.setRowVisible(self._source, not recipe or recipe.has_variable)
        self.insert.setVisible(recipe is None)
        if offered or (recipe and recipe.has_variable):
            offer_variables(self.variable, offered, self.variable.currentText())
        self._start_recipe()
        self.adjustSize()

    def _start_recipe(self) -> None:
        recipe = self._recipe
        if not self._name_is_chosen:
            pattern = recipe.name_pattern if recipe else "computed"
            self.name.setText(free_name(pattern.format(self.variable.currentText()), self.table.names))
        try:
            if recipe:
                recipe.start_from(self._variable)
        except UserError as error:
            self._write = str
            self._show_error(error)
        else:
            self._rewrite()

    def _rewrite(self) -> None:
        recipe = self._recipe
        self._write = recipe.writer(self._variable) if recipe else partial(str, self.expression.text())
        if recipe or self.expression.text().strip():
            self.preview(partial(_outline, self.table, self._write, self._own), self._show, self._show_error)
        else:
            self._show_error(UserError("Type an expression. Help lists the functions."))

    def _show(self, found: tuple[str, str]) -> None:
        if self._recipe:
            self.expression.setText(found[0])
            self.expression.setCursorPosition(0)
        self.outline.setText(found[1])

    def _show_error(self, error: UserError) -> None:
        """In the preview only, since the expression is usually just unfinished. OK reports it as an error."""
        self.editor.session.tasks.drop(self)
        if self._recipe:
            self.expression.clear()
        self.outline.setText(str(error))

    def _follow_typing(self) -> None:
        if self._recipe:
            self.way.setCurrentText(_OWN)
        else:
            self._rewrite()

    def _insert(self) -> None:
        self.expression.insert(r_name(self.variable.currentText()))
        self.expression.setFocus()

    def _freeze(self) -> None:
        self.apply(f"Stop computing {self._own}", partial(with_plain_values, name=self._own))

    def submit(self) -> None:
        self.ok.setFocus()
        name, write, own, grid = self.name.text(), self._write, self._own, self.editor.grid
        if write is str:
            self.error.say(self.outline.text())
            return
        self.apply(
            f"Compute {name}",
            lambda document: with_computed(document, name, write(), own),
            None if own else lambda: grid.show_column(grid.table.names[-1]),
        )
