"""Commands on whole rows and whole variables."""

from functools import partial

import numpy as np

from regdesk.data.column import Kind
from regdesk.data.edits.shape import free_name
from regdesk.engine.arrays import Ints
from regdesk.formula.deparse import r_name
from regdesk.project.document import Document
from regdesk.project.edits import rows, variables
from regdesk.project.edits.mentions import effects_of_deleting
from regdesk.support.phrases import counted, listed
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.filter_form import FilterForm
from regdesk.ui.widgets.dialogs import ask

_EFFECTS_SHOWN = 12


def insert_rows(editor: DataEditor) -> None:
    """As many as are selected, above the first. A blank row has no place in a sorted view."""
    selected, grid = editor.session.selected_rows, editor.grid
    first, place = int(selected[0]), grid.cursor_cell[1]

    def show() -> None:
        grid.sort_by(-1)
        grid.go_to(first, place)

    change = partial(rows.with_rows_inserted, position=first, count=len(selected))
    editor.apply(f"Insert {counted(len(selected), 'row')}", change, show)


def delete_rows(editor: DataEditor) -> None:
    ids = editor.session.table.row_ids[editor.session.selected_rows]
    editor.apply(f"Delete {counted(len(ids), 'row')}", partial(rows.without_rows, ids=ids))


def exclude_rows(editor: DataEditor) -> None:
    session = editor.session
    ids = session.table.row_ids[session.selected_rows]

    def done() -> None:
        session.select(None)
        news = f"{counted(len(ids), 'row')} excluded: greyed in the data, and left out of every result."
        editor.inform(news, {"Put back": partial(_put_back, editor, ids)})

    editor.apply(f"Exclude {counted(len(ids), 'row')}", partial(rows.with_rows_excluded, ids=ids), done)


def selection_has(editor: DataEditor, excluded: bool) -> bool:
    selection, out = editor.session.selection, editor.session.table.excluded
    if selection is None or out is None:
        return selection is not None and not excluded
    return bool((selection & (out if excluded else ~out)).any())


def put_rows_back(editor: DataEditor) -> None:
    _put_back(editor, editor.session.table.row_ids[editor.session.selected_rows])


def _put_back(editor: DataEditor, ids: Ints) -> None:
    def done() -> None:
        table = editor.session.table
        if still_out := int(np.count_nonzero(np.isin(table.row_ids, ids) & ~table.included())):
            news = f"A filter still leaves out {counted(still_out, 'row')} of these."
            editor.inform(news, {"Filters…": lambda: FilterForm(editor).open()})

    editor.apply("Put rows back", partial(rows.with_rows_excluded, ids=ids, excluded=False), done)


def insert_variable(editor: DataEditor) -> None:
    """To the left of the current one, ready to be named."""
    place = min(editor.grid.cursor_cell[1], len(editor.grid.table.columns))
    change = partial(variables.with_variable_inserted, position=place)
    editor.apply("Insert a variable", change, partial(editor.grid.begin_naming, place))


def delete_variables(editor: DataEditor, names: list[str]) -> None:
    what = names[0] if len(names) == 1 else counted(len(names), "variable")
    delete = partial(editor.apply, f"Delete {what}", partial(variables.without_variables, names=names))
    effects = effects_of_deleting(editor.session.document, names)
    if not effects and len(names) == 1:
        delete()
        return
    lines = [f"•  {effect}" for effect in effects[:_EFFECTS_SHOWN]]
    lines += [f"•  And {len(effects) - len(lines):,} more."] if len(effects) > len(lines) else []
    text = "\n\n".join(
        filter(None, [f"Delete {listed(names)}?", "\n".join(lines), "Undo brings everything back."])
    )
    ask(editor.bench.window, "Delete variables", text, {"Delete": delete})


def transform(editor: DataEditor, template: str, name_pattern: str) -> None:
    """A new computed variable from each numeric one that is selected."""
    grid = editor.grid
    sources = [name for name in editor.selected_names() if grid.table[name].used_as is Kind.NUMERIC]
    names = [free_name(name_pattern.format(source), grid.table.names) for source in sources]

    def change(document: Document) -> Document:
        for name, source in zip(names, sources, strict=True):
            document = variables.with_computed(document, name, template.format(r_name(source)))
        return document

    editor.apply(f"Compute {listed(names, 2)}", change, lambda: grid.show_column(grid.table.names[-1]))
